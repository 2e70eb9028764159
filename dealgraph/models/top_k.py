"""These kernels pick the best few of many scores, with almost no branch that a processor could mispredict."""

from typing import Any

import numpy as np

from dealgraph.models.array_types import Floats
from dealgraph.models.numba_kernels import inner_kernel, kernel

_VECTOR = 32  # a loop over a multiple of this many values is vectorised with no slow remainder


def empty_lists(rows: int, count: int) -> tuple[Any, Floats]:
    """Return the labels and the scores of `rows` lists of length `count`, in which no rank is taken yet."""
    return np.full((rows, count), -1, np.int32), np.full((rows, count), -np.inf)


@inner_kernel
def keep_best(values: Floats, labels: Any, maxima: Floats, best: Any, scores: Floats) -> None:
    """Fill an empty list, `best` and `scores`, with the largest values. Equal values are in order of label.

    `values` and `labels` are overwritten. `maxima` is working space, at least twice as long as `best`.
    """
    passed, _ = move_best_to_front(values, labels, maxima, len(best))
    rank_front(values, labels, passed, best, scores)


@inner_kernel
def rank_front(values: Floats, labels: Any, length: int, best: Any, scores: Floats) -> None:
    """Fill an empty list with the largest of the first `length` values. Those after them are overwritten."""
    count = len(best)
    if length > 4 * count:  # which takes many ties
        for index in range(length):
            insert(values[index], labels[index], best, scores)
        return
    width = min((length + _VECTOR - 1) // _VECTOR * _VECTOR, len(values))
    for index in range(length, width):
        values[np.uint64(index)] = -np.inf
    for index in range(length):  # a value's rank is the number that beat it
        value, label = values[index], labels[index]
        rank = 0
        for other in range(width):
            rank += values[other] > value
        while rank < count and best[rank] >= 0:  # an equal value has that rank
            best[rank], label = min(best[rank], label), max(best[rank], label)
            rank += 1
        if rank < count:
            best[rank], scores[rank] = label, value


@inner_kernel
def move_best_to_front(values: Floats, labels: Any, maxima: Floats, count: int) -> tuple[int, float]:
    """Move the `count` largest values and a few more to the front, in no order. Return how many, and their cutoff."""
    cutoff = _cutoff(values, maxima, count)
    passed, moves_all = 0, len(values) < 32 * count  # where many pass, moving all is quicker than a branch
    for index in range(len(values)):
        value = values[index]
        if moves_all or value >= cutoff:
            values[np.uint64(passed)], labels[np.uint64(passed)] = value, labels[index]
            passed += value >= cutoff
    return passed, cutoff


@inner_kernel
def _cutoff(values: Floats, maxima: Floats, count: int) -> float:
    """Return a number that at least `count` values reach, and few more. If the values are few, all reach it.

    The values are dealt into lanes. If `count` lanes have a maximum of x or more, so have `count` values.
    """
    lanes = min(len(maxima), len(values))
    cutoff, too_high = -np.inf, np.inf
    if lanes < count:
        return cutoff
    if lanes >= count + _VECTOR:
        lanes -= lanes % _VECTOR
    for lane in range(lanes):
        maxima[lane] = values[lane]
    for start in range(lanes, len(values), lanes):
        for lane in range(min(lanes, len(values) - start)):
            value = values[np.uint64(start + lane)]
            maxima[lane] = value if value > maxima[lane] else maxima[lane]
    for pivot_lane in range(lanes):
        pivot = maxima[pivot_lane]
        if cutoff < pivot < too_high:
            as_good = 0
            for lane in range(lanes):
                as_good += maxima[lane] >= pivot
            if as_good < count:
                too_high = pivot
            elif as_good > count + count // 16:
                cutoff = pivot
            else:
                return float(pivot)
    return cutoff


@inner_kernel
def insert(value: float, label: int, best: Any, scores: Floats) -> None:
    """Insert a value into a sorted list of fixed length, if it is good enough to be on it."""
    one = np.uint64(1)  # unsigned indices spare numba its check for negative ones
    rank = np.uint64(len(best) - 1)
    if not _beats(value, label, scores[rank], best[rank]):
        return
    while rank and _beats(value, label, scores[rank - one], best[rank - one]):
        best[rank], scores[rank] = best[rank - one], scores[rank - one]
        rank -= one
    best[rank], scores[rank] = label, value


@inner_kernel
def _beats(value: float, label: int, other_value: float, other_label: int) -> bool:
    return (value > other_value) | ((value == other_value) & (label < other_label))


@kernel
def best_of_rows(values: Any, labels: Any, best: Any, scores: Floats) -> None:
    """Run `keep_best` for each row of a dense block."""
    maxima = np.empty(max(2 * best.shape[1], 64), values.dtype)
    scratch_labels = np.empty(len(labels), np.int32)
    for row in range(len(values)):
        scratch_labels[:] = labels
        keep_best(values[row], scratch_labels, maxima, best[row], scores[row])
