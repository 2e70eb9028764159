"""Which facts and which runs the graph shows. The engine gives readers no snapshot, so they compare editions."""

import json
from dataclasses import dataclass

from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import FACTS


@dataclass(frozen=True)
class Edition:
    runs: frozenset[str] = frozenset()  # the ids of the current ones
    facts: tuple[str | None, ...] = ()  # each table's digest, which it lacks while it is written

    @property
    def whole(self) -> bool:
        return None not in self.facts


def read(graph: Graph) -> Edition:
    rows = graph.read(
        "MATCH (w:Workspace) OPTIONAL MATCH (r:Run) WHERE r.current = true "
        "RETURN w.digests AS digests, collect(r.id) AS runs"
    )
    if not rows:
        return Edition()
    digests = json.loads(rows[0]["digests"] or "{}")
    return Edition(frozenset(rows[0]["runs"]), tuple(digests.get(element.name) for element in FACTS))
