"""This module finds MASS's k and its top lists, which are both searches for each firm's best partners.

Firms with identical portfolios, which are many on categories, share the work. `mass.py` defines the symbols.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.array_types import Flags, Floats, Indices, TopLists
from dealgraph.models.mass_index import Formula, build_index
from dealgraph.models.mass_search import Queries, search
from dealgraph.models.numba_kernels import kernel, run_on_all_cores
from dealgraph.models.top_k import empty_lists

_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def row_maxima(weights: csr_array, discounted: csr_array, rarity: Floats, members: Flags) -> Floats:
    """Return k, which is each firm's largest overlap, with itself or with a member."""
    own_terms = csr_array((discounted.data * weights.data, weights.indices, weights.indptr), weights.shape)
    k: Floats = own_terms @ np.ones(len(rarity))
    upper_bounds = discounted @ np.full(len(rarity), weights.data.max(initial=0))
    firms = np.flatnonzero(upper_bounds > k)  # none, if all weights are equal

    # With k = 1 and N infinite, the score is the square of the overlap.
    ones = np.ones(len(k))
    formula = Formula.from_terms(weights, rarity, ones, np.inf, ones)
    rows, queries = _best_partners(formula, firms, 1, members, csr_array((len(k), len(k)), dtype=bool), k**2)
    k[firms] = np.maximum(k[firms], np.sqrt(queries.scores[rows, 0].clip(0)))
    return k


def top_lists(formula: Formula, firms: Indices, count: int, candidates: Flags, barred: csr_array) -> TopLists:
    """Return each firm's best `count` partners, among the candidates that its row of `barred` lacks."""
    firms = firms[np.diff(formula.starts)[firms] > 0].astype(np.int64)
    count = min(count, len(candidates))
    # A shared list may have the firm itself on it, and so needs one more rank.
    rows, queries = _best_partners(formula, firms, count + 1, candidates, barred, np.full(len(candidates), -np.inf))
    firm, partner, rank = np.empty((3, len(firms) * count), np.int64)
    score = np.empty(len(firms) * count)
    size = _write_lists(firms, rows, queries.partners, queries.scores, (firm, partner, rank, score))
    return TopLists(firm[:size], partner[:size], rank[:size], score[:size])


def _best_partners(
    formula: Formula, firms: Indices, count: int, eligible: Flags, barred: csr_array, least: Floats
) -> tuple[Indices, Queries]:
    """Return the row of each firm's list, and the lists. They have only partners that score a firm's `least` or more.

    A firm counts as its own partner. Identical firms have one list, unless a partner is barred to them.
    """
    originals = _first_identical_firms(formula)
    is_free = np.diff(barred.indptr) == 0
    stand_ins = np.empty(len(originals), np.int64)  # by original: a firm with that portfolio to which none is barred
    stand_ins[originals[is_free]] = np.flatnonzero(is_free)
    askers, rows = np.unique(np.where(is_free[firms], stand_ins[originals[firms]], firms), return_inverse=True)
    partners, scores = empty_lists(len(askers), count)
    queries = Queries(
        askers, least[askers], barred.indptr.astype(np.int64), barred.indices.astype(np.int64), partners, scores
    )

    is_listable = eligible & (np.diff(formula.starts) > 0)
    is_ever_barred = np.zeros(len(originals), bool)
    is_ever_barred[barred.indices] = True
    _drop_surplus_copies(is_listable, originals, is_ever_barred, np.full(len(originals), count))
    if len(askers) and is_listable.any():
        run_on_all_cores(search, formula, build_index(formula, np.flatnonzero(is_listable), count), queries)
    return rows, queries


def _first_identical_firms(formula: Formula) -> Indices:
    """Return, for each firm, the first one with the same portfolio."""
    originals = np.arange(len(formula.k))
    hash_table = np.full(2 << len(originals).bit_length(), -1)
    _look_up_portfolios(formula.starts, formula.technologies, formula.weights.view(np.uint64), hash_table, originals)
    return originals


@kernel
def _look_up_portfolios(starts: Any, technologies: Any, bits: Any, hash_table: Indices, originals: Indices) -> None:
    """Fill `originals`, by a hash table with linear probing. `bits` has the weights, read as integers."""
    mask = len(hash_table) - 1
    for firm in range(len(originals)):
        code = np.uint64(0)
        for entry in range(starts[firm], starts[firm + 1]):
            code = (code + bits[entry] + technologies[entry]) * _HASH_MULTIPLIER
            code ^= code >> np.uint64(32)
        slot, length = np.int64(code) & mask, np.int64(starts[firm + 1] - starts[firm])
        while hash_table[slot] >= 0:
            other = hash_table[slot]
            is_same = np.int64(starts[other + 1] - starts[other]) == length
            for offset in range(length if is_same else 0):
                ours, theirs = starts[firm] + offset, starts[other] + offset
                is_same &= (technologies[ours] == technologies[theirs]) & (bits[ours] == bits[theirs])
            if is_same:
                originals[firm] = other
                break
            slot = (slot + 1) & mask
        hash_table[slot] = originals[firm]


@kernel
def _drop_surplus_copies(is_listable: Flags, originals: Indices, is_ever_barred: Flags, ranks_left: Indices) -> None:
    """Unflag each firm that comes after enough identical ones to fill any list, since ties are in order of index."""
    for firm in range(len(originals)):
        is_listable[firm] &= ranks_left[originals[firm]] > 0
        if is_listable[firm] and not is_ever_barred[firm]:
            ranks_left[originals[firm]] -= 1


@kernel
def _write_lists(firms: Indices, rows: Indices, partners: Any, scores: Floats, columns: Any) -> int:
    """Write the firms' lists end to end, each without the firm itself or its spare rank. Return their total length."""
    firm_column, partner_column, rank_column, score_column = columns
    size = np.uint64(0)
    for asked in range(len(firms)):
        firm, row, rank = firms[asked], np.uint64(rows[asked]), 1
        for column in range(partners.shape[1]):
            partner = partners[row, column]
            if partner >= 0 and partner != firm and rank < partners.shape[1]:
                firm_column[size], partner_column[size] = firm, partner
                rank_column[size], score_column[size] = rank, scores[row, column]
                rank += 1
                size += np.uint64(1)
    return int(np.int64(size))
