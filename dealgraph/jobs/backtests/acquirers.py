"""This backtest asks which earlier buyers buy again within the year."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import partial

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from dealgraph.errors import FitError, MissingDataError
from dealgraph.graph.snapshot import FactTables, Snapshot
from dealgraph.jobs import hawkes
from dealgraph.jobs.backtests import event_metrics, harness
from dealgraph.jobs.backtests.harness import BacktestResult, Fold
from dealgraph.jobs.backtests.ranker_folds import ABLATIONS_NOTE, TOO_EARLY_NOTE, RankerFolds, ablation_chances
from dealgraph.jobs.hawkes_forecasts import forecast_buyers
from dealgraph.jobs.inputs.buyers import EarlierBuyers, build_buyers
from dealgraph.jobs.job import JobSettings
from dealgraph.models.array_types import Floats
from dealgraph.workspace.folder import Workspace

FREQUENT_DEALS = 5  # the earlier deals from which a buyer counts as frequent
METRICS = {"auc": event_metrics.auc, "average_precision": event_metrics.average_precision}


def run(history: FactTables, workspace: Workspace, years: Sequence[int] | None) -> BacktestResult:
    """Run the backtest on these years, or on the latest ones."""
    folds = RankerFolds.for_workspace(history, workspace)
    by_year = folds.run(years, partial(_cases_or_note, hawkes.JOB.settings(workspace), folds))
    cases = harness.stack_years(by_year) if by_year else None
    if cases is None or (frequent := event_metrics.testable(cases.filter("frequent"))).is_empty():
        needs = f"a year in which some companies with {FREQUENT_DEALS} or more earlier deals bought and some did not"
        raise folds.nothing_to_test("acquirers", needs)
    rows = event_metrics.model_rows(frequent, METRICS, all=cases, categorised=frequent.filter("categorised"))
    folds.notes.append(
        f"{event_metrics.word_sizes(frequent)} with {FREQUENT_DEALS} or more earlier deals; the mean over years. "
        "`all_*` is over every earlier buyer, `categorised_*` over the frequent ones that have categories. "
        f"{ABLATIONS_NOTE if 'ranker' in cases else TOO_EARLY_NOTE} Intervals are 95%, over companies."
    )
    calibration = event_metrics.calibration(cases, "ranker", "pmhp")
    span = harness.year_range(frequent["year"])
    return BacktestResult("acquirers", rows, list(METRICS), "activity", folds.notes, calibration, span)


def _cases_or_note(settings: JobSettings, folds: RankerFolds, fold: Fold) -> pl.DataFrame | str:
    try:
        return _year_cases(settings, folds, fold)
    except (MissingDataError, FitError) as error:
        return f"{fold.year} is left out for every model. {error}"


def _year_cases(settings: JobSettings, folds: RankerFolds, fold: Fold) -> pl.DataFrame:
    """Return a row for each earlier buyer, with each model's score. The ranker's are there if it can be trained."""
    day = date(fold.year, 1, 1)
    evidence = hawkes.build_training_data(fold.snapshot, day)
    buyers = evidence.known
    fits = {"pmhp": hawkes.fit(evidence, settings), "hawkes": hawkes.fit(evidence, settings, prior=False)}
    rankers = {}
    with suppress(MissingDataError):
        training = folds.train(fold)
        rankers = ablation_chances(training, "buys again", training.market.earlier_buyers)
    companies = fold.snapshot.table("companies").filter(pl.col("id").is_in(buyers.ids.implode()))
    return buyers.ids.to_frame("company").with_columns(
        year=fold.year,
        happened=buyers.count_deals_in(fold.deals) > 0,
        frequent=buyers.counts >= FREQUENT_DEALS,
        categorised=companies["categories"].list.len() > 0,
        **rankers,
        **{name: forecast_buyers(buyers, model)["probability"] for name, model in fits.items()},
        **_regression_baselines(fold.snapshot, day, buyers),
        activity=buyers.activity(),
    )


def _regression_features(buyers: EarlierBuyers, names: Sequence[str]) -> Floats:
    """Return these columns of the profile, and the counts of deals that a regression needs in place of their times."""
    last_year = np.bincount(buyers.deals.buyers, buyers.deals.times >= -1, len(buyers.ids))
    profile = buyers.deals.profiles[:, [buyers.features.index(name) for name in names]]
    return np.column_stack([profile, np.log1p(np.column_stack([buyers.counts, last_year, buyers.activity()]))])


def _regression_baselines(snapshot: Snapshot, day: date, buyers: EarlierBuyers) -> dict[str, Floats]:
    """Return the scores of the paper's baselines, which learn last year's deals from what was known a year before."""
    year_ago = day.replace(year=day.year - 1)
    earlier = build_buyers(snapshot.as_of_earlier(year_ago), year_ago)
    if not len(earlier.ids):
        raise MissingDataError("The baselines need deals from more than a year before.")
    names = [name for name in buyers.features if name in earlier.features]
    then, now = _regression_features(earlier, names), _regression_features(buyers, names)
    log_deals = np.log1p(earlier.count_deals_in(snapshot.table("deals").filter(pl.col("date") >= year_ago)))
    models = {
        "linear_regression": LinearRegression(),
        "svr": SVR(),
        "decision_tree": DecisionTreeRegressor(min_samples_leaf=20, random_state=harness.SEED),
        "neural_network": MLPRegressor(hidden_layer_sizes=(32,), alpha=0.1, max_iter=300, random_state=harness.SEED),
    }
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {name: model.fit(then, log_deals).predict(now) for name, model in models.items()}
