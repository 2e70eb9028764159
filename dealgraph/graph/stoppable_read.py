"""This module runs one statement on a connection of its own, which another thread can ask it to drop at any time.

It uses the asynchronous driver, which can cancel work. The other driver's connections belong to one thread alone.
"""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import neo4j

ColumnsAndRows = tuple[list[str], Sequence[Mapping[str, Any]]]
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class StoppableRead:
    """This is a statement whose first `limit` rows are read in a transaction that is never committed."""

    statement: str
    parameters: Mapping[str, Any]
    limit: int
    timeout_seconds: float
    database: str | None
    bookmarks: neo4j.Bookmarks

    def run(self, driver: neo4j.AsyncDriver, should_stop: Callable[[], bool]) -> ColumnsAndRows | None:
        """Return the answer, or None once `should_stop` is true. The calling thread must have no event loop."""
        return asyncio.run(self._read_until(driver, should_stop))

    async def _read_until(self, driver: neo4j.AsyncDriver, should_stop: Callable[[], bool]) -> ColumnsAndRows | None:
        async with driver:
            reading = asyncio.create_task(self._read(driver))
            while not reading.done():
                if should_stop():
                    reading.cancel()
                await asyncio.wait([reading], timeout=_POLL_SECONDS)
            return None if reading.cancelled() else reading.result()

    async def _read(self, driver: neo4j.AsyncDriver) -> ColumnsAndRows:
        """Return the columns and rows. The answer to EXPLAIN is its plan, with a row for each step."""
        session = driver.session(
            database=self.database, default_access_mode=neo4j.READ_ACCESS, bookmarks=self.bookmarks
        )
        try:
            transaction = await session.begin_transaction(timeout=self.timeout_seconds)
            result = await transaction.run(self.statement, dict(self.parameters))
            columns, records = list(result.keys()), await result.fetch(self.limit)
            if not records and (plan := (await result.consume()).plan):
                return ["plan"], [{"plan": line} for line in _plan_lines(plan)]
            return columns, records
        finally:
            session.cancel()  # Asked to discard the other rows, the embedded engine would compute them all.


def _plan_lines(plan: Mapping[str, Any], depth: int = 0) -> Iterator[str]:
    """Yield a line for each step of a plan. The embedded engine gives its whole plan as one text."""
    arguments = plan.get("args", {})
    if not plan.get("children") and (text := arguments.get("string-representation")):
        yield from filter(str.strip, text.splitlines())
        return
    yield f"{'  ' * depth}{plan['operatorType'].partition('@')[0]} {arguments.get('Details', '')}".rstrip()
    for child in plan.get("children", ()):
        yield from _plan_lines(child, depth + 1)
