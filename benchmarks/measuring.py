"""What the benchmarks share: the data, timing, peak memory in a process of its own, and printing."""

import multiprocessing
import os
import statistics
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from scipy.sparse import csr_array

DATA = Path(os.environ.get("DEALGRAPH_DATA") or Path(__file__).parents[2] / "shared/data")


def timed(work, repeats=1):
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - started)
    return statistics.median(seconds), result


def with_peak(work, also=()):
    """The result, and the most memory that this process and `also` held meanwhile, in MB, libraries included."""
    processes, done, peaks = [psutil.Process(pid) for pid in (None, *also)], threading.Event(), []

    def held():
        return sum(process.memory_info().rss for process in processes)

    def watch():
        while not done.wait(0.005):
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
        pl.Config(float_precision=3, tbl_rows=-1, tbl_cols=-1, fmt_str_lengths=60, tbl_width_chars=200)
        print(f"\n{title}\n\n{pl.DataFrame(rows)}", flush=True)
