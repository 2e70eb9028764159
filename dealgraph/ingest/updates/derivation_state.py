"""This module keeps what the last derivation worked out, so that the next one can start from it.

The state lies in the workspace's cache. Its index is deleted before any file changes, and is written again once the
graph holds the new facts. So a state that opens is whole, and describes the tables whose digests it names.
"""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.graph import table_cache
from dealgraph.graph.schema import FACTS, Element
from dealgraph.ingest.ledger.manifest import DERIVATION_VERSION, Judgement, Ledger
from dealgraph.ingest.updates.checked_files import CheckedFiles
from dealgraph.ingest.updates.row_store import RowStore, Segment
from dealgraph.workspace.atomic_files import read_checked_json, with_checksum, write_json
from dealgraph.workspace.folder import Workspace

_FOLDER = "derivation"
# Raise it when the kept tables or the ties change. Hashes may change with the version of Polars.
_STATE_VERSION = 2
_WRITTEN_BY = [_STATE_VERSION, DERIVATION_VERSION, pl.__version__]
_NO_INDEX: dict[str, Any] = {"revision": None, "series": {}, "judgements": [], "digests": {}, "checksums": {}}


class DerivationState:
    """This holds the ledger's rows, the tables of record linkage, and the way to the copies of the graph's tables.

    `revision`, `series` and `judgements` describe the ledger that it was derived from, and `digests` the facts.
    """

    def __init__(self, workspace: Workspace, index: Mapping[str, Any] = _NO_INDEX) -> None:
        self.revision: str | None = index["revision"]
        self.series: dict[str, str] = index["series"]
        self.judgements = [Judgement(**judgement) for judgement in index["judgements"]]
        self.digests: dict[str, str] = index["digests"]
        self.table_names: list[str] = index.get("tables", [])
        segments = {table: [Segment(**s) for s in stored] for table, stored in index.get("segments", {}).items()}
        self.rows = RowStore(segments, self._scan_own)
        self._workspace = workspace
        self._files = CheckedFiles(workspace.cache, index["checksums"])
        self._unsaved: dict[str, pl.DataFrame] = {}

    @classmethod
    def open(cls, workspace: Workspace) -> "DerivationState | None":
        """Return the workspace's state, or None if it has none that this version can use."""
        with suppress(OSError):
            index = read_checked_json(_index_path(workspace))
            if index and index.get("written_by") == _WRITTEN_BY:
                return cls(workspace, index)
        return None

    def table(self, name: str) -> pl.DataFrame:
        """Return a table as it was last saved."""
        return self._scan_own(name).collect()

    def set_tables(self, tables: Mapping[str, pl.DataFrame]) -> None:
        self._unsaved |= tables
        self.table_names = sorted({*self.table_names, *tables})

    def facts(self, element: Element) -> pl.LazyFrame:
        """Return one of the graph's tables of facts, with its digests."""
        return self._files.scan(table_cache.file_name(element.name, self.digests[element.name]))

    def save_files(self) -> None:
        """Write what has changed, and delete all else, since it may hold rows that are forgotten."""
        segments = [segment.file_name(table) for table, stored in self.rows.segments.items() for segment in stored]
        needed = {_own_file(name) for name in (*segments, *self.table_names)}
        try:
            _index_path(self._workspace).unlink(missing_ok=True)
            _folder(self._workspace).mkdir(parents=True, exist_ok=True)
            for path in _folder(self._workspace).iterdir():
                if f"{_FOLDER}/{path.name}" not in needed:
                    path.unlink()
            for name, rows in (self.rows.unsaved | self._unsaved).items():
                if _own_file(name) in needed:
                    self._files.write(_own_file(name), rows)
        except OSError:  # It is only a cache, so a full disk must not stop the command.
            delete_state(self._workspace)
        needed.update(table_cache.file_name(*named) for named in self.digests.items())
        self._files.checksums = {name: value for name, value in self._files.checksums.items() if name in needed}
        self.rows.unsaved = {}
        self._unsaved = {}

    def commit(self, ledger: Ledger, digests: Mapping[str, str]) -> None:
        """Note that the saved files, and the copies of the tables with these digests, follow from this ledger."""
        fact_digests = {element.name: digests[element.name] for element in FACTS}
        for name, digest in fact_digests.items():
            if digest != self.digests.get(name):
                self._files.add(table_cache.file_name(name, digest))
        index = {
            "written_by": _WRITTEN_BY,
            "revision": ledger.revision,
            "series": ledger.series_revisions,
            "judgements": [asdict(judgement) for judgement in ledger.judgements],
            "digests": fact_digests,
            "tables": self.table_names,
            "segments": {table: [*map(vars, stored)] for table, stored in self.rows.segments.items()},
            "checksums": self._files.checksums,
        }
        with suppress(OSError):
            write_json(_index_path(self._workspace), with_checksum(index))

    def _scan_own(self, name: str) -> pl.LazyFrame:
        return self._files.scan(_own_file(name))


def delete_state(workspace: Workspace) -> None:
    shutil.rmtree(_folder(workspace), ignore_errors=True)


def _folder(workspace: Workspace) -> Path:
    return workspace.cache / _FOLDER


def _index_path(workspace: Workspace) -> Path:
    return _folder(workspace) / "index.json"


def _own_file(name: str) -> str:
    return f"{_FOLDER}/{name}.parquet"
