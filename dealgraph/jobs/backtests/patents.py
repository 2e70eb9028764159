"""This backtest runs each pair model, and the ranker, on deals between patent holders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import FactTables
from dealgraph.jobs import mass
from dealgraph.jobs.backtests import harness, sampled_negatives
from dealgraph.jobs.backtests.harness import BacktestResult, Fold
from dealgraph.jobs.backtests.ranker_folds import TOO_EARLY_NOTE, RankerFolds
from dealgraph.jobs.inputs.market import build_market
from dealgraph.jobs.inputs.portfolio_matrices import PortfolioMatrix, patent_portfolios
from dealgraph.models.array_types import Floats, Indices, PairModel
from dealgraph.models.lightgcn.embeddings import SCORINGS, LightGCN
from dealgraph.models.mass import VARIANTS, Mass
from dealgraph.workspace.folder import Workspace


@dataclass(frozen=True)
class _YearPairs:
    """These are the distinct pairs that were drawn for one year."""

    fold: Fold
    patents: PortfolioMatrix
    acquirers: Indices
    targets: Indices


@dataclass
class _PairScorer:
    """This scores a year's pairs by every model. It keeps the models for as long as the portfolios stay the same."""

    folds: RankerFolds
    patents: PortfolioMatrix | None = None
    models: Mapping[str, PairModel] = field(default_factory=dict)
    trainable: bool = True  # the ranker has a row only if it can be trained for every year

    def __call__(self, year: _YearPairs) -> dict[str, Floats]:
        patents = year.patents
        if self.patents is None or patents.labels != self.patents.labels or (patents.matrix != self.patents.matrix).nnz:
            self.models, self.patents = _fit_pair_models(patents), patents
        scores = {}
        if self.trainable:
            try:
                scores["ranker"] = self._ranker_log_chances(year)
            except MissingDataError:
                self.trainable = False
        return scores | {name: model.pairs(year.acquirers, year.targets) for name, model in self.models.items()}

    def _ranker_log_chances(self, year: _YearPairs) -> Floats:
        """Return the log chance of each pair's deal, as a refresh would score it."""
        training = self.folds.train(year.fold)
        bought = training.chances_for_all(training.forecaster("bought"), "bought")[year.targets]
        return np.asarray(training.buyer_choice().log_shares(year.acquirers, year.targets) + np.log(bought))


def _fit_pair_models(patents: PortfolioMatrix) -> dict[str, PairModel]:
    """Fit every variant of MASS, and LightGCN with each of its scorings."""
    embedded = LightGCN.embed(patents.matrix, patents.members)
    default, *others = SCORINGS
    scorings = {"lightgcn": default} | {f"lightgcn_{scoring}": scoring for scoring in others}
    lightgcn = {name: LightGCN.from_embeddings(embedded, patents.matrix, scoring) for name, scoring in scorings.items()}
    variants = {name: Mass.fit(patents.matrix, variant, patents.members) for name, variant in VARIANTS.items()}
    return {**variants, **lightgcn}


def run(history: FactTables, workspace: Workspace, years: Sequence[int] | None) -> BacktestResult:
    """Run the backtest on these years, or on all that have deals."""
    level = mass.JOB.settings(workspace)["level"]
    random = np.random.default_rng(harness.SEED)
    all_deals = history.as_of(None).table("deals")
    folds = harness.yearly_folds(history, years or harness.deal_years(history))
    year_pairs, unrelated_by_year = [], []
    pair_of_case = {}  # by year: which of its distinct pairs each drawn case is
    for fold in folds:
        market = build_market(fold.snapshot)
        patents = patent_portfolios(fold.snapshot, market, level, roll_up=False)
        acquirers, targets = market.rows(fold.deals["acquirer"]), market.rows(fold.deals["target"])
        testable = patents.members[acquirers] & patents.members[targets]
        acquirers, targets = acquirers[testable], targets[testable]
        real = market.rows(all_deals["acquirer"]) * len(market) + market.rows(all_deals["target"])
        if (
            testable.any()
            and (drawn := sampled_negatives.draw_negatives(random, patents.members, acquirers, targets, real))
            is not None
        ):
            distinct, inverse = np.unique(drawn[0] * len(market) + drawn[1], return_inverse=True)
            year_pairs.append(_YearPairs(fold, patents, *np.divmod(distinct, len(market))))
            pair_of_case[fold.year] = inverse.astype(np.int32)
            unrelated_by_year.append(patents.matrix[acquirers].multiply(patents.matrix[targets]).sum(axis=1) == 0)
    if not year_pairs:
        raise MissingDataError(
            "`backtest patents` needs deals whose two firms both held patents before the deal's year, "
            "and other patent holders to compare them with."
        )
    scores: dict[str, list[Floats]] = {}
    for year, by_model in harness.map_years(_PairScorer(RankerFolds.for_workspace(history, workspace)), year_pairs):
        for name, values in by_model.items():
            scores.setdefault(name, []).append(values[pair_of_case[year.fold.year]])
    unrelated = np.concatenate(unrelated_by_year)
    scores = {name: parts for name, parts in scores.items() if len(parts) == len(year_pairs)}
    rows = [
        {"model": name, **sampled_negatives.measure(np.concatenate(parts), unrelated)} for name, parts in scores.items()
    ]
    note = (
        f"{len(unrelated):,} of {sum(fold.deals.height for fold in folds):,} deals have two firms with a portfolio "
        f"before the deal's year; in {unrelated.sum():,} of them the two share no technology (`unrelated_*`). Each "
        f"meets {sampled_negatives.NEGATIVES} random negatives, {sampled_negatives.REPEATS} times. "
        "Intervals are 95%, over deals."
    )
    notes = [note] if "ranker" in scores else [note, TOO_EARLY_NOTE]
    return BacktestResult(
        "patents", rows, sampled_negatives.HEADLINE, "jaffe", notes, years=harness.year_range(pair_of_case)
    )
