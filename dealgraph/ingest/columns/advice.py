"""This module tells the user what was not read, and why a table was not recognised. Its advice is right, or absent."""

import shlex
from collections.abc import Iterable

from dealgraph.errors import UnknownLayoutError
from dealgraph.ingest.columns import kind_evidence
from dealgraph.ingest.columns.field_mapping import Doubt
from dealgraph.ingest.columns.header_match import HeaderMatch, one_line
from dealgraph.ingest.columns.table_kinds import PLAIN_LAYOUTS

_MOST_HEADERS_SHOWN = 100
# A table that loads without one of these, or with the wrong one, gives wrong facts and not just fewer details.
_WEIGHTY_FIELDS = ("acquirer", "target", "company", "name", "price", "amount", "status", "type", "stake", "withdrawn")


def list_headers(headers: Iterable[str]) -> str:
    """Return the headers in quotes, for use in a message."""
    return _first_few([repr(one_line(header)[:80]) for header in headers if header.strip()])


def _first_few(items: list[str]) -> str:
    more = len(items) - _MOST_HEADERS_SHOWN
    return ", ".join(items[:_MOST_HEADERS_SHOWN]) + (f" and {more:,} more" if more > 0 else "")


def column_option(field: str, header: str) -> str:
    """Return a --column option that a shell passes on as it stands."""
    pair = f"{field}={one_line(header)}"
    is_safe_in_double_quotes = set(pair).isdisjoint('$"`\\!')
    return f'--column "{pair}"' if is_safe_in_double_quotes else f"--column {shlex.quote(pair)}"


def _refutation(doubt: Doubt) -> str:
    return (
        f"{one_line(doubt.header)!r} is not read as {doubt.field}, since it holds values like {doubt.example[:40]!r}."
    )


def unread_column_notes(match: HeaderMatch) -> list[str]:
    """Return a note that lists the unread columns, and one for each doubt about a weighty field."""
    notes = []
    if match.unread:
        notes.append(f"These columns are not read: {_first_few(list(match.unread))}.")
    if positions := [str(index + 1) for index in match.unheaded_positions]:
        notes.append(f"The columns in these positions have no header, and are not read: {_first_few(positions)}.")
    read_from = match.describe()
    for field in match.fields.stand_ins & read_from.keys():
        notes.append(f"{read_from[field]!r} is read as the {field}, since no other column names one.")
    for doubt in match.open_doubts:
        field = doubt.field
        current = read_from.get(field)
        if field not in _WEIGHTY_FIELDS or (current and not doubt.is_rival):
            continue
        if doubt.example:
            notes.append(_refutation(doubt))
        else:
            instead = f", which is read from {current!r}" if current else ""
            option = column_option(field, doubt.header)
            notes.append(f"{one_line(doubt.header)!r} may be the {field}{instead}. If it is, add: {option}")
    return notes


def unknown_layout_error(nearest: HeaderMatch, *, kind_is_given: bool) -> UnknownLayoutError:
    """Return an error that lists the headers and, if the table resembles a kind, says what it lacks."""
    if any("\0" in cell or not "".join(cell.split()).isprintable() for cell in nearest.header):
        return UnknownLayoutError("it is not a table: it holds binary data.")
    found = f"its columns match no known table. Found: {list_headers(nearest.header)}.\n"
    subject = kind_evidence.other_subject(nearest.row)
    if subject and not kind_is_given:
        return UnknownLayoutError(f"{found}It seems to list {subject}, which dealgraph does not read.")
    kind, missing = nearest.layout.kind, nearest.missing_fields
    if not kind_is_given and not _resembles_its_kind(nearest):
        kinds = ", ".join(PLAIN_LAYOUTS)
        return UnknownLayoutError(f"{found}The kinds are {kinds}. If it is one of them, say which with --kind.")
    sentences = [f"As a table of {kind}, it has no column that is surely the {' or the '.join(missing)}."]
    options = [f"--kind {kind}"]
    for field in missing:
        doubts = [doubt for doubt in nearest.open_doubts if doubt.field == field]
        sentences += [_refutation(doubt) for doubt in doubts if doubt.example]
        possible = [doubt.header for doubt in doubts if not doubt.example]
        options.append(column_option(field, possible[0] if len(possible) == 1 else "HEADER"))
    sentences.append(f"If it has, add: {' '.join(options)}")
    if missing == ["acquirer"]:
        sentences.append('\nIf it lists the purchases of one buyer, name that buyer instead: --acquirer "NAME"')
    return UnknownLayoutError(found + " ".join(sentences).replace(" \n", "\n"))


def _resembles_its_kind(match: HeaderMatch) -> bool:
    """Return whether a match that lacks required fields has enough else to be worth the user's while."""
    doubted = {doubt.field for doubt in match.open_doubts}
    lacking = set(match.missing_fields) - doubted
    has_deal_party = any(meaning.meanings & {"acquirer", "target"} for meaning in match.row.meanings)
    if match.layout.kind == "deals" and has_deal_party:
        return bool(match.missing_fields)
    is_near = len(lacking) <= 1 and len(match.main_fields | doubted) >= 2
    return bool(match.missing_fields) and is_near and kind_evidence.is_distinctive(match)
