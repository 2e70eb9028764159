"""The user's own Cypher."""

from collections.abc import Mapping
from typing import Any

from dealgraph.api.answer import Answer
from dealgraph.api.reading import Reading
from dealgraph.graph import queries
from dealgraph.graph.connection import Graph


def cypher(graph: Graph, query: str, parameters: Mapping[str, Any] | None = None) -> Answer:
    """Run a query that only reads. It cannot write, open files or reach URLs."""
    Reading.begin(graph)
    return Answer(*queries.user_query(graph, query, parameters or {}))
