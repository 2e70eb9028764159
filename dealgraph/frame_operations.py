"""These operations on Polars frames avoid plain forms that take time or memory out of proportion to the data."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl


def text_where(condition: pl.Expr, text: pl.Expr) -> pl.Expr:
    """Return `text` where `condition` holds, and otherwise null.

    Where it holds for a single row, Polars keeps that row's text behind every null, and a later replacement copies
    it each time. Appending nothing builds the column anew.
    """
    return pl.when(condition).then(text) + ""


def join_lists(frame: pl.DataFrame, lists: pl.DataFrame, on: str) -> pl.DataFrame:
    """Add the list columns of `lists` to `frame`, in its order. A row with no match gets empty lists.

    A left join would do, but where `lists` has a single row, Polars copies that row's lists for every row of `frame`.
    """
    unmatched = frame.select(pl.col(on).unique()).join(lists, on=on, how="anti")
    empty_lists = (pl.lit([], dtype).alias(name) for name, dtype in lists.schema.items() if name != on)
    for_every_key = pl.concat([lists, unmatched.with_columns(empty_lists).select(lists.columns)], rechunk=True)
    return frame.join(for_every_key, on=on, maintain_order="left")


def position_in(sorted_ids: pl.Series, wanted_id: str) -> int | None:
    """Return where an id stands among sorted ids. For one value, this is many times quicker than Polars' search."""
    position = bisect_left(sorted_ids, wanted_id)
    return position if position < len(sorted_ids) and sorted_ids[position] == wanted_id else None


def rows_by_id(table: pl.DataFrame, column: str, ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the rows that have these ids, from a table that is sorted by them. A filter would read every row."""
    positions = table[column].search_sorted(pl.Series(ids, dtype=pl.String))
    nearest = table[positions.filter(positions < table.height)]
    wanted = set(ids)
    return {row[column]: row for row in nearest.iter_rows(named=True) if row[column] in wanted}


def row_hashes(rows: pl.DataFrame) -> pl.Series:
    """Return a hash of each row. Lists are hashed as text, so that their order counts."""
    as_text = pl.col(pl.List(pl.String), pl.List(pl.Int64)).cast(pl.List(pl.String)).list.join("\0")
    return rows.with_columns(as_text).hash_rows()


def map_distinct(values: pl.Series, function: Callable[[Any], Any], dtype: Any) -> pl.Series:
    """Apply `function` to each value that is not null, calling it once for each distinct one."""
    if values.null_count() == len(values):
        return pl.Series(values.name, dtype=dtype).clear(len(values))
    distinct = values.drop_nulls().unique()
    table = pl.DataFrame({"value": distinct, "result": pl.Series([function(value) for value in distinct], dtype=dtype)})
    joined = values.to_frame("value").join(table, on="value", how="left", maintain_order="left")
    return joined["result"].alias(values.name)


def map_list_items(lists: pl.Series, function: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Pass the items of each list through `function`, and drop nulls and repeats. An item may become several."""
    items = lists.to_frame("item").with_row_index().explode("item").drop_nulls()
    items = items.with_columns(item=function(items["item"]))
    if items["item"].dtype == pl.List:
        items = items.explode("item")
    grouped = items.drop_nulls().unique(maintain_order=True).group_by("index").agg("item")
    index = lists.to_frame().with_row_index().select("index")
    return join_lists(index, grouped, "index")["item"].alias(lists.name)
