"""The fitted conditional logit says who the buyer is, given that a company is bought."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dealgraph.models.array_types import Floats, Indices, Singles
from dealgraph.models.ranker.signals import Scorer, Signal

_PAIRS_AT_ONCE = 1_200_000  # enough that matrix products run at full speed, and few enough to stay in the cache


@dataclass(frozen=True)
class BuyerPanel:
    """This sample of companies stands for all possible buyers. Each member stands for `weight` of them."""

    rows: Indices
    weight: Floats

    @classmethod
    def draw(cls, chances: Floats, start: float = 0.5) -> "BuyerPanel":
        """Draw a systematic sample, which includes each company with its chance."""
        rows = np.flatnonzero(chances)
        rows = rows[np.diff(np.floor(np.cumsum(np.append(start, chances[rows])))) > 0]
        return cls(rows, 1 / chances[rows])


def inclusion_chances(size: Floats, count: int) -> Floats:
    """Return chances that add up to `count`, in proportion to `size` but at most 1."""
    descending = np.sort(size[size > 0])[::-1]
    if len(descending) <= count:
        return (size > 0).astype(float)
    scales = (count - np.arange(count)) / np.cumsum(descending[::-1])[::-1][:count]
    return np.asarray(np.minimum(size * scales[np.argmax(descending[:count] * scales <= 1)], 1))


@dataclass(frozen=True)
class Damping:
    """This takes `strength` of the part above the `knee` off each score, and leaves their order as it is.

    The signals overlap, so their plain sum is too sure of a buyer that fits in every way.
    """

    knee: float = 0
    strength: float = 0

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Return the scores, damped in place."""
        excess = scores - self.knee
        scores -= np.multiply(excess.clip(0, np.inf, out=excess), self.strength, out=excess)
        return scores


@dataclass(frozen=True)
class BuyerChoice:
    """This model gives each possible buyer its share of the chance that a target is bought."""

    signals: Mapping[str, Signal]
    weights: Mapping[str, float]  # by signal
    priors: Mapping[str, Singles]  # by source: what a buyer's features from that source add to its score
    panel: BuyerPanel
    seen: Singles  # for each target, the chance that its buyer is in the graph at all
    damping: Damping = Damping()

    def prior(self, buyers: Indices) -> Singles:
        """Return the part of these buyers' scores that does not depend on the target."""
        return sum((values[buyers] for values in self.priors.values()), np.zeros(len(buyers), np.float32))

    def against(self, buyers: Indices) -> Scorer:
        """Return a function that scores targets against these buyers."""
        prior = self.prior(buyers)
        adders = [self.signals[name].adder(buyers, float(weight)) for name, weight in self.weights.items()]

        def score(targets: Indices) -> Singles:
            total = np.tile(prior, (len(targets), 1))
            for add in adders:
                add(targets, total)
            self.damping(total)
            own = np.flatnonzero(np.isin(buyers, targets, kind="table"))
            target, buyer = np.nonzero(targets[:, None] == buyers[own])
            total[target, own[buyer]] = -np.inf
            return total

        return score

    def offsets(self, targets: Indices, panel_scores: Singles) -> Floats:
        """Return, for each target, the number whose addition turns a score into the log of a share."""
        total = np.exp(panel_scores) @ self.panel.weight.astype(np.float32)
        return np.asarray(np.log(self.seen[targets] / total.clip(1e-30)), float)

    def log_shares(self, acquirers: Indices, targets: Indices) -> Floats:
        """Return the log of each acquirer's share of the target that it is paired with."""
        distinct, target_index = np.unique(targets, return_inverse=True)
        by_target = np.argsort(target_index, kind="stable")
        against_panel = self.against(self.panel.rows)
        log_shares = np.empty(len(targets))
        for block in target_blocks(len(distinct), len(self.panel.rows)):
            rows = distinct[block]
            pairs = by_target[slice(*np.searchsorted(target_index[by_target], [block.start, block.stop]))]
            buyers, buyer_index = np.unique(acquirers[pairs], return_inverse=True)
            scores = self.against(buyers)(rows) + self.offsets(rows, against_panel(rows))[:, None]
            log_shares[pairs] = scores[target_index[pairs] - block.start, buyer_index]
        return log_shares


def target_blocks(targets: int, buyers: int) -> list[slice]:
    """Split the targets into blocks that are quick to score against this many buyers."""
    step = 16 * max(_PAIRS_AT_ONCE // max(16 * buyers, 1), 1)
    return [slice(start, start + step) for start in range(0, targets, step)]
