"""Measures of a ranking and of probabilities."""

import numpy as np

from dealgraph.jobs.backtests.harness import SEED
from dealgraph.models.pairs import Flags, Floats


def shuffled_ranking(scores: Floats, labels: Flags) -> Flags:
    """The labels, best score first. Ties fall at random, never by row order."""
    return labels[np.lexsort((np.random.default_rng(SEED).random(len(scores)), -scores))]


def auc(ranked: Flags) -> float:
    return float(np.cumsum(ranked)[~ranked].mean() / ranked.sum())


def average_precision(ranked: Flags) -> float:
    return float((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())


def calibration(probabilities: Floats, happened: Flags) -> list[dict[str, float]]:
    """For each decile of the forecast: its size, and the expected and observed counts."""
    deciles = np.array_split(np.argsort(probabilities, kind="stable"), min(10, len(probabilities)))
    return [
        {"cases": len(rows), "expected": float(probabilities[rows].sum()), "observed": int(happened[rows].sum())}
        for rows in deciles
    ]
