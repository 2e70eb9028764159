"""Ranked buyers and targets."""

from dataclasses import dataclass

import numpy as np

from dealgraph.api import filters, reasons
from dealgraph.api.answer import Answer, Row, as_list
from dealgraph.api.filters import Texts
from dealgraph.api.published import MODELS, Published
from dealgraph.api.reading import Reading
from dealgraph.errors import CompanyNotFoundError, InputError, MissingDataError
from dealgraph.graph import queries
from dealgraph.graph.connection import Graph
from dealgraph.jobs.similarity import STORED
from dealgraph.models.pairs import Flags

COLUMNS = (
    "rank",
    "acquirer",
    "acquirer_id",
    "target",
    "target_id",
    "score",
    "reasons",
    "model",
    "basis",
    "as_of",
)


@dataclass(frozen=True)
class _Question:
    as_acquirer: bool
    top: int
    basis: str | None
    country: Texts
    category: Texts


def targets(
    graph: Graph,
    names: Texts,
    *,
    top: int = 10,
    model: str | None = None,
    basis: str | None = None,
    country: Texts = (),
    category: Texts = (),
) -> Answer:
    """The companies that each named one is most likely to buy."""
    return _lists(graph, names, model, _Question(True, top, basis, country, category))


def buyers(
    graph: Graph,
    names: Texts,
    *,
    top: int = 10,
    model: str | None = None,
    basis: str | None = None,
    country: Texts = (),
    category: Texts = (),
) -> Answer:
    """The companies most likely to buy each named one."""
    return _lists(graph, names, model, _Question(False, top, basis, country, category))


def _lists(graph: Graph, names: Texts, model: str | None, question: _Question) -> Answer:
    filters.check_top(question.top)
    if question.basis not in (None, *STORED):
        raise InputError(f"--basis takes {' or '.join(STORED)}.")
    if not (typed := as_list(names)):
        raise InputError("Name at least one company.")
    reading = Reading.begin(graph)
    companies = reading.directory.find_all(typed)
    if all(isinstance(company, CompanyNotFoundError) for company in companies):
        raise CompanyNotFoundError("\n".join(map(str, companies)))
    published = Published.open(reading, model)
    pool = published.today if published.has_files else reading.directory.companies
    rows, notes, errors = [], reading.notes(published.run), []
    wanted = filters.passing(pool, question.country, question.category, notes).to_numpy()
    for company in companies:
        try:
            if isinstance(company, CompanyNotFoundError):
                raise company
            found = (_scored if published.has_files else _stored)(published, company, question, wanted, notes)
        except (CompanyNotFoundError, MissingDataError) as error:
            if len(companies) == 1:
                raise
            errors.append(str(error))
            continue
        for rank, (other, details) in enumerate(found, 1):
            acquirer, target = (company, other) if question.as_acquirer else (other, company)
            pair = (rank, acquirer["name"], acquirer["id"], target["name"], target["id"])
            rows.append(
                dict(zip(COLUMNS, pair, strict=False))
                | details
                | {"model": published.run.job, "as_of": published.run.as_of}
            )
    return Answer(COLUMNS, rows, list(dict.fromkeys(notes)), errors)


def _scored(
    published: Published, company: Row, question: _Question, wanted: Flags, notes: list[str]
) -> list[tuple[Row, Row]]:
    fitted, firm, name = published.fitted, published.row_of(company), company["name"]
    if firm is None:
        raise MissingDataError(f"{name} was loaded after the last run. Run `dealgraph refresh`.")
    basis = question.basis or fitted.basis_for(firm, question.as_acquirer)
    if basis is None or basis not in fitted.bases or not fitted.bases[basis].held[firm]:
        lacking = question.basis or "patents with codes and no categories"
        raise MissingDataError(f"{name} has no {lacking} as of {published.run.as_of}, so nothing to match it on.")
    others, scores = fitted.ranked(firm, question.as_acquirer, basis)
    kept = wanted[others]
    others, scores = others[kept], scores[kept]
    # Companies joined since the run are listed once, and never for themselves.
    ids = published.today["id"].gather(others)
    kept = (ids.is_first_distinct() & (ids != company["id"])).to_numpy()
    others, everyone = others[kept][: question.top], scores[kept]

    if not len(others):
        filtered = "" if wanted.all() else "passes the filters and "
        notes.append(f"No candidate {filtered}shares a {reasons.NOUNS[basis][0]} with {name}.")
    elif basis == "categories":
        notes.append("Matched on categories, not patents: a weak signal, and categories carry no date.")
    elif question.basis is None and "categories" in fitted.bases and fitted.bases["categories"].held[firm]:
        notes.append("Matched on patents, so only patent holders are listed. `--basis categories` covers the others.")
    if not question.as_acquirer and not fitted.market.flags("for_sale")[firm] and fitted.market.flags("exists")[firm]:
        notes.append(f"{name} is already bought, owned or closed. Its owners are left out.")

    same = np.full(len(others), firm)
    acquirers, targets = (same, others) if question.as_acquirer else (others, same)
    found, shown = [], everyone[: len(others)]
    explained = reasons.of_pairs(fitted.bases[basis], basis, acquirers, targets, shown)
    for other, score, why in zip(published.today[others].iter_rows(named=True), shown, explained, strict=True):
        if (tied := np.count_nonzero(everyone == score) - 1) >= 3:
            why.append(f"tied with {tied:,} others")
        found.append((other, {"score": float(score), "reasons": why, "basis": basis}))
    return found


def _stored(
    published: Published, company: Row, question: _Question, wanted: Flags, notes: list[str]
) -> list[tuple[Row, Row]]:
    """From the graph alone, for a workspace that reads another's."""
    notes.append("The model's files are in another workspace, so only the pairs stored in the graph are listed.")
    reading, rank = published.reading, "rank" if question.as_acquirer else "buyer_rank"
    allowed = set(reading.directory.companies["id"].filter(wanted))
    element = MODELS[published.run.job][0]
    pairs = [
        (pair["other"], pair["link"])
        for pair in queries.neighbours(reading.graph, company["id"], element, outgoing=question.as_acquirer)
        if pair["link"]["run"] == published.run.id
        and pair["link"].get(rank)
        and pair["other"]["id"] in allowed
        and question.basis in (None, pair["link"]["basis"])
    ]
    return [
        (
            other,
            {
                "score": link["score"],
                "reasons": [f"shares {x}" for x in link.get("shared", [])],
                "basis": link["basis"],
            },
        )
        for other, link in sorted(pairs, key=lambda pair: pair[1][rank])[: question.top]
    ]
