"""MASS scores how well two firms' technology portfolios fit, for an acquisition (Albora, Straccamore and Zaccaria).

M has a row for each firm and a column for each technology. For an acquirer A and a target T:

    v[l]   = norm of column l of M
    L[A,T] = sum over l of M[A,l] * M[T,l] / v[l]            the overlap; without rarity, v = 1
    k[A]   = maximum of row A of L                           N = maximum of L
    d      = L[A,T] * N - k[A] * k[T]
    S      = sign(d) * d^2 / (k[A] * k[T] * (N - k[A]) * (N - k[T]))
    MASS   = S * norm(M[A]) / norm(M[T])                     the size factor

L is never formed. `mass_lists.py` finds k and the top lists, by a search that passes over most pairs.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dealgraph.models.array_types import Flags, Floats, Indices, TopLists, batch_slices
from dealgraph.models.sapling import sapling


@dataclass(frozen=True)
class MassVariant:
    """A variant says which parts of the formula are used."""

    weighted: bool = True  # otherwise every weight is 1
    size: bool = True
    rarity: bool = True
    cosine: bool = False  # Jaffe's baseline, the cosine of two portfolios, in place of S


VARIANTS = {
    "mass": MassVariant(),
    "weighted_rarity": MassVariant(size=False),
    "weighted_size": MassVariant(rarity=False),
    "weighted": MassVariant(size=False, rarity=False),
    "binary_size_rarity": MassVariant(weighted=False),
    "binary_rarity": MassVariant(weighted=False, size=False),
    "binary_size": MassVariant(weighted=False, rarity=False),
    "binary": MassVariant(weighted=False, size=False, rarity=False),
    "jaffe": MassVariant(size=False, rarity=False, cosine=True),
}


@dataclass(frozen=True)
class Mass:
    """A fitted model holds the terms of the module's formula. It is a `PairModel`."""

    weights: csr_array  # M, as the variant sees it
    rarity: Floats  # 1 / v
    k: Floats
    n: float
    size: Floats  # the norm of each row of M, or 1 without the size factor
    cosine: bool

    @classmethod
    def fit(
        cls, portfolios: csr_array, variant: MassVariant = VARIANTS["mass"], members: Flags | None = None
    ) -> "Mass":
        """Fit the model. Rows outside `members` can be scored, but change no other row's scores."""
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

        from dealgraph.models.mass_lists import row_maxima  # numba is slow to import, and answers do without it

        k = row_maxima(weights, model.discounted, rarity, members)
        n = np.count_nonzero(v) if variant == VARIANTS["binary"] else k[members].max(initial=0)
        return replace(model, k=np.where(k > 0, k, 1), n=float(n) or 1.0)

    @cached_property
    def discounted(self) -> csr_array:
        """Return M / v."""
        weights = self.weights
        return csr_array((weights.data * self.rarity[weights.indices], weights.indices, weights.indptr), weights.shape)

    def terms(self, acquirers: Indices, targets: Indices) -> csr_array:
        """Return a row for each pair, with each common technology's term of L. These explain the pair's score."""
        lengths = np.diff(self.weights.indptr)
        # The smaller portfolio is looked up in the larger, since a few giants are in most pairs.
        smaller, larger = np.where(lengths[acquirers] < lengths[targets], [acquirers, targets], [targets, acquirers])
        rows = self.weights[smaller].tocoo()
        wanted = larger[rows.row] * np.int64(len(self.rarity)) + rows.col
        entry = np.searchsorted(self._flat_indices, wanted).clip(max=self.weights.nnz - 1)
        terms = rows.data * self.weights.data[entry] * self.rarity[rows.col]
        common = (self._flat_indices[entry] == wanted) & (terms > 0)
        return csr_array((terms[common], (rows.row[common], rows.col[common])), rows.shape)

    @cached_property
    def _flat_indices(self) -> Indices:
        """Return where each stored weight would be in the flattened matrix."""
        firms = np.repeat(np.arange(len(self.k)), np.diff(self.weights.indptr))
        return np.asarray(firms * len(self.rarity) + self.weights.indices)

    def leading_terms(self, acquirers: Indices, targets: Indices, count: int) -> tuple[Indices, Indices, Floats]:
        """Return the pair, the technology and the share of L, for each pair's `count` largest terms."""
        parts = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))]
        for batch in batch_slices(len(acquirers)):
            terms = self.terms(acquirers[batch], targets[batch])
            pair = np.repeat(np.arange(terms.shape[0]), np.diff(terms.indptr))
            order = np.lexsort((terms.indices, -terms.data, pair))
            kept = order[np.arange(terms.nnz) - terms.indptr[pair] < count]
            share = terms.data[kept] / terms.sum(axis=1)[pair[kept]]
            parts.append((batch.start + pair[kept], terms.indices[kept], share))
        pairs, technologies, shares = map(np.concatenate, zip(*parts, strict=True))
        return pairs, technologies, shares

    def pairs(self, acquirers: Indices, targets: Indices) -> Floats:
        """Return the score of each pair, which is 0 where a firm has no portfolio."""
        overlaps = [self.terms(acquirers[batch], targets[batch]).sum(axis=1) for batch in batch_slices(len(acquirers))]
        return self._score(np.concatenate([[], *overlaps]), acquirers, targets)

    def partners(self, firm: int, as_acquirer: bool) -> tuple[Indices, Floats]:
        """Return every firm that has a technology in common with `firm`, and its score."""
        overlap = self.weights @ self.discounted[[firm]].toarray()[0]
        others = np.flatnonzero(overlap)
        same = np.full(len(others), firm)
        return others, self._score(overlap[others], *((same, others) if as_acquirer else (others, same)))

    def score_matrix(self, acquirers: Indices, targets: Indices) -> Floats:
        """Return the score of every acquirer with every target, with a row for each target."""
        overlap = (self.weights[targets] @ self.discounted[acquirers].T).toarray()
        return self._score(overlap, acquirers[None, :], targets[:, None])

    def top(self, firms: Indices, as_acquirer: bool, count: int, candidates: Flags, barred: csr_array) -> TopLists:
        """Return each firm's best `count` partners, among the candidates that its row of `barred` lacks."""
        # Numba is slow to import, and answers do without it.
        from dealgraph.models.mass_index import Formula
        from dealgraph.models.mass_lists import top_lists

        factor = self.size if as_acquirer else 1 / self.size
        formula = Formula.from_terms(self.weights, self.rarity, self.k, self.n, factor)
        lists = top_lists(formula, firms, count, candidates, barred)
        # With k = 1 and N infinite, the kernel's S is the square of the cosine.
        return replace(lists, score=np.sqrt(lists.score)) if self.cosine else lists

    def _score(self, overlap: Floats, acquirers: Indices, targets: Indices) -> Floats:
        if self.cosine:
            return overlap
        similarity = sapling(overlap, self.k[acquirers], self.k[targets], self.n)
        has_portfolio = np.diff(self.weights.indptr) > 0
        scores = similarity * self.size[acquirers] / self.size[targets]
        return np.where(has_portfolio[acquirers] & has_portfolio[targets], scores, 0)

    def arrays(self) -> dict[str, Any]:
        """Return the model as named arrays, which `from_arrays` reads back."""
        dense = {name: getattr(self, name) for name in ("rarity", "k", "n", "size", "cosine")}
        return dense | {"data": self.weights.data, "indices": self.weights.indices, "indptr": self.weights.indptr}

    @classmethod
    def from_arrays(cls, arrays: Any) -> "Mass":
        rarity, k = arrays["rarity"], arrays["k"]
        weights = csr_array((arrays["data"], arrays["indices"], arrays["indptr"]), (len(k), len(rarity)))
        return cls(weights, rarity, k, float(arrays["n"]), arrays["size"], bool(arrays["cosine"]))
