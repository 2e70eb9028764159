"""This module measures how established and how large each company is, for the ranking of peers.

Thousands of companies use the same words. A reader wants those among them that are funded, staffed and talked about.
"""

import numpy as np
import polars as pl

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import amounts
from dealgraph.jobs.inputs.descriptions import name_words, without_deal_tags
from dealgraph.jobs.inputs.market import Market
from dealgraph.models.array_types import Singles
from dealgraph.models.descriptions.terms import proper_noun_counts

# Each sign is worth these points times the log of one more than its count, which stops at the second figure.
SIGNS = {
    "rounds": (1.2, 6),
    "tens_of_staff": (0.25, 500),
    "is_listed": (1.0, 1),
    "texts_naming_it": (0.35, 500),
    "purchases": (0.3, 20),
    "tags": (-0.25, 50),  # a long list of tags matches many companies by chance
}


def count_signs(snapshot: Snapshot, texts: pl.DataFrame) -> pl.DataFrame:
    """Return each company's count of each of `SIGNS`."""
    profiles = snapshot.table("descriptions").with_columns(name=snapshot.table("companies")["name"])
    words = name_words(pl.col("name"))
    profiles = profiles.with_columns(word=pl.when(words.list.len() == 1).then(words.list.first()))
    for counts, key in (
        (snapshot.table("rounds").group_by(id="company").len("rounds"), "id"),
        (snapshot.table("deals").group_by(id="acquirer").len("purchases"), "id"),
        (snapshot.table("accounts").group_by(id="company").len("accounts"), "id"),
        (proper_noun_counts(texts["text"]), "word"),
    ):
        profiles = profiles.join(counts, on=key, how="left", maintain_order="left")
    has_ticker = pl.col("tickers").list.len() > 0
    signs = profiles.select(
        "rounds",
        "purchases",
        tens_of_staff=(pl.col("employees") / 10 - 1).clip(0),
        is_listed=pl.any_horizontal(pl.col("ipo_date").is_not_null(), has_ticker, pl.col("accounts") > 0),
        texts_naming_it=pl.col("texts") - 1,  # one of them is its own
        tags=without_deal_tags(pl.col("tags")).list.len(),
    )
    return signs.cast(pl.Float32).fill_null(0)


def standing_points(snapshot: Snapshot, texts: pl.DataFrame) -> Singles:
    """Return each company's points. `texts` has the `text` of those that have one."""
    points = (weight * pl.col(sign).clip(0, most).log1p() for sign, (weight, most) in SIGNS.items())
    return count_signs(snapshot, texts).select(pl.sum_horizontal(points)).to_series().to_numpy()


def log_sizes(snapshot: Snapshot, market: Market) -> Singles:
    """Return the log, to base ten, of each company's latest revenue or else its money raised. Unknown is NaN."""
    currency = amounts.main_currency(snapshot)
    accounts = amounts.converted_table(snapshot, "accounts", currency).filter(pl.col("revenue") > 0)
    rounds = amounts.converted_table(snapshot, "rounds", currency).filter(pl.col("amount") > 0)
    sizes = np.full(len(market), np.nan, np.float32)
    for rows, size in ((rounds, pl.col("amount").sort().sum()), (accounts, pl.col("revenue").last())):
        by_company = rows.group_by("company").agg(size=size.log10())
        sizes[market.rows(by_company["company"])] = by_company["size"].to_numpy()
    return sizes
