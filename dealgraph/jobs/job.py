"""A job is a function from a snapshot of the graph to scores and a fitted model."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.graph.schema import FORECAST, HAS_FORECAST, GraphTables
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.standing_run import StandingRun
from dealgraph.jobs.word_vectors import usable_model
from dealgraph.workspace.folder import Workspace

JobSettings = Mapping[str, Any]
_TABLE_OF_KIND = {"funding": "rounds", "news": "mentions", "financials": "accounts"}


@dataclass(frozen=True)
class JobResult:
    """A job returns its scores, a function that saves its model into a folder, and the day that both are as of."""

    scores: GraphTables
    save_model: Callable[[Path], None]
    day: date
    notes: Sequence[str] = ()
    years: Sequence["YearResult"] = ()


@dataclass(frozen=True)
class YearResult:
    """A job that works year by year returns one of these for each year, so that only changed years are computed."""

    year: int
    day: date
    partial: bool  # whether the data covers only a part of the year
    inputs: str  # a digest of the year's facts
    compute: Callable[[], JobResult]  # called only if the current run lacks this year with these inputs


@dataclass(frozen=True)
class Job:
    """A job has a name, the snapshot's tables that it reads, and the function that runs it."""

    name: str
    reads: tuple[str, ...]
    run: Callable[[Snapshot, JobSettings], JobResult]  # may raise MissingDataError or FitError
    version: int = 1  # raise it when the same inputs give other scores or files than before
    reads_words: bool = False  # whether it needs word vectors
    # This scores the changed companies with the standing model, or returns None if no score would differ.
    # It raises TrainingNeededError if that model cannot score them.
    update: Callable[[Snapshot, JobSettings, StandingRun], JobResult | None] | None = None
    learns_from_facts: bool = True  # False if an update gives the very scores that a full run would

    def reads_kind(self, kind: str) -> bool:
        """Return whether the job reads the rows of this kind of source."""
        return _TABLE_OF_KIND.get(kind, kind) in self.reads

    def settings(self, workspace: Workspace) -> JobSettings:
        """Return the job's table in dealgraph.toml, over its defaults. It is empty for a job with no settings."""
        from dealgraph.settings import load_settings  # pydantic is slow to import, and answers do without it

        settings = load_settings(workspace)
        own = dict(getattr(settings, self.name, {}))
        if not self.reads_words:
            return own
        # A run that had to do without its model gets another id, so it is made again once the model is there.
        wanted = settings.descriptions.word_vectors
        return own | {"wanted_word_vectors": wanted, "word_vectors": usable_model(wanted)}


def forecast_tables(forecasts: pl.DataFrame) -> GraphTables:
    """Return the Forecast nodes and their edges, for rows that name a company in `start` and a forecast's `kind`."""
    nodes = forecasts.with_columns(id=pl.format("{}:{}", "start", "kind"))
    return {FORECAST: nodes, HAS_FORECAST: nodes.select("start", end="id")}
