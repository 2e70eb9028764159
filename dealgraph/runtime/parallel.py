"""This module maps a function over batches on all cores, or on a cluster.

Local workers are fresh interpreters that are fed through pipes. Unlike `multiprocessing`, that never imports the
caller's script again, and needs no helper process. joblib's pool (loky) is not used because its workers outlive a
command that gets `kill -9`. They also share the terminal's process group, so Ctrl-C as they start prints tracebacks.
"""

import math
import os
import pickle
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from queue import SimpleQueue
from subprocess import PIPE, Popen
from typing import Any, TypeVar

from dealgraph.errors import DealGraphError, InputError
from dealgraph.runtime.dask_cluster import DaskCluster, run_batch, unpack_reply

Batch = TypeVar("Batch")
Result = TypeVar("Result")
_Submit = Callable[[Batch], Callable[[], Result]]  # It starts a batch, and returns a function that awaits the result.

_WORKER_CODE = "import sys; sys.path[:] = sys.argv[1:]; from dealgraph.runtime.parallel import _serve; _serve()"
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS"], "1")
_WORKER_DIED = "A worker process died, perhaps for want of memory. Try DEALGRAPH_WORKERS=1."

_cluster: ContextVar[DaskCluster | None] = ContextVar("cluster", default=None)


def cores() -> int:
    """Return DEALGRAPH_WORKERS, or else the number of cores that this process may use."""
    setting = os.environ.get("DEALGRAPH_WORKERS", "").strip()
    if setting and not (setting.isdecimal() and int(setting)):
        raise InputError(f"DEALGRAPH_WORKERS must be a whole number above 0, not {setting!r}.")
    return int(setting or available_cores())


@cache
def available_cores(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """Return the number of cores that this process may run on, or its container's quota if that is less."""
    count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    # Version 2 of cgroups has one file, and version 1 has two. Where there is no quota, they give `max` and -1.
    for names in (["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]):
        with suppress(OSError, ValueError):
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            return min(count, math.ceil(quota / period)) if quota > 0 else count
    return count


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Send the batches of this block to the workers of the Dask scheduler at `address`, if one is given."""
    if address is None:
        yield
        return
    with closing(DaskCluster(address)) as cluster:
        cluster.require_same_version()
        token = _cluster.set(cluster)
        try:
            yield
        finally:
            _cluster.reset(token)


def map_batches(
    function: Callable[[Batch], Result], batches: Iterable[Batch], *, threaded: bool = False
) -> Iterator[Result]:
    """Yield `function` of each batch, in order. Both must pickle. Only a few batches are held at a time.

    A single batch, a single core, or a `threaded` function that uses all cores by itself, needs no local worker.
    """
    if cluster := _cluster.get():
        yield from _results_in_order(partial(cluster.submit, function), batches, cluster.wait_for_workers())
        return
    batches = iter(batches)
    first_batches = [] if threaded else list(islice(batches, cores()))
    if len(first_batches) < 2:
        yield from map(function, chain(first_batches, batches))
        return
    with _worker_pool(function, len(first_batches)) as submit:
        yield from _results_in_order(submit, chain(first_batches, batches), len(first_batches))


def map_consecutive(function: Callable[[Batch], Result], items: Sequence[Batch]) -> Iterator[Result]:
    """Map a threaded function over items, and give each worker of a cluster one share of consecutive items.

    This suits a function that keeps what the next items need too.
    """
    if not (cluster := _cluster.get()):
        return map(function, items)
    count = cluster.wait_for_workers()
    shares = (items[len(items) * worker // count : len(items) * (worker + 1) // count] for worker in range(count))
    return chain.from_iterable(map_batches(partial(_map_to_list, function), filter(None, shares)))


def map_in_threads(function: Callable[[Batch], Result], items: Iterable[Batch]) -> Iterator[Result]:
    """Yield `function` of each item in order, from a thread for each core. Each does its own linear algebra."""
    from threadpoolctl import threadpool_limits  # most commands never need it

    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        yield from pool.map(function, items)


def _map_to_list(function: Callable[[Batch], Result], items: Sequence[Batch]) -> list[Result]:
    return list(map(function, items))


def _results_in_order(submit: _Submit[Batch, Result], batches: Iterable[Batch], workers: int) -> Iterator[Result]:
    """Yield the results in the order of the batches, and keep two batches ahead for each worker."""
    pending: deque[Callable[[], Result]] = deque()
    for batch in batches:
        pending.append(submit(batch))
        if len(pending) > 2 * workers:
            yield pending.popleft()()
    while pending:
        yield pending.popleft()()


@contextmanager
def _worker_pool(function: Callable[[Batch], Result], size: int) -> Iterator[_Submit[Batch, Result]]:
    """Start local workers, yield a function that submits a batch to them, and end them when the block ends."""
    idle: SimpleQueue[Popen[bytes]] = SimpleQueue()
    workers: list[Popen[bytes]] = []
    threads = ThreadPoolExecutor(size)

    def run_on_idle_worker(batch: Batch) -> Any:
        worker = idle.get()
        assert worker.stdin and worker.stdout
        try:
            pickle.dump((function, batch), worker.stdin)
            worker.stdin.flush()
            reply = pickle.load(worker.stdout)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise DealGraphError(_WORKER_DIED) from error
        finally:
            idle.put(worker)
        return unpack_reply(reply)

    try:
        command = [sys.executable, "-c", _WORKER_CODE, *map(str, sys.path)]
        environment = os.environ | _ONE_THREAD
        for _ in range(size):
            # Each has a session of its own, so that Ctrl-C reaches only this process, which then ends them.
            workers.append(Popen(command, stdin=PIPE, stdout=PIPE, env=environment, start_new_session=True))
            idle.put(workers[-1])
        yield lambda batch: threads.submit(run_on_idle_worker, batch).result
    finally:
        for worker in workers:
            worker.kill()
        threads.shutdown(cancel_futures=True)
        for worker in workers:
            with suppress(BrokenPipeError), worker:  # This closes its pipes and waits for it.
                pass


def allow_torch() -> None:
    """Let this process import torch, which a local worker otherwise hides from libraries."""
    if "torch" in sys.modules and sys.modules["torch"] is None:
        del sys.modules["torch"]


def _serve() -> None:
    """Answer the batches on standard input until it ends, as it does however the parent process ends."""
    # spaCy imports torch wherever it finds it, which would cost each worker two seconds and 400 MB.
    # Work that needs torch calls `allow_torch`.
    sys.modules.setdefault("torch", None)  # type: ignore[arg-type]
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a library prints must not enter the replies.
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            pickle.dump(run_batch(*pickle.load(sys.stdin.buffer)), replies)
            replies.flush()
