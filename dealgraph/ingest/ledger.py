"""The ledger: every source's tidy rows as immutable Parquet, and the user's judgements.

`manifest.json` names what counts. A change writes its files first, then replaces the manifest in one rename.
"""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from dealgraph.errors import DealGraphError
from dealgraph.ingest.keys import SEPARATOR
from dealgraph.ingest.tables import ORIGIN, PARTY_COLUMNS, SCHEMAS, Rows
from dealgraph.spreadsheet import as_csv
from dealgraph.storage import fingerprint, flush, read_json, write_json
from dealgraph.workspace import Workspace

# Raise it when the same ledger gives another graph than before, so that existing graphs are brought up to date.
DERIVATION = 3
# Raise it when the same text gives other spans than before, so that stored stories are tagged again.
TAGGING = 1


@dataclass(frozen=True)
class Source:
    name: str
    path: str
    part: str  # the member of a zip, the sheet of a workbook, or both
    kind: str
    layout: str
    checksum: str  # of the content and of the options that it was read with
    loaded_at: str
    read: int
    rejected: int
    tables: list[str]
    first: str | None  # the dates of its first and last facts
    last: str | None
    copies: list[str] = field(default_factory=list)  # other paths from which the same content was loaded
    tagging: int = 0  # for news: the `TAGGING` that its spans date from


@dataclass(frozen=True)
class Judgement:
    id: int
    action: str  # merge, split or correct
    keys: list[str]  # raw keys, so that it outlives any re-ingest; for `correct`, the acquirer's
    other_keys: list[str]
    summary: str
    made_at: str
    deal: dict[str, Any] | None = None  # for `correct`: which deal (`on`), and the new values


@dataclass(frozen=True)
class Ledger:
    folder: Path
    sources: Sequence[Source]
    judgements: Sequence[Judgement]

    @classmethod
    def open(cls, workspace: Workspace) -> "Ledger":
        _ = workspace.id
        manifest = read_json(workspace.ledger / "manifest.json", {"sources": [], "judgements": []})
        sources = [Source(**source) for source in manifest["sources"]]
        return cls(workspace.ledger, sources, [Judgement(**judgement) for judgement in manifest["judgements"]])

    def _manifest(self) -> dict[str, Any]:
        return {
            "sources": [asdict(source) for source in sorted(self.sources, key=lambda source: source.name)],
            "judgements": [asdict(judgement) for judgement in self.judgements],
        }

    @property
    def revision(self) -> str:
        return fingerprint(
            [
                DERIVATION,
                sorted((s.name, s.checksum, s.loaded_at, s.tagging) for s in self.sources),
                self._manifest()["judgements"],
            ]
        )

    def files(self, source: Source) -> Path:
        return self.folder / (f"{source.checksum}-{source.tagging}" if source.tagging else source.checksum)

    @property
    def untagged(self) -> list[Source]:
        return [source for source in self.sources if source.kind == "news" and source.tagging < TAGGING]

    @property
    def tagged_folders(self) -> list[Path]:
        return [self.files(source) for source in self.sources if source.tagging == TAGGING]

    def add(
        self, source: Source, rows: Rows, reports: Mapping[str, pl.DataFrame], others: Sequence[Source]
    ) -> "Ledger":
        """Commit a source, with the `others` that stay. `reports` are kept beside it as CSV."""
        folder = self.files(source)
        folder.mkdir(parents=True, exist_ok=True)
        for table in source.tables:
            rows[table].write_parquet(folder / f"{table}.parquet")
        for name, report in reports.items():
            if report.height:
                text = as_csv(["file", *report.columns], ((source.name, *row) for row in report.iter_rows()))
                (folder / f"{name}.csv").write_text(text, encoding="utf-8")
        for path in [*folder.iterdir(), folder]:
            flush(path)
        return self.commit(sources=[*others, source])

    def commit(self, **changes: Any) -> "Ledger":
        ledger = replace(self, **changes)
        write_json(self.folder / "manifest.json", ledger._manifest())
        kept = {ledger.files(source) for source in ledger.sources}
        for path in self.folder.iterdir():
            if path.is_dir() and path not in kept:
                shutil.rmtree(path)
        return ledger

    def scan(self, source: Source, table: str) -> pl.LazyFrame:
        """Articles of storage format 1 have a `body`, and lack the columns that came later."""
        path = self.files(source) / f"{table}.parquet"
        return pl.scan_parquet(
            path, glob=False, schema=SCHEMAS[table], missing_columns="insert", extra_columns="ignore"
        )

    def rows(self) -> Rows:
        """Each table over all sources, with `source` and `origin` (`source:row`), and with what the stories say."""
        from dealgraph.ingest.text.stories import with_stories

        sources = sorted(self.sources, key=lambda source: source.name)
        tags = {source.name: self.files(source) / "tags.parquet" for source in sources if source.tagging}
        try:
            rows = with_stories({table: self._whole(table, sources) for table in SCHEMAS}, tags)
            return {table: frame.with_columns(series="source") for table, frame in rows.items()}
        except (OSError, pl.exceptions.PolarsError) as error:
            raise DealGraphError(
                f"A file in {self.folder} is missing or damaged: {error}. `dealgraph status` lists the sources; "
                "forget the one concerned and load it again."
            ) from error

    def _whole(self, table: str, sources: Sequence[Source]) -> pl.DataFrame:
        scans = [SCHEMAS[table].to_frame().lazy().with_columns(source=pl.lit(""))]
        for source in (source for source in sources if table in source.tables):
            scan = self.scan(source, table)
            scans.append(scan.with_columns(_scoped(table, source.name), source=pl.lit(source.name)))
        origin = pl.coalesce(pl.format("{}/{}:1", "source", "file"), ORIGIN) if table == "articles" else ORIGIN
        return pl.concat(scans).with_columns(origin=origin).collect()


def _scoped(table: str, source: str) -> list[pl.Expr]:
    """A user's own ids, and article ids with no publisher, mean something only within their file."""

    def key(raw: pl.Expr) -> pl.Expr:
        return pl.when(raw.str.starts_with("id:")).then(raw + SEPARATOR + source).otherwise(raw)

    columns = [
        pl.col(name).list.eval(key(pl.element())) if SCHEMAS[table][name] == pl.List else key(pl.col(name))
        for name in PARTY_COLUMNS.get(table, ["key"] if table == "parties" else [])
    ]
    if table == "parties":
        columns.append(pl.col("export").replace({"id": source}))
    if "article" in SCHEMAS[table]:
        article = pl.col("article")
        columns.append(pl.when(article.str.starts_with("#")).then(source + article).otherwise(article).alias("article"))
    return columns
