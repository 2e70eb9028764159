"""A run is one job's scores for one date. The workspace's run index is the one record of which runs are current.

The graph's `Run` nodes are derived from the index, as its facts are from the ledger.
"""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from datetime import date
from typing import Any

from dealgraph.graph.connection import Graph
from dealgraph.workspace.folder import Workspace

_DATE_FIELDS = ("as_of", "trained_on", "deals_end")


@dataclass(frozen=True)
class RunYear:
    """One year of a run has scores and files of its own. The next run keeps them if the year's facts are the same."""

    id: str
    year: int
    as_of: date
    partial: bool  # whether the data covers only part of the year

    @property
    def graph_id(self) -> str:
        return self.id


@dataclass(frozen=True)
class Run:
    """A run describes what one job published, and what it read to do so."""

    id: str
    job: str
    as_of: date
    live: bool  # whether it read all facts, with no --as-of
    reads: list[str]  # the names of the graph's tables that it read
    inputs: str  # their fingerprint, from `GraphVersion.fingerprint_tables`
    source_versions: dict[str, list[int]]  # for each source that was loaded then, the numbers of its versions
    notes: list[str]
    graph_id: str  # on its node and in its scores. An update keeps that of the run whose scores it amends
    years: list[RunYear] = field(default_factory=list)
    deals_end: date | None = None  # where the deals ended when its model was trained, if it reads any
    config_fingerprint: str = ""  # of the job's version and settings
    trained_on: date | None = None  # the day on which its model was trained
    trained_by: str | None = None  # for an update, the id of the run that trained its model
    has_newer_facts: bool = False  # than those that its model was trained on

    @property
    def sources(self) -> list[str]:
        """Return the names of all sources that were loaded when the run was made."""
        return sorted(self.source_versions)

    @property
    def is_update(self) -> bool:
        """Return whether the run scored new facts with the standing model, and trained nothing."""
        return self.trained_by is not None

    @property
    def model_id(self) -> str:
        """Return the id that a trained run shares with all its updates."""
        return self.trained_by or self.id

    @property
    def cut(self) -> date | None:
        """Return the --as-of that the run was made with, or None for a live run."""
        return None if self.live else self.as_of

    @property
    def parts(self) -> list["Run | RunYear"]:
        return [self, *self.years]


@dataclass(frozen=True)
class RunIndex:
    """The index lists each job's current run, and the past runs that those replaced. Both have the latest first."""

    current: list[Run]
    past: list[Run]

    @classmethod
    def read(cls, workspace: Workspace) -> "RunIndex":
        stored = workspace.run_index.read()
        return cls([_parse_run(run) for run in stored["current"]], [_parse_run(run) for run in stored.get("past", [])])

    def write(self, workspace: Workspace) -> None:
        workspace.run_index.write(asdict(self))

    @property
    def all(self) -> list[Run]:
        return [*self.current, *self.past]

    def current_run(self, job: str) -> Run | None:
        return next((run for run in self.current if run.job == job), None)

    def with_current(self, job: str, run: Run | None, past_runs_kept: int | None) -> "RunIndex":
        """Return the index in which `run`, or no run, is the job's current one. The replaced run is a past one."""
        current = [other for other in self.current if other.job != job]
        if run:
            current.insert(0, run)
        current_ids = {other.id for other in current}
        past = [other for other in self.all if other.id not in current_ids]
        return RunIndex(current, _without_superseded_updates(past)).trimmed(past_runs_kept)

    def trimmed(self, past_runs_kept: int | None) -> "RunIndex":
        """Return the index with only this many past runs of each job. None keeps all."""
        by_job: dict[str, list[str]] = defaultdict(list)
        for run in self.past:
            by_job[run.job].append(run.id)
        kept = {run_id for run_ids in by_job.values() for run_id in run_ids[:past_runs_kept]}
        return RunIndex(self.current, [run for run in self.past if run.id in kept])


def _without_superseded_updates(past: list[Run]) -> list[Run]:
    """Drop each update that a later past run of the same date follows. Histories show only a date's last run."""
    last_of_date = {(run.job, run.as_of): run.id for run in reversed(past)}
    return [run for run in past if not run.is_update or last_of_date[run.job, run.as_of] == run.id]


def _parse_run(stored: dict[str, Any]) -> Run:
    """Return a run of the index. Before storage format 6, a run had no `graph_id` and named no source's versions."""
    fields = {"graph_id": stored["id"]} | stored
    if "sources" in fields:
        fields["source_versions"] = _without_versions(fields.pop("sources"))
    fields["years"] = [RunYear(**_with_dates(year)) for year in fields.get("years", [])]
    return Run(**_with_dates(fields))


def _with_dates(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {name: date.fromisoformat(fields[name]) for name in _DATE_FIELDS if fields.get(name)}


def _without_versions(sources: list[str]) -> dict[str, list[int]]:
    return {name: [] for name in sources}


def read_published(graph: Graph) -> list[Run]:
    """Return the current runs from the graph's nodes, for a workspace that only reads another's graph."""
    rows = graph.read(
        "MATCH (r:Run) WHERE r.current = true RETURN coalesce(r.revision, r.id) AS id, r.id AS graph_id, "
        "r.job AS job, r.as_of AS as_of, r.live AS live, r.reads AS reads, r.inputs AS inputs, r.sources AS sources, "
        "r.notes AS notes, r.trained_on AS trained_on, r.trained_by AS trained_by, "
        "coalesce(r.has_newer_facts, false) AS has_newer_facts, r.year AS year, r.partial AS partial ORDER BY year, job"
    )
    runs = []
    years: dict[str, list[RunYear]] = defaultdict(list)
    for row in rows:
        row.update({name: row[name].to_native() for name in _DATE_FIELDS if row.get(name) is not None})
        year, partial, sources = row.pop("year"), row.pop("partial"), row.pop("sources")
        if year is None:
            runs.append(Run(**row, source_versions=_without_versions(sources), years=years[row["job"]]))
        else:
            years[row["job"]].append(RunYear(row["id"], year, row["as_of"], partial))
    return runs
