"""This module reads and writes whole tables of the graph, in batches, by statements generated from the schema."""

import gc
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, pairwise

import polars as pl

from dealgraph.graph.connection import Graph
from dealgraph.graph.schema import DATE, ELEMENTS, INTEGER, TEXT, TEXTS, Element
from dealgraph.runtime import progress
from dealgraph.runtime.garbage_collection import without_cycle_collection

BATCH_ROWS = 10_000
BATCH_BYTES = 4_000_000
PAGE_ROWS = 250_000
_SAMPLE_ONE_IN = 997
_HUB_RELATIONSHIPS = 500  # a node with more than these in one write is a hub
_LIST_ITEMS_PER_RECORD = 1_000  # this many items in a hub's lists weigh as much as one more record


def create_constraints(graph: Graph) -> None:
    """Make `id` unique, and so indexed, for every label."""
    for label in ["Workspace", *(element.name for element in ELEMENTS if not element.ends)]:
        graph.write(f"CREATE CONSTRAINT {label.lower()}_id IF NOT EXISTS FOR (n:{label}) REQUIRE n.id IS UNIQUE")


def _pattern(element: Element) -> str:
    """Return the pattern that binds the element to `e`, and a relationship's ends to `a` and `b`."""
    if element.ends:
        return f"(a:{element.ends[0].name})-[e:{element.name}]->(b:{element.ends[1].name})"
    return f"(e:{element.name})"


def count(graph: Graph, element: Element) -> int:
    return int(graph.read(f"MATCH {_pattern(element)} RETURN count(e) AS n")[0]["n"])


@without_cycle_collection()
def read(graph: Graph, element: Element, columns: Sequence[str]) -> pl.DataFrame:
    """Return the element's keys and `columns`, in no set order."""
    types = {name: _stored_columns(element)[name] for name in [*element.keys, *columns]}
    dates = [name for name, kind in types.items() if kind == DATE]
    end_ids = {"start": "a.id", "end": "b.id"}
    values = [end_ids.get(name, f"toString(e.{name})" if name in dates else f"e.{name}") for name in types]
    sent_types = types | dict.fromkeys(dates, TEXT)
    # One collected list a page is three to four times faster than one record a row.
    returned = f"RETURN collect([{', '.join(values)}]) AS rows"
    total = count(graph, element)
    pages = [pl.DataFrame(schema=sent_types)]
    with progress.step(f"Reading {element.name}", total) as advance:
        for where, bounds in _page_filters(graph, element, values[0], total):
            rows = graph.read(f"MATCH {_pattern(element)} {where}{returned}", **bounds)[0]["rows"]
            pages.append(pl.DataFrame(rows, schema=sent_types, orient="row"))
            advance(len(rows))
    return pl.concat(pages).with_columns(pl.col(dates).str.to_date("%Y-%m-%d"))


def _page_filters(graph: Graph, element: Element, key: str, total: int) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield a WHERE clause and its parameters for each range of `key` that holds about a page.

    Digests are uniform, so they give a fair sample of the keys.
    """
    if total <= PAGE_ROWS:
        if total:
            yield "", {}
        return
    sample = graph.read(f"MATCH {_pattern(element)} WHERE e.digest % {_SAMPLE_ONE_IN} = 0 RETURN collect({key}) AS ids")
    stride = max(PAGE_ROWS // _SAMPLE_ONE_IN, 1)
    low = ""
    for high in sorted(set(sorted(sample[0]["ids"])[stride::stride])):
        yield f"WHERE {key} >= $low AND {key} < $high ", {"low": low, "high": high}
        low = high
    yield f"WHERE {key} >= $low ", {"low": low}


def _stored_columns(element: Element) -> dict[str, pl.DataType]:
    return {**element.columns, "digest": INTEGER}


def _cells(element: Element) -> dict[str, str]:
    """Return, for each column of a batch, the Cypher that reads it from `row`."""
    columns = enumerate(_stored_columns(element).items())
    return {name: f"date(row[{index}])" if kind == DATE else f"row[{index}]" for index, (name, kind) in columns}


def create(graph: Graph, element: Element, rows: pl.DataFrame) -> None:
    """Create nodes or relationships from `rows`, which are sorted by their keys."""
    values = ", ".join(f"{name}: {cell}" for name, cell in _cells(element).items() if name not in ("start", "end"))
    if element.ends:
        start, end = (node.name for node in element.ends)
        match = f"MATCH (a:{start} {{id: row[0]}}) MATCH (b:{end} {{id: row[1]}})"
        clause = f"{match} CREATE (a)-[:{element.name} {{{values}}}]->(b)"
        rows = _sort_for_locality(rows)
        _write_batches(graph, f"Writing {element.name}", clause, rows, _record_sizes(graph, element.ends, rows))
    else:
        _write_batches(graph, f"Writing {element.name}", f"CREATE (:{element.name} {{{values}}})", rows)


def _record_sizes(graph: Graph, ends: tuple[Element, Element], rows: pl.DataFrame) -> pl.Series:
    """Return how many records each relationship counts as in a batch.

    The embedded engine holds a copy of both ends for each row, so a hub with very long lists needs smaller batches.
    """
    sizes = pl.repeat(1, rows.height, dtype=pl.Int64, eager=True)
    for key, node in zip(("start", "end"), ends, strict=True):
        lists = [f"size(n.{name})" for name, kind in node.properties.items() if kind == TEXTS]
        hubs = rows[key].value_counts().filter(pl.col("count") > _HUB_RELATIONSHIPS)[key].to_list()
        if lists and hubs:
            statement = f"UNWIND $ids AS id MATCH (n:{node.name} {{id: id}}) RETURN id, {' + '.join(lists)} AS items"
            counted = graph.read(statement, ids=hubs)
            extra = {hub["id"]: (hub["items"] or 0) // _LIST_ITEMS_PER_RECORD for hub in counted}
            sizes += rows[key].replace_strict(extra, default=0, return_dtype=pl.Int64)
    return sizes


def fits_one_batch(graph: Graph, element: Element, rows: pl.DataFrame) -> bool:
    """Return whether `create` would send these rows in one batch."""
    if rows.is_empty() or rows.height > _batch_rows(rows):
        return rows.is_empty()
    return not element.ends or _record_sizes(graph, element.ends, rows).sum() <= _batch_rows(rows)


def _batch_rows(rows: pl.DataFrame) -> int:
    return min(BATCH_ROWS, max(int(BATCH_BYTES * rows.height / rows.estimated_size()), 1))


def _sort_for_locality(rows: pl.DataFrame) -> pl.DataFrame:
    """Sort relationships so that a batch touches a short stretch of the nodes at either end.

    Nodes lie in the order of their ids, and a commit writes every page that it has touched.
    """
    starts, ends = (pl.col(key).n_unique() for key in ("start", "end"))
    bands = (pl.len() / BATCH_ROWS * ends / starts).sqrt()
    return rows.sort(((pl.col("end").rank("dense") - 1) * bands / ends).floor(), maintain_order=True)


def update_nodes(graph: Graph, element: Element, rows: pl.DataFrame) -> None:
    """Overwrite every property of the nodes that have the ids of `rows`."""
    values = ", ".join(f"e.{name} = {cell}" for name, cell in _cells(element).items() if name != "id")
    _write_batches(graph, f"Updating {element.name}", f"MATCH (e:{element.name} {{id: row[0]}}) SET {values}", rows)


def delete_nodes(graph: Graph, element: Element, rows: pl.DataFrame) -> None:
    """Delete the nodes that have the ids of `rows`, with their relationships."""
    clause = f"MATCH (e:{element.name} {{id: row[0]}}) DETACH DELETE e"
    _write_batches(graph, f"Removing {element.name}", clause, rows.select("id"))


def update_relationships(graph: Graph, element: Element, stored: pl.DataFrame, rows: pl.DataFrame) -> None:
    """Overwrite every property of stored relationships. `rows` has the `stored_digest` of each, which is unique."""
    columns = _stored_columns(element)
    values = ", ".join(f"e.{name} = {cell}" for name, cell in _cells(element).items() if name not in element.keys)
    for side, match, chosen in _from_less_busy_end(element, stored, rows):
        clause = f"{match} WHERE e.digest = row[{len(columns)}] SET {values}"
        sent = chosen.select(*columns, "stored_digest").with_columns(start=side).sort("start")
        _write_batches(graph, f"Updating {element.name}", clause, sent)


def delete_relationships(graph: Graph, element: Element, stored: pl.DataFrame, rows: pl.DataFrame) -> None:
    """Delete the relationships that have the ends and digests of `rows`."""
    for side, match, chosen in _from_less_busy_end(element, stored, rows):
        groups = chosen.group_by(side, part=pl.int_range(pl.len()).over(side) // 100).agg("digest")
        # This order is the reverse of writing, because the engine finds a hub's newest relationships first.
        groups = groups.select(side, "digest").sort(side, descending=True)
        # All are found first. Deleting as it goes, the embedded engine skips some of a node's other relationships.
        clause = f"{match} WHERE e.digest IN row[1] WITH collect(e) AS found UNWIND found AS old DELETE old"
        _write_batches(graph, f"Removing {element.name}", clause, groups, groups["digest"].list.len())


def _from_less_busy_end(
    element: Element, stored: pl.DataFrame, rows: pl.DataFrame
) -> Iterator[tuple[str, str, pl.DataFrame]]:
    """Yield each side, the clause that binds `e` from the node in `row[0]`, and the rows to find from that side.

    So no relationship is looked for among all those of a hub.
    """
    assert element.ends
    if rows.is_empty():
        return
    for side in element.keys:
        counts = stored[side].value_counts(name=f"links_at_{side}")
        rows = rows.join(counts, on=side, maintain_order="left")
    from_start = pl.col("links_at_start") <= pl.col("links_at_end")
    for side, node, arrow, chosen in (
        ("start", element.ends[0], f"-[e:{element.name}]->", from_start),
        ("end", element.ends[1], f"<-[e:{element.name}]-", ~from_start),
    ):
        # The node comes first: the embedded engine scans the whole label for one anchored on the right.
        yield side, f"MATCH (n:{node.name} {{id: row[0]}}) MATCH (n){arrow}()", rows.filter(chosen)


@without_cycle_collection()
def _write_batches(
    graph: Graph, description: str, clause: str, rows: pl.DataFrame, sizes: pl.Series | None = None
) -> None:
    """Run `clause` for each row. `sizes` says how many records a row stands for, where that is not one."""
    if rows.is_empty():
        return
    per_batch = _batch_rows(rows)
    batch_numbers = (pl.int_range(rows.height, eager=True) if sizes is None else sizes.cum_sum()) // per_batch
    rows = rows.with_columns(pl.col(pl.Date).cast(pl.String))
    bounds = accumulate(batch_numbers.unique_counts(), initial=0)
    batches = [rows[start:end] for start, end in pairwise(bounds)]
    # The next batch becomes Python values while the database works on this one.
    with progress.step(description, rows.height) as advance, ThreadPoolExecutor(1) as pool:
        next_values = pool.submit(batches[0].rows)
        for next_batch in [*batches[1:], rows.clear()]:
            values = next_values.result()
            next_values = pool.submit(next_batch.rows)
            graph.write(f"UNWIND $rows AS row {clause}", once=True, rows=values)
            gc.collect(0)  # the driver's transaction is a cycle, which holds the batch
            advance(len(values))
