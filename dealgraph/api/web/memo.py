"""Answers already given, kept for as long as the graph shows the same edition."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from starlette.concurrency import run_in_threadpool

from dealgraph.api.answer import Answer
from dealgraph.graph import edition
from dealgraph.graph.connection import Graph

ROWS_KEPT = 100_000


class Memo:
    """Used from the event loop alone, so it needs no locks of threads."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._state: Hashable = None
        self._whole = False
        self._read_at = 0.0
        self._reading = asyncio.Lock()
        self._answers: OrderedDict[Hashable, Answer] = OrderedDict()
        self._coming: dict[Hashable, asyncio.Future[Answer]] = {}
        self._rows = 0

    async def answer(self, question: Hashable, work: Callable[[], Answer]) -> Answer:
        """Clients that ask the same thing at once share one answer."""
        state = await self._current()
        key = state, question
        if key in self._answers:
            self._answers.move_to_end(key)
            return self._answers[key]
        if key not in self._coming:
            self._coming[key] = asyncio.ensure_future(self._keep(key, work))
        return await asyncio.shield(self._coming[key])

    async def _keep(self, key: tuple[Hashable, Hashable], work: Callable[[], Answer]) -> Answer:
        try:
            answer = await run_in_threadpool(work)
        finally:
            del self._coming[key]
        if key[0] == self._state and self._whole:
            self._answers[key] = answer
            self._rows += _size(answer)
            while self._rows > ROWS_KEPT:
                self._rows -= _size(self._answers.popitem(last=False)[1])
        return answer

    async def _current(self) -> Hashable:
        """Read after this request came, so never out of date; requests that wait together share one reading."""
        asked = time.perf_counter()
        async with self._reading:
            if self._read_at <= asked:
                started = time.perf_counter()
                now, files = await asyncio.to_thread(self._read)  # not the answers' threads, which may all be busy
                self._read_at, self._whole = started, now.whole
                # While facts are being written, the answers from before still stand.
                if now.whole and (now, files) != self._state:
                    self._state, self._rows = (now, files), 0
                    self._answers.clear()
        return self._state

    def _read(self) -> tuple[edition.Edition, Hashable]:
        home = self._graph.workspace.home
        files = [home / name for name in ("ledger/manifest.json", "runs/index.json", "backtests", "dealgraph.toml")]
        return edition.read(self._graph), tuple(path.exists() and path.stat().st_mtime_ns for path in files)


def _size(answer: Answer) -> int:
    return 10 + sum(1 + len(row.get("timeline", ())) for row in answer.rows)
