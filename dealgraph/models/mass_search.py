"""This kernel finds firms' best partners by MASS, exactly, and passes over those that cannot make a list.

It is the MaxScore algorithm, on the blocks of `mass_index.py`. The last score on a firm's list so far gives
the scaled overlap that a candidate needs. A term is one of the firm's technologies, with its weight in M / v.

1. If all the terms together cannot reach that overlap, in this block or a later one, the list is complete.
2. The lightest terms are skipped, as long as together they add at most a part of that overlap.
3. The other terms are added up over their holders. Only a holder that could still reach the overlap is scored.

Every overlap that is scored is summed in order of technology, so no score depends on what was skipped.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dealgraph.models.array_types import Floats, Indices
from dealgraph.models.mass_index import LARGEST_BLOCK, Formula, HolderIndex
from dealgraph.models.numba_kernels import inner_kernel, kernel
from dealgraph.models.sapling import sapling
from dealgraph.models.top_k import move_best_to_front, rank_front

_ROUNDING_MARGIN = 1 - 1e-9  # on the needed overlap, so that a candidate that ties is still scored
# The rest change only the speed.
_SKIPPED_PART = 0.5  # with more, so many holders could still reach the overlap that their sums cost more than is saved
_LEAST_SAVING = 16  # entries that skipping must save, in portfolios of the block's mean length for each rank
_LEAST_HOLDERS_PER_TERM = 30  # with fewer, choosing the terms to skip costs more than it saves
_PIVOT_STEP = 1.1  # the bisection stops within this factor of its answer

inner_kernel(sapling)


class Queries(NamedTuple):
    """Row i of `partners` and `scores` is the list of `firms[i]`, which takes no score below `least[i]`."""

    firms: Indices
    least: Floats  # the search raises it as it goes
    bar_starts: Indices  # of each firm's barred partners, for all firms
    bars: Indices
    partners: Any
    scores: Floats


class _Terms(NamedTuple):
    """This working space has the terms of one firm that have holders in one block."""

    weight: Floats
    most: Floats  # the most that the term adds to a scaled overlap
    square: Floats  # its part of the firm's squared norm
    start: Any  # of its holders in the index
    end: Any


class _Found(NamedTuple):
    """This working space has the holders that could make one firm's list."""

    firms: Any  # at first counted from the start of the block, and then as rows of M
    values: Floats  # at first their overlaps, and then their scores
    k: Floats
    inverse_factor: Floats


class _Shortlists(NamedTuple):
    """This working space has the best partners so far, and a few more, in no order. It has a row for each firm."""

    firms: Any
    scores: Floats
    lengths: Indices


class _ScratchArrays(NamedTuple):
    """These arrays serve one share of the lists, which starts at the row `first`."""

    first: int
    terms: _Terms
    found: _Found
    shortlists: _Shortlists
    is_complete: Any  # for each list
    flags: Any  # for each holder of a block
    flag_words: Any  # the same memory, eight flags to a word
    set_words: Any  # the words that have a flag
    maxima: Floats  # for `top_k`
    # These three are all zeros again after each use.
    overlaps: Floats  # for each holder of a block
    dense_row: Floats  # for each technology
    is_barred: Any  # for each firm


@kernel
def search(formula: Formula, index: HolderIndex, queries: Queries, share: int, shares: int) -> None:
    """Fill one share of the lists."""
    first, end = len(queries.firms) * share // shares, len(queries.firms) * (share + 1) // shares
    count, size = queries.scores.shape[1], len(formula.rarity)
    shape = (end - first, count + count // 4)
    room = LARGEST_BLOCK + shape[1] + 8
    flags = np.zeros(LARGEST_BLOCK + 8, np.uint8)
    scratch = _ScratchArrays(
        first,
        _Terms(np.empty(size), np.empty(size), np.empty(size), np.empty(size, np.uint32), np.empty(size, np.uint32)),
        _Found(np.empty(room, np.uint32), np.empty(room), np.empty(room), np.empty(room)),
        _Shortlists(np.empty(shape, np.int32), np.empty(shape), np.zeros(end - first, np.int64)),
        np.zeros(end - first, np.uint8),
        flags,
        flags.view(np.uint64),
        np.empty(room, np.uint32),
        np.empty((4 * count + 63) // 64 * 64),
        np.zeros(LARGEST_BLOCK),
        np.zeros(size),
        np.zeros(len(formula.k), np.uint8),
    )
    _fill_lists(formula, index, queries, scratch)


@inner_kernel
def _fill_lists(formula: Formula, index: HolderIndex, queries: Queries, scratch: _ScratchArrays) -> None:
    """Search for the lists of one share. Blocks are the outer loop, so that each is read from memory once."""
    terms, found, shortlists, overlaps = scratch.terms, scratch.found, scratch.shortlists, scratch.overlaps
    count = queries.scores.shape[1]
    for block in range(len(index.largest_norm)):
        low, high = index.block_starts[block], index.block_starts[block + 1]
        entries = index.holder_starts[block, -1] - index.holder_starts[block, 0]
        least_saving = _LEAST_SAVING * count * entries / (high - low)
        scales = index.scale[low:high]
        for row in range(len(scratch.is_complete)):
            if scratch.is_complete[row]:
                continue
            firm, least = queries.firms[scratch.first + row], queries.least[scratch.first + row]
            needed = np.sqrt(max(least, 0.0)) / formula.asker_scale[firm] * _ROUNDING_MARGIN
            term_count, work, reach = _read_terms(formula, firm, index, block, terms)
            scratch.is_complete[row] = reach < needed
            if reach < needed or not work:
                continue

            cutoff, has_skipped = needed, False
            if needed > 0 and work > least_saving + _LEAST_HOLDERS_PER_TERM * term_count:
                norm, total = index.largest_norm[block], index.largest_sum[block]
                heaviest, bound, saving = _skippable(terms, term_count, norm, total, _SKIPPED_PART * needed)
                if saving >= least_saving:
                    term_count = _drop_terms(terms, term_count, heaviest)
                    cutoff, has_skipped = needed - bound, True
                    work -= saving

            _add_up(terms, term_count, index.holders, index.weights, overlaps)
            # A sweep of the block is quick only where few holders pass, which takes a score to beat.
            if (8 if needed else 1.5) * work < high - low:
                hits = _collect_by_terms(terms, term_count, index.holders, overlaps, scales, cutoff, found)
            else:
                hits = _collect_by_sweep(scratch, scales, cutoff)
            if not hits:
                continue
            for hit in range(hits):
                found.firms[hit] = index.candidates[np.uint64(low + found.firms[hit])]
            if has_skipped:
                _sum_whole_overlaps(formula, firm, scratch.dense_row, found, hits)
            _score(formula, firm, found, hits)
            if needed or queries.bar_starts[firm] < queries.bar_starts[firm + 1]:
                hits = _keep_allowed(queries.bar_starts, queries.bars, firm, least, scratch.is_barred, found, hits)
            queries.least[scratch.first + row] = max(
                least, _shortlist(found, hits, scratch.maxima, count, shortlists, row)
            )

    for row in range(len(scratch.is_complete)):
        hits = _append_shortlist(shortlists, row, found, 0)
        rank_front(
            found.values, found.firms, hits, queries.partners[scratch.first + row], queries.scores[scratch.first + row]
        )


@inner_kernel
def _read_terms(formula: Formula, firm: int, index: HolderIndex, block: int, terms: _Terms) -> tuple[int, int, float]:
    """Fill `terms`. Return how many there are, how many holders they have, and the most that a scaled overlap can be.

    That bound holds for later blocks too. It comes from each technology's largest weight, or from Cauchy-Schwarz.
    """
    holder_starts, largest = index.holder_starts[block], index.largest_weight[block]
    count = np.uint64(0)
    work, reach, squares = 0, 0.0, 0.0
    for entry in range(formula.starts[firm], formula.starts[firm + 1]):
        technology = formula.technologies[entry]
        weight = formula.weights[entry] * formula.rarity[technology]
        start, end = holder_starts[technology], holder_starts[technology + np.uint32(1)]
        most = weight * largest[technology]
        square = weight * formula.weights[entry]
        terms.weight[count], terms.most[count], terms.square[count] = weight, most, square
        terms.start[count], terms.end[count] = start, end
        count += np.uint64(start < end)
        work += end - start
        reach += most
        squares += square
    return int(np.int64(count)), work, min(reach, np.sqrt(squares) * index.largest_norm[block])


@partial(inner_kernel, fastmath={"reassoc"})
def _skippable(terms: _Terms, count: int, norm: float, total: float, allowance: float) -> tuple[float, float, int]:
    """Find, by bisection, a weight up to which the terms together add no more than `allowance` to a scaled overlap.

    Return it, the most that those terms add, and how many holders they have. No scaled portfolio of the block has a
    norm above `norm`, or a sum above `total`.
    """
    heaviest, too_heavy, reach, saving = 0.0, np.inf, 0.0, np.int64(0)
    for term in range(count):
        pivot = terms.weight[term]
        if heaviest * _PIVOT_STEP < pivot < too_heavy / _PIVOT_STEP:
            most, squares, holders = 0.0, 0.0, np.int64(0)
            for other in range(count):
                is_skipped = terms.weight[other] <= pivot
                most += terms.most[other] * is_skipped
                squares += terms.square[other] * is_skipped
                holders += np.int64(terms.end[other] - terms.start[other]) * is_skipped
            bound = min(most, np.sqrt(squares) * norm, pivot * total)
            if bound <= allowance:
                heaviest, reach, saving = pivot, bound, holders
            else:
                too_heavy = pivot
    return heaviest, reach, int(saving)


@inner_kernel
def _drop_terms(terms: _Terms, count: int, heaviest: float) -> int:
    """Move the terms that weigh more than `heaviest` to the front, and return how many they are."""
    kept = np.uint64(0)
    for term in range(count):
        weight = terms.weight[term]
        terms.weight[kept], terms.start[kept], terms.end[kept] = weight, terms.start[term], terms.end[term]
        kept += np.uint64(weight > heaviest)
    return int(np.int64(kept))


@inner_kernel
def _add_up(terms: _Terms, count: int, holders: Any, weights: Floats, overlaps: Floats) -> None:
    """Add each term to the overlaps of its holders."""
    one = np.uint64(1)
    for term in range(count):
        weight = terms.weight[term]
        entry, end = np.uint64(terms.start[term]), np.uint64(terms.end[term])
        # A term's holders all differ, which the compiler cannot know. So two are read before either is written.
        while entry + one < end:
            first, second = holders[entry], holders[entry + one]
            first_sum = overlaps[first] + weight * weights[entry]
            second_sum = overlaps[second] + weight * weights[entry + one]
            overlaps[first], overlaps[second] = first_sum, second_sum
            entry += one + one
        if entry < end:
            overlaps[holders[entry]] += weight * weights[entry]


@inner_kernel
def _collect_by_terms(
    terms: _Terms, count: int, holders: Any, overlaps: Floats, scales: Floats, cutoff: float, found: _Found
) -> int:
    """Put the holders whose scaled overlap is above `cutoff` into `found`, and count them. Clear `overlaps`."""
    hits = np.uint64(0)
    for term in range(count):
        for entry in range(terms.start[term], terms.end[term]):
            holder = holders[entry]
            overlap = overlaps[holder]
            found.firms[hits], found.values[hits] = holder, overlap
            hits += np.uint64(overlap * scales[holder] > cutoff)
            overlaps[holder] = 0
    return int(np.int64(hits))


@inner_kernel
def _collect_by_sweep(scratch: _ScratchArrays, scales: Floats, cutoff: float) -> int:
    """Do what `_collect_by_terms` does, in a vectorised pass over the block. Flags are then read eight to a word."""
    overlaps, found, flags, words = scratch.overlaps, scratch.found, scratch.flags, scratch.set_words
    scratch.flag_words[len(scales) // 8] = 0
    for holder in range(len(scales)):
        flags[holder] = overlaps[holder] * scales[holder] > cutoff
    word_count = hits = np.uint64(0)
    for word in range(len(scales) // 8 + 1):
        words[word_count] = word
        word_count += np.uint64(scratch.flag_words[word] != 0)
    for word in range(np.int64(word_count)):
        for offset in range(8):
            position = np.uint64(8 * words[word] + offset)
            found.firms[hits] = position
            hits += flags[position]
    for hit in range(np.int64(hits)):
        found.values[hit] = overlaps[found.firms[hit]]
    for holder in range(len(scales)):
        overlaps[holder] = 0
    return int(np.int64(hits))


@inner_kernel
def _sum_whole_overlaps(formula: Formula, firm: int, dense_row: Floats, found: _Found, hits: int) -> None:
    """Replace the partial overlaps in `found` by whole ones."""
    starts, technologies, weights = formula.starts, formula.technologies, formula.weights
    for entry in range(starts[firm], starts[firm + 1]):
        dense_row[technologies[entry]] = weights[entry] * formula.rarity[technologies[entry]]
    for hit in range(hits):
        partner, overlap = found.firms[hit], 0.0
        for entry in range(starts[partner], starts[partner + np.uint32(1)]):
            overlap += dense_row[technologies[entry]] * weights[entry]
        found.values[hit] = overlap
    for entry in range(starts[firm], starts[firm + 1]):
        dense_row[technologies[entry]] = 0


@inner_kernel
def _score(formula: Formula, firm: int, found: _Found, hits: int) -> None:
    """Replace the overlaps in `found` by scores."""
    k, factor = formula.k[firm], formula.factor[firm]
    for hit in range(hits):
        partner = found.firms[hit]
        found.k[hit], found.inverse_factor[hit] = formula.k[partner], formula.inverse_factor[partner]
    for hit in range(hits):  # apart from the lookups above, so that it is vectorised
        similarity = sapling(found.values[hit], k, found.k[hit], formula.n)
        found.values[hit] = similarity * factor * found.inverse_factor[hit]


@inner_kernel
def _keep_allowed(
    bar_starts: Indices, bars: Indices, firm: int, least: float, is_barred: Any, found: _Found, hits: int
) -> int:
    """Keep the partners in `found` that score `least` or more and are not barred, and return how many they are."""
    for entry in range(bar_starts[firm], bar_starts[firm + 1]):
        is_barred[bars[entry]] = 1
    kept = np.uint64(0)
    for hit in range(hits):
        partner, score = found.firms[hit], found.values[hit]
        found.firms[kept], found.values[kept] = partner, score
        kept += np.uint64((score >= least) & (is_barred[partner] == 0))
    for entry in range(bar_starts[firm], bar_starts[firm + 1]):
        is_barred[bars[entry]] = 0
    return int(np.int64(kept))


@inner_kernel
def _shortlist(found: _Found, hits: int, maxima: Floats, count: int, shortlists: _Shortlists, row: int) -> float:
    """Add `found` to a shortlist. If that thins it out, return a score that `count` of it reach, and else -inf."""
    firms, scores, length = shortlists.firms[row], shortlists.scores[row], shortlists.lengths[row]
    cutoff = -np.inf
    if length + hits > len(firms) or length < count <= length + hits:
        hits, length = _append_shortlist(shortlists, row, found, hits), 0
        hits, cutoff = move_best_to_front(found.values[:hits], found.firms, maxima, count)
    if hits > len(firms):  # many are equal, so only their order can thin them out
        for place in range(count):
            firms[place], scores[place] = -1, -np.inf
        rank_front(found.values, found.firms, hits, firms[:count], scores[:count])
        shortlists.lengths[row] = count
        return float(scores[count - 1])
    for hit in range(hits):
        firms[np.uint64(length + hit)], scores[np.uint64(length + hit)] = found.firms[hit], found.values[hit]
    shortlists.lengths[row] = length + hits
    return cutoff


@inner_kernel
def _append_shortlist(shortlists: _Shortlists, row: int, found: _Found, hits: int) -> int:
    """Copy a shortlist to the end of `found`, and return how many that then has."""
    for place in range(shortlists.lengths[row]):
        found.firms[np.uint64(hits + place)] = shortlists.firms[row, place]
        found.values[np.uint64(hits + place)] = shortlists.scores[row, place]
    return int(hits + shortlists.lengths[row])
