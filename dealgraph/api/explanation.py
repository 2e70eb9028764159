"""Any pair, stored or not: each model's score and the facts behind it."""

import numpy as np

from dealgraph.api import reasons
from dealgraph.api.answer import Answer, Row
from dealgraph.api.published import Published
from dealgraph.api.reading import Reading
from dealgraph.errors import InputError
from dealgraph.graph import queries
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import ACQUIRED
from dealgraph.ingest import dates
from dealgraph.models.pairs import Indices

TERMS = 5


def explain(graph: Graph, acquirer: str, target: str) -> Answer:
    """Each model's score for the pair, the reasons, and the file and row of each fact."""
    reading = Reading.begin(graph)
    buyer, bought = reading.directory.find(acquirer), reading.directory.find(target)
    if buyer["id"] == bought["id"]:
        raise InputError(f"{acquirer!r} and {target!r} are the same company, {buyer['name']}.")
    published = Published.open(reading, None)
    row: Row = {
        "acquirer": buyer["name"],
        "acquirer_id": buyer["id"],
        "target": bought["name"],
        "target_id": bought["id"],
    }
    row |= {
        "mass": None,
        "lightgcn": None,
        "probability": None,
        "rank": None,
        "basis": None,
        "reasons": [],
        "evidence": [],
    }
    run = published.run
    notes = reading.notes(run)
    for job, add in (("mass", _mass), ("lightgcn", _lightgcn)):
        if job not in reading.current:
            continue
        model = Published.open(reading, job)
        if (model.run.as_of, model.run.live) != (run.as_of, run.live):
            notes.append(f"The {job} run is as of {model.run.as_of}, another date, so its score is left out.")
        elif found := _pair(model, buyer, bought, row):
            add(model, buyer, bought, *found, row)
    row["reasons"] = list(dict.fromkeys(row["reasons"]))
    for deal in queries.neighbours(graph, bought["id"], ACQUIRED, outgoing=False):
        if run.live or deal["link"]["date"] < run.as_of:
            when = dates.in_words(deal["link"]["date"], deal["link"]["precision"])
            row["reasons"].append(f"{deal['other']['name']} bought {bought['name']} {when}")
            row["evidence"].append(f"the purchase by {deal['other']['name']}: {', '.join(deal['link']['origins'])}")
    return Answer.of([row | {"as_of": run.as_of}], notes)


def _pair(published: Published, buyer: Row, bought: Row, row: Row) -> tuple[Indices, str] | None:
    """The two rows of the model, and the basis that has both; or None, with the reason added to `row`."""
    firms = [published.row_of(buyer), published.row_of(bought)]
    if None in firms:
        row["reasons"].append("one of the two was loaded after the last run")
        return None
    pair = np.array(firms)
    for name, basis in published.fitted.bases.items():
        if basis.held[pair].all():
            return pair, name
    row["reasons"].append("a score needs patents for both companies, or categories for both")
    return None


def _lightgcn(published: Published, buyer: Row, bought: Row, pair: Indices, name: str, row: Row) -> None:
    basis = published.fitted.bases[name]
    row |= {"lightgcn": float(basis.model.pairs(pair[:1], pair[1:])[0]), "basis": name}
    if row["mass"] is None or row["mass"] <= 0:
        row["reasons"] += reasons.bridged(basis, name, *pair)


def _mass(published: Published, buyer: Row, bought: Row, pair: Indices, name: str, row: Row) -> None:
    fitted = published.fitted
    basis = fitted.bases[name]
    score = float(basis.model.pairs(pair[:1], pair[1:])[0])
    overlap = reasons.overlaps(basis, pair[:1], pair[1:], TERMS)[0]
    places = np.flatnonzero(fitted.ranked(pair[0], True, name)[0] == pair[1])
    row |= {"mass": score, "basis": name, "rank": int(places[0]) + 1 if len(places) else None}
    row["reasons"] += reasons.in_words(overlap, name, score)
    if (ratio := basis.model.size[pair[0]] / basis.model.size[pair[1]]) != 1:
        row["reasons"].append(f"the sizes of their portfolios multiply the score by {ratio:.3g}")
    for company, firm in zip((buyer, bought), pair, strict=True):
        if name == "categories":
            row["evidence"].append(f"{company['name']}'s categories: {', '.join(company['origins'])}")
            continue
        group = published.today["id"].filter(fitted.market.companies["group"] == firm).drop_nulls()
        before = "9999-01-01" if published.run.live else str(published.run.as_of)
        for technology, _, _ in overlap.leading:
            if fact := queries.holding(published.reading.graph, [company["id"], *group], technology, before):
                what = (
                    f"patent {fact['patent']} {fact['title'] or ''}"
                    if "patent" in fact
                    else f"portfolio of {fact['year']}"
                )
                row["evidence"].append(
                    f"{company['name']} in {technology}: {what.strip()} ({', '.join(fact['origins'])})"
                )
