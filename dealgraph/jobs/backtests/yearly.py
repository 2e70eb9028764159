"""Backtests that ask, year by year, to which companies something happens."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from dealgraph.jobs.backtests import harness, metrics
from dealgraph.models.pairs import Flags, Indices

Measures = Mapping[str, Callable[[Flags], float]]


def testable(cases: pl.DataFrame) -> pl.DataFrame:
    """`cases` has a row for each `year` and `company`, with whether it `happened` and each model's score."""
    return cases.filter(pl.col("happened").n_unique().over("year") == 2)


def rows(
    cases: pl.DataFrame, models: Sequence[str], measures: Measures, subsets: Mapping[str, pl.DataFrame]
) -> list[dict[str, Any]]:
    """For each model, the mean of each measure over the years: with an interval, and then on each subset."""
    found = []
    for model in models:
        row: dict[str, Any] = {"model": model, **harness.with_intervals(*_measurer(cases, model, measures))}
        for subset, kept in subsets.items():
            measure, companies = _measurer(testable(kept), model, measures)
            row |= {f"{subset}_{name}": x if companies else None for name, x in measure(np.arange(companies)).items()}
        found.append(row)
    return found


def _measurer(cases: pl.DataFrame, model: str, measures: Measures) -> tuple[Callable[[Indices], dict[str, float]], int]:
    """A function of the companies drawn, and their number. A company's years are not independent."""
    cases = cases.with_columns(pl.col("company").rank("dense") - 1)
    years = []
    for year in cases.sort("year", "company").partition_by("year"):
        order = metrics.shuffled_order(year[model].to_numpy())
        years.append((year["happened"].to_numpy()[order], year["company"].to_numpy()[order]))
    count = cases["company"].n_unique()

    def measure(drawn: Indices) -> dict[str, float]:
        times = np.bincount(drawn, minlength=count)
        ranked = [np.repeat(labels, times[companies]) for labels, companies in years]
        ranked = [labels for labels in ranked if 0 < labels.sum() < len(labels)]
        return {name: float(np.mean([of(labels) for labels in ranked] or np.nan)) for name, of in measures.items()}

    return measure, count
