"""This module sets the demo up: it loads the fictional market from files, and prepares what the server shows."""

from contextlib import closing
from pathlib import Path

from dealgraph.answer import Answer
from dealgraph.api.consistent_reads import ConsistentReader
from dealgraph.api.registry import OPERATIONS
from dealgraph.demo import fictional_market
from dealgraph.demo.fictional_market import BUYER, LAST_YEAR, TARGET
from dealgraph.graph.connection import Graph
from dealgraph.spreadsheet import as_csv
from dealgraph.workspace.folder import Workspace, default_home


def open_demo_graph(home: Path | None) -> Graph:
    """Open a workspace of its own inside the user's. It is always embedded, so that fiction never meets their data."""
    return Graph(Workspace((home or default_home()) / "demo"), None)


def load_market(reader: ConsistentReader) -> Answer:
    """Write the market's files into the workspace, and load them through the real readers."""
    workspace = reader.graph.workspace
    _ = workspace.id  # Reading the id creates or migrates the workspace.
    (workspace.home / "fiction").mkdir(exist_ok=True)
    paths = []
    for name, table in fictional_market.market().items():
        paths.append(workspace.home / f"fiction/{name}.csv")
        table.write_csv(paths[-1])
    return OPERATIONS["ingest"].run(reader, paths)


def prepare_beside(reader: ConsistentReader) -> Answer:
    """Load and score the demo that belongs to this reader's workspace, and watch two of its companies."""
    with closing(open_demo_graph(reader.graph.workspace.home)) as graph:
        demo = ConsistentReader(graph)
        load_market(demo)
        refreshed = OPERATIONS["refresh"].run(demo)
        OPERATIONS["watch"].run(demo, [BUYER, TARGET])
    return refreshed


def add_late_deals(reader: ConsistentReader) -> bool:
    """Watch two companies, and leave two deals in the inbox for the scheduler to find. Return False if that is done.

    In those deals, rivals buy two of the demo buyer's likely targets.
    """
    path = reader.graph.workspace.home / "inbox/late-deals.csv"
    if path.exists():
        return False
    OPERATIONS["watch"].run(reader, [BUYER, TARGET])
    targets = [row["target"] for row in OPERATIONS["targets"].run(reader, BUYER).rows if row["target"] != TARGET]
    buyers = OPERATIONS["buyers"].run(reader, TARGET, top=20).rows
    rivals = [row["acquirer"] for row in buyers if row["last_deal"] and row["acquirer"] != BUYER]
    deals = [
        (rival, target, f"{LAST_YEAR + 1}-01-15", 120) for rival, target in zip(rivals[-2:], targets, strict=False)
    ]
    path.parent.mkdir(exist_ok=True)
    path.write_text(as_csv(("acquirer", "target", "date", "price_musd"), deals), encoding="utf-8")
    return True
