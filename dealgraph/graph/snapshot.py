"""What was known on a day. `Snapshot.table` makes the one cut that refreshes and backtests share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from dealgraph.graph import copies, stamp
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import (
    ACQUIRED,
    ARTICLE,
    COMPANY,
    FILED,
    FINANCIALS,
    INVESTED_IN,
    MENTIONS,
    PATENT,
    PATENTS_IN,
    RAISED,
    REPORTED,
    ROUND,
    SUBSIDIARY_OF,
    Element,
)

# The elements that each table of a snapshot is read from. Every table has a `date`: when a row became public.
ELEMENTS_OF: Mapping[str, tuple[Element, ...]] = {
    "companies": (COMPANY,),
    "deals": (ACQUIRED,),
    "parents": (SUBSIDIARY_OF,),
    "patents": (PATENT, FILED),
    "portfolios": (PATENTS_IN,),
    "rounds": (ROUND, RAISED),
    "investments": (INVESTED_IN, RAISED),
    "articles": (ARTICLE,),
    "mentions": (MENTIONS, ARTICLE),
    "accounts": (FINANCIALS, REPORTED),
}


class History:
    """Every fact in the graph, as sorted frames. Each table is read once, when first needed."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._tables: dict[str, pl.DataFrame] = {}

    def as_of(self, day: date | None) -> "Snapshot":
        """The facts dated before `day`; with None, all of them (a live run)."""
        return Snapshot(self, day)

    def table(self, name: str) -> pl.DataFrame:
        if name not in self._tables:
            self._tables[name] = self._read(name)
        return self._tables[name]

    def _read(self, name: str) -> pl.DataFrame:
        element, state = ELEMENTS_OF[name][0], stamp.read(self._graph)

        def read(*columns: str) -> pl.DataFrame:
            return copies.read(self._graph, state, element, columns)

        def with_company(nodes: pl.DataFrame) -> pl.DataFrame:
            links = copies.read(self._graph, state, ELEMENTS_OF[name][1], []).select(company="start", id="end")
            return links.join(nodes, on="id", maintain_order="left_right")

        match name:
            case "companies":
                profile = ("name", "former_ids", "categories", "country", "region", "status", "founded", "first_seen")
                return read(*profile).rename({"first_seen": "date"})
            case "deals":
                deals = read("date", "precision", "price", "currency").rename({"start": "acquirer", "end": "target"})
                return deals.sort("date", "acquirer", "target")
            case "parents":
                return read("since", "until").rename({"start": "company", "end": "parent", "since": "date"})
            case "patents":
                return with_company(read("date", "codes"))
            case "portfolios":
                counted = read("year", "weight", "counted").filter("counted")
                columns = {"company": pl.col("start"), "technology": pl.col("end"), "date": pl.date("year", 12, 31)}
                return counted.select("weight", **columns).sort(*columns)
            case "investments":
                return with_company(read("date").rename({"start": "investor", "end": "id"}))
            case "articles":
                return read("published", "words").rename({"id": "article", "published": "date"})
            case "mentions":
                named = read("count", "sentences").rename({"start": "article", "end": "company"})
                dated = named.join(self.table("articles").drop("words"), on="article", maintain_order="left")
                return dated.select("article", "company", "date", "count", "sentences")
            case "accounts":
                return with_company(read(*(name for name in element.properties if name != "origins")))
            case _:
                return with_company(read("date", "type", "amount", "currency"))


@dataclass(frozen=True)
class Snapshot:
    _history: History
    cut: date | None

    @property
    def live(self) -> bool:
        return self.cut is None

    def earlier(self, day: date) -> "Snapshot":
        """For a job that tests itself on its own past."""
        return Snapshot(self._history, min(day, self.cut or day))

    def table(self, name: str) -> pl.DataFrame:
        """A table of `ELEMENTS_OF`, with nothing in it that became public on or after the cut.

        `companies` keeps every row, since any company can be asked about; `exists` says which count.
        """
        rows = self._history.table(name)
        known = pl.lit(True) if self.cut is None else (pl.col("date") < self.cut).fill_null(False)
        if name == "companies":
            rows = rows.with_columns(exists=known)
            if self.cut is None:
                return rows
            # A profile is written in hindsight: its status always, its founding date until the first fact.
            return rows.with_columns(pl.when("exists").then(pl.col("date", "founded")), status=pl.lit(None, pl.String))
        if name == "parents":
            ended = pl.col("until") < (self.cut or date.today())
            return rows.filter(known & ~ended.fill_null(False)).drop("until")
        if name == "accounts":
            return _quoted(rows.filter(known), self.live)
        return rows.filter(known)

    def day(self, tables: Sequence[str]) -> date:
        """The date of a run that reads `tables`. Silence after the data's end is not taken for inactivity."""
        if self.cut:
            return self.cut
        newest = [self.table(name)["date"].max() for name in tables if name != "companies"]
        after = [day + timedelta(days=1) for day in newest if isinstance(day, date)]
        return min(max(after, default=date.max), date.today())


def _quoted(versions: pl.DataFrame, live: bool) -> pl.DataFrame:
    """One version of each company's year: a filing before a vendor's figure, then the newest, fullest and largest.

    The graph's own `latest` and `disputed` may stem from later rows, so a cut works them out anew.
    """
    year, figures = ("company", "fiscal_year"), ("revenue", "profit", "currency")
    filled = pl.sum_horizontal(pl.col("revenue", "profit").is_not_null())
    order = [*["latest"] * live, "filed", "date", filled, *figures]
    versions = versions.with_columns(
        disputed=pl.col("disputed") & (pl.col("disputed").sum().over(*year, "date") > 1),
        first_reported=pl.col("date").min().over(year),
    )
    quoted = versions.sort(order, descending=True, nulls_last=True).unique(year, keep="first")
    return quoted.select(*year, *figures, "date", "first_reported", "filed", "disputed").sort(year)
