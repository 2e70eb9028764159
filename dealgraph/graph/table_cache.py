"""The workspace keeps a Parquet copy of each of the graph's tables, which is many times quicker to read.

A copy is named for its table's digest, so it holds exactly what the graph does. A missing one comes from the graph.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from dealgraph.graph import bulk, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import FACTS, Element
from dealgraph.graph.versioning import GraphVersion
from dealgraph.workspace.atomic_files import atomic_write
from dealgraph.workspace.folder import Workspace


def read(graph: Graph, version: GraphVersion, element: Element, columns: Sequence[str]) -> pl.DataFrame:
    """Return the element's keys and `columns`, sorted by the keys, from the copy or else from the graph."""
    if (rows := read_copy(graph.workspace, version, element, columns)) is not None:
        return rows
    rows = bulk.read(graph, element, _copied_columns(element)).sort(*element.keys, "digest")
    digest = version.digests.get(element.name)
    if digest and versioning.read(graph).digests.get(element.name) == digest:
        save(graph.workspace, element, digest, rows)
    return rows.select(*element.keys, *columns)


def read_copy(
    workspace: Workspace, version: GraphVersion, element: Element, columns: Sequence[str]
) -> pl.DataFrame | None:
    """Return the copy of this version's table, or None if there is none."""
    digest = version.digests.get(element.name)
    return _read_file(_path(workspace, element.name, digest), element, columns) if digest else None


def read_last_copy(workspace: Workspace, element: Element, columns: Sequence[str]) -> pl.DataFrame | None:
    """Return whichever copy there is, for a caller that must not start the database."""
    path = next(workspace.cache.glob(f"{element.name}-*"), None)
    return _read_file(path, element, columns) if path else None


def save(workspace: Workspace, element: Element, digest: str, rows: pl.DataFrame) -> None:
    """Replace the element's copy by `rows`, which are sorted by their keys and digest."""
    path = _path(workspace, element.name, digest)
    with suppress(OSError):  # it is only a cache, so a full disk must not stop the command
        for outdated in set(workspace.cache.glob(f"{element.name}-*")) - {path}:
            outdated.unlink(missing_ok=True)
        with atomic_write(path) as draft:
            rows.select(*element.keys, *_copied_columns(element)).write_parquet(draft, compression="lz4")


def prune(workspace: Workspace, version: GraphVersion) -> None:
    """Delete every cached table that is not of this version, since it may hold facts that are forgotten."""
    current = {_path(workspace, name, digest) for name, digest in version.digests.items()}
    for path in set(workspace.cache.glob("*.parquet")) - current:
        path.unlink(missing_ok=True)


def file_name(element_name: str, digest: str) -> str:
    return f"{element_name}-{digest}.parquet"


def _path(workspace: Workspace, element_name: str, digest: str) -> Path:
    return workspace.cache / file_name(element_name, digest)


def _copied_columns(element: Element) -> list[str]:
    """Return the columns to copy. Scores need only their digests, because their runs have files of their own."""
    return [*element.properties, "digest"] if element in FACTS else ["digest"]


def _read_file(path: Path, element: Element, columns: Sequence[str]) -> pl.DataFrame | None:
    try:
        with path.open("rb") as file:
            return pl.read_parquet(file, columns=[*element.keys, *columns])
    except (OSError, pl.exceptions.PolarsError):  # the file is missing or damaged, and the graph has the rows
        return None
