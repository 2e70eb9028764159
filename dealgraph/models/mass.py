"""MASS: how well two firms' technology portfolios fit, for an acquisition (Albora, Straccamore and Zaccaria).

    v[l]   = norm of column l of M
    L[A,T] = sum over l of M[A,l] * M[T,l] / v[l]            the overlap; without rarity, v = 1
    k[A]   = maximum of row A of L                           N = maximum of L
    d      = L[A,T] * N - k[A] * k[T]
    S      = sign(d) * d^2 / (k[A] * k[T] * (N - k[A]) * (N - k[T]))
    MASS   = S * norm(M[A]) / norm(M[T])                     the size factor

L is never formed. `mass_kernels.py` has the two sparse passes, for k and for the top lists.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.pairs import Flags, Floats, Indices, TopLists

_PAIRS_AT_ONCE = 20_000


@dataclass(frozen=True)
class Variant:
    weighted: bool = True
    size: bool = True
    rarity: bool = True
    cosine: bool = False


VARIANTS = {
    "mass": Variant(),
    "weighted_rarity": Variant(size=False),
    "weighted_size": Variant(rarity=False),
    "weighted": Variant(size=False, rarity=False),
    "binary_size_rarity": Variant(weighted=False),
    "binary_rarity": Variant(weighted=False, size=False),
    "binary_size": Variant(weighted=False, rarity=False),
    "binary": Variant(weighted=False, size=False, rarity=False),
    "jaffe": Variant(size=False, rarity=False, cosine=True),
}


def sapling(overlap: Any, k_a: Any, k_t: Any, n: float) -> Any:
    """S, for numbers or arrays, with numerator and denominator divided by N^2.

    It is undefined for a firm with k = N. Its pairs take the limit for N to infinity, L^2 / (k[A] * k[T]).
    """
    ceiling = n * (1 - 1e-12)
    by_n = ((k_a < ceiling) & (k_t < ceiling)) * (1 / n)
    d = overlap - k_a * k_t * by_n
    return d * abs(d) / (k_a * (1 - k_a * by_n) * k_t * (1 - k_t * by_n))


@dataclass(frozen=True)
class Mass:
    weights: csr_array  # M, as the variant sees it
    rarity: Floats  # 1 / v
    k: Floats
    n: float
    size: Floats
    cosine: bool

    @classmethod
    def fit(cls, portfolios: csr_array, variant: Variant = VARIANTS["mass"], members: Flags | None = None) -> "Mass":
        """Rows outside `members` can be scored, but change no other row's scores."""
        firms = portfolios.shape[0]
        members = np.ones(firms, bool) if members is None else members
        weights = csr_array(portfolios, dtype=np.float64, copy=True)
        weights.sum_duplicates()
        weights.eliminate_zeros()
        if not variant.weighted:
            weights.data[:] = 1
        squares = weights.power(2)
        norms = np.sqrt(squares.sum(axis=1))
        norms[norms == 0] = 1
        v = np.sqrt(members @ squares)
        rarity = np.divide(1, v if variant.rarity else 1, out=np.zeros_like(v), where=v > 0)
        model = cls(weights, rarity, np.ones(firms), np.inf, norms if variant.size else np.ones(firms), variant.cosine)
        if variant.cosine:
            weights.data /= np.repeat(norms, np.diff(weights.indptr))
            return model

        from dealgraph.models import mass_kernels  # numba is slow to import, and answers do without it

        k = mass_kernels.row_maxima(model.discounted, weights, members)
        n = np.count_nonzero(v) if variant == VARIANTS["binary"] else k[members].max(initial=0)
        return replace(model, k=np.where(k > 0, k, 1), n=float(n) or 1.0)

    @cached_property
    def discounted(self) -> csr_array:
        """M / v."""
        weights = self.weights
        return csr_array((weights.data * self.rarity[weights.indices], weights.indices, weights.indptr), weights.shape)

    def terms(self, acquirers: Indices, targets: Indices) -> csr_array:
        """One row a pair, with each common technology's term of L: the explanation of its score."""
        weights, held = self.weights, np.diff(self.weights.indptr)
        # The smaller portfolio is looked up in the larger, since a few giants are in most pairs.
        own = weights[np.where(held[acquirers] < held[targets], acquirers, targets)].tocoo()
        cells = np.where(held[acquirers] < held[targets], targets, acquirers)[own.row] * np.int64(len(self.rarity))
        at = np.searchsorted(self._cells, cells + own.col).clip(max=weights.nnz - 1)
        terms = own.data * weights.data[at] * self.rarity[own.col] * (self._cells[at] == cells + own.col)
        return csr_array((terms[terms > 0], (own.row[terms > 0], own.col[terms > 0])), own.shape)

    @cached_property
    def _cells(self) -> Indices:
        """Where each weight would be in the flattened matrix."""
        firms = np.repeat(np.arange(len(self.k)), np.diff(self.weights.indptr))
        return np.asarray(firms * len(self.rarity) + self.weights.indices)

    def leading_terms(self, acquirers: Indices, targets: Indices, count: int) -> tuple[Indices, Indices, Floats]:
        """The pair, the technology and the share of L, for each pair's `count` largest terms."""
        found = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for at in range(0, len(acquirers), _PAIRS_AT_ONCE):
            terms = self.terms(acquirers[at : at + _PAIRS_AT_ONCE], targets[at : at + _PAIRS_AT_ONCE])
            pair = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
            order = np.lexsort((terms.indices, -terms.data, pair))
            kept = order[np.arange(terms.nnz) - terms.indptr[pair] < count]
            found.append((at + pair[kept], terms.indices[kept], terms.data[kept] / terms.sum(axis=1)[pair[kept]]))
        pairs, technologies, shares = map(np.concatenate, zip(*found, strict=True))
        return pairs, technologies, shares

    def pairs(self, acquirers: Indices, targets: Indices) -> Floats:
        """The score of each pair; 0 where a firm has no portfolio."""
        overlaps = [
            self.terms(acquirers[at : at + _PAIRS_AT_ONCE], targets[at : at + _PAIRS_AT_ONCE]).sum(axis=1)
            for at in range(0, len(acquirers), _PAIRS_AT_ONCE)
        ]
        return self._score(np.concatenate([[], *overlaps]), acquirers, targets)

    def partners(self, firm: int, as_acquirer: bool) -> tuple[Indices, Floats]:
        """Every firm that has a technology in common with `firm`, and the score."""
        overlap = self.weights @ self.discounted[[firm]].toarray()[0]
        others = np.flatnonzero(overlap)
        same = np.full(len(others), firm)
        return others, self._score(overlap[others], *((same, others) if as_acquirer else (others, same)))

    def block(self, acquirers: Indices, targets: Indices) -> Floats:
        """Every pair's score, with a row for each target."""
        overlap = (self.weights[targets] @ self.discounted[acquirers].T).toarray()
        return self._score(overlap, acquirers[None, :], targets[:, None])

    def top(self, firms: Indices, as_acquirer: bool, count: int, candidates: Flags, barred: csr_array) -> TopLists:
        from dealgraph.models import mass_kernels

        factor = self.size if as_acquirer else 1 / self.size
        found = mass_kernels.top_lists(self, factor, firms, count, candidates, barred)
        return replace(found, score=np.sqrt(found.score)) if self.cosine else found

    def _score(self, overlap: Floats, acquirers: Indices, targets: Indices) -> Floats:
        if self.cosine:
            return overlap
        scores = (
            sapling(overlap, self.k[acquirers], self.k[targets], self.n) * self.size[acquirers] / self.size[targets]
        )
        held = np.diff(self.weights.indptr) > 0
        return np.where(held[acquirers] & held[targets], scores, 0)

    def arrays(self) -> dict[str, Any]:
        weights = self.weights
        own = {name: getattr(self, name) for name in ("rarity", "k", "n", "size", "cosine")}
        return own | {"data": weights.data, "indices": weights.indices, "indptr": weights.indptr}

    @classmethod
    def from_arrays(cls, arrays: Any) -> "Mass":
        rarity, k = arrays["rarity"], arrays["k"]
        weights = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (len(k), len(rarity)))
        return cls(weights, rarity, k, float(arrays["n"]), arrays["size"], bool(arrays["cosine"]))
