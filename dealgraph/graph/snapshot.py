"""A snapshot holds the facts that were public before a day, which is called its cut.

`Snapshot.table` makes that cut for refreshes and backtests alike.
"""

from calendar import monthrange
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.graph import schema, table_cache, versioning
from dealgraph.graph.accounts_to_quote import COMPANY_YEAR, FIGURES, mark_latest
from dealgraph.graph.connection import Graph

P = ParamSpec("P")
Value = TypeVar("Value")


@dataclass(frozen=True)
class _TableSpec:
    """This says how one table of a snapshot is made. The table needs a `date`: the day when each row became public."""

    properties: Mapping[schema.Element, Sequence[str]]  # what to read of each element, besides its keys
    build: Callable[..., pl.DataFrame]  # is given one frame for each of those elements, in their order
    also_needs: Sequence[schema.Element] = ()  # elements that only the cut reads


def _with_company(nodes: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """Add the `company` at the start of each link that ends at a node."""
    return links.select(company="start", id="end").join(nodes, on="id", maintain_order="left_right")


def _deals(acquisitions: pl.DataFrame, withdrawn_bids: pl.DataFrame) -> pl.DataFrame:
    deals = pl.concat([acquisitions, withdrawn_bids], how="diagonal").with_columns(pl.col("unit").fill_null(False))
    return deals.rename({"start": "acquirer", "end": "target"}).sort("date", "acquirer", "target")


def _portfolios(weights: pl.DataFrame) -> pl.DataFrame:
    rows = weights.filter("counted").select("weight", company="start", technology="end", date=pl.date("year", 12, 31))
    return rows.sort("company", "technology", "date")


def _mentions(mentions: pl.DataFrame, articles: pl.DataFrame) -> pl.DataFrame:
    rows = mentions.join(articles, left_on="start", right_on="id", maintain_order="left")
    return rows.select(
        article="start", company="end", date=pl.coalesce("known", "published"), count="count", sentences="sentences"
    )


_DEAL_TERMS = ("date", "precision", "price", "currency", *schema.DEAL_FIGURES, "stake_known", "earlier_values")
_ROUND_TERMS = [name for name in schema.ROUND.properties if name != "origins"]
_ACCOUNT_PROPERTIES = [name for name in schema.FINANCIALS.properties if name != "origins"]
_SIGNS_OF_SIZE = ("employees", "tickers", "ipo_date")  # The first two have no date, and are blank as of a past day.
_PARENT_LINKS = _TableSpec(
    {schema.SUBSIDIARY_OF: ("since", "until")},
    lambda links: links.rename({"start": "company", "end": "parent", "since": "date"}),
)
# One entry here lets jobs read a new kind of fact.
_TABLES = {
    "companies": _TableSpec(
        {schema.COMPANY: ("name", "former_ids", "categories", "country", "region", "status", "founded", "first_seen")},
        lambda companies: companies.rename({"first_seen": "date"}),
        also_needs=[schema.PROFILE_VALUE],
    ),
    "descriptions": _TableSpec(
        {schema.COMPANY: ("description", "short_description", "tags", *_SIGNS_OF_SIZE, "first_seen")},
        lambda companies: companies.rename({"first_seen": "date"}),
        also_needs=[schema.PROFILE_VALUE],
    ),
    "profile_values": _TableSpec(
        {schema.PROFILE_VALUE: ("company", "field", "value", "date")}, lambda values: values.sort("date", "value")
    ),
    "deals": _TableSpec(
        {schema.ACQUIRED: (*_DEAL_TERMS, "unit", "unit_known"), schema.WITHDRAWN_BID: (*_DEAL_TERMS, "withdrawn")},
        _deals,
    ),
    "parents": _PARENT_LINKS,
    "former_parents": _PARENT_LINKS,
    "patents": _TableSpec(
        {schema.PATENT: ("date", "precision", "title", "codes", "codes_known"), schema.FILED: ()}, _with_company
    ),
    "portfolios": _TableSpec({schema.PATENTS_IN: ("year", "weight", "counted")}, _portfolios),
    "rounds": _TableSpec({schema.ROUND: _ROUND_TERMS, schema.RAISED: ()}, _with_company),
    "investments": _TableSpec(
        {schema.INVESTED_IN: ("date",), schema.RAISED: ()},
        lambda investments, raised: _with_company(investments.rename({"start": "investor", "end": "id"}), raised),
    ),
    "articles": _TableSpec(
        {schema.ARTICLE: ("published", "title", "words")},
        lambda rows: rows.rename({"id": "article", "published": "date"}),
    ),
    "mentions": _TableSpec(
        {schema.MENTIONS: ("count", "sentences", "known"), schema.ARTICLE: ("published",)}, _mentions
    ),
    "accounts": _TableSpec({schema.FINANCIALS: _ACCOUNT_PROPERTIES, schema.REPORTED: ()}, _with_company),
}
PROFILE_TABLES = ("companies", "descriptions")  # each has a row for every company, in the same order
TABLE_ELEMENTS = {name: (*table.properties, *table.also_needs) for name, table in _TABLES.items()}
# A value that came later than its fact has that date in `NAME_known`. Before it, these values stand in its place.
_UNTIL_KNOWN: Mapping[str, Mapping[str, object]] = {
    **{f"{figure}_known": {figure: None} for figure in (*schema.OTHER_ACCOUNT_FIGURES, "stake")},
    "reported_known": {"reported_amount": None, "reported_currency": None},  # The next entry reads what this leaves.
    "amount_known": {"amount": pl.col("reported_amount"), "currency": pl.col("reported_currency")},
    "unit_known": {"unit": False},
    "type_known": {"type": None},
    "codes_known": {"codes": []},
    "filed_known": {"filed": False},
    "disputed_known": {"disputed": False},
}
# For each table with `earlier_values`, these are the columns that its entries hold.
_REPLACEABLE_COLUMNS = {"deals": schema.DEAL_AMOUNTS, "accounts": schema.OTHER_ACCOUNT_FIGURES}


def public_date(day: date, precision: str | None) -> date:
    """Return the day from which a fact of the graph counts. One shown on the first of its month counts at the end."""
    return day.replace(day=monthrange(day.year, day.month)[1]) if precision == "month" else day


class FactTables:
    """This holds every fact in the graph, as sorted frames. Each table is read once, when first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tables: dict[str, pl.DataFrame] = {}

    def as_of(self, day: date | None) -> "Snapshot":
        """Return the facts dated before `day`. With None, return all of them, as a live run sees them."""
        return Snapshot(self, day)

    def table(self, name: str) -> pl.DataFrame:
        """Return a table with no cut made."""
        if name not in self._tables:
            definition = _TABLES[name]
            version = versioning.read(self._graph)
            frames = (table_cache.read(self._graph, version, *wanted) for wanted in definition.properties.items())
            self._tables[name] = definition.build(*map(_with_public_dates, frames))
        return self._tables[name]


def _with_public_dates(rows: pl.DataFrame) -> pl.DataFrame:
    """Apply the rule of `public_date` to a whole frame."""
    if "precision" not in rows.columns:
        return rows
    return rows.with_columns(date=pl.when(precision="month").then(pl.col("date").dt.month_end()).otherwise("date"))


def cached_in_snapshot(
    function: Callable[Concatenate["Snapshot", P], Value],
) -> Callable[Concatenate["Snapshot", P], Value]:
    """Compute a function once for each snapshot and arguments, so that jobs share it. Nobody may change the result."""

    @wraps(function)
    def cached(snapshot: "Snapshot", /, *args: P.args, **kwargs: P.kwargs) -> Value:
        key = (function, args, *kwargs.items())
        if key not in snapshot._derived:
            snapshot._derived[key] = function(snapshot, *args, **kwargs)
        return cast(Value, snapshot._derived[key])

    return cached


@dataclass(frozen=True)
class Snapshot:
    """A snapshot holds the facts that were public before `cut`. A live one has no cut, and holds them all."""

    _facts: FactTables
    cut: date | None
    _withdrawals_before: date | None = None  # set where withdrawals after the cut are known
    _tables: dict[str, pl.DataFrame] = field(default_factory=dict, init=False, compare=False)
    _derived: dict[Hashable, Any] = field(default_factory=dict, init=False, compare=False)

    def __getstate__(self) -> dict[str, Any]:
        """Return what travels to a cluster's worker, which derives the rest for itself."""
        return vars(self) | {"_derived": {}}

    @property
    def live(self) -> bool:
        return self.cut is None

    def as_of_earlier(self, day: date) -> "Snapshot":
        """Return the facts before `day`, for a job that tests itself on its own past. The cut never moves later."""
        return Snapshot(self._facts, min(day, self.cut or day))

    @cached_in_snapshot
    def truncated_at(self, day: date) -> "Snapshot":
        """Return the facts before `day`, for a job whose data stop there. It still knows which bids were withdrawn."""
        return replace(self.as_of_earlier(day), _withdrawals_before=self._withdrawals_before or self.cut or date.max)

    def table(self, name: str) -> pl.DataFrame:
        """Return a table of `_TABLES`, with nothing in it that became public on or after the cut.

        The tables of profiles keep every row, since any company can be asked about; `exists` says which count.
        Those that exist have the profile that was known at the cut, and the others today's.
        """
        if name not in self._tables:
            self._tables[name] = self._cut_table(name)
        return self._tables[name]

    def _cut_table(self, name: str) -> pl.DataFrame:
        rows = self._facts.table(name)
        is_public = pl.lit(True) if self.cut is None else (pl.col("date") < self.cut).fill_null(False)
        if name in PROFILE_TABLES:
            rows = rows.with_columns(exists=is_public)
            return _profiles_at_cut(rows, self._facts.table("profile_values"), self.cut) if self.cut else rows
        rows = self._without_later_values(rows.filter(is_public))
        if name in _REPLACEABLE_COLUMNS:
            rows = _with_earlier_values(rows, _REPLACEABLE_COLUMNS[name], self.cut)
        if name in ("parents", "former_parents"):
            has_ended = (pl.col("until") < (self.cut or date.today())).fill_null(False)
            return rows.filter(~has_ended).drop("until") if name == "parents" else rows.filter(has_ended)
        if name == "deals":
            still_stands = pl.col("withdrawn") >= (self._withdrawals_before or self.cut or date.max)
            return rows.filter(still_stands.fill_null(True)).drop("withdrawn")
        return _quoted_accounts(rows, self.live) if name == "accounts" else rows

    def profiles_as_of(self, day: date | None) -> pl.DataFrame:
        """Return the companies' profiles as known on `day`, or today, which may be after the cut.

        They may describe a company that is asked about, but must never help to pick one.
        """
        snapshot = self if day == self.cut else self._facts.as_of(day)
        texts = snapshot.table("descriptions").select("description", "short_description", "tags")
        return snapshot.table("companies").select("id", "name", "categories", "country", "region").hstack(texts)

    def _without_later_values(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Blank the values that became known on or after the cut, and drop the columns that date them."""
        for known_from, stand_ins in _UNTIL_KNOWN.items():
            if self.cut and known_from in rows.columns:
                is_later = pl.col(known_from) >= self.cut
                for name, value in stand_ins.items():
                    stand_in = value if isinstance(value, pl.Expr) else pl.lit(value, rows.schema[name])
                    rows = rows.with_columns(pl.when(is_later).then(stand_in).otherwise(name).alias(name))
        return rows.drop(*{*_UNTIL_KNOWN, *schema.STORY_FIGURE}, strict=False)

    @cached_in_snapshot
    def coverage_rows(self, name: str) -> pl.DataFrame:
        """Return the rows of a table whose dates show how far its sources reach.

        A few rows known only by their year do not: a file that ends in March dates them in December.
        """
        rows = self.table(name)
        if "precision" not in rows.columns:
            return rows
        is_precise = pl.col("precision") != "year"
        in_last_year = pl.col("date").dt.year() == pl.col("date").dt.year().max()
        return rows.filter(is_precise | ~in_last_year | (is_precise.filter(in_last_year).mean() < 0.5))

    def run_date(self, tables: Sequence[str]) -> date:
        """Return the date of a run that reads `tables`. Silence after the data's end is not taken for inactivity."""
        if self.cut:
            return self.cut
        last_days = [self.coverage_rows(name)["date"].max() for name in tables if name not in PROFILE_TABLES]
        next_days = [day + timedelta(days=1) for day in last_days if isinstance(day, date)]
        return min(max(next_days, default=date.max), date.today())


def _with_earlier_values(rows: pl.DataFrame, names: Sequence[str], cut: date | None) -> pl.DataFrame:
    """Put the `earlier_values` that stood at the cut in place of today's, and drop that column."""
    encoded = rows.select("earlier_values").with_row_index().drop_nulls()
    rows = rows.drop("earlier_values")
    if cut is None or encoded.is_empty():
        return rows
    entry = pl.Struct({"before": pl.String(), **{name: rows.schema[name] for name in names}})
    entries = encoded.with_columns(pl.col("earlier_values").str.json_decode(pl.List(entry)))
    entries = entries.explode("earlier_values").unnest("earlier_values")
    at_cut = entries.filter(pl.col("before") >= cut.isoformat()).unique("index", keep="first")
    replaced = rows.with_row_index().update(at_cut.drop("before"), on="index", include_nulls=True)
    return replaced.drop("index")


def _profiles_at_cut(companies: pl.DataFrame, values: pl.DataFrame, cut: date) -> pl.DataFrame:
    """Put the profile `values` that were known at the cut in place of today's, for the companies that exist."""
    values = values.join(
        companies.filter("exists"), left_on="company", right_on="id", how="semi", maintain_order="left"
    )
    has_status = "status" in companies.columns
    if has_status:  # A profile's own status is written in hindsight. Only the dated one among the `values` counts.
        companies = companies.with_columns(status=pl.lit(None, pl.String))
    value = pl.col("value")
    is_later = (pl.col("date") >= cut).fill_null(False)
    for name in set(values["field"]) & set(companies.columns):
        by_company = values.filter(field=name).group_by(id="company")
        if name == "categories":
            companies = join_lists(companies, by_company.agg(value.filter(is_later)), "id")
            at_cut = pl.when(value.list.len() > 0).then(pl.col(name).list.set_difference(value).list.sort())
        else:
            latest = by_company.agg(value.filter(~is_later).last())
            companies = companies.join(latest, on="id", how="left", maintain_order="left")
            at_cut = pl.when(pl.col("id").is_in(latest["id"].implode())).then(value)
        companies = companies.with_columns(at_cut.otherwise(name).alias(name)).drop("value")
    if not has_status:
        undated = {"employees": pl.lit(None, pl.Int64), "tickers": pl.lit([], pl.List(pl.String))}
        return companies.with_columns(**undated, ipo_date=pl.when(pl.col("ipo_date") < cut).then("ipo_date"))
    # A founding date is written in hindsight too, until the company's first fact.
    return companies.with_columns(pl.when("exists").then(pl.col("date", "founded")))


def _quoted_accounts(versions: pl.DataFrame, live: bool) -> pl.DataFrame:
    """Return one version of each company's year that has a revenue or a profit."""
    versions = versions.filter(pl.any_horizontal(pl.col("revenue", "profit").is_not_null()))
    if not live:  # the graph's own `latest` may stem from rows after the cut
        versions = mark_latest(versions, "date")
    quoted = versions.with_columns(first_reported=pl.col("date").min().over(COMPANY_YEAR)).filter("latest")
    # Where no end is stated, the period is taken to end in December, or 90 days before it was first reported.
    assumed_end = pl.min_horizontal(pl.date("fiscal_year", 12, 31), pl.col("first_reported").dt.offset_by("-90d"))
    period_end = pl.coalesce("period_end", assumed_end)
    details = ("ebitda", "market_cap", "date", "first_reported", "filed", "disputed")
    return quoted.select(*COMPANY_YEAR, *FIGURES, *details, period_end).sort(COMPANY_YEAR)
