"""These rules give an amount its scale and currency, which its cell, its header and a currency column may each state.

A cell overrules the other two. All amounts of a row share one `currency`, which the first to be read fixes.
"""

import polars as pl

from dealgraph.frame_operations import map_distinct
from dealgraph.ingest.values import numbers, units

# The currency column's own text and unit are kept in these, since `currency` becomes each row's ISO code.
_COLUMN_TEXT, _COLUMN_CURRENCY, _COLUMN_SCALE = (pl.col(f"column_{part}") for part in ("text", "currency", "scale"))
_FIXED_CURRENCY = pl.when("has_amount").then("currency")


def apply_units(rows: pl.DataFrame, field: str, cells: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Return the rows with `field` in whole units and with their `currency`, and a warning or null for each row.

    The field already holds numbers, and `cells` is what `numbers.parse` made of its text.
    """
    if "has_amount" not in rows.columns:
        rows = _with_column_units(rows)
    in_cell, has_own_scale = pl.lit(cells["written_currency"]), pl.lit(cells["scaled"])
    in_header = pl.lit(rows.get_column(f"{field}_currency", default=None)).cast(pl.String)
    header_scale = pl.lit(rows.get_column(f"{field}_scale", default=None)).cast(pl.Float64).fill_null(1)

    # A header speaks for all rows. So beside a column of several currencies, its `$` is what they were converted to.
    in_all_rows = pl.when(_COLUMN_CURRENCY.drop_nulls().n_unique() == 1).then(_COLUMN_CURRENCY)
    outside_cell = pl.when(in_header.is_null()).then(_COLUMN_CURRENCY).otherwise(units.narrowed(in_header, in_all_rows))
    written = units.narrowed(units.narrowed(in_cell, outside_cell), _FIXED_CURRENCY)
    # The column's scale is not that of a field whose header is in another currency.
    column_fits = (units.as_code(outside_cell) == units.as_code(_COLUMN_CURRENCY)).fill_null(True)
    column_scales = (_COLUMN_SCALE != 1) & column_fits & ~has_own_scale
    scale = pl.when(has_own_scale).then(1).when(column_scales).then(_COLUMN_SCALE).otherwise(header_scale)
    rows = rows.with_columns(field_currency=written)

    currency = units.as_code(pl.col("field_currency"))
    is_stated = pl.col(field).is_not_null()
    differs_from_row = currency != _FIXED_CURRENCY
    differs_from_column = in_header.is_null() & (currency != units.narrowed(_COLUMN_CURRENCY, currency))
    warning = (
        pl.when(differs_from_row)
        .then(pl.format("is in {}, and the row's other amounts are in {}", currency, "currency"))
        .when(currency == units.UNKNOWN_CURRENCY)
        .then(
            pl.format(
                "is in '{}', which names no one currency, so it is compared with no other amount",
                pl.coalesce(in_cell, in_header, _COLUMN_TEXT),
            )
        )
        .when(differs_from_column & in_cell.is_not_null())
        .then(pl.format("is read in {} as its cell says, though the row's currency is '{}'", currency, _COLUMN_TEXT))
        .when(column_scales & (header_scale != 1) & (header_scale != _COLUMN_SCALE))
        .then(pl.format("is read in the unit '{}' of its row, not in that of its header", _COLUMN_TEXT))
    )
    amount = (pl.col(field) * scale).round(4)  # 131.2 million is not 131199999.99999999.
    # A field with no amount names the currency only while the row has no amount and no currency at all.
    of_empty_field = pl.when("has_amount").then("currency").otherwise(pl.coalesce("currency", currency))
    converted = rows.with_columns(
        pl.when(differs_from_row).then(None).otherwise(amount).alias(field),
        currency=pl.when(is_stated).then(pl.coalesce(_FIXED_CURRENCY, currency)).otherwise(of_empty_field),
        has_amount=pl.col("has_amount") | is_stated,
    )
    return converted.drop("field_currency"), rows.select(pl.when(is_stated).then(f"{field} " + warning)).to_series()


def with_no_amounts(rows: pl.DataFrame, field: str) -> pl.DataFrame:
    """Do as `apply_units` for a field that is empty in every row. Its header or a column may still name a currency."""
    if "currency" not in rows.columns and f"{field}_currency" not in rows.columns:
        return _with_column_units(rows)
    return apply_units(rows, field, numbers.parse(rows[field].cast(pl.String), None))[0]


def _with_column_units(rows: pl.DataFrame) -> pl.DataFrame:
    """Read the currency column, if there is one, and leave `currency` empty for the amounts to fill in."""
    texts = rows.with_columns(text=pl.lit(rows.get_column("currency", default=None)).cast(pl.String))["text"]
    unknown = units.Unit(currency=units.UNKNOWN_CURRENCY)
    return rows.with_columns(
        column_text=texts.str.head(60),
        column_currency=map_distinct(texts, lambda text: (units.parse_unit(text) or unknown).currency, pl.String),
        column_scale=map_distinct(texts, lambda text: (units.parse_unit(text) or unknown).scale, pl.Float64),
        currency=pl.lit(None, pl.String),
        has_amount=False,
    )
