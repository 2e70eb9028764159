"""This module reads single rows back from the ledger: the row that a citation names, and those that were rejected."""

import polars as pl

from dealgraph.answer import Row
from dealgraph.errors import InputError
from dealgraph.ingest.ledger.manifest import Ledger, Source
from dealgraph.ingest.ledger.table_schemas import PARTY_COLUMNS

_INTERNAL_COLUMNS = ("row", "key", "export", "link", "listed", "tentative", "digest", "wording", "article")
_REPORTS = {"rejects": "rejected", "warnings": "loaded without a detail"}


def read_origin(ledger: Ledger, origin: str) -> list[Row]:
    """Return what was read from one row of a file, such as `in/deals.csv:12`. Parties have the file's own names.

    Other words may come first, as in a citation. Of the sources that they name, the one that ends last is meant.
    """
    cited, _, number = origin.rpartition(":")
    versions = [version for version in ledger.versions if f" {version.name}/" in f" {cited}/"]
    if not (versions and number.isdecimal() and len(number) < 12):
        raise InputError(f"{origin!r} names no row of a loaded source.")
    version = min(versions, key=lambda version: (len(cited.rpartition(version.name)[2]), -len(version.name)))
    story_file = cited.rpartition(version.name)[2].removeprefix("/")
    is_cited = pl.col("file") == story_file if story_file else pl.col("row") == int(number)
    rows: list[Row] = []
    # The parties come last. They are shown where the row describes them, and not where it only names them.
    for table in ["articles"] if story_file else sorted(version.tables, key=lambda table: table == "parties"):
        scans = [ledger.scan(version, table)] if table in version.tables else []
        for row in (row for scan in scans for row in scan.filter(is_cited).collect().to_dicts()):
            row |= _party_names(ledger, version, {column: row[column] for column in PARTY_COLUMNS.get(table, ())})
            row |= _story_text(ledger, version, row.get("digest"))
            shown = {
                name: row[name] for name in row if name not in _INTERNAL_COLUMNS and row[name] not in (None, [], "")
            }
            if not (rows and table == "parties" and shown.keys() <= {"name"}):
                rows.append({"table": table} | shown)
    if not rows:
        raise InputError(f"{version.name} has no loaded row {number}.")
    return rows


def _party_names(ledger: Ledger, version: Source, keys_by_column: Row) -> Row:
    if not keys_by_column or "parties" not in version.tables:
        return {}
    keys = [key for held in keys_by_column.values() for key in (held if isinstance(held, list) else [held]) if key]
    named = ledger.scan(version, "parties").filter(pl.col("key").is_in(keys)).select("key", "name").drop_nulls()
    names = dict(named.collect().iter_rows())
    return {
        column: [names.get(key, key) for key in held] if isinstance(held, list) else names.get(held, held)
        for column, held in keys_by_column.items()
    }


def _story_text(ledger: Ledger, version: Source, digest: str | None) -> Row:
    if not (digest and version.tagging):
        return {}
    texts = pl.scan_parquet(ledger.version_folder(version) / "texts.parquet", glob=False)
    return next(texts.filter(digest=digest).select("body").head(1).collect().iter_rows(named=True), {})


def read_rejects(ledger: Ledger, source: str | None) -> list[Row]:
    """Return the rows of one source, or of all, that were rejected or lost a detail."""
    sources = [loaded for loaded in ledger.sources if source in (None, loaded.name)]
    if source is not None and not sources:
        raise InputError(f"{source!r} is not the name of a loaded source.")
    rows = []
    for loaded in sources:
        for report, outcome in _REPORTS.items():
            if (path := ledger.version_folder(loaded) / f"{report}.csv").exists():
                listed = pl.read_csv(path.read_bytes(), infer_schema=False).iter_rows()
                rows += [
                    {"source": loaded.name, "row": int(row), "outcome": outcome, "reason": reason, "content": content}
                    for _, row, reason, content in listed
                ]
    return rows
