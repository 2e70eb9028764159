"""Which earlier buyers buy again within the year."""

import warnings
from collections.abc import Mapping, Sequence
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
from dealgraph.graph.snapshot import History, Snapshot
from dealgraph.jobs import buyers, hawkes
from dealgraph.jobs.backtests import harness, metrics
from dealgraph.jobs.backtests.harness import Backtest, Fold
from dealgraph.jobs.buyers import Buyers
from dealgraph.models.pairs import Floats, Indices
from dealgraph.workspace import Workspace

FREQUENT = 5
DEFAULT_YEARS = 5
HEADLINE = ("auc", "average_precision")


def run(history: History, workspace: Workspace, years: Sequence[int] | None) -> Backtest:
    settings = hawkes.JOB.settings(workspace)
    end = buyers.end_of_coverage(history.as_of(None))
    last = end.year if end.month == 12 else end.year - 1  # in a year that is not all on file, too few seem to buy
    asked = years or [year for year in harness.deal_years(history) if year <= last][-DEFAULT_YEARS:]
    parts, notes = [], []
    if max(asked, default=0) > last:
        notes.append(f"Years after {last} are left out: the deals on file end on {end}.")
    for fold in harness.folds(history, [year for year in asked if year <= last]):
        try:
            parts.append(_cases(fold, settings))
        except (MissingDataError, FitError) as error:
            notes.append(f"{fold.year} is left out for every model. {error}")
    cases = pl.concat(parts) if parts else None
    if cases is None or (frequent := _testable(cases.filter("frequent"))).is_empty():
        raise MissingDataError(
            f"`backtest acquirers` needs a year in which some companies with {FREQUENT} or more earlier deals bought "
            f"and some did not. {' '.join(notes[-1:])}"
        )
    models = [name for name in cases.columns if name not in ("year", "company", "bought", "frequent", "categorised")]
    subsets = {"all": _testable(cases), "categorised": _testable(frequent.filter("categorised"))}
    companies = [
        np.array(rows) for rows in frequent.with_row_index().group_by("company").agg("index").sort("company")["index"]
    ]
    rows = []
    for model in models:
        row = harness.with_intervals(partial(_by_company, frequent, model, companies), len(companies))
        extra = {
            f"{subset}_{name}": value if kept.height else None
            for subset, kept in subsets.items()
            for name, value in _yearly(kept, model, np.arange(kept.height)).items()
        }
        rows.append({"model": model, **row, **extra})
    sizes = dict(frequent.group_by("year").len().iter_rows())
    notes.append(
        f"{min(sizes)}-{max(sizes)}: {min(sizes.values()):,} to {max(sizes.values()):,} companies a year with "
        f"{FREQUENT} or more earlier deals; the mean over years. `all_*` is over every earlier buyer, `categorised_*` "
        "over the frequent ones that have categories. Intervals are 95%, over companies."
    )
    calibration = metrics.calibration(cases["pmhp"].to_numpy(), cases["bought"].to_numpy())
    return Backtest("acquirers", rows, HEADLINE, "activity", notes, {"pmhp": calibration})


def _testable(cases: pl.DataFrame) -> pl.DataFrame:
    return cases.filter(pl.col("bought").n_unique().over("year") == 2)


def _cases(fold: Fold, settings: Mapping[str, object]) -> pl.DataFrame:
    """A row for each earlier buyer, with each model's score."""
    day = date(fold.year, 1, 1)
    data = hawkes.evidence(fold.snapshot, day)
    known, pmhp, plain = data.known, hawkes.fit(data, settings), hawkes.fit(data, settings, prior=False)
    companies = fold.snapshot.table("companies").filter(pl.col("id").is_in(known.ids.implode()))
    return pl.DataFrame(
        {
            "year": fold.year,
            "company": known.ids,
            "bought": known.bought(fold.deals) > 0,
            "frequent": known.counts >= FREQUENT,
            "categorised": companies["categories"].list.len() > 0,
            "pmhp": hawkes.forecasts(known, pmhp)["probability"],
            "hawkes": hawkes.forecasts(known, plain)["probability"],
            **_regressions(fold.snapshot, day, known),
            "activity": known.activity(),
        }
    )


def _features(known: Buyers, names: Sequence[str]) -> Floats:
    """The profile, and the counts of deals that a regression needs in place of their times."""
    last_year = np.bincount(known.deals.buyers, known.deals.times >= -1, len(known.ids))
    profile = known.deals.profiles[:, [known.features.index(name) for name in names]]
    return np.column_stack([profile, np.log1p(np.column_stack([known.counts, last_year, known.activity()]))])


def _regressions(snapshot: Snapshot, day: date, known: Buyers) -> dict[str, Floats]:
    """The paper's baselines: learn last year's number of deals from what was known a year before."""
    year_ago = day.replace(year=day.year - 1)
    then = buyers.of(snapshot.earlier(year_ago), year_ago)
    if not len(then.ids):
        raise MissingDataError("The baselines need deals from more than a year before.")
    names = [name for name in known.features if name in then.features]
    x, now = _features(then, names), _features(known, names)
    y = np.log1p(then.bought(snapshot.table("deals").filter(pl.col("date") >= year_ago)))
    models = {
        "linear_regression": LinearRegression(),
        "svr": SVR(),
        "decision_tree": DecisionTreeRegressor(min_samples_leaf=20, random_state=harness.SEED),
        "neural_network": MLPRegressor(hidden_layer_sizes=(32,), alpha=0.1, max_iter=300, random_state=harness.SEED),
    }
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return {name: model.fit(x, y).predict(now) for name, model in models.items()}


def _by_company(cases: pl.DataFrame, model: str, companies: list[Indices], chosen: Indices) -> dict[str, float]:
    """A company's years are not independent, so they are drawn together."""
    return _yearly(cases, model, np.sort(np.concatenate([companies[at] for at in chosen])))


def _yearly(cases: pl.DataFrame, model: str, chosen: Indices) -> dict[str, float]:
    years, bought, scores = (cases[name].to_numpy()[chosen] for name in ("year", "bought", model))
    ranked = [metrics.shuffled_ranking(scores[years == year], bought[years == year]) for year in np.unique(years)]
    ranked = [labels for labels in ranked if 0 < labels.sum() < len(labels)]
    measures = dict(zip(HEADLINE, (metrics.auc, metrics.average_precision), strict=True))
    return {
        name: float(np.mean([measure(labels) for labels in ranked] or np.nan)) for name, measure in measures.items()
    }
