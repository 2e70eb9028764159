"""This module scores the backtests that ask, year by year, to which companies an event happens.

Their cases have a row for each `year` and `company`, with whether it `happened` and each model's score. A metric takes
`happened` in the order of a model's ranking.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import polars as pl

from dealgraph.jobs.backtests import harness
from dealgraph.models.array_types import Flags, Floats, Indices
from dealgraph.models.calibration import decile_counts

Metrics = Mapping[str, Callable[[Flags], float]]
_OTHER_COLUMNS = ("year", "company", "happened", "frequent", "categorised")  # beside the models' scores


def shuffled_order(scores: Floats) -> Indices:
    """Return the order that puts the best score first. Ties fall at random, never by row order."""
    return np.lexsort((np.random.default_rng(harness.SEED).random(len(scores)), -scores))


def auc(ranked: Flags) -> float:
    """Return the chance that a company with the event is ranked above one without it."""
    return float(np.cumsum(ranked)[~ranked].mean() / ranked.sum())


def average_precision(ranked: Flags) -> float:
    """Return the mean of the precision at each company with the event."""
    return float((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())


def top_decile_lift(ranked: Flags) -> float:
    """Return the event's rate in the top tenth, as a multiple of its rate among all."""
    return float(ranked[: -(-len(ranked) // 10)].mean() / ranked.mean())


def testable(cases: pl.DataFrame) -> pl.DataFrame:
    """Return the cases of the years in which it happened to some companies and not to others."""
    return cases.filter(pl.col("happened").n_unique().over("year") == 2)


def model_rows(cases: pl.DataFrame, metrics: Metrics, **subsets: pl.DataFrame) -> list[dict[str, Any]]:
    """Return each model's mean of each metric over the years: with an interval, and then on each subset."""
    rows = []
    for model in cases.drop(_OTHER_COLUMNS, strict=False).columns:
        row: dict[str, Any] = {"model": model, **harness.with_intervals(*_resampler(cases, model, metrics))}
        for subset, kept in subsets.items():
            measure, count = _resampler(testable(kept), model, metrics)
            row |= {f"{subset}_{name}": value if count else None for name, value in measure(np.arange(count)).items()}
        rows.append(row)
    return rows


def calibration(cases: pl.DataFrame, *models: str) -> dict[str, list[dict[str, float]]]:
    """Return the deciles of those of these models that were tested."""
    return {
        name: decile_counts(cases[name].to_numpy(), cases["happened"].to_numpy()) for name in models if name in cases
    }


def word_sizes(cases: pl.DataFrame) -> str:
    """Write the years that were tested, and how many companies each had."""
    sizes = cases["year"].value_counts()["count"].to_list()
    return f"{harness.year_range(cases['year'])}: {min(sizes):,} to {max(sizes):,} companies a year"


def _resampler(cases: pl.DataFrame, model: str, metrics: Metrics) -> tuple[Callable[[Indices], dict[str, float]], int]:
    """Return a function that measures a resample of the companies, and their number.

    A company's years are not independent, so they are drawn together.
    """
    years = []
    for year in cases.with_columns(pl.col("company").rank("dense") - 1).sort("year", "company").partition_by("year"):
        order = shuffled_order(year[model].to_numpy())
        years.append((year["happened"].to_numpy()[order], year["company"].to_numpy()[order]))
    count = cases["company"].n_unique()

    def measure(drawn: Indices) -> dict[str, float]:
        times = np.bincount(drawn, minlength=count)
        rankings = [np.repeat(happened, times[companies]) for happened, companies in years]
        rankings = [ranked for ranked in rankings if 0 < ranked.sum() < len(ranked)]
        return {name: float(np.mean(list(map(metric, rankings)) or np.nan)) for name, metric in metrics.items()}

    return measure, count
