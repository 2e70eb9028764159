"""Where given facts come from: their files and rows."""

from dealgraph.graph.connection import Graph
from dealgraph.graph.queries import Row, plain


def deals(graph: Graph, pairs: list[tuple[str, str]]) -> list[Row]:
    """Between each acquirer and target, with the properties of the relationship."""
    rows = graph.read(
        "UNWIND $pairs AS pair MATCH (t:Company {id: pair[1]}) MATCH (t)<-[e:ACQUIRED]-(a) WHERE a.id = pair[0] "
        "RETURN a.name AS acquirer, a.id AS acquirer_id, t.name AS target, t.id AS target_id, e.date AS date, "
        "e.price AS price, e.currency AS currency, e.origins AS origins",
        pairs=[list(pair) for pair in pairs],
    )
    return [plain(row) for row in rows]


def articles(graph: Graph, ids: list[str], most: int) -> list[Row]:
    """The latest of them."""
    rows = graph.read(
        "UNWIND $ids AS id MATCH (a:Article {id: id}) RETURN a.title AS title, a.published AS date, a.url AS url, "
        "a.origins AS origins ORDER BY date DESC, id LIMIT $most",
        ids=ids,
        most=most,
    )
    return [plain(row) for row in rows]
