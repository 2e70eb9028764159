"""This module records parsed rows in the ledger. A location is a path, or a URL as `stored_location` gives it."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

from dealgraph.errors import InputError, UnknownLayoutError
from dealgraph.formatting import counted
from dealgraph.ingest.columns.header_match import giving_headers_to_errors
from dealgraph.ingest.files.urls import is_url, url_without_secrets
from dealgraph.ingest.formats import single_stories
from dealgraph.ingest.ledger.manifest import READER_VERSION, Ledger, Source
from dealgraph.ingest.ledger.row_ranges import Scans
from dealgraph.ingest.loading import growing_sources, source_versions
from dealgraph.ingest.loading.source_versions import SourceChange
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.reader import ParsedTable
from dealgraph.ingest.text import name_model, retagging, story_store
from dealgraph.workspace.atomic_files import fingerprint
from dealgraph.workspace.checksums import DamagedFile

REJECTS_SHOWN = 5
# A long load commits what it has this often, so that a kill does not cost all of it.
_SECONDS_BETWEEN_COMMITS = 30
CHANGED_STATUSES = ("loaded", "replaced", "extended", "repaired")  # the statuses of a source whose rows were written


@dataclass(frozen=True)
class LoadResult:
    """This is what a load did with one source. Its fields are the columns of the answer to `ingest`."""

    source: str
    status: str  # one of `CHANGED_STATUSES`, or unchanged, checked (a dry run), skipped or failed
    kind: str | None = None
    layout: str | None = None
    read: int = 0
    loaded: int = 0
    rejected: int = 0
    rejects_file: str | None = None
    columns: list[str] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class TableFingerprint:
    """This identifies one table of a file by its checksums, so that a load can tell whether it has changed."""

    checksums: list[str]  # of the file, the sheet's name and the options, for each reader from the oldest on
    default_checksum: str  # of the file and the sheet's name alone
    file_lacks: Callable[[str], bool]  # says whether the file no longer has a sheet or member of that name

    @classmethod
    def from_content(
        cls, content: str, sheet: str, options: ReadOptions, file_lacks: Callable[[str], bool]
    ) -> "TableFingerprint":
        """Describe one sheet of the file whose checksum is `content`. The first reader's checksums have no number."""
        first = fingerprint([content, sheet, options.checksum_fields()])
        later = (fingerprint([first, reader]) for reader in range(2, READER_VERSION + 1))
        return cls([first, *later], cls.default_checksum_of(content, sheet), file_lacks)

    @staticmethod
    def default_checksum_of(content: str, sheet: str) -> str:
        return fingerprint([content, sheet, ReadOptions().checksum_fields()])

    @property
    def checksum(self) -> str:
        """Return the checksum under today's reader."""
        return self.checksums[-1]


@dataclass
class Recorder:
    """A recorder stores parsed rows as a new source or a new version.

    Its `ledger` has each change at once, and the workspace's manifest has them all after `commit`.
    """

    ledger: Ledger
    dry_run: bool = False  # nothing is written
    keep_old: bool = False  # a changed file becomes a source of its own
    remove_missing: bool = False  # rows that a changed file lacks go

    def __post_init__(self) -> None:
        if not self.dry_run:
            self.ledger = retagging.retag_stories(self.ledger.erase_stored_secrets())
        self._began_damaged = bool(self.ledger.damage())  # a ledger that began intact is not checked for each source
        self._committed = self.ledger
        self._committed_at = time.monotonic()
        self._written: list[Source] = []  # the versions whose files were written since

    @property
    def damage(self) -> list[DamagedFile]:
        """Return the ledger's damaged files."""
        return self.ledger.damage() if self._began_damaged else []

    def commit(self) -> None:
        """Store all changes so far in one manifest."""
        if self.ledger is not self._committed:
            self.ledger.store([*self._committed.versions, *self._written])
        self._committed = self.ledger
        self._committed_at = time.monotonic()
        self._written = []

    def _set_sources(self, sources: list[Source]) -> None:
        self.ledger = replace(self.ledger, sources=sources)
        if time.monotonic() - self._committed_at > _SECONDS_BETWEEN_COMMITS:
            self.commit()

    def record(
        self, location: str, part: str, parsed: ParsedTable, table: TableFingerprint | None = None
    ) -> LoadResult:
        """Store what has changed at a location. Only a growing source may come with no `table`."""
        ledger = self.ledger
        if self._began_damaged and self.dry_run:  # there are no intact rows to compare the file with
            ledger = replace(ledger, sources=[])
        growing = ledger.latest_source(location, part, layout=parsed.layout.name) if parsed.layout.growing else None
        if growing and not self.dry_run and ledger.damaged_files(growing):
            return self.repair(growing, growing_sources.recover_stories(ledger, growing, parsed))
        if self._began_damaged:
            ledger.require_intact()
        if growing:
            return self._record_growth(growing, location, parsed)
        _require_rows(parsed)
        new = _new_source(ledger, _unused_name(ledger, location, part), location, part, parsed, table)
        if change := self._as_next_version(ledger, new, parsed, table):
            keeps_rows = any(version.kept for version in change.new.earlier)
            return self._save(ledger, change, parsed, "extended" if keeps_rows else "replaced")
        return self._save(ledger, SourceChange(None, new, []), parsed, "loaded")

    def record_same_content(self, loaded: Source, path: str) -> LoadResult:
        """Record a file whose content is loaded already: from this path, from one that it has left, or from a copy."""
        source = loaded
        status = "unchanged"
        notes = []
        if path != loaded.path:
            if not Path(loaded.path).exists() or loaded in self.ledger.sources_at(path):
                source = replace(loaded, path=path)
            else:
                source = replace(loaded, copies=sorted({*loaded.copies, path}))
            notes.append(f"{source_name(path) if is_url(path) else path} has the same content.")
        if self.remove_missing and any(version.kept for version in loaded.earlier):
            self.ledger.require_intact()
            source, removal_notes = source_versions.remove_earlier_rows(self.ledger, source)
            status = "replaced"
            notes += removal_notes
        if source != loaded:
            self._set_sources([source if s is loaded else s for s in self.ledger.sources])
        return self.result(source, status, notes)

    def record_new_reading(self, old: Source, parsed: ParsedTable, table: TableFingerprint) -> LoadResult:
        """Replace what an older reader made of the very same content. If the rows are the same, no version is added."""
        if self._began_damaged:
            self.ledger.require_intact()
        _require_rows(parsed)
        new = _new_source(self.ledger, old.name, old.path, old.part, parsed, table)
        is_known = any(version.checksum == new.checksum for version in self.ledger.versions)
        if not is_known and _has_same_rows(self.ledger, old, parsed):
            same = replace(old, checksum=new.checksum, layout=new.layout)
            return self._save(self.ledger, SourceChange(old, same, []), parsed, "unchanged")
        # Storage format 1 has no default checksum, which is what shows two versions to be readings of one file.
        marked = replace(old, default_checksum=new.default_checksum)
        change = replace(self._add_version(marked, replace(new, copies=old.copies), parsed), old=old)
        change.notes.insert(0, "An earlier version of dealgraph loaded it, so it is read again.")
        return self._save(self.ledger, change, parsed, "replaced")

    def remove_misread_story(self, path: Path) -> list[str]:
        """Remove the one story that an older reader made of a file of many records, and return a note if there was one.

        The path of an archive's member runs through the archive.
        """
        for old in self.ledger.sources:
            if old.layout == single_stories.LAYOUT.name and Path(old.path) in path.parents:
                label = path.relative_to(old.path).as_posix()
                if others := growing_sources.stories_without(self.ledger, old, label):
                    new = replace(_new_source(self.ledger, old.name, old.path, "", others, None), tables=["articles"])
                    change = source_versions.add_version(self.ledger, old, new, _scans(others), remove_missing=True)
                    self._save(self.ledger, change, others, "replaced")
                    undo = source_versions.undo_advice(old)
                    return [f"It was loaded before as one story of {old.name}, which is removed. {undo}"]
        return []

    def repair(self, version: Source, parsed: ParsedTable) -> LoadResult:
        """Write a damaged version's files again from its original."""
        if parsed.layout.kind != version.kind:
            raise InputError(
                f"it was loaded as {version.kind} and now reads as {parsed.layout.kind}, so it cannot repair those "
                f'rows. Run `dealgraph forget "{version.name}"`, and load it again.'
            )
        repaired = replace(version, read=parsed.rows_read, rejected=parsed.rejects.height, tables=list(_scans(parsed)))
        repaired = _with_tagging(repaired)
        self._write_files(repaired, growing_sources.with_stored_texts(self.ledger, version, parsed))
        self._set_sources(self.ledger.with_versions({version.name: repaired}))
        notes = ["Its stored rows were damaged, and are written again."]
        if repaired.tagging:
            stored = story_store.stored_digests(self.ledger.version_folder(repaired) / "texts.parquet")
            if lost := parsed.rows["articles"]["digest"].drop_nulls().n_unique() - len(stored):
                notes.append(f"The text of {lost:,} of its stories is lost, since the original no longer has it.")
        return self.result(repaired, "repaired", notes)

    def result(self, source: Source, status: str, notes: list[str]) -> LoadResult:
        """Return the result for a source that was stored, or in a dry run would be."""
        rejects_file = (
            str(self.ledger.version_folder(source) / "rejects.csv") if source.rejected and not self.dry_run else None
        )
        return LoadResult(
            source.name,
            status,
            source.kind,
            source.layout,
            read=source.read,
            loaded=source.read - source.rejected,
            rejected=source.rejected,
            rejects_file=rejects_file,
            notes=notes,
        )

    def _record_growth(self, old: Source, location: str, parsed: ParsedTable) -> LoadResult:
        """Add the new stories of a feed or a folder. Only a story that has changed makes a new version."""
        if not (merged := growing_sources.merge_stories(self.ledger, old, parsed)):
            return self.result(old, "unchanged", [f"Rejected {reject}." for reject in _first_rejects(parsed)[:1]])
        parsed, only_adds = merged
        new = _new_source(self.ledger, old.name, location, old.part, parsed, None)
        if only_adds:
            new = replace(new, version=old.version, id_scope=old.id_scope, earlier=old.earlier)
            change = SourceChange(old, source_versions.with_date_span(self.ledger, new, _scans(parsed)), [])
        else:
            change = self._add_version(old, new, parsed)
        if self.remove_missing:
            change.notes.append("A feed or a folder of stories only grows. To start it anew, `forget` it first.")
        return self._save(self.ledger, change, parsed, "extended")

    def _as_next_version(
        self, ledger: Ledger, new: Source, parsed: ParsedTable, table: TableFingerprint | None
    ) -> SourceChange | None:
        """Make `new` the next version of the source that it follows, if there is one.

        A table under a new name follows one of its kind that the file no longer has, if they share a fact.
        With `remove_missing` they need not share one.
        """
        if self.keep_old:
            return None
        if old := ledger.latest_source(new.path, new.part, kind=new.kind):
            return self._add_version(old, new, parsed)
        gone = (old for old in ledger.sources_at(new.path) if table and table.file_lacks(old.part))
        changes = (self._add_version(old, new, parsed) for old in gone if old.kind == new.kind)
        return next((change for change in changes if change.shares_facts or self.remove_missing), None)

    def _add_version(self, old: Source, new: Source, parsed: ParsedTable) -> SourceChange:
        if old.part == new.part:
            new = replace(new, name=old.name)
        rows = _scans(parsed)
        change = source_versions.add_version(
            self.ledger, old, new, rows, parsed.headers_by_field, remove_missing=self.remove_missing
        )
        change.notes.extend(source_versions.lapsed_judgement_notes(self.ledger, old, change.new, rows))
        return change

    def _save(self, ledger: Ledger, change: SourceChange, parsed: ParsedTable, status: str) -> LoadResult:
        """Write a change to `ledger`, unless this is a dry run, and return its result with all notes."""
        notes = [*parsed.notes, *change.notes, *_copy_notes(ledger, change)]
        if not self.dry_run:
            change = replace(change, new=_with_tagging(change.new))
            notes += self._write_files(change.new, parsed)
            self._set_sources(sources_after(ledger, change))
        if warnings := parsed.warnings.height:
            row, reason, _ = parsed.warnings.row(0)
            listed = "" if self.dry_run else f" All are in {ledger.version_folder(change.new) / 'warnings.csv'}"
            notes.append(f"{warnings:,} rows load without an unreadable detail, as in row {row}: {reason}.{listed}")
        result = self.result(change.new, "checked" if self.dry_run else status, notes)
        columns = [f"{name} = {header}" for name, header in parsed.headers_by_field.items()]
        return replace(result, columns=columns, first_rejects=_first_rejects(parsed), headers=list(parsed.headers))

    def _write_files(self, version: Source, parsed: ParsedTable) -> list[str]:
        """Write a version's files, and return notes on its stories."""
        reports = {"rejects": parsed.rejects, "warnings": parsed.warnings}
        self._written.append(version)
        with self.ledger.writing_version(version, parsed.rows, reports) as draft:
            if not version.tagging:
                return []
            digests = parsed.rows["articles"]["digest"].drop_nulls()
            new = retagging.write_tagged_stories(self.ledger, version, draft, digests, iter(parsed.texts))
        note = f"Looked for companies in {counted(new, 'story', 'stories')}."
        if new < len(digests):
            note += f" The other {len(digests) - new:,} have the text of a story read before."
        return [note, name_model.stand_in_note()] if new and version.has_stand_in_tags else [note]


def sources_after(ledger: Ledger, change: SourceChange) -> list[Source]:
    """Return the sources with the new one in the old one's place. Rows also loaded from a copy stay, as the copy's."""
    location = change.new.path
    others = [
        replace(other, copies=[copy for copy in other.copies if copy != location]) if other.copies else other
        for other in ledger.sources
        if other is not change.old
    ]
    if change.old and (copies := _copies_of_old_version_only(change)):
        name = _unused_name(ledger, copies[0], change.old.part)
        copy = replace(change.old, name=name, path=copies[0], copies=copies[1:], version=1, id_scope=None, earlier=[])
        others.append(source_versions.with_date_span(ledger, copy))
    return [*others, change.new]


def source_name(location: str | Path, part: str = "") -> str:
    """Return the name of a source: a short form of its URL, or its folder, file and part."""
    path = Path(location)
    start = [url_without_secrets(str(location))] if is_url(location) else [path.parent.name, path.name]
    return "/".join(filter(None, (*start, part)))


def utc_timestamp() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def _new_source(
    ledger: Ledger, name: str, location: str, part: str, parsed: ParsedTable, table: TableFingerprint | None
) -> Source:
    rows = _scans(parsed)
    source = Source(
        name=name,
        path=location,
        part=part,
        kind=parsed.layout.kind,
        layout=parsed.layout.name,
        checksum=table.checksum if table else growing_sources.checksum(location, parsed),
        default_checksum=table.default_checksum if table else None,
        loaded_at=utc_timestamp(),
        read=parsed.rows_read,
        rejected=parsed.rejects.height,
        tables=list(rows),
    )
    return source_versions.with_date_span(ledger, source, rows)


def _with_tagging(version: Source) -> Source:
    return retagging.with_current_tagging(version) if version.kind == "news" else version


def _unused_name(ledger: Ledger, location: str, part: str) -> str:
    name = source_name(location, part)
    may_clash = [source for source in ledger.sources if source.earlier or source.id_scope or name in source.name]
    used = {name for source in may_clash for v in source.versions for name in (v.name, v.name_when_current, v.scope)}
    return next(free for free in chain([name], (f"{name} ({n})" for n in count(2))) if free not in used)


def _copy_notes(ledger: Ledger, change: SourceChange) -> list[str]:
    """Say what becomes of the rows that a changed file had in common with a copy."""
    if copies := _copies_of_old_version_only(change):
        return [f"The old rows also count as those of their copy, {copies[0]}, until you `forget` that."]
    original = next(
        (other for other in ledger.sources if other is not change.old and change.new.path in other.copies), None
    )
    return [f"It was a copy of {original.name}, whose rows stay as they are."] if original else []


def _copies_of_old_version_only(change: SourceChange) -> list[str]:
    """Return the files that are copies of the old version, and not of the new one."""
    copies = change.old.copies if change.old else []
    return [copy for copy in copies if copy not in (change.new.path, *change.new.copies) and Path(copy).exists()]


def _require_rows(parsed: ParsedTable) -> None:
    if parsed.rows_read == parsed.rejects.height:
        if rejects := _first_rejects(parsed):
            with giving_headers_to_errors(parsed.headers):
                raise InputError(f"none of its {parsed.rows_read:,} rows can be loaded; {rejects[0]}.")
        raise UnknownLayoutError("it has no rows.")


def _has_same_rows(ledger: Ledger, version: Source, parsed: ParsedTable) -> bool:
    stored = ledger.scans(version)
    if (version.kind, version.read, version.rejected) != (parsed.layout.kind, parsed.rows_read, parsed.rejects.height):
        return False
    if stored.keys() != _scans(parsed).keys():
        return False
    return all(scan.collect().equals(parsed.rows[table]) for table, scan in stored.items())


def _scans(parsed: ParsedTable) -> Scans:
    return {table: rows.lazy() for table, rows in parsed.rows.items() if rows.height}


def _first_rejects(parsed: ParsedTable) -> list[str]:
    return [f"row {row}: {reason}" for row, reason, _ in parsed.rejects.head(REJECTS_SHOWN).iter_rows()]
