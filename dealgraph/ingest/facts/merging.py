"""Pieces shared by the rules that make one fact of several rows."""

import polars as pl

from dealgraph.ingest.identity.companies import hashed


def origins() -> pl.Expr:
    """Within a group: every file and row that states the fact."""
    return pl.col("origin").unique().sort().alias("origins")


def first_known(*columns: str) -> pl.Expr:
    """Within a sorted group: these columns, from the first row in which the first of them is filled in."""
    return pl.col(columns).filter(pl.col(columns[0]).is_not_null()).first()


def with_id(frame: pl.DataFrame, *key: str | pl.Expr) -> pl.DataFrame:
    """Add an `id` that depends on the natural key alone."""
    parts = [(pl.col(part) if isinstance(part, str) else part).cast(pl.String).fill_null("") for part in key]
    return frame.with_columns(id=hashed(frame.select(pl.concat_str(parts, separator="\0")).to_series()))
