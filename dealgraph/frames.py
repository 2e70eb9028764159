"""Operations on Polars frames whose plain form can take memory out of proportion to the data."""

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
    empty = (pl.lit([], kind).alias(name) for name, kind in lists.schema.items() if name != on)
    whole = pl.concat([lists, unmatched.with_columns(empty).select(lists.columns)], rechunk=True)
    return frame.join(whole, on=on, maintain_order="left")
