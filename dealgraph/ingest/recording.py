"""Commits what was read to the ledger, one source at a time, in place of what it makes outdated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

from dealgraph.errors import DealGraphError, InputError, UnknownLayoutError
from dealgraph.ingest import growing, tables
from dealgraph.ingest.fetching import is_url, name_of
from dealgraph.ingest.layouts.layout import Layout
from dealgraph.ingest.ledger import TAGGING, Ledger, Source
from dealgraph.ingest.reader import Parsed
from dealgraph.ingest.text import archive, english, upgrade

REJECTS_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    source: str
    status: str  # loaded, replaced, extended, unchanged, checked (a dry run), skipped or failed
    kind: str | None = None
    layout: str | None = None
    read: int = 0
    loaded: int = 0
    rejected: int = 0
    rejects_file: str | None = None
    columns: list[str] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Recorder:
    def __init__(self, ledger: Ledger, *, dry_run: bool, keep_old: bool) -> None:
        self.ledger = ledger if dry_run else upgrade.tagged(ledger)
        self._dry_run = dry_run
        self._keep_old = keep_old

    def at(self, place: str, part: str) -> list[Source]:
        return [old for old in self.ledger.sources if (old.path, old.part) == (place, part)]

    def growing_at(self, place: str, part: str, layout: Layout) -> Source | None:
        earlier = (old for old in self.at(place, part) if old.layout == layout.name)
        return max(earlier, key=lambda source: source.loaded_at, default=None)

    def without(self, gone: Sequence[Source]) -> list[Source]:
        """The sources less `gone`. Rows that were also loaded from a copy stay, as the copy's."""
        kept = [source for source in self.ledger.sources if source not in gone]
        for old in (old for old in gone if old.copies):
            heir = Path(old.copies[0])
            kept.append(
                replace(old, name=self._unused_name(str(heir), old.part), path=str(heir), copies=old.copies[1:])
            )
        return kept

    def unchanged(self, same: Source, path: Path, outdated: Sequence[Source]) -> Outcome:
        """The content is loaded already: from this path, from where it has moved away, or from a copy."""
        if str(path) == same.path:
            return self.outcome(same, "unchanged", [])
        moved = not Path(same.path).exists()
        now = replace(same, path=str(path)) if moved else replace(same, copies=sorted({*same.copies, str(path)}))
        self.ledger = self.ledger.commit(sources=[now if s == same else s for s in self.without(outdated)])
        return self.outcome(same, "unchanged", [f"{path} has the same content."])

    def record(self, place: str, part: str, parsed: Parsed, checksum: str | None = None) -> Outcome:
        """`place` is a path or a URL. Only a growing source may come without the `checksum` of its file."""
        rejects = [f"row {row}: {reason}" for row, reason, _ in parsed.rejects.head(REJECTS_SHOWN).iter_rows()]
        before = self.growing_at(place, part, parsed.layout) if parsed.layout.growing else None
        if before:
            if not (whole := growing.merged(self.ledger, before, parsed)):
                return self.outcome(before, "unchanged", [f"Rejected {reject}." for reject in rejects[:1]])
            parsed, checksum = whole, None
        if parsed.read == parsed.rejects.height:
            why = f"none of its {parsed.read:,} rows can be loaded; {rejects[0]}." if rejects else "it has no rows."
            return failure(source_name(place, part), InputError(why) if rejects else UnknownLayoutError(why))

        # A file of another kind under an old name is another file, not a correction.
        earlier = [old for old in self.at(place, part) if old.kind == parsed.layout.kind and not self._keep_old]
        old = before or max(earlier, key=lambda source: source.loaded_at, default=None)
        first, last = tables.span(parsed.rows)
        source = Source(
            name=old.name if old else self._unused_name(place, part),
            path=place,
            part=part,
            kind=parsed.layout.kind,
            layout=parsed.layout.name,
            checksum=checksum or growing.checksum(place, parsed),
            loaded_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
            read=parsed.read,
            rejected=parsed.rejects.height,
            tables=[table for table, rows in parsed.rows.items() if rows.height],
            first=first,
            last=last,
            tagging=TAGGING if parsed.layout.kind == "news" else 0,
        )
        notes = list(parsed.notes)
        if not self._dry_run:
            if source.tagging:
                notes.append(self._store_text(source, parsed, before))
            others = [
                replace(other, copies=[copy for copy in other.copies if copy != source.path])
                for other in self.without([old] if old else [])
            ]
            self.ledger = self.ledger.add(
                source, parsed.rows, {"rejects": parsed.rejects, "warnings": parsed.warnings}, others
            )
        if old and not before:
            notes.append(f"It replaces the {old.read - old.rejected:,} rows loaded from this path before.")
        if parsed.warnings.height:
            row, reason, _ = parsed.warnings.row(0)
            listed = "" if self._dry_run else f" All are in {self.ledger.files(source) / 'warnings.csv'}"
            notes.append(
                f"{parsed.warnings.height:,} rows load without an unreadable detail, as in row {row}: {reason}.{listed}"
            )
        columns = [f"{name} = {header}" for name, header in parsed.mapping.items()]
        status = "checked" if self._dry_run else "extended" if before else "replaced" if old else "loaded"
        return self.outcome(source, status, notes, columns, rejects)

    def _store_text(self, source: Source, parsed: Parsed, before: Source | None) -> str:
        english.require()
        digests = parsed.rows["articles"]["digest"].drop_nulls()
        kept = archive.batches(self.ledger.files(before) / "texts.parquet") if before else ()
        new = archive.write(self.ledger.files(source), digests, chain(parsed.texts, kept), self.ledger.tagged_folders)
        again = f" The other {len(digests) - new:,} have the text of a story read before." if new < len(digests) else ""
        return f"Looked for companies in {new:,} {'story' if new == 1 else 'stories'}.{again}"

    def outcome(
        self,
        source: Source,
        status: str,
        notes: list[str],
        columns: Sequence[str] = (),
        rejects: Sequence[str] = (),
    ) -> Outcome:
        written = source.rejected and not self._dry_run
        file = str(self.ledger.files(source) / "rejects.csv") if written else None
        counts = (source.read, source.read - source.rejected, source.rejected)
        return Outcome(source.name, status, source.kind, source.layout, *counts, file, [*columns], [*rejects], notes)

    def _unused_name(self, place: str, part: str) -> str:
        name, used = source_name(place, part), {source.name for source in self.ledger.sources}
        return next(free for free in chain([name], (f"{name} ({n})" for n in count(2))) if free not in used)


def source_name(place: str | Path, part: str = "") -> str:
    path = Path(place)
    return name_of(str(place)) if is_url(place) else "/".join(filter(None, (path.parent.name, path.name, part)))


def failure(name: str, error: DealGraphError) -> Outcome:
    return Outcome(name, "skipped" if isinstance(error, UnknownLayoutError) else "failed", notes=[str(error)])
