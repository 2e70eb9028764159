"""These are the formulas for how well a buyer fits a target.

Each gives 0 where it knows nothing, so a blank field moves no score. A run stores a signal's fields under their names.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array, diags_array

from dealgraph.models.array_types import Flags, Floats, Indices, Singles, batch_slices, normalise_rows
from dealgraph.models.sapling import sapling

_COSINE_FLATTENING = 0.55
_KERNEL_SLOPE = 0.8
_KERNEL_CAP = np.float32(6 * _KERNEL_SLOPE)
_KERNEL_SAMPLE = 500  # companies by which a target's cosines are standardised
_LEAST_SPREAD = 0.05
_FEW_BUYERS = 1_000  # as on a list of targets
_MOST_DENSE_CELLS = 500_000
_MOST_LABELS_PER_TARGET = 16
_SPARSE_SHARE = 0.1  # of pairs with a common label, below which a sparse product is quicker than a dense one
# These two keep the arrays of `KernelLift` in a core's cache.
_EVIDENCE_AT_ONCE = 1_024
_KERNEL_CELLS = 150_000
Scorer = Callable[[Indices], Singles]  # it takes targets, and returns a new array of [target, buyer]
Adder = Callable[[Indices, Singles], None]  # it takes targets, and adds to a contiguous array of [target, buyer]


class _Signal(ABC):
    """A signal adds its scores to a table in place, so that a sum of many signals takes few passes over memory."""

    @abstractmethod
    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""

    def against(self, buyers: Indices) -> Scorer:
        """Return a function that scores targets against these buyers."""
        add = self.adder(buyers, 1)

        def score(rows: Indices) -> Singles:
            values = np.zeros((len(rows), len(buyers)), np.float32)
            add(rows, values)
            return values

        return score


def _dot_products(buyers: csr_array, targets: csr_array) -> Callable[[Indices], Singles | csr_array]:
    """Return a function that multiplies the rows of some targets by those of all these buyers.

    Its result is sparse where that is quicker.
    """
    if buyers.shape[0] <= _FEW_BUYERS and buyers.shape[0] * buyers.shape[1] <= _MOST_DENSE_CELLS:
        dense = buyers.toarray().T.copy()
        return lambda rows: (targets @ dense)[rows] if 4 * len(rows) > targets.shape[0] else targets[rows] @ dense
    by_label = buyers.T.tocsr()
    holders = np.diff(by_label.indptr)

    def multiply(rows: Indices) -> Singles | csr_array:
        chosen = targets[rows]
        if holders[chosen.indices].sum() < _SPARSE_SHARE * len(rows) * buyers.shape[0]:
            return chosen @ by_label
        used, columns = np.unique(chosen.indices, return_inverse=True)
        if len(used) > _MOST_LABELS_PER_TARGET * len(rows):  # a giant's labels would make a dense table of gigabytes
            return chosen @ by_label
        packed = csr_array((chosen.data, columns, chosen.indptr), shape=(len(rows), len(used)))
        return np.asarray(packed @ by_label[used].toarray(), np.float32)

    return multiply


def _nonzero_cells(products: Singles | csr_array) -> tuple[Indices, Singles]:
    """Return the positions, in the flattened table, of the products that are not 0, and those products."""
    if isinstance(products, np.ndarray):
        cells = np.flatnonzero(products)
        return cells, products.ravel()[cells]
    row_starts = np.arange(products.shape[0]) * products.shape[1]
    return np.repeat(row_starts, np.diff(products.indptr)) + products.indices, products.data


def _weighted_log1p(values: Singles, weight: float) -> Singles:
    """Return weight * log(1 + values), worked out in place."""
    np.log(np.add(values, 1, out=values), out=values)  # several times quicker than log1p
    values *= weight
    return values


@dataclass(frozen=True)
class LabelLift(_Signal):
    """This signal is log((x + prior_count) / (n + prior_count)).

    A buyer has n pieces of evidence, such as past targets, whose labels match the target as well as x average ones.
    """

    buyers: csr_array
    targets: csr_array  # scaled, so that a row's product with a buyer's is x / prior_count
    floor: Singles  # each buyer's value at x = 0

    @classmethod
    def from_evidence(
        cls, labels: csr_array, target_labels: csr_array, evidence: csr_array, buyer_weights: Floats, prior_count: float
    ) -> "LabelLift | None":
        """Build the signal, or return None if no company has a label.

        Row A of `evidence` weighs the companies whose `labels` speak for the buyer A. `target_labels` has the same
        companies' labels as targets. `buyer_weights` says who the average buyer is.
        """
        if not labels.nnz:
            return None
        has_labels = np.diff(labels.indptr) > 0
        buyers, counts = evidence @ labels, evidence @ has_labels.astype(float)
        active = np.flatnonzero(buyer_weights)
        weights = buyer_weights[active]
        average = target_labels @ (weights @ buyers[active]) / max(weights @ counts[active], 1e-12)
        scale = np.divide(1 / prior_count, average, out=np.zeros(len(has_labels)), where=average > 0)
        targets = csr_array(diags_array(scale) @ target_labels, dtype=np.float32)
        targets.eliminate_zeros()
        return cls(csr_array(buyers, dtype=np.float32), targets, -np.log1p(counts / prior_count).astype(np.float32))

    @classmethod
    def from_ties(cls, buyers: csr_array, targets: csr_array) -> "LabelLift":
        """Build log(1 + x), which suits ties that most pairs lack."""
        return cls(buyers.astype(np.float32), targets.astype(np.float32), np.zeros(buyers.shape[0], np.float32))

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        multiply = _dot_products(self.buyers[buyers], self.targets)
        floor = weight * self.floor[buyers]

        def add(rows: Indices, total: Singles) -> None:
            if floor.any():
                has_labels = self.targets.indptr[rows] < self.targets.indptr[rows + 1]
                total += floor if has_labels.all() else np.outer(has_labels.astype(np.float32), floor)
            products = multiply(rows)
            if isinstance(products, np.ndarray):
                total += _weighted_log1p(products, weight)
            else:
                cells, values = _nonzero_cells(products)
                total.ravel()[cells] += _weighted_log1p(values, weight)

        return add


@dataclass(frozen=True)
class EmbeddingCosine(_Signal):
    """This signal is the cosine of two embeddings, less its mean over buyers.

    It flattens out at the top, since being in the target's business at all is what counts most.
    """

    buyers: Singles
    targets: Singles

    @classmethod
    def from_vectors(cls, buyers: Singles, targets: Singles, buyer_weights: Floats) -> "EmbeddingCosine":
        """Build the signal. A row of zeros is unknown, and `buyer_weights` says who the average buyer is."""
        known = buyers.any(axis=1)
        buyers = normalise_rows(buyers)
        if (active := known & (buyer_weights > 0)).any():
            buyers[known] -= np.average(buyers[active], axis=0, weights=buyer_weights[active]).astype(np.float32)
        return cls(buyers, normalise_rows(targets))

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        vectors = self.buyers[buyers]

        def add(rows: Indices, total: Singles) -> None:
            many = 4 * len(rows) > len(self.targets)  # then gathering them costs more than the product
            cosines = (self.targets @ vectors.T)[rows] if many else self.targets[rows] @ vectors.T
            slopes = cosines.clip(0, np.inf)  # several times quicker than np.maximum with a number
            slopes *= -weight * _COSINE_FLATTENING
            slopes += weight
            total += np.multiply(cosines, slopes, out=slopes)

        return add


@dataclass(frozen=True)
class _EvidencePart:
    """This is the evidence of a few consecutive buyers, with only the companies that it names."""

    buyers: slice
    companies: Indices
    vectors: Singles  # of those companies
    weights: csr_array  # [buyer, company]
    counts: Singles  # a column with each buyer's n + 1


def _split_evidence(evidence: csr_array, vectors: Singles, size: int) -> list[_EvidencePart]:
    """Split the buyers, who are the rows of `evidence`, into parts that have about `size` pieces of it."""
    counts = evidence.sum(axis=1)[:, None] + np.float32(1)
    cuts = np.searchsorted(evidence.indptr, np.arange(0, evidence.nnz, size))
    parts = []
    for first, end in pairwise(np.unique([0, *cuts, evidence.shape[0]])):
        starts = evidence.indptr[first : end + 1]
        entries = slice(starts[0], starts[-1])
        companies, columns = np.unique(evidence.indices[entries], return_inverse=True)
        weights = csr_array((evidence.data[entries], columns, starts - starts[0]), (end - first, len(companies)))
        parts.append(_EvidencePart(slice(first, end), companies, vectors[companies], weights, counts[first:end]))
    return parts


@dataclass(frozen=True)
class KernelLift(_Signal):
    """This signal is log((x + 1) / (n + 1)), like `LabelLift`, for evidence that is compared by embeddings.

    A piece of evidence adds exp(0.8 z) to x, scaled so that an average company adds 1. Here z is its cosine with the
    target, standardised over all companies and capped at 6. So one close purchase counts, however many others are not.
    """

    evidence: csr_array  # row A weighs the companies that speak for the buyer A
    vectors: Singles  # of those companies, with a last column of ones
    targets: Singles  # a row's product with a vector is the log of what that adds. A last column has the most it may be

    @classmethod
    def from_evidence(
        cls, evidence: csr_array, vectors: Singles, targets: Singles, exists: Flags
    ) -> "KernelLift | None":
        """Build the signal, or return None if no existing company has a vector. A row of zeros is unknown."""
        is_known = vectors.any(axis=1)
        if not len(pool := np.flatnonzero(is_known & exists)):
            return None
        sample = vectors[pool[:: len(pool) // _KERNEL_SAMPLE + 1]]
        scaled = np.zeros((len(targets), targets.shape[1] + 2), np.float32)
        described = np.flatnonzero(targets.any(axis=1))
        for batch in batch_slices(len(described), 1_024):
            rows = described[batch]
            cosines = targets[rows] @ sample.T
            mean, slope = cosines.mean(axis=1), _KERNEL_SLOPE / cosines.std(axis=1).clip(_LEAST_SPREAD)
            logs = np.minimum((cosines - mean[:, None]) * slope[:, None], _KERNEL_CAP)
            average = np.log(np.exp(logs).mean(axis=1))
            scaled[rows] = np.column_stack(
                [targets[rows] * slope[:, None], -mean * slope - average, _KERNEL_CAP - average]
            )
        known_evidence = csr_array(evidence @ diags_array(is_known.astype(np.float32)))
        known_evidence.eliminate_zeros()
        return cls(known_evidence, np.column_stack([vectors, np.ones(len(vectors), np.float32)]), scaled)

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        evidence = self.evidence[buyers]
        split_evidence = cache(partial(_split_evidence, evidence, self.vectors))
        step = max(_KERNEL_CELLS // min(evidence.nnz + 1, _EVIDENCE_AT_ONCE), 1)

        def add_block(rows: Indices, total: Singles) -> None:
            targets = self.targets[rows]
            slopes, caps = targets[:, :-1].T, targets[:, -1].copy()
            is_target = np.zeros(len(self.targets), bool)
            is_target[rows] = True
            is_small = len(rows) * evidence.nnz <= _KERNEL_CELLS
            for part in split_evidence(_KERNEL_CELLS if is_small else _EVIDENCE_AT_ONCE):
                added = part.vectors @ slopes
                np.exp(np.minimum(added, caps, out=added), out=added)
                own_sales = np.flatnonzero(is_target[part.companies])  # a target's earlier sale says nothing of fit
                piece, target = np.nonzero(part.companies[own_sales, None] == rows)
                added[own_sales[piece], target] = 1
                values = part.weights @ added
                values += 1
                values /= part.counts
                np.log(values, out=values)
                values *= weight
                total[:, part.buyers] += values.T

        def add(rows: Indices, total: Singles) -> None:
            for block in batch_slices(len(rows), step):
                add_block(rows[block], total[block])

        return add


@dataclass(frozen=True)
class MassSimilarity(_Signal):
    """This signal is log(1 + S / 0.0001), for MASS's Sapling similarity S. The size factor is left to the features."""

    discounted: csr_array
    weights: csr_array
    k: Floats
    n: Floats  # of no dimension

    def shared_technologies(self, buyer: int, target: int) -> Indices:
        """Return the technologies that both hold, the largest term first."""
        ours, theirs = (slice(*self.weights.indptr[row : row + 2]) for row in (buyer, target))
        columns = self.weights.indices
        both, one, other = np.intersect1d(columns[ours], columns[theirs], assume_unique=True, return_indices=True)
        return both[np.argsort(-self.discounted.data[ours][one] * self.weights.data[theirs][other], kind="stable")]

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        multiply = _dot_products(self.discounted[buyers], self.weights)
        k = self.k[buyers]

        def add(rows: Indices, total: Singles) -> None:
            cells, overlap = _nonzero_cells(multiply(rows))
            target, buyer = np.divmod(cells, len(buyers))
            similarity = sapling(overlap, k[buyer], self.k[rows][target], float(self.n))
            total.ravel()[cells] += weight * np.log1p(similarity.clip(0) / 1e-4)

        return add


@dataclass(frozen=True)
class SizeShortfall(_Signal):
    """This signal is how far the buyer's size falls short of the target's, on a log scale. It is 0 or less."""

    buyers: Singles  # NaN where the size is unknown
    targets: Singles

    @classmethod
    def from_sizes(cls, buyers: Floats, targets: Floats) -> "SizeShortfall | None":
        """Build the signal from sizes in which 0 is unknown. Return None if no target's size is known."""
        known = np.where(buyers > 0, buyers, np.nan)
        return cls(np.log1p(known).astype(np.float32), np.log1p(targets).astype(np.float32)) if targets.any() else None

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        sizes = np.where(np.isnan(self.buyers[buyers]), np.inf, self.buyers[buyers])

        def add(rows: Indices, total: Singles) -> None:
            differences = sizes - np.nan_to_num(self.targets[rows], nan=-np.inf)[:, None]
            differences.clip(-np.inf, 0, out=differences)  # several times quicker than np.minimum with a number
            total += np.multiply(differences, weight, out=differences)

        return add


@dataclass(frozen=True)
class Interaction(_Signal):
    """This signal is the product of a figure of the buyer and a figure of the target."""

    buyers: Singles
    targets: Singles

    def adder(self, buyers: Indices, weight: float) -> Adder:
        """Return a function that adds `weight` times the targets' scores against these buyers to a table."""
        figures = weight * self.buyers[buyers]

        def add(rows: Indices, total: Singles) -> None:
            total += np.outer(self.targets[rows], figures)

        return add


Signal = LabelLift | KernelLift | EmbeddingCosine | MassSimilarity | SizeShortfall | Interaction
