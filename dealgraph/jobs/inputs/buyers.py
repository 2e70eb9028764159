"""This module gathers a snapshot's earlier buyers for the Hawkes model: when each bought, and its profile."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from dealgraph.graph.snapshot import Snapshot, cached_in_snapshot
from dealgraph.ingest.values.dates import period_start
from dealgraph.jobs.inputs import amounts, news
from dealgraph.jobs.inputs.market import rows_in, takeovers
from dealgraph.jobs.inputs.portfolio_matrices import category_entries
from dealgraph.models.array_types import Floats
from dealgraph.models.hawkes.process import DealHistory

READS = ("companies", "deals", "rounds", "investments", "mentions")
YEAR_DAYS = 365.25
INDUSTRIES = 12  # the commonest categories, which each count as an industry
COUNTRIES = 3  # the commonest countries, which each get a feature


@dataclass(frozen=True)
class EarlierBuyers:
    """These are the companies that have bought before, with their deals and profiles as of one day."""

    ids: pl.Series  # sorted
    deals: DealHistory  # time 0 is the snapshot's day
    features: list[str]  # the names of the profiles' columns
    industries: list[str]
    sold: Floats  # when each was itself last bought, or NaN

    @property
    def counts(self) -> Floats:
        """Return each buyer's number of deals."""
        return np.bincount(self.deals.buyers, minlength=len(self.ids)).astype(float)

    @property
    def repeat_deals(self) -> int:
        """Return the number of deals that follow their buyer's first. The likelihood counts only those."""
        return int((self.deals.times > self.deals.starts[self.deals.buyers]).sum())

    def activity(self) -> Floats:
        """Return each buyer's past deals, weighted exp(-age / 2 years). Any model must beat this baseline."""
        return np.bincount(self.deals.buyers, np.exp(self.deals.times / 2), len(self.ids)).astype(float)

    def count_deals_in(self, deals: pl.DataFrame) -> Floats:
        """Return how many of `deals` each buyer made."""
        acquirers = deals["acquirer"].filter(deals["acquirer"].is_in(self.ids.implode()))
        return np.bincount(rows_in(self.ids, acquirers), minlength=len(self.ids)).astype(float)


def build_buyers(snapshot: Snapshot, day: date, *, topics: bool = True) -> EarlierBuyers:
    """Gather the snapshot's buyers as of `day`. With `topics`, their profiles include the topics of their news."""
    deals = snapshot.table("deals")
    ids = deals["acquirer"].unique().sort()
    times = deal_times(deals, day)
    buyers = rows_in(ids, deals["acquirer"])
    # These companies are here because they bought, so a first deal is no evidence of a rate. Watching starts with it.
    starts = np.zeros(len(ids))
    np.minimum.at(starts, buyers, times)
    categories = _existing_categories(snapshot)
    profiles = _profiles(snapshot, day, ids, categories)
    if topics:
        profiles = profiles.hstack(news.topic_columns(snapshot, ids).get_columns())
    industries, shares = _industry_shares(ids, categories)
    sales = takeovers(deals.with_columns(time=times)).group_by(id="target").agg(pl.col("time").max())
    sold = ids.to_frame("id").join(sales, on="id", how="left", maintain_order="left")["time"].to_numpy()
    history = DealHistory(times, buyers, starts, 0.0, _standardised(profiles), shares)
    return EarlierBuyers(ids, history, profiles.columns, industries, sold)


@cached_in_snapshot
def _existing_categories(snapshot: Snapshot) -> pl.DataFrame:
    return category_entries(snapshot.table("companies").filter("exists"))


def deal_times(deals: pl.DataFrame, day: date) -> Floats:
    """Return each deal's time in years from `day`.

    A deal known only by its period gets a fixed, arbitrary moment within it. On one day, they would pass for a burst.
    """
    first, last = period_start(pl.col("date"), pl.col("precision")), pl.col("date")
    start, end = ((bound - day).dt.total_days().clip(upper_bound=-1) for bound in (first, last))
    acquirer, target = (pl.col(role).str.head(8).str.to_integer(base=16) for role in ("acquirer", "target"))
    moment = start + (end - start) * (acquirer ^ target) / 2**32  # ids are hashes, so this is uniform
    return deals.select(moment / YEAR_DAYS).to_series().to_numpy()


def _profiles(snapshot: Snapshot, day: date, ids: pl.Series, categories: pl.DataFrame) -> pl.DataFrame:
    """Return each buyer's features.

    One is null where its field is not filled in, which says more about the company's future than about the company.
    """
    currency = amounts.comparison_currency(snapshot)
    rounds = amounts.converted_table(snapshot, "rounds", currency, amounts.PRICES_AND_ROUNDS).sort("amount", "date")
    lately = (-(day - pl.col("date")).dt.total_days() / YEAR_DAYS).exp().sum()
    funding = rounds.group_by(id="company").agg(pl.col("amount").sum(), rounds=pl.len(), lately=lately)
    investors = snapshot.table("investments").group_by(id="company").agg(investors=pl.col("investor").n_unique())
    first_rounds = rounds.group_by(target="company").agg(funded=pl.col("date").min())
    deals = snapshot.table("deals").join(first_rounds, on="target", how="left")
    startups = deals.group_by(id="acquirer").agg(startups=(pl.col("funded") < pl.col("date")).fill_null(False).mean())
    peers = categories.with_columns(peers=pl.len().over("label")).group_by(id="company").agg(pl.col("peers").median())
    table = ids.to_frame("id")
    for frame in (snapshot.table("companies"), funding, investors, startups, peers):
        table = table.join(frame, on="id", how="left", maintain_order="left")
    # A founding date is on file mostly for companies that raise money, so it counts only once they have.
    born = pl.min_horizontal("date", pl.when(pl.col("rounds") > 0).then("founded"))
    commonest = table["country"].drop_nulls().value_counts().sort("count", "country", descending=True)["country"]
    return table.select(
        *((pl.col("country") == country).alias(f"based in {country}") for country in commonest.head(COUNTRIES)),
        ((day - born).dt.total_days().clip(0) / YEAR_DAYS).log1p().alias("age"),
        (pl.col("amount").fill_null(0) / 1e6).log1p().alias("money raised"),
        pl.col("rounds").fill_null(0).log1p().alias("funding rounds"),
        pl.col("lately").fill_null(0).log1p().alias("recent funding"),
        pl.col("startups").alias("buys funded start-ups"),
        pl.col("id").is_in(takeovers(deals)["target"].implode()).alias("was itself bought"),
        pl.col("investors").fill_null(0).log1p(),
        pl.col("peers").log().alias("competitors"),
    )


def _standardised(profiles: pl.DataFrame) -> Floats:
    """Return standard scores. A missing value becomes the mean, so that being missing moves no score."""
    column = pl.all().cast(pl.Float64)
    scaled = pl.when(column.std() > 1e-9).then((column - column.mean()) / column.std())
    return profiles.select(scaled.fill_null(0).clip(-3, 3)).to_numpy()


def _industry_shares(ids: pl.Series, categories: pl.DataFrame) -> tuple[list[str], Floats]:
    """Return the industries and each buyer's shares in them. One with no category on file gets the average buyer's."""
    entries = categories.filter(pl.col("company").is_in(ids.implode()))
    if entries.is_empty():
        return ["all"], np.ones((len(ids), 1))
    commonest = entries["label"].value_counts().sort("count", "label", descending=True)["label"].head(INDUSTRIES)
    labels = pl.Series([*commonest, "all others"])
    column = entries["label"].replace_strict(commonest, range(len(commonest)), default=len(commonest)).to_numpy()
    shares = np.zeros((len(ids), len(labels)))
    shares[rows_in(ids, entries["company"]), column] = 1
    shares[shares[:, :-1].any(axis=1), -1] = 0
    known = shares.any(axis=1)
    shares[known] /= shares[known].sum(axis=1, keepdims=True)
    shares[~known] = shares[known].mean(axis=0)
    used = shares.sum(axis=0) > 0
    return labels.filter(used).to_list(), np.ascontiguousarray(shares[:, used])
