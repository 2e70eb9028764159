"""The folder that holds a user's ledger, runs and embedded database."""

import os
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dealgraph import progress
from dealgraph.errors import DealGraphError, InputError
from dealgraph.storage import plain_disk_errors, read_json, write_json

# Format 1 had no spans for its stories: `ingest.text.upgrade` adds them.
FORMAT = 2


def default_home() -> Path:
    return Path(os.environ.get("DEALGRAPH_HOME") or "~/.dealgraph").expanduser()


class Workspace:
    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self.ledger = self.home / "ledger"
        self.runs = self.home / "runs"
        self.engine = self.home / "engine"
        self.cache = self.home / "cache"
        self._lock = FileLock(self.home / "write.lock")

    @cached_property
    def id(self) -> str:
        """The workspace's identity. Asking for it creates the workspace and checks its format."""
        marker = self.home / "workspace.json"
        if not marker.exists():
            self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.home / "create.lock"):
                if not marker.exists():
                    self._refuse_foreign_folders()
                    write_json(marker, {"format": FORMAT, "id": uuid.uuid4().hex})
        stored = read_json(marker)
        if stored["format"] > FORMAT:
            raise DealGraphError(
                f"{self.home} has storage format {stored['format']}, and this version of dealgraph "
                f"reads up to format {FORMAT}. Upgrade dealgraph."
            )
        return str(stored["id"])

    def _refuse_foreign_folders(self) -> None:
        # Upkeep deletes what it does not recognise in these folders.
        for folder in (self.ledger, self.runs, self.engine, self.cache):
            if folder.exists():
                raise InputError(
                    f"{self.home} is not a workspace, and already holds `{folder.name}`. "
                    "Pick another folder with --home."
                )

    def settings(self) -> dict[str, Any]:
        path = self.home / "dealgraph.toml"
        try:
            return tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error

    @property
    def storage_format(self) -> int:
        return int(read_json(self.home / "workspace.json")["format"])

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[bool]:
        """Hold the write lock in order to change something. Yields whether it is held."""
        with self.locked(wait=wait) as held, plain_disk_errors():
            if held and self.storage_format < FORMAT:  # before anything is written that older code would misread
                write_json(self.home / "workspace.json", {"format": FORMAT, "id": self.id})
            yield held

    @contextmanager
    def locked(self, *, wait: bool = True) -> Iterator[bool]:
        """Keep other writers out. A crash releases the lock."""
        _ = self.id
        held = self._try_lock()
        if wait and not held:
            with progress.step("Waiting for another dealgraph command to finish writing"):
                held = bool(self._lock.acquire())
        try:
            yield held
        finally:
            if held:
                self._lock.release()

    def _try_lock(self) -> bool:
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return False
        return True
