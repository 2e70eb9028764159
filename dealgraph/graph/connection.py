"""The one path to the database: Cypher over Bolt, to a Neo4j server or to the embedded engine."""

import json
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import neo4j
from filelock import BaseFileLock
from neo4j.exceptions import AuthError, DriverError, Neo4jError, ServiceUnavailable, SessionExpired

from dealgraph import interrupts
from dealgraph.errors import DatabaseError
from dealgraph.graph.engine import Engine, query_seconds
from dealgraph.workspace import Workspace

T = TypeVar("T")
logging.getLogger("neo4j").addHandler(logging.NullHandler())  # or it prints each failure before it raises it


class RefusedError(DatabaseError):
    """The database is up, and would not run or finish a statement."""


class UnreachableError(DatabaseError):
    """There is no connection, or it was lost."""


@dataclass(frozen=True)
class Server:
    uri: str
    username: str = "neo4j"
    password: str = field(default="", repr=False)
    database: str | None = None

    @classmethod
    def from_environment(cls) -> "Server | None":
        get = os.environ.get
        uri = get("NEO4J_URI")
        if not uri:
            return None
        return cls(uri, get("NEO4J_USERNAME") or "neo4j", get("NEO4J_PASSWORD", ""), get("NEO4J_DATABASE") or None)


class Graph:
    def __init__(self, workspace: Workspace, server: Server | None) -> None:
        self.workspace = workspace
        self.server = server
        self.engine = Engine(workspace.engine)
        self._lease: BaseFileLock | None = None
        self._engine_state: dict[str, Any] | None = None
        self._database = server.database if server else "neo4j"
        self._shared: neo4j.Driver | None = None
        self._connecting = threading.RLock()

    def read(self, statement: str, **parameters: Any) -> list[dict[str, Any]]:
        _log(statement)

        def work(session: neo4j.Session) -> list[dict[str, Any]]:
            return [dict(row) for row in session.run(statement, parameters)]

        # Asking after the engine costs as much as a small read, and a read can safely be sent again.
        engine = self._engine_state
        try:
            return self._session(work)
        except DatabaseError as error:
            self._follow_engine()
            if not isinstance(error, UnreachableError) and (engine is None or engine == self._engine_state):
                raise
        return self._session(work)

    def write(self, statement: str, **parameters: Any) -> list[dict[str, Any]]:
        """Run one statement in one transaction."""
        _log(statement)

        def work(transaction: neo4j.ManagedTransaction) -> list[dict[str, Any]]:
            return [dict(row) for row in transaction.run(statement, parameters)]

        self._follow_engine()
        return self._session(lambda session: session.execute_write(work), writes=True)

    def read_untrusted(
        self, statement: str, parameters: Mapping[str, Any], limit: int
    ) -> tuple[list[str], list[neo4j.Record]]:
        """Run a user's statement as the reader, in a transaction that is never committed."""
        _log(statement)
        with self._explained(), self._connect("reader") as driver:
            session = driver.session(database=self._database, default_access_mode=neo4j.READ_ACCESS)
            seconds, started = query_seconds(), time.monotonic()
            try:
                result = session.begin_transaction(timeout=seconds).run(statement, dict(parameters))
                return list(result.keys()), list(islice(result, limit))
            except (Neo4jError, DriverError) as error:
                if time.monotonic() - started < seconds:
                    raise
                raise RefusedError(f"The query was stopped at its limit of {seconds:g} seconds.") from error
            finally:
                driver.close()  # first: asked to discard the other rows, the embedded engine would compute them all
                with suppress(DriverError):
                    session.close()

    def start_in_background(self) -> None:
        """Let the embedded engine start while other work goes on. The first statement reports any failure."""

        def start() -> None:
            with suppress(DatabaseError, OSError):
                self._driver()

        threading.Thread(target=start, daemon=True).start()

    def close(self) -> None:
        with self._connecting:
            if self._shared:
                self._shared.close()
            if self._lease:
                self._lease.release()
            self._shared = self._lease = self._engine_state = None

    def _session(self, work: Callable[[neo4j.Session], T], *, writes: bool = False) -> T:
        mode = neo4j.WRITE_ACCESS if writes else neo4j.READ_ACCESS
        with self._explained():
            driver = self._driver()
            # Interrupted within a message, the driver's own clean-up fails, or waits for ever.
            with interrupts.deferred(), driver.session(database=self._database, default_access_mode=mode) as session:
                return work(session)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        where = self.server.uri if self.server else "the embedded database"
        try:
            yield
        except AuthError as error:
            raise DatabaseError(f"{where} refused the login. Check NEO4J_USERNAME and NEO4J_PASSWORD.") from error
        except Neo4jError as error:
            if not self.server:
                self.engine.check_room()
            raise RefusedError(f"The database refused the statement: {error.message}") from error
        except (ServiceUnavailable, SessionExpired) as error:
            cause = str(error).splitlines()[0].rstrip(":")
            cause = "the connection was lost" if "defunct" in cause else cause
            raise UnreachableError(f"Cannot reach {where}: {cause}. Nothing loaded is lost.") from error
        except DriverError as error:
            raise DatabaseError(f"Cannot use {where}: {error}") from error

    def _follow_engine(self) -> None:
        """Drop the connections to an engine that has been stopped, killed or restarted."""
        with self._connecting:
            if self._engine_state and self.engine.running() != self._engine_state:
                self.close()

    def _driver(self) -> neo4j.Driver:
        with self._connecting:
            self._shared = self._shared or self._connect("root")
            return self._shared

    def _connect(self, account: str) -> neo4j.Driver:
        server = self.server or self._embedded(account)
        try:
            return neo4j.GraphDatabase.driver(
                server.uri,
                auth=(server.username, server.password),
                connection_timeout=10,
                max_transaction_retry_time=5,
                notifications_min_severity="OFF" if self.server else None,
            )
        except ValueError as error:
            raise DatabaseError(f"NEO4J_URI is not a valid address: {error}") from error

    def _embedded(self, account: str) -> Server:
        _ = self.workspace.id
        with self._connecting:
            self._lease = self._lease or self.engine.lease()
            state = self.engine.start()
            self._engine_state = self._engine_state or state
        return Server(state["uri"], account, state[account], "neo4j")


def _log(statement: str) -> None:
    if path := os.environ.get("DEALGRAPH_QUERY_LOG"):
        with Path(path).open("a") as log:
            log.write(json.dumps(statement) + "\n")
