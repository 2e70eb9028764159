"""A scheduled refresh loads what is new, runs the jobs, and records the watched lists."""

import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from dealgraph.graph import versioning
from dealgraph.graph.connection import Graph, Server
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.loading.recorder import CHANGED_STATUSES
from dealgraph.ingest.pipeline import ingest_paths
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.jobs import refresh, remote_sources
from dealgraph.jobs.refresh_log import StepResult
from dealgraph.jobs.scheduler.service import SourcesToLoad
from dealgraph.jobs.scheduler.watched_folders import file_signature
from dealgraph.jobs.watch.list_records import record_watched_lists
from dealgraph.workspace.folder import Workspace


def scheduled_refresh(
    home: Path, server: Server | None, order: SourcesToLoad, skipped: set[str]
) -> Iterator[str | StepResult]:
    """Yield each step's name as it begins, and then its result. The supervisor runs this in a process of its own."""
    with closing(Graph(Workspace(home), server)) as graph, graph.workspace.writing():
        versioning.claim(graph)
        if (order.files or order.feeds or order.presets) and "ingest" not in skipped:
            yield "ingest"
            yield _ingest(graph, order)
        if _files_written_since(order) or not Ledger.open(graph.workspace).sources:
            return
        jobs = [name for name in refresh.in_working_order([]) if name not in skipped]
        outcomes = refresh.refresh_jobs(graph, jobs, None, overlap=False)  # so that a crash or a timeout is one job's
        for name in jobs:
            yield name
            yield next(outcomes).as_step()
        context = refresh.prepare_lists(graph)
        if not graph.workspace.watchlist.read():
            record_watched_lists(context)  # It still notes which facts the runs have read.
        elif "watchlist" not in skipped:
            yield "watchlist"
            started = time.perf_counter()
            status = "recorded" if record_watched_lists(context) else "unchanged"
            yield StepResult("watchlist", status, round(time.perf_counter() - started, 2))


def _files_written_since(order: SourcesToLoad) -> list[str]:
    """Return the files that have changed since they were listed. No scores are published until they settle."""
    return [path for path, ordered in order.files.items() if file_signature(path) not in (ordered, None)]


def _ingest(graph: Graph, order: SourcesToLoad) -> StepResult:
    started = time.perf_counter()
    unsettled = _files_written_since(order)
    locations = [*(path for path in order.files if path not in unsettled), *order.feeds]
    presets = remote_sources.due_presets(graph.workspace, order.presets)
    with remote_sources.sources_to_load(graph.workspace, locations, presets) as sources:
        # A file that was only touched or copied keeps its reading until the user loads it again.
        loaded = ingest_paths(graph, sources, ReadOptions(), reread=False)
    remote_sources.record_loaded_presets(graph.workspace, presets, loaded)
    changed = [row for row in loaded.rows if row["status"] in CHANGED_STATUSES]
    notes = [
        *loaded.errors,
        *(f"{row['source']}: {row['loaded']:,} rows of {row['kind']}." for row in changed),
        *loaded.notes,
        *(f"{path} is still being written, so the jobs wait for it." for path in _files_written_since(order)),
    ]
    status = "failed" if loaded.errors else "loaded" if changed else "unchanged"
    return StepResult("ingest", status, round(time.perf_counter() - started, 2), notes, len(loaded.errors))
