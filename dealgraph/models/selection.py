"""Picks the best few of many scores, with almost no branch that a processor could mispredict."""

from typing import Any

import numpy as np

from dealgraph.models.compiled import kernel
from dealgraph.models.pairs import Floats


@kernel
def keep_best(values: Floats, labels: Any, maxima: Floats, best: Any, scores: Floats) -> None:
    """Fill `best` and `scores` (given as -1 and -inf) in order; equal values by label.

    `values` and `labels` are overwritten. `maxima` is working space, at least twice as long as `best`.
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

    # Those at the bar or above move to the front.
    passed = 0
    for at in range(len(values)):
        if values[at] >= bar:
            values[passed], labels[passed] = values[at], labels[at]
            passed += 1
    if passed <= 4 * count:  # as is usual: each one's place is the number that beat it
        for at in range(passed):
            value, label, place = values[at], labels[at], 0
            for other in range(passed):
                place += (values[other] > value) | ((values[other] == value) & (labels[other] < label))
            if place < count:
                best[place], scores[place] = label, value
        return
    for at in range(passed):  # many ties: insert them one by one
        insert(values[at], labels[at], best, scores)


@kernel
def insert(value: float, label: int, best: Any, scores: Floats) -> None:
    """Put it in its place, if it has one."""
    place = count = len(best)
    while place and (value > scores[place - 1] or (value == scores[place - 1] and label < best[place - 1])):
        place -= 1
        if place + 1 < count:
            best[place + 1], scores[place + 1] = best[place], scores[place]
    if place < count:
        best[place], scores[place] = label, value


@kernel
def best_of_rows(values: Any, labels: Any, best: Any, scores: Floats) -> None:
    """`keep_best` for each row of a dense block."""
    maxima = np.empty(max(2 * best.shape[1], 64), values.dtype)
    spare = np.empty(len(labels), np.int32)
    for row in range(len(values)):
        spare[:] = labels
        keep_best(values[row], spare, maxima, best[row], scores[row])
