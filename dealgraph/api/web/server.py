"""The server runs the web application and the scheduler in one process."""

import os
import secrets
import signal
import socket
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial

import uvicorn

from dealgraph.api.consistent_reads import ConsistentReader
from dealgraph.api.web import app
from dealgraph.api.web.access import Access, is_loopback
from dealgraph.api.web.os_user_check import OwnAccountOnly, can_tell_accounts
from dealgraph.errors import InputError
from dealgraph.jobs.scheduler.refresh_steps import scheduled_refresh
from dealgraph.jobs.scheduler.schedule import Schedule
from dealgraph.jobs.scheduler.service import Scheduler

SHORTEST_TOKEN = 16


@dataclass(frozen=True)
class ServerOptions:
    """These are the options of `dealgraph serve`."""

    host: str
    port: int
    scheduled: bool = True
    read_only: bool = False
    allow_writes: bool = False


def serve(reader: ConsistentReader, options: ServerOptions, demo: app.Demo | None, say: Callable[[str], None]) -> None:
    """Serve until the process is interrupted or told to end."""
    host = options.host
    token = _read_token(host)
    workspace = reader.graph.workspace
    with ExitStack() as stack:
        schedule = Schedule.load(workspace) if options.scheduled else None
        listener = stack.enter_context(_listen(host, options.port))
        checks_accounts = not token and can_tell_accounts(listener.family)
        access = choose_access(options, token, checks_accounts)
        reader.open_context()
        config = uvicorn.Config(
            app.create(reader, access, stack, demo),
            http=OwnAccountOnly if checks_accounts else "auto",
            ws="none",
            log_level="warning",
            timeout_graceful_shutdown=3,
        )
        server = uvicorn.Server(config)
        # uvicorn raises the signal again once it has stopped, and a running refresh must still be ended after that.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        stack.enter_context(suppress(KeyboardInterrupt))
        if schedule:
            (workspace.home / "inbox").mkdir(exist_ok=True)
            for folder in schedule.folders:
                say(f"Watching {folder}{'' if folder.is_dir() else ', which does not exist yet'}")
            work = partial(scheduled_refresh, workspace.home, reader.graph.server)
            stack.enter_context(Scheduler(workspace, work).running())
        shown = "localhost" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        say(f"Serving {workspace.home} at http://{shown}:{listener.getsockname()[1]}  (Ctrl+C stops it)")
        if access.token and not token:
            say(f"This system cannot tell which account connects, so the server needs this token: {access.token}")
        server.run([listener])


def choose_access(options: ServerOptions, token: str | None, checks_accounts: bool) -> Access:
    """Return the rules of access. A server that others may share takes writes only if it is told to.

    With no `token` and no check of accounts, anybody on the machine could connect. So a token is made, which only the
    user who started the server is told.
    """
    if options.read_only and options.allow_writes:
        raise InputError("--read-only and --allow-writes contradict each other. Give one.")
    why_read_only = None
    if options.read_only:
        why_read_only = "This server only reads, since it was started with `--read-only`."
    elif token and not options.allow_writes:
        why_read_only = "A server with a token only reads, unless it is started with `--allow-writes`."
    if not token and not checks_accounts:
        token = secrets.token_urlsafe(18)
    return Access(token, why_read_only)


def _read_token(host: str) -> str | None:
    """Return DEALGRAPH_TOKEN, which a server needs if other machines could reach it."""
    token = os.environ.get("DEALGRAPH_TOKEN", "").strip()
    if (token or not is_loopback(host)) and not (len(token) >= SHORTEST_TOKEN and token.isascii()):
        why = "" if token else f"Other machines could reach {host or 'every address'}, so it needs a token. "
        raise InputError(
            f"{why}Set DEALGRAPH_TOKEN to {SHORTEST_TOKEN} or more ASCII characters that nobody can guess."
        )
    return token or None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise InputError(f"Cannot listen on {host}:{port}: {cause}. Choose another --port or --host.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or a body waits 40 ms behind its headers
    return listener
