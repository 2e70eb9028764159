"""This module saves a list or a report to the file that the user named. A list says where it came from."""

from datetime import date
from pathlib import Path
from typing import NamedTuple

from dealgraph import spreadsheet
from dealgraph.answer import Answer, Row
from dealgraph.api.reports import list_columns
from dealgraph.errors import InputError
from dealgraph.graph.runs import Run
from dealgraph.jobs.lists.filters import NOT_EXCLUDED
from dealgraph.spreadsheet import Column, Sheet


class RunOfList(NamedTuple):
    """This is what a list that was saved under a name remembers of its run."""

    id: str
    as_of: date | None
    sources: list[str]


def check_list_path(path: str | Path | None) -> None:
    if path is not None and Path(path).suffix.lower() not in (".csv", ".xlsx"):
        raise InputError(f"--output takes a file that ends in .csv or .xlsx, not {str(path)!r}.")


def check_report_path(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--report takes a file that ends in .html, not {str(path)!r}. A browser can print it to PDF.")


def save_list(answer: Answer, path: str | Path | None, run: Run | RunOfList | None, filters: str) -> Answer:
    """Save the list, if there is a path. Its filters, sources and run go on a second sheet, or in a CSV's first row."""
    if path is None:
        return answer
    path = Path(path).expanduser()
    about = {
        "run": run.id if run else "none",
        "filters": filters or "none",
        "sources": "; ".join(run.sources) if run else "all that are loaded",
        "notes": " ".join(note for note in (*answer.notes, *answer.errors) if not note.startswith(NOT_EXCLUDED)),
        "exported": date.today(),
    }
    if path.suffix.lower() == ".csv":
        first, *others = answer.cells() or [[None] * len(answer.columns)]
        rows = [[*first, *about.values()], *(row + [None] * len(about) for row in others)]
        content = spreadsheet.as_csv([*answer.columns, *about], rows).encode("utf-8-sig")  # the mark is for Excel
    else:
        content = _as_workbook(answer, {"as_of": run.as_of if run else None} | about)
    return save_file(answer, path, content, "list")


def _as_workbook(answer: Answer, about: Row) -> bytes:
    """Return the list under readable headings. For programs, `fields` on the second sheet names each column's field."""
    fields = list_columns.order_fields(answer.columns)
    rows = Sheet(list_columns.describe_columns(fields), Answer(fields, answer.rows).cells())
    details = list((about | {"fields": " ".join(fields)}).items())
    return spreadsheet.as_workbook({"List": rows, "About": Sheet([Column("")] * 2, details, has_headings=False)})


def save_file(answer: Answer, path: str | Path, content: bytes, description: str) -> Answer:
    """Write the file, and return the answer with a note of where it is, or an error that says why it is not there."""
    try:
        Path(path).expanduser().write_bytes(content)
    except OSError as error:
        return answer.with_error(f"Cannot write {path}: {error.strerror}.")
    return answer.with_note(f"The {description} is in {path}")
