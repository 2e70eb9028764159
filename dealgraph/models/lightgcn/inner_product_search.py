"""This module finds the largest dot products of many query vectors with many item vectors.

Items are taken from the longest down, and a query stops where they are too short to beat its list.
Up to `EXACT_PAIRS`, nothing else is left out. Past that, each query is compared only with the longest items, and
with the clusters of like direction that lie nearest to it. Time then grows with the queries, not their square.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from dealgraph.models.array_types import Floats, Indices, Singles, batch_slices, normalise_rows
from dealgraph.models.numba_kernels import kernel, run_on_all_cores
from dealgraph.models.top_k import empty_lists, insert

EXACT_PAIRS = 6_000_000_000
FEWEST_COMPARED = 20_000  # items, for each query
_QUERIES_AT_ONCE = 4_096
_ITEMS_AT_ONCE = 256
_PRODUCTS_AT_ONCE = 150_000  # few enough to stay in a core's cache
_ROUNDING_MARGIN = 1.0001
_CLUSTERS = 1_000
_K_MEANS_ROUNDS = 3


def top_items(queries: Singles, items: Singles, count: int, barred: csr_array) -> tuple[Any, Floats]:
    """Return each query's `count` best items that its row of `barred` lacks, padded with -1, and their scores."""
    partners, scores = empty_lists(len(queries), min(count, len(items)))
    if not partners.size:
        return partners, scores
    compared = max(EXACT_PAIRS // len(queries), FEWEST_COMPARED)
    lengths = np.linalg.norm(items, axis=1)
    cluster, centres = np.zeros(len(items), np.int64), items[:0]  # cluster 0 has no centre, since every query sees it
    if compared < len(items):
        rest = np.argsort(-lengths, kind="stable")[compared // 2 :]
        centres, cluster[rest] = _k_means(normalise_rows(items[rest]))
        cluster[rest] += 1
    order = np.lexsort((-lengths, cluster))
    starts = np.searchsorted(cluster[order], np.arange(len(centres) + 2))
    centres = centres * np.maximum.reduceat(lengths[order], starts[:-1])[1:, None]
    probes = min(compared // 2 * len(centres) // max(len(items) - compared // 2, 1) + 1, len(centres))
    items = items[order]
    barred = barred.sorted_indices()
    bars = barred.indptr.astype(np.int64), barred.indices.astype(np.int64)

    query_lengths = _ROUNDING_MARGIN * np.linalg.norm(queries, axis=1)

    def compare(asked: Indices, first: int, end: int) -> None:
        """Compare these queries with the items of one cluster."""
        vectors = queries[asked]
        for low in range(first, end, _ITEMS_AT_ONCE):
            part = slice(low, min(low + _ITEMS_AT_ONCE, end))
            can_gain = query_lengths[asked] * lengths[order[low]] >= scores[asked, -1]
            if not can_gain.all():
                asked, vectors = asked[can_gain], vectors[can_gain]
            for batch in batch_slices(len(asked), _PRODUCTS_AT_ONCE // (part.stop - low)):
                _insert_block(asked[batch], bars, partners, scores, vectors[batch] @ items[part].T, order[part])

    def search(share: int, shares: int) -> None:
        for first in range(share * _QUERIES_AT_ONCE, len(queries), shares * _QUERIES_AT_ONCE):
            rows = np.arange(first, min(first + _QUERIES_AT_ONCE, len(queries)))
            estimates = centres @ queries[rows].T
            probed = estimates >= np.partition(estimates, -probes, axis=0)[-probes] if probes else []
            for number, asked in enumerate([rows, *(rows[probing] for probing in probed)]):
                compare(asked, starts[number], starts[number + 1])

    with threadpool_limits(1):
        run_on_all_cores(search)
    return partners, scores


def _k_means(directions: Singles) -> tuple[Singles, Indices]:
    """Cluster the directions by k-means. Return the centres, none without an item, and each item's cluster."""
    centres = directions[:: len(directions) // _CLUSTERS + 1]
    sample = directions[:: len(directions) // (40 * _CLUSTERS) + 1]
    for _ in range(_K_MEANS_ROUNDS):
        cluster = np.unique(_nearest_centre(sample, centres), return_inverse=True)[1]
        centres = normalise_rows(
            csr_array((np.ones(len(cluster), np.float32), (cluster, np.arange(len(cluster))))) @ sample
        )
    used, cluster = np.unique(_nearest_centre(directions, centres), return_inverse=True)
    return centres[used], cluster


def _nearest_centre(directions: Singles, centres: Singles) -> Indices:
    parts = np.array_split(directions, len(directions) // _QUERIES_AT_ONCE + 1)
    return np.concatenate([(part @ centres.T).argmax(axis=1) for part in parts])


@kernel
def _insert_block(rows: Indices, bars: Any, partners: Any, scores: Floats, products: Singles, labels: Indices) -> None:
    """Insert a block of products into the queries' lists. A first, vectorised loop passes over most rows."""
    for index in range(len(rows)):
        row = rows[index]
        least, better = np.float32(scores[row, -1]), np.int32(0)
        for column in range(len(labels)):
            better |= np.int32(products[index, column] >= least)
        for column in range(len(labels) if better else 0):
            if products[index, column] >= scores[row, -1]:
                barred = bars[1][bars[0][row] : bars[0][row + 1]]
                position = np.searchsorted(barred, labels[column])
                if position == len(barred) or barred[position] != labels[column]:
                    insert(products[index, column], labels[column], partners[row], scores[row])
