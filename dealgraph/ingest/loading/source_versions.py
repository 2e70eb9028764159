"""This module decides what becomes of a source's rows when its file is loaded with other content, and undoes that.

Every version stays in the ledger whole. An earlier one lists the rows of its own that still count.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from textwrap import shorten

import polars as pl

from dealgraph.errors import InputError
from dealgraph.formatting import counted
from dealgraph.ingest.formats import sec
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.manifest import Ledger, Source, with_scoped_ids
from dealgraph.ingest.ledger.row_ranges import Scans, format_ranges, parse_ranges
from dealgraph.ingest.loading.corrected_rows import find_corrected_rows
from dealgraph.ingest.loading.row_matching import RULES, FileVersionFacts, compare, ids_are_reused


@dataclass(frozen=True)
class SourceChange:
    """This is a source before and after a load, with notes that tell the user what became of its rows."""

    old: Source | None
    new: Source
    notes: list[str]
    shares_facts: bool = False  # whether the new file repeats, updates or corrects any row that counted


def add_version(
    ledger: Ledger, old: Source, new: Source, rows: Scans, fields: Collection[str] = (), *, remove_missing: bool = False
) -> SourceChange:
    """Make `new` the version that follows `old`. Its file holds `rows`, and has columns for `fields`, if known."""
    number = old.version + 1
    if same_file := next((version for version in old.earlier if version.checksum == new.checksum), None):
        scope = same_file.scope
    else:
        scope = f"{old.name} {number}" if ids_are_reused(ledger.scans(old), rows) else old.scope
    stated = FileVersionFacts.from_scans(new.kind, number, with_scoped_ids(rows, scope))
    earlier = [version for version in (*old.earlier, _as_earlier(ledger, old)) if version is not same_file]

    # Files in different layouts say different things about a fact, so neither updates the other.
    comparable = [version for version in earlier if _same_layout(version, new)]
    before = _counted_facts(ledger, new.kind, comparable)
    differences = compare(before, stated, fields)
    corrected: set[int] = set()
    if new.layout != sec.LAYOUT.name:  # A filing is never corrected, and a download may lack some companies.
        previous, lacking = (facts.filter(version=old.version) for facts in (before.facts, differences.missing))
        corrected = find_corrected_rows(previous, stated.facts, lacking, differences.added, RULES[new.kind])
    unrepeated = pl.concat(facts.select("version", "row") for facts in (differences.missing, differences.fuller))

    revised = []
    for version in earlier:
        kept = parse_ranges(version.kept)
        removed = dict(version.removed)
        if version in comparable:
            kept = unrepeated.filter(version=version.version)["row"].unique()
            removed = {by: _still_missing(ledger, version, ranges, stated) for by, ranges in removed.items()}
        # The same file, read with other options or by an older reader, was misread before.
        if remove_missing or (version.default_checksum or version.checksum) == new.default_checksum:
            is_removed = kept.is_not_null()
        else:
            is_removed = kept.is_in(list(corrected) if version.version == old.version else [])
        removed[str(number)] = format_ranges(kept.filter(is_removed))
        removed = {by: ranges for by, ranges in removed.items() if ranges}
        revised.append(replace(version, kept=format_ranges(kept.filter(~is_removed)), removed=removed))
    new = replace(new, version=number, id_scope=scope, earlier=revised, kept=None, removed={})

    removed_rows = len(parse_ranges(*(version.removed.get(str(number)) for version in revised)))
    notes = _update_notes(new, differences.updated) + _removal_notes(new, removed_rows)
    if kept_rows := _count_earlier_rows(new):
        keeps = f"It keeps {counted(kept_rows, 'row')} loaded before, which it does not repeat."
        notes.append(f"{keeps} --replace drops such rows.")
    shares_facts = kept_rows < old.all_counted_rows or not differences.fuller.is_empty()
    return SourceChange(old, with_date_span(ledger, new, rows), notes, shares_facts)


def lapsed_judgement_notes(ledger: Ledger, old: Source, new: Source, rows: Scans) -> list[str]:
    """Return a note on each judgement about a company that `old` named, and `new` no longer does."""

    def party_keys(files: Iterable[Scans]) -> set[str]:
        return {key for scans in files if "parties" in scans for key in scans["parties"].select("key").collect()["key"]}

    if not ledger.judgements:
        return []
    gone = party_keys(map(ledger.counted_scans, old.versions))
    gone -= party_keys([with_scoped_ids(rows, new.scope), *map(ledger.counted_scans, new.earlier)])
    return [
        f"It no longer has a company of your judgement {judgement.id} ({judgement.summary}). "
        "If it was respelled, judge it again."
        for judgement in ledger.judgements
        if any(keys and gone.issuperset(keys) for keys in (judgement.keys, judgement.other_keys))
    ]


def remove_earlier_rows(ledger: Ledger, source: Source) -> tuple[Source, list[str]]:
    """Return the source without the rows of earlier versions that still count, and a note on them."""
    number = str(source.version)
    earlier = []
    for version in source.earlier:
        gone = format_ranges(parse_ranges(version.kept, version.removed.get(number)))
        earlier.append(replace(version, kept="", removed=version.removed | {number: gone}) if gone else version)
    new = with_date_span(ledger, replace(source, earlier=earlier))
    return new, _removal_notes(new, _count_earlier_rows(source))


def restore_removed_rows(ledger: Ledger, source: Source) -> Source:
    """Return the source with the rows back that went at the latest load that removed any."""
    latest = max((by for version in source.earlier for by in version.removed), key=int, default=None)
    if latest is None:
        advice = " To go back to an earlier version's values, name it with --version." if source.earlier else ""
        raise InputError(f"No rows of {source.name} have been removed.{advice}")
    earlier = []
    for version in source.earlier:
        removed = dict(version.removed)
        kept = format_ranges(parse_ranges(version.kept, removed.pop(latest, None)))
        earlier.append(replace(version, kept=kept, removed=removed))
    return with_date_span(ledger, replace(source, earlier=earlier))


def drop_version(ledger: Ledger, source: Source, dropped: Source) -> Source:
    """Return the source without one of its several versions.

    Rows that only it had updated count again. If it is the current version, so do those that it removed.
    """
    others = [version for version in source.versions if version is not dropped]
    intact = [version for version in others if not ledger.damaged_files(version)]
    *earlier, last = others
    for index, version in enumerate(earlier):
        if version.version < dropped.version and version in intact:
            removed = {by: ranges for by, ranges in version.removed.items() if int(by) <= last.version}
            rows = _all_facts(ledger, version).facts["row"]
            kept = format_ranges(rows.filter(~rows.is_in(parse_ranges(*removed.values()).implode())))
            for later in intact:
                if kept and later.version > version.version and _same_layout(later, version):
                    kept = _still_missing(ledger, version, kept, _all_facts(ledger, later))
            earlier[index] = replace(version, kept=kept, removed=removed)
    new = replace(last, name=source.name, path=source.path, part=source.part, earlier=earlier, kept=None, removed={})
    return with_date_span(ledger, new) if intact == others else new


def with_date_span(ledger: Ledger, source: Source, unstored_rows: Scans | None = None) -> Source:
    """Set the source's first and last dates from the rows that count, in all of its versions."""
    files = [
        *map(ledger.counted_scans, source.earlier),
        ledger.scans(source) if unstored_rows is None else unstored_rows,
    ]
    dates = [
        scans[name].select(date=table_schemas.fact_date(name)) for scans in files for name in scans if name != "parties"
    ]
    days = pl.concat(dates).collect()["date"].drop_nulls() if dates else pl.Series()
    return replace(source, first=str(days.min()), last=str(days.max())) if len(days) else source


def _update_notes(source: Source, updated: pl.DataFrame) -> list[str]:
    return [
        f"It updates {counted(rows, 'row')} of version {number}. "
        f'`dealgraph restore "{source.name}" --version {number}` brings that version\'s values back.'
        for number, rows in updated.group_by("version").agg(pl.col("row").n_unique()).sort("version").iter_rows()
    ]


def _removal_notes(source: Source, count: int) -> list[str]:
    """Say which rows the current version removed, and how to bring them back."""
    listed = []
    for version in source.earlier:
        if ranges := version.removed.get(str(source.version)):
            numbers = shorten(ranges.replace(",", ", "), 60, placeholder=" ...")
            listed.append(f"{'row' if ranges.isdigit() else 'rows'} {numbers} of version {version.version}")
    if not count:
        return []
    return [f"It removes {counted(count, 'row')} loaded before: {', '.join(listed)}. {undo_advice(source)}"]


def undo_advice(source: Source) -> str:
    """Return the sentence that says how to bring a source's removed rows back."""
    return f'`dealgraph restore "{source.name}"` undoes that.'


def _same_layout(version: Source, other: Source) -> bool:
    return (version.kind, version.layout) == (other.kind, other.layout)


def _count_earlier_rows(source: Source) -> int:
    """Return how many rows of the source's earlier versions still count."""
    return source.all_counted_rows - source.counted_rows


def _as_earlier(ledger: Ledger, source: Source) -> Source:
    """Return the current version as an earlier one, of which every row still counts."""
    kept = format_ranges(_all_facts(ledger, source).facts["row"])
    return replace(source, name=source.version_name, path="", copies=[], id_scope=source.scope, earlier=[], kept=kept)


def _all_facts(ledger: Ledger, version: Source) -> FileVersionFacts:
    return FileVersionFacts.from_scans(
        version.kind, version.version, with_scoped_ids(ledger.scans(version), version.scope)
    )


def _counted_facts(ledger: Ledger, kind: str, earlier: Sequence[Source]) -> FileVersionFacts:
    parts = [FileVersionFacts.from_scans(kind, v.version, ledger.counted_scans(v)) for v in earlier if v.kept]
    parts = parts or [FileVersionFacts.from_scans(kind, 0, {})]
    return FileVersionFacts(kind, pl.concat(part.facts for part in parts), pl.concat(part.parties for part in parts))


def _still_missing(ledger: Ledger, version: Source, ranges: str, stated: FileVersionFacts) -> str:
    """Return those of a version's rows whose facts are not `stated` again. Only they are worth bringing back."""
    facts = _counted_facts(ledger, stated.kind, [replace(version, kept=ranges)])
    return format_ranges(compare(facts, stated).missing["row"])
