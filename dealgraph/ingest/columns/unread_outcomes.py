"""This module refuses a table of deals if a column that is not read shows some rows to be no acquisitions.

Loaded without that column, rumours and minority stakes would count as acquisitions.
"""

import re
from collections.abc import Sequence

from dealgraph.errors import InputError
from dealgraph.ingest.columns.advice import column_option
from dealgraph.ingest.columns.column_values import stated_values
from dealgraph.ingest.columns.header_match import HeaderMatch, one_line
from dealgraph.ingest.files.delimited import RawRow
from dealgraph.ingest.values import deal_status

_MOST_TERMS = 30  # A column with more distinct values holds names or free text.
_LONGEST_TERM = 60  # characters


def refuse_unread_outcomes(match: HeaderMatch, rows: Sequence[RawRow]) -> None:
    """Raise an error that names such a column in these rows, unless the table has its own column for that field."""
    lacks_status, lacks_type = (field not in match.columns for field in ("status", "type"))
    if match.layout.kind != "deals" or match.layout.fixed_columns or not (lacks_status or lacks_type):
        return
    used = match.fields.used_indexes
    data_rows = [cells for _, cells, _ in rows if cells != match.header]
    for index, header in enumerate(match.header):
        if index in used:
            continue
        values = stated_values(cells[index] for cells in data_rows if index < len(cells))
        if lacks_status and (example := _failed_status(values)):
            raise _unread_column_error("status", header, index, example)
        if lacks_status and _flags_failed_deals(header, values):
            raise InputError(
                f"the column {one_line(header)!r} seems to mark deals that did not happen, and is not read. Add a "
                "column 'status' with words such as 'rumour' and 'withdrawn'. If it marks none, add: --column status="
            )
        if lacks_type and (example := _type_without_control(values)):
            raise _unread_column_error("type", header, index, example)


def _are_terms(values: Sequence[str]) -> bool:
    return len(values) <= _MOST_TERMS and all(len(value) <= _LONGEST_TERM for value in values)


def _failed_status(values: Sequence[str]) -> str | None:
    """Return a value that says that its deal did not happen: in a plain word or two, or among other statuses."""
    for value in values:
        if value.count(" ") < 2 and deal_status.failed_outcome(value):
            return value
    if not _are_terms(values):
        return None
    # A single letter is a status only under SDC's header.
    outcomes = {value: outcome for value in values if len(value) > 1 and (outcome := deal_status.parse_outcome(value))}
    failed = [value for value, outcome in outcomes.items() if outcome not in deal_status.ACQUISITION_OUTCOMES]
    return failed[0] if failed and 2 * len(outcomes) > len(values) else None


def _flags_failed_deals(header: str, values: Sequence[str]) -> bool:
    """Return whether a header such as `Rumour` has a `yes` below it."""
    return bool(deal_status.failed_outcome(header)) and any(re.match(deal_status.YES, value) for value in values)


def _type_without_control(values: Sequence[str]) -> str | None:
    """Return a type such as `Minority Stake`, if most values are types of deals and some of them give control."""
    if not _are_terms(values):
        return None
    meanings = {value: deal_status.type_meaning(value) for value in values if len(value) > 2}
    known = {value: meaning for value, meaning in meanings.items() if meaning not in (None, deal_status.UNKNOWN_TYPE)}
    others = [value for value, meaning in known.items() if meaning != deal_status.CONTROL]
    return others[0] if 0 < len(others) < len(known) and 2 * len(known) > len(values) else None


def _unread_column_error(field: str, header: str, index: int, example: str) -> InputError:
    if header.strip():
        column, remedy = f"the column {one_line(header)!r}", f"add: {column_option(field, header)}"
    else:
        column, remedy = f"column {index + 1}", f"give it the header {field!r}."
    return InputError(
        f"{column} is not read, but holds values like {example[:_LONGEST_TERM]!r}, and such rows would count as "
        f"acquisitions.\nIf it is the deal's {field}, {remedy}\nIf it is not, add: --column {field}="
    )
