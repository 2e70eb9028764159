"""What the benchmarks share: the data, timing, peak memory in a process of its own, and printing."""

import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from subprocess import PIPE

import numpy as np
import polars as pl
import psutil
from scipy.sparse import csr_array

PROGRAM = Path(sys.executable).parent / "dealgraph"
DATA = Path(os.environ.get("DEALGRAPH_DATA") or Path(__file__).parents[2] / "shared/data")
ALL_SOURCES = ("crunchbase-2015", "financials", "patents/lens-drones.csv.gz", "news/newswire-mentions.csv.gz")


def timed(work, repeats=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def seconds(*command, repeats=5):
    return timed(partial(subprocess.run, command, check=True, capture_output=True), repeats)[0]


def command(home, *arguments):
    """Run it as a user does, on a running engine. Return its seconds, its and the engine's peak MB, and its rows."""
    from dealgraph.graph.engine.control import Engine  # here, so that a peer's memory does not count dealgraph's
    from dealgraph.workspace.folder import Workspace

    program = [PROGRAM, "--home", home]
    subprocess.run([*program, "cypher", "RETURN 1"], check=True, capture_output=True)
    engine = Engine(Workspace(Path(home)).engine).running_state()
    with subprocess.Popen([*program, *arguments, "--format", "json"], stdout=PIPE, stderr=PIPE) as process:
        both = [psutil.Process(pid) for pid in (process.pid, engine["pid"])]
        (taken, (rows, messages)), peak = with_peak(partial(timed, process.communicate), both)
    assert process.returncode == 0, messages
    return taken, peak, json.loads(rows)


@contextmanager
def serving(home):
    """Yields the server's port and process."""
    command = [PROGRAM, "serve", "--home", home, "--port", "0", "--no-schedule"]
    with subprocess.Popen(command, stderr=PIPE, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stderr if (found := re.search(r"127.0.0.1:(\d+)", line)))
            yield port, psutil.Process(server.pid)
        finally:
            server.terminate()


def with_peak(work, processes=None):
    """The result, and the most memory that `processes` (or this one) held meanwhile, in MB, libraries included."""
    processes, done, peaks = processes or [psutil.Process()], threading.Event(), []

    def held():
        with suppress(psutil.NoSuchProcess):
            return sum(process.memory_info().rss for process in processes)
        return 0

    def watch():
        while not done.wait(0.02):
            peaks.append(held())

    threading.Thread(target=watch, daemon=True).start()
    result = work()
    done.set()
    return result, max([*peaks, held()]) / 1e6


def apart(function, *arguments):
    """Run it in a new process, so that no contestant inherits another's memory or warm caches."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def study():
    """The patent study's portfolios, at the authors' shape: firms with no patents in 2000 are empty rows."""
    rows = pl.read_csv(DATA / "patent-study/portfolios.csv.gz")
    cells = tuple(rows[name].str.extract(r"(\d+)").cast(pl.Int32).to_numpy() for name in ("company", "technology"))
    return csr_array((rows["weight"].to_numpy(), cells), shape=(8737, 7456))


def grown(firms):
    """More firms like the study's: its rows, drawn at random, with new weights and 30% other technologies."""
    matrix, random = study(), np.random.default_rng(0)
    rows = matrix[random.choice(np.flatnonzero(np.diff(matrix.indptr)), firms)].tocoo()
    columns = np.where(random.random(rows.nnz) < 0.3, random.choice(matrix.indices, rows.nnz), rows.col)
    return csr_array((rows.data * random.lognormal(0, 0.5, rows.nnz), (rows.row, columns)), shape=rows.shape)


def report(title, rows):
    with pl.Config(tbl_formatting="MARKDOWN", tbl_hide_dataframe_shape=True, tbl_hide_column_data_types=True):
        pl.Config(float_precision=3, tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=60, tbl_width_chars=-1)
        print(f"\n{title}\n\n{pl.DataFrame(rows, infer_schema_length=None)}", flush=True)
