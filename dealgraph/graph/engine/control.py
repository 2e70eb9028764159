"""This module starts, shares and stops a workspace's embedded engine."""

import errno
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Literal, TypedDict

from filelock import BaseFileLock, FileLock, Timeout

from dealgraph.errors import DatabaseError
from dealgraph.runtime import optional_dependencies, progress
from dealgraph.workspace.atomic_files import read_json_or_default, write_json

# Names the data folder, so that a new pin starts empty and is refilled from the ledger.
VERSION = "26.10.2"
START_SECONDS = 120
FULL_DISK_BYTES = 4 << 20  # less free space counts as a full disk, since a write that fails may give some back
Account = Literal["root", "reader"]


class EngineState(TypedDict):
    """A running engine writes this to `state.json`. `root` and `reader` are the passwords of its two accounts."""

    pid: int
    uri: str
    root: str
    reader: str


def query_seconds() -> float:
    """Return how long a user's query may run."""
    return float(os.environ.get("DEALGRAPH_QUERY_SECONDS", "60"))


def is_locked(path: Path) -> bool:
    """Return whether a process holds this lock file."""
    try:
        with FileLock(path, blocking=False):
            return False
    except Timeout:
        return True
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        return False  # on a read-only workspace nothing is at work


class Engine:
    """This controls a workspace's embedded engine through the files in its folder.

    The engine holds `alive_lock` for as long as it runs. Each client holds a lease, which keeps the engine awake.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.data_folder = folder / f"data-{VERSION}"
        self.state_file = folder / "state.json"
        self.alive_lock = folder / "alive.lock"
        self.log_file = folder / "engine.log"
        self.passwords_file = self.data_folder / "passwords.json"
        self._sizes_file = folder / "sizes.json"
        self._updates_file = folder / "updates"
        self._lease_folder = folder / "leases"
        self._control_lock = FileLock(folder / "control.lock")

    def running_state(self) -> EngineState | None:
        """Return the address, passwords and process id of the engine, if it is up."""
        state: EngineState | None = read_json_or_default(self.state_file, None)
        return state if state and is_locked(self.alive_lock) else None

    def count_update(self) -> None:
        """Count an update. Call it once the graph's version shows one under way, and before anything else changes."""
        with self._updates_file.open("ab") as tally:
            tally.write(b".")

    def update_count(self) -> int | None:
        """Return the count of updates. While it stays the same, so does a graph that was whole when it was read."""
        with suppress(FileNotFoundError):
            return self._updates_file.stat().st_size
        return None

    def lease(self) -> BaseFileLock:
        """Take a lock that keeps the engine from exiting as idle until it is released."""
        if not all(os.access(path, os.W_OK) for path in (self.folder.parent, self.folder) if path.exists()):
            raise DatabaseError(
                f"The workspace {self.folder.parent} is read-only, and the embedded database has to write there. "
                "`dealgraph export` it and `import` it into a folder of your own, or use a Neo4j server."
            )
        self.folder.mkdir(exist_ok=True, mode=0o700)
        self._lease_folder.mkdir(exist_ok=True)
        lease = FileLock(self._lease_folder / uuid.uuid4().hex, thread_local=False)
        lease.acquire()
        return lease

    def has_clients(self) -> bool:
        """Return whether a lease is held or has just been made, and delete those that were released."""
        for path in self._lease_folder.glob("*"):
            with suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime < 1 or is_locked(path):
                    return True
                path.unlink()
        return False

    def start(self) -> EngineState:
        """Start the engine unless it runs, and return its state."""
        with self._control_lock:
            if state := self.running_state():
                return state
            optional_dependencies.require_embedded_engine()
            with progress.step("Starting the graph database"):
                # An engine with no state file is closing, or was started by a command that got killed.
                deadline = time.monotonic() + START_SECONDS
                if self.state_file.exists() and not read_json_or_default(self.state_file, None):
                    self.state_file.unlink(missing_ok=True)  # its address is lost, so it is asked to stop
                while is_locked(self.alive_lock) and time.monotonic() < deadline:
                    if state := self.running_state():
                        return state
                    time.sleep(0.05)
                return self._spawn()

    def _spawn(self) -> EngineState:
        """Start the engine's process, and wait until it has written its state."""
        self.state_file.unlink(missing_ok=True)
        with self.log_file.open("wb") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dealgraph.graph.engine.arcadedb_server", str(self.folder)],
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        deadline = time.monotonic() + START_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            if self.state_file.exists() and (state := self.running_state()):
                threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
                return state
            time.sleep(0.02)
        process.kill()
        process.wait()
        self.check_disk_space()
        raise DatabaseError(
            f"The embedded database did not start; {self.log_file} says why. "
            "If its files are damaged, `dealgraph rebuild` makes them again from the ledger."
        )

    def note_clean_stop(self) -> None:
        """Record the sizes of the data files, which nothing should change until the next start."""
        write_json(self._sizes_file, self._data_sizes())

    def erase_if_damaged(self) -> None:
        """Erase data that changed since a clean stop, or lost their passwords, before the engine opens them.

        The next command fills an erased database from the ledger.
        """
        at_last_stop = read_json_or_default(self._sizes_file, None)
        changed = at_last_stop is not None and at_last_stop != self._data_sizes()
        if self.data_folder.exists() and (changed or not read_json_or_default(self.passwords_file, None)):
            self._erase_data()
        self._sizes_file.unlink(missing_ok=True)

    def _data_sizes(self) -> dict[str, int]:
        files = (
            path for part in ("config", "databases") for path in (self.data_folder / part).rglob("*") if path.is_file()
        )
        return {path.relative_to(self.data_folder).as_posix(): path.stat().st_size for path in files}

    def check_disk_space(self) -> None:
        """Raise an error if the disk is full. Call it after a failure, since the engine does not say so itself."""
        if shutil.disk_usage(self.folder).free < FULL_DISK_BYTES:
            raise DatabaseError(f"No space left for the database in {self.folder}. Nothing loaded is lost.")

    def stop(self) -> bool:
        """Stop the engine and wait until it is gone. Return whether it was running."""
        if not self.folder.exists():
            return False
        with self._control_lock:
            state = self.running_state()
            self.state_file.unlink(missing_ok=True)
            try:
                with FileLock(self.alive_lock, timeout=40):
                    pass  # the lock comes free when the process is gone
            except Timeout:
                if state:
                    os.kill(state["pid"], getattr(signal, "SIGKILL", signal.SIGTERM))
        return state is not None

    def erase(self) -> None:
        """Stop the engine and delete its data, those of other engine versions included."""
        with self._control_lock:
            self.stop()
            self._erase_data()

    def _erase_data(self) -> None:
        for data in self.folder.glob("data-*"):
            shutil.rmtree(data)
            self.count_update()
