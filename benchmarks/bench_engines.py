"""The main job on all the real sources, through the command line, on the embedded engine and on Neo4j.

Each engine is empty and running before the clock starts. At the end, a new one imports the other engine's backup.
It needs Maven and Java, as `make test-neo4j` does. An argument picks another release of Neo4j.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
from databases import both_databases
from measuring import ALL_SOURCES, DATA, PROGRAM, report, seconds, serving, timed

from dealgraph.graph import bulk, schema, versioning
from dealgraph.graph.write import difference

COMPANY = "3D Robotics"


def command(dg, *arguments, repeats=1):
    """Run a command as a user does, and return its seconds."""
    return seconds(PROGRAM, "--home", dg.graph.workspace.home, *arguments, repeats=repeats)


def first_answer(dg):
    """Start `serve`, and return the seconds until it has listed the company's buyers, and that list."""
    with ExitStack() as stack:

        def start_and_ask():
            port, _ = stack.enter_context(serving(dg.graph.workspace.home))
            address = f"http://127.0.0.1:{port}/api/buyers"
            return httpx.get(address, params={"names": COMPANY}, timeout=120, trust_env=False).raise_for_status()

        taken, response = timed(start_and_ask)
    return taken, response.json()["rows"]


def digests(dg):
    """Return each table's digest, from the values that the database gives back. They must equal the stamp's."""
    found = {
        element.name: difference.table_digest(
            difference.with_digests(element, bulk.read(dg.graph, element, list(element.properties)))
        )
        for element in schema.ELEMENTS
    }
    assert found == versioning.read(dg.graph).digests
    return found


def compare(engines, sources, folder):
    """Return each engine's seconds by step, and the size of the graph. Raise if their graphs or answers differ."""
    times, graphs, buyers = {}, {}, {}
    for name, engine in engines.items():
        with engine(folder / name) as dg:
            taken = times[name] = {"ingest": command(dg, "ingest", *sources), "refresh": command(dg, "refresh")}
            (folder / "late.csv").write_text("acquirer,target,date\nOracle,Latecomer,2014-12-21\n")
            taken["ingest of one more deal"] = command(dg, "ingest", folder / "late.csv")
            taken["the refresh after it"] = command(dg, "refresh")
            taken["buyers"] = command(dg, "buyers", COMPANY, repeats=5)
            taken["serve, to its first answer"], buyers[name] = first_answer(dg)
            taken["export"] = command(dg, "export", folder / name / "backup")
            graphs[name] = digests(dg)
    one, two = engines
    # A source has the time at which it was loaded, so it alone differs after two ingests.
    compared = [element.name for element in schema.ELEMENTS if element is not schema.SOURCE]
    assert not (unequal := [name for name in compared if graphs[one][name] != graphs[two][name]]), unequal
    for name, other in ((one, two), (two, one)):
        with engines[name](folder / f"{name} restored") as dg:
            times[name]["import"] = command(dg, "import", folder / other / "backup")
            assert digests(dg) == graphs[other]
            assert first_answer(dg)[1] == buyers[other] != []
    records = sum(versioning.GraphVersion(digests=graphs[one]).counts.values())
    return times, records


if __name__ == "__main__":
    engines = both_databases(*sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder:
        times, records = compare(engines, [DATA / source for source in ALL_SOURCES], Path(folder))
    rows = [{"step": step, **{f"{name} s": times[name][step] for name in engines}} for step in times["embedded"]]
    report(f"The main job, on {records:,} nodes and relationships. The graphs' digests are equal.", rows)
