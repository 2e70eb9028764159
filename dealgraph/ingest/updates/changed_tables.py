"""This module replaces parts of the graph's tables of facts, and tells which companies that touches."""

import polars as pl

from dealgraph.graph.schema import COMPANY, FACTS, Element, GraphTables
from dealgraph.graph.write.difference import with_digests
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.ingest.updates.row_store import differing_rows

ALL_ROWS = pl.lit(True)


class ChangedTables:
    """These are the tables of facts as the state has them, but for the rows that are replaced."""

    def __init__(self, state: DerivationState) -> None:
        self._state = state
        self._tables: dict[Element, pl.LazyFrame] = {}
        self._differences: dict[Element, pl.DataFrame] = {}  # the keys of the rows that were removed or added

    def __getitem__(self, element: Element) -> pl.LazyFrame:
        return self._tables[element] if element in self._tables else self._state.facts(element)

    def replace(self, element: Element, replaced: pl.Expr, rows: pl.DataFrame) -> None:
        """Put `rows` in the place of those for which `replaced` holds. Call it once at most for an element."""
        stored, new = self._state.facts(element), with_digests(element, rows)
        columns = (*element.keys, "digest")
        different = differing_rows(stored.filter(replaced).select(columns).collect(), new.select(columns))
        if different.height:
            self._differences[element] = different
            self._tables[element] = pl.concat([stored.filter(~replaced), new.lazy()])

    def differences(self, element: Element, *columns: str) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Return the ids and `columns` of the nodes that have changed, as they were and as they are."""
        ids = self._differences.get(element, element.empty())["id"].implode()
        old, new = (
            table.filter(pl.col("id").is_in(ids)).select("id", *columns).collect()
            for table in (self._state.facts(element), self[element])
        )
        return old, new

    def touched_companies(self) -> pl.Series:
        """Return the ids of the companies that have a link which has changed, or a link to a fact which has."""
        ids = [pl.Series("id", [], pl.String)]
        for element in FACTS:
            for side, node in zip(("start", "end"), element.ends or (), strict=False):
                if node is COMPANY and element in self._differences:
                    ids.append(self._differences[element][side])
                elif node is not COMPANY and node in self._differences:
                    links = self[element].filter(pl.col(side).is_in(self._differences[node]["id"].implode()))
                    ids.append(links.select("end" if side == "start" else "start").collect().to_series())
        return pl.concat(ids).unique()

    def collect(self, *others: Element) -> GraphTables:
        """Return the whole of each table that has changed, and of the `others`."""
        return {element: self[element].collect() for element in FACTS if element in (*self._tables, *others)}
