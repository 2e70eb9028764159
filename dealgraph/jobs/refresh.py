"""A refresh runs the jobs whose inputs have changed, and publishes each."""

import time
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from functools import partial

from dealgraph.errors import InputError
from dealgraph.graph import run_files
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run, RunIndex
from dealgraph.graph.snapshot import FactTables
from dealgraph.ingest import sync
from dealgraph.ingest.ledger.manifest import Ledger, Source
from dealgraph.jobs import descriptions, hawkes, lightgcn, mass, network, outlook, price_job, ranker_job
from dealgraph.jobs.fact_changes import CompanyDigests
from dealgraph.jobs.job import Job
from dealgraph.jobs.job_runs import JobRunner, PreparedRun
from dealgraph.jobs.published.company_summaries import company_summaries
from dealgraph.jobs.read_context import ReadContext
from dealgraph.jobs.refresh_log import StepResult
from dealgraph.runtime import background
from dealgraph.runtime.memory import release_freed_memory

_JOB_MODULES = (mass, lightgcn, hawkes, network, outlook, descriptions, price_job, ranker_job)
JOBS: dict[str, Job] = {module.JOB.name: module.JOB for module in _JOB_MODULES}
# These run first. They give the first lists, and their many scores are written while the other jobs run.
_FIRST_JOBS = ("mass", "prices", "deals")


@dataclass(frozen=True)
class JobOutcome:
    """An outcome says what a refresh did about one job."""

    job: str
    as_of: date | None
    status: str  # published, updated, unchanged, no data or failed
    seconds: float = 0
    notes: Sequence[str] = field(default_factory=list)

    def as_step(self) -> StepResult:
        return StepResult(self.job, self.status, self.seconds, self.notes)


def in_working_order(names: Sequence[str]) -> list[str]:
    """Return the named jobs, or all, in the order in which a refresh runs them."""
    if unknown := [name for name in names if name not in JOBS]:
        raise InputError(f"There is no job {unknown[0]!r}. The jobs are: {', '.join(JOBS)}.")
    return sorted((name for name in JOBS if not names or name in names), key=lambda name: name not in _FIRST_JOBS)


def refresh_jobs(
    graph: Graph, names: Sequence[str], as_of: date | None, *, retrain: bool = False, overlap: bool = True
) -> Generator[JobOutcome, None, None]:
    """Run the named jobs, or all, and yield each one's outcome once it is published.

    With `retrain`, no job scores new facts with its standing model. With `overlap`, the next job runs while the last
    one's scores are written. Without it, a job starts only when its outcome is asked for.
    """
    names = in_working_order(names)
    with (
        graph.workspace.writing(),
        run_files.deleting_unpublished(graph.workspace),
        background.worker() as in_background,
    ):
        ledger = Ledger.open(graph.workspace)
        sync.bring_up_to_date(graph, ledger)
        digests = CompanyDigests(FactTables(graph).as_of(as_of))
        for run in filter(None, map(RunIndex.read(graph.workspace).current_run, names)):
            in_background(partial(_check_files_ahead, graph, run))
        publishing: deque[Future[JobOutcome]] = deque()
        for name in names:
            started = time.perf_counter()
            prepared = JobRunner(graph, ledger, JOBS[name], digests, retrain).prepare()
            publishing.append(in_background(partial(_publish, name, prepared, time.perf_counter() - started)))
            if prepared.status == "published":
                release_freed_memory()
            while publishing and (publishing[0].done() or not overlap or name == names[-1]):
                yield publishing.popleft().result()


def _check_files_ahead(graph: Graph, run: Run) -> None:
    """Work out the checksums of a run's files, so that its job finds them done. That job reports any trouble."""
    with suppress(OSError):
        run_files.damage(graph.workspace, run)


def _publish(job: str, prepared: PreparedRun, seconds_to_prepare: float) -> JobOutcome:
    started = time.perf_counter()
    prepared.publish()
    seconds = round(seconds_to_prepare + time.perf_counter() - started, 2)
    return JobOutcome(job, prepared.as_of, prepared.status, seconds, list(prepared.notes))


def prepare_lists(graph: Graph) -> ReadContext:
    """Fill the cache that lists draw on after a refresh, so that the first list is as quick as the next."""
    context = ReadContext.open(graph)
    if job := context.best_job(["deals", "mass"]):
        company_summaries(context, context.current_runs[job].cut)
    return context


def run_again(graph: Graph, outdated: Sequence[Run]) -> list[str]:
    """Train these runs again, each for its own date, and return notes. Each answers until its successor is whole."""
    run_files.delete_unpublished(graph.workspace)
    jobs_by_cut: dict[date | None, list[str]] = {}
    for run in reversed(outdated):  # so that the date last asked for comes last again
        jobs_by_cut.setdefault(run.cut, []).append(run.job)
    outcomes = (each for cut, jobs in jobs_by_cut.items() for each in refresh_jobs(graph, jobs, cut, retrain=True))
    return [f"Ran {outcome.job} again: {outcome.status}." for outcome in outcomes if outcome.status != "unchanged"]


def has_read(run: Run, source: Source) -> bool:
    """Return whether a run was made while the source was loaded, by a job that reads its kind of rows."""
    names = {version.name_when_current for version in source.versions}
    return JOBS[run.job].reads_kind(source.kind) and not names.isdisjoint(run.sources)
