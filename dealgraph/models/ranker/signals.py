"""Signals of how well a buyer fits a target. Each is 0 where it knows nothing, so a blank field moves no score."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, diags_array

from dealgraph.models.mass import sapling
from dealgraph.models.pairs import Floats, Indices, Singles, unit

_BEND = 0.55
_SMALL = 500_000  # cells
_LABELS_A_TARGET = 16
Scorer = Callable[[Indices], Singles]  # from targets to a new block, with a row for each and a column for each buyer


def _products(buyers: csr_array, targets: csr_array) -> Scorer:
    if buyers.shape[0] * buyers.shape[1] <= _SMALL:  # a few buyers, as on a list of targets or in its reasons
        dense = buyers.toarray().T.copy()
        return lambda rows: (targets @ dense)[rows] if 4 * len(rows) > targets.shape[0] else targets[rows] @ dense
    by_label = buyers.T.tocsr()

    def block(rows: Indices) -> Singles:
        theirs = targets[rows]
        used, columns = np.unique(theirs.indices, return_inverse=True)
        if len(used) > _LABELS_A_TARGET * len(rows):  # a giant's labels would make a dense table of gigabytes
            return np.asarray((theirs @ by_label).toarray(), np.float32)
        packed = csr_array((theirs.data, columns, theirs.indptr), shape=(len(rows), len(used)))
        return np.asarray(packed @ by_label[used].toarray(), np.float32)

    return block


@dataclass(frozen=True)
class Lift:
    """log((x + doubt) / (n + doubt)): a buyer's n pieces of evidence match the target as well as x average ones."""

    buyers: csr_array
    targets: csr_array  # scaled, so that a row's product with a buyer's is x / doubt
    floor: Singles  # each buyer's value at x = 0

    @classmethod
    def of(
        cls, labels: csr_array, evidence: csr_array, typical: Floats, doubt: float, as_targets: csr_array | None = None
    ) -> "Lift":
        """Row A of `evidence` weighs the companies whose labels speak for A. `typical` weighs the buyers.

        `as_targets` has the companies' labels as targets, where those are not `labels`.
        """
        as_targets = labels if as_targets is None else as_targets
        held = np.diff(labels.indptr) > 0
        buyers, amounts = evidence @ labels, evidence @ held.astype(float)
        usual = np.flatnonzero(typical)
        average = as_targets @ (typical[usual] @ buyers[usual]) / max(typical[usual] @ amounts[usual], 1e-12)
        scale = np.divide(1 / doubt, average, out=np.zeros(len(held)), where=average > 0)
        targets = csr_array(diags_array(scale) @ as_targets, dtype=np.float32)
        targets.eliminate_zeros()
        return cls(csr_array(buyers, dtype=np.float32), targets, -np.log1p(amounts / doubt).astype(np.float32))

    @classmethod
    def plain(cls, buyers: csr_array, targets: csr_array) -> "Lift":
        """log(1 + x), for ties that most pairs lack."""
        return cls(buyers.astype(np.float32), targets.astype(np.float32), np.zeros(buyers.shape[0], np.float32))

    def against(self, buyers: Indices) -> Scorer:
        products, floor = _products(self.buyers[buyers], self.targets), self.floor[buyers]

        def block(rows: Indices) -> Singles:
            values = products(rows)
            np.log(np.add(values, 1, out=values), out=values)  # several times quicker than log1p
            values += floor
            values[self.targets.indptr[rows] == self.targets.indptr[rows + 1]] = 0
            return values

        return block


@dataclass(frozen=True)
class Cosine:
    """Of two embeddings, less its mean over buyers. It flattens out: being in the trade at all is what counts most."""

    buyers: Singles
    targets: Singles

    @classmethod
    def of(cls, buyers: Singles, targets: Singles, typical: Floats) -> "Cosine":
        buyers, placed = unit(buyers), buyers.any(axis=1)
        usual = placed & (typical > 0)
        if usual.any():
            buyers[placed] -= np.average(buyers[usual], axis=0, weights=typical[usual]).astype(np.float32)
        return cls(buyers, unit(targets))

    def against(self, buyers: Indices) -> Scorer:
        theirs = self.buyers[buyers]

        def block(rows: Indices) -> Singles:
            most = 4 * len(rows) > len(self.targets)  # then gathering them costs more than the product
            values: Singles = (self.targets @ theirs.T)[rows] if most else self.targets[rows] @ theirs.T
            above = np.maximum(values, 0)
            values -= np.multiply(above, _BEND * above, out=above)
            return values

        return block


@dataclass(frozen=True)
class Sapling:
    """log(1 + S / floor), for MASS's S. Its size factor is left to the traits of each side."""

    discounted: csr_array
    weights: csr_array
    k: Floats
    n: Floats  # of no dimension

    def shared(self, buyer: int, target: int) -> Indices:
        """The technologies that both hold, the largest term first."""
        ours, theirs = (slice(*self.weights.indptr[row : row + 2]) for row in (buyer, target))
        columns = self.weights.indices
        both, one, other = np.intersect1d(columns[ours], columns[theirs], assume_unique=True, return_indices=True)
        return both[np.argsort(-self.discounted.data[ours][one] * self.weights.data[theirs][other], kind="stable")]

    def against(self, buyers: Indices) -> Scorer:
        products, k = _products(self.discounted[buyers], self.weights), self.k[buyers]

        def block(rows: Indices) -> Singles:
            overlap = products(rows)
            target, buyer = np.nonzero(overlap)
            similarity = sapling(overlap[target, buyer], k[buyer], self.k[rows][target], float(self.n))
            overlap[target, buyer] = np.log1p(similarity.clip(0) / 1e-4)
            return overlap

        return block


@dataclass(frozen=True)
class Shortfall:
    """How far the buyer's size falls short of the target's, on a log scale: 0 or less. Unknown sizes are NaN."""

    buyers: Singles
    targets: Singles

    def against(self, buyers: Indices) -> Scorer:
        theirs = self.buyers[buyers]
        return lambda rows: np.fmin(theirs - self.targets[rows][:, None], np.float32(0))


Signal = Lift | Cosine | Sapling | Shortfall
