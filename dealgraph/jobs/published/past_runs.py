"""A question with `--as-of` is answered from the runs that the workspace has stored for that day."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from functools import cached_property

from dealgraph.arguments import as_date
from dealgraph.errors import MissingDataError
from dealgraph.formatting import listing
from dealgraph.graph.runs import Run
from dealgraph.ingest.identity.directory import CompanyDirectory
from dealgraph.jobs.read_context import ReadContext

_DATES_NAMED = 8
_CACHE_KEY = "the past context last asked for"


class PastContext(ReadContext):
    """In this context, each job's current run is the latest that it has stored for a day or before."""

    def __init__(self, present: ReadContext, day: date) -> None:
        super().__init__(present.graph, present.version)
        self._present = present.weak_proxy
        self.day = day

    @cached_property
    def directory(self) -> CompanyDirectory:
        return self._present.directory

    @cached_property
    def _stored_runs(self) -> list[Run]:
        """Return every run in order of date. Of those for one date, the last made comes last."""
        last_made_last = [*reversed(self._present.run_index.past), *self._present.current_runs.values()]
        return sorted(last_made_last, key=lambda run: run.as_of)

    @cached_property
    def current_runs(self) -> dict[str, Run]:
        """Return the chosen runs by job. A replaced run that was live is now a run as of its own day."""
        chosen = {run.job: run for run in self._stored_runs if run.as_of <= self.day}
        return {job: replace(run, live=False) if self._is_past(run) else run for job, run in chosen.items()}

    def _is_past(self, run: Run) -> bool:
        return run.id not in self.version.current_run_ids

    def run(self, job: str) -> Run:
        if job not in self.current_runs:
            raise self._nothing_stored([job])
        return super().run(job)

    def best_job(self, jobs: Sequence[str]) -> str:
        """Return the first of `jobs` that has a run for the latest date."""
        if not (stored := [job for job in jobs if job in self.current_runs]):
            raise self._nothing_stored(jobs)
        return max(stored, key=lambda job: self.current_runs[job].as_of)

    def _nothing_stored(self, jobs: Sequence[str]) -> MissingDataError:
        dates = list(dict.fromkeys(str(run.as_of) for run in self._stored_runs if run.job in jobs))
        others = f" There are runs as of {listing(dates, _DATES_NAMED)}." if dates else ""
        remedy = f"`dealgraph refresh --as-of {self.day}` makes one."
        return MissingDataError(f"No run that answers this is stored for {self.day} or before.{others} {remedy}")

    def is_stale(self, run: Run) -> bool:
        """Return False for a past run, which no refresh updates."""
        return not self._is_past(run) and super().is_stale(run)

    def notes(self, run: Run) -> list[str]:
        if run.as_of == self.day:
            return super().notes(run)
        return [f"No run is stored for {self.day}, so this is the one before it, of {run.as_of}.", *super().notes(run)]


def context_as_of(context: ReadContext, as_of: date | str | None) -> ReadContext:
    """Return the context in which to answer for a day, or with None for the current runs."""
    if as_of is None:
        return context
    day = as_date(as_of, "--as-of")
    # Only the last one is kept, since each holds models of its own in memory.
    past: PastContext | None = context.cache.get(_CACHE_KEY)
    if past is None or past.day != day:
        past = context.cache[_CACHE_KEY] = PastContext(context, day)
    return past
