"""This module downloads Wikidata's acquisitions, a span of years at a time, into one CSV file."""

import csv
import re
from datetime import UTC, datetime
from importlib import resources
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode

from dealgraph.errors import InputError
from dealgraph.ingest.fetching.client import Client
from dealgraph.ingest.fetching.downloads import Download, StatusError
from dealgraph.ingest.files.json_tables import parse_json
from dealgraph.runtime import progress

_FIRST_YEARS = (1800, 1990, 2005, 2013, 2019)  # Each starts a span, and the last span runs to this year.
_YEAR_FILTER = "YEAR(?date) >= {} && YEAR(?date) <= {}"
_UNORDERED_COLUMNS = ("acquirerCountry", "targetCountry", "acquirerIndustries", "industries")
# A query that runs out of time gets status 500. If rows were sent already, the error follows them under status 200.
_TIMEOUT_MARK = "java.util.concurrent.TimeoutException"

_Row = dict[str, str]


def download(client: Client, endpoint: str, folder: Path) -> Download:
    """Download all acquisitions. If one span of years fails, so does the whole."""
    spans = list(pairwise((*_FIRST_YEARS, datetime.now(UTC).year + 1)))
    rows = []
    with progress.step("Asking Wikidata", len(spans)) as advance:
        for first, following in spans:
            rows += _rows_of_years(client, endpoint, folder, first, following - 1)
            advance(1)
    if not rows:
        raise InputError("Wikidata's answer has no rows.")
    # The service answers in any order. Sorted, the same facts make the same file.
    path = folder / "acquisitions.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(sorted(rows, key=lambda row: (row["date"], *row.values())))
    return Download(path, path.name)


def query_for_years(first: int, last: int) -> str:
    """Return the query for the deals of these years. Its comments are left out, to keep the URL short."""
    query = resources.files(__package__).joinpath("wikidata.rq").read_text(encoding="utf-8")
    query = " ".join(re.sub(r"#.*", "", query).split())
    return query.replace(_YEAR_FILTER.format(1800, 2100), _YEAR_FILTER.format(first, last))


def _rows_of_years(client: Client, endpoint: str, folder: Path, first: int, last: int) -> list[_Row]:
    """Return the deals of these years. A span whose query runs out of time is asked for in halves."""
    url = f"{endpoint}?{urlencode({'query': query_for_years(first, last)})}"
    try:
        content = client.read(url, folder, "application/sparql-results+json", is_final=_is_timeout)
        if _TIMEOUT_MARK.encode() not in content:
            return _parse_rows(content)
    except StatusError as error:
        if not _is_timeout(error):
            raise
    if first == last:
        raise InputError(f"Wikidata ran out of time on the deals of {first}. It may be busy, so try again later.")
    middle = (first + last) // 2
    earlier = _rows_of_years(client, endpoint, folder, first, middle)
    return earlier + _rows_of_years(client, endpoint, folder, middle + 1, last)


def _is_timeout(error: StatusError) -> bool:
    return _TIMEOUT_MARK in error.text or error.status == 504


def _parse_rows(content: bytes) -> list[_Row]:
    document = parse_json(content, "Wikidata's answer")
    try:
        rows = [
            {column: binding.get(column, {}).get("value", "") for column in document["head"]["vars"]}
            for binding in document["results"]["bindings"]
        ]
        return [row | {name: "|".join(sorted(row[name].split("|"))) for name in _UNORDERED_COLUMNS} for row in rows]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"Wikidata's answer is not laid out as expected ({error!r}).") from error
