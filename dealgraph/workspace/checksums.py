"""A folder that is written once is sealed with checksums, so that later damage is found and named."""

import hashlib
import json
import os
import shutil
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from dealgraph.workspace.atomic_files import read_checked_json, sync_to_disk, with_checksum, write_json

CHECKSUMS_FILE = "checksums.json"
_DRAFT_PREFIX = ".draft-"
_BLOCK_BYTES = 2**16
_DATA_SUFFIXES = (".parquet", ".json", ".npz", ".npy")
_Checksums = dict[str, tuple[int, str]]  # This maps a file's name to its size and SHA-256.


@dataclass(frozen=True)
class DamagedFile:
    """A file is missing or no longer as it was written. `remedy` tells the user what to do about it."""

    path: Path
    remedy: str

    @property
    def problem(self) -> str:
        return "damaged" if self.path.exists() else "missing"

    def __str__(self) -> str:
        return f"{self.path} is {self.problem}. {self.remedy}"


def checksum(path: Path) -> str:
    """Return the file's SHA-256. A process reads a file again only if it has changed."""
    status = path.stat()
    return _cached_checksum(path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


@lru_cache(maxsize=2**16)
def _cached_checksum(path: Path, *_status: int) -> str:
    with path.open("rb", buffering=0) as file:
        digest = hashlib.sha256()
        while block := file.read(_BLOCK_BYTES):  # `file_digest` clears a large buffer, even for a tiny file.
            digest.update(block)
    return digest.hexdigest()


@contextmanager
def sealing(folder: Path) -> Iterator[Path]:
    """Yield a draft folder, whose files then move into `folder` with their checksums. Hold the write lock.

    Reports in CSV get no checksum, since people open and save them.
    """
    folder.parent.mkdir(parents=True, exist_ok=True)
    for name in os.listdir(folder.parent):  # noqa: PTH208  there may be thousands, and Path is slow
        if name.startswith(_DRAFT_PREFIX):
            shutil.rmtree(folder.parent / name)
    with TemporaryDirectory(dir=folder.parent, prefix=_DRAFT_PREFIX) as draft:
        yield Path(draft)
        files = sorted(Path(draft).iterdir())
        seal = _compute_checksums([path for path in files if path.suffix != ".csv"])
        folder.mkdir(exist_ok=True)
        (folder / CHECKSUMS_FILE).unlink(missing_ok=True)
        for path in files:
            sync_to_disk(path)
            path.replace(folder / path.name)
        _write_seal(folder, seal)


def seal_if_intact(folder: Path, expected: Collection[str] = ()) -> None:
    """Seal a folder that has no checksums, if its files all open and include those `expected`."""
    if not damaged_files(folder, expected):
        # Other programs leave files of their own, and change them.
        files = [
            path
            for path in sorted(folder.glob("[!.]*"))
            if path.suffix in _DATA_SUFFIXES and path.name != CHECKSUMS_FILE
        ]
        _write_seal(folder, _compute_checksums(files))


def is_sealed(folder: Path) -> bool:
    return _read_seal(folder) is not None


def damaged_files(folder: Path, expected: Collection[str] = (), *, thorough: bool = True) -> list[Path]:
    """Return the files that are missing or changed. Unless it is `thorough`, the check compares only their sizes.

    Losing the checksums costs no data. The folder's files must then open, and include those `expected`.
    """
    if not folder.is_dir():
        return [folder]
    seal = _read_seal(folder)
    if seal is not None:
        return [folder / name for name, entry in seal.items() if not _matches(folder / name, *entry, thorough=thorough)]
    paths = {folder / name for name in expected}
    if thorough:
        paths.update(folder.iterdir())
    return sorted(path for path in paths if path.name != CHECKSUMS_FILE and not is_well_formed(path))


def is_intact(path: Path) -> bool:
    """Return whether one file of a sealed folder is there, and as it was written."""
    if not path.exists():
        return False
    entry = (_read_seal(path.parent) or {}).get(path.name)
    return _matches(path, *entry, thorough=True) if entry else is_well_formed(path)


def delete_sealed(folder: Path, names: Collection[str]) -> None:
    """Delete files of a sealed folder, so that they do not count as missing."""
    if seal := _read_seal(folder):
        _write_seal(folder, {name: entry for name, entry in seal.items() if name not in names})
    for name in names:
        (folder / name).unlink(missing_ok=True)


def is_well_formed(path: Path) -> bool:
    """Return whether a file is there and ends as its format demands, which a file that was cut short does not."""
    try:
        match path.suffix:
            case ".parquet":
                with path.open("rb") as file:
                    pl.read_parquet_schema(file)
            case ".json":
                json.loads(path.read_bytes())
            case ".npz":
                zipfile.ZipFile(path).close()
            case ".npy":
                import numpy as np  # Most commands never need it.

                np.load(path, mmap_mode="r")
    except (FileNotFoundError, ValueError, EOFError, zipfile.BadZipFile, pl.exceptions.PolarsError):
        return False
    return True


def _compute_checksums(files: list[Path]) -> _Checksums:
    return {path.name: (path.stat().st_size, checksum(path)) for path in files}


def _read_seal(folder: Path) -> _Checksums | None:
    return (read_checked_json(folder / CHECKSUMS_FILE) or {}).get("files")


def _write_seal(folder: Path, seal: _Checksums) -> None:
    write_json(folder / CHECKSUMS_FILE, with_checksum({"files": seal}))


def _matches(path: Path, size: int, sha256: str, *, thorough: bool) -> bool:
    try:
        return checksum(path) == sha256 if thorough else path.stat().st_size == size
    except FileNotFoundError:
        return False
