"""This module turns the rows below a header into batches of text with a column for each field."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile, islice

import polars as pl

from dealgraph.ingest import limits
from dealgraph.ingest.columns.column_values import DAY, MONTH
from dealgraph.ingest.columns.field_mapping import Column
from dealgraph.ingest.columns.header_match import HeaderMatch
from dealgraph.ingest.columns.table_kinds import MONEY_FIELDS, NAME_FIELDS
from dealgraph.ingest.columns.unread_outcomes import refuse_unread_outcomes
from dealgraph.ingest.files.delimited import DELIMITERS, RawRow, RowSpan
from dealgraph.ingest.files.unparsed_rows import BLANK_TEXT, UnparsedRows
from dealgraph.ingest.values import dates
from dealgraph.runtime import progress

ROWS_AT_ONCE = 20_000
NEWS_CHARACTERS_AT_ONCE = 2**20
STREAMED_BATCH_ROWS = 1_000_000


def extract_fields(match: HeaderMatch) -> Iterator[UnparsedRows]:
    """Yield the table as one batch, so that a column's conventions are read from all of it.

    A streamed layout comes in several batches. So does news, whose batches are joined once their text is set aside.
    """
    rows = dropwhile(lambda raw_row: raw_row[0] <= match.last_header_row, match.table.read_rows())
    is_news = match.layout.kind == "news"
    frames = [_to_frame(match, [])]  # The empty frame gives a table with no rows its columns.
    date_order = dates.stated_order(match.header)
    rows_held = 0
    with progress.step("Rows read") as advance:
        while taken := _take_news_rows(rows) if is_news else list(islice(rows, ROWS_AT_ONCE)):
            refuse_unread_outcomes(match, taken)
            frames.append(_to_frame(match, taken))
            advance(len(taken))
            rows_held += len(taken)
            if is_news or (match.layout.streamed and rows_held >= STREAMED_BATCH_ROWS):
                yield UnparsedRows(pl.concat(frames), date_order=date_order)
                del frames[1:]
                rows_held = 0
    yield UnparsedRows(pl.concat(frames, rechunk=True), match.table.decimal_point_assumed, date_order)


def _take_news_rows(rows: Iterator[RawRow]) -> list[RawRow]:
    """Return the next rows, stopping early once they hold much text."""
    taken = []
    characters = 0
    for row, cells, span in islice(rows, ROWS_AT_ONCE):
        taken.append((row, cells, span))
        characters += sum(map(len, cells))
        if characters >= NEWS_CHARACTERS_AT_ONCE:
            break
    return taken


def _to_frame(match: HeaderMatch, rows: Sequence[RawRow]) -> pl.DataFrame:
    """Return the fields of the rows that are not blank, with each one's `row` number and any `problem`."""
    width = len(match.header)
    row_numbers, row_cells, problems = [], [], []
    for row, cells, span in rows:
        # Files that were joined end to end repeat their header.
        if not "".join(cells).strip(" \t\r\n\xa0\x1a`") or cells == match.header:
            continue
        problem = None
        if span is not RowSpan.ONE_LINE or len(cells) != width:
            problem = _row_problem(match, cells, span)
            cells = cells + [""] * (width - len(cells))
        row_numbers.append(row)
        row_cells.append(cells)
        problems.append(problem)
    texts = {str(index): [cells[index] for cells in row_cells] for index in match.fields.used_indexes}
    frame = pl.DataFrame(texts, dict.fromkeys(texts, pl.String)).select(_clean_cell(pl.all()))
    return frame.select(
        *(_field_value(name, columns, joined=name in match.fields.joined) for name, columns in match.columns.items()),
        *(pl.repeat(value, pl.len()).alias(name) for name, value in match.constants.items()),
        row=pl.Series(row_numbers, dtype=pl.Int64),
        problem=pl.Series(problems, dtype=pl.String),
    )


def _clean_cell(cell: pl.Expr) -> pl.Expr:
    """Remove padding, invisible characters, Excel's `="007"` and two HTML entities. An empty cell becomes null."""
    text = cell.str.strip_chars().str.strip_chars("\ufeff\u200b\x1a\0").str.replace(r'^="(.*)"$', "${1}")
    text = text.str.replace_many(["&amp;", "&nbsp;"], ["&", " "]).str.strip_chars()
    return pl.when(text != "").then(text)


def _cell(column: Column) -> pl.Expr:
    """Select a column. A year is followed by its month and day, as far as those are filled in."""
    cell = pl.col(str(column.index))
    if column.month is None:
        return cell
    year, month = (pl.col(str(index)).str.strip_suffix(".0") for index in (column.index, column.month))
    parts = [year, month]
    if column.day is not None:
        day = pl.col(str(column.day)).str.strip_suffix(".0")
        parts.append(pl.when(day.str.contains(DAY)).then(day))
    has_month = year.str.contains(r"^\d{4}$") & month.str.contains(MONTH)
    return pl.when(has_month).then(pl.concat_str(parts, separator=" ", ignore_nulls=True)).otherwise(cell)


def _stated(cell: pl.Expr) -> pl.Expr:
    return pl.when(~cell.str.contains(BLANK_TEXT)).then(cell)


def _joined_value(field: str, columns: list[Column]) -> pl.Expr:
    """Select the distinct values of several columns, as one list."""
    cells = [_stated(_cell(column)) for column in columns]
    if field.endswith(("categories", "tags", "sic", "naics")):  # Each column is split as it would be by itself.
        cells = [pl.when(c.str.contains("[;|]").any()).then(c).otherwise(c.str.replace_all(",", ";")) for c in cells]
    text = pl.concat_list(cells).list.drop_nulls().list.unique(maintain_order=True).list.join("; ")
    return pl.when(text != "").then(text).alias(field)


def _field_value(field: str, columns: list[Column], *, joined: bool) -> pl.Expr:
    """Select the first of the columns that is filled in. Money also gets that column's scale and currency."""
    if not columns:
        return pl.repeat(None, pl.len(), dtype=pl.String).alias(field)
    if joined and len(columns) > 1:
        return _joined_value(field, columns)
    if field not in MONEY_FIELDS:
        *preferred, last = map(_cell, columns)
        return pl.coalesce(*map(_stated, preferred), last).alias(field)
    amounts = []
    for column in columns:
        cell = pl.col(str(column.index))
        scale = pl.lit(column.unit.scale, pl.Float64).alias(f"{field}_scale")
        currency = pl.lit(column.unit.currency, pl.String).alias(f"{field}_currency")
        # A cell with no digit, such as `n.a.`, gives way to any later column.
        is_filled = cell.is_not_null() if column is columns[-1] else cell.str.contains(r"\d")
        amounts.append(pl.when(is_filled).then(pl.struct(cell.alias(field), scale, currency)))
    return pl.coalesce(amounts).struct.unnest()


def _row_problem(match: HeaderMatch, cells: list[str], span: RowSpan) -> str | None:
    """Return why a row of several lines, or of the wrong width, must be rejected. Return None if it can be read."""
    if span is RowSpan.OPEN_QUOTE:
        return "a quote is left open. Close it and load the file again"
    width = len(match.header)
    if sum(map(len, cells)) > limits.ROW_CHARACTERS:
        return f"the row is longer than the limit of {limits.ROW_CHARACTERS:,} characters"
    body_indexes = {column.index for column in match.columns.get("body", [])}
    name_indexes = {column.index for field in NAME_FIELDS for column in match.columns.get(field, [])}
    # A spreadsheet that saves a file with an open quote makes valid CSV of it, with the later rows in one cell.
    for index, cell in enumerate(cells):
        later_lines = cell.splitlines()[1:] if index not in body_indexes else []
        lines_like_rows = sum(max(map(line.count, DELIMITERS)) >= max(width - 1, 1) for line in later_lines)
        if lines_like_rows and (2 * lines_like_rows > len(later_lines) or (index in name_indexes and width > 2)):
            return (
                f"a cell of {len(cell):,} characters seems to hold {len(later_lines):,} more rows: "
                "a quote was left open. Mend it and load the file again"
            )
    if any(map(str.strip, cells[width:])):
        return f"the row has {len(cells)} cells and the header {width}: a separator in a value needs quotes"
    return None
