"""This module makes one job's next run, with no more work than the change calls for, and then publishes it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property, partial
from operator import call
from pathlib import Path

import polars as pl

from dealgraph.errors import FitError, MissingDataError
from dealgraph.graph import run_files, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.runs import Run, RunIndex, RunYear
from dealgraph.graph.schema import GraphTables
from dealgraph.graph.snapshot import TABLE_ELEMENTS, Snapshot
from dealgraph.graph.write import publication
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.jobs.fact_changes import CompanyDigests, FactChanges
from dealgraph.jobs.inputs.source_coverage import end_of_coverage
from dealgraph.jobs.job import Job, JobResult, JobSettings, YearResult
from dealgraph.jobs.standing_run import LONGEST_USE, StandingRun, TrainingNeededError
from dealgraph.jobs.word_vectors import missing_model_notes
from dealgraph.runtime import parallel, progress
from dealgraph.settings import load_settings
from dealgraph.workspace import checksums
from dealgraph.workspace.atomic_files import fingerprint

LONG_SILENCE = timedelta(days=400)
_SILENT_SOURCES_NAMED = 3


@dataclass(frozen=True)
class PreparedRun:
    """This says what a job has come to. Its files are saved, and `publish` writes what the graph still lacks."""

    as_of: date | None
    status: str
    notes: Sequence[str] = ()
    publish: Callable[[], None] = lambda: None


@dataclass(frozen=True)
class JobRunner:
    """A runner takes one job from its current run to the one for a snapshot. The caller holds the write lock."""

    graph: Graph
    ledger: Ledger
    job: Job
    digests: CompanyDigests
    retrain: bool

    @property
    def _snapshot(self) -> Snapshot:
        return self.digests.snapshot

    @cached_property
    def _settings(self) -> JobSettings:
        return self.job.settings(self.graph.workspace)

    @cached_property
    def _index(self) -> RunIndex:
        return RunIndex.read(self.graph.workspace)

    @property
    def _current(self) -> Run | None:
        return self._index.current_run(self.job.name)

    @cached_property
    def _fresh_run(self) -> Run:
        """Describe a run that is trained now, but for what only its work can tell, such as its date and notes."""
        job, settings = self.job, self._settings
        reads = [element.name for table in job.reads for element in TABLE_ELEMENTS[table]]
        inputs = versioning.read(self.graph).fingerprint_tables(reads)
        # The id follows from all that decides the scores, so equal work is never done twice.
        run_id = f"{job.name}-{fingerprint([job.version, settings, self._snapshot.cut, inputs])}"
        return Run(
            id=run_id,
            job=job.name,
            as_of=date.min,
            live=self._snapshot.live,
            reads=reads,
            inputs=inputs,
            source_versions={source.name: [each.version for each in source.versions] for source in self.ledger.sources},
            notes=[],
            graph_id=run_id,
            config_fingerprint=fingerprint([job.version, settings]),
            trained_on=date.today(),
        )

    @property
    def _deals_end(self) -> date | None:
        """Return the day from which the job's forecasts start, or None if it reads no deals or there are none."""
        has_deals = "deals" in self.job.reads and self._snapshot.table("deals").height
        return end_of_coverage(self._snapshot) if has_deals else None

    def prepare(self) -> PreparedRun:
        """Do the job's work, if there is any."""
        current = self._reusable_run()
        if current and current.inputs == self._fresh_run.inputs:
            return PreparedRun(current.as_of, "unchanged")
        try:
            with progress.step(f"Running {self.job.name}"):
                if current and (standing := self._standing_run(current)):
                    with suppress(TrainingNeededError):
                        return self._update(standing)
                return self._train()
        except (MissingDataError, FitError) as error:
            return self._without_run(error)

    def _reusable_run(self) -> Run | None:
        """Return the current run if it is intact, and either its model may stand or training would repeat it."""
        current = self._current
        if not current or not (self._model_may_stand(current) or current.id == self._fresh_run.id):
            return None
        return None if run_files.damage(self.graph.workspace, current) else current

    def _model_may_stand(self, current: Run) -> bool:
        """Return whether this refresh asks for a run like the current one: live, and with the same settings."""
        fresh = self._fresh_run
        has_same_config = current.config_fingerprint == fresh.config_fingerprint
        return not self.retrain and current.live and fresh.live and has_same_config

    def _has_read_what_is_gone(self, current: Run) -> bool:
        loaded = self._fresh_run.source_versions
        return any(not set(read) <= set(loaded.get(name, ())) for name, read in current.source_versions.items())

    def _standing_run(self, current: Run) -> StandingRun | None:
        """Return the current run with what has changed since, or None if its model must be trained again."""
        if not self.job.update or not self._model_may_stand(current) or self._has_read_what_is_gone(current):
            return None
        folder = run_files.folder(self.graph.workspace, current.id)
        if not (changes := FactChanges.since(folder, self.digests.of_tables(self.job.reads))):
            return None
        age = date.today() - (current.trained_on or date.min)
        deals_moved = abs((self._deals_end or date.min) - (current.deals_end or date.min))
        is_old = len(changes.changed) and max(age, deals_moved) > LONGEST_USE
        return None if is_old or changes.call_for_training else StandingRun(current, folder, changes)

    def _train(self) -> PreparedRun:
        result = self.job.run(self._snapshot, self._settings)
        run = replace(
            self._fresh_run,
            as_of=result.day,
            notes=self._notes(result),
            years=self._save_years(result.years),
            deals_end=self._deals_end,
        )
        can_be_updated = self.job.update and run.live
        changes = FactChanges.at_training(self.digests.of_tables(self.job.reads)) if can_be_updated else None
        self._save(run, self._with_previous_ranks(run, result.scores), result, changes)
        return PreparedRun(run.as_of, "published", run.notes, partial(self._publish, publication.publish, run))

    def _update(self, standing: StandingRun) -> PreparedRun:
        """Score the changed companies with the standing model. If no score differs, only the run's record changes."""
        assert self.job.update
        current, fresh = standing.run, self._fresh_run
        has_changed = len(standing.changes.changed) > 0
        result = self.job.update(self._snapshot, self._settings, standing) if has_changed else None
        run = replace(
            current,
            inputs=fresh.inputs,
            source_versions=fresh.source_versions,
            has_newer_facts=current.has_newer_facts or (has_changed and self.job.learns_from_facts),
        )
        if result is None:
            return PreparedRun(run.as_of, "unchanged", (), partial(self._amend_record, run))
        if result.day < current.as_of:  # the model has seen facts from after that day
            raise TrainingNeededError
        return self._save_update(standing, run, result)

    def _save_update(self, standing: StandingRun, earlier: Run, result: JobResult) -> PreparedRun:
        """Save an update's scores as a run of their own, which shares the earlier run's model and `graph_id`."""
        run_id = f"{earlier.job}-{fingerprint([self._fresh_run.id, earlier.id])}"
        run = replace(earlier, id=run_id, as_of=result.day, notes=self._notes(result), trained_by=earlier.model_id)
        scores = standing.with_dates_kept(self._with_previous_ranks(run, result.scores), result.day)
        self._save(run, scores, result, standing.changes)
        return PreparedRun(run.as_of, "updated", run.notes, partial(self._publish, publication.amend, run))

    def _without_run(self, error: MissingDataError | FitError) -> PreparedRun:
        """Say why there is no new run. The old one stays, unless it drew on a source that is forgotten."""
        current, cut = self._current, self._snapshot.cut
        status = "failed" if isinstance(error, FitError) else "no data"
        if not current:
            return PreparedRun(cut, status, [str(error)])
        if current.cut != cut or status == "failed" or set(current.sources) <= set(self._fresh_run.sources):
            return PreparedRun(cut, status, [str(error), f"Its run of {current.as_of} stays."])
        note = f"Its run of {current.as_of} drew on a source since forgotten, and is withdrawn."
        return PreparedRun(cut, status, [str(error), note], partial(self._publish, publication.withdraw, current))

    @property
    def _past_runs_kept(self) -> int | None:
        return load_settings(self.graph.workspace).history.past_runs

    def _publish(self, write: Callable[[Graph, Run, pl.DataFrame, int | None], None], run: Run) -> None:
        write(self.graph, run, self._snapshot.table("companies"), self._past_runs_kept)

    def _amend_record(self, run: Run) -> None:
        publication.amend_record(self.graph, run, self._past_runs_kept)

    def _save(self, run: Run, scores: GraphTables, result: JobResult, changes: FactChanges | None) -> None:
        def save_model(folder: Path) -> None:
            result.save_model(folder)
            if changes:
                changes.save(folder)

        run_files.save(self.graph.workspace, run.id, scores, save_model)

    def _with_previous_ranks(self, run: Run, scores: GraphTables) -> GraphTables:
        """Add each pair's rank in the job's last other run, passing over those that drew on a forgotten source."""
        others = (other for other in self._index.all if other.job == run.job and other.id != run.id)
        if not (previous := next((other for other in others if set(other.sources) <= set(run.sources)), None)):
            return scores
        ranked = dict(scores)
        for element in (element for element in scores if "previous_rank" in element.properties):
            if path := run_files.scores_file(self.graph.workspace, previous, element):
                ranks = pl.read_parquet(path, glob=False).select("start", "end", previous_rank="rank")
                ranked[element] = scores[element].join(ranks, on=["start", "end"], how="left", maintain_order="left")
        return ranked

    def _save_years(self, years: Sequence[YearResult]) -> list[RunYear]:
        """Compute and save the years that the current run lacks, and describe them all."""
        workspace, job, current = self.graph.workspace, self.job, self._current
        by_id = {f"{job.name}-{fingerprint([job.version, self._settings, y.year, y.day, y.inputs])}": y for y in years}
        stored_ids = by_id.keys() & {year.id for year in current.years} if current else set()
        intact = {run_id for run_id in stored_ids if not checksums.damaged_files(run_files.folder(workspace, run_id))}
        lacking = {run_id: year.compute for run_id, year in by_id.items() if run_id not in intact}
        for run_id, result in zip(lacking, parallel.map_batches(call, lacking.values(), threaded=True), strict=True):
            run_files.save(workspace, run_id, result.scores, result.save_model)
        return [RunYear(run_id, year.year, year.day, year.partial) for run_id, year in by_id.items()]

    def _notes(self, result: JobResult) -> list[str]:
        return [*result.notes, *missing_model_notes(self._settings), *self._note_silent_sources(result.day)]

    def _note_silent_sources(self, day: date) -> list[str]:
        """Name the sources that the job reads and that end long before the run's date."""
        ended = [
            f"{source.name} ends on {source.last}"
            for source in sorted(self.ledger.sources, key=lambda source: (source.last or "", source.name))
            if source.last and self.job.reads_kind(source.kind) and date.fromisoformat(source.last) < day - LONG_SILENCE
        ]
        named, others = ended[:_SILENT_SOURCES_NAMED], ended[_SILENT_SOURCES_NAMED:]
        more = f", and {len(others)} more end early" if others else ""
        return [f"Long before this date, {', '.join(named)}{more}."] if ended else []
