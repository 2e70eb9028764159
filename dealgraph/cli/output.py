"""This module prints answers. Users' text is never read as markup, nor sent to the terminal as control codes."""

import json
import math
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from enum import StrEnum
from itertools import groupby
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from dealgraph.answer import Answer, Row
from dealgraph.runtime import progress
from dealgraph.spreadsheet import as_csv

if TYPE_CHECKING:
    from rich.progress import Progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_PIPED_WIDTH = 200
# Each item of these lists gets a line of its own.
_LINE_LISTS = ("reasons", "evidence", "columns", "first_rejects", "aliases", "sources", "technologies")
_TABLE_ROWS = 2_000  # drawing takes a millisecond a row, so longer results are plain lines


class Format(StrEnum):
    """Rows are printed in one of these formats."""

    table = "table"
    csv = "csv"
    json = "json"


def _console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    return Console(file=stream, width=None if stream.isatty() else _PIPED_WIDTH, highlight=False)


def _text(value: Any, column: str = "") -> str:
    match value:
        case None:
            return ""
        case bool():
            return "yes" if value else "no"
        case int():
            return str(value) if abs(value) < 10_000 else f"{value:,}"
        case float():
            return f"{value:.4g}" if abs(value) < 10_000 else f"{value:,.0f}"
        case list():
            items = [_text(item) for item in value]
            return ("\n" if column in _LINE_LISTS or any(len(item) > 40 for item in items) else ", ").join(items)
        case dict():
            return "{" + ", ".join(f"{key}: {_text(item)}" for key, item in value.items()) + "}"
    return _CONTROL.sub("\ufffd", str(value))


def say(message: str, style: str = "dim") -> None:
    """Print a message to stderr."""
    _console(stderr=True).print(Text(_text(message), style), soft_wrap=True)


def heading(text: str) -> None:
    _console().print(Text(f"\n{_text(text)}", "bold"), soft_wrap=True)


def table(rows: Sequence[Row], columns: Sequence[str], *, spaced: bool = False) -> None:
    if len(rows) > _TABLE_ROWS:
        for cells in [columns, *([row.get(column) for column in columns] for row in rows)]:
            print("\t".join(_text(cell).replace("\n", "; ") for cell in cells))
        return
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, leading=spaced)
    for column in columns:
        numeric = all(isinstance(row.get(column), int | float | None) for row in rows)
        is_unbroken = numeric or column.endswith(("_id", "date", "as_of"))
        drawn.add_column(
            Text(_text(column)), justify="right" if numeric else "left", overflow="fold", no_wrap=is_unbroken
        )
    for row in rows:
        drawn.add_row(*(Text(_text(row.get(column), column)) for column in columns))
    _print(drawn)


def record(row: Row) -> None:
    """Print one row, with a line for each field that has a value."""
    drawn = Table(box=None, show_header=False, pad_edge=False)
    drawn.add_column(style="bold", no_wrap=True)
    drawn.add_column(overflow="fold")
    for name, value in row.items():
        if value not in (None, []):
            drawn.add_row(name, Text(_text(value, name)))
    _print(drawn)


def _print(drawn: Table) -> None:
    console = _console()
    with console.capture() as captured:
        console.print(drawn)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def groups(rows: Sequence[Row], column: str) -> Iterator[list[Row]]:
    """Yield each stretch of rows that have the same value in a column."""
    return (list(group) for _, group in groupby(rows, lambda row: row[column]))


def _finite(value: Any) -> Any:
    """Return the value with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def data(answer: Answer, form: Format) -> None:
    """Print the rows as JSON or CSV."""
    if form is Format.json:
        print(json.dumps(_finite(list(answer.rows)), default=str, indent=1))
    else:
        text = as_csv(answer.columns, answer.cells())
        sys.stdout.write(_CONTROL.sub("\ufffd", text) if sys.stdout.isatty() else text)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show bars on a terminal. In a log, print a line for each step that is known to be long."""
    bars: Progress | None = None

    @contextmanager
    def listener(description: str, total: int | None) -> Iterator[progress.Advance]:
        nonlocal bars
        if not sys.stderr.isatty():
            if (total or 0) >= 50_000 or description.startswith(("Waiting", "Running", "Backtesting")):
                say(f"{description}...")
            yield lambda amount: None
            return
        shown = bars = bars or _start_bars()
        task = shown.add_task(_text(description), total=total)
        try:
            yield lambda amount: shown.advance(task, amount)
        finally:
            shown.remove_task(task)

    try:
        with progress.listening(listener):
            yield
    finally:
        if bars:
            bars.stop()


def _start_bars() -> "Progress":
    # A quick answer shows no bar, and is spared this import.
    from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn())
    bars = Progress(*columns, TimeElapsedColumn(), console=_console(stderr=True), transient=True, redirect_stdout=False)
    bars.start()
    return bars
