"""The two sparse passes of MASS. Both walk each technology's list of holders, and keep one row of L at a time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.compiled import interleave, kernel
from dealgraph.models.mass import Mass, sapling
from dealgraph.models.pairs import Flags, Floats, Indices, TopLists
from dealgraph.models.selection import keep_best

_sapling = kernel(sapling)

Csr = tuple[Any, Any, Any]


def _parts(matrix: csr_array) -> Csr:
    # Unsigned indices spare numba its check for negative ones.
    return matrix.indptr.astype(np.uint32), matrix.indices.astype(np.uint32), matrix.data


def _diagonal(discounted: csr_array, weights: csr_array) -> Floats:
    firms = np.repeat(np.arange(weights.shape[0]), np.diff(weights.indptr))
    return np.bincount(firms, discounted.data * weights.data, weights.shape[0]).astype(np.float64)


def row_maxima(discounted: csr_array, weights: csr_array, members: Flags) -> Floats:
    """k: each firm's largest overlap, with itself or with a member."""
    k = _diagonal(discounted, weights)
    members = members & (k > 0)
    largest_first = np.flatnonzero(members)[np.argsort(-k[members], kind="stable")]
    rows, holders = _parts(discounted), _parts(weights[largest_first].T.tocsr())
    ceilings = _suffix_maxima(holders)
    interleave(partial(_row_maxima, rows, holders, ceilings, k[largest_first], k))
    return k


@kernel
def _suffix_maxima(holders: Csr) -> Floats:
    starts, _, weights = holders
    ceilings: Floats = weights.copy()
    for technology in range(len(starts) - 1):
        for at in range(int(starts[technology + 1]) - 2, int(starts[technology]) - 1, -1):
            ceilings[at] = max(ceilings[at], ceilings[at + 1])
    return ceilings


@kernel
def _row_maxima(
    rows: Csr, holders: Csr, ceilings: Floats, diagonal: Floats, k: Floats, first: int, stride: int
) -> None:
    """Visit members from the largest down, and stop when those left cannot beat the best so far.

    Two bounds show that: each technology's largest remaining weight, and L[A,T]^2 <= L[A,A] * L[T,T].
    """
    row_starts, technologies, discounted = rows
    starts, firms, weights = holders
    members = len(diagonal)
    overlap = np.zeros(members)
    cursors = np.empty(len(starts), np.uint32)
    for firm in range(first, len(k), stride):
        own = range(row_starts[firm], row_starts[firm + 1])
        for entry in own:
            cursors[technologies[entry]] = starts[technologies[entry]]
        best, low, high = k[firm], 0, 0
        while True:
            bound = 0.0
            for entry in own:
                technology = technologies[entry]
                at, end = cursors[technology], starts[technology + 1]
                while at < end and firms[at] < high:
                    overlap[firms[at]] += discounted[entry] * weights[at]
                    at += np.uint32(1)
                cursors[technology] = at
                if at < end:
                    bound += discounted[entry] * ceilings[at]
            for other in range(low, high):
                best = max(best, overlap[other])
                overlap[other] = 0
            if bound <= best or k[firm] * diagonal[high] * (1 + 1e-12) <= best * best:
                break
            low, high = high, min(3 * high + 16, members)
        k[firm] = best


def top_lists(
    model: Mass, factor: Floats, firms: Indices, count: int, candidates: Flags, barred: csr_array
) -> TopLists:
    """The best partners of each firm by S * factor[firm] / factor[partner]."""
    order = np.flatnonzero(candidates & (np.diff(model.weights.indptr) > 0))
    position = np.full(len(candidates), len(order))  # one place past the candidates stands for all others
    position[order] = np.arange(len(order))
    rows, holders = _parts(model.discounted), _parts(model.weights[order].T.tocsr())
    bars = (barred.indptr.astype(np.int64), position[barred.indices], position)
    own, theirs = (model.k, factor), (model.k[order], 1 / factor[order])
    partners = np.full((len(firms), min(count, len(order))), -1, np.int32)
    scores = np.full(partners.shape, -np.inf)
    if partners.size:
        interleave(partial(_top_lists, firms, rows, holders, bars, own, theirs, model.n, partners, scores))
    top = TopLists.from_padded(firms, partners, scores)
    return replace(top, partner=order[top.partner])


@kernel
def _top_lists(
    firms: Indices,
    rows: Csr,
    holders: Csr,
    bars: tuple[Indices, Indices, Indices],
    own: tuple[Floats, Floats],
    theirs: tuple[Floats, Floats],
    n: float,
    partners: Any,
    scores: Floats,
    first: int,
    stride: int,
) -> None:
    row_starts, technologies, discounted = rows
    starts, holder, weights = holders
    bar_starts, barred, position = bars
    k, inverse_factor = theirs
    overlap, values = np.zeros(len(k) + 1), np.empty(len(k) + 1)
    their_k, their_factor = np.empty(len(k)), np.empty(len(k))
    touched = np.empty(len(k) + 1, np.uint32)
    maxima = np.empty(2 * partners.shape[1])
    for row in range(first, len(firms), stride):
        firm = firms[row]
        entries = range(row_starts[firm], row_starts[firm + 1])
        work = 0
        for entry in entries:
            technology, weight = technologies[entry], discounted[entry]
            work += starts[technology + 1] - starts[technology]
            for at in range(starts[technology], starts[technology + 1]):
                overlap[holder[at]] += weight * weights[at]
        overlap[position[firm]] = 0
        for entry in range(bar_starts[firm], bar_starts[firm + 1]):
            overlap[barred[entry]] = 0

        # Collect what the row touched, without a branch: through the holders again, or in one sweep if quicker.
        found = np.uint64(0)
        if 3 * work < len(k):
            for entry in entries:
                for at in range(starts[technologies[entry]], starts[technologies[entry] + 1]):
                    touched[found], values[found] = holder[at], overlap[holder[at]]
                    found += np.uint64(overlap[holder[at]] > 0)
                    overlap[holder[at]] = 0
        else:
            for other in range(len(k)):
                touched[found], values[found] = other, overlap[other]
                found += np.uint64(overlap[other] > 0)
            overlap[:] = 0
        own_k, own_factor = own[0][firm], own[1][firm]
        for at in range(found):
            their_k[at], their_factor[at] = k[touched[at]], inverse_factor[touched[at]]
        for at in range(np.int64(found)):  # apart from the lookups above, so that it is vectorised
            values[at] = _sapling(values[at], own_k, their_k[at], n) * own_factor * their_factor[at]
        keep_best(values[:found], touched, maxima, partners[row], scores[row])
