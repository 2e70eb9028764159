"""The graph's `Workspace` node records who owns the graph and what it holds. This module reads and writes that."""

import json
import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from dealgraph.errors import DatabaseError
from dealgraph.graph import bulk
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import ELEMENTS, FACTS
from dealgraph.workspace.atomic_files import fingerprint
from dealgraph.workspace.folder import Workspace

FileMarks = tuple[tuple[int, int] | None, ...]
_FILES_THAT_ANSWERS_READ = ("ledger/manifest.json", "runs/index.json", "backtests")


@dataclass(frozen=True)
class GraphVersion:
    """A version identifies what the graph holds at one moment. Readers get no snapshot, so they compare versions."""

    owner: str | None = None  # the id of the workspace that may write
    revision: str | None = None  # the ledger's, or None while an update is under way
    digests: dict[str, str] = field(default_factory=dict)  # `count-hash` for each table that is not being written
    runs: dict[str, bool] = field(default_factory=dict)  # whether each run in the graph is current, by its id
    file_marks: FileMarks = ()

    @property
    def counts(self) -> dict[str, int]:
        return {name: int(digest.partition("-")[0]) for name, digest in self.digests.items()}

    @property
    def current_run_ids(self) -> set[str]:
        return {run_id for run_id, is_current in self.runs.items() if is_current}

    @property
    def has_whole_facts(self) -> bool:
        """Return False while a table of facts is being written."""
        return self.owner is None or all(element.name in self.digests for element in FACTS)

    @property
    def visible(self) -> tuple[list[str], list[str | None]]:
        """Return what the product's own queries can see: the current runs and the facts."""
        return sorted(self.current_run_ids), [self.digests.get(element.name) for element in FACTS]

    @property
    def cache_key(self) -> object:
        """Return all that an answer depends on. A publication passes through several versions with the same key."""
        return self.owner, self.visible, self.file_marks

    def fingerprint_tables(self, element_names: Iterable[str]) -> str:
        """Return a value that changes whenever one of the named tables does."""
        return fingerprint([self.digests.get(name) for name in element_names])


def file_marks(workspace: Workspace) -> FileMarks:
    """Return the inode and time of change of each workspace file that answers depend on."""
    marks: list[tuple[int, int] | None] = []
    for name in _FILES_THAT_ANSWERS_READ:
        try:
            status = os.stat(f"{workspace.home}/{name}")  # noqa: PTH116  every request comes here, and Path is slow
            marks.append((status.st_ino, status.st_mtime_ns))
        except FileNotFoundError:
            marks.append(None)
    return tuple(marks)


def read(graph: Graph, *, from_leader: bool = False) -> GraphVersion:
    """Return the graph's version. A writer asks the leader, because another server of a cluster may lag."""
    marks = file_marks(graph.workspace)
    ask = graph.read_from_leader if from_leader else graph.read
    rows = ask(
        "MATCH (w:Workspace) OPTIONAL MATCH (r:Run) WHERE r.year IS NULL "
        "RETURN w.owner AS owner, w.revision AS revision, w.digests AS digests, "
        "collect([coalesce(r.revision, r.id), r.current]) AS runs"
    )
    if not rows:
        return GraphVersion(file_marks=marks)
    row = rows[0]
    runs = {run_id: is_current for run_id, is_current in row["runs"] if run_id}
    return GraphVersion(row["owner"], row["revision"], json.loads(row["digests"] or "{}"), runs, marks)


def write(graph: Graph, revision: str | None, digests: dict[str, str]) -> None:
    """Record which tables are whole. A revision of None says that an update is under way."""
    graph.write(
        "MATCH (w:Workspace) SET w.revision = $revision, w.digests = $digests",
        revision=revision,
        digests=json.dumps(digests, sort_keys=True),
    )
    if revision is None and not graph.server:
        graph.engine.count_update()


def claim(graph: Graph) -> GraphVersion:
    """Make an empty database this workspace's, and return its version. Refuse one that is anybody else's."""
    version = read(graph, from_leader=True)
    if version.owner is None:
        # Updating by difference would delete another program's nodes of the same label.
        if taken := [element.name for element in ELEMENTS if not element.ends and bulk.count(graph, element)]:
            raise DatabaseError(
                f"The database holds {', '.join(taken)} nodes that dealgraph did not write. "
                "Point NEO4J_URI or NEO4J_DATABASE at an empty database."
            )
        bulk.create_constraints(graph)
        graph.write("MERGE (w:Workspace {id: 'workspace'}) ON CREATE SET w.owner = $owner", owner=graph.workspace.id)
        version = read(graph)
    if version.owner == graph.workspace.id:
        return version
    if graph.server:
        raise DatabaseError(
            "This graph belongs to another workspace, so this one can only read it. "
            "Use that workspace with --home, or another database. If it is lost, run `dealgraph rebuild --take-over`."
        )
    take_over(graph)  # the embedded graph is the workspace's own, which has lost its id and has a new one
    return read(graph)


def take_over(graph: Graph) -> None:
    """Make a claimed graph this workspace's, whoever owned it."""
    graph.write("MATCH (w:Workspace) SET w.owner = $owner, w.revision = null", owner=graph.workspace.id)
