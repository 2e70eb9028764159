"""A snapshot's news as networks."""

import polars as pl

from dealgraph.models.network.impact import Network


def impacts(mentions: pl.DataFrame) -> pl.DataFrame:
    """`company`, `partner` and `score`, which is score_company(partner), for any rows of the `mentions` table."""
    return Network.of(mentions).pairs()
