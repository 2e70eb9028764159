"""This module reads the estimates that a run of the `prices` job has published."""

from collections.abc import Sequence

import polars as pl

from dealgraph.answer import Row
from dealgraph.frame_operations import rows_by_id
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
    return rows_by_id(_estimates_by_present_id(context), "company", company_ids)


@cached_in_context
def _estimates_by_present_id(context: ReadContext) -> pl.DataFrame:
    """Return the run's estimates in order of `company`. Of companies that were joined since, the dearest counts."""
    path = run_files.scores_file(context.workspace, context.run("prices"), FORECAST)
    if path is None:
        context.require_intact_runs()
    stored = pl.read_parquet(path, glob=False) if path else FORECAST.empty().with_columns(start="id")
    rows = stored.join(context.directory.redirects, left_on="start", right_on="stored_id").sort("value", "start")
    rows = rows.with_columns(company=context.directory.ids.gather(rows["position"]))
    return rows.unique("company", keep="last").sort("company")
