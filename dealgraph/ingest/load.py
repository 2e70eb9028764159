"""Loads paths into the ledger, one source at a time. A source that cannot be read changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, count
from pathlib import Path

from dealgraph import progress
from dealgraph.errors import InputError, UnknownLayoutError
from dealgraph.ingest import documents, reader, tables
from dealgraph.ingest.ledger import Ledger, Source
from dealgraph.ingest.options import ReadOptions
from dealgraph.storage import fingerprint

REJECTS_SHOWN = 5


@dataclass(frozen=True)
class Outcome:
    source: str
    status: str  # loaded, replaced, unchanged, checked (a dry run), skipped or failed
    kind: str | None = None
    layout: str | None = None
    read: int = 0
    loaded: int = 0
    rejected: int = 0
    rejects_file: str | None = None
    columns: list[str] = field(default_factory=list)
    first_rejects: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


class Loader:
    def __init__(self, ledger: Ledger, options: ReadOptions, *, dry_run: bool, keep_old: bool) -> None:
        self.ledger = ledger
        self._options = options
        self._dry_run = dry_run
        self._keep_old = keep_old

    def load(self, paths: Sequence[Path]) -> list[Outcome]:
        outcomes = []
        for path in (path.expanduser().resolve() for path in paths):
            if path.is_dir():
                files = documents.files_in(path, leave_out=self.ledger.folder.parent)
                found = [outcome for file in files for outcome in self._file(file)]
            else:
                found = list(self._file(path))
            # A folder, zip or workbook may hold notes beside its tables, but must hold a table.
            if not found:
                found = [Outcome(_name(path, ""), "failed", notes=["it holds no files."])]
            elif all(outcome.status == "skipped" for outcome in found):
                found = [Outcome(outcome.source, "failed", notes=outcome.notes) for outcome in found]
            outcomes += found
        return outcomes

    def _file(self, path: Path) -> Iterator[Outcome]:
        """Tables that the file no longer has, such as a renamed sheet, go once it has given one of their kind."""
        outcomes = list(self._tables(path))
        kinds, names = {outcome.kind for outcome in outcomes}, {outcome.source for outcome in outcomes}
        gone = [
            old for old in self.ledger.sources if old.path == str(path) and old.kind in kinds and old.name not in names
        ]
        parts = {source.part for source in self.ledger.sources if source.name in names}
        gone = [old for old in gone if old.part not in parts]
        if gone and not (self._dry_run or self._keep_old or any(outcome.status == "failed" for outcome in outcomes)):
            self.ledger = self.ledger.commit(sources=self._without(gone))
            outcomes[0].notes.append(f"It replaces {', '.join(old.name for old in gone)}.")
        return iter(outcomes)

    def _without(self, gone: Sequence[Source]) -> list[Source]:
        """The sources less `gone`. Rows that were also loaded from a copy stay, as the copy's."""
        kept = [source for source in self.ledger.sources if source not in gone]
        for old in (old for old in gone if old.copies):
            heir = Path(old.copies[0])
            kept.append(replace(old, name=self._unused_name(heir, old.part), path=str(heir), copies=old.copies[1:]))
        return kept

    def _unchanged(self, same: Source, path: Path, outdated: Sequence[Source]) -> Outcome:
        """The content is loaded already: from this path, from where it has moved away, or from a copy."""
        if str(path) == same.path:
            return self._outcome(same, "unchanged", [])
        moved = not Path(same.path).exists()
        now = replace(same, path=str(path)) if moved else replace(same, copies=sorted({*same.copies, str(path)}))
        self.ledger = self.ledger.commit(sources=[now if s == same else s for s in self._without(outdated)])
        return self._outcome(same, "unchanged", [f"{path} has the same content."])

    def _tables(self, path: Path) -> Iterator[Outcome]:
        try:
            for document in documents.documents(path):
                try:
                    with progress.step(f"Reading {_name(path, document.member)}"):
                        _ = document.checksum
                        for sheet, parse in reader.readings(document, self._options):
                            yield self._table(document, "/".join(filter(None, (document.member, sheet))), parse)
                except InputError as error:
                    yield _failure(_name(path, document.member), error)
        except InputError as error:
            yield _failure(_name(path, ""), error)

    def _table(self, document: documents.Document, part: str, parse: Callable[[], reader.Parsed]) -> Outcome:
        sheet = part.removeprefix(document.member).lstrip("/")
        checksum = fingerprint([document.checksum, sheet, asdict(self._options)])
        here = [old for old in self.ledger.sources if (old.path, old.part) == (str(document.path), part)]
        same = next((old for old in self.ledger.sources if old.checksum == checksum), None)
        if same and not self._dry_run:
            outdated = [old for old in here if old.kind == same.kind and not self._keep_old]
            return self._unchanged(same, document.path, outdated[-1:])
        try:
            parsed = parse()
        except InputError as error:
            return _failure(_name(document.path, part), error)
        rejects = [f"row {row}: {reason}" for row, reason, _ in parsed.rejects.head(REJECTS_SHOWN).iter_rows()]
        if parsed.read == parsed.rejects.height:
            why = f"none of its {parsed.read:,} rows can be loaded; {rejects[0]}." if rejects else "it has no rows."
            return _failure(_name(document.path, part), InputError(why) if rejects else UnknownLayoutError(why))

        # A file of another kind under an old name is another file, not a correction.
        earlier = [old for old in here if old.kind == parsed.layout.kind and not self._keep_old]
        old = max(earlier, key=lambda source: source.loaded_at, default=None)
        first, last = tables.span(parsed.rows)
        source = Source(
            name=old.name if old else self._unused_name(document.path, part),
            path=str(document.path),
            part=part,
            kind=parsed.layout.kind,
            layout=parsed.layout.name,
            checksum=checksum,
            loaded_at=datetime.now(UTC).isoformat(timespec="milliseconds"),
            read=parsed.read,
            rejected=parsed.rejects.height,
            tables=[table for table, rows in parsed.rows.items() if rows.height],
            first=first,
            last=last,
        )
        notes = list(parsed.notes)
        if not self._dry_run:
            others = [
                replace(other, copies=[copy for copy in other.copies if copy != source.path])
                for other in self._without([old] if old else [])
            ]
            self.ledger = self.ledger.add(
                source, parsed.rows, {"rejects": parsed.rejects, "warnings": parsed.warnings}, others
            )
        if old:
            notes.append(f"It replaces the {old.read - old.rejected:,} rows loaded from this path before.")
        if parsed.warnings.height:
            row, reason, _ = parsed.warnings.row(0)
            listed = "" if self._dry_run else f" All are in {self.ledger.files(source) / 'warnings.csv'}"
            notes.append(
                f"{parsed.warnings.height:,} rows load without an unreadable detail, as in row {row}: {reason}.{listed}"
            )
        columns = [f"{name} = {header}" for name, header in parsed.mapping.items()]
        status = "checked" if self._dry_run else "replaced" if old else "loaded"
        return self._outcome(source, status, notes, columns, rejects)

    def _outcome(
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

    def _unused_name(self, path: Path, part: str) -> str:
        name, used = _name(path, part), {source.name for source in self.ledger.sources}
        return next(free for free in chain([name], (f"{name} ({n})" for n in count(2))) if free not in used)


def _name(path: Path, part: str) -> str:
    return "/".join(filter(None, (path.parent.name, path.name, part)))


def _failure(name: str, error: InputError) -> Outcome:
    return Outcome(name, "skipped" if isinstance(error, UnknownLayoutError) else "failed", notes=[str(error)])
