"""This module gathers the figures that say how large a company was on a day, in whole units of one currency."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import amounts
from dealgraph.jobs.inputs.buyers import YEAR_DAYS
from dealgraph.jobs.inputs.market import takeovers
from dealgraph.jobs.inputs.nominal_prices import without_nominal_prices
from dealgraph.jobs.inputs.source_coverage import end_of_coverage, end_of_source

RECENT_ACCOUNTS_YEARS = 3
_PROFIT_YEARS = 3  # are averaged, so that one write-off does not set a company's value
_ROUND_KINDS = {"seed": "(?i)seed|angel", "debt": "(?i)debt|convertible", "listed": "(?i)ipo|secondary"}
_AGE, _AMOUNT = pl.col("age"), pl.col("amount")


@dataclass(frozen=True)
class CompanyFigures:
    """This looks figures up for rows of `company` and `day`. Each method keeps those rows, and adds columns.

    Only facts dated before a row's day count. Ages are in years, up to that day or to where their source ends.
    """

    snapshot: Snapshot
    run_day: date

    @cached_property
    def currency(self) -> str | None:
        """Return the currency that amounts are converted to."""
        return amounts.main_currency(self.snapshot)

    @cached_property
    def deals(self) -> pl.DataFrame:
        """Return all deals. `price` is converted, and `stated_price` is in the deal's own `currency`."""
        stated = self.snapshot.table("deals")["price"]
        deals = without_nominal_prices(amounts.converted_table(self.snapshot, "deals", self.currency))
        is_priced = pl.col("price").is_not_null() | pl.col("no_rate")
        return deals.with_columns(stated_price=pl.when(is_priced).then(stated))

    @cached_property
    def sales(self) -> pl.DataFrame:
        """Return the purchases of whole companies, once each even if several bought together.

        `whole_price` is the price for all the shares, and `rate` converts the deal's other amounts.
        """
        sales = takeovers(self.deals).sort("date", "target", "price", "acquirer", nulls_last=True)
        share = pl.when(pl.col("stake") > 50).then(pl.col("stake") / 100).otherwise(1)
        sales = sales.with_columns(whole_price=pl.col("price") / share, share=share)
        needs_no_rate = pl.col("currency").is_null() | (pl.col("currency") == pl.lit(self.currency, pl.String))
        rate = pl.when(needs_no_rate).then(1).otherwise(pl.col("price") / pl.col("stated_price"))
        sales = sales.with_columns(rate=rate).unique(["target", "date"], keep="first", maintain_order=True)
        # Files may give each member of a consortium its own date, but all have the same price.
        return sales.filter(pl.col("price").is_null() | pl.struct("target", "stated_price").is_first_distinct())

    def _add(self, asked: pl.DataFrame, facts: pl.DataFrame, end: date, **measures: pl.Expr) -> pl.DataFrame:
        """Add each measure of a company's earlier `facts`, which must be in order of date."""
        keys = ["company", "day"]
        pairs = facts.join(asked.select(keys).unique(), on="company", maintain_order="left")
        days = (pl.col("day").clip(upper_bound=end) - pl.col("date")).dt.total_days().clip(0)
        earlier = pairs.filter(pl.col("date") < pl.col("day")).with_columns(age=days / YEAR_DAYS)
        return asked.join(earlier.group_by(keys).agg(**measures), on=keys, how="left", maintain_order="left")

    def with_funding(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Add the money `raised`, and how and when it came in. The sum is unknown if a round has no exchange rate."""
        rounds = amounts.converted_table(self.snapshot, "rounds", self.currency).sort("date", "amount", "type")
        rounds = rounds.with_columns(pl.when(_AMOUNT > 0).then(_AMOUNT))
        total = _AMOUNT.sum()
        return self._add(
            asked,
            rounds,
            end_of_source(self.snapshot, "rounds", self.run_day),
            raised=pl.when(total > 0, ~pl.col("no_rate").any()).then(total),
            rounds=pl.len(),
            undisclosed_rounds=_AMOUNT.null_count(),
            first_round=_AMOUNT.drop_nulls().first(),
            last_round=_AMOUNT.drop_nulls().last(),
            first_funded=pl.col("date").min(),
            last_funded=pl.col("date").max(),
            first_round_age=_AGE.max(),
            last_round_age=_AGE.min(),
            recent_share=(_AMOUNT * (-_AGE / 2).exp()).sum() / total,
            **{
                f"{kind}_share": _AMOUNT.filter(pl.col("type").str.contains(pattern)).sum() / total
                for kind, pattern in _ROUND_KINDS.items()
            },
        )

    def with_accounts(self, asked: pl.DataFrame, years: int = RECENT_ACCOUNTS_YEARS) -> pl.DataFrame:
        """Add the figures of the latest accounts if under `years` old, and `last_revenue` however old they are."""
        accounts = amounts.converted_table(self.snapshot, "accounts", self.currency).sort("fiscal_year")
        year = pl.col("fiscal_year")
        figures = {name: pl.col(name).last() for name in ("revenue", "ebitda", "market_cap")}
        figures["profit"] = pl.col("profit").filter(year > year.max() - _PROFIT_YEARS).mean()
        is_recent = _AGE.last() < years
        return self._add(
            asked,
            accounts,
            end_of_source(self.snapshot, "accounts", self.run_day),
            fiscal_year=year.last(),
            last_revenue=pl.col("revenue").last(),
            **{name: pl.when(is_recent).then(figure) for name, figure in figures.items()},
        )

    def with_deals(self, asked: pl.DataFrame) -> pl.DataFrame:
        """Add the company's number of `purchases` with what it `spent`, and its own last sale at a known price."""
        end = end_of_coverage(self.snapshot)
        purchases = self.deals.select("date", "price", company="acquirer")
        sales = self.sales.select("date", "whole_price", company="target").drop_nulls()
        asked = self._add(asked, purchases, end, purchases=pl.len(), spent=pl.col("price").sum())
        last_sale = {"sold_for": pl.col("whole_price"), "sold_on": pl.col("date"), "sale_age": _AGE}
        asked = self._add(asked, sales, end, **{name: column.last() for name, column in last_sale.items()})
        return asked.with_columns(pl.col("purchases", "spent").fill_null(0))
