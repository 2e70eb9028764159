"""The filters that every ranked list takes are declared here once, for Python, HTTP and the command line."""

from collections.abc import Iterator
from datetime import date
from typing import Annotated, Any, NamedTuple, TypedDict

import polars as pl

from dealgraph.answer import Row
from dealgraph.arguments import Help, Texts, as_list
from dealgraph.errors import InputError
from dealgraph.formatting import counted, listing
from dealgraph.ingest.values import numbers
from dealgraph.ingest.values.countries import country_code
from dealgraph.jobs.inputs.portfolio_matrices import normalise_category
from dealgraph.jobs.published.company_summaries import SIZES, company_summaries
from dealgraph.jobs.read_context import ReadContext

NOT_EXCLUDED = "Not excluded:"  # it starts a note that no saved file may have
_UNKNOWN_NAMES_SHOWN = 20
_TYPES = ("strategic", "sponsor")
_SUBJECTS = {"raised": "money raised"}


class Filters(TypedDict, total=False):
    """These are the filters of every list. One on a range has the name of its column in `company_summaries.SIZES`."""

    country: Annotated[Texts, Help("List only companies of this country. Repeatable.")]
    category: Annotated[Texts, Help("List only companies with any of these categories. Repeatable.")]
    all_of: Annotated[Texts, Help("List only companies with all of these categories. Repeatable.", "CATEGORY")]
    none_of: Annotated[Texts, Help("Leave out companies with any of these categories. Repeatable.", "CATEGORY")]
    type: Annotated[str | None, Help("List only financial sponsors, or only the others.", "strategic|sponsor")]
    listed: Annotated[bool | None, Help("List only companies whose shares are listed, or only the others.")]
    revenue: Annotated[str | None, Help("Its latest revenue, such as 100m..1bn or 1bn..", "LOW..HIGH")]
    raised: Annotated[str | None, Help("Money raised, such as 10m..50m or ..1bn.", "LOW..HIGH")]
    last_round: Annotated[str | None, Help("The size of its last round.", "LOW..HIGH")]
    largest_deal: Annotated[str | None, Help("The highest price that it is known to have paid.", "LOW..HIGH")]
    strict: Annotated[bool, Help("Also leave out companies for which a filter's value is unknown.")]
    exclude: Annotated[Texts, Help("Leave out these companies.")]


class _Test(NamedTuple):
    """A test is one filter's verdict on each company, which is null where the value is unknown."""

    subject: str  # what may be unknown
    passes: pl.Series
    keeps_unknown: bool = True


def describe_filters(filters: Filters, about: str | None = None) -> str:
    given = {name: as_list(filters.get(name)) for name in Filters.__annotations__ if name != "strict"}
    if excluded := given["exclude"]:  # a file goes to others, and whom the user has left out is the user's own business
        given["exclude"] = [counted(len(excluded), "name")]
    given["about"] = [about] if about else []
    described = [f"{name}: {', '.join(map(str, values))}" for name, values in given.items() if values]
    return "; ".join([*described, "strict"] if filters.get("strict") else described)


def count_values(companies: pl.DataFrame) -> list[Row]:
    """Return each `value` that the filters on country and category can take, with its number of `companies`."""
    rows = []
    for name, values in (("country", companies["country"]), ("category", companies["categories"].explode())):
        counts = values.drop_nulls().rename("value").value_counts(name="companies")
        rows += (
            counts.sort("companies", "value", descending=[True, False])
            .select(pl.lit(name).alias("filter"), pl.all())
            .to_dicts()
        )
    return rows


def apply_filters(filters: Filters, context: ReadContext, cut: date | None, notes: list[str]) -> pl.Series:
    """Flag the directory's companies that pass, and note what became of those with unknown values."""
    passes = filter_summaries(filters, company_summaries(context, cut), notes)
    if names_to_exclude := as_list(filters.get("exclude")):
        excluded, problems = context.directory.find_several(names_to_exclude, required=False)
        if problems:
            rest = len(problems) - _UNKNOWN_NAMES_SHOWN
            more = f" Nor were {rest:,} more names found." if rest > 0 else ""
            notes.append(f"{NOT_EXCLUDED} {' '.join(problems[:_UNKNOWN_NAMES_SHOWN])}{more}")
        passes &= ~context.directory.ids.is_in([company["id"] for company in excluded])
    return passes


def filter_summaries(filters: Filters, companies: pl.DataFrame, notes: list[str]) -> pl.Series:
    """Flag the rows of `company_summaries` that pass every filter on a value."""
    passes = companies["id"].is_not_null()
    kept: dict[str, int] = {}
    dropped: dict[str, int] = {}
    for test in _tests(filters, companies, notes):
        keeps_unknown = test.keeps_unknown and not filters.get("strict")
        passes &= test.passes.fill_null(keeps_unknown)
        if unknown := test.passes.null_count():
            (kept if keeps_unknown else dropped)[test.subject] = unknown
    if dropped:
        counts = listing([f"{count:,} with no known {subject}" for subject, count in dropped.items()])
        notes.append(f"Of {len(companies):,} companies, the filters leave out {counts}.")
    if subjects := [subject for subject in kept if subject not in dropped]:
        notes.append(f"Companies whose {' or '.join(subjects)} is unknown pass that filter. --strict leaves them out.")
    return passes


def _tests(filters: Filters, companies: pl.DataFrame, notes: list[str]) -> Iterator[_Test]:
    """Yield a test for each filter that is given. A value that no company has is most likely a slip, and is noted."""
    if countries := [country_code(text) for text in as_list(filters.get("country"))]:
        known = companies["country"].str.to_lowercase()
        notes += [f"No company has the country {text!r}." for text in countries if text.lower() not in known]
        yield _Test("country", known.is_in([text.lower() for text in countries]), keeps_unknown=False)
    if any_of := _holders(companies, filters.get("category"), notes):
        yield _Test("category", pl.select(pl.any_horizontal(any_of)).to_series(), keeps_unknown=False)
    if all_of := _holders(companies, filters.get("all_of"), notes):
        yield _Test("category", pl.select(pl.all_horizontal(all_of)).to_series(), keeps_unknown=False)
    if none_of := _holders(companies, filters.get("none_of"), notes):
        yield _Test("category", ~pl.select(pl.any_horizontal(none_of)).to_series())
    if (kind := filters.get("type")) is not None:
        if str(kind).lower() not in _TYPES:
            raise InputError(f"--type takes strategic or sponsor, not {kind!r}.")
        yield _Test("type", companies["sponsor"] == (kind.lower() == "sponsor"))
    if (listed := filters.get("listed")) is not None:
        yield _Test("listing", companies["listed"] == bool(listed))
    for name in SIZES:
        if (typed_range := filters.get(name)) is not None:
            yield _Test(
                _SUBJECTS.get(name, name.replace("_", " ")),
                companies[name].is_between(*_parse_range(name, typed_range)),
            )


def _holders(companies: pl.DataFrame, typed: Texts | None, notes: list[str]) -> list[pl.Series]:
    """Flag, for each typed category, the companies that have it. The flag is null for one with no category."""
    if not (texts := [str(text) for text in as_list(typed)]):
        return []
    categories = pl.col("categories")
    known = companies.select(
        pl.when(categories.list.len() > 0).then(categories.list.eval(normalise_category(pl.element())))
    )
    holders = [known.select(categories.list.contains(normalise_category(pl.lit(text)))).to_series() for text in texts]
    notes += [
        f"No company has the category {text!r}." for text, flags in zip(texts, holders, strict=True) if not flags.any()
    ]
    return holders


def _parse_range(name: str, typed: Any) -> tuple[float, float]:
    """Return the ends of a range such as `10m..50m`. One end may be left out."""
    ends = [end.strip() or None for end in str(typed).split("..")]
    values = numbers.parse(pl.Series(name, ends, pl.String), ".")["value"].to_list()
    if len(ends) == 2 and any(ends) and values.count(None) == ends.count(None):
        low = values[0] or 0
        high = float("inf") if values[1] is None else values[1]
        if low <= high:
            return low, high
    raise InputError(f"--{name.replace('_', '-')} takes a range such as 10m..50m, 10m.. or ..1.5bn; not {typed!r}.")
