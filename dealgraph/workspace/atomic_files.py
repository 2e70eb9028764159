"""This module writes files so that a crash cannot leave them half done, and reads and fingerprints JSON."""

import hashlib
import json
import os
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def fingerprint(value: object) -> str:
    """Return sixteen hex digits that depend on nothing but a JSON-like value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:16]


def sync_to_disk(path: Path) -> None:
    """Force a file or a folder's entries to disk."""
    if path.is_dir() and os.name == "nt":  # Windows cannot open a folder.
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextmanager
def disk_errors_as_os_errors() -> Iterator[None]:
    """Raise a full disk as an `OSError`. Polars has an error of its own, which calls the file out of specification."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.startswith("polars") and (code := re.search(r"\(os error (\d+)\)", str(error))):
            raise OSError(int(code[1]), os.strerror(int(code[1]))) from error
        raise


@contextmanager
def atomic_write(path: Path) -> Iterator[Path]:
    """Yield a private (mode 0600) file that takes the place of `path` in one rename."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".", suffix=".tmp")
    os.close(descriptor)
    draft = Path(name)
    try:
        with disk_errors_as_os_errors():
            yield draft
        sync_to_disk(draft)
        draft.replace(path)
        sync_to_disk(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, value: object, *copies: Path) -> None:
    """Replace a JSON file in one rename, and then each of its copies."""
    text = json.dumps(value, indent=1, default=str)
    for target in (path, *copies):
        with atomic_write(target) as draft:
            draft.write_text(text)


def read_json(path: Path, default: Any = None) -> Any:
    """Return a JSON file's value, or `default` if the file is missing."""
    try:
        return json.loads(path.read_bytes())
    except FileNotFoundError:
        return default


def read_json_or_default(path: Path, default: Any) -> Any:
    """Return a JSON file's value, or `default` if the file is missing or damaged."""
    try:
        return read_json(path, default)
    except ValueError:
        return default


def with_checksum(value: dict[str, Any]) -> dict[str, Any]:
    """Return a JSON object with a checksum of its own content, for `read_checked_json`."""
    return value | {"checksum": fingerprint(value)}


def read_checked_json(path: Path) -> dict[str, Any] | None:
    """Return a JSON object less its checksum, or None if it is missing or damaged.

    A file with no checksum passes. It is yet to be migrated, or a user has copied it from an old backup to replace a
    lost one.
    """
    stored = read_json_or_default(path, None)
    if not isinstance(stored, dict):
        return None
    expected = stored.pop("checksum", None)
    return stored if expected is None or expected == fingerprint(stored) else None
