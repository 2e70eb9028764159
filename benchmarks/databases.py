"""Workspaces for the benchmarks: new ones on either database, and scored ones that several benchmarks ask."""

import os
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

from measuring import DATA

from dealgraph import DealGraph

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from neo4j_server import VERSION, Neo4j

SCORED_WORKSPACES = Path(__file__).parents[1] / ".tools/benchmarks"


@contextmanager
def on_embedded(folder):
    with DealGraph(folder / "home") as dg:
        dg.cypher("RETURN 1")
        try:
            yield dg
        finally:
            dg.stop()


@contextmanager
def on_neo4j(version, folder):
    with Neo4j(folder / "neo4j", version) as neo4j:
        variables = {"NEO4J_URI": neo4j.server.uri, "NEO4J_PASSWORD": neo4j.server.password}
        with patch.dict(os.environ, variables), DealGraph(folder / "home") as dg:
            dg.cypher("RETURN 1")
            yield dg


def both_databases(version=VERSION):
    """Return a function for each database, which opens an empty workspace in a folder. Neo4j needs Maven and Java."""
    for variable in ("NEO4J_URI", "NEO4J_USERNAME", "NEO4J_DATABASE"):
        os.environ.pop(variable, None)
    return {"embedded": on_embedded, f"Neo4j {version}": partial(on_neo4j, version)}


@contextmanager
def scored_workspace(name, sources):
    """Yield a refreshed workspace with these sources. It is kept, so that the next benchmark need not build it."""
    with on_embedded(SCORED_WORKSPACES / name) as dg:
        dg.ingest([DATA / source for source in sources])
        dg.refresh()
        yield dg
