"""Whether forecast chances match what happened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, pdtr

from dealgraph.models.pairs import Flags, Floats

TOLERANCE = 0.25
LEVEL_TOLERANCE = 0.5  # of one year's total, which moves with the market
FEWEST_EVENTS = 20


def deciles(probabilities: Floats, happened: Flags) -> list[dict[str, float]]:
    """For each tenth of the forecast, the lowest first: its size, and the expected and observed counts."""
    parts = np.array_split(np.argsort(probabilities, kind="stable"), min(10, len(probabilities)) or 1)
    return [
        {"cases": len(rows), "expected": float(probabilities[rows].sum()), "observed": int(happened[rows].sum())}
        for rows in parts
        if len(rows)
    ]


def agree(expected: float, observed: float) -> bool:
    """Within the tolerance, or within sampling error: 2.8 standard errors is 95% for ten counts together."""
    return bool(abs(observed - expected) <= max(TOLERANCE * expected, 2.8 * np.sqrt(expected) + 0.5))


def holds(probabilities: Floats, happened: Flags, total: float | None = None) -> bool:
    """Whether one trial, with enough events, gives no reason to doubt the deciles or the `total` forecast for it."""
    events = int(happened.sum())
    each = all(
        _plausible(row["expected"], row["observed"], TOLERANCE, 0.0025) for row in deciles(probabilities, happened)
    )
    return events >= FEWEST_EVENTS and each and (total is None or _plausible(total, events, LEVEL_TOLERANCE, 0.025))


def _plausible(expected: float, observed: float, tolerance: float, tail: float) -> bool:
    """Whether some Poisson mean within the tolerance leaves the count outside both tails."""
    at_most, fewer = pdtr(observed, (1 - tolerance) * expected), pdtr(observed - 1, (1 + tolerance) * expected)
    return bool(at_most > tail and not fewer > 1 - tail)


def held_out(events: Sequence[int]) -> int:
    """How many years, counted from the latest, to keep back for the test."""
    return int(np.searchsorted(np.cumsum(events), max(FEWEST_EVENTS, min(sum(events) / 5, 200)))) + 1


@dataclass(frozen=True)
class Curve:
    """From a logit to a chance: floor + (1 - floor) * sigmoid(slope * logit + level). Nobody is quite safe."""

    slope: float = 1
    level: float = 0
    floor: float = 0

    def __call__(self, logits: Floats) -> Floats:
        return np.asarray(self.floor + (1 - self.floor) * expit(self.slope * logits + self.level))

    @classmethod
    def fit(cls, logits: Floats, happened: Flags, least_floor: float) -> "Curve":
        """Few events leave the slope near 1. The floor is from `least_floor` to 0.3 times the mean."""
        rate = float(happened.mean())

        def loss(values: Floats) -> float:
            chances = cls(values[0], values[1], values[2] * rate)(logits).clip(1e-9, 1 - 1e-9)
            return float(5 * (values[0] - 1) ** 2 - np.log(np.where(happened, chances, 1 - chances)).sum())

        start = [1, cls().levelled(logits, happened).level, 0.05]
        slope, level, floor = minimize(loss, start, bounds=[(0.2, 3), (None, None), (least_floor, 0.3)]).x
        return cls(slope, level, floor * rate)

    def levelled(self, logits: Floats, happened: Flags) -> "Curve":
        """With the level at which the expected number of events is the observed one."""
        goal = np.clip(happened.sum(), 0.5, len(happened) - 0.5)
        curve = replace(self, floor=min(self.floor, goal / len(happened) / 2))
        return replace(curve, level=brentq(lambda level: replace(curve, level=level)(logits).sum() - goal, -99, 99))
