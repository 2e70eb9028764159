"""A user's own Cypher: checked, limited, and returned as plain values."""

from collections.abc import Mapping
from typing import Any

from dealgraph.graph import guard
from dealgraph.graph.connection import Graph
from dealgraph.graph.queries import Row, plain


def run(graph: Graph, statement: str, parameters: Mapping[str, Any], limit: int) -> tuple[list[str], list[Row]]:
    """The columns, and the first `limit` rows."""
    guard.check(statement)
    columns, records = graph.read_untrusted(statement, parameters, limit)
    return columns, [plain(dict(record)) for record in records]
