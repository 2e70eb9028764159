"""A user's own Cypher: checked, limited, and returned as plain values."""

from collections.abc import Mapping
from typing import Any

from dealgraph.errors import InputError
from dealgraph.graph import guard
from dealgraph.graph.connection import Graph
from dealgraph.graph.queries import Row, plain


def run(graph: Graph, statement: str, parameters: Mapping[str, Any], limit: int) -> tuple[list[str], list[Row]]:
    """The columns, and the first `limit` rows."""
    guard.check(statement)
    try:
        columns, records = graph.read_untrusted(statement, parameters, limit)
    except (OverflowError, UnicodeError) as error:
        raise InputError("The database takes only valid Unicode, and whole numbers of up to 64 bits.") from error
    return columns, [plain(dict(record)) for record in records]
