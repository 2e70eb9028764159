"""Who the buyer is, given that a company is bought: the fitted conditional logit."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dealgraph.models.pairs import Floats, Indices, Singles
from dealgraph.models.ranker.signals import Scorer, Signal

_PAIRS_AT_ONCE = 500_000  # a block that stays in a core's cache


@dataclass(frozen=True)
class Panel:
    """Companies that stand for all possible buyers, each for `weight` of them."""

    rows: Indices
    weight: Floats

    @classmethod
    def draw(cls, chances: Floats, start: float = 0.5) -> "Panel":
        """A systematic sample, in which each company has its chance of a place."""
        rows = np.flatnonzero(chances)
        rows = rows[np.diff(np.floor(np.cumsum(np.append(start, chances[rows])))) > 0]
        return cls(rows, 1 / chances[rows])


def places(size: Floats, count: int) -> Floats:
    """Chances that add up to `count`, in proportion to `size` but at most 1."""
    descending = np.sort(size[size > 0])[::-1]
    if len(descending) <= count:
        return (size > 0).astype(float)
    scales = (count - np.arange(count)) / np.cumsum(descending[::-1])[::-1][:count]
    return np.asarray(np.minimum(size * scales[np.argmax(descending[:count] * scales <= 1)], 1))


@dataclass(frozen=True)
class Choice:
    signals: Mapping[str, Signal]
    weights: Mapping[str, float]  # of the signals
    priors: Mapping[str, Singles]  # what each group of a buyer's own traits adds to its score
    panel: Panel
    seen: Singles  # for each target, the chance that its buyer is in the graph at all

    def prior(self, buyers: Indices) -> Singles:
        return sum((values[buyers] for values in self.priors.values()), np.zeros(len(buyers), np.float32))

    def against(self, buyers: Indices) -> Scorer:
        """s, for these buyers."""
        prior = self.prior(buyers)
        parts = [(np.float32(weight), self.signals[name].against(buyers)) for name, weight in self.weights.items()]

        def block(rows: Indices) -> Singles:
            total = np.tile(prior, (len(rows), 1))
            for weight, signal in parts:
                values = signal(rows)
                values *= weight
                total += values
            total[rows[:, None] == buyers] = -np.inf
            return total

        return block

    def offsets(self, targets: Indices, scores: Singles) -> Floats:
        """What turns s into the log of a share. `scores` are the targets' against the panel."""
        total = np.exp(scores) @ self.panel.weight.astype(np.float32)
        return np.asarray(np.log(self.seen[targets] / total.clip(1e-30)), float)

    def pairs(self, acquirers: Indices, targets: Indices) -> Floats:
        """The log of each pair's share."""
        distinct, place = np.unique(targets, return_inverse=True)
        order, found = np.argsort(place, kind="stable"), np.empty(len(targets))
        against_panel = self.against(self.panel.rows)
        for part in blocks(len(distinct), len(self.panel.rows)):
            rows, pairs = distinct[part], order[slice(*np.searchsorted(place[order], [part.start, part.stop]))]
            buyers, column = np.unique(acquirers[pairs], return_inverse=True)
            scores = self.against(buyers)(rows) + self.offsets(rows, against_panel(rows))[:, None]
            found[pairs] = scores[place[pairs] - part.start, column]
        return found


def blocks(targets: int, buyers: int) -> list[slice]:
    step = max(_PAIRS_AT_ONCE // max(buyers, 1), 16)
    return [slice(at, at + step) for at in range(0, targets, step)]
