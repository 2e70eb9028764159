"""The client says who is asking, paces its requests, and tries again when that is allowed."""

import math
import re
import time
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from dealgraph.errors import InputError
from dealgraph.formatting import counted
from dealgraph.ingest import limits
from dealgraph.ingest.fetching.downloads import Download, StatusError, Transfer, TransferError
from dealgraph.ingest.files.input_files import refuse_oversized
from dealgraph.ingest.files.urls import stored_location, url_without_secrets
from dealgraph.ingest.word_list_loader import load_word_lists
from dealgraph.runtime import progress
from dealgraph.workspace.atomic_files import read_json_or_default, write_json
from dealgraph.workspace.folder import Workspace

if TYPE_CHECKING:
    import httpx

RETRY_SECONDS = (1.0, 4.0)  # These are the pauses before the second and the third attempt.
LONGEST_WAIT_SECONDS = 120  # A longer pause fails the download, and later commands keep it too.
_LONGEST_PAUSE_SECONDS = 24 * 3600
_TRANSIENT_STATUSES = (408, 500, 502, 503, 504)
_EMAIL_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+")


@dataclass(frozen=True)
class Service:
    """A service has rules for the hosts of its domain. The defaults hold for a host that publishes none."""

    name: str
    domain: str
    needs_contact: bool = False
    user_agent: str = "dealgraph/{version}"  # Only a service that asks for the contact is told it.
    seconds_between_requests: float = 0
    seconds_to_answer: float = 0  # This counts where it is above the general limit.
    throttling_statuses: Sequence[int] = (429,)
    throttled_seconds: float = 60  # This is the pause after such a status, if the server names none.


SERVICES = [Service(**entry) for entry in load_word_lists(__package__, "services.toml")["service"]]


@dataclass(frozen=True)
class RemoteSource:
    """A remote source is a URL, with the way to get its file."""

    url: str  # This is the form that the ledger stores. Only `download` knows any password or query.
    # It takes a folder and the validators of the last download. It returns None if nothing has changed since.
    download: Callable[[Path, Mapping[str, str]], Download | None]
    may_be_story: bool = True  # Otherwise a web page in its place is an error.


class Client:
    """A client sends one request at a time. `mirrors` maps the start of a URL to what is asked in its place."""

    def __init__(self, workspace: Workspace, contact: str = "", mirrors: Mapping[str, str] | None = None) -> None:
        self._contact = _as_header_text(contact)
        self._mirrors = mirrors or {}
        self._pauses_file = workspace.cache / "download-pauses.json"
        self._paused_until: dict[str, float] = read_json_or_default(self._pauses_file, {})  # by domain
        self._next_request: dict[str, float] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "_session" in vars(self):
            self._session.close()

    @cached_property
    def _session(self) -> "httpx.Client":
        import httpx  # It is slow to import, and most commands download nothing.

        return httpx.Client()

    def source(self, url: str, *, may_be_story: bool = True) -> RemoteSource:
        """Return the source whose file is at `url`."""
        return RemoteSource(stored_location(url), partial(self.download, url), may_be_story)

    def read(self, url: str, folder: Path, accept: str, is_final: Callable[[StatusError], bool] | None = None) -> bytes:
        """Return the content at `url`, which passes through `folder`."""
        download = self.download(url, folder, {"Accept": accept}, is_final)
        assert download  # Only a request with validators may get none.
        try:
            refuse_oversized(download.path.stat().st_size, limits.WHOLE_FILE_BYTES)
            return download.path.read_bytes()
        finally:
            download.path.unlink()

    def download(
        self, url: str, folder: Path, headers: Mapping[str, str], is_final: Callable[[StatusError], bool] | None = None
    ) -> Download | None:
        """Download `url` into `folder`. `is_final` picks out errors that would only recur, whatever their status."""
        service = _service_of(url)
        headers = {"User-Agent": self._user_agent(service), **headers}
        seconds = max(service.seconds_to_answer, limits.DOWNLOAD_SECONDS)
        retry_pauses = list(RETRY_SECONDS)
        while True:
            self._wait_for_turn(service)
            try:
                return Transfer(self._session, folder, seconds).run(self._mirrored(url), headers)
            except TransferError:
                if not retry_pauses:
                    raise
            except StatusError as error:
                is_throttled = error.status in service.throttling_statuses
                if not (is_throttled or error.status in _TRANSIENT_STATUSES) or (is_final and is_final(error)):
                    raise
                if error.retry_after is not None:
                    self._pause(service, error.retry_after)
                elif is_throttled:
                    self._pause(service, service.throttled_seconds)
                if refusal := self._refusal(service):
                    raise InputError(f"{error} {refusal}") from error
                if not retry_pauses:
                    raise
            finally:
                self._next_request[service.domain] = time.monotonic() + service.seconds_between_requests
            self._next_request[service.domain] += retry_pauses.pop(0)

    def _user_agent(self, service: Service) -> str:
        from importlib.metadata import version  # It is slow to import, and most commands download nothing.

        if service.needs_contact and not _EMAIL_ADDRESS.search(self._contact):
            raise InputError(
                f"{service.name} asks for your name and email address. "
                'Write `contact = "Jane Doe jane@example.com"` under [fetch] in the workspace\'s dealgraph.toml, '
                "or give `dealgraph fetch` the option --contact."
            )
        return service.user_agent.format(version=version("dealgraph"), contact=self._contact)

    def _mirrored(self, url: str) -> str:
        start = max(filter(url.startswith, self._mirrors), key=len, default=None)
        return self._mirrors[start] + url.removeprefix(start) if start else url

    def _pause(self, service: Service, seconds: float) -> None:
        """Note that a service wants no request for a while, also from later commands."""
        self._paused_until[service.domain] = time.time() + min(seconds, _LONGEST_PAUSE_SECONDS)
        with suppress(OSError):  # A dry run may be on a read-only workspace.
            write_json(self._pauses_file, self._paused_until)

    def _paused_seconds(self, service: Service) -> float:
        return self._paused_until.get(service.domain, 0) - time.time()

    def _refusal(self, service: Service) -> str | None:
        """Say when to come back, if the service's pause is too long to wait for."""
        seconds = self._paused_seconds(service)
        if seconds <= LONGEST_WAIT_SECONDS:
            return None
        return f"Try again in {counted(math.ceil(seconds / 60), 'minute')}, since {service.name} asks for a pause."

    def _wait_for_turn(self, service: Service) -> None:
        if refusal := self._refusal(service):
            raise InputError(f"no request was sent. {refusal}")
        if (paused := self._paused_seconds(service)) > 0:
            with progress.step(f"Waiting {counted(math.ceil(paused), 'second')}, as {service.name} asks"):
                time.sleep(paused)
        time.sleep(max(0, self._next_request.get(service.domain, 0) - time.monotonic()))


def _service_of(url: str) -> Service:
    address = url_without_secrets(url).partition("/")[0].lower()
    host = address.partition(":")[0].rstrip(".")
    known = (service for service in SERVICES if f".{host}".endswith(f".{service.domain}"))
    return next(known, Service(address, address))


def _as_header_text(text: str) -> str:
    """Return the text in printable ASCII on one line, which is all that a header may hold."""
    return " ".join(re.sub(r"[^\s!-~]", "", unicodedata.normalize("NFKD", text)).split())
