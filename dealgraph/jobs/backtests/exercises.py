"""The MASS paper's three exercises: find the true pair, target and acquirer among random ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from dealgraph.jobs.backtests import harness
from dealgraph.models.pairs import Flags, Floats, Indices

NEGATIVES = 200
REPEATS = 20
HEADLINE = ("pair_auc_pr", "target_hr5", "acquirer_hr5")
_EXERCISES = ("pair", "target", "acquirer")


def draw(
    random: np.random.Generator, members: Flags, acquirers: Indices, targets: Indices, real: Indices
) -> Indices | None:
    """Firms, indexed by role, deal, exercise, repeat and case. Case 0 is the deal, and no other is a real one."""
    firms, count = np.flatnonzero(members), len(members)
    shape = (REPEATS, NEGATIVES)

    def negative(acquirer: Any, target: Any) -> Any:
        return (acquirer != target) & ~np.isin(acquirer * count + target, real)

    def sample(pool: Indices) -> Indices:
        return np.stack([random.choice(pool, NEGATIVES, replace=len(pool) < NEGATIVES) for _ in range(REPEATS)])

    drawn = np.empty((2, len(acquirers), len(_EXERCISES), REPEATS, 1 + NEGATIVES), np.int64)
    for deal, (acquirer, target) in enumerate(zip(acquirers, targets, strict=True)):
        other_targets, other_acquirers = firms[negative(acquirer, firms)], firms[negative(firms, target)]
        if not len(other_targets) or not len(other_acquirers):
            return None
        drawn[0, deal], drawn[1, deal] = acquirer, target
        pairs = random.choice(firms, (2, *shape))
        while (bad := ~negative(*pairs)).any():
            pairs[:, bad] = random.choice(firms, (2, bad.sum()))
        drawn[:, deal, 0, :, 1:] = pairs
        drawn[1, deal, 1, :, 1:] = sample(other_targets)
        drawn[0, deal, 2, :, 1:] = sample(other_acquirers)
    return drawn


@dataclass(frozen=True)
class _Ranks:
    """For each deal and repeat: how many negatives beat it, of its own and of all deals'. Ties fall at random."""

    own: Indices
    pooled: Indices

    @classmethod
    def of(cls, scores: Floats) -> "_Ranks":
        deals = len(scores)
        flat = scores.transpose(1, 0, 2).reshape(REPEATS, -1)
        order = np.lexsort((np.random.default_rng(harness.SEED).random(flat.shape), -flat))
        negatives_so_far = np.cumsum(order % (1 + NEGATIVES) != 0, axis=1)
        passed = np.empty_like(order)
        np.put_along_axis(passed, order, negatives_so_far, axis=1)
        by_deal = passed.reshape(REPEATS, deals, -1).transpose(1, 0, 2)
        return cls((by_deal[:, :, 1:] <= by_deal[:, :, :1]).sum(axis=2), by_deal[:, :, 0])

    def curve(self, deals: Indices) -> tuple[Floats, Floats]:
        """Precision and recall at each of these deals, against a like share of all negatives."""
        found = np.arange(1, len(deals) + 1)[:, None]
        beaten_by = np.sort(self.pooled[deals], axis=0) * len(deals) / len(self.pooled)
        return found / (found + beaten_by), found / len(deals)

    def best_f1(self, deals: Indices) -> float:
        precision, recall = self.curve(deals)
        return float((2 * precision * recall / (precision + recall)).max(axis=0).mean())


def measure(scores: Floats, unrelated: Flags) -> dict[str, float | None]:
    pair, target, acquirer = (_Ranks.of(scores[:, exercise]) for exercise in range(len(_EXERCISES)))
    everyone = np.arange(len(scores))

    def headline(deals: Indices) -> Mapping[str, float]:
        values = (
            pair.curve(deals)[0].mean(),
            (target.own[deals] < 5).mean(),
            (acquirer.own[deals] < 5).mean(),
        )
        return dict(zip(HEADLINE, map(float, values), strict=True))

    places = np.sort(pair.pooled, axis=0) + everyone[:, None]
    top = min(500, scores[:, 0, 0].size)
    found: dict[str, float | None] = {**harness.with_intervals(headline, len(scores))}
    found |= {
        "pair_best_f1": pair.best_f1(everyone),
        "pair_precision_500": float((places < top).sum() / top / REPEATS),
    }
    for name, ranks in (("target", target), ("acquirer", acquirer)):
        found |= {
            f"{name}_best_f1": ranks.best_f1(everyone),
            f"{name}_map": float((1 / (1 + ranks.own)).mean()),
        }
    subset = headline(np.flatnonzero(unrelated)) if unrelated.any() else {}
    return found | {f"unrelated_{name}": subset.get(name) for name in HEADLINE}
