"""This module brings the files of an older storage format up to date, so that no other code has to know them.

| Format | Version | What it lacks |
|---|---|---|
| 1 | 0.1.0 | The tags of stories, which `ingest.text` adds |
| 2 | 0.2.0, 0.3.0 | Checksums, spare copies, and three parts of a stored ranker |
| 3 | 0.4.0 | Nothing in its own files, but it kept those of formats 1 and 2 as they were |
| 4 | 0.5.0 | The events of stories, which `ingest.text` adds. Its version knew no judged events and no saved lists |
| 5 | 0.6.0 | What an update of a run starts from. The next new fact has each model trained again, which adds that |

Each step looks at the files and not at the format's number, and replaces a file in one rename. So a migration can be
killed at any point and run again. File and column names are spelled out, since they are those of the old formats.
"""

import atexit
import shutil
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.workspace import checksums
from dealgraph.workspace.atomic_files import atomic_write, read_json_or_default, write_json
from dealgraph.workspace.mirrored_files import MirroredFile


def migrate(manifest: MirroredFile, run_index: MirroredFile) -> None:
    """Migrate the ledger and the runs that these two files list. The caller holds the write lock.

    A `DamageError` means that one of the two is lost. A folder with a damaged file is left without checksums.
    """
    ledger, index = manifest.read(), run_index.read()
    if manifest.was_written:
        manifest.write(ledger)  # Writing adds the checksum and the spare copy.
    if run_index.was_written:
        run_index.write(index)
    for source in ledger["sources"]:
        for version in (*source.get("earlier", []), source):
            _seal_source_version(manifest.path.parent, version)
    for folder in run_index.path.parent.glob("[!.]*/"):
        if not checksums.is_sealed(folder):
            _complete_ranker(folder)
            checksums.seal_if_intact(folder)


def migrated_ranker(folder: Path) -> Path:
    """Return a ranker's folder. A read-only workspace is never migrated, so an old ranker comes as a migrated copy."""
    return _migrated_copy(folder) if _old_ranker_layout(folder) else folder


@cache
def _migrated_copy(folder: Path) -> Path:
    copy = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    for path in folder.iterdir():
        shutil.copyfile(path, copy / path.name)
    _complete_ranker(copy)
    return copy


def _seal_source_version(ledger_folder: Path, version: dict[str, Any]) -> None:
    name, tables = version["checksum"], version["tables"]
    if tagging := version.get("tagging"):
        name, tables = f"{name}-{tagging}", [*tables, "texts", "tags"]
    if not checksums.is_sealed(ledger_folder / name):
        checksums.seal_if_intact(ledger_folder / name, [f"{table}.parquet" for table in tables])


def _old_ranker_layout(folder: Path) -> dict[str, Any] | None:
    """Return the content of a run's `ranker.json`, if it has one that is yet to be migrated."""
    layout: dict[str, Any] | None = read_json_or_default(folder / "ranker.json", None)
    return layout if layout and "replaced_when_asked" not in layout else None


def _complete_ranker(folder: Path) -> None:
    """Add what a ranker of format 2 lacks, with the values that leave its answers as they were."""
    if not (layout := _old_ranker_layout(folder)):
        return
    shortlists, deals = folder / "shortlists.parquet", folder / "deals.parquet"
    if not shortlists.exists():  # A buyer with no shortlist is scored against every target.
        with atomic_write(shortlists) as draft:
            pl.DataFrame(schema={"acquirer": pl.Int64, "target": pl.Int64, "score": pl.Float64}).write_parquet(draft)
    # A file whose rows are damaged must not keep the workspace from opening. Answers that need it will fail alone.
    with suppress(FileNotFoundError, pl.exceptions.PolarsError):
        rows = pl.read_parquet(deals.read_bytes())
        if "priced" not in rows.columns:
            with atomic_write(deals) as draft:
                rows.with_columns(priced=True).write_parquet(draft)
    # This comes last, because it marks the ranker as migrated.
    write_json(folder / "ranker.json", layout | {"replaced_when_asked": []})
