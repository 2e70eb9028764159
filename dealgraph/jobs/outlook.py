"""The `outlook` job forecasts each company's next profit and revenue, by the model that did best in earlier years."""

from collections.abc import Iterator
from statistics import median
from typing import TYPE_CHECKING, Any

import polars as pl

from dealgraph.formatting import money
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import outlook_inputs
from dealgraph.jobs.inputs.outlook_inputs import OutlookInputs
from dealgraph.jobs.job import Job, JobResult, JobSettings, forecast_tables
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError
from dealgraph.models.outlook.cases import TARGETS
from dealgraph.models.outlook.model_names import BASELINE, uses_network

if TYPE_CHECKING:
    from dealgraph.models.outlook.model_selection import ModelSelection, SelectedModel


def forecast_accounts(
    data: OutlookInputs, models: "ModelSelection", selected: "SelectedModel", year: int
) -> pl.DataFrame:
    """Return the accounts of the year before `year`, each with its forecast.

    That is `value`, `low`, `high` and `network`, in whole units of the currency, and the `model` that gave it.
    """
    rows = data.rows_stating(models.cases.target).filter(pl.col("fiscal_year") == year - 1)
    rows = rows.hstack(models.forecast_with_range(selected, year))
    return rows.with_columns(pl.col("value", "low", "high", "network") * pl.col("unit"))


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    data = outlook_inputs.build_accounts(snapshot, settings, outlook_inputs.NetworkFeatureCache())
    # The learners are slow to import, so they are loaded only once there are accounts.
    from dealgraph.models.outlook.model_selection import ModelSelection

    # A company that is a year behind the others may just report later. One further behind has left the data.
    newest = data.rows.unique("company", keep="last").filter(pl.col("fiscal_year") >= data.latest - 1)
    parts, notes = [], []
    for target in TARGETS:
        asked = newest.filter(pl.col(target).is_not_null())
        if asked.is_empty():
            continue
        models = ModelSelection(data.cases(target))
        selected = models.select(data.latest + 1, settings["model"])
        notes.append(f"{target.title()}: {_describe_selection(selected)}.")
        for year in asked["fiscal_year"].unique().sort():
            rows = forecast_accounts(data, models, selected, year + 1)
            rows = rows.join(asked, on=["company", "fiscal_year"], how="semi")
            reasons = pl.Series([list(_reasons(row, target)) for row in rows.iter_rows(named=True)])
            kept = ("value", "low", "high", "currency", "model", pl.col("fiscal_year") + 1)
            parts.append(rows.select(*kept, start="company", kind=pl.lit(target), reasons=reasons))
    return JobResult(
        forecast_tables(pl.concat(parts)), lambda folder: None, snapshot.run_date(outlook_inputs.READS), notes
    )


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> None:
    """Let the forecasts stand unless accounts have changed. A few stories hardly move a year's network."""
    if len(standing.changes.companies("accounts")):
        raise TrainingNeededError


def _describe_selection(selected: "SelectedModel") -> str:
    """Say how the published model compares with last year's figure, and what the news adds."""
    if not selected.years:
        return (
            "the accounts are too few to test a model on, so the forecast is last year's figure, "
            "with the range that is usual for large US companies"
        )
    errors = selected.errors
    years = "-".join(map(str, sorted({selected.years[0], selected.years[-1]})))
    if selected.name == BASELINE:
        change = _describe_ratio(min(error for model, error in errors.items() if model != BASELINE))
        comparison = f"last year's figure is published; in {years}, the best other model's error was {change}"
    else:
        change = _describe_ratio(errors[selected.name])
        comparison = f"in {years}, the error of `{selected.name}` was {change} than that of `{BASELINE}`"
    if not selected.networked:
        return f"{comparison}. The news is too short to be of use"
    with_news = min(error for model, error in errors.items() if uses_network(model))
    without_news = min(error for model, error in errors.items() if not uses_network(model))
    change = _describe_ratio(with_news / without_news)
    return f"{comparison}. With news networks the best error was {change} than without"


def _describe_ratio(ratio: float) -> str:
    return "no lower" if abs(ratio - 1) < 5e-4 else f"{abs(ratio - 1):.1%} {'lower' if ratio < 1 else 'higher'}"


def _reasons(row: dict[str, Any], target: str) -> Iterator[str]:
    """Yield the reasons for one row of `forecast_accounts`."""
    disputed = " (the source gives other figures too)" if row["disputed"] else ""
    yield f"{target} of {money(row[target], row['currency'])} in fiscal {row['fiscal_year']}{disputed}"
    profits = [row[f"profit_{lag}"] for lag in range(5)]
    sales = [row[f"revenue_{lag}"] or 0 for lag in range(5)]
    margins = [profit / sold for profit, sold in zip(profits, sales, strict=True) if profit is not None and sold > 0]
    if target == "profit" and len(margins) > 2 and sales[0] > 0:
        yield f"a margin of {margins[0]:.1%}, against a median of {median(margins):.1%} over {len(margins)} years"
    if target == "revenue" and sales[1] > 0:
        yield f"revenue changed by {sales[0] / sales[1] - 1:+.1%} in that year"
    if effect := row["network"]:
        change = f"{'up' if effect > 0 else 'down'} by {money(abs(effect), row['currency'])}"
        moves = "moves" if uses_network(row["model"]) else "is left out, and would move"
        yield f"its place in the news network of {row['news_year']} {moves} the {target} {change}"


JOB = Job("outlook", outlook_inputs.READS, _run, version=2, update=_update)
