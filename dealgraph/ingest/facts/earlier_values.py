"""This module keeps the values that a fact had before a later row replaced them, for the runs that are dated earlier.

The earlier values come from the very rule that merges all of a fact's rows. It is given only the rows before a day.
"""

from collections.abc import Sequence

import polars as pl


def with_earlier_values(
    facts: pl.DataFrame, earlier: pl.DataFrame, key: Sequence[str], names: Sequence[str]
) -> pl.DataFrame:
    """Add `earlier_values` to the facts. It is null for one whose values never changed.

    `earlier` has the columns `names` as they stood `before` each day on which they may have changed.
    """
    if earlier.is_empty():
        return facts.with_columns(earlier_values=pl.lit(None, pl.String))
    today = facts.select(*key, *names).join(earlier, on=key, how="semi")
    history = pl.concat([earlier.select(*key, "before", *names), today], how="diagonal")
    history = history.sort(*key, "before", nulls_last=True)
    differs_from_next = pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift(-1)) for name in names)
    replaced = history.filter(pl.col("before").is_not_null() & differs_from_next)
    entries = replaced.select(*key, entry=pl.struct("before", *names).struct.json_encode())
    encoded = entries.group_by(key).agg(earlier_values="[" + pl.col("entry").str.join(",") + "]")
    return facts.join(encoded, on=key, how="left", maintain_order="left")
