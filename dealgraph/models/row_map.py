"""A row map carries the arrays of an earlier run over to today's companies, of which some are new and some are gone."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array, diags_array

from dealgraph.models.array_types import Flags, Indices, TopLists

_NEGLIGIBLE_CHANGE = 1e-3  # as a share of a row's length
_UNKNOWN = -1e9  # it stands for NaN, and is far from any real value


@dataclass(frozen=True)
class RowMap:
    """This maps each earlier row to its row among `count` companies, or to -1. Rows keep their order."""

    new_rows: Indices
    count: int

    @cached_property
    def _kept(self) -> Indices:
        return np.flatnonzero(self.new_rows >= 0)

    @property
    def is_new(self) -> Flags:
        """Return which of today's companies had no row."""
        return np.asarray(self.array(np.zeros(len(self.new_rows), bool), True))

    def array(self, values: np.ndarray, fill: Any = 0) -> np.ndarray:
        """Return the values in today's rows, with `fill` for each new company."""
        moved = np.full((self.count, *values.shape[1:]), fill, values.dtype)
        moved[self.new_rows[self._kept]] = values if len(self._kept) == len(values) else values[self._kept]
        return moved

    def matrix(self, matrix: csr_array) -> csr_array:
        """Return the matrix in today's rows. A new company's is empty."""
        kept = matrix[self._kept]
        starts = np.append(0, self.array(np.diff(matrix.indptr)).cumsum()).astype(kept.indptr.dtype)
        return csr_array((kept.data, kept.indices, starts), (self.count, matrix.shape[1]))

    def pair_matrix(self, matrix: csr_array) -> csr_array:
        """Return a company-by-company matrix in today's rows and columns."""
        return csr_array(self.matrix(csr_array(self.matrix(matrix).T)).T)

    def lists(self, lists: TopLists) -> TopLists:
        """Return the lists of the companies that are left. A partner that is gone becomes -1."""
        kept = self.new_rows[lists.firm] >= 0
        firm, partner = self.new_rows[lists.firm[kept]], self.new_rows[lists.partner[kept]]
        return TopLists(firm, partner, lists.rank[kept], lists.score[kept])


def differing_rows(one: csr_array, other: csr_array) -> Flags:
    """Return the rows in which two matrices of one shape are not the same."""
    return np.asarray(np.diff((one != other).indptr) > 0)


def renew_dense_rows(old: np.ndarray, new: np.ndarray, rows: Indices) -> tuple[np.ndarray, Indices]:
    """Overwrite in `old` those of `rows` that have moved in `new`. Return `old` and those rows."""
    before, after = (np.nan_to_num(values[rows], nan=_UNKNOWN) for values in (old, new))
    within_row = tuple(range(1, old.ndim))
    change, length = (np.square(part, dtype=float).sum(axis=within_row) for part in (after - before, before))
    moved = rows[_has_moved(change, length)]
    old[moved] = new[moved]
    return old, moved


def renew_sparse_rows(old: csr_array, new: csr_array, rows: Indices) -> tuple[csr_array, Indices]:
    """Return `old` with those of `rows` that have moved taken from `new`, and those rows."""
    before, after = old[rows], new[rows]
    change, length = (part.power(2).sum(axis=1) for part in (after - before, before))
    moved = rows[_has_moved(change, length)]
    if not len(moved):
        return old, moved
    is_moved = np.isin(np.arange(old.shape[0]), moved)
    kept = diags_array(~is_moved, dtype=old.dtype) @ old
    taken = diags_array(is_moved, dtype=old.dtype) @ new
    return csr_array(kept + taken, dtype=old.dtype).sorted_indices(), moved


def _has_moved(squared_change: np.ndarray, squared_length: np.ndarray) -> Flags:
    """Flag the rows to renew. One that has hardly moved stays, so that no score is written again for that."""
    return np.asarray(squared_change > _NEGLIGIBLE_CHANGE**2 * squared_length)
