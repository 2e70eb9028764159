"""This module converts prices, rounds and accounts to one currency, each at its own date, so that they compare."""

from collections.abc import Sequence

import polars as pl

from dealgraph.graph.schema import OTHER_DEAL_AMOUNTS
from dealgraph.graph.snapshot import Snapshot, cached_in_snapshot
from dealgraph.ingest.values.units import UNKNOWN_CURRENCY
from dealgraph.jobs.inputs import exchange_rates

# For each table, these are its columns of amounts, and the column with the day whose rate applies.
_AMOUNTS = {
    "deals": (("price",), "date"),
    "rounds": (("amount",), "date"),
    "accounts": (("revenue", "profit", "ebitda", "market_cap"), "period_end"),
}
PRICES_AND_ROUNDS = ("deals", "rounds")
_MOST_IN_OTHER_CURRENCIES = 0.1  # of the stated amounts. A few foreign deals must not blank every unstated amount.


def _has_amount_to_convert(table: str) -> pl.Expr:
    return pl.any_horizontal(pl.col(_AMOUNTS[table][0]).is_not_null())


def _has_any_amount(table: str) -> pl.Expr:
    """Return whether a row has an amount, even one that is not converted, such as a deal's enterprise value."""
    others = OTHER_DEAL_AMOUNTS if table == "deals" else ()
    return pl.any_horizontal(pl.col(*_AMOUNTS[table][0], *others).is_not_null())


def comparison_currency(snapshot: Snapshot, tables: Sequence[str] = PRICES_AND_ROUNDS) -> str | None:
    """Return the currency that most amounts of these tables are in, or None if none states one."""
    stated = pl.concat(snapshot.table(table).filter(_has_amount_to_convert(table))["currency"] for table in tables)
    known = stated.filter(stated != UNKNOWN_CURRENCY)
    return str(known.mode().sort()[0]) if len(known) else None


@cached_in_snapshot
def main_currency(snapshot: Snapshot) -> str | None:
    """Return the commonest currency of prices and rounds, or else that of accounts."""
    return comparison_currency(snapshot) or comparison_currency(snapshot, ["accounts"])


@cached_in_snapshot
def _stated_currencies(snapshot: Snapshot, table: str) -> pl.Series:
    return snapshot.table(table).select(pl.col("currency").filter(_has_any_amount(table)))["currency"].drop_nulls()


def _mixes_currencies(snapshot: Snapshot, tables: Sequence[str], currency: str | None) -> bool:
    """Return whether so many of these tables' amounts are in other currencies that an unstated one is in doubt."""
    stated = pl.concat(_stated_currencies(snapshot, table) for table in tables)
    return bool(stated.ne_missing(currency).sum() > _MOST_IN_OTHER_CURRENCIES * len(stated))


@cached_in_snapshot
def converted_table(
    snapshot: Snapshot, table: str, currency: str | None, read_tables: tuple[str, ...] = tuple(_AMOUNTS)
) -> pl.DataFrame:
    """Return a snapshot's table with its amounts in `currency`.

    An amount that states no currency counts as in that already, unless the job's `read_tables` mix currencies. Its
    row then has the unknown currency. Other rows still have their original `currency`. `nearest_rate` flags the rows
    that have another day's rate, and `no_rate` those whose amounts are now null for want of any.
    """
    columns, day = _AMOUNTS[table]
    rows = snapshot.table(table)
    lacks_currency = rows.select(pl.col("currency").is_null() & _has_any_amount(table)).to_series()
    if lacks_currency.any() and _mixes_currencies(snapshot, read_tables, currency):
        rows = rows.with_columns(currency=pl.when(lacks_currency).then(pl.lit(UNKNOWN_CURRENCY)).otherwise("currency"))
    in_another = pl.col("currency").is_not_null() & pl.col("currency").ne_missing(pl.lit(currency, pl.String))
    needs_rate = rows.select(in_another & _has_amount_to_convert(table)).to_series()
    if not needs_rate.any():
        return rows.with_columns(nearest_rate=False, no_rate=False)
    found = exchange_rates.find_rates(rows["currency"], rows[day], currency or UNKNOWN_CURRENCY, snapshot.cut)
    return rows.with_columns(
        *(rows[name].zip_with(~needs_rate, rows[name] * found["rate"]) for name in columns),
        nearest_rate=needs_rate & found["nearest"],
        no_rate=needs_rate & found["rate"].is_null(),
    )


def conversion_notes(snapshot: Snapshot, tables: Sequence[str], currency: str | None) -> list[str]:
    """Say how many amounts of these tables have only a nearby day's rate, no rate, or no currency among several."""
    read_tables = tuple(table for table in _AMOUNTS if table in (*PRICES_AND_ROUNDS, *tables))
    rows = pl.concat(
        converted_table(snapshot, table, currency, read_tables).select(
            "nearest_rate", "no_rate", currency=snapshot.table(table)["currency"]
        )
        for table in tables
    )
    notes = []
    if nearest := _count_by_currency(rows.filter("nearest_rate")):
        notes.append(f"Amounts with no rate for their date, converted at the nearest within a year: {nearest}.")
    if unknown := _count_by_currency(rows.filter("no_rate").drop_nulls("currency")):
        notes.append(f"Amounts that count as unknown, for want of an exchange rate within a year: {unknown}.")
    if unstated := rows.filter("no_rate")["currency"].null_count():
        notes.append(
            f"Amounts that count as unknown, since they state no currency and the data has several: {unstated:,}. "
            "Load their file again with a currency column, or with an option such as `--unit USD`."
        )
    return notes


def _count_by_currency(rows: pl.DataFrame) -> str:
    counts = rows["currency"].value_counts().sort("count", "currency", descending=[True, False])
    return ", ".join(f"{count:,} in {currency}" for currency, count in counts.iter_rows())
