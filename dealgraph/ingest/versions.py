"""What becomes of a source's rows when its file is loaded again with other content, and how that is undone.

Every version stays in the ledger whole. An earlier one lists the rows of its own that still count.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

import polars as pl

from dealgraph.errors import InputError
from dealgraph.ingest import matching, tables
from dealgraph.ingest.ledger import Ledger, Source, scoped
from dealgraph.ingest.matching import Statements
from dealgraph.ingest.subsets import Scans, as_ranges, from_ranges, select_rows


@dataclass(frozen=True)
class Succession:
    """A source with its new version, and the number of earlier rows that met each fate."""

    source: Source
    updated: int = 0
    removed: int = 0

    @property
    def stayed(self) -> int:
        return sum(version.counted_rows for version in self.source.earlier)

    def notes(self) -> list[str]:
        """Tell the user what became of the earlier rows, and how to have it otherwise."""
        source, notes = self.source, []
        restore = f'dealgraph restore "{source.name}"'
        if self.updated:
            undo = f"`{restore} --version {source.earlier[-1].version}`"
            notes.append(f"It updates {_rows(self.updated)} loaded before. {undo} goes back to the last version.")
        if self.removed:
            where = ", ".join(
                f"{'row' if ranges.isdigit() else 'rows'} {shorten(ranges.replace(',', ', '), 60, placeholder=' ...')} "
                f"of version {version.version}"
                for version in source.earlier
                if (ranges := version.removed.get(str(source.version)))
            )
            notes.append(f"It removes {_rows(self.removed)} loaded before: {where}. `{restore}` undoes that.")
        if self.stayed:
            notes.append(
                f"It lacks {_rows(self.stayed)} loaded before, now kept beside it. --replace removes such rows."
            )
        return notes


def succeed(ledger: Ledger, old: Source, new: Source, rows: Scans, *, remove_missing: bool = False) -> Succession:
    """Make `new`, whose file holds `rows`, the version that follows `old`."""
    number = old.version + 1
    if again := next((version for version in old.earlier if version.checksum == new.checksum), None):
        scope = again.scope
    else:
        scope = f"{old.name} {number}" if matching.ids_are_reused(ledger.scans(old), rows) else old.scope
    stated = Statements.of(new.kind, number, scoped(rows, scope))
    earlier = [version for version in (*old.earlier, _as_earlier(ledger, old)) if version is not again]

    # Files in different layouts say different things about a fact, so neither updates the other.
    comparable = [version for version in earlier if version.layout == new.layout]
    found = matching.compare(_statements(ledger, stated, [(v, v.kept or "") for v in comparable]), stated, old.version)

    successors, removed_count = [], 0
    for version in earlier:
        missing, removed = from_ranges(version.kept or ""), dict(version.removed)
        if version in comparable:
            missing = found.missing.filter(version=version.version)["row"]
            removed = {by: _still_missing(ledger, version, ranges, stated) for by, ranges in removed.items()}
        # The same file read with other options was misread before.
        misread = new.file_checksum is not None and version.file_checksum == new.file_checksum
        going = missing if remove_missing or misread else found.corrected.filter(version=version.version)["row"]
        removed[str(number)] = as_ranges(going)
        removed_count += len(going)
        kept = as_ranges(missing.filter(~missing.is_in(going.implode())))
        successors.append(replace(version, kept=kept, removed={by: text for by, text in removed.items() if text}))
    source = replace(new, version=number, id_scope=scope, earlier=successors, kept=None, removed={})
    return Succession(with_span(ledger, source, rows), found.updated.height, removed_count)


def without_earlier_rows(ledger: Ledger, source: Source) -> Succession:
    """Remove the rows of earlier versions that still count."""
    by, earlier = str(source.version), []
    for version in source.earlier:
        gone = as_ranges(from_ranges(version.kept or "", version.removed.get(by, "")))
        earlier.append(replace(version, kept="", removed=version.removed | {by: gone}) if gone else version)
    return Succession(with_span(ledger, replace(source, earlier=earlier)), removed=Succession(source).stayed)


def with_removed_rows_back(ledger: Ledger, source: Source) -> Source:
    """Bring back the rows that went at the latest load that removed any."""
    latest = max((by for version in source.earlier for by in version.removed), key=int, default=None)
    if latest is None:
        others = " To go back to an earlier version's values, name it with --version." if source.earlier else ""
        raise InputError(f"No rows of {source.name} have been removed.{others}")
    earlier = [
        replace(
            version,
            kept=as_ranges(from_ranges(version.kept or "", version.removed.get(latest, ""))),
            removed={by: ranges for by, ranges in version.removed.items() if by != latest},
        )
        for version in source.earlier
    ]
    return with_span(ledger, replace(source, earlier=earlier))


def without_version(ledger: Ledger, source: Source, gone: Source) -> Source:
    """Drop one of several versions. Earlier rows that only it had updated or removed count again."""
    others = [version for version in source.versions if version is not gone]
    intact = [version for version in others if not ledger.damaged_files(version)]
    *earlier, last = others
    for at, version in enumerate(earlier):
        if version.version < gone.version and version in intact:
            removed = {by: ranges for by, ranges in version.removed.items() if by != str(gone.version)}
            rows = _row_numbers(ledger, version)
            kept = as_ranges(rows.filter(~rows.is_in(from_ranges(*removed.values()).implode())))
            for later in intact:
                if kept and later.version > version.version and later.layout == version.layout:
                    stated = Statements.of(later.kind, later.version, scoped(ledger.scans(later), later.scope))
                    kept = _still_missing(ledger, version, kept, stated)
            earlier[at] = replace(version, kept=kept, removed=removed)
    now = replace(last, name=source.name, path=source.path, part=source.part, earlier=earlier, kept=None, removed={})
    return with_span(ledger, now) if intact == others else now


def with_span(ledger: Ledger, source: Source, own_rows: Scans | None = None) -> Source:
    """Set the source's first and last dates from the rows that count, in all of its versions."""
    counted = [*map(ledger.counted, source.earlier), own_rows or ledger.scans(source)]
    dates = [
        scan.select(date=tables.fact_date(table))
        for scans in counted
        for table, scan in scans.items()
        if table != "parties"
    ]
    days = pl.concat(dates).collect()["date"].drop_nulls() if dates else pl.Series()
    return replace(source, first=str(days.min()), last=str(days.max())) if len(days) else source


def _rows(count: int) -> str:
    return f"{count:,} {'row' if count == 1 else 'rows'}"


def _row_numbers(ledger: Ledger, version: Source) -> pl.Series:
    return Statements.of(version.kind, version.version, ledger.scans(version)).facts["row"]


def _as_earlier(ledger: Ledger, source: Source) -> Source:
    kept = as_ranges(_row_numbers(ledger, source))
    return replace(source, name=source.version_name, path="", copies=[], id_scope=source.scope, earlier=[], kept=kept)


def _statements(ledger: Ledger, like: Statements, chosen: Sequence[tuple[Source, str]]) -> Statements:
    """Return what these ranges of rows of these versions state."""
    parts = [Statements(like.kind, like.facts.clear(), like.parties.clear())]
    for version, ranges in chosen:
        if ranges:
            rows = select_rows(ledger.scans(version), from_ranges(ranges))
            parts.append(Statements.of(version.kind, version.version, scoped(rows, version.scope)))
    return Statements.concat(parts)


def _still_missing(ledger: Ledger, version: Source, ranges: str, stated: Statements) -> str:
    """A removed row whose fact is stated again is no longer one to bring back."""
    removed = _statements(ledger, stated, [(version, ranges)])
    return as_ranges(matching.compare(removed, stated, version.version).missing["row"])
