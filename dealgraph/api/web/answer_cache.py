"""The server gives a repeated question the answer that the read context already holds."""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from anyio import to_thread

from dealgraph.answer import Answer
from dealgraph.api.consistent_reads import ConsistentReader
from dealgraph.graph.versioning import GraphVersion
from dealgraph.jobs.read_context import ReadContext, cached_in_context

ROWS_KEPT = 100_000


class RecentAnswers(OrderedDict[Hashable, Answer]):
    """This holds a context's answers up to a total of `ROWS_KEPT` rows, the least recently used first."""

    _rows_held = 0

    def add(self, key: Hashable, answer: Answer) -> None:
        self[key] = answer
        self._rows_held += _size_in_rows(answer)
        while self._rows_held > ROWS_KEPT:
            self._rows_held -= _size_in_rows(self.popitem(last=False)[1])


def _size_in_rows(answer: Answer) -> int:
    return 10 + sum(1 + len(row.get("timeline", ())) for row in answer.rows)


@cached_in_context
def _recent_answers(context: ReadContext) -> RecentAnswers:
    return RecentAnswers()


class CachingReader:
    """This reader shares work among clients. Only the event loop uses it, so the recent answers need no lock."""

    def __init__(self, reader: ConsistentReader) -> None:
        self._reader = reader
        self._pending: dict[Hashable, asyncio.Future[Answer]] = {}
        self._version_lock = asyncio.Lock()
        self._version = GraphVersion()
        self._version_read_at = 0.0

    async def read(self, key: Hashable, question: Callable[[ReadContext], Answer]) -> Answer:
        """Return the answer to a question, which `key` identifies. Clients that ask it at once share one answer."""
        if (context := self._reader.context) and key in _recent_answers(context):
            latest, recent = await self._latest_version(), _recent_answers(context)
            # While facts are being written, the answers from before still stand.
            if key in recent and (latest.cache_key == context.version.cache_key or not latest.has_whole_facts):
                recent.move_to_end(key)
                return recent[key]
        if key not in self._pending:
            self._pending[key] = asyncio.ensure_future(self._read_and_keep(key, question))
        return await asyncio.shield(self._pending[key])

    async def _latest_version(self) -> GraphVersion:
        """Return the graph's version. Requests that wait together share one thread's check, begun after they came."""
        asked_at = time.perf_counter()
        async with self._version_lock:
            if self._version_read_at <= asked_at:
                read_at = time.perf_counter()
                self._version = await asyncio.to_thread(self._reader.latest_version)  # the answers' threads may be busy
                self._version_read_at = read_at
            return self._version

    async def _read_and_keep(self, key: Hashable, question: Callable[[ReadContext], Answer]) -> Answer:
        try:
            answer, context = await to_thread.run_sync(self._reader.read_with_context, question)
        finally:
            del self._pending[key]
        if context.version.has_whole_facts and key not in _recent_answers(context):
            _recent_answers(context).add(key, answer)
        return answer
