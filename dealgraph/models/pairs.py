"""What the models that score (acquirer, target) pairs have in common."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]


def unit(vectors: Singles) -> Singles:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12), np.float32)


@dataclass(frozen=True)
class TopLists:
    """Ranked lists end to end, one entry a row. Equal scores are in order of index."""

    firm: Indices
    partner: Indices
    rank: Indices
    score: Floats

    @classmethod
    def from_padded(cls, firms: Indices, partners: NDArray[np.int32], scores: Floats) -> "TopLists":
        """From one row a firm, in which -1 fills the places that no partner took."""
        taken = partners >= 0
        lengths = taken.sum(axis=1)
        rank = np.broadcast_to(np.arange(1, taken.shape[1] + 1), taken.shape)[taken]
        return cls(np.repeat(firms, lengths), partners[taken].astype(np.int64), rank, scores[taken])


class PairModel(Protocol):
    def pairs(self, acquirers: Indices, targets: Indices) -> Floats:
        """The score of each pair."""

    def partners(self, firm: int, as_acquirer: bool) -> tuple[Indices, Floats]:
        """The firms that could be on the list of `firm`, and their scores."""

    def top(self, firms: Indices, as_acquirer: bool, count: int, candidates: Flags, barred: csr_array) -> TopLists:
        """The best `count` of `partners` for each of `firms`, among candidates that its row of `barred` lacks."""

    def arrays(self) -> dict[str, Any]:
        """All that the model is, for storing without pickle."""
