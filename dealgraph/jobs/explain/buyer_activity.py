"""This module words a buyer's record of deals, for lists, for the ranker's forecasts and for the Hawkes model's."""

from datetime import date, timedelta
from typing import NamedTuple

import polars as pl

from dealgraph.formatting import year_span
from dealgraph.graph.snapshot import Snapshot
from dealgraph.ingest.values import dates
from dealgraph.jobs.inputs.market import takeovers


def first_recent_year(deals_day: date) -> int:
    """Return the first of the last two calendar years that have deals on file. The deals end before `deals_day`."""
    return (deals_day - timedelta(1)).year - 1


class BuyerTrackRecord(NamedTuple):
    """This is the record of a buyer with at least one deal."""

    deals: int
    recent_years: list[int]  # the year of each recent deal
    last_target: str
    last_day: date
    precision: str  # to which the last day is told

    @property
    def last_purchase(self) -> str:
        """Write the last target and when it was bought."""
        return f"{self.last_target} {dates.in_words(self.last_day, self.precision)}"

    @property
    def counts(self) -> str:
        """Write how many deals there are, and how many of them are recent."""
        if self.deals == 1:
            return "one deal on file"
        if not self.recent_years:
            return f"{self.deals} deals on file, none since {self.last_day.year}"
        recent = "all" if len(self.recent_years) == self.deals else len(self.recent_years)
        return f"{self.deals} deals on file, {recent} in {year_span(self.recent_years)}"

    def in_brief(self) -> str:
        """Write the record for a row of a list, which names a target only if it is the only one."""
        return f"{self.counts}: {self.last_purchase}" if self.deals == 1 else self.counts

    def in_full(self) -> str:
        """Write the record as one reason for a forecast."""
        return f"{self.counts}{': ' if self.deals == 1 else '; last '}bought {self.last_purchase}"

    def in_parts(self) -> list[str]:
        """Write the record as two reasons, the counts and the last purchase."""
        return [self.counts, f"last bought {self.last_purchase}"]


def deal_records(deals: pl.DataFrame, deals_day: date) -> dict[str | int, BuyerTrackRecord]:
    """Return each acquirer's record, from deals that are in order of date and have a `target_name`."""
    year = pl.col("date").dt.year()
    recent_years = year.filter(year >= first_recent_year(deals_day)).alias("recent")
    bought = pl.when("unit").then(pl.format("a unit of {}", "target_name")).otherwise("target_name")
    deals = deals.with_columns(target_name=bought)
    records = deals.group_by("acquirer").agg(pl.len(), recent_years, pl.col("target_name", "date", "precision").last())
    return {acquirer: BuyerTrackRecord(*record) for acquirer, *record in records.iter_rows()}


def hawkes_reasons(snapshot: Snapshot, day: date, forecasts: pl.DataFrame) -> pl.Series:
    """Return the reasons for each row of the Hawkes model's `forecasts`, which start from `day`."""
    companies = snapshot.table("companies")
    names = pl.col("target", "acquirer").replace_strict(companies["id"], companies["name"]).name.suffix("_name")
    deals = snapshot.table("deals").with_columns(names)
    buyers = forecasts["start"].implode()
    records = deal_records(deals.filter(pl.col("acquirer").is_in(buyers)), day)
    sales = takeovers(deals).filter(pl.col("target").is_in(buyers))
    sales = sales.select("target", "acquirer_name", "date", "precision").unique("target", keep="last")
    sold = {target: f"{owner} {dates.in_words(when, precision)}" for target, owner, when, precision in sales.rows()}
    percent = (100 * pl.col("momentum")).round().cast(pl.Int32)
    reasons = []
    for buyer, alive, momentum in forecasts.select("start", "alive", percent).iter_rows():
        if alive < 1:
            reasons.append([*records[buyer].in_parts(), f"bought by {sold[buyer]}, with no deal since"])
        else:
            reasons.append([*records[buyer].in_parts(), f"{momentum}% of the forecast is momentum from past deals"])
    return pl.Series(reasons, dtype=pl.List(pl.String))
