"""This module brings the graph to a wanted state by writing only what differs.

Every node and relationship carries a digest of its row, and the graph's version has a digest of each whole table.
A table loses its digest before it is touched, so an interrupted update is finished by running it again.
"""

import polars as pl

from dealgraph.graph import bulk, table_cache, versioning
from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import Element, GraphTables


def with_digests(element: Element, table: pl.DataFrame) -> pl.DataFrame:
    """Return the element's columns of the table, and a `digest` of each row. A table that has digests keeps them."""
    if "digest" in table.columns:
        return table.select(*element.columns, "digest")
    rows = table.select(pl.col(name).cast(kind) for name, kind in element.columns.items())
    # Lists are hashed as text, so that their order counts.
    as_text = pl.col(pl.List(pl.String), pl.List(pl.Int64)).cast(pl.List(pl.String)).list.join("\0")
    return rows.with_columns(digest=(rows.with_columns(as_text).hash_rows() // 2).cast(pl.Int64))


def table_digest(rows: pl.DataFrame) -> str:
    """Return the count and a hash of rows that have digests. Their order does not matter."""
    return f"{rows.height}-{rows['digest'].reinterpret(signed=False).sum():x}"


def update(graph: Graph, tables: GraphTables, revision: str | None = None) -> None:
    """Make each given element hold exactly its table, then record `revision`. By default, the revision stays."""
    before = versioning.claim(graph)
    revision = revision or before.revision
    changed_tables, new_digests = {}, {}
    for element, table in tables.items():
        rows = with_digests(element, table)
        if (digest := table_digest(rows)) != before.digests.get(element.name):
            changed_tables[element] = rows
            new_digests[element.name] = digest
    if not changed_tables and revision == before.revision:
        return
    kept_digests = {name: digest for name, digest in before.digests.items() if name not in new_digests}
    versioning.write(graph, None, kept_digests)
    if before.digests and any(not element.ends and element.name not in before.digests for element in changed_tables):
        bulk.create_constraints(graph)  # the label may be newer than the graph
    nodes_to_delete = {}
    for element in sorted(changed_tables, key=lambda element: bool(element.ends)):  # nodes before relationships
        wanted = changed_tables[element].sort(*element.keys, "digest")
        if (stored := table_cache.read_copy(graph.workspace, before, element, ["digest"])) is None:
            stored = bulk.read(graph, element, ["digest"])
        if element.ends:
            _update_relationships(graph, element, stored, wanted)
        else:
            _create_and_change_nodes(graph, element, stored, wanted)
            nodes_to_delete[element] = _absent_from(stored, wanted, "id")
        table_cache.save(graph.workspace, element, new_digests[element.name], wanted)
    for element, rows in nodes_to_delete.items():  # last, when even a hub has no relationships left
        bulk.delete_nodes(graph, element, rows)
    versioning.write(graph, revision, kept_digests | new_digests)


def _absent_from(rows: pl.DataFrame, others: pl.DataFrame, column: str) -> pl.DataFrame:
    return rows.join(others, on=column, how="anti", maintain_order="left") if others.height else rows


def _create_and_change_nodes(graph: Graph, element: Element, stored: pl.DataFrame, wanted: pl.DataFrame) -> None:
    different = _absent_from(wanted, stored, "digest")
    bulk.create(graph, element, _absent_from(different, stored, "id"))
    bulk.update_nodes(graph, element, different.join(stored, on="id", how="semi", maintain_order="left"))


def _update_relationships(graph: Graph, element: Element, stored: pl.DataFrame, wanted: pl.DataFrame) -> None:
    unwanted = ~stored["digest"].is_in(wanted["digest"].implode()) | stored["digest"].is_duplicated()
    bulk.delete_relationships(graph, element, stored, unwanted)
    bulk.create(graph, element, _absent_from(wanted, stored.filter(~unwanted), "digest"))
