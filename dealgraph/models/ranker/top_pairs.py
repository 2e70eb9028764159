"""This module scores many targets against the whole panel in one pass, which finds the best pairs each way."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from dealgraph.models.array_types import Flags, Floats, Indices, Singles, TopLists, batch_slices
from dealgraph.models.list_updates import updated_lists
from dealgraph.models.ranker.buyer_choice import BuyerChoice, target_blocks
from dealgraph.models.ranker.signals import Scorer
from dealgraph.models.top_k import best_of_rows
from dealgraph.runtime.parallel import cores

_TARGETS_AT_ONCE = 2_048
_ROWS_TRANSPOSED_AT_ONCE = 128  # so that they stay in the cache
_PAIRS_AT_ONCE = 10_000_000


def score_batches(choice: BuyerChoice, targets: Indices, buyers: Indices) -> Iterator[tuple[Indices, Floats, Singles]]:
    """Yield each batch of `targets`, with its offsets and the log shares of `buyers`, who must be in the panel."""
    scorer = choice.against(choice.panel.rows)
    columns = np.searchsorted(choice.panel.rows, buyers)
    with threadpool_limits(1), ThreadPoolExecutor(cores()) as pool:
        for start in range(0, len(targets), _TARGETS_AT_ONCE):
            rows = targets[start : start + _TARGETS_AT_ONCE]
            offsets, shares = np.empty(len(rows)), np.empty((len(rows), len(buyers)), np.float32)

            def fill(block: slice, rows: Indices = rows, offsets: Floats = offsets, shares: Singles = shares) -> None:
                scores = scorer(rows[block])
                offsets[block] = choice.offsets(rows[block], scores)
                np.add(scores.take(columns, axis=1), offsets[block, None].astype(np.float32), out=shares[block])

            list(pool.map(fill, target_blocks(len(rows), len(choice.panel.rows))))
            yield rows, offsets, shares


@dataclass(frozen=True)
class TopPairs:
    """These are the best buyers of each target, and the best targets of each buyer."""

    offsets: Floats  # for every company; NaN for those that were no target
    buyers: TopLists  # of each target, by log share
    targets: TopLists  # of each buyer, by the log of share times the target's chance


def find_top_pairs(
    choice: BuyerChoice, chances: Floats, targets: Indices, buyers: Flags, barred: csr_array, counts: tuple[int, int]
) -> TopPairs:
    """Find `counts[0]` buyers for each target and `counts[1]` targets for each buyer, leaving out `barred` pairs.

    `chances` has each company's chance of being bought.
    """
    per_target, per_buyer = counts
    listed = choice.panel.rows[buyers[choice.panel.rows]]
    offsets = np.full(len(chances), np.nan)
    by_target = [_top_columns(np.empty((0, 1), np.float32), listed, per_target)]
    partners, scores = _top_columns(np.empty((len(listed), 0), np.float32), targets, per_buyer)
    for rows, batch_offsets, shares in score_batches(choice, targets, listed):
        offsets[rows] = batch_offsets
        shares[barred[rows][:, listed].nonzero()] = -np.inf
        joint, log_chances = np.empty(shares.T.shape, np.float32), np.log(chances[rows]).astype(np.float32)
        for part in batch_slices(len(rows), _ROWS_TRANSPOSED_AT_ONCE):
            np.add(shares[part].T, log_chances[part], out=joint[:, part])
        by_target.append(_top_columns(shares, listed, per_target))
        # Earlier targets come first, so that ties fall in the order of rows.
        new_partners, new_scores = _top_columns(joint, rows, per_buyer)
        partners, scores = np.hstack([partners, new_partners]), np.hstack([scores, new_scores])
        kept = np.argsort(-scores, axis=1, kind="stable")[:, :per_buyer]
        partners, scores = np.take_along_axis(partners, kept, axis=1), np.take_along_axis(scores, kept, axis=1)
    top_buyers = TopLists.from_padded(targets, *map(np.concatenate, zip(*by_target, strict=True)))
    return TopPairs(offsets, top_buyers, TopLists.from_padded(listed, partners, scores))


def update_top_pairs(
    earlier: TopPairs,
    choice: BuyerChoice,
    chances: Floats,
    targets: Flags,
    buyers: Flags,
    barred: csr_array,
    changed: Flags,
    lengths: tuple[tuple[int, int], tuple[int, int]],
) -> TopPairs:
    """Bring the best pairs up to date, where only those with a `changed` company score otherwise than `earlier`.

    `lengths` has the least and the most entries of a target's list, and then of a buyer's.
    """
    listed = buyers & np.isin(np.arange(len(buyers)), choice.panel.rows)
    offsets = np.where(targets, earlier.offsets, np.nan)
    for rows, new_offsets, _ in score_batches(choice, np.flatnonzero(targets & changed), choice.panel.rows[:0]):
        offsets[rows] = new_offsets

    def log_shares(of_buyers: Indices, in_targets: Indices) -> Singles:
        shares = choice.against(of_buyers)(in_targets) + offsets[in_targets, None].astype(np.float32)
        shares[barred[in_targets][:, of_buyers].nonzero()] = -np.inf
        return shares

    def best_buyers(firms: Indices, candidates: Flags) -> TopLists:
        others = np.flatnonzero(candidates)
        return _top_lists(firms, others, lengths[0][1], lambda rows: log_shares(others, rows))

    def best_targets(firms: Indices, candidates: Flags) -> TopLists:
        others = np.flatnonzero(candidates)
        log_chances = np.log(chances[others]).astype(np.float32)
        return _top_lists(firms, others, lengths[1][1], lambda rows: log_shares(rows, others).T + log_chances)

    by_target = updated_lists(earlier.buyers, targets, listed, changed, best_buyers, lengths[0])
    return TopPairs(
        offsets, by_target, updated_lists(earlier.targets, listed, targets, changed, best_targets, lengths[1])
    )


def _top_lists(firms: Indices, others: Indices, count: int, score: Scorer) -> TopLists:
    """Return each firm's best `count` of the `others`. `score` gives a row for each of some firms."""
    found = [_top_columns(np.empty((0, 1), np.float32), others, count)]
    if not len(others):
        return TopLists.from_padded(firms[:0], *found[0])
    for batch in batch_slices(len(firms), max(_PAIRS_AT_ONCE // len(others), 1)):
        found.append(_top_columns(np.ascontiguousarray(score(firms[batch])), others, count))
    return TopLists.from_padded(firms, *map(np.concatenate, zip(*found, strict=True)))


def _top_columns(values: Singles, labels: Indices, count: int) -> tuple[np.ndarray, Floats]:
    """Return the labels and scores of each row's `count` best columns, padded with -1. This overwrites `values`."""
    best, scores = np.full((len(values), count), -1, np.int32), np.full((len(values), count), -np.inf)
    if values.size:
        best_of_rows(values, labels, best, scores)
    return np.where(np.isfinite(scores), best, -1), scores
