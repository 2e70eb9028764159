"""This module makes one attempt to download a file, within limits of time and size."""

import gzip
import threading
import time
import zlib
from collections.abc import Iterable, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import TYPE_CHECKING

from dealgraph.errors import InputError
from dealgraph.ingest import limits

if TYPE_CHECKING:
    import httpx

_VALIDATOR_SOURCES = {"If-None-Match": "etag", "If-Modified-Since": "last-modified"}
_ERROR_TEXT_BYTES = 2**15


@dataclass(frozen=True)
class Download:
    """A download is a whole file on disk, with what its server said about it."""

    path: Path
    name: str = ""  # This is the file name that the server suggests, if any.
    validators: dict[str, str] = field(default_factory=dict)  # These request headers ask whether it has changed.
    notes: list[str] = field(default_factory=list)
    shortfall: str = ""  # A file that is made from many requests says here why it lacks some of them.


class TransferError(InputError):
    """The connection failed or broke off, so another attempt may succeed."""


class StatusError(InputError):
    """The server answered with an error."""

    def __init__(self, status: int, reason: str, text: str = "", retry_after: float | None = None) -> None:
        super().__init__(f"the server answered {status} {reason}.")
        self.status = status
        self.text = text  # This is the start of the answer.
        self.retry_after = retry_after  # This is the number of seconds that the server asks to be left alone.


class Transfer:
    """A transfer downloads one URL into a folder. The server has `seconds`, and more for each block that it sends."""

    def __init__(self, session: "httpx.Client", folder: Path, seconds: float) -> None:
        self._session = session
        self._folder = folder
        self._seconds = seconds
        self._received_bytes = 0
        self._given_up = False

    def run(self, url: str, headers: Mapping[str, str]) -> Download | None:
        """Download `url`. Return None if `headers` has validators, and the server says that nothing has changed."""
        # A timeout applies to each read, so only a thread can bound a server that sends a byte at a time.
        result: Future[Download | None] = Future()

        def download_in_thread() -> None:
            try:
                result.set_result(self._download(url, headers))
            except Exception as error:
                result.set_exception(error)

        started = time.monotonic()
        threading.Thread(target=download_in_thread, daemon=True).start()
        try:
            while not result.done():
                allowed = self._seconds + self._received_bytes / limits.SLOWEST_BYTES_PER_SECOND
                if (remaining := started + allowed - time.monotonic()) <= 0:
                    raise InputError(f"it did not arrive within the limit of {allowed:.0f} seconds.")
                wait([result], remaining)
            return result.result()
        finally:
            self._given_up = True

    def _download(self, url: str, headers: Mapping[str, str]) -> Download | None:
        import httpx  # It is slow to import, and most commands download nothing.

        is_conditional = not headers.keys().isdisjoint(_VALIDATOR_SOURCES)
        headers = {"Accept-Encoding": "gzip", **headers}
        try:
            request = self._session.build_request("GET", url, headers=headers, timeout=self._seconds + 1)
            # Redirects are followed here, since httpx would read a redirect's body whatever its size.
            for _ in range(limits.REDIRECTS + 1):
                with closing(self._session.send(request, stream=True)) as response:
                    if response.next_request:
                        request = response.next_request
                    elif response.status_code == httpx.codes.NOT_MODIFIED and is_conditional:
                        return None
                    elif response.is_success and response.status_code != httpx.codes.PARTIAL_CONTENT:
                        return self._save(response)
                    else:
                        raise _status_error(response)
        except (httpx.NetworkError, httpx.TimeoutException, httpx.RemoteProtocolError) as error:
            problem = "broke off" if self._received_bytes else "cannot be fetched"
            raise TransferError(f"it {problem} ({str(error) or type(error).__name__}).") from error
        except httpx.InvalidURL:  # Its text may quote a part of the password.
            raise InputError(
                "it cannot be fetched, since it is no valid URL. In a password, write / as %2F, ? as %3F and # as %23."
            ) from None
        except (httpx.HTTPError, UnicodeError) as error:
            raise InputError(f"it cannot be fetched ({str(error) or type(error).__name__}).") from error
        except OSError as error:
            raise InputError(f"it cannot be saved in {self._folder.parent} ({error.strerror}).") from error
        raise InputError(f"it redirects more than {limits.REDIRECTS} times.")

    def _save(self, response: "httpx.Response") -> Download:
        if (length := response.headers.get("content-length", "")).isdecimal():
            _refuse_oversized(int(length))
        path = self._write(response.iter_raw())
        if response.headers.get("content-encoding", "").lower() in ("gzip", "x-gzip"):
            path = self._unpack(path)
        disposition = Message()
        disposition["Content-Disposition"] = response.headers.get("content-disposition", "")
        stated = {name: response.headers.get(source, "") for name, source in _VALIDATOR_SOURCES.items()}
        validators = {name: value for name, value in stated.items() if value and value.isascii()}
        return Download(path, disposition.get_filename(""), validators)

    def _unpack(self, packed: Path) -> Path:
        """Undo the server's compression. httpx would do so too, but takes a stream that is cut off for a whole one."""
        try:
            with gzip.open(packed) as stream:
                return self._write(iter(partial(stream.read, 2**20), b""))
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise TransferError(f"it is damaged or cut off ({error}).") from error
        finally:
            packed.unlink()

    def _write(self, blocks: Iterable[bytes]) -> Path:
        """Write the blocks to a new file, which is deleted unless all of them arrive."""
        with NamedTemporaryFile(dir=self._folder, delete=False) as file:
            try:
                for block in blocks:
                    if self._given_up:
                        raise TransferError("it was given up.")
                    _refuse_oversized(file.tell() + len(block))
                    file.write(block)
                    self._received_bytes = max(self._received_bytes, file.tell())
            except BaseException:
                file.close()
                Path(file.name).unlink(missing_ok=True)
                raise
        return Path(file.name)


def _refuse_oversized(size: int) -> None:
    if size > limits.DOWNLOAD_BYTES:
        raise InputError(f"it is larger than the limit of {limits.DOWNLOAD_BYTES / 2**30:g} GiB for a download.")


def _status_error(response: "httpx.Response") -> StatusError:
    import httpx

    start = b""
    with suppress(httpx.HTTPError):
        start = next(response.iter_bytes(_ERROR_TEXT_BYTES), b"")
    retry_after = _seconds_to_wait(response.headers.get("retry-after", ""))
    return StatusError(response.status_code, response.reason_phrase, start.decode(errors="replace"), retry_after)


def _seconds_to_wait(retry_after: str) -> float | None:
    """Read a Retry-After header, which is a number of seconds or a time."""
    if retry_after.isdecimal():
        return float(retry_after)
    try:
        return max(0, parsedate_to_datetime(retry_after).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
