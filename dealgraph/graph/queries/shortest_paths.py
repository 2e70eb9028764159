"""This module finds the shortest paths of facts between two companies.

It searches the cached tables, a level at a time. The embedded engine's own search runs out of memory at hubs.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from itertools import islice, pairwise

import numpy as np
import polars as pl

from dealgraph.answer import Row
from dealgraph.frame_operations import position_in
from dealgraph.graph import table_cache
from dealgraph.graph.connection import Graph
from dealgraph.graph.queries.link_index import Adjacency, LinkIndex, Numbers
from dealgraph.graph.schema import ACQUIRED, INVESTED_IN, MENTIONS, PATENTS_IN, RAISED, SUBSIDIARY_OF
from dealgraph.graph.versioning import GraphVersion

_OWNERSHIP = (ACQUIRED, SUBSIDIARY_OF, RAISED, INVESTED_IN)
_ANYTHING = (*_OWNERSHIP, MENTIONS, PATENTS_IN)
# Each kind of path has its relationships and a greatest length. Stories and technologies are hubs, so theirs is short.
_PATH_KINDS = {
    "ownership": (_OWNERSHIP, 8),
    "news": ((MENTIONS,), 4),
    "technology": ((PATENTS_IN,), 4),
    "anything": (_ANYTHING, 6),
}
_Node = tuple[str, str]  # its label and its id
_Step = tuple[_Node, Row]  # the node that it leaves, and its relationship


def index_links(graph: Graph, version: GraphVersion, today: date) -> LinkIndex:
    """Return an index of the links that a path may follow. Those that ended before today are left out."""
    tables = {}
    for element in _ANYTHING:
        rows = table_cache.read(graph, version, element, [*element.properties.keys() & {"date", "until", "origins"}])
        if "until" in rows.columns:
            rows = rows.filter(pl.col("until").is_null() | (pl.col("until") >= today))
        tables[element] = rows
    return LinkIndex(tables)


def find_paths(graph: Graph, index: LinkIndex, start_id: str, end_id: str, limit: int) -> list[Row]:
    """Return the shortest paths of each kind, each as what it goes `through`, its `nodes` and the `steps` between them.

    A kind that goes through hubs gives only one. A step's `origins` are those of its relationship, or else those of the
    round or story that it touches.
    """
    start, end = position_in(index.node_ids, start_id), position_in(index.node_ids, end_id)
    if start is None or end is None:  # It has no link.
        return []
    found: list[tuple[str, list[_Step]]] = []
    for kind, (elements, max_length) in _PATH_KINDS.items():
        if kind == "anything":  # A mix of facts is of interest only where it is shorter than a chain of one kind.
            max_length = min([max_length, *(len(steps) - 1 for _, steps in found)])
        links = [adjacency for adjacency in index.adjacencies if adjacency.element in elements]
        if levels := _search_levels(links, start, end, max_length):
            paths = islice(_paths_to(index, links, levels, end), limit if kind == "ownership" else 1)
            found += [(kind, steps) for steps in paths]
    last = ("Company", end_id)
    details = _describe_nodes(graph, {last, *(node for _, steps in found for node, _ in steps)}) if found else {}
    return [{"through": kind, **_described_path(steps, last, details)} for kind, steps in found]


def _search_levels(links: Sequence[Adjacency], start: int, end: int, max_length: int) -> list[Numbers]:
    """Return the nodes that a shortest path may have at each distance from its start, its end left out.

    A breadth-first search runs from both ends, and grows on the side that has the smaller frontier.
    """
    forward = [np.array([start])]
    backward = [np.array([end])]
    while not len(meeting := _intersection(forward[-1], backward[-1])):
        side = min(forward, backward, key=lambda levels: len(levels[-1]))
        if not len(side[-1]) or len(forward) + len(backward) - 2 == max_length:
            return []
        reached = _neighbours(links, side[-1])
        side.append(reached[~np.isin(reached, np.concatenate(side), kind="table")])
    forward[-1] = meeting
    for level in reversed(backward[1:-1]):
        forward.append(_intersection(level, _neighbours(links, forward[-1])))
    return forward if len(backward) > 1 else forward[:-1]


def _intersection(nodes: Numbers, others: Numbers) -> Numbers:
    return nodes[np.isin(nodes, others, kind="table")]


def _neighbours(links: Sequence[Adjacency], nodes: Numbers) -> Numbers:
    is_reached = np.zeros(len(links[0].offsets), bool)
    for adjacency in links:
        is_reached[adjacency.other_nodes[adjacency.links_of(nodes)]] = True
    return np.flatnonzero(is_reached)


def _paths_to(index: LinkIndex, links: Sequence[Adjacency], levels: list[Numbers], node: int) -> Iterator[list[_Step]]:
    """Yield the steps of each path that reaches a node through one node of every level."""
    if not levels:
        yield []
        return
    for adjacency in links:
        assert adjacency.element.ends
        label = adjacency.element.ends[0 if adjacency.by_end else 1].name
        positions = np.arange(*adjacency.offsets[node : node + 2])
        if not len(positions):
            continue
        for position in positions[np.isin(adjacency.other_nodes[positions], levels[-1], kind="table")]:
            before = int(adjacency.other_nodes[position])
            link = adjacency.table.row(int(adjacency.table_rows[position]), named=True)
            step = {
                "relationship": adjacency.element.name,
                "date": str(link["date"]) if link.get("date") else None,
                "forward": adjacency.by_end,
                "origins": link.get("origins"),
            }
            for steps in _paths_to(index, links, levels[:-1], before):
                yield [*steps, ((label, index.node_ids[before]), step)]


def _describe_nodes(graph: Graph, nodes: set[_Node]) -> dict[_Node, Row]:
    """Return each node's name, date and origins. A round is named after the company that raised it."""
    ids_by_label = defaultdict(list)
    for label, node_id in nodes:
        ids_by_label[label].append(node_id)
    details: dict[_Node, Row] = {}
    for label, ids in ids_by_label.items():
        match = f"UNWIND $ids AS id MATCH (n:{label} {{id: id}})"
        name = "coalesce(n.name, n.title, n.code)"
        if label == "Round":
            match += " MATCH (n)<-[:RAISED]-(c)"
            name = """c.name + "'s " + coalesce(n.type, 'funding') + ' round'"""
        statement = (
            f"{match} RETURN id, {name} AS name, toString(coalesce(n.date, n.published)) AS date, "
            f"{'null' if label == 'Company' else 'n.origins'} AS origins"
        )
        details |= {(label, row["id"]): row for row in graph.read(statement, ids=ids)}
    return details


def _described_path(steps: list[_Step], last: _Node, details: dict[_Node, Row]) -> Row:
    nodes = [{"id": node[1], "label": node[0], **details[node]} for node in (*(node for node, _ in steps), last)]
    origins = [node.pop("origins") or [] for node in nodes]
    cited = [
        step | {"origins": step["origins"] or before or after}
        for (_, step), (before, after) in zip(steps, pairwise(origins), strict=True)
    ]
    return {"nodes": nodes, "steps": cited}
