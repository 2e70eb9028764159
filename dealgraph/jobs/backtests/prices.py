"""This backtest estimates, on each 1 January, the prices that are then paid for companies within the year."""

from collections.abc import Sequence
from datetime import date
from functools import partial

import numpy as np
import polars as pl

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import FactTables
from dealgraph.jobs.backtests import harness
from dealgraph.jobs.backtests.harness import BacktestResult, Fold
from dealgraph.jobs.prices.estimates import FEWEST_PRICED_DEALS, PriceEstimator
from dealgraph.jobs.prices.withholding import with_doubts
from dealgraph.models.array_types import Floats, Indices
from dealgraph.workspace.folder import Workspace

DEFAULT_YEARS = 4
LEAST_PRICE = 100_000  # A lower one is most likely nominal, or typed without its unit.
MODELS = ("published", "multiple", "median")
_IS_TESTED = pl.col("price") >= LEAST_PRICE


def run(history: FactTables, workspace: Workspace, years: Sequence[int] | None) -> BacktestResult:
    """Score the job's estimate and two baselines on these years, or on the latest ones."""
    folds = harness.yearly_folds(history, years or harness.deal_years(history)[-DEFAULT_YEARS:])
    by_year = [cases for _, cases in harness.map_years(_year_cases, folds) if cases is not None]
    if not by_year:
        raise MissingDataError(
            f"`backtest prices` needs a year with a priced purchase of a company whose size was on file, after "
            f"{FEWEST_PRICED_DEALS} earlier priced deals."
        )
    cases = pl.concat(by_year)
    funded, others = cases.drop_nulls("multiple"), cases.filter(pl.col("multiple").is_null())
    cases = funded if funded.height else others
    sized_by = "funding" if funded.height else "accounts or last price"
    notes = [
        f"{cases.height:,} deals priced at {LEAST_PRICE:,} or more in the commonest currency, for companies whose "
        f"{sized_by} was on file before 1 January of that year. No model knows the buyer. `log_error` is the mean "
        "absolute difference of natural logs, so 0.69 is a factor of 2. `coverage` is the share of prices within the "
        "80% range. Intervals are 95%, over deals.",
        "`median` is the median of earlier prices. `multiple` is the money raised, times the earlier median of price "
        "over money raised. Their ranges are the 10th and 90th percentiles of the same.",
    ]
    if funded.height and others.height:
        notes.append(_word_other_cases(others))
    if doubted := cases["doubt"].count():
        notes.append(f"`price` would have withheld {doubted:,} of these estimates. They are scored all the same.")
    models = [model for model in MODELS if cases[model].count()]
    rows = [_model_row(cases, model) for model in models]
    return BacktestResult("prices", rows, ["log_error"], models[1], notes, years=harness.year_range(cases["year"]))


def _word_other_cases(cases: pl.DataFrame) -> str:
    row = _model_row(cases, "published")
    return (
        f"Deals for companies with accounts or a last price on file, but no funding, are apart: {cases.height:,}, "
        f"with a `log_error` of {row['log_error']:.3f} and a `coverage` of {row['coverage']:.2f} for `published`."
    )


def _year_cases(fold: Fold) -> pl.DataFrame | None:
    """Return the year's priced deals, each with every model's estimate and range, or None if none has an estimate."""
    estimator = PriceEstimator(fold.snapshot, date(fold.year, 1, 1))
    if estimator.priced_sales.height < FEWEST_PRICED_DEALS:
        return None
    currency = pl.lit(estimator.figures.currency, pl.String)
    tested = fold.takeovers.filter(_IS_TESTED, pl.col("currency").fill_null(currency).eq_missing(currency))
    estimates = with_doubts(estimator, estimator.estimate(tested["target"].unique().sort())).drop_nulls("price")
    cases = tested.select(company="target", paid="price").join(estimates, on="company", maintain_order="left")
    earlier = estimator.priced_sales.filter(_IS_TESTED).select("price", company="target", day=estimator.run_day)
    earlier = estimator.figures.with_funding(earlier)
    columns = {"published": pl.col("price"), "published_low": pl.col("low"), "published_high": pl.col("high")}
    baselines = {
        "multiple": (pl.col("raised"), earlier["price"] / earlier["raised"]),
        "median": (pl.lit(1), earlier["price"]),
    }
    for model, (figure, ratios) in baselines.items():
        for suffix, quantile in (("", 0.5), ("_low", 0.1), ("_high", 0.9)):
            columns[model + suffix] = pl.lit(ratios.quantile(quantile, "linear"), pl.Float64) * figure
    return cases.select("paid", "doubt", year=fold.year, **columns) if cases.height else None


def _model_row(cases: pl.DataFrame, model: str) -> dict[str, str | float]:
    errors = (cases[model] / cases["paid"]).log().abs().to_numpy()
    coverage = cases.select(pl.col("paid").is_between(f"{model}_low", f"{model}_high").mean()).item()
    return {"model": model, **harness.with_intervals(partial(_log_error, errors), len(errors)), "coverage": coverage}


def _log_error(errors: Floats, chosen: Indices) -> dict[str, float]:
    return {"log_error": float(np.mean(errors[chosen]))}
