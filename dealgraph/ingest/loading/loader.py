"""Load paths and URLs into the ledger, one source at a time. A source that cannot be read changes nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from urllib.parse import unquote

from dealgraph.errors import DamageError, DealGraphError, InputError, MissingDataError, UnknownLayoutError
from dealgraph.ingest import reader, story_detection
from dealgraph.ingest.fetching.client import Client, RemoteSource
from dealgraph.ingest.fetching.downloads import Download
from dealgraph.ingest.files import archives, input_files
from dealgraph.ingest.files.input_files import InputFile
from dealgraph.ingest.files.urls import is_url, url_without_secrets
from dealgraph.ingest.formats import feeds, news_databases, single_stories, uspto
from dealgraph.ingest.ledger.manifest import Ledger, Source
from dealgraph.ingest.loading.growing_sources import SignatureCache, file_signature
from dealgraph.ingest.loading.parsing_ahead import ParsedAhead, parsing_ahead
from dealgraph.ingest.loading.recorder import CHANGED_STATUSES, LoadResult, Recorder, TableFingerprint, source_name
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.runtime import progress
from dealgraph.runtime.interrupts import deferring_ctrl_c
from dealgraph.workspace.checksums import DamagedFile

_ONCE_READ_AS_ONE_STORY = (news_databases.LAYOUT.name, uspto.LAYOUT.name)


class Loader:
    """A loader finds the sources in files, folders and URLs, and parses and records those that have changed.

    With `reread`, a file that an older reader loaded is read again. `Recorder` says what the other flags do.
    """

    def __init__(
        self,
        ledger: Ledger,
        options: ReadOptions,
        *,
        dry_run: bool = False,
        keep_old: bool = False,
        remove_missing: bool = False,
        reread: bool = True,
    ) -> None:
        self._recorder = Recorder(ledger, dry_run, keep_old, remove_missing)
        self._options = options
        self._reread = reread and not keep_old
        self._ahead = ParsedAhead()
        self._repairs: dict[str, LoadResult] = {}  # by checksum

    @property
    def ledger(self) -> Ledger:
        return self._recorder.ledger

    @property
    def damage(self) -> list[DamagedFile]:
        return self._recorder.damage

    def load(self, locations: Sequence[Path | str | RemoteSource]) -> list[LoadResult]:
        """Load paths and URLs, and commit them together. What was loaded before an error or Ctrl-C is committed too."""
        try:
            return self._load_with_repairs(locations)
        finally:
            with deferring_ctrl_c():
                self._recorder.commit()

    def _load_with_repairs(self, locations: Sequence[Path | str | RemoteSource]) -> list[LoadResult]:
        """Load everything. A damaged ledger takes only the files that repair it, and then the others."""
        paths = (
            Path(path).expanduser().resolve()
            for path in locations
            if not isinstance(path, RemoteSource) and not is_url(path)
        )
        with self._parsing_ahead(_readable(path for path in paths if not story_detection.may_be_story(path.name))):
            results = self._load_once(locations)
        repaired = {result.source: result for result in results if result.status == "repaired"}
        if not repaired or self.damage:
            return results
        again = self._load_once(locations)
        return [*repaired.values(), *(r for r in again if r.source not in repaired or r.status == "extended")]

    def _load_once(self, locations: Sequence[Path | str | RemoteSource]) -> list[LoadResult]:
        results = []
        stories: dict[Path, list[Path]] = {}  # those named one by one join the source of their folder
        for location in locations:
            if isinstance(location, RemoteSource):
                results += self._load_remote(location)
            elif is_url(location):
                with Client(self.ledger.workspace) as client:
                    results += self._load_remote(client.source(str(location)))
            elif (path := Path(location).expanduser().resolve()).is_dir():
                files = input_files.list_files(path, self.ledger.workspace.folder_to_skip(path))
                results += _fail_if_nothing_loads(path, self._load_folder(path, files))
            elif story_detection.may_be_story(path.name) and path.is_file() and self._is_story(path, path.name, set()):
                stories.setdefault(path.parent, []).append(path)
            else:
                results += _fail_if_nothing_loads(path, self._load_file(path, str(path)))
        for folder, files in stories.items():
            distinct = list(dict.fromkeys(files))
            results += _fail_if_nothing_loads(folder, self._load_folder(folder, distinct, all_stories=True))
        return results

    @contextmanager
    def _parsing_ahead(self, files: Sequence[InputFile]) -> Iterator[None]:
        """Parse these files on other cores, while the block loads them in this order."""
        if len(files) < 2:
            yield
            return
        outer, loaded = self._ahead, {version.default_checksum for version in self.ledger.versions}

        def is_loaded(file: InputFile) -> bool:
            return TableFingerprint.default_checksum_of(file.checksum, "") in loaded

        try:
            with parsing_ahead(files, self._options, is_loaded) as self._ahead:
                yield
        finally:
            self._ahead = outer

    def _is_story(self, path: Path, label: str, with_tables: set[PurePosixPath]) -> bool:
        try:
            is_story = story_detection.is_story(input_files.from_path(path, label), self._options, with_tables)
        except InputError:
            return False  # the reader of tables says what is wrong with it
        # A file of JSON that is loaded as a table stays one, even when it holds a single story.
        return is_story and not (single_stories.is_json_name(label) and self.ledger.sources_at(str(path)))

    def _load_folder(self, folder: Path, files: Sequence[Path], *, all_stories: bool = False) -> list[LoadResult]:
        """Load each table as a source, and all the stories as one."""
        cache = SignatureCache(self.ledger, str(folder), self._options)
        old = self.ledger.latest_source(str(folder), "", layout=single_stories.LAYOUT.name)
        cached = cache.read([old] if old else [])
        labels = [file.relative_to(folder).as_posix() for file in files]
        with_tables = story_detection.folders_with_tables(labels)
        results, signatures, stories, tables = [], {}, [], []
        for file, label in zip(files, labels, strict=True):
            signature = file_signature(file)
            if cached.get(label) == signature:
                signatures[label] = signature
            elif all_stories or self._is_story(file, label, with_tables):
                signatures[label] = signature
                stories.append(input_files.from_path(file, label))
            else:
                tables.append(file)
        with self._parsing_ahead(_readable(tables)):
            for file in tables:
                results += self._load_file(file, str(file))
        old = self.ledger.latest_source(str(folder), "", layout=single_stories.LAYOUT.name)  # a table may change it
        if old and signatures and not stories:
            results.append(self._recorder.result(old, "unchanged", []))
        elif stories:
            results.append(self._load_stories(str(folder), stories))
            new = self.ledger.latest_source(str(folder), "", layout=single_stories.LAYOUT.name)
            if new and not self._recorder.dry_run and results[-1].kind:
                loaded = set(self.ledger.scan(new, "articles").select("file").collect()["file"])
                cache.write([new], {label: value for label, value in (cached | signatures).items() if label in loaded})
        return results

    def _load_stories(self, location: str, stories: Sequence[InputFile]) -> LoadResult:
        """Load the stories of a folder or an archive as one source."""
        chunks = single_stories.read(stories, self._options)
        parse = partial(reader.parse_batches, single_stories.LAYOUT, {}, chunks, self._options)
        result = _result_or_failure(location, "", lambda: self._recorder.record(location, "", parse()))
        # Texts of which none has a date are more likely notes.
        undated = result.status == "failed" and single_stories.NO_DATE in result.notes[0]
        return replace(result, status="skipped") if undated else result

    def _load_remote(self, remote: RemoteSource) -> list[LoadResult]:
        """Download a file and load it. The ledger is not touched until the whole file has arrived."""
        url, recorder = remote.url, self._recorder
        cache = SignatureCache(self.ledger, url, self._options)
        old = self.ledger.sources_at(url)
        validators = {} if recorder.dry_run or recorder.remove_missing else cache.read(old)
        with TemporaryDirectory(prefix="dealgraph-", ignore_cleanup_errors=True) as folder:
            try:
                with progress.step(f"Fetching {source_name(url)}"):
                    download = remote.download(Path(folder), validators)
                if not download:
                    return [recorder.result(source, "unchanged", []) for source in old]
                if download.shortfall and recorder.remove_missing:
                    raise InputError(f"{download.shortfall} --replace needs all of it, so nothing is loaded.")
                results = _fail_if_nothing_loads(url, self._load_download(remote, download))
            except InputError as error:
                return [LoadResult(source_name(url), "failed", notes=[str(error)])]
        results[0].notes.extend(download.notes)
        if download.shortfall:
            results.append(LoadResult(source_name(url), "failed", notes=[download.shortfall]))
        if not recorder.dry_run and all(result.status != "failed" for result in results):
            cache.write(self.ledger.sources_at(url), download.validators)
        return results

    def _load_download(self, remote: RemoteSource, download: Download) -> list[LoadResult]:
        """Load a download as a feed, as one story, or as the tables that it holds."""
        url = remote.url
        file = _named_as_at_url(download, url)
        if feeds.recognises(file.head):
            if feeds.is_empty(file):
                return [LoadResult(source_name(url), "unchanged", notes=["The feed has no stories at present."])]
            chunks = feeds.read(file, undated=str(datetime.now(UTC).date()))
            parse = partial(reader.parse_batches, feeds.LAYOUT, {}, chunks, self._options)
            return [_result_or_failure(url, "", lambda: self._recorder.record(url, "", parse()))]
        # A server that wants a login, or is out of order, often sends a page that says so with status 200.
        layouts = {source.layout for source in self.ledger.sources_at(url)}
        may_be_story = remote.may_be_story and layouts <= {single_stories.LAYOUT.name}
        if may_be_story and story_detection.is_story(file, self._options, set()):
            results = [self._load_stories(url, [file])]
        else:
            results = self._load_file(download.path, url)
        if single_stories.is_markup(file.head) and all(result.status == "skipped" for result in results):
            raise InputError(
                "it is a web page, and not an RSS or Atom feed, a known table or a new story with a date. "
                "The server may want a login."
            )
        return results

    def _load_file(self, path: Path, location: str) -> list[LoadResult]:
        """Load the file of a path or URL, and say which of its earlier sheets or members it no longer has."""
        results = list(self._load_documents(path, location))
        seen = {result.source for result in results}
        sources = self.ledger.sources_at(location)
        has_parts = any(source.part for source in sources)
        gone = [source.name for source in sources if has_parts and source.name not in seen]
        if gone and (changed := next((result for result in results if result.status in CHANGED_STATUSES), None)):
            changed.notes.append(f"Its file no longer has {', '.join(gone[:5])}, which stays until you `forget` it.")
        return results

    def _load_documents(self, path: Path, location: str) -> Iterator[LoadResult]:
        """Load the one document that a file is, or each member of an archive."""
        try:
            with archives.open_members(path) as contents:
                with_tables = story_detection.folders_with_tables(document.label for document in contents)
                members = {document.member for document in contents}
                stories: list[InputFile] = []
                tables: list[InputFile] = []
                for document in contents:
                    try:
                        # It is given a copy, which caches bytes.
                        is_story = story_detection.is_story(replace(document), self._options, with_tables)
                        (stories if is_story else tables).append(document)
                    except InputError as error:
                        yield _failure(source_name(location, document.member), error)
                with self._parsing_ahead(tables):
                    for document in tables:
                        try:
                            yield from self._load_sheets(replace(document), location, members)
                        except InputError as error:
                            yield _failure(source_name(location, document.member), error)
                if stories:
                    yield self._load_stories(location, stories)
        except InputError as error:
            yield _failure(source_name(location), error)

    def _load_sheets(self, document: InputFile, location: str, members: set[str]) -> Iterator[LoadResult]:
        """Load each table of a document. `members` are the names of all documents in its file."""

        def file_lacks(part: str) -> bool:
            return not _is_within(part, members) or (_is_within(part, {document.member}) and part not in parts)

        with progress.step(f"Reading {source_name(location, document.member)}"):
            content = document.checksum
            sheets = self._ahead.table_parsers(document) or list(reader.table_parsers(document, self._options))
            parts = ["/".join(filter(None, (document.member, sheet))) for sheet, _ in sheets]
            for part, (sheet, parse) in zip(parts, sheets, strict=True):
                table = TableFingerprint.from_content(content, sheet, self._options, file_lacks)
                result = self._load_table(location, part, parse, table)
                if result.status == "loaded" and result.layout in _ONCE_READ_AS_ONE_STORY:
                    result.notes.extend(self._recorder.remove_misread_story(document.path / document.member))
                yield result

    def _load_table(
        self, path: str, part: str, parse: Callable[[], reader.ParsedTable], table: TableFingerprint
    ) -> LoadResult:
        """Repair a damaged version with the table, or record it. Content that is loaded and intact is not parsed."""
        recorder = self._recorder
        if table.checksum in self._repairs:  # an old version that was given to repair it must not become current
            return self._repairs[table.checksum]
        candidates = [source for source in self.ledger.sources if source.earlier or source.checksum in table.checksums]
        same_content = [v for source in candidates for v in source.versions if v.checksum in table.checksums]
        if recorder.dry_run:
            same_content = []
        for damaged in filter(self.ledger.damaged_files, same_content):
            repair = partial(self._repair, damaged, parse)
            self._repairs[table.checksum] = _result_or_failure(path, part, repair)
        if table.checksum in self._repairs:
            return self._repairs[table.checksum]
        current = (version for version in same_content if version.is_current)
        if same := min(current, key=lambda source: source.path != path, default=None):
            overwrites_another = self.ledger.latest_source(path, part, kind=same.kind) not in (None, same)
            if same.path == path or recorder.keep_old or not overwrites_another:
                return _result_or_failure(path, part, partial(self._load_same_content, same, path, parse, table))
        return _result_or_failure(path, part, lambda: recorder.record(path, part, parse(), table))

    def _repair(self, damaged: Source, parse: Callable[[], reader.ParsedTable]) -> LoadResult:
        return self._recorder.repair(damaged, parse())

    def _load_same_content(
        self, same: Source, path: str, parse: Callable[[], reader.ParsedTable], table: TableFingerprint
    ) -> LoadResult:
        """Record content that is loaded already, and read it again if an older reader loaded it."""
        result = self._recorder.record_same_content(same, path)
        if same.checksum == table.checksum or not self._reread:
            return result
        old = next(source for source in self.ledger.sources if source.name == same.name)
        try:
            reread = self._recorder.record_new_reading(old, parse(), table)
        except InputError as error:
            stays = (
                f"An earlier version of dealgraph loaded it as {old.kind}. "
                f'Those rows stay until you run `dealgraph forget "{old.name}"`.'
            )
            return replace(_failure(old.name, error), notes=[str(error), stays])
        status = result.status if reread.status == "unchanged" else reread.status
        return replace(reread, status=status, notes=[*result.notes, *reread.notes])


def _readable(paths: Iterable[Path]) -> list[InputFile]:
    """Return those of the paths that are regular files."""
    files = []
    for path in paths:
        with suppress(InputError):
            files.append(input_files.from_path(path))
    return files


def _named_as_at_url(download: Download, url: str) -> InputFile:
    """Return a download under the path in its URL, whose extension may mark a story and whose folders may date it."""
    path = Path(unquote(url_without_secrets(url)))
    name = Path(download.name).name or path.name
    file = input_files.from_path(download.path)
    if single_stories.is_markup(file.head) and not story_detection.has_known_extension(name):
        name += ".html"
    return replace(file, path=path.parent / name, label=name)


def _result_or_failure(location: str, part: str, load: Callable[[], LoadResult]) -> LoadResult:
    try:
        return load()
    except (InputError, MissingDataError, DamageError) as error:
        return _failure(source_name(location, part), error)


def _failure(name: str, error: DealGraphError) -> LoadResult:
    status = "skipped" if isinstance(error, UnknownLayoutError) else "failed"
    headers = list(error.headers) if isinstance(error, InputError) else []
    return LoadResult(name, status, notes=[str(error)], headers=headers)


def _is_within(part: str, members: set[str]) -> bool:
    """Return whether a source's part is one of a file's members, or a sheet of one."""
    return part in members or part.rpartition("/")[0] in members


def _fail_if_nothing_loads(location: Path | str, results: list[LoadResult]) -> list[LoadResult]:
    """Count skipped files as failures if all were. A folder, archive or workbook may hold notes, but not only notes."""
    if not results:
        return [LoadResult(source_name(location), "failed", notes=["it holds no files."])]
    if all(result.status == "skipped" for result in results):
        return [replace(result, status="failed") for result in results]
    return results
