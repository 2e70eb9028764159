"""Who buys next, and whose deals set off whose."""

import polars as pl

from dealgraph.api import filters
from dealgraph.api.answer import Answer, as_list
from dealgraph.api.filters import Texts
from dealgraph.api.reading import Reading
from dealgraph.errors import InputError
from dealgraph.graph import queries
from dealgraph.graph.connection import Graph

_ACQUIRERS = ("rank", "company", "company_id", "probability", "expected_deals", "low", "high", "reasons", "as_of")
_COMPANIES = ("source", "source_id", "excited", "excited_id", "weight", "deals", "as_of")
_MEANINGS = {
    "company": "One deal by `source` is followed by `weight` more deals by `excited`; `deals` is how many of its "
    "deals the model puts down to that. It measures timing, not motive.",
    "industry": "One deal by a buyer in `source` is followed by `weight` more deals by other buyers in `excited`; "
    "`deals` is how many the model puts down to that.",
    "profile": "How one standard deviation of a feature moves the logit of a company's base rate of deals (`weight`), "
    "and the logit of how many more deals each of its own brings about (`momentum`).",
}


def acquirers(graph: Graph, names: Texts = (), *, top: int = 20, country: Texts = (), category: Texts = ()) -> Answer:
    """The chance that each earlier buyer, or each named one, buys within twelve months."""
    filters.check_top(top)
    reading = Reading.begin(graph)
    run, directory = reading.run("hawkes"), reading.directory
    notes = reading.notes(run)
    named = {company["id"]: company["name"] for company in map(directory.find, as_list(names))}
    passing = filters.passing(directory.companies, country, category, notes)
    wanted = set(directory.companies["id"].filter(passing)) if country or category else None
    rows = []
    everyone = queries.chances(
        graph, run.id, limit=None if named or wanted is not None else top, closed_too=bool(named) or not run.live
    )
    for rank, row in enumerate(everyone, 1):
        if (not named or row["company_id"] in named) and (wanted is None or row["company_id"] in wanted):
            rows.append({"rank": rank, **row})
    rows = rows if named else rows[:top]
    details = queries.forecasts(graph, run.id, [row["company_id"] for row in rows])
    for row in rows:
        deals = details[row["company_id"], "deals"]
        row |= {"expected_deals": deals["value"], "low": deals["low"], "high": deals["high"]}
        row |= {"reasons": details[row["company_id"], "buys"]["reasons"], "as_of": run.as_of}
    forecast = {row["company_id"] for row in everyone}
    errors = [
        f"{name} has no forecast: the run of {run.as_of} saw no deal by it."
        for id_, name in named.items()
        if id_ not in forecast
    ]
    return Answer(_ACQUIRERS, rows, notes, errors)


def contagion(graph: Graph, name: str | None = None, *, by: str = "company", top: int = 20) -> Answer:
    """Influence between companies (all, or to and from `name`), between industries, or of the profile."""
    filters.check_top(top)
    if by not in _MEANINGS:
        raise InputError(f"--by takes {', '.join(_MEANINGS)}; not {by!r}.")
    if name and by != "company":
        raise InputError("A company can be named only with --by company.")
    reading = Reading.begin(graph)
    run = reading.run("hawkes")
    meaning, notes = _MEANINGS[by], reading.notes(run)
    if by == "company":
        rows = queries.excitations(graph, run.id, reading.directory.find(name)["id"] if name else None, top)
        if not rows:
            meaning = "The data shows no such influence. Only frequent buyers are compared in pairs."
        return Answer(_COMPANIES, [row | {"as_of": run.as_of} for row in rows], [meaning, *notes])
    table = pl.read_parquet(reading.files(run, f"{by}.parquet"), glob=False).with_columns(as_of=run.as_of)
    table = table.sort(pl.col("weight").abs() if by == "profile" else "deals", descending=True, maintain_order=True)
    return Answer(table.columns, table.head(top).to_dicts(), [meaning, *notes])
