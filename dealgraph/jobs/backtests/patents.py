"""The MASS paper's three exercises: find the true pair, target and acquirer among random ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import History
from dealgraph.jobs import market, mass, portfolios
from dealgraph.jobs.backtests import harness, trials
from dealgraph.jobs.backtests.harness import Backtest, Fold
from dealgraph.jobs.deals.training import Training
from dealgraph.jobs.portfolios import Portfolios
from dealgraph.models.lightgcn.embeddings import SCORINGS, LightGCN
from dealgraph.models.mass import VARIANTS, Mass
from dealgraph.models.pairs import Flags, Floats, Indices, PairModel
from dealgraph.workspace import Workspace

NEGATIVES = 200
REPEATS = 20
HEADLINE = ("pair_auc_pr", "target_hr5", "acquirer_hr5")
_EXERCISES = ("pair", "target", "acquirer")


def _models(held: Portfolios) -> dict[str, PairModel]:
    embedded = LightGCN.embed(held.matrix, held.members)
    default, *others = SCORINGS
    scorings = {"lightgcn": default} | {f"lightgcn_{scoring}": scoring for scoring in others}
    models: dict[str, PairModel] = {
        name: Mass.fit(held.matrix, variant, held.members) for name, variant in VARIANTS.items()
    }
    return models | {name: LightGCN.scored(embedded, held.matrix, scoring) for name, scoring in scorings.items()}


@dataclass(frozen=True)
class _Exam:
    fold: Fold
    held: Portfolios
    acquirers: Indices  # of each distinct pair that was drawn
    targets: Indices


@dataclass
class _Examiner:
    """Keeps its models for as long as the portfolios stay the same."""

    tried: trials.Trials
    held: Portfolios | None = None
    models: Mapping[str, PairModel] = field(default_factory=dict)
    trainable: bool = True  # the ranker has a row only if it can be trained for every year

    def __call__(self, exam: _Exam) -> dict[str, Floats]:
        held, found = exam.held, {}
        if self.held is None or held.labels != self.held.labels or (held.matrix != self.held.matrix).nnz:
            self.models, self.held = _models(held), held
        if self.trainable:
            try:
                found["ranker"] = _ranker(self.tried.train(exam.fold), exam.acquirers, exam.targets)
            except MissingDataError:
                self.trainable = False
        return found | {name: model.pairs(exam.acquirers, exam.targets) for name, model in self.models.items()}


def run(history: History, workspace: Workspace, years: Sequence[int] | None) -> Backtest:
    level = mass.JOB.settings(workspace)["level"]
    random = np.random.default_rng(harness.SEED)
    exams, backs, unrelated, total = [], {}, [], 0
    for fold in harness.folds(history, years or harness.deal_years(history)):
        companies = market.of(fold.snapshot)
        held = portfolios.of_patents(fold.snapshot, companies, level, roll_up=False)
        acquirers, targets = companies.rows(fold.deals["acquirer"]), companies.rows(fold.deals["target"])
        testable = held.members[acquirers] & held.members[targets]
        total += len(testable)
        everything = history.as_of(None).table("deals")
        real = companies.rows(everything["acquirer"]) * len(companies) + companies.rows(everything["target"])
        acquirers, targets = acquirers[testable], targets[testable]
        drawn = draw(random, held.members, acquirers, targets, real) if testable.any() else None
        if drawn is None:
            continue
        distinct, back = np.unique(drawn[0] * len(companies) + drawn[1], return_inverse=True)
        exams.append(_Exam(fold, held, *np.divmod(distinct, len(companies))))
        backs[fold.year] = back.astype(np.int32)
        unrelated.append(held.matrix[acquirers].multiply(held.matrix[targets]).sum(axis=1) == 0)
    scores: dict[str, list[Floats]] = {}
    for exam, found in harness.each(_Examiner(trials.Trials(history)), exams):
        for name, values in found.items():
            scores.setdefault(name, []).append(values[backs[exam.fold.year]])
    if not unrelated:
        raise MissingDataError(
            "`backtest patents` needs deals whose two firms both held patents before the deal's year, "
            "and other patent holders to compare them with."
        )
    apart = np.concatenate(unrelated)
    scores = {name: parts for name, parts in scores.items() if len(parts) == len(exams)}
    rows = [{"model": name, **measure(np.concatenate(parts), apart)} for name, parts in scores.items()]
    note = (
        f"{len(apart):,} of {total:,} deals have two firms with a portfolio before the deal's year; in "
        f"{apart.sum():,} of them the two share no technology (`unrelated_*`). Each meets {NEGATIVES} random "
        f"negatives, {REPEATS} times. Intervals are 95%, over deals."
    )
    notes = [note] if "ranker" in scores else [note, trials.TOO_EARLY]
    return Backtest("patents", rows, HEADLINE, "jaffe", notes, years=harness.span(backs))


def _ranker(training: Training, acquirers: Indices, targets: Indices) -> Floats:
    """The log chance of each deal. Being bought before makes that remote, though a company can be sold on."""
    rows, place = np.unique(targets, return_inverse=True)
    chances = trials.chances(training, "bought", rows, None) * np.where(training.outset.scene.free[rows], 1, 0.1)
    return np.asarray(training.choice().pairs(acquirers, targets) + np.log(chances)[place])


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
