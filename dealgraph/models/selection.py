"""Picks the best few of many scores, with almost no branch that a processor could mispredict."""

from typing import Any

import numpy as np

from dealgraph.models.compiled import kernel
from dealgraph.models.pairs import Floats


@kernel
def keep_best(values: Floats, labels: Any, maxima: Floats, best: Any, scores: Floats) -> None:
    """Fill `best` and `scores` (given as -1 and -inf) in order; equal values by label.

    `maxima` is working space, at least twice as long as `best`.
    """
    count, lanes = len(best), len(maxima)
    bar = -np.inf
    if len(values) >= lanes:
        # Deal the values into lanes. If `count` lanes have a maximum of x or more, so have `count` values.
        for lane in range(lanes):
            maxima[lane] = values[lane]
        for start in range(lanes, len(values), lanes):
            for lane in range(min(lanes, len(values) - start)):
                value = values[np.uint64(start + lane)]
                maxima[lane] = value if value > maxima[lane] else maxima[lane]
        for lane in range(lanes):
            as_good = 0
            for other in range(lanes):
                as_good += maxima[other] >= maxima[lane]
            bar = max(bar, maxima[lane] if as_good >= count else -np.inf)

    held = 0
    for at in range(len(values)):
        value, label = values[at], labels[at]
        if value < bar:
            continue
        place = 0
        for other in range(held):
            place += (scores[other] > value) | ((scores[other] == value) & (best[other] < label))
        if place < count:
            held = min(held + 1, count)
            for other in range(held - 1, place, -1):
                to, source = np.uint64(other), np.uint64(other - 1)
                best[to], scores[to] = best[source], scores[source]
            best[place], scores[place] = label, value


@kernel
def best_of_rows(values: Any, labels: Any, best: Any, scores: Floats) -> None:
    """`keep_best` for each row of a dense block."""
    maxima = np.empty(max(2 * best.shape[1], 64), values.dtype)
    for row in range(len(values)):
        keep_best(values[row], labels, maxima, best[row], scores[row])
