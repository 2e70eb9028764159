"""This module holds the rows that `read_ledger_rows` returned, in a few files that can be searched and changed.

Each table is cut into segments of whole series. A large series has a segment of its own, and small ones share one.
So a change rewrites about as many rows as its own source has, and thousands of sources are read as one file.
"""

from collections.abc import Callable, Collection, Mapping, Set
from dataclasses import dataclass

import polars as pl

from dealgraph.frame_operations import row_hashes
from dealgraph.ingest.ledger.table_schemas import KEY_COLUMNS, LedgerTables, names_any
from dealgraph.workspace.atomic_files import fingerprint

_SEGMENT_ROWS = 20_000


@dataclass(frozen=True)
class Segment:
    """A segment holds all rows that some series have in one table."""

    series: list[str]
    height: int

    def file_name(self, table: str) -> str:
        return f"{table}-{fingerprint(self.series)}"


class RowStore:
    """This has each table's `segments`. They are read from `stored`, and those that have changed wait in `unsaved`."""

    def __init__(self, segments: Mapping[str, list[Segment]], stored: Callable[[str], pl.LazyFrame]) -> None:
        self.segments = dict(segments)
        self.unsaved: dict[str, pl.DataFrame] = {}  # by file name
        self._stored = stored

    def scan(self, table: str) -> pl.LazyFrame:
        return pl.concat(self._scan_segment(table, segment) for segment in self.segments[table])

    def of_series(self, table: str, series: Set[str]) -> list[pl.DataFrame]:
        """Return the rows of these series, as a frame for each segment that has any."""
        holding = (segment for segment in self.segments[table] if not series.isdisjoint(segment.series))
        return [self._scan_segment(table, s).filter(pl.col("series").is_in(list(series))).collect() for s in holding]

    def select(self, conditions: Mapping[str, pl.Expr]) -> LedgerTables:
        """Return the rows of each table that meet its condition, in the order of their sources' names."""
        scans = [self.scan(table).filter(condition) for table, condition in conditions.items()]
        frames = (frame.sort("source", maintain_order=True) for frame in pl.collect_all(scans))
        return dict(zip(conditions, frames, strict=True))

    def naming(self, keys: pl.Series, tables: Collection[str] = KEY_COLUMNS) -> LedgerTables:
        """Return the rows of these tables that name any of the keys."""
        return self.select({table: names_any(table, keys) for table in tables})

    def replace(self, table: str, series: Set[str], rows: pl.DataFrame) -> pl.DataFrame:
        """Make `rows` all that these series have in a table. Return the rows that this removes or adds."""
        old = self.of_series(table, series)
        changed = differing_rows(pl.concat(old), rows) if old else rows
        if changed.height:
            changed_series = set(changed["series"].unique())
            is_changed = pl.col("series").is_in(list(changed_series))
            opened = [
                segment
                for segment in self.segments[table]
                if segment.height < _SEGMENT_ROWS // 2 or not changed_series.isdisjoint(segment.series)
            ]
            staying = [self._scan_segment(table, segment).filter(~is_changed) for segment in opened]
            self.segments[table] = [segment for segment in self.segments[table] if segment not in opened]
            self.add(table, pl.concat([*staying, rows.lazy().filter(is_changed)]).collect())
        return changed

    def add(self, table: str, rows: pl.DataFrame) -> None:
        """Add the rows of series that the table lacks. Even no rows make a segment, which shows the columns."""
        sizes = rows.group_by("series").len().sort("len", "series")
        numbered = sizes.with_columns(segment=pl.col("len").cast(pl.Int64).cum_sum() // _SEGMENT_ROWS)
        groups = numbered.group_by("segment", maintain_order=True).agg("series")["series"].to_list()
        for series in groups or [[]]:
            part = rows.filter(pl.col("series").is_in(series)) if len(groups) > 1 else rows
            segment = Segment(series, part.height)
            self.segments[table] = [segment, *self.segments.get(table, [])]
            self.unsaved[segment.file_name(table)] = part

    def _scan_segment(self, table: str, segment: Segment) -> pl.LazyFrame:
        name = segment.file_name(table)
        return self.unsaved[name].lazy() if name in self.unsaved else self._stored(name)


def differing_rows(old: pl.DataFrame, new: pl.DataFrame) -> pl.DataFrame:
    """Return the rows of either frame that the other does not have equally often."""
    both = pl.concat([old, new])
    if old.is_empty() or new.is_empty():
        return both
    hashes = (
        row_hashes(both)
        .to_frame("hash")
        .with_columns(sign=pl.when(pl.int_range(pl.len()) < old.height).then(-1).otherwise(1))
    )
    unequal = hashes.group_by("hash").sum().filter(pl.col("sign") != 0)["hash"]
    return both.filter(hashes["hash"].is_in(unequal.implode()))
