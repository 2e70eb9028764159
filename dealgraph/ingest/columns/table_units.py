"""This module finds the unit of the amounts whose header does not state all of it.

It looks in a row of units below the header, in the title above it, in the user's --unit and in the layout, in turn.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from statistics import median

import polars as pl

from dealgraph.errors import InputError
from dealgraph.ingest.columns.field_mapping import Column, HeaderRow
from dealgraph.ingest.columns.header_match import HeaderMatch, giving_headers_to_errors, one_line
from dealgraph.ingest.columns.header_meaning import header_key, read_header
from dealgraph.ingest.columns.table_kinds import MONEY_FIELDS
from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.ingest.values import numbers, units
from dealgraph.ingest.values.units import Unit

# An amount is implausible in whole units if its median is below this. A company's size has the higher bound.
_LEAST_MEDIANS = dict.fromkeys(MONEY_FIELDS, 10_000) | dict.fromkeys(
    ("price", "enterprise_value", "revenue", "target_revenue", "market_cap"), 100_000
)
_GREATEST_MEDIAN_IN_MILLIONS = 1e6
_NAMING = ("name", "full", "company", "acquirer", "target", "acquired", "acquiree", "investor")


def with_unit_row(row: HeaderRow) -> HeaderRow | None:
    """Return the header with the units in the row below it, if that row holds units and no data."""
    below = [cell.strip() for cell in row.rows_below[0]] if row.rows_below else []
    unit_cells, others = {}, {}
    for index, cell in enumerate(below[: len(row.cells)]):
        is_unit = cell.strip("()[] ") == "%" or units.parse_unit(cell) is not None
        # A name such as `MM` or a currency such as `USD` is data. Under a date, a row of units may give its form.
        if is_unit and not row.meanings[index].is_only(*_NAMING, "ticker", "currency", "code"):
            unit_cells[index] = cell
        elif not re.fullmatch(r"(?i)[dmy\W]*", cell) or is_unit:
            others[index] = cell
    name_columns = {index for index, meaning in enumerate(row.meanings) if meaning.is_only(*_NAMING)}
    names_nobody = bool(name_columns) and name_columns.isdisjoint(others)
    has_no_number = not any(re.search(r"\d", cell) for cell in others.values())
    if unit_cells and (not others or (names_nobody and has_no_number)):
        return HeaderRow(row.cells, row.rows_below[1:], unit_cells)
    return None


def with_units(match: HeaderMatch, titles: Sequence[str], option: str | None) -> HeaderMatch:
    """Return the match with each amount's unit completed, and with a note on any unit that its header did not give."""
    stated = {unit: one_line(title) for title in titles if (unit := _title_unit(title)) != Unit()}
    amounts = [column for name in MONEY_FIELDS for column in match.columns.get(name, [])]
    if len(stated) == 1:
        [(unit, title)] = stated.items()
        match = _apply(match, unit, f"as the title {title[:80]!r} says")
    elif stated and not option and any(column.unit.scale == 1 for column in amounts):
        note = "The lines above the header name several units, so none of them is applied. --unit can set one."
        match = replace(match, notes=(*match.notes, note))
    if option:
        return _apply(replace(match, unit_option=option), units.parse_unit(option) or Unit(), "as --unit says")
    if match.layout.unit and not any(_is_in_whole_units(match, column) for column in amounts):
        reason = f"as is usual for {match.layout.name}. If that is wrong, set --unit"
        return _apply(match, units.parse_unit(match.layout.unit) or Unit(), reason)
    return match


def _apply(match: HeaderMatch, fallback: Unit, reason: str) -> HeaderMatch:
    """Return the match with the fallback in each unit that lacks it, and with a note that gives the reason."""
    columns = dict(match.columns)
    headers_by_unit: dict[Unit, list[str]] = {}
    for name in (name for name in match.columns if name in MONEY_FIELDS):
        columns[name] = [replace(column, unit=_complete(match, column, fallback)) for column in match.columns[name]]
        for before, after in zip(match.columns[name], columns[name], strict=True):
            if _in_words(after.unit) != _in_words(before.unit):
                headers_by_unit.setdefault(after.unit, []).append(one_line(match.header[after.index]))
    notes = (
        f"Amounts under {', '.join(headers)} are read in {_in_words(unit)}, {reason}."
        for unit, headers in headers_by_unit.items()
    )
    return replace(match, fields=replace(match.fields, columns=columns), notes=(*match.notes, *notes))


def _title_unit(title: str) -> Unit:
    """Return the unit that a title gives its table. `Deals in USD m` gives one, and `Dollar Tree's deals` does not."""
    unit = units.split_unit(title)[1]
    is_announced = re.search(r"(?i)\b(in|units?|currency|values?|amounts?|prices?|figures)\b|[(\[]", title)
    return unit if is_announced or (unit.scale != 1 and unit.currency) or units.parse_unit(title) else Unit()


def _complete(match: HeaderMatch, column: Column, fallback: Unit) -> Unit:
    """Return a column's unit, with what it lacks taken from a fallback that does not contradict it."""
    own = column.unit
    if own.scale != 1 and own.currency:
        return own
    currency = own.currency
    if own.currency and fallback.currency and own.currency != fallback.currency:
        both = units.parse_unit(f"{own.currency} {fallback.currency}")  # `$` and `CAD` agree.
        if both is None:
            return own
        currency = both.currency
    is_native = "native" in read_header(match.header[column.index]).meanings
    if not currency and not is_native and not match.columns.get("currency"):
        currency = fallback.currency
    return Unit(fallback.scale if own.scale == 1 else own.scale, currency)


def _is_in_whole_units(match: HeaderMatch, column: Column) -> bool:
    """Return whether a column's numbers are too large for the millions in which its vendor usually states them."""
    whole_parts = (re.fullmatch(r"(\d+)(\.\d*)?", value.replace(",", "")) for value in match.row.values(column.index))
    sizes = [float(number[1]) for number in whole_parts if number]
    return column.unit.scale == 1 and bool(sizes) and median(sizes) >= _GREATEST_MEDIAN_IN_MILLIONS


def _in_words(unit: Unit) -> str:
    scale = {1: "", 1e3: "thousands", 1e6: "millions", 1e9: "billions"}.get(unit.scale, f"units of {unit.scale:,.0f}")
    return " of ".join(filter(None, (scale, "USD" if unit.currency == "$" else unit.currency)))


def check_scales(match: HeaderMatch, rows: LedgerTables) -> list[str]:
    """Refuse amounts that state no scale and are implausibly small without one.

    Under a template's own header, which means whole units, they are let through with a note.
    """
    notes = []
    for name in (name for name in MONEY_FIELDS if match.columns.get(name)):
        sizes = rows[match.layout.kind][name].abs()
        sizes = sizes.filter(~sizes.is_in([0.0, 1.0]))  # A token price of 1 says nothing about the scale.
        middle = sizes.to_frame().median().item()
        if middle is None or middle >= _LEAST_MEDIANS[name] or _has_known_scale(match, name):
            continue
        header = one_line(match.header[match.columns[name][0].index])
        problem = (
            f"the column {header!r} states no scale, and its median of {middle:,.10g} is very small for whole units. "
            f'Add --unit millions, --unit thousands or --unit "whole units". '
            f"Or put that in the header, as in '{header} (millions)'."
        )
        if header_key(header) != header_key(name):
            with giving_headers_to_errors(match.header):
                raise InputError(problem)
        notes.append(f"Amounts are read in whole units, but {problem}")
    return notes[:1]


def _has_known_scale(match: HeaderMatch, name: str) -> bool:
    """Return whether the vendor, the user, a header, the currency column or the cells settle a field's scale."""
    if name in match.layout.columns and not match.layout.unit:  # This vendor's own column is in whole units.
        return True
    columns = match.columns[name]
    indexes = [column.index for column in columns]
    statements = [match.unit_option, *(match.header[i] + match.row.unit_cells.get(i, "") for i in indexes)]
    if any(column.unit.scale != 1 for column in columns) or any("wholeunits" in header_key(s) for s in statements):
        return True
    currencies = (value for column in match.columns.get("currency", []) for value in match.row.values(column.index))
    if any((units.parse_unit(currency) or Unit()).scale != 1 for currency in currencies):
        return True
    first_cells = pl.Series([value for index in indexes for value in match.row.values(index)], dtype=pl.String)
    amounts = numbers.parse(first_cells, ".").drop_nulls("value")
    return not amounts.is_empty() and amounts["scaled"].all()
