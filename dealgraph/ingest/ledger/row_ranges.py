"""This module writes row numbers as ranges, reads them back, and selects those rows from a stored file."""

from collections.abc import Mapping

import polars as pl

from dealgraph.ingest.ledger.table_schemas import PARTY_COLUMNS, named_parties

Scans = Mapping[str, pl.LazyFrame]  # by table


def format_ranges(numbers: pl.Series) -> str:
    """Write row numbers as text, such as `2-40,45`."""
    row = pl.col("row")
    run = (row - pl.int_range(pl.len())).alias("run")  # consecutive numbers share it
    text = pl.when(pl.len() > 1).then(pl.format("{}-{}", row.first(), row.last())).otherwise(row.first().cast(str))
    return ",".join(numbers.unique().sort().to_frame("row").group_by(run, maintain_order=True).agg(text=text)["text"])


def parse_ranges(*texts: str | None) -> pl.Series:
    """Return the row numbers that `format_ranges` wrote."""
    bounds = pl.Series("range", [part for text in texts if text for part in text.split(",")], pl.String)
    first, last = (pl.col("range").str.split("-").list.get(index).cast(pl.Int64) for index in (0, -1))
    return bounds.to_frame().select(row=pl.int_ranges(first, last + 1))["row"].explode().drop_nulls()


def select_rows(tables: Scans, numbers: pl.Series) -> dict[str, pl.LazyFrame]:
    """Return the tables of one file as though it had held only these rows."""
    chosen = {name: scan.filter(pl.col("row").is_in(numbers.implode())) for name, scan in tables.items()}
    if "parties" in tables and tables.keys() & PARTY_COLUMNS.keys():
        chosen["parties"] = _with_referenced(chosen["parties"], tables["parties"], "key", named_parties(chosen, "row"))
    if "mentions" in tables:
        chosen["articles"] = _with_referenced(chosen["articles"], tables["articles"], "article", chosen["mentions"])
    return chosen


def _with_referenced(chosen: pl.LazyFrame, whole: pl.LazyFrame, key: str, references: pl.LazyFrame) -> pl.LazyFrame:
    """Add to `chosen` the parties or articles that `references` name and it lacks.

    A file describes each of them once, perhaps in a row not chosen. That description moves to a row that names it.
    """
    lacking = references.group_by(key).agg(pl.col("row").min()).join(chosen, on=key, how="anti")
    descriptions = whole.unique(key, keep="first", maintain_order=True).drop("row")
    return pl.concat([chosen, descriptions.join(lacking, on=key, maintain_order="left")], how="diagonal")
