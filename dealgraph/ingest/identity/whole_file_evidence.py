"""A few rules of record linkage weigh whole files. This module lets them run on a part of the records.

Each such rule notes its evidence here, record by record. A run on some of the records is given the evidence of the
run before, and stops if its own would change a decision on the other records.
"""

from collections.abc import Callable, Mapping

import polars as pl

from dealgraph.ingest.identity.records import Records


class UnboundedChangeError(Exception):
    """A change cannot be worked out from a part of the ledger, so everything must be derived again."""


class WholeFileEvidence:
    """This holds a table of evidence for each rule. The tables name records by their raw `key`.

    For a run on a part of the records, `earlier` has the tables of the run before, and `scope` has the keys that are
    linked again, those that are gone included.
    """

    def __init__(
        self, records: Records, earlier: Mapping[str, pl.DataFrame] | None = None, scope: pl.Series | None = None
    ) -> None:
        self.tables: dict[str, pl.DataFrame] = dict(earlier or {})
        self._keys = records.table["key"]
        self._in_scope = pl.lit(True) if scope is None else pl.col("key").is_in(scope.implode())

    def groups_above(self, name: str, counts: pl.DataFrame, limit: int) -> pl.Series:
        """Return each `group` whose `count` over all records is above the limit. `counts` has each `record`'s share."""

        def above_limit(table: pl.DataFrame) -> pl.Series:
            return table.group_by("group").agg(pl.col("count").sum()).filter(pl.col("count") > limit)["group"]

        before, after = self._replace(name, counts.select("record", "group", pl.col("count").cast(pl.Int64)))
        groups = above_limit(after)
        changed_groups = set(groups).symmetric_difference(above_limit(before))
        if not changed_groups.isdisjoint(after.filter(~self._in_scope)["group"]):
            raise UnboundedChangeError(f"it moves a count of {name} across its limit")
        return groups

    def pairs_across_files(self, name: str, evidence: pl.DataFrame, find: Callable[[], pl.DataFrame]) -> pl.DataFrame:
        """Return the pairs of a `record` and an `other` that `find` gets by comparing files.

        `evidence` has a `digest` of all that `find` reads of each `record`, and the `series` of the files it compares.
        """
        before, after = self._replace(f"{name}_evidence", evidence)
        if name not in self.tables:
            pairs = find()
            self.tables[name] = self._with_keys(pairs).with_columns(other=self._keys.gather(pairs["other"]))
            return pairs
        old, new = (table.filter(self._in_scope).sort(pl.all()) for table in (before, after))
        if not old.equals(new) and pl.concat([before, new])["series"].drop_nulls().n_unique() > 1:
            raise UnboundedChangeError(f"it bears on the {name} between files")
        pairs = self.tables[name].filter(self._in_scope)
        numbers = {"record": self._keys.search_sorted(pairs["key"]), "other": self._keys.search_sorted(pairs["other"])}
        return pairs.drop("key").with_columns(**numbers)

    def _replace(self, name: str, rows: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """Put these rows in the place of the scope's earlier ones. Return the whole table before and after."""
        rows = self._with_keys(rows)
        before = self.tables.get(name, rows.clear())
        self.tables[name] = pl.concat([before.filter(~self._in_scope), rows])
        return before, self.tables[name]

    def _with_keys(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(key=self._keys.gather(rows["record"])).drop("record")
