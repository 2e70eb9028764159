"""This module holds what all backtests share: the yearly cuts, the result, and confidence intervals by resampling."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeVar

import numpy as np
import polars as pl

from dealgraph.graph.snapshot import TABLE_ELEMENTS, FactTables, Snapshot
from dealgraph.jobs.inputs.market import takeovers
from dealgraph.models.array_types import Indices
from dealgraph.runtime import parallel, progress

SEED = 0
RESAMPLES = 200
Year = TypeVar("Year")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class Fold:
    """A fold is one tested year, split at its first day."""

    year: int
    snapshot: Snapshot  # all that a model may see
    deals: pl.DataFrame  # the year's, which only the scoring may see

    @property
    def takeovers(self) -> pl.DataFrame:
        """Return the year's deals in which the target itself was bought, and not only a unit of it."""
        return takeovers(self.deals)


@dataclass(frozen=True)
class BacktestResult:
    """This is a backtest's result."""

    task: str
    rows: list[dict[str, Any]]  # one a model
    headline: Sequence[str]  # the metrics that have `_low` and `_high`
    baseline: str
    notes: list[str]
    calibration: Mapping[str, list[dict[str, float]]] = field(default_factory=dict)  # by model
    years: str = ""  # that were tested


class PicklableFactTables(FactTables):
    """These fact tables travel whole to a cluster's worker, which has no database to read them from."""

    def __getstate__(self) -> dict[str, Any]:
        return {"_tables": {name: self.table(name) for name in TABLE_ELEMENTS}}


def yearly_folds(history: FactTables, years: Sequence[int]) -> list[Fold]:
    """Return a fold for each of these years."""
    deals = history.as_of(None).table("deals")
    return [Fold(y, history.as_of(date(y, 1, 1)), deals.filter(pl.col("date").dt.year() == y)) for y in years]


def map_years(work: Callable[[Year], Outcome], years: Sequence[Year]) -> Iterator[tuple[Year, Outcome]]:
    """Yield each year with what `work` returns for it, here or on a cluster. What `work` keeps may only save time."""
    with progress.step("Backtesting years", len(years)) as advance:
        for year, outcome in zip(years, parallel.map_consecutive(work, years), strict=True):
            yield year, outcome
            advance(1)


def deal_years(history: FactTables) -> list[int]:
    """Return the years that have deals, in order."""
    return history.as_of(None).table("deals")["date"].dt.year().unique().sort().to_list()


def year_range(years: Iterable[int]) -> str:
    """Write the first and last of these years, as `--years` takes them: `2010-2014` or `2014`."""
    return "-".join(dict.fromkeys(map(str, (min(years), max(years)))))


def stack_years(years: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Return the cases of all years, for the models that every year has."""
    shared = [name for name in years[0].columns if all(name in year.columns for year in years)]
    return pl.concat(year.select(shared) for year in years)


def with_intervals(measure: Callable[[Indices], Mapping[str, float]], cases: int) -> dict[str, float]:
    """Return `measure` of all cases, and its 95% interval over resamples. Every model gets the same resamples."""
    random = np.random.default_rng(SEED)
    samples = [measure(random.integers(cases, size=cases)) for _ in range(RESAMPLES)]
    metrics: dict[str, float] = {}
    for name, value in measure(np.arange(cases)).items():
        low, high = np.nanpercentile([sample[name] for sample in samples], [2.5, 97.5])
        metrics |= {name: float(value), f"{name}_low": float(low), f"{name}_high": float(high)}
    return metrics
