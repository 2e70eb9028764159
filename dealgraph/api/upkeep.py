"""The state of a workspace, and stopping its engine."""

import polars as pl

from dealgraph.api.answer import Answer, Row
from dealgraph.api.reading import Reading
from dealgraph.graph import directory, runs
from dealgraph.graph.connection import Graph
from dealgraph.ingest.ledger import Ledger

UNJOINED_SHOWN = 10


def status(graph: Graph) -> Answer:
    """The workspace, its sources and how well they join, and the current runs. It never starts the engine."""
    workspace = graph.workspace
    ledger, engine = Ledger.open(workspace), graph.engine.running()
    notes = [] if ledger.sources else ["Nothing is loaded. Start with `dealgraph ingest FILE`, or `dealgraph demo`."]
    if graph.server or engine:
        reading = Reading.begin(graph)
        companies, current = reading.directory.companies, list(reading.current.values())
        notes += [f"{run.job}: {note}" for run in current for note in reading.notes(run)]
    else:
        companies, current = directory.last_known(workspace), runs.stored(workspace)
    embedded = f"embedded, running at {engine['uri']} (process {engine['pid']})" if engine else "embedded, stopped"
    database = graph.server.uri if graph.server else embedded
    rows: list[Row] = [
        {
            "section": "workspace",
            "home": str(workspace.home),
            "database": database,
            "companies": companies.height,
        }
    ]

    named = companies.select("id", "name", "facts", source="origins", alone=pl.col("origins").list.len() == 1)
    named = named.explode("source").with_columns(pl.col("source").str.replace(r":\d+$", ""))
    joins = named.group_by("source").agg(companies=pl.len(), joined=(~pl.col("alone")).mean().round(3))
    by_source = {row["source"]: row for row in joins.iter_rows(named=True)}
    for source in ledger.sources:
        counts = {"kind": source.kind, "loaded": source.read - source.rejected, "rejected": source.rejected}
        span = {"first": source.first, "last": source.last}
        rows.append({"section": "sources", "source": source.name, **counts, **span, **by_source.get(source.name, {})})
    rows += [
        {"section": "runs", "job": run.job, "as_of": run.as_of, "live": run.live, "run": run.id} for run in current
    ]
    if len(ledger.sources) > 1:
        biggest = named.filter("alone", pl.col("facts") > 0).sort("facts", "name", descending=[True, False])
        shown = biggest.filter(pl.int_range(pl.len()).over("source") < UNJOINED_SHOWN // 2).head(UNJOINED_SHOWN)
        columns = shown.select("source", "facts", company="name", company_id="id")
        rows += [
            {"section": "unjoined", **row}
            for row in columns.select("company", pl.exclude("company")).iter_rows(named=True)
        ]
    return Answer.of(rows, notes)


def stop(graph: Graph) -> Answer:
    """Stop the embedded engine, once any write is finished. The next command starts it again."""
    with graph.workspace.writing():
        graph.close()
        return Answer.of([{"engine": "stopped" if graph.engine.stop() else "was not running"}])
