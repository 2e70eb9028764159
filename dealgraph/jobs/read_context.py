"""A read context is what answers are made from. It owns every in-process cache of a workspace's data."""

import threading
import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import cached_property, wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast

from dealgraph.errors import DamageError, MissingDataError
from dealgraph.graph import run_files, runs, table_cache
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run, RunIndex, RunYear
from dealgraph.graph.schema import COMPANY
from dealgraph.graph.versioning import GraphVersion
from dealgraph.ingest import sync
from dealgraph.ingest.identity.directory import DIRECTORY_COLUMNS, CompanyDirectory

P = ParamSpec("P")
Value = TypeVar("Value")


class ReadContext:
    """A context holds what answers read from one version of the graph, so nothing in it is checked for freshness.

    When the graph changes, the context is dropped as a whole. `api.consistent_reads` sees to that.
    """

    def __init__(self, graph: Graph, version: GraphVersion) -> None:
        self.graph = graph
        self.workspace = graph.workspace
        self.version = version
        # The graph changed while this was being read. It may come back to the same version, as after `rebuild`.
        self.is_spoiled = False
        self.cache: dict[Hashable, Any] = {}  # filled by functions marked `cached_in_context`
        self.cache_locks: dict[Hashable, threading.RLock] = {}
        # A cached value refers back by this. A cycle would keep a replaced context's tables until the next collection.
        self.weak_proxy: ReadContext = weakref.proxy(self)

    @classmethod
    def open(cls, graph: Graph) -> "ReadContext":
        """Return a context for the graph as it is now, once any interrupted update is finished."""
        return cls(graph, sync.finish_interrupted_update(graph))

    @cached_property
    def directory(self) -> CompanyDirectory:
        companies = table_cache.read(self.graph, self.version, COMPANY, DIRECTORY_COLUMNS)
        # A rebuild may have emptied the graph for a moment, and ended before the version is read again.
        self.is_spoiled |= companies.height != self.version.counts.get(COMPANY.name, companies.height)
        return CompanyDirectory(companies)

    @cached_property
    def run_index(self) -> RunIndex:
        return RunIndex.read(self.workspace)

    @cached_property
    def current_runs(self) -> dict[str, Run]:
        """Return the runs whose scores this version shows, by job. During a publication, the index is a step ahead."""
        shown_ids = self.version.current_run_ids
        shown = [run for run in self.run_index.all if run.id in shown_ids]
        if len(shown) < len(shown_ids):
            shown = runs.read_published(self.graph)
        return {run.job: run for run in shown}

    def run(self, job: str) -> Run:
        """Return a job's current run, or raise an error that says how to make one."""
        if job not in self.current_runs:
            raise MissingDataError(f"The {job} job has published no scores. Run `dealgraph refresh {job}`.")
        # A graph that was filled from a damaged file lacks its scores, and would seem to have none.
        self._require_intact(self.current_runs[job], thorough=False)
        return self.current_runs[job]

    def best_job(self, jobs: Sequence[str]) -> str | None:
        """Return the first of `jobs` with a run for the date last asked for. One that had no data keeps an old run."""
        published = [job for job in jobs if job in self.current_runs]
        latest = next((run.job for run in self.run_index.current if run.job in published), None)
        same_date = (job for job in published if self.current_runs[job].cut == self.current_runs[latest or job].cut)
        return next(same_date, None)

    def has_files(self, run: Run | RunYear) -> bool:
        """Return False in a workspace that only reads another's graph."""
        return self.version.owner == self.workspace.id or run_files.folder(self.workspace, run.id).exists()

    def has_model(self, run: Run) -> bool:
        """Return whether the run's fitted model is at hand. An older past run has kept only its scores."""
        if run.id in self.version.current_run_ids:
            return self.has_files(run)
        return run_files.has_model(self.workspace, run)

    def require_intact_runs(self) -> None:
        """Raise an error that names a damaged file of a current run, if there is one."""
        for run in self.current_runs.values():
            self._require_intact(run, thorough=True)

    def _require_intact(self, run: Run, *, thorough: bool) -> None:
        if self.has_files(run) and (damage := run_files.damage(self.workspace, run, thorough=thorough)):
            raise DamageError(str(damage[0]))

    def status_notes(self, run: Run) -> list[str]:
        """Return the run's own notes if `status` gives them too, which it does for a current run."""
        return run.notes if run.id in self.version.current_run_ids else []

    def is_stale(self, run: Run) -> bool:
        """Return whether the tables that the run read have changed since."""
        return self.version.fingerprint_tables(run.reads) != run.inputs

    def notes(self, run: Run) -> list[str]:
        """Return what a reader of the run's scores should know."""
        notes = list(run.notes)
        if run.has_newer_facts:
            notes.append(f"The model was trained on {run.trained_on}. The few facts since then have not changed it.")
        if self.is_stale(run):
            notes.append("The data has changed since these scores. `dealgraph refresh` updates them.")
        return notes


def cached_in_context(
    function: Callable[Concatenate[ReadContext, P], Value],
) -> Callable[Concatenate[ReadContext, P], Value]:
    """Compute a function once for each context and arguments. The arguments must be hashable."""

    @wraps(function)
    def cached(context: ReadContext, /, *args: P.args, **kwargs: P.kwargs) -> Value:
        key = (function, args, *kwargs.items())
        if key not in context.cache:
            # Threads that ask together wait for the first, since each would otherwise hold a copy of its own.
            with context.cache_locks.setdefault(key, threading.RLock()):
                if key not in context.cache:
                    context.cache[key] = function(context, *args, **kwargs)
        return cast(Value, context.cache[key])

    return cached
