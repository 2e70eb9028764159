"""This module creates, opens and locks a workspace's folder."""

import logging
import os
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dealgraph.errors import DamageError, DealGraphError, InputError
from dealgraph.runtime import progress
from dealgraph.workspace.atomic_files import disk_errors_as_os_errors, sync_to_disk
from dealgraph.workspace.mirrored_files import MirroredFile

FORMAT = 6  # `migrations` describes the earlier storage formats.
log = logging.getLogger("dealgraph")

_EMPTY_LEDGER: dict[str, Any] = {"sources": [], "judgements": []}
# These are the remedies when both copies of a mirrored file are lost.
_LOST_LEDGER = "Nothing was changed. Copy it from a backup, or load your files into a new workspace with --home."
_LOST_RUNS = "Copy it from a backup, or delete both and run `dealgraph refresh`."
_LOST_WATCHLIST = "Copy it from a backup, or delete both to start an empty watchlist."
_LOST_LISTS = "Copy it from a backup, or delete both to start with no saved lists."


def default_home() -> Path:
    """Return the workspace's folder for a command that names none."""
    return Path(os.environ.get("DEALGRAPH_HOME") or "~/.dealgraph").expanduser()


def refuse_newer_format(folder: Path, storage_format: int) -> None:
    """Raise an error if a later version of dealgraph wrote this workspace or backup."""
    if storage_format > FORMAT:
        raise InputError(
            f"{folder} has storage format {storage_format}, and this version of dealgraph "
            f"reads up to format {FORMAT}. Upgrade dealgraph."
        )


class Workspace:
    """A workspace knows where its files are, and lets one command at a time change them."""

    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self.ledger = self.home / "ledger"
        self.runs = self.home / "runs"
        self.engine = self.home / "engine"
        self.cache = self.home / "cache"
        self.uploads = self.home / "uploads"
        self._lock = FileLock(self.home / "write.lock")
        self._lists_lock = FileLock(self.home / "lists.lock")
        self._migration_marker = self.home / ".migrating"

        self._identity = MirroredFile(self.home, "workspace.json", {"format": FORMAT, "id": ""}, if_lost="")
        self.manifest = MirroredFile(
            self.home, "ledger/manifest.json", _EMPTY_LEDGER, _LOST_LEDGER, checked=True, written_before="ledger/[!.]*/"
        )
        self.run_index = MirroredFile(self.home, "runs/index.json", {"current": []}, _LOST_RUNS, checked=True)
        self.watchlist = MirroredFile(self.home, "watch/companies.json", [], _LOST_WATCHLIST)
        self.saved_lists = MirroredFile(self.home, "saved-lists.json", {"lists": []}, _LOST_LISTS, checked=True)
        self.mirrored_files = (self._identity, self.manifest, self.run_index, self.watchlist, self.saved_lists)

    @cached_property
    def id(self) -> str:
        """Return the workspace's id. The first call creates the workspace, or migrates one of an older format."""
        if not self._identity.intact_copy():
            self.home.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.home / "create.lock"):
                if not self._identity.intact_copy():
                    self._create_identity()
        refuse_newer_format(self.home, self.storage_format)
        if self._needs_migration and not self.read_only:
            # On a full disk it is read as it is, like a read-only one. The next writer tries again.
            with suppress(OSError), self._holding_lock(wait=self.storage_format < FORMAT) as held:
                if held:
                    self.migrate()
        return str(self._identity.read()["id"])

    def _create_identity(self) -> None:
        if self._identity.was_written or self.manifest.intact_copy():
            log.warning("%s was missing or damaged, so the workspace has a new id.", self._identity.path)
            self.request_migration()  # The number of its format was lost too.
        else:
            self._refuse_foreign_folders()
        self._identity.write({"format": FORMAT, "id": uuid.uuid4().hex})

    def request_migration(self) -> None:
        """Record that files of an older format may be here, whatever `workspace.json` says."""
        self._migration_marker.touch()
        sync_to_disk(self.home)

    @property
    def _needs_migration(self) -> bool:
        return self.storage_format < FORMAT or self._migration_marker.exists()

    def migrate(self) -> None:
        """Bring files of an older format up to date, if there are any. Hold the write lock."""
        if not self._needs_migration:
            return
        from dealgraph.workspace import migrations  # It loads Polars, which not every command needs.

        self.request_migration()
        self.repair_mirrored_files()
        # If the manifest or the index of runs is lost, the request stays until the user has put it back.
        with suppress(DamageError), progress.step("Migrating the workspace"):
            # It also stays while an import has yet to bring its ledger, so that the import still knows its own files.
            if self.storage_format < FORMAT or self.manifest.read() != self.manifest.empty:
                migrations.migrate(self.manifest, self.run_index)
                self._migration_marker.unlink()
        self._identity.write(self._identity.read() | {"format": FORMAT})

    def _refuse_foreign_folders(self) -> None:
        """Refuse to create a workspace where its folders would mix with another program's."""
        for folder in (self.ledger, self.runs, self.engine, self.cache, self._identity.spare.parent):
            # A first command that was killed may have left its folder of spares.
            if any(folder.glob("[!.]*")):
                raise InputError(
                    f"{self.home} is not a workspace, and already holds `{folder.name}`. "
                    "Pick another folder with --home."
                )

    def folder_to_skip(self, folder: Path) -> Path:
        """Return what a search of `folder` for files leaves out: the workspace, unless the folder lies inside it."""
        return self.ledger if self.home in folder.parents else self.home

    @property
    def storage_format(self) -> int:
        return int(self._identity.read()["format"])

    @property
    def read_only(self) -> bool:
        return self.home.exists() and not os.access(self.home, os.W_OK)

    @contextmanager
    def writing(self, *, wait: bool = True) -> Iterator[bool]:
        """Hold the write lock in order to change something, and yield whether it is held."""
        if wait:
            self._require_writable()
        with self.locked(wait=wait) as held, disk_errors_as_os_errors():
            if held and self._lock.lock_counter == 1:
                self.repair_mirrored_files()
                self.migrate()  # An import may have been cut short since the workspace was opened.
            yield held

    @contextmanager
    def changing_lists(self) -> Iterator[None]:
        """Hold the lock of the watchlist and the saved lists. No refresh holds it, so it is free within moments."""
        self._require_writable()
        _ = self.id
        with self._lists_lock:
            yield

    def _require_writable(self) -> None:
        if self.read_only:
            raise DealGraphError(f"The workspace {self.home} is read-only, so nothing in it can be changed.")

    def repair_mirrored_files(self) -> None:
        """Restore each mirrored file, or its spare copy, from the other. Hold the write lock."""
        for file in self.mirrored_files:
            is_list = file in (self.watchlist, self.saved_lists)
            # Whoever holds the lists' lock may be waiting for this writer, and will write the list anew anyway.
            with suppress(Timeout), self._lists_lock.acquire(blocking=False) if is_list else nullcontext():
                if file.repair():
                    log.warning("%s was missing or damaged, and is restored from its spare copy.", file.path)

    def locked(self, *, wait: bool = True) -> AbstractContextManager[bool]:
        """Keep other writers out, and yield whether that worked. A read-only workspace cannot be locked."""
        _ = self.id
        return nullcontext(False) if self.read_only else self._holding_lock(wait=wait)

    @contextmanager
    def _holding_lock(self, *, wait: bool) -> Iterator[bool]:
        held = False
        with suppress(Timeout):
            held = bool(self._lock.acquire(blocking=False))
        if wait and not held:
            with progress.step("Waiting for another dealgraph command to finish writing"):
                held = bool(self._lock.acquire())
        try:
            yield held
        finally:
            if held:
                self._lock.release()
