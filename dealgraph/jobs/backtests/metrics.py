"""Measures of a ranking, given as its labels in order."""

import numpy as np

from dealgraph.jobs.backtests.harness import SEED
from dealgraph.models.pairs import Flags, Floats, Indices


def shuffled_order(scores: Floats) -> Indices:
    """The best score first. Ties fall at random, never by row order."""
    return np.lexsort((np.random.default_rng(SEED).random(len(scores)), -scores))


def auc(ranked: Flags) -> float:
    return float(np.cumsum(ranked)[~ranked].mean() / ranked.sum())


def average_precision(ranked: Flags) -> float:
    return float((np.cumsum(ranked) / np.arange(1, len(ranked) + 1))[ranked].mean())


def top_decile_lift(ranked: Flags) -> float:
    return float(ranked[: -(-len(ranked) // 10)].mean() / ranked.mean())
