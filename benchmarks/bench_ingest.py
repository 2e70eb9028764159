"""Time `ingest` from files to graph, against the bare driver writing the same rows, ready-made, with UNWIND and MERGE.

Each of the two gets a database of its own, started and empty: first the embedded engine, and then Neo4j.
"""

import tempfile
from itertools import product
from pathlib import Path

import neo4j
import polars as pl
from databases import both_databases
from measuring import DATA, apart, report, timed, with_peak

from dealgraph import DealGraph, Server
from dealgraph.graph import bulk, versioning
from dealgraph.ingest.facts.graph_tables import build_fact_tables
from dealgraph.ingest.ledger.manifest import Ledger

INPUTS = ("patents/lens-drones.csv.gz", "crunchbase-2013", "patent-study/portfolios.csv.gz", "crunchbase-2015")
BATCH_ROWS = 5_000


def time_ingest(database, path, folder):
    """Return the seconds and peak memory that `ingest` takes, and the counts of what it wrote."""
    with database(folder) as dg:
        (seconds, _), peak = with_peak(lambda: timed(lambda: dg.ingest(path)))
        counts = versioning.read(dg.graph).counts
    return seconds, peak, counts


def merge_statement(element):
    """Return the statement that someone with only the driver would write for this element."""
    values = ", ".join(
        f"e.{name} = date(row.{name})" if kind == pl.Date else f"e.{name} = row.{name}"
        for name, kind in element.properties.items()
    )
    if element.ends:
        start, end = (node.name for node in element.ends)
        key = {"ACQUIRED": " {date: date(row.date)}", "PATENTS_IN": " {year: row.year}"}.get(element.name, "")
        merge = f"MATCH (a:{start} {{id: row.start}}) MATCH (b:{end} {{id: row.end}}) "
        merge += f"MERGE (a)-[e:{element.name}{key}]->(b)"
    else:
        merge = f"MERGE (e:{element.name} {{id: row.id}})"
    return f"UNWIND $rows AS row {merge}" + (f" SET {values}" if values else "")


def time_bare_driver(database, loaded_home, folder):
    """Return the seconds that the driver takes to write the facts of `loaded_home`, and their counts."""
    tables = build_fact_tables(Ledger.open(DealGraph(loaded_home).graph.workspace))
    rows = {
        element: table.select(*element.columns)
        .sort(element.keys)
        .with_columns(pl.col(pl.Date).cast(pl.String))
        .to_dicts()
        for element, table in tables.items()
    }
    with database(folder) as dg:
        state = dg.graph.engine.running_state()
        server = dg.graph.server or Server(state["uri"], "root", state["root"])

        def write():
            bulk.create_constraints(dg.graph)
            with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
                for element, table in rows.items():
                    for start in range(0, len(table), BATCH_ROWS):
                        batch = table[start : start + BATCH_ROWS]
                        driver.execute_query(merge_statement(element), rows=batch, database_="neo4j")

        seconds, _ = timed(write)
        counts = {element.name: bulk.count(dg.graph, element) for element in tables}
    return seconds, counts


if __name__ == "__main__":
    results = []
    for (title, database), name in product(both_databases().items(), INPUTS):
        with tempfile.TemporaryDirectory() as folder:
            seconds, peak, counts = apart(time_ingest, database, DATA / name, Path(folder, "ours"))
            driver_seconds, driver_counts = apart(
                time_bare_driver, database, Path(folder, "ours/home"), Path(folder, "bare")
            )
        assert driver_counts.items() <= counts.items(), (counts, driver_counts)
        figures = {"ours s": seconds, "driver s": driver_seconds, "ratio": seconds / driver_seconds, "ours MB": peak}
        results.append({"database": title, "input": name, "records": sum(counts.values()), **figures})
    report("Ingest, end to end. Memory is the command's, without the engine's.", results)
