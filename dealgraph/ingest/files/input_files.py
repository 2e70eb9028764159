"""This module finds and opens input files. It walks folders, and unpacks gz, xz and bz2 within the limits."""

import bz2
import gzip
import hashlib
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO, Any

from dealgraph.errors import InputError
from dealgraph.ingest import limits

BYTE_ORDER_MARK = "\ufeff"
ZIP_SIGNATURE = b"PK\x03\x04"
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ": lzma.open, b"BZh": bz2.open}
HIDDEN_PREFIXES = (".", "~$", "__MACOSX")
_ENCODING_SAMPLE_BYTES = 64 * 2**20
_WIDE_ENCODINGS = ("utf-32le", "utf-32be", "utf-16le", "utf-16be")  # The mark of UTF-32LE starts with UTF-16LE's.


@dataclass(frozen=True)
class InputFile:
    """An input file is one stream of bytes, which is a file on disk, a member of an archive, or a download."""

    path: Path
    member: str  # This is its name within the archive at `path`, or empty.
    packed_bytes: int
    open_packed: Callable[[], IO[bytes]]
    label: str = ""  # This is its path within the folder or archive that is being loaded.

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """Open the content, unpacked if it is gz, xz or bz2. A failure to read it becomes an `InputError`."""
        with _explain_read_errors(), self.open_packed() as packed:
            signature = packed.read(8)
            packed.seek(0)
            unpack = next((opener for prefix, opener in _DECOMPRESSORS.items() if signature.startswith(prefix)), None)
            with unpack(packed) if unpack else packed as stream:
                yield stream

    @cached_property
    def head(self) -> bytes:
        """Return the first 64 KiB, from which the format is recognised."""
        with self.open() as stream:
            return stream.read(2**16)

    @cached_property
    def checksum(self) -> str:
        """Return the SHA-256 of the content. This refuses a cut-off or oversized file before any of it is parsed."""
        digest = hashlib.sha256()
        size = 0
        with self.open() as stream:
            while block := stream.read(2**20):
                digest.update(block)
                size += len(block)
                refuse_zip_bomb(size, self.packed_bytes)
        return digest.hexdigest()

    @contextmanager
    def open_text(self, encoding: str | None) -> Iterator[io.TextIOWrapper]:
        """Open the content as text, with its line endings and any byte-order mark left in."""
        with self.open() as stream:
            yield io.TextIOWrapper(stream, encoding or self._default_encoding, newline="")

    @cached_property
    def _default_encoding(self) -> str:
        """Return the first encoding that fits: that of the byte-order mark, UTF-8, Windows-1252 or Latin-1.

        Nothing is guessed from the frequency of letters, so valid UTF-8 is never read as anything else.
        """
        with self.open() as stream:
            sample = stream.read(_ENCODING_SAMPLE_BYTES)
        if len(sample) == _ENCODING_SAMPLE_BYTES:
            sample = sample[: sample.rfind(b"\n")]  # The sample must not end in the middle of a character.
        marked = next((name for name in _WIDE_ENCODINGS if sample.startswith(BYTE_ORDER_MARK.encode(name))), "utf-8")
        sample = sample.removeprefix(BYTE_ORDER_MARK.encode(marked))
        for encoding in dict.fromkeys((marked, "utf-8", "cp1252")):
            with suppress(UnicodeDecodeError):
                sample.decode(encoding)
                return encoding
        return "latin-1"

    def read_lines(self, encoding: str | None = None) -> Iterator[str]:
        """Yield each line with its ending, and refuse a line that is longer than the limit."""
        with self.open_text(encoding) as text:
            read_line = partial(text.readline, limits.ROW_CHARACTERS + 1)
            first_line = read_line().removeprefix(BYTE_ORDER_MARK)
            for number, line in enumerate(chain([first_line], iter(read_line, "")), 1):
                if len(line) > limits.ROW_CHARACTERS:
                    raise InputError(f"line {number} is longer than the limit of {limits.ROW_CHARACTERS:,} characters.")
                yield line

    def read_text(self, encoding: str | None, limit: int = limits.WHOLE_FILE_BYTES) -> str:
        """Return the whole content as text, for a format that is parsed in one piece."""
        with self.open_text(encoding) as stream:
            text = stream.read(limit + 1).removeprefix(BYTE_ORDER_MARK)
        refuse_oversized(len(text), limit)
        return text

    def read_bytes(self, limit: int = limits.WHOLE_FILE_BYTES) -> bytes:
        """Return the whole content, for a format that is parsed in one piece."""
        with self.open() as stream:
            content = stream.read(limit + 1)
        refuse_oversized(len(content), limit)
        return content

    def read_packed(self, limit: int) -> bytes:
        """Return the bytes as they are stored, without unpacking gz, xz or bz2."""
        with _explain_read_errors(), self.open_packed() as stream:
            content = stream.read(limit + 1)
        refuse_oversized(len(content), limit)
        return content


@contextmanager
def _explain_read_errors() -> Iterator[None]:
    """Turn each way in which reading can fail into a message for the user."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"it is not all {error.encoding} text. Name its encoding with --encoding.") from error
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, tarfile.TarError) as error:
        raise InputError(f"it is damaged or cut off ({error}).") from error
    except OSError as error:
        raise InputError(f"{(error.strerror or str(error)).lower()}.") from error


def starts_with(head: bytes, *prefixes: bytes) -> bool:
    """Return whether a file starts with one of `prefixes`, after any byte-order mark and white space."""
    return text_start(head).startswith(prefixes)


def text_start(head: bytes) -> bytes:
    """Return the start of a file without its byte-order mark and white space, and with UTF-16 as narrow as ASCII."""
    return head.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff \t\r\n")


def refuse_oversized(size: int, limit: int) -> None:
    if size > limit:
        raise InputError(f"it is larger than the limit of {limit >> 20} MiB for its format.")


def refuse_zip_bomb(unpacked_bytes: int, packed_bytes: int) -> None:
    if unpacked_bytes > limits.UNPACKED_BYTES:
        raise InputError(f"it holds more than the limit of {limits.UNPACKED_BYTES >> 30} GiB.")
    if unpacked_bytes > max(limits.UNPACK_RATIO_FLOOR_BYTES, limits.UNPACK_RATIO * packed_bytes):
        raise InputError(f"it unpacks to more than the limit of {limits.UNPACK_RATIO} times its size.")


def refuse_xml_entities(xml: bytes) -> None:
    if b"<!ENTITY" in xml.replace(b"\0", b""):  # Without its zero bytes, UTF-16 matches too.
        raise InputError("it declares XML entities, which are never expanded.")


def list_files(folder: Path, leave_out: Path) -> list[Path]:
    """Return the regular files at any depth of `folder`, sorted, except hidden ones and those under `leave_out`."""
    paths = []
    for parent, subfolders, names in os.walk(folder):
        subfolders[:] = [name for name in subfolders if not name.startswith(HIDDEN_PREFIXES)]
        if not Path(parent).is_relative_to(leave_out):
            paths += [Path(parent, name) for name in names if not name.startswith(HIDDEN_PREFIXES)]
    return sorted(filter(Path.is_file, paths))


def from_path(path: Path, label: str = "") -> InputFile:
    """Return the file at `path` as one input, even if it is an archive."""
    with _explain_read_errors():
        if path.exists() and not path.is_file():
            raise InputError("it is not a regular file.")
        return InputFile(path, "", path.stat().st_size, lambda: path.open("rb"), label)
