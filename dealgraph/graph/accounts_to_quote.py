"""This module chooses which version of a year's accounts to quote. Facts and snapshots both follow this one rule."""

import polars as pl

COMPANY_YEAR = ("company", "fiscal_year")
FIGURES = ("revenue", "profit", "currency")
HAS_RESULTS = pl.col("revenue").is_not_null() | pl.col("profit").is_not_null()


def mark_latest(versions: pl.DataFrame, date_column: str) -> pl.DataFrame:
    """Set `latest` on one version of each company's year.

    A version with neither revenue nor profit comes last. Of the others, a filing comes before a vendor's figure, then
    the newest by `date_column`, then the fullest and the largest.
    """
    filled = pl.sum_horizontal(pl.col("revenue", "profit").is_not_null())
    best_first = versions.sort(HAS_RESULTS, "filed", date_column, filled, *FIGURES, descending=True, nulls_last=True)
    return best_first.with_columns(latest=pl.struct(COMPANY_YEAR).is_first_distinct())
