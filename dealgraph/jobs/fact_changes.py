"""This module finds whose facts have changed since a run, and whether so many have that its model is out of date."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import polars as pl

from dealgraph.frame_operations import row_hashes
from dealgraph.graph.snapshot import Snapshot
from dealgraph.workspace.atomic_files import read_json, write_json

RETRAINING_SHARE = 0.02  # of the rows of any one table that a job reads
_DIGESTS_FILE, _COUNTS_FILE = "facts.parquet", "facts.json"
_COMPANY_COLUMNS = ("company", "acquirer", "target", "parent", "investor")


@dataclass(frozen=True)
class CompanyDigests:
    """This sums up a snapshot's rows about each company. A table is read once, when first needed."""

    snapshot: Snapshot
    _by_table: dict[str, pl.DataFrame] = field(default_factory=dict)

    def of_tables(self, tables: Sequence[str]) -> pl.DataFrame:
        """Return a row for each `table` and `company`, with the number of its `rows` there and their `digest`."""
        for table in tables:
            if table not in self._by_table:
                self._by_table[table] = self._sum_up(table)
        return pl.concat(self._by_table[table] for table in tables)

    def _sum_up(self, table: str) -> pl.DataFrame:
        rows = self.snapshot.table(table)
        if table == "parents":  # a link that has ended frees a company that was bought
            rows = pl.concat([rows, self.snapshot.table("former_parents")], how="diagonal")
        if table == "articles":  # a story is about the companies that it names
            rows = rows.select("article", story=rows.hash_rows())
            rows = rows.join(self.snapshot.table("mentions").select("article", "company"), on="article")
        digests = row_hashes(rows)
        parties = [name for name in _COMPANY_COLUMNS if name in rows.columns] or ["id"]
        named = pl.concat(rows.select(company=party, digest=digests ^ rows[party].hash()) for party in parties)
        sums = named.group_by("company").agg(pl.col("digest").sum(), rows=pl.len().cast(pl.Int64))
        return sums.with_columns(table=pl.lit(table))


@dataclass(frozen=True)
class FactChanges:
    """These are today's `digests` of a job's tables, and how they differ from those of its current run."""

    digests: pl.DataFrame
    changed: pl.DataFrame  # each `table` and `company` whose rows differ
    rows_since_training: Mapping[str, int]  # by table, about how many have been added, changed or removed

    @classmethod
    def at_training(cls, digests: pl.DataFrame) -> "FactChanges":
        """Return the state of a model that has just been trained."""
        return cls(digests, digests.select("table", "company").clear(), {})

    @classmethod
    def since(cls, folder: Path, digests: pl.DataFrame) -> "FactChanges | None":
        """Compare the digests with those in a run's folder. Return None for a run that has none."""
        if not (folder / _DIGESTS_FILE).exists():
            return None
        stored = pl.read_parquet(folder / _DIGESTS_FILE, glob=False)
        old = stored.filter(~pl.col("digest").is_in(digests["digest"].implode()))
        new = digests.filter(~pl.col("digest").is_in(stored["digest"].implode()))
        both = pl.concat([new, old.with_columns(-pl.col("rows"))])
        changed = both.group_by("table", "company").agg(pl.col("rows").sum().abs().clip(1))
        counts = read_json(folder / _COUNTS_FILE)
        for table, rows in changed.group_by("table").agg(pl.col("rows").sum()).iter_rows():
            counts[table] = counts.get(table, 0) + rows
        return cls(digests, changed.drop("rows"), counts)

    @property
    def call_for_training(self) -> bool:
        """Return whether enough has changed since the model was trained to train it again."""
        sizes = dict(self.digests.group_by("table").agg(pl.col("rows").sum()).iter_rows())
        return any(rows > RETRAINING_SHARE * sizes.get(table, 0) for table, rows in self.rows_since_training.items())

    def companies(self, *tables: str) -> pl.Series:
        """Return the ids of the companies whose rows differ in these tables, or in any. Some may be gone."""
        changed = self.changed.filter(pl.col("table").is_in(tables)) if tables else self.changed
        return changed["company"].unique().sort()

    def save(self, folder: Path) -> None:
        """Write into a run's folder what the next refresh compares its facts with."""
        self.digests.write_parquet(folder / _DIGESTS_FILE, compression="lz4")
        write_json(folder / _COUNTS_FILE, self.rows_since_training)
