"""An update starts from files in the workspace's cache. They may be lost or damaged, so each has a checksum."""

import io
import zlib
from collections.abc import Mapping
from pathlib import Path

import polars as pl

from dealgraph.ingest.identity.whole_file_evidence import UnboundedChangeError

_BLOCK_BYTES = 2**20


class CheckedFiles:
    """This reads and writes Parquet files. `checksums` has that of each file, by its path within the folder."""

    def __init__(self, folder: Path, checksums: Mapping[str, int]) -> None:
        self.checksums = dict(checksums)
        self._folder = folder
        self._checked: set[str] = set()

    def scan(self, name: str) -> pl.LazyFrame:
        """Return a file's rows, or raise an error if it is not as it was written."""
        if name not in self._checked:
            if name not in self.checksums or _checksum(self._folder / name) != self.checksums[name]:
                raise UnboundedChangeError(f"{name} is missing from the cache, or damaged")
            self._checked.add(name)
        return pl.scan_parquet(self._folder / name, glob=False)

    def write(self, name: str, rows: pl.DataFrame) -> None:
        """Write a file. It is not forced to disk, since its checksum shows whether it arrived."""
        content = io.BytesIO()
        rows.write_parquet(content, compression="lz4", statistics=False)
        (self._folder / name).write_bytes(content.getbuffer())
        self.checksums[name] = zlib.crc32(content.getbuffer())

    def add(self, name: str) -> None:
        """Note the checksum of a file that was written elsewhere, if it is there."""
        if (checksum := _checksum(self._folder / name)) is not None:
            self.checksums[name] = checksum


def _checksum(path: Path) -> int | None:
    checksum = 0
    try:
        with path.open("rb", buffering=0) as file:
            while block := file.read(_BLOCK_BYTES):
                checksum = zlib.crc32(block, checksum)
    except OSError:
        return None
    return checksum
