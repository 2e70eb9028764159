"""This module keeps a spare copy of each small file that nothing else can replace."""

from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dealgraph.errors import DamageError
from dealgraph.workspace.atomic_files import read_checked_json, read_json_or_default, with_checksum, write_json

SPARE_FOLDER = "spare"


@dataclass(frozen=True)
class MirroredFile:
    """A mirrored file holds JSON, and its spare copy is read whenever the file itself is missing or damaged.

    `name` is its path within the workspace, and `empty` is its value before it is first written. `if_lost` is the
    remedy when neither copy can be read. It has a checksum if it is `checked`, as the files that nobody edits are.
    `written_before` is a glob pattern for paths that appear only once this file has been written.
    """

    home: Path
    name: str
    empty: dict[str, Any] | list[Any]
    if_lost: str
    checked: bool = False
    written_before: str | None = None

    @property
    def path(self) -> Path:
        return self.home / self.name

    @property
    def spare(self) -> Path:
        return self.home / SPARE_FOLDER / self.name.replace("/", "-")

    @property
    def was_written(self) -> bool:
        if self.path.exists() or self.spare.exists():
            return True
        return self.written_before is not None and any(self.home.glob(self.written_before))

    def _read_copy(self, path: Path) -> Any:
        """Return the value in one copy, or None if that copy is missing or damaged."""
        value = read_checked_json(path) if self.checked else read_json_or_default(path, None)
        has_shape = type(value) is type(self.empty) and all(key in value for key in self.empty)
        return value if has_shape else None

    def intact_copy(self) -> Path | None:
        """Return the path of the file if it can be read, or else that of its spare copy if that can."""
        return next((path for path in (self.path, self.spare) if self._read_copy(path) is not None), None)

    def read(self) -> Any:
        """Return the value, or raise a `DamageError` if both copies are lost."""
        existed = self.was_written  # This is asked first, since another command may be about to write the file.
        for path in (self.path, self.spare):
            if (value := self._read_copy(path)) is not None:
                return value
        if existed:
            raise DamageError(f"{self.path} is missing or damaged, and so is its copy {self.spare}. {self.if_lost}")
        return deepcopy(self.empty)

    def write(self, value: Any) -> None:
        """Commit a value. The spare goes first, so that it is never the older of the two."""
        self._write_copy(self.spare, value, self.path)

    def _write_copy(self, path: Path, value: Any, *later_copies: Path) -> None:
        write_json(path, with_checksum(value) if self.checked else value, *later_copies)

    def repair(self) -> bool:
        """Make the two copies equal, and return whether the file itself had to be restored. Hold the write lock."""
        original = self._read_copy(self.path)
        spare = self._read_copy(self.spare)
        if original is not None and original != spare:
            self._write_copy(self.spare, original)
        elif original is None and spare is not None:
            self._write_copy(self.path, spare)
            return True
        return False
