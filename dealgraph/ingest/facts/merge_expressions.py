"""The rules that merge several rows into one fact share these expressions."""

from collections.abc import Mapping

import polars as pl

from dealgraph.graph.schema import Element
from dealgraph.ingest import limits
from dealgraph.ingest.identity.companies import hash_ids

TableScans = Mapping[Element, pl.LazyFrame]


def origins() -> pl.Expr:
    """Aggregate a group to every file and row that states the fact."""
    return pl.col("origin").unique().sort().alias("origins")


def first_known(*columns: str) -> pl.Expr:
    """Aggregate a sorted group to these columns, from the first row in which the first of them is filled in."""
    return pl.col(columns).filter(pl.col(columns[0]).is_not_null()).first()


def known_later(name: str, stated: pl.Expr | None = None) -> pl.Expr:
    """Aggregate a group to the date of the first row that states `name`, if that is not the group's first date."""
    first = pl.col("date").filter(pl.col(name).is_not_null() if stated is None else stated).min()
    return pl.when(first > pl.col("date").min()).then(first).alias(f"{name}_known")


def figure_of_file(name: str, *others: str) -> list[pl.Expr]:
    """Aggregate a sorted group to the amount `name`, the `others` of its row, and the day from which it is known.

    A file's figure wins over that of a story, whose row is marked `reported`.
    """
    is_stated = pl.col(name).is_not_null()
    is_filed = is_stated & ~pl.col("reported")
    is_chosen = is_filed | (is_stated & ~is_filed.any())
    return [pl.col(name, *others).filter(is_chosen).first(), known_later(name, is_chosen)]


def days_since_last(frame: pl.DataFrame, *within: str, column: str = "date") -> pl.Series:
    """Return the days since each row's predecessor in its group, or null. Each group must be in order of date."""
    grouped = frame.select(date=column, group=pl.struct(within).hash()).with_row_index().sort("group", "index")
    gap = pl.when(pl.col("group") == pl.col("group").shift()).then(pl.col("date").diff().dt.total_days())
    return grouped.select("index", gap=gap).sort("index")["gap"]


def indexable(ids: pl.Series) -> pl.Series:
    """Shorten the ids that are too long for an index, keeping them distinct. Older ledgers may hold such ids."""
    long = (ids.str.len_chars() > limits.ID_CHARACTERS).arg_true()
    if long.is_empty():
        return ids
    return ids.clone().scatter(long, ids.gather(long).str.head(100) + " " + hash_ids(ids.gather(long)))


def with_id(frame: pl.DataFrame, *key: str | pl.Expr) -> pl.DataFrame:
    """Add an `id` that depends on the natural key alone."""
    parts = [(pl.col(part) if isinstance(part, str) else part).cast(pl.String).fill_null("") for part in key]
    return frame.with_columns(id=hash_ids(frame.select(pl.concat_str(parts, separator="\0")).to_series()))
