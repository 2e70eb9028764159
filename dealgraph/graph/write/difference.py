"""This module brings the graph to a wanted state by writing only what differs.

Every node and relationship carries a digest of its row, and the graph's version has a digest of each whole table.
A table loses its digest before it is touched, so an interrupted update is finished by running it again.
"""

from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from dealgraph.frame_operations import row_hashes
from dealgraph.graph import bulk, table_cache, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import Element, GraphTables
from dealgraph.graph.versioning import GraphVersion

TRANSACTION_ROWS = 40_000  # a database holds a whole transaction in memory


def with_digests(element: Element, table: pl.DataFrame) -> pl.DataFrame:
    """Return the element's columns of the table, and a `digest` of each row. A table that has digests keeps them."""
    if "digest" in table.columns:
        return table.select(*element.columns, "digest")
    rows = table.select(pl.col(name).cast(kind) for name, kind in element.columns.items())
    return rows.with_columns(digest=(row_hashes(rows) // 2).cast(pl.Int64))


def table_digest(rows: pl.DataFrame) -> str:
    """Return the count and a hash of rows that have digests. Their order does not matter."""
    return f"{rows.height}-{rows['digest'].reinterpret(signed=False).sum():x}"


@dataclass(frozen=True)
class _TableChange:
    """This is what must be written for one element to hold the `wanted` rows."""

    element: Element
    stored: pl.DataFrame  # only the keys and digests
    wanted: pl.DataFrame
    created: pl.DataFrame
    overwritten: pl.DataFrame  # each with the `stored_digest` of the row that it replaces
    deleted: pl.DataFrame

    @classmethod
    def between(cls, element: Element, stored: pl.DataFrame, wanted: pl.DataFrame) -> "_TableChange":
        """Compare the rows. A new one overwrites an old one if each is the only such row with those keys."""
        wanted = wanted.sort(*element.keys, "digest")
        is_kept = stored["digest"].is_in(wanted["digest"].implode()) & stored["digest"].is_unique()
        old, new = stored.filter(~is_kept), _absent_from(wanted, stored.filter(is_kept), ["digest"])
        overwritten = new.clear().with_columns(stored_digest="digest")
        if old.height and new.height:
            only_old, only_new = (rows.unique(element.keys, keep="none", maintain_order=True) for rows in (old, new))
            only_old = only_old.rename({"digest": "stored_digest"})
            overwritten = only_new.join(only_old, on=element.keys, maintain_order="left")
        created, deleted = (_absent_from(rows, overwritten, element.keys) for rows in (new, old))
        return cls(element, stored, wanted, created, overwritten, deleted)

    def __len__(self) -> int:
        return self.created.height + self.overwritten.height + self.deleted.height


@dataclass(frozen=True)
class GraphChange:
    """This is what must be written for some of the graph's elements to hold given tables."""

    graph: Graph
    before: GraphVersion
    tables: list[_TableChange]  # nodes come before relationships

    @classmethod
    def to_hold(cls, graph: Graph, tables: GraphTables) -> "GraphChange":
        """Compare the tables with the graph's. The caller holds the write lock until the change is written."""
        before = versioning.claim(graph)
        changes = []
        for element in sorted(tables, key=lambda element: bool(element.ends)):
            wanted = with_digests(element, tables[element])
            if table_digest(wanted) != before.digests.get(element.name):
                if (stored := table_cache.read_copy(graph.workspace, before, element, ["digest"])) is None:
                    stored = bulk.read(graph, element, ["digest"])
                changes.append(_TableChange.between(element, stored, wanted))
        return cls(graph, before, changes)

    @cached_property
    def fits_one_transaction(self) -> bool:
        """Return whether the change is written in one transaction, so that no reader sees a part of it."""
        return sum(map(len, self.tables)) <= TRANSACTION_ROWS and all(
            bulk.fits_one_batch(self.graph, change.element, change.created) for change in self.tables
        )

    def write(self, revision: str | None = None) -> None:
        """Write the change, and then record `revision`. By default, the revision stays."""
        graph, before = self.graph, self.before
        revision = revision or before.revision
        if not self.tables and revision == before.revision:
            return
        new_digests = {change.element.name: table_digest(change.wanted) for change in self.tables}
        kept_digests = {name: digest for name, digest in before.digests.items() if name not in new_digests}
        versioning.write(graph, None, kept_digests)
        labels = {change.element.name for change in self.tables if not change.element.ends}
        if before.digests and not labels <= before.digests.keys():
            bulk.create_constraints(graph)  # the label may be newer than the graph
        with graph.one_transaction() if self.fits_one_transaction else nullcontext():
            for change in self.tables:
                element = change.element
                if element.ends:
                    bulk.delete_relationships(graph, element, change.stored, change.deleted)
                    bulk.update_relationships(graph, element, change.stored, change.overwritten)
                else:
                    bulk.update_nodes(graph, element, change.overwritten.drop("stored_digest"))
                bulk.create(graph, element, change.created)
                table_cache.save(graph.workspace, element, new_digests[element.name], change.wanted)
            for change in self.tables:  # last, when even a hub has no relationships left
                if not change.element.ends:
                    bulk.delete_nodes(graph, change.element, change.deleted)
            versioning.write(graph, revision, kept_digests | new_digests)


def update(graph: Graph, tables: GraphTables, revision: str | None = None) -> None:
    """Make each given element hold exactly its table, then record `revision`. By default, the revision stays."""
    GraphChange.to_hold(graph, tables).write(revision)


def _absent_from(rows: pl.DataFrame, others: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    return rows.join(others, on=columns, how="anti", maintain_order="left") if others.height else rows
