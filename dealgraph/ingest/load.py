"""Loads paths and feeds into the ledger, one source at a time. A source that cannot be read changes nothing."""

import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath

from dealgraph import progress
from dealgraph.errors import InputError, MissingDataError
from dealgraph.ingest import documents, fetching, growing, reader, sorting
from dealgraph.ingest.documents import Document
from dealgraph.ingest.layouts import feeds, pages
from dealgraph.ingest.ledger import Ledger
from dealgraph.ingest.options import ReadOptions
from dealgraph.ingest.recording import Outcome, Recorder, failure, source_name
from dealgraph.storage import fingerprint

_GROWING = (feeds.LAYOUT.name, pages.LAYOUT.name)


class Loader:
    def __init__(self, ledger: Ledger, options: ReadOptions, *, dry_run: bool, keep_old: bool) -> None:
        self._recorder = Recorder(ledger, dry_run=dry_run, keep_old=keep_old)
        self._options = options
        self._dry_run = dry_run
        self._keep_old = keep_old

    @property
    def ledger(self) -> Ledger:
        return self._recorder.ledger

    def load(self, places: Sequence[Path | str]) -> list[Outcome]:
        outcomes = []
        stories: dict[Path, list[Path]] = {}  # those named one by one join the source of their folder
        for place in places:
            path = Path(place).expanduser().resolve()
            if fetching.is_url(place):
                outcomes += _judged(place, [self._feed(str(place))])
            elif path.is_dir():
                outcomes += _judged(path, self._folder(path, documents.files_in(path, self.ledger.folder.parent)))
            elif sorting.may_be_story(path.name) and path.is_file() and self._is_story(path, path.name, set()):
                stories.setdefault(path.parent, []).append(path)
            else:
                outcomes += _judged(path, self._file(path))
        for folder, files in stories.items():
            outcomes += _judged(folder, self._folder(folder, list(dict.fromkeys(files)), all_stories=True))
        return outcomes

    def _is_story(self, path: Path, label: str, with_tables: set[PurePosixPath]) -> bool:
        try:
            return sorting.is_story(documents.of_file(path, label), self._options, with_tables)
        except InputError:
            return False  # the reader of tables says what is wrong with it

    def _folder(self, folder: Path, files: Sequence[Path], *, all_stories: bool = False) -> list[Outcome]:
        """Each table is a source, and all the stories are one."""
        marks = growing.Marks(self.ledger, str(folder), self._options)
        before = self._recorder.growing_at(str(folder), "", pages.LAYOUT)
        read, labels = marks.read(before), [file.relative_to(folder).as_posix() for file in files]
        with_tables = sorting.folders_with_tables(labels)
        outcomes, stamps, stories = [], {}, []
        for file, label in zip(files, labels, strict=True):
            stamp = growing.stamp(file)
            if read.get(label) == stamp:
                stamps[label] = stamp
            elif all_stories or self._is_story(file, label, with_tables):
                stamps[label] = stamp
                stories.append(documents.of_file(file, label))
            else:
                outcomes += self._file(file)
        if before and stamps and not stories:
            outcomes.append(self._recorder.outcome(before, "unchanged", []))
        elif stories:
            outcomes.append(self._stories(folder, stories))
            now = self._recorder.growing_at(str(folder), "", pages.LAYOUT)
            if now and not self._dry_run and outcomes[-1].kind:
                loaded = set(self.ledger.scan(now, "articles").select("file").collect()["file"])
                marks.write(now, {label: stamp for label, stamp in (read | stamps).items() if label in loaded})
        return outcomes

    def _stories(self, place: Path, stories: Sequence[Document]) -> Outcome:
        parts = pages.read(stories, self._options.encoding)
        outcome = self._record(str(place), "", partial(reader.parse, pages.LAYOUT, {}, parts, self._options))
        # Texts of which none has a date are more likely notes.
        undated = outcome.status == "failed" and pages.NO_DATE in outcome.notes[0]
        return replace(outcome, status="skipped") if undated else outcome

    def _feed(self, url: str) -> Outcome:
        marks = growing.Marks(self.ledger, url, self._options)
        before = self._recorder.growing_at(url, "", feeds.LAYOUT)
        try:
            with progress.step(f"Fetching {source_name(url)}"):
                download = fetching.fetch(url, marks.read(before))
            if not download:
                assert before
                return self._recorder.outcome(before, "unchanged", [])
            content, validators = download
            document = Document(Path(), "", len(content), partial(io.BytesIO, content))
            if not feeds.recognises(document.head):
                raise InputError("it is not an RSS or Atom feed.")
        except InputError as error:
            return failure(source_name(url), error)
        parts = feeds.read(document, undated=str(datetime.now(UTC).date()))
        outcome = self._record(url, "", partial(reader.parse, feeds.LAYOUT, {}, parts, self._options))
        if outcome.kind and not self._dry_run and (now := self._recorder.growing_at(url, "", feeds.LAYOUT)):
            marks.write(now, validators)
        return outcome

    def _file(self, path: Path) -> list[Outcome]:
        """Tables that the file no longer has, such as a renamed sheet, go once it has given one of their kind."""
        outcomes, sources = list(self._tables(path)), self.ledger.sources
        kinds, names = {outcome.kind for outcome in outcomes}, {outcome.source for outcome in outcomes}
        gone = [old for old in sources if old.path == str(path) and old.kind in kinds and old.name not in names]
        parts = {source.part for source in sources if source.name in names}
        gone = [old for old in gone if old.part not in parts and old.layout not in _GROWING]
        if gone and not (self._dry_run or self._keep_old or any(outcome.status == "failed" for outcome in outcomes)):
            self._recorder.ledger = self.ledger.commit(sources=self._recorder.without(gone))
            outcomes[0].notes.append(f"It replaces {', '.join(old.name for old in gone)}.")
        return outcomes

    def _tables(self, path: Path) -> Iterator[Outcome]:
        try:
            with documents.documents(path) as found:
                with_tables, stories = sorting.folders_with_tables(document.label for document in found), []
                for document in found:
                    try:
                        if sorting.is_story(
                            replace(document), self._options, with_tables
                        ):  # a copy, which caches bytes
                            stories.append(document)
                            continue
                        with progress.step(f"Reading {source_name(path, document.member)}"):
                            _ = document.checksum
                            for sheet, parse in reader.readings(document, self._options):
                                yield self._table(document, sheet, parse)
                    except InputError as error:
                        yield failure(source_name(path, document.member), error)
                if stories:
                    yield self._stories(path, stories)
        except InputError as error:
            yield failure(source_name(path), error)

    def _table(self, document: Document, sheet: str, parse: Callable[[], reader.Parsed]) -> Outcome:
        place, part = str(document.path), "/".join(filter(None, (document.member, sheet)))
        checksum = fingerprint([document.checksum, sheet, asdict(self._options)])
        same = next((old for old in self.ledger.sources if old.checksum == checksum), None)
        if same and not self._dry_run:
            here = (old for old in self._recorder.at(place, part) if old.layout not in _GROWING)
            outdated = [old for old in here if old.kind == same.kind and not self._keep_old]
            return self._recorder.unchanged(same, document.path, outdated[-1:])
        return self._record(place, part, parse, checksum)

    def _record(
        self, place: str, part: str, parse: Callable[[], reader.Parsed], checksum: str | None = None
    ) -> Outcome:
        try:
            return self._recorder.record(place, part, parse(), checksum)
        except (InputError, MissingDataError) as error:
            return failure(source_name(place, part), error)


def _judged(place: Path | str, found: list[Outcome]) -> list[Outcome]:
    """A folder, zip or workbook may hold notes beside its tables, but must hold something to load."""
    if not found:
        return [Outcome(source_name(place), "failed", notes=["it holds no files."])]
    if all(outcome.status == "skipped" for outcome in found):
        return [Outcome(outcome.source, "failed", notes=outcome.notes) for outcome in found]
    return found
