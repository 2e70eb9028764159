"""Who buys next, who is bought next, and whose deals set off whose."""

from pathlib import Path

import polars as pl

from dealgraph.api import export, filters, published, standing, trust
from dealgraph.api.answer import Answer, as_list
from dealgraph.api.filters import Filters, Span, Texts
from dealgraph.api.reading import Reading
from dealgraph.api.steady import steady
from dealgraph.errors import CompanyNotFoundError, InputError
from dealgraph.graph import queries
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run
from dealgraph.graph.schema import FORECAST

_CHANCE = ("rank", "company", "company_id", "probability")
_ACQUIRERS = (*_CHANCE, "expected_deals", "low", "high", "reasons", "as_of", "model", *standing.COLUMNS)
_EXITS = (*_CHANCE, "reasons", "as_of", "model", *standing.COLUMNS)
# By model: its job, and its kinds of forecast for the chance and for the number of deals.
_BUYING = {"ranker": ("deals", "acquires", "acquisitions"), "pmhp": ("hawkes", "buys", "deals")}
_COMPANIES = ("source", "source_id", "excited", "excited_id", "weight", "deals", "as_of")
_MEANINGS = {
    "company": "One deal by `source` is followed by `weight` more deals by `excited`; `deals` is how many of its "
    "deals the model puts down to that. It measures timing, not motive.",
    "industry": "One deal by a buyer in `source` is followed by `weight` more deals by other buyers in `excited`; "
    "`deals` is how many the model puts down to that.",
    "profile": "How one standard deviation of a feature moves the logit of a company's base rate of deals (`weight`), "
    "and the logit of how many more deals each of its own brings about (`momentum`).",
}


@steady
def acquirers(
    graph: Graph,
    names: Texts = (),
    *,
    top: int = 20,
    model: str | None = None,
    country: Texts = (),
    category: Texts = (),
    raised: Span = None,
    last_round: Span = None,
    largest_deal: Span = None,
    exclude: Texts = (),
    output: str | Path | None = None,
) -> Answer:
    """The chance that a company buys within twelve months: for the likeliest, or for each named one."""
    filters.check_top(top)
    export.check(output)
    if (model := "pmhp" if model == "hawkes" else model) not in (None, *_BUYING):
        raise InputError(f"There is no model {model!r}. The models are: ranker, hawkes.")
    reading = Reading.begin(graph)
    model = model or ("ranker" if published.best(reading, ["deals", "hawkes"]) == "deals" else "pmhp")
    job, chance, number = _BUYING[model]
    run, chosen = reading.run(job), Filters.of(country, category, exclude, raised, last_round, largest_deal)
    numbers = _forecasts(reading, run, number).select("id", "low", "high", expected_deals="value")
    table = (
        _forecasts(reading, run, chance).drop("low", "high").join(numbers, on="id", how="left", maintain_order="left")
    )
    lacking = "saw no deal by it" if model == "pmhp" else "saw no dated fact of it, or saw it bought with no deal made"
    answer = _ranked(reading, run, table.with_columns(model=pl.lit(model)), _ACQUIRERS, names, top, chosen, lacking)
    return export.written(trust.added(answer, graph.workspace, "acquirers", model), output, run, chosen.in_words())


@steady
def exits(
    graph: Graph,
    names: Texts = (),
    *,
    top: int = 20,
    country: Texts = (),
    category: Texts = (),
    raised: Span = None,
    last_round: Span = None,
    largest_deal: Span = None,
    exclude: Texts = (),
    output: str | Path | None = None,
) -> Answer:
    """The chance that a company is bought within twelve months: for the likeliest, or for each named one."""
    filters.check_top(top)
    export.check(output)
    reading = Reading.begin(graph)
    run, chosen = reading.run("deals"), Filters.of(country, category, exclude, raised, last_round, largest_deal)
    table = _forecasts(reading, run, "bought").with_columns(model=pl.lit("ranker"))
    answer = _ranked(
        reading, run, table, _EXITS, names, top, chosen, "saw it bought or owned, or saw no dated fact of it"
    )
    return export.written(trust.added(answer, graph.workspace, "exits", "ranker"), output, run, chosen.in_words())


def _forecasts(reading: Reading, run: Run, kind: str) -> pl.DataFrame:
    """The highest first, by today's `id`. Companies joined since the run take the higher."""
    stored = pl.scan_parquet(reading.files(run, f"{FORECAST.name}.parquet"), glob=False).filter(kind=kind).collect()
    stored = pl.concat([FORECAST.empty(), stored], how="diagonal_relaxed").drop("id")
    order = pl.coalesce(name for name in ("value", "score") if name in stored.columns)
    table = stored.join(reading.directory.redirects, left_on="start", right_on="then").sort(-order, "id")
    return table.filter(pl.col("id").is_first_distinct()).select("id", "value", "low", "high", "reasons")


def _ranked(
    reading: Reading,
    run: Run,
    table: pl.DataFrame,
    columns: tuple[str, ...],
    names: Texts,
    top: int,
    chosen: Filters,
    lacking: str,
) -> Answer:
    notes, directory = reading.notes(run), reading.directory
    found = directory.find_all(as_list(names))
    errors = [str(each) for each in found if isinstance(each, CompanyNotFoundError)]
    if found and len(errors) == len(found):
        raise CompanyNotFoundError("\n".join(errors))
    named = {each["id"]: each["name"] for each in found if not isinstance(each, CompanyNotFoundError)}
    profiles = standing.of(reading, run).with_columns(
        company=directory.companies["name"], wanted=chosen.passing(reading, run, notes)
    )
    table = table.join(profiles, on="id", maintain_order="left")
    listed, asked = pl.col("for_sale" if columns is _EXITS else "can_buy"), pl.col("id").is_in(list(named))
    problems = dict.fromkeys(named, f"the run of {run.as_of} {lacking}")
    for id_, is_listed, wanted, name in table.filter(asked).select("id", listed, "wanted", "company").iter_rows():
        problems[id_] = "" if is_listed else "it is closed, or has been bought"
        notes += [f"{name} does not pass the filters."] * (is_listed and not wanted)
    errors += [f"{named[id_]} has no forecast: {why}." for id_, why in problems.items() if why]
    table = table.filter(listed).with_row_index("rank", 1).filter("wanted")
    rows = table.filter(asked) if named else table.head(top)
    rows = rows.with_columns(company_id="id", probability="value", as_of=run.as_of).select(columns)
    return Answer(columns, rows.to_dicts(), notes, errors)


@steady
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
