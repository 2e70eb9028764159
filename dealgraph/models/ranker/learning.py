"""Fits the conditional logit to past deals, each against a sample of the buyers that it could have had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from dealgraph.models.pairs import Floats, Indices, Singles
from dealgraph.models.ranker.choice import Panel, places
from dealgraph.models.ranker.signals import Signal

RIVALS = 100
RIDGE = 5.0  # in deals: how much evidence it takes to move a weight by one standard deviation of its feature
_DEALS_A_PANEL = 64


@dataclass(frozen=True)
class Cases:
    """`features[deal, buyer]` has the signals, then the traits. Buyer 0 is the true one."""

    features: Singles
    offsets: Singles  # the log of how many buyers each stands for

    @classmethod
    def of(
        cls, signals: Sequence[Signal | None], traits: Singles, appeal: Floats, acquirers: Indices, targets: Indices
    ) -> "Cases":
        """Rivals are drawn in proportion to `appeal`, which is 0 for a company that could not have bought."""
        chances, random = places(appeal, RIVALS), np.random.default_rng(0)
        features = np.zeros((len(targets), 1 + RIVALS, len(signals) + traits.shape[1]), np.float32)
        offsets = np.full(features.shape[:2], -np.inf, np.float32)
        # Deals of one buyer would otherwise meet the same rivals, since they come in order.
        for deals in np.array_split(random.permutation(len(targets)), len(targets) // _DEALS_A_PANEL + 1):
            panel = Panel.draw(chances, random.uniform(1e-6, 1 - 1e-6))
            buyers, rivals = np.append(acquirers[deals], panel.rows), slice(1, 1 + len(panel.rows))
            for at, signal in enumerate(signals):
                if signal is not None:
                    block = signal.against(buyers)(targets[deals])
                    features[deals, 0, at], features[deals, rivals, at] = block.diagonal(), block[:, len(deals) :]
            features[deals, 0, len(signals) :] = traits[acquirers[deals]]
            features[deals, rivals, len(signals) :] = traits[panel.rows]
            party = (panel.rows == acquirers[deals, None]) | (panel.rows == targets[deals, None])
            offsets[deals, rivals] = np.where(party, -np.inf, np.log(panel.weight))
        # The true buyer stands for as many as it would have if drawn, which makes the fit unbiased.
        offsets[:, 0] = -np.log(chances[acquirers])
        return cls(features, offsets)

    def __len__(self) -> int:
        return len(self.features)

    def log_shares(self, weights: Floats) -> Singles:
        flat = self.features.reshape(-1, len(weights)) @ weights.astype(np.float32)
        scores = flat.reshape(self.offsets.shape) + self.offsets
        scores -= scores.max(axis=1, keepdims=True)
        return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))


def fit(weighted: Sequence[tuple[Cases, float]], bounds: Mapping[int, float | None]) -> Floats:
    """The weights of the features that `bounds` lists, each with its least value; the others get 0."""
    width, free = weighted[0][0].features.shape[2], np.array(list(bounds), int)
    sample = np.concatenate([each.features[:500, :8] for each, _ in weighted])
    scale = np.maximum((sample - sample.mean(axis=1, keepdims=True)).std(axis=(0, 1))[free], 0.1).astype(float)

    def weights(scaled: Floats) -> Floats:
        return np.bincount(free, scaled / scale, width).astype(float)

    def loss(scaled: Floats) -> tuple[float, Floats]:
        value, slope = RIDGE * scaled @ scaled / 2, RIDGE * scaled
        for each, weight in weighted:
            logs = each.log_shares(weights(scaled))
            excess = np.exp(logs)
            excess[:, 0] -= 1
            value -= weight * logs[:, 0].sum(dtype=float)
            slope += weight * (excess.ravel() @ each.features.reshape(-1, width))[free] / scale
        return float(value), slope

    limits = [(least, None) for least in bounds.values()]
    options = {"ftol": 1e-6, "maxcor": 30}
    return weights(minimize(loss, np.zeros(len(free)), jac=True, method="L-BFGS-B", bounds=limits, options=options).x)
