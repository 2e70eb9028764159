"""This module numbers the nodes of some relationship types, so that a node's links are found without a scan."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from dealgraph.graph.schema import Element

Numbers = NDArray[np.int64]


@dataclass(frozen=True)
class Adjacency:
    """This holds the links of one type, grouped by the node at one of their ends."""

    element: Element
    table: pl.DataFrame
    by_end: bool  # whether the links are grouped by the node that they point to
    offsets: Numbers  # The links of node n are those from offsets[n] up to offsets[n + 1].
    table_rows: Numbers
    other_nodes: Numbers

    @classmethod
    def build(
        cls, element: Element, table: pl.DataFrame, by_end: bool, ends: tuple[Numbers, Numbers], node_count: int
    ) -> "Adjacency":
        """Group the links, whose `ends` are the numbers of their start and end nodes."""
        own, other = reversed(ends) if by_end else ends
        order = np.argsort(own, kind="stable")
        offsets = np.concatenate([[0], np.bincount(own, minlength=node_count).cumsum()])
        return cls(element, table, by_end, offsets, order, other[order])

    def links_of(self, nodes: Numbers) -> Numbers:
        """Return the positions of these nodes' links in `table_rows` and `other_nodes`."""
        starts = self.offsets[nodes]
        counts = self.offsets[nodes + 1] - starts
        return np.asarray(np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts))


class LinkIndex:
    """This has each table's links in both directions. A node's number is its position in the sorted `node_ids`."""

    def __init__(self, tables: Mapping[Element, pl.DataFrame]) -> None:
        columns = [table[end] for table in tables.values() for end in ("start", "end")]
        all_ends = pl.concat(columns)
        self.node_ids = all_ends.unique().sort()
        numbers = all_ends.replace_strict(self.node_ids, np.arange(len(self.node_ids))).cast(pl.Int64).to_numpy()
        numbered = np.split(numbers, np.cumsum([len(column) for column in columns[:-1]]))
        self.adjacencies: list[Adjacency] = []
        for (element, table), starts, ends in zip(tables.items(), numbered[::2], numbered[1::2], strict=True):
            for by_end in (True, False):
                self.adjacencies.append(Adjacency.build(element, table, by_end, (starts, ends), len(self.node_ids)))
