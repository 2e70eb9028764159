"""This module builds the inverted index that `mass_search.py` reads: each technology's holders, in blocks.

A candidate's scaled portfolio is its row of M times a number, its scale. A firm's score with a candidate is at most a
constant times the square of its overlap with that scaled portfolio. Candidates are in order of the scaled portfolio's
norm, so the early blocks hold many of the best partners, and the late blocks have low bounds.
Here a portfolio's norm is the square root of its overlap with itself.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.array_types import Floats, Indices
from dealgraph.models.numba_kernels import kernel
from dealgraph.models.sapling import variance

# The first blocks are small where the lists are short, so that there is soon a score to beat.
_FIRST_BLOCK_PER_RANK = 80
_BLOCK_GROWTH = 3
# These two limits keep a block, and a firm's overlaps with it, in a core's caches.
LARGEST_BLOCK = 4_096
_ENTRIES_PER_BLOCK = 2**17


class Formula(NamedTuple):
    """These arrays give the score S * factor[firm] / factor[partner]. `mass.py` defines the symbols."""

    starts: Any  # of each firm's entries of M. Unsigned indices spare numba its check for negative ones
    technologies: Any  # of each entry
    weights: Floats  # of each entry
    rarity: Floats
    k: Floats
    n: float
    factor: Floats
    inverse_factor: Floats
    # No score is above (L * asker_scale[firm] * partner_scale[partner])^2.
    asker_scale: Floats
    partner_scale: Floats

    @classmethod
    def from_terms(cls, weights: csr_array, rarity: Floats, k: Floats, n: float, factor: Floats) -> "Formula":
        """Build the arrays from M, 1 / v, k, N and each firm's part of the size factor."""
        starts, technologies = weights.indptr.astype(np.uint32), weights.indices.astype(np.uint32)
        variances, inverse = variance(k, n), 1 / factor
        asker_scale, partner_scale = np.sqrt(factor / variances), np.sqrt(inverse / variances)
        return cls(starts, technologies, weights.data, rarity, k, n, factor, inverse, asker_scale, partner_scale)


class HolderIndex(NamedTuple):
    """This index lists, for each block of candidates and each technology, the holders and their weights."""

    candidates: Any  # block after block
    scale: Floats  # of each of them
    block_starts: Indices  # in `candidates`
    largest_sum: Floats  # by block: the largest sum of a scaled portfolio
    largest_norm: Floats  # by block: the largest norm of one, in that block or a later one
    largest_weight: Floats  # by block and technology: the largest scaled weight, in that block or a later one
    holder_starts: Any  # by block and technology: where its entries start in the next two arrays
    holders: Any  # counted from the start of their block
    weights: Floats


def build_index(formula: Formula, candidates: Indices, count: int) -> HolderIndex:
    """Index the candidates for lists of length `count`. There must be at least one, and each must have a portfolio."""
    norms, sums = np.empty(len(candidates)), np.empty(len(candidates))
    _measure_scaled_portfolios(formula, candidates, norms, sums)
    order = np.argsort(-norms)
    candidates = candidates[order]
    entries_before = np.append(0, np.cumsum(np.diff(formula.starts)[candidates], dtype=np.int64))
    block_starts = _block_starts(entries_before, _FIRST_BLOCK_PER_RANK * count)
    blocks, technologies = len(block_starts) - 1, len(formula.rarity)
    index = HolderIndex(
        candidates=candidates.astype(np.uint32),
        scale=formula.partner_scale[candidates],
        block_starts=block_starts,
        largest_sum=np.maximum.reduceat(sums[order], block_starts[:-1]),
        largest_norm=norms[order[block_starts[:-1]]],
        largest_weight=np.zeros((blocks, technologies)),
        holder_starts=np.zeros((blocks, technologies + 1), np.uint32),
        holders=np.empty(entries_before[-1], np.uint16),
        weights=np.empty(entries_before[-1]),
    )
    _fill_holders(formula.starts, formula.technologies, formula.weights, index)
    for block in reversed(range(1, blocks)):
        np.maximum(index.largest_weight[block - 1], index.largest_weight[block], out=index.largest_weight[block - 1])
    return index


def _block_starts(entries_before: Indices, first_size: int) -> Indices:
    """Return where each block starts, and where the last one ends, given the entries before each candidate."""
    starts, size = [0], first_size
    while (start := starts[-1]) < len(entries_before) - 1:
        size = min(size, LARGEST_BLOCK)
        full = np.searchsorted(entries_before[:-1], entries_before[start] + _ENTRIES_PER_BLOCK)
        starts.append(min(start + size, int(full)))
        size *= _BLOCK_GROWTH
    return np.array(starts, np.int64)


@kernel
def _measure_scaled_portfolios(formula: Formula, firms: Indices, norms: Floats, sums: Floats) -> None:
    """Fill `norms` and `sums` for these firms."""
    starts, weights, scale = formula.starts, formula.weights, formula.partner_scale
    for row in range(len(firms)):
        firm, squares, total = firms[row], 0.0, 0.0
        for entry in range(starts[firm], starts[firm + 1]):
            squares += weights[entry] * weights[entry] * formula.rarity[formula.technologies[entry]]
            total += weights[entry]
        norms[row], sums[row] = np.sqrt(squares) * scale[firm], total * scale[firm]


@kernel
def _fill_holders(starts: Any, technologies: Any, weights: Floats, index: HolderIndex) -> None:
    """Sort each block's entries by technology, with a counting sort that fills each technology's list from its end."""
    filled = 0
    for block in range(len(index.largest_norm)):
        first, end = index.block_starts[block], index.block_starts[block + 1]
        cursors, largest = index.holder_starts[block], index.largest_weight[block]
        for position in range(first, end):
            firm = index.candidates[position]
            for entry in range(starts[firm], starts[firm + 1]):
                cursors[technologies[entry]] += 1
        for technology in range(len(cursors)):
            filled += cursors[technology]
            cursors[technology] = filled
        for position in range(first, end):
            firm, scale = index.candidates[position], index.scale[position]
            for entry in range(starts[firm], starts[firm + 1]):
                technology, weight = technologies[entry], weights[entry]
                slot = cursors[technology] - np.uint32(1)
                cursors[technology] = slot
                index.holders[slot], index.weights[slot] = position - first, weight
                largest[technology] = max(largest[technology], weight * scale)
