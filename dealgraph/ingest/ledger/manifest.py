"""The ledger holds every source's rows as immutable Parquet, and the user's judgements.

`manifest.json` names what counts. A change writes its files first, then replaces the manifest in one rename.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.errors import DamageError
from dealgraph.ingest.files.urls import stored_location
from dealgraph.ingest.ledger.party_keys import SEPARATOR
from dealgraph.ingest.ledger.row_ranges import Scans, parse_ranges, select_rows
from dealgraph.ingest.ledger.table_schemas import ORIGIN, SCHEMAS, LedgerTables, map_keys
from dealgraph.spreadsheet import as_csv
from dealgraph.workspace import checksums
from dealgraph.workspace.atomic_files import fingerprint
from dealgraph.workspace.checksums import DamagedFile
from dealgraph.workspace.folder import Workspace

# Raise it when the same ledger gives another graph than before, so that existing graphs are brought up to date.
DERIVATION_VERSION = 9
# Raise it when the same text gives other spans or reports than before, so that stored stories are tagged again.
TAGGER_VERSION = 2
# Raise it when the same file gives other rows than before, so that a file that is given again is read again.
READER_VERSION = 3
_STORY_FILE_ORIGIN = pl.format("{}/{}:1", "source", "file")
_RELATIVE_PREFIX = "./"  # starts a stored path that lies within the workspace, and so moves with it


@dataclass(frozen=True)
class Source:
    """A source is a table, feed or folder of stories as it was last loaded.

    The files that it replaced are its `earlier` versions, which are of the same class.
    """

    name: str
    path: str  # a path, or a URL as `stored_location` gives it
    part: str  # the member of an archive, the sheet of a workbook, or both
    kind: str
    layout: str
    checksum: str  # of the content, and of the options and the `READER_VERSION` that it was read with
    loaded_at: str
    read: int  # the number of rows, the rejected ones included
    rejected: int
    tables: list[str]
    first: str | None = None  # the dates of the first and last facts that count, those of earlier versions included
    last: str | None = None
    copies: list[str] = field(default_factory=list)  # other paths from which the same content was loaded
    # For news, this is the `TAGGER_VERSION` of its spans. It is negative if spaCy stood in for the wanted model.
    tagging: int = 0
    default_checksum: str | None = None  # of the content alone, which stays the same however that is read
    version: int = 1
    id_scope: str | None = None  # versions with the same scope mean the same by an id; the default is the name
    earlier: list["Source"] = field(default_factory=list)  # the oldest first
    # An earlier version lists its rows that still count, and those that went by the number of the version that removed
    # them. Both are ranges as `row_ranges` writes them. All rows of the current version count.
    kept: str | None = None
    removed: dict[str, str] = field(default_factory=dict)

    @property
    def is_current(self) -> bool:
        return self.kept is None

    @property
    def has_stand_in_tags(self) -> bool:
        """Return whether spaCy's recogniser judged the names in its stories, for want of the chosen model."""
        return self.tagging < 0

    @property
    def has_outdated_tags(self) -> bool:
        """Return whether it is news that has no spans, or spans found by older rules."""
        return self.kind == "news" and abs(self.tagging) < TAGGER_VERSION

    @property
    def name_when_current(self) -> str:
        return self.name if self.is_current else self.name.removesuffix(f" (version {self.version})")

    @property
    def versions(self) -> list["Source"]:
        return [*self.earlier, self]

    @property
    def version_name(self) -> str:
        """Return the name of this version alone, which it bears once another follows it."""
        return f"{self.name} (version {self.version})" if self.is_current else self.name

    @property
    def scope(self) -> str:
        """Return what is added to the file's own ids, to keep them apart from those of other files."""
        return self.id_scope or self.name

    @property
    def counted_rows(self) -> int:
        """Return the number of this version's rows that count."""
        return self.read - self.rejected if self.is_current else len(parse_ranges(self.kept))

    @property
    def all_counted_rows(self) -> int:
        """Return the number of rows that count, those of earlier versions included."""
        return sum(version.counted_rows for version in self.versions)


@dataclass(frozen=True)
class Judgement:
    """A judgement is a user's decision to merge or split companies, to correct a deal, or to settle an event."""

    id: int
    action: str  # merge, split, correct, accept or reject
    keys: list[str]  # raw keys, so that it outlives any re-ingest; for a deal or an event, the acquirer's
    other_keys: list[str]
    summary: str
    made_at: str
    # For `correct`, this says which deal (`on`) and has the new values. For an event, it has its kind and period.
    deal: dict[str, Any] | None = None

    @property
    def is_on_names(self) -> bool:
        return self.action in ("merge", "split")


@dataclass(frozen=True)
class Ledger:
    """This is the ledger as of one manifest. A commit returns a new `Ledger`."""

    workspace: Workspace
    sources: Sequence[Source]
    judgements: Sequence[Judgement]
    has_stored_secrets: bool = False  # Earlier versions of dealgraph wrote a URL's password and query to the manifest.

    @classmethod
    def open(cls, workspace: Workspace) -> "Ledger":
        """Read the workspace's ledger."""
        _ = workspace.id  # this creates the workspace, and checks its format
        return cls.from_manifest(workspace, workspace.manifest.read())

    @classmethod
    def from_manifest(cls, workspace: Workspace, manifest: Mapping[str, Any]) -> "Ledger":
        """Return the ledger that a stored manifest describes."""
        sources = [_source_from_json(stored, workspace.home) for stored in manifest["sources"]]
        judgements = [Judgement(**stored) for stored in manifest["judgements"]]
        has_secrets = any(stored_location(path) != path for stored in manifest["sources"] for path in _paths(stored))
        return cls(workspace, sources, judgements, has_secrets)

    def erase_stored_secrets(self) -> "Ledger":
        """Write the manifest again if it holds a URL's password or query. Call it under the write lock."""
        return self.commit(has_stored_secrets=False) if self.has_stored_secrets else self

    def _write_manifest(self) -> None:
        by_name = sorted(self.sources, key=lambda source: source.name)
        sources = [_source_to_json(source, self.workspace.home) for source in by_name]
        self.workspace.manifest.write({"sources": sources, "judgements": [*map(asdict, self.judgements)]})

    @property
    def versions(self) -> list[Source]:
        return [version for source in self.sources for version in source.versions]

    @cached_property
    def revision(self) -> str:
        """Return a fingerprint that changes whenever the graph's facts may."""
        return fingerprint([DERIVATION_VERSION, self.series_revisions, [*map(asdict, self.judgements)]])

    @cached_property
    def series_revisions(self) -> dict[str, str]:
        """Return for each source's name a text that changes whenever its rows may."""
        return {
            source.name: str([(v.name, v.checksum, v.loaded_at, v.tagging, v.kept, v.scope) for v in source.versions])
            for source in self.sources
        }

    def sources_at(self, location: str) -> list[Source]:
        """Return the sources last loaded from this path or URL, or whose file has moved there."""
        location = stored_location(location)
        sources = [source for source in self.sources if source.path == location]
        sources = sources or [s for s in self.sources if location in s.copies and not Path(s.path).exists()]
        folder = Path(location) if Path(location).is_dir() else Path(location).parent
        if sources or self.workspace.home not in folder.parents:
            return sources
        relative_path = Path(location).relative_to(self.workspace.home)
        return [source for source in self.sources if _was_in_moved_workspace(source.path, relative_path)]

    def sources_naming(self, file: Path) -> list[Source]:
        """Return the sources that were loaded from this file, or from a folder of stories that it lies in."""
        return [
            source
            for source in self.sources
            if str(file) in (source.path, *source.copies)
            or (source.path == str(file.parent) and self._has_story_file(source, file.name))
        ]

    def _has_story_file(self, source: Source, name: str) -> bool:
        return not self.scan(source, "articles").filter(pl.col("file") == name).head(1).collect().is_empty()

    def latest_source(self, location: str, part: str, *, kind: str = "", layout: str = "") -> Source | None:
        """Return the source of this `kind`, or of this `layout`, that was last loaded from a part of a file.

        A file of another kind under an old name is another file, not a new version.
        """
        matches = (s for s in self.sources_at(location) if s.part == part and (s.kind == kind or s.layout == layout))
        return max(matches, key=lambda source: source.loaded_at, default=None)

    def version_folder(self, version: Source) -> Path:
        """Return the folder that holds a version's files."""
        return self.workspace.ledger / _folder_name(version)

    @property
    def untagged_versions(self) -> list[Source]:
        """Return the versions of news that have no spans, or spans found by older rules."""
        return [version for version in self.versions if version.has_outdated_tags]

    def folders_with_tags_for(self, new: Source) -> list[Path]:
        """Return the folders whose spans a new version may copy, the best first. A stand-in's serve only a stand-in."""
        tagged = [version for version in self.versions if version.tagging in (abs(new.tagging), new.tagging)]
        tagged.sort(key=lambda version: version.has_stand_in_tags)
        return [self.version_folder(version) for version in tagged if self.is_intact(version, "tags.parquet")]

    @property
    def tag_files(self) -> dict[str, Path]:
        """Return the file of spans and reports of each tagged version that has rows which count, by its name."""
        tagged = (version for version in self.versions if version.tagging and version.kept != "")
        return {version.name: self.version_folder(version) / "tags.parquet" for version in tagged}

    def damaged_files(self, version: Source) -> list[Path]:
        expected = [*version.tables, *(("texts", "tags") if version.tagging else ())]
        return checksums.damaged_files(self.version_folder(version), [f"{name}.parquet" for name in expected])

    def is_intact(self, version: Source, file_name: str) -> bool:
        return checksums.is_intact(self.version_folder(version) / file_name)

    def damage(self) -> list[DamagedFile]:
        """Check every stored file against its checksum."""
        damage = []
        for version in self.versions:
            name = version.version_name if version.earlier else version.name
            remedy = (
                f"It holds rows of {name}. To repair it, load the original file again with the same options, "
                f'or copy it from a backup. To give those rows up, run `dealgraph forget "{name}"`.'
            )
            damage += [DamagedFile(path, remedy) for path in self.damaged_files(version)]
        return damage

    def require_intact(self) -> None:
        """Raise an error that names the first damaged file, if there is one."""
        if damage := self.damage():
            more = " `dealgraph status` lists the other damaged files." if len(damage) > 1 else ""
            raise DamageError(f"{damage[0]}{more}")

    @contextmanager
    def writing_version(
        self, version: Source, rows: LedgerTables, reports: Mapping[str, pl.DataFrame]
    ) -> Iterator[Path]:
        """Write a version's files, with `reports` as CSV, and yield their draft folder for any others."""
        if not self.workspace.manifest.was_written:
            self._write_manifest()
        with checksums.sealing(self.version_folder(version)) as draft:
            for table in version.tables:
                rows[table].write_parquet(draft / f"{table}.parquet")
            for name, report in reports.items():
                if report.height:
                    text = as_csv(["file", *report.columns], ((version.name, *row) for row in report.iter_rows()))
                    (draft / f"{name}.csv").write_text(text, encoding="utf-8")
            yield draft

    def commit(self, **changes: Any) -> "Ledger":
        """Store a change. The only folders deleted are those of the versions that this change drops."""
        ledger = replace(self, **changes)
        ledger.store(self.versions)
        return ledger

    def store(self, earlier_versions: Iterable[Source]) -> None:
        """Write the manifest, and then delete the folders of the earlier versions that it no longer has."""
        self._write_manifest()
        for dropped in {*map(_folder_name, earlier_versions)} - {*map(_folder_name, self.versions)}:
            shutil.rmtree(self.workspace.ledger / dropped, ignore_errors=True)

    def with_versions(self, changed: Mapping[str, Source]) -> list[Source]:
        """Return the sources with other descriptions of some versions, which `changed` has by their names."""

        def updated(source: Source) -> Source:
            earlier = [changed.get(version.name, version) for version in source.earlier]
            return replace(changed.get(source.name, source), earlier=earlier)

        return [*map(updated, self.sources)]

    def commit_versions(self, changed: Mapping[str, Source]) -> "Ledger":
        return self.commit(sources=self.with_versions(changed))

    def scan(self, version: Source, table: str) -> pl.LazyFrame:
        """Return all rows of one table of a version.

        Articles of storage format 1 have a `body`, and lack the columns that came later.
        """
        return _scan_files([self._table_file(version, table)], table)

    def _table_file(self, version: Source, table: str) -> str:
        return f"{self.workspace.ledger}/{_folder_name(version)}/{table}.parquet"

    def scans(self, version: Source) -> Scans:
        """Return all that a version's file held, by table."""
        return {table: self.scan(version, table) for table in version.tables}

    def counted_scans(self, version: Source) -> Scans:
        """Return the rows of a version that count, by table, with their ids scoped."""
        return with_scoped_ids(self._counted_rows(version), version.scope)

    def _counted_rows(self, version: Source) -> Scans:
        if version.kept == "":
            return {}
        return select_rows(self.scans(version), parse_ranges(version.kept)) if version.kept else self.scans(version)

    def read_tables(self, sources: Sequence[Source]) -> LedgerTables:
        """Return the rows of these sources that count, in the order of their versions' names.

        Each row gains `source` (its version's name), `series` (its source's name) and `origin` (`source:row`).
        """
        return {table: self._read_table(sources, table) for table in SCHEMAS}

    def _read_table(self, sources: Sequence[Source], table: str) -> pl.DataFrame:
        """Read one table. All current versions are read in one scan, since there may be thousands."""
        # An earlier version is told apart by its name, because it may share its file with another source.
        scans = [SCHEMAS[table].to_frame().lazy().with_columns(scan_id=pl.lit(""))]
        labels = []
        for source in sources:
            for version in source.earlier:
                if table in version.tables and version.kept:
                    scans.append(self._counted_rows(version)[table].with_columns(scan_id=pl.lit(version.name)))
                    labels.append((version.name, version.name, source.name, version.scope))
        current = [(self._table_file(s, table), s.name, s.name, s.scope) for s in sources if table in s.tables]
        if current:
            scans.append(_scan_files(sorted({path for path, *_ in current}), table, path_column="scan_id"))
        names = pl.LazyFrame(
            [*labels, *current], dict.fromkeys(("scan_id", "source", "series", "scope"), pl.String), orient="row"
        )
        rows = (
            pl.concat(scans)
            .join(names, on="scan_id", maintain_order="left")
            .with_columns(_scoped_columns(table, pl.col("scope")))
        )
        origin = pl.coalesce(_STORY_FILE_ORIGIN, ORIGIN) if table == "articles" else ORIGIN
        return rows.drop("scan_id", "scope").with_columns(origin=origin).sort("source", maintain_order=True).collect()


def _folder_name(version: Source) -> str:
    return f"{version.checksum}-{version.tagging}" if version.tagging else version.checksum


def _scan_files(paths: list[str], table: str, path_column: str | None = None) -> pl.LazyFrame:
    return pl.scan_parquet(
        paths,
        glob=False,
        hive_partitioning=False,
        schema=SCHEMAS[table],
        missing_columns="insert",
        extra_columns="ignore",
        include_file_paths=path_column,
    )


def with_scoped_ids(tables: Scans, scope: str) -> Scans:
    """Mark a user's own ids, and article ids with no publisher, since they mean something only within their file."""
    return {table: scan.with_columns(_scoped_columns(table, pl.lit(scope))) for table, scan in tables.items()}


def _scoped_columns(table: str, scope: pl.Expr) -> list[pl.Expr]:
    columns = map_keys(
        table, lambda key: pl.when(key.str.starts_with("id:")).then(key + SEPARATOR + scope).otherwise(key)
    )
    if table == "parties":
        columns.append(pl.when(pl.col("export") == "id").then(scope).otherwise("export").alias("export"))
    if "article" in SCHEMAS[table]:
        article = pl.col("article")
        columns.append(pl.when(article.str.starts_with("#")).then(scope + article).otherwise(article).alias("article"))
    return columns


def _paths(stored: Mapping[str, Any]) -> list[str]:
    """Return the path of a source in the manifest, and then those of its copies."""
    return [stored["path"], *stored.get("copies", [])]


def _source_from_json(stored: Mapping[str, Any], home: Path) -> Source:
    paths = map(stored_location, _paths(stored))
    path, *copies = (str(home / path) if path.startswith(_RELATIVE_PREFIX) else path for path in paths)
    earlier = [_source_from_json(version, home) for version in stored.get("earlier", [])]
    return Source(**{**stored, "path": path, "copies": copies, "earlier": earlier})


def _source_to_json(source: Source, home: Path) -> dict[str, Any]:
    path, *copies = (_stored_path(path, home) for path in (source.path, *source.copies))
    earlier = [_source_to_json(version, home) for version in source.earlier]
    return vars(source) | {"path": path, "copies": copies, "earlier": earlier}


def _stored_path(path: str, home: Path) -> str:
    is_inside = path.startswith(str(home)) and Path(path).is_relative_to(home)
    return _RELATIVE_PREFIX + Path(path).relative_to(home).as_posix() if is_inside else path


def _was_in_moved_workspace(stored: str, relative_path: Path) -> bool:
    """Return whether a stored path is `relative_path` within the folder that the workspace had before.

    Before storage format 3, a path within the workspace was stored whole, and so did not move with it.
    """
    if not stored.endswith(str(Path("/") / relative_path)):
        return False
    former_home = Path(stored).parents[len(relative_path.parts) - 1]
    return not former_home.exists() or (former_home / "workspace.json").exists()
