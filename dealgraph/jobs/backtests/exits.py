"""This backtest asks which companies are bought within the year."""

from collections.abc import Sequence

import polars as pl

from dealgraph.graph.snapshot import FactTables
from dealgraph.jobs.backtests import event_metrics, harness, ranker_folds
from dealgraph.jobs.backtests.harness import BacktestResult, Fold
from dealgraph.jobs.ranker.training import RankerTraining
from dealgraph.workspace.folder import Workspace

METRICS = {"auc": event_metrics.auc, "top_decile_lift": event_metrics.top_decile_lift}


def run(history: FactTables, workspace: Workspace, years: Sequence[int] | None) -> BacktestResult:
    """Run the backtest on these years, or on the latest ones."""
    folds = ranker_folds.RankerFolds.for_workspace(history, workspace)
    by_year = folds.run_ranker(years, _year_cases)
    if not by_year or (cases := event_metrics.testable(harness.stack_years(by_year))).is_empty():
        raise folds.nothing_to_test("exits", "a year in which some companies with an earlier fact were bought")
    rows = event_metrics.model_rows(cases, METRICS, categorised=cases.filter("categorised"))
    folds.notes.append(
        f"{event_metrics.word_sizes(cases)} that had not been bought and, where rounds are loaded, had raised one; "
        f"{cases['happened'].sum():,} were bought. The mean over years. `funding` is the money raised so far. "
        f"{ranker_folds.ABLATIONS_NOTE} `categorised_*` is over companies that have categories. "
        "Intervals are 95%, over companies."
    )
    calibration = event_metrics.calibration(cases, "ranker")
    return BacktestResult(
        "exits", rows, list(METRICS), "funding", folds.notes, calibration, harness.year_range(cases["year"])
    )


def _year_cases(fold: Fold, training: RankerTraining) -> pl.DataFrame:
    """Return a row for each company that could be bought in the year, with each model's score."""
    market = training.market
    rows = ranker_folds.candidate_targets(market)
    return pl.DataFrame({"company": market.companies["id"].gather(rows)}).with_columns(
        year=fold.year,
        happened=pl.col("company").is_in(fold.takeovers["target"].implode()),
        categorised=ranker_folds.has_categories(market)[rows],
        **ranker_folds.ablation_chances(training, "bought", rows),
        funding=market.raised[rows],
    )
