"""This module runs pieces of work one after another in a thread, beside the work of the caller."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

from dealgraph.runtime import progress


@contextmanager
def worker() -> Iterator[Callable[[Callable[[], Any]], Future[Any]]]:
    """Yield a function that queues a piece of work. No work outlives the block.

    If a piece fails, those after it are not begun. If the block is interrupted, the piece under way ends where it next
    reports progress. After any other error in the block, the queued work is finished first.
    """
    stopping = threading.Event()

    def stop_if_asked() -> None:
        if stopping.is_set():
            raise CancelledError

    def run(work: Callable[[], Any]) -> Any:
        stop_if_asked()
        try:
            with progress.checking(stop_if_asked):
                return work()
        except BaseException:
            stopping.set()
            raise

    with ThreadPoolExecutor(1) as pool:
        try:
            yield lambda work: pool.submit(copy_context().run, run, work)
        except (KeyboardInterrupt, SystemExit, GeneratorExit):
            stopping.set()
            raise
