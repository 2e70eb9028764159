"""A local copy of the companies' names and ids, since the graph has no index of the lists that hold them."""

from contextlib import suppress
from pathlib import Path

import polars as pl

from dealgraph.graph import bulk, stamp
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import COMPANY
from dealgraph.storage import replacing
from dealgraph.workspace import Workspace

_COLUMNS = (
    "name",
    "aliases",
    "name_keys",
    "tickers",
    "source_ids",
    "former_ids",
    "categories",
    "country",
    "facts",
    "origins",
)


def _path(graph: Graph, state: stamp.Stamp) -> Path | None:
    digest = state.digests.get(COMPANY.name)
    return graph.workspace.cache / f"companies-{digest}.parquet" if digest else None


def remember(graph: Graph, companies: pl.DataFrame) -> None:
    if path := _path(graph, stamp.read(graph)):
        with replacing(path) as draft:
            companies.select("id", *_COLUMNS).sort("id").write_parquet(draft)
        for other in set(path.parent.glob("companies-*")) - {path}:
            other.unlink(missing_ok=True)


def last_known(workspace: Workspace) -> pl.DataFrame:
    """The copy as it stands, for when the database is not to be started."""
    copies = [pl.read_parquet(path.read_bytes()) for path in workspace.cache.glob("companies-*")]
    return copies[0] if copies else COMPANY.empty()


def read(graph: Graph, state: stamp.Stamp) -> pl.DataFrame:
    path = _path(graph, state)
    try:
        if path:
            return pl.read_parquet(path.read_bytes())
    except FileNotFoundError:
        pass
    companies = bulk.read(graph, COMPANY, _COLUMNS).sort("id")
    if path and stamp.read(graph) == state:
        with suppress(OSError):  # a full disk must not stop an answer
            remember(graph, companies)
    return companies
