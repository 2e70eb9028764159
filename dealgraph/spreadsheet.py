"""CSV that a spreadsheet can open without running anything."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from itertools import chain

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


def _cell(value: object) -> object:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "; ".join(value)
    elif isinstance(value, list | dict):
        value = json.dumps(value, default=str, ensure_ascii=False)
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def as_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """Text that would be read as a formula gets a leading apostrophe."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in chain([header], rows))
    return text.getvalue()
