"""This module reads a company's partners in one year's news network."""

from typing import NamedTuple

import polars as pl

from dealgraph.answer import Row
from dealgraph.graph.queries import news_lookups
from dealgraph.graph.runs import RunYear
from dealgraph.jobs.published.files import scan_table
from dealgraph.jobs.read_context import ReadContext


class Partner(NamedTuple):
    """A partner is a company that the news names together with the one asked about."""

    name: str
    rank: int
    impact: float


def partners_by_impact(context: ReadContext, company: Row, year: RunYear) -> dict[str, Partner]:
    """Return the partners by id, the strongest first. The run's file has them all, and the graph only the first few."""
    if context.has_files(year):
        pairs = scan_table(context, year, "pairs").filter(pl.col("end").is_in([company["id"], *company["former_ids"]]))
        scores = pairs.select(stored_id="start", score="score").collect()
    else:
        in_graph = news_lookups.partners(context.graph, company["id"], year.id)
        scores = pl.DataFrame(in_graph, {"stored_id": pl.String, "score": pl.Float64}, orient="row")
    scores = scores.join(context.directory.redirects, on="stored_id").filter(pl.col("id") != company["id"])
    ranked = scores.group_by("id", "position").agg(pl.sum("score")).sort("score", "id", descending=[True, False])
    names = context.directory.companies["name"].gather(ranked["position"])
    return {
        partner_id: Partner(name, rank, impact)
        for rank, (partner_id, name, impact) in enumerate(zip(ranked["id"], names, ranked["score"], strict=True), 1)
    }
