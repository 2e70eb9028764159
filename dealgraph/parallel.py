"""Maps a function over batches on all cores.

Workers are fresh interpreters fed through pipes. Unlike `multiprocessing`, that never imports the caller's script
again, and needs no helper process that outlives the work.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from queue import SimpleQueue
from typing import TypeVar, cast

from dealgraph.errors import DealGraphError, InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

_START = "import sys; sys.path[:] = sys.argv[1:]; from dealgraph.parallel import _serve; _serve()"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1")

in_worker = False


def cores() -> int:
    """DEALGRAPH_WORKERS, or else the cores that this process may use, a container's quota included."""
    from joblib import cpu_count

    given = os.environ.get("DEALGRAPH_WORKERS", "").strip()
    if given and not (given.isdecimal() and int(given)):
        raise InputError(f"DEALGRAPH_WORKERS must be a whole number above 0, not {given!r}.")
    return int(given or cpu_count())


def map_batches(function: Callable[[Batch], Result], batches: Iterable[Batch]) -> Iterator[Result]:
    """`function` of each batch, in order. Both must pickle. Only a few batches are held at a time.

    A single batch, or a single core, needs no worker.
    """
    batches = iter(batches)
    first = list(islice(batches, cores()))
    if len(first) < 2:
        yield from map(function, chain(first, batches))
        return
    idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
    workers: list[subprocess.Popen[bytes]] = []
    threads = ThreadPoolExecutor(len(first))

    def work(batch: Batch) -> Result:
        worker = idle.get()
        try:
            return cast(Result, _call(worker, function, batch))
        finally:
            idle.put(worker)

    try:
        command = [sys.executable, "-c", _START, *map(str, sys.path)]
        for _ in first:
            pipe = subprocess.PIPE
            workers.append(subprocess.Popen(command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_THREAD))
            idle.put(workers[-1])
        pending: deque[Future[Result]] = deque()
        for batch in chain(first, batches):
            pending.append(threads.submit(work, batch))
            if len(pending) > 2 * len(workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            with suppress(BrokenPipeError), worker:  # closes its pipes and waits for it
                pass


def _call(worker: "subprocess.Popen[bytes]", function: Callable[[Batch], object], batch: Batch) -> object:
    assert worker.stdin
    assert worker.stdout
    try:
        pickle.dump((function, batch), worker.stdin)
        worker.stdin.flush()
        result, error = pickle.load(worker.stdout)
    except (EOFError, OSError, pickle.UnpicklingError) as lost:
        raise DealGraphError("A worker process died, perhaps for want of memory. Try DEALGRAPH_WORKERS=1.") from lost
    if error:
        raise error
    return result


def _serve() -> None:
    global in_worker
    in_worker = True
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not enter the replies
    # Its input ends when the parent does, however that comes about.
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            function, batch = pickle.load(sys.stdin.buffer)
            reply: tuple[object, Exception | None]
            try:
                reply = function(batch), None
            except Exception as error:
                reply = None, error
            pickle.dump(reply, replies)
            replies.flush()
