"""The standing run is a job's current one, whose model scores new facts until it is trained again."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from dealgraph.frame_operations import row_hashes
from dealgraph.graph import run_files
from dealgraph.graph.runs import Run
from dealgraph.graph.schema import FORECAST, Element, GraphTables
from dealgraph.jobs.fact_changes import FactChanges
from dealgraph.models.row_map import RowMap

LONGEST_USE = timedelta(days=30)  # of a model, after which any new fact has it trained again
_KEPT_WITH_A_SCORE = ("as_of", "previous_rank")


class TrainingNeededError(Exception):
    """The standing model cannot score the new facts, so the job must run in full."""


@dataclass(frozen=True)
class StandingRun:
    """This gives a job's update the files of the run that it follows, and what has changed since."""

    run: Run
    folder: Path
    changes: FactChanges

    def scores(self, element: Element) -> pl.DataFrame:
        """Return the run's scores of one kind, as its job returned them."""
        return self._stored(element).drop(_KEPT_WITH_A_SCORE, strict=False)

    def _stored(self, element: Element) -> pl.DataFrame:
        return run_files.read_scores(self.folder / f"{element.name}.parquet", self.run)

    def forecasts_with(self, forecasts: pl.DataFrame, companies: pl.Series) -> pl.DataFrame:
        """Return the run's forecasts, with those of these companies replaced by `forecasts`."""
        others = self.scores(FORECAST).filter(~pl.col("start").is_in(companies.implode())).drop("id")
        return pl.concat([others, forecasts], how="diagonal_relaxed")

    def with_dates_kept(self, scores: GraphTables, day: date) -> GraphTables:
        """Date the scores. One that is the same as in this run keeps its `as_of` and its `previous_rank`."""
        return {element: self._with_dates_kept(element, rows, day) for element, rows in scores.items()}

    def _with_dates_kept(self, element: Element, rows: pl.DataFrame, day: date) -> pl.DataFrame:
        kept = [name for name in _KEPT_WITH_A_SCORE if name in element.properties]
        before, now = (element.conform(table) for table in (self._stored(element), rows.with_columns(as_of=day)))
        contents = [row_hashes(table.drop(kept)).alias("content") for table in (before, now)]
        earlier = before.select(*kept, contents[0])
        same = contents[1].to_frame().join(earlier, on="content", how="left", maintain_order="left")
        is_same = same["as_of"].is_not_null()
        return rows.with_columns(same[name].zip_with(is_same, now[name]) for name in kept)


def map_rows(earlier_ids: pl.Series, ids: pl.Series) -> RowMap:
    """Return the map from the rows of one sorted list of companies to those of another."""
    rows = earlier_ids.replace_strict(ids, np.arange(len(ids)), default=-1, return_dtype=pl.Int64)
    return RowMap(rows.to_numpy(), len(ids))
