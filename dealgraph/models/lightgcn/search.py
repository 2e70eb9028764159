"""The largest dot products of many vectors with many others.

Up to `EXACT_PAIRS`, every product is formed. Past that, each query meets only the longest items, and those in the
cells of like direction that lie nearest to it, so that time grows with the queries and not with their square.
"""

from functools import partial
from typing import Any

import numpy as np
from scipy.sparse import csr_array
from threadpoolctl import threadpool_limits

from dealgraph.models.compiled import interleave, kernel
from dealgraph.models.pairs import Floats, Indices, Singles, unit
from dealgraph.models.selection import insert

EXACT_PAIRS = 6_000_000_000
FEWEST_MET = 20_000  # items, by each query
_QUERIES_AT_ONCE = 4_096
_ITEMS_AT_ONCE = 256
_CELLS = 1_000
_ROUNDS = 3  # of k-means


def best(queries: Singles, items: Singles, count: int, barred: csr_array) -> tuple[Any, Floats]:
    """For each query, the `count` best items that its row of `barred` lacks, then -1; and their scores."""
    partners = np.full((len(queries), min(count, len(items))), -1, np.int32)
    scores = np.full(partners.shape, -np.inf)
    if not partners.size:
        return partners, scores
    met, lengths = max(EXACT_PAIRS // len(queries), FEWEST_MET), np.linalg.norm(items, axis=1)
    cell, centres = np.zeros(len(items), np.int64), items[:0]  # every query meets cell 0
    if met < len(items):
        rest = np.argsort(-lengths, kind="stable")[met // 2 :]
        centres, cell[rest] = _cells(unit(items[rest]))
        cell[rest] += 1
    order = np.argsort(cell, kind="stable")
    starts = np.searchsorted(cell[order], np.arange(len(centres) + 2))
    centres = centres * np.maximum.reduceat(lengths[order], starts[:-1])[1:, None]
    probes = min(met // 2 * len(centres) // max(len(items) - met // 2, 1) + 1, len(centres))
    barred, items = barred.sorted_indices(), items[order]
    bars = barred.indptr.astype(np.int64), barred.indices.astype(np.int64)

    def search(share: int, shares: int) -> None:
        for first in range(share * _QUERIES_AT_ONCE, len(queries), shares * _QUERIES_AT_ONCE):
            rows = np.arange(first, min(first + _QUERIES_AT_ONCE, len(queries)))
            promise = centres @ queries[rows].T
            meets = promise >= np.partition(promise, -probes, axis=0)[-probes] if probes else []
            for at, asked in enumerate([rows, *(rows[each] for each in meets)]):
                keep, own = partial(_keep, asked, bars, partners, scores), queries[asked]
                for low in range(starts[at], starts[at + 1], _ITEMS_AT_ONCE):
                    part = slice(low, min(low + _ITEMS_AT_ONCE, starts[at + 1]))
                    keep(own @ items[part].T, order[part])

    with threadpool_limits(1):
        interleave(search)
    return partners, scores


def _cells(directions: Singles) -> tuple[Singles, Indices]:
    """The centres, none without an item, and each item's cell."""
    centres = directions[:: len(directions) // _CELLS + 1]
    sample = directions[:: len(directions) // (40 * _CELLS) + 1]
    for _ in range(_ROUNDS):
        cell = np.unique(_nearest(sample, centres), return_inverse=True)[1]
        centres = unit(csr_array((np.ones(len(cell), np.float32), (cell, np.arange(len(cell))))) @ sample)
    used, cell = np.unique(_nearest(directions, centres), return_inverse=True)
    return centres[used], cell


def _nearest(directions: Singles, centres: Singles) -> Indices:
    parts = np.array_split(directions, len(directions) // _QUERIES_AT_ONCE + 1)
    return np.concatenate([(part @ centres.T).argmax(axis=1) for part in parts])


@kernel
def _keep(rows: Indices, bars: Any, partners: Any, scores: Floats, products: Singles, labels: Indices) -> None:
    for at in range(len(rows)):
        row, better = rows[at], np.int32(0)
        least = np.float32(scores[row, -1])
        for column in range(len(labels)):
            better |= np.int32(products[at, column] >= least)
        for column in range(len(labels) if better else 0):
            if products[at, column] >= scores[row, -1]:
                barred = bars[1][bars[0][row] : bars[0][row + 1]]
                place = np.searchsorted(barred, labels[column])
                if place == len(barred) or barred[place] != labels[column]:
                    insert(products[at, column], labels[column], partners[row], scores[row])
