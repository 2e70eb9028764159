"""This module is the one path to the database. It sends Cypher over Bolt to a Neo4j server or the embedded engine."""

import json
import logging
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import neo4j
from filelock import BaseFileLock
from neo4j import exceptions
from neo4j.exceptions import DriverError, Neo4jError

from dealgraph.errors import DatabaseError
from dealgraph.graph.engine.control import Account, Engine, EngineState, query_seconds
from dealgraph.graph.stoppable_read import ColumnsAndRows, StoppableRead
from dealgraph.runtime import interrupts, progress
from dealgraph.workspace.folder import Workspace

T = TypeVar("T")
_Write = tuple[str, dict[str, Any]]  # a statement and its parameters
logging.getLogger("neo4j").addHandler(logging.NullHandler())  # or it prints each failure before it raises it

SERVER_RETRY_SECONDS = 60.0  # enough for a restart, or for a cluster to elect a leader
ENGINE_RETRY_SECONDS = 5.0
CONNECT_SECONDS = 10.0
QUERY_GRACE_SECONDS = 5.0  # past a query's time limit, for the database to stop it first

_UNREACHABLE = (
    exceptions.ServiceUnavailable,
    exceptions.SessionExpired,
    exceptions.IncompleteCommit,
    exceptions.ConnectionAcquisitionTimeoutError,
    exceptions.DatabaseUnavailable,
)
_UNKNOWN_BOOKMARK = ("Neo.ClientError.Transaction.InvalidBookmark", "Neo.TransientError.Transaction.BookmarkTimeout")
_MARK_WRITE = "MATCH (w:Workspace) SET w.last_write = $mark"
# This takes the node's lock before it reads, so it waits for a commit that is still under way.
_LAST_WRITE = "MATCH (w:Workspace) SET w.last_write = w.last_write RETURN w.last_write"


class RefusedError(DatabaseError):
    """The database is up, and would not run or finish a statement."""


class UnreachableError(DatabaseError):
    """There is no connection, or it was lost."""


@dataclass(frozen=True)
class Server:
    """This is the address and login of a Neo4j server."""

    uri: str
    username: str = "neo4j"
    password: str = field(default="", repr=False)
    database: str | None = None

    @classmethod
    def from_environment(cls) -> "Server | None":
        """Return the server that the NEO4J_ variables name, or None if NEO4J_URI is not set."""
        get = os.environ.get
        if not (uri := get("NEO4J_URI")):
            return None
        return cls(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)


class Graph:
    """This is a workspace's connection to its graph database. With no `server`, it uses the embedded engine."""

    def __init__(self, workspace: Workspace, server: Server | None) -> None:
        self.workspace = workspace
        self.server = server
        self.engine = Engine(workspace.engine)
        self._lease: BaseFileLock | None = None
        self._engine_state: EngineState | None = None
        self._database = server.database if server else "neo4j"
        self._shared_driver: neo4j.Driver | None = None
        self._connection_lock = threading.RLock()
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # on a cluster, they keep reads behind writes
        self._has_answered = False
        self._held_writes: ContextVar[list[_Write] | None] = ContextVar("held_writes", default=None)
        self.read_retry_seconds = SERVER_RETRY_SECONDS  # how long a read waits for a server that has gone away

    def read(self, statement: str, **parameters: Any) -> list[dict[str, Any]]:
        """Run a statement that only reads. It sees every earlier write of this `Graph`."""
        return self._read(statement, parameters, neo4j.READ_ACCESS)

    def read_from_leader(self, statement: str, **parameters: Any) -> list[dict[str, Any]]:
        """Read where a cluster takes its writes, and so see those of other processes too. Later reads do as well."""
        return self._read(statement, parameters, neo4j.WRITE_ACCESS)

    def write(self, statement: str, *, once: bool = False, **parameters: Any) -> list[dict[str, Any]]:
        """Run one statement in one transaction, and send it again if the connection is lost.

        A connection can be lost after the commit, so a statement that is not safe to repeat needs `once`.
        That leaves a mark on the workspace's node in the same transaction, which a second attempt looks for.
        """
        _log_statement(statement)
        if (held := self._held_writes.get()) is not None:
            held.append((statement, parameters))
            return []
        return self._commit([(statement, parameters)], once)

    @contextmanager
    def one_transaction(self) -> Iterator[None]:
        """Hold back the block's writes, and commit them together when it ends. Its reads do not see them."""
        held: list[_Write] = []
        token = self._held_writes.set(held)
        try:
            yield
        finally:
            self._held_writes.reset(token)
        self._commit(held, once=True)

    def _commit(self, writes: Sequence[_Write], once: bool) -> list[dict[str, Any]]:
        """Run the statements in one transaction, and return the rows of the last."""
        mark = uuid.uuid4().hex
        may_be_committed = False

        def work(session: neo4j.Session) -> list[dict[str, Any]]:
            nonlocal may_be_committed
            with session.begin_transaction() as transaction:
                if once:
                    if may_be_committed and transaction.run(_LAST_WRITE).value() == [mark]:
                        return []
                    transaction.run(_MARK_WRITE, mark=mark).consume()
                rows = []
                for statement, parameters in writes:
                    rows = [dict(row) for row in transaction.run(statement, parameters)]
                may_be_committed = True
            return rows

        self._drop_stale_connections()
        return self._run_with_retries(
            work, neo4j.WRITE_ACCESS, SERVER_RETRY_SECONDS if self.server else ENGINE_RETRY_SECONDS
        )

    def read_untrusted(
        self, statement: str, parameters: Mapping[str, Any], limit: int, stopping: threading.Event | None = None
    ) -> ColumnsAndRows:
        """Run a user's statement as the reader, in a transaction that is never committed."""
        _log_statement(statement)
        seconds = query_seconds()
        stopping, abandoned = stopping or threading.Event(), threading.Event()

        def should_stop() -> bool:
            # Neither database can interrupt one long expression, so the wait has a deadline of its own.
            return stopping.is_set() or abandoned.is_set() or time.monotonic() - started > seconds + QUERY_GRACE_SECONDS

        with self._user_errors():
            driver = self._connect("reader", neo4j.AsyncGraphDatabase.driver)
            bookmarks = neo4j.Bookmarks.from_raw_values(self._bookmarks.get_bookmarks())
            read = StoppableRead(statement, parameters, limit, seconds, self._database, bookmarks)
            started = time.monotonic()
            try:
                if answer := _in_thread(partial(read.run, driver, should_stop)).result():
                    return answer
            except (Neo4jError, DriverError):
                if time.monotonic() - started < seconds:
                    raise
            finally:
                abandoned.set()  # Ctrl-C ends this thread's wait, and must end the read too.
        if stopping.is_set():
            self._end_embedded_query(statement, time.monotonic() - started)
            raise RefusedError("The query was stopped.")
        raise RefusedError(f"The query was stopped at its limit of {seconds:g} seconds.")

    def _end_embedded_query(self, statement: str, seconds_run: float) -> None:
        """End a query on the embedded engine, which unlike Neo4j goes on with it after its connection has closed."""
        running = [] if self.server else self.read("SHOW TRANSACTIONS YIELD *")
        if alike := [row for row in running if row["currentQuery"] == statement]:
            own = min(alike, key=lambda row: abs(row["elapsedTime"].seconds - seconds_run))
            self.read("TERMINATE TRANSACTIONS $ids", ids=[own["transactionId"]])

    def start_in_background(self) -> None:
        """Let the embedded engine start while other work goes on. The first statement reports any failure."""
        _in_thread(self._driver)

    def close(self) -> None:
        """Drop the connections and the lease on the engine. The next statement connects again."""
        with self._connection_lock:
            if self._shared_driver:
                self._shared_driver.close()
            if self._lease:
                self._lease.release()
            self._shared_driver = self._lease = self._engine_state = None
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # the embedded engine's files may be made anew

    def _read(self, statement: str, parameters: dict[str, Any], mode: str) -> list[dict[str, Any]]:
        _log_statement(statement)

        def work(session: neo4j.Session) -> list[dict[str, Any]]:
            return [dict(row) for row in session.run(statement, parameters)]

        if self.server:
            return self._run_with_retries(work, mode, self.read_retry_seconds)
        # Asking after the engine costs as much as a small read, and a read can safely be sent again.
        engine_before = self._engine_state
        try:
            return self._run_with_retries(work, mode, 0)
        except DatabaseError as error:
            self._drop_stale_connections()
            if not isinstance(error, UnreachableError) and engine_before in (None, self._engine_state):
                raise
        return self._run_with_retries(work, mode, 0)

    def _run_with_retries(self, work: Callable[[neo4j.Session], T], mode: str, retry_seconds: float) -> T:
        """Do `work`, and repeat it for `retry_seconds` after a failure that may pass.

        A database is waited for only if it has answered since it was last given up, so a wrong address fails at once.
        The driver's own retries would not do: they have one limit, hold back Ctrl-C, and stop at a lost commit.
        """
        deadline = None
        pause = 0.05
        with self._user_errors(), ExitStack() as waiting:
            while True:
                try:
                    result = self._attempt(work, mode)
                except (Neo4jError, DriverError) as error:
                    if not (isinstance(error, _UNREACHABLE) or error.is_retryable()):
                        raise
                    if deadline is None and retry_seconds and (self._has_answered or _was_lost(error)):
                        deadline = time.monotonic() + retry_seconds
                        report = waiting.enter_context(progress.step("Waiting for the database"))
                    if deadline is None or time.monotonic() > deadline:
                        self._has_answered = False
                        raise
                    report(0)  # work in the background ends here, if it is asked to
                    time.sleep(pause)
                    pause = min(2 * pause, 2)
                else:
                    self._has_answered = True
                    return result

    def _attempt(self, work: Callable[[neo4j.Session], T], mode: str) -> T:
        """Do `work` once, or once more if the database does not know the bookmarks."""
        driver = self._driver()
        # Interrupted within a message, the driver's own clean-up fails, or waits for ever.
        with interrupts.deferring_ctrl_c():
            try:
                with self._session(driver, mode) as session:
                    return work(session)
            except Neo4jError as error:
                if error.code not in _UNKNOWN_BOOKMARK:
                    raise
            # The database was replaced or restored from a backup. Its leader has the latest that there is.
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager()
            with self._session(driver, neo4j.WRITE_ACCESS) as session:
                return work(session)

    def _session(self, driver: neo4j.Driver, mode: str) -> neo4j.Session:
        return driver.session(database=self._database, default_access_mode=mode, bookmark_manager=self._bookmarks)

    @contextmanager
    def _user_errors(self) -> Iterator[None]:
        """Turn the driver's errors into messages for the user."""
        where = self.server.uri if self.server else "the embedded database"
        try:
            yield
        except exceptions.AuthError as error:
            raise DatabaseError(f"{where} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.") from error
        except _UNREACHABLE as error:
            cause = (error.message if isinstance(error, Neo4jError) else str(error)).splitlines()[0].rstrip(":.")
            cause = "the connection was lost" if _was_lost(error) else cause
            raise UnreachableError(f"Cannot reach {where}: {cause}. Nothing loaded is lost.") from error
        except Neo4jError as error:
            if not self.server:
                self.engine.check_disk_space()
            raise RefusedError(f"The database refused the statement: {error.message}") from error
        except DriverError as error:
            raise DatabaseError(f"Cannot use {where}: {error}") from error

    def _drop_stale_connections(self) -> None:
        """Drop the connections to an engine that has been stopped, killed or restarted."""
        with self._connection_lock:
            if self._engine_state and self.engine.running_state() != self._engine_state:
                self.close()

    def _driver(self) -> neo4j.Driver:
        with self._connection_lock:
            self._shared_driver = self._shared_driver or self._connect("root", neo4j.GraphDatabase.driver)
            return self._shared_driver

    def _connect(self, account: Account, new_driver: Callable[..., T]) -> T:
        server = self.server or self._start_engine(account)
        try:
            return new_driver(
                server.uri,
                auth=(server.username, server.password),
                connection_timeout=CONNECT_SECONDS,
                connection_acquisition_timeout=2 * CONNECT_SECONDS,
                notifications_min_severity="OFF" if self.server else None,
            )
        except ValueError as error:
            raise DatabaseError(f"NEO4J_URI is not a valid address: {error}") from error

    def _start_engine(self, account: Account) -> Server:
        """Start the embedded engine unless it runs, and return its address with the account's login."""
        _ = self.workspace.id  # this creates the workspace, and checks its format
        with self._connection_lock:
            self._lease = self._lease or self.engine.lease()
            state = self.engine.start()
            self._engine_state = self._engine_state or state
        return Server(state["uri"], account, state[account], "neo4j")


def _was_lost(error: Exception) -> bool:
    """Return whether a connection had been open. The driver tells that only in its message."""
    return "defunct" in str(error)


def _in_thread(work: Callable[[], T]) -> Future[T]:
    """Start `work` in a thread that, unlike an executor's, never keeps the process from ending."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome


def _log_statement(statement: str) -> None:
    """Append the statement to the file that DEALGRAPH_QUERY_LOG names, if any."""
    if path := os.environ.get("DEALGRAPH_QUERY_LOG"):
        with Path(path).open("a") as log:
            log.write(json.dumps(statement) + "\n")
