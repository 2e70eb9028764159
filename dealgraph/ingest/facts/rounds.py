"""Funding rounds and their investors."""

import polars as pl

from dealgraph.graph.schema import INVESTED_IN, RAISED, ROUND, Tables
from dealgraph.ingest.facts.merging import days_since_last, first_known, origins, with_id
from dealgraph.ingest.identity.companies import Identity
from dealgraph.ingest.tables import Rows

# Files date one round differently: the same company and amount within this many days is the same round.
SAME_ROUND_DAYS = 92


def derive(rows: Rows, identity: Identity) -> Tables:
    stated = identity.resolve(rows["funding"], "company")
    stated = stated.with_columns(stated_as=pl.coalesce(pl.col("round_id").str.to_lowercase(), "type", pl.lit("")))
    stated = stated.sort("company", "amount", "date", "stated_as", "source", nulls_last=True)

    # Within a file, rounds are kept apart by id, or else by type and amount. Rows of one round add investors.
    within = ["company", "amount", "date", "stated_as"]
    gap = pl.lit(days_since_last(stated, "company", "amount"))
    same_file = pl.lit(days_since_last(stated, "company", "amount", "source")).is_between(1, SAME_ROUND_DAYS)
    follows = (gap == 0) | ((gap <= SAME_ROUND_DAYS) & pl.col("amount").is_not_null() & ~same_file.fill_null(False))
    stated = stated.with_columns(run=~follows.fill_null(False)).with_columns(pl.col("run").cum_sum())
    stated = stated.with_columns(day=pl.col("date").min().over("run"))

    # Across files, a day's rounds pair off by amount, and those left in order of size, since amounts get revised.
    agreed = pl.when(pl.col("source").n_unique().over("company", "day", "amount") > 1).then("amount")
    stated = stated.with_columns(new=pl.struct("source", *within).is_first_distinct(), agreed=agreed)
    stated = stated.with_columns(place=pl.col("new").cum_sum().over("company", "day", "agreed", "source"))
    stated = stated.sort("date", "precision", "amount", "type", "currency", nulls_last=True)
    key = ["company", "day", "agreed", "place"]
    rounds = stated.group_by(key).agg(
        pl.col("date", "precision").first(), first_known("amount", "currency"), first_known("type"), origins()
    )
    natural = ["company", "date", "amount"]
    rounds = with_id(rounds.sort(*key), *natural, pl.int_range(pl.len()).over(natural))
    investors = stated.select(*key, "date", "investors").explode("investors").drop_nulls("investors")
    investors = identity.resolve(investors, "investors").join(rounds.select(*key, "id"), on=key, nulls_equal=True)
    return {
        ROUND: rounds,
        RAISED: rounds.select(start="company", end="id"),
        INVESTED_IN: investors.group_by(start="investors", end="id").agg(pl.col("date").min()),
    }
