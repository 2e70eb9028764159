"""This module downloads the SEC's facts on many companies, one request each, into one file with a line for each."""

import json
from collections.abc import Sequence
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from dealgraph.errors import InputError
from dealgraph.formatting import counted
from dealgraph.ingest.fetching.client import Client
from dealgraph.ingest.fetching.downloads import Download, StatusError
from dealgraph.ingest.files.json_tables import parse_json
from dealgraph.ingest.formats import sec
from dealgraph.runtime import progress

_JSON = "application/json"
_FAILURES_IN_A_ROW = 3  # After these, the service is taken to be down.
_NAMES_SHOWN = 10


class Addresses(NamedTuple):
    """These are the URLs of the list of tickers, and of the folder of company facts."""

    tickers: str
    facts: str


def download(client: Client, urls: Addresses, folder: Path, companies: Sequence[str], top: int) -> Download:
    """Download the facts of `companies`, which are tickers or CIKs, or else of the first `top` in the SEC's list."""
    listed = _ciks_by_ticker(client.read(urls.tickers, folder, _JSON))
    chosen = _chosen_companies(listed, companies, top)
    lines, without_accounts = [], []
    missing = dict(chosen)
    problem = ""
    failures = 0
    with progress.step("Companies fetched", len(chosen)) as advance:
        for cik, label in chosen.items():
            try:
                line = _company_line(client, f"{urls.facts}/CIK{cik:010}.json", folder)
            except InputError as error:
                problem = problem or f"For {label}, {error}"
                failures += 1
                if failures == _FAILURES_IN_A_ROW:
                    break
            else:
                failures = 0
                del missing[cik]
                if line:
                    lines.append(line)
                else:
                    without_accounts.append(label)
            advance(1)

    shortfall = f"the facts of {_listing(list(missing.values()))} did not arrive. {problem}" if missing else ""
    no_accounts = f"The SEC has no annual accounts of {_listing(without_accounts)}."
    if not lines:
        raise InputError(shortfall or no_accounts)
    notes = [no_accounts] if without_accounts else []
    if not companies and (total := len(set(listed.values()))) > top:
        notes.append(f"It covers the first {top:,} of the SEC's {total:,} companies. --top or --company takes others.")
    path = folder / "companyfacts.jsonl"
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
    return Download(path, path.name, notes=notes, shortfall=shortfall)


def _ciks_by_ticker(ticker_list: bytes) -> dict[str, int]:
    document = parse_json(ticker_list, "the SEC's list of tickers")
    try:
        return {entry["ticker"].upper(): int(entry["cik_str"]) for entry in document.values()}
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"the SEC's list of tickers is not laid out as expected ({error!r}).") from error


def _chosen_companies(listed: dict[str, int], companies: Sequence[str], top: int) -> dict[int, str]:
    """Return the ticker or number of each company to fetch, by its CIK. A company may have several tickers."""
    chosen: dict[int, str] = {}
    for label in companies or listed:
        cik = int(label) if label.isdecimal() else listed.get(label.upper().replace(".", "-"), listed.get(label))
        if cik is None:
            raise InputError(f"the SEC lists no ticker {label!r}. Give a ticker such as AAPL, or a CIK.")
        chosen.setdefault(cik, label)
    return chosen if companies else dict(list(chosen.items())[:top])


def _company_line(client: Client, url: str, folder: Path) -> str | None:
    """Return one company's annual facts as a line of JSON, or None if it has none, as funds and many ADRs do not."""
    try:
        content = client.read(url, folder, _JSON)
    except StatusError as error:
        if error.status == HTTPStatus.NOT_FOUND:
            return None
        raise
    facts = sec.annual_facts_only(parse_json(content))
    return json.dumps(facts, separators=(",", ":")) + "\n" if facts else None


def _listing(labels: list[str]) -> str:
    more = ", ..." if len(labels) > _NAMES_SHOWN else ""
    return f"{counted(len(labels), 'company', 'companies')} ({', '.join(labels[:_NAMES_SHOWN])}{more})"
