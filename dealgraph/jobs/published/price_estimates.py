"""This module reads the estimates that a run of the `prices` job has published."""

from collections.abc import Sequence

import polars as pl

from dealgraph.answer import Row
from dealgraph.graph import run_files
from dealgraph.graph.queries import company_lookups
from dealgraph.graph.runs import Run
from dealgraph.graph.schema import FORECAST
from dealgraph.jobs.read_context import ReadContext, cached_in_context


def price_estimates(context: ReadContext, run: Run, company_ids: Sequence[str]) -> dict[str, Row]:
    """Return the run's Forecast for each of these companies that has one, by id. A withheld one has no `value`."""
    if not context.has_files(run):
        stored = company_lookups.forecasts(context.graph, run.graph_id, list(company_ids))
        return {company_id: forecast for (company_id, _), forecast in stored.items()}
    asked = _estimates_by_present_id(context).filter(pl.col("company").is_in(list(company_ids)))
    return {row["company"]: row for row in asked.iter_rows(named=True)}


@cached_in_context
def _estimates_by_present_id(context: ReadContext) -> pl.DataFrame:
    """Return the run's estimates. Of companies that were joined since, the dearest comes last, and so counts."""
    path = run_files.scores_file(context.workspace, context.run("prices"), FORECAST)
    if path is None:
        context.require_intact_runs()
    stored = pl.read_parquet(path, glob=False) if path else FORECAST.empty().with_columns(start="id")
    rows = stored.join(context.directory.redirects, left_on="start", right_on="stored_id").sort("value", "start")
    return rows.with_columns(company=context.directory.ids.gather(rows["position"]))
