"""A feed or a folder of stories is a source that only grows. What drops out of them stays loaded."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

import polars as pl

from dealgraph.ingest.formats import single_stories
from dealgraph.ingest.ledger.manifest import READER_VERSION, Ledger, Source
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.reader import ParsedTable
from dealgraph.ingest.text import story_store
from dealgraph.workspace.atomic_files import fingerprint, read_json_or_default, write_json


def merge_stories(ledger: Ledger, old: Source, parsed: ParsedTable) -> tuple[ParsedTable, bool] | None:
    """Return `parsed` with the stories loaded before, and whether all of those are still there; None if it adds none.

    The story of a file that has changed gives way to the new one.
    """
    before = ledger.scan(old, "articles").collect()
    key = ["article", "digest", "file"]
    if before["file"].is_not_null().any():  # a feed, which has no files, may move an entry's date when it is touched
        key.append("date")
    new = parsed.rows["articles"].join(before, on=key, how="anti", nulls_equal=True, maintain_order="left")
    if new.is_empty():
        return None
    new = new.with_columns(row=pl.int_range(1, pl.len() + 1) + before["row"].max())
    still_there = before.join(new, on="file", how="anti", maintain_order="left")
    merged = _with_articles(with_stored_texts(ledger, old, parsed), pl.concat([still_there, new]))
    note = f"{new.height:,} of its stories are new or changed."
    return replace(merged, notes=[*parsed.notes, note]), still_there.height == before.height


def stories_without(ledger: Ledger, old: Source, file: str) -> ParsedTable | None:
    """Return a folder's stories but for that of one file, or None if it has none from that file."""
    articles = ledger.scan(old, "articles").collect()
    others = articles.filter(pl.col("file") != file)
    if others.height == articles.height:
        return None
    no_rows = pl.DataFrame()
    parsed = ParsedTable(single_stories.LAYOUT, {}, {"articles": others}, others.height, no_rows, no_rows, [])
    return with_stored_texts(ledger, old, parsed)


def recover_stories(ledger: Ledger, old: Source, parsed: ParsedTable) -> ParsedTable:
    """Return the stories of a damaged source, from what is left of it and from `parsed`."""
    if ledger.is_intact(old, "articles.parquet"):
        return _with_articles(parsed, ledger.scan(old, "articles").collect())
    # The texts or the tags tell which stories it had. Some may since have dropped out of the feed or the folder.
    intact_file = next((name for name in ("tags.parquet", "texts.parquet") if ledger.is_intact(old, name)), None)
    if intact_file:
        digests = story_store.stored_digests(ledger.version_folder(old) / intact_file)
        has_them_all = digests.is_in(parsed.rows["articles"]["digest"].implode()).all()
    else:
        has_them_all = checksum(old.path, parsed) == old.checksum
    if not has_them_all:
        ledger.require_intact()
    return parsed


def with_stored_texts(ledger: Ledger, old: Source, parsed: ParsedTable) -> ParsedTable:
    """Add the texts that a source has stored, since its feed or folder may no longer have them."""
    if not (old.tagging and ledger.is_intact(old, "texts.parquet")):
        return parsed
    return replace(
        parsed, texts=chain(parsed.texts, story_store.read_batches(ledger.version_folder(old) / "texts.parquet"))
    )


def _with_articles(parsed: ParsedTable, articles: pl.DataFrame) -> ParsedTable:
    return replace(parsed, rows={"articles": articles}, rows_read=articles.height + parsed.rejects.height)


def checksum(location: str, parsed: ParsedTable) -> str:
    """Return the checksum of a growing source, which has no one file to take it from."""
    stories = parsed.rows["articles"].select("row", "article", "date", "digest", "file", "url", "publisher")
    return fingerprint([location, stories.write_csv()])


def file_signature(path: Path) -> str:
    """Return a text that changes whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class SignatureCache:
    """This keeps the signatures of a source's files, or its URL's HTTP validators, as of the last load.

    They show without a read that nothing has changed. Losing them costs only time.
    """

    def __init__(self, ledger: Ledger, location: str, options: ReadOptions) -> None:
        self._file = ledger.workspace.cache / f"marks-{fingerprint(location)}.json"
        self._ledger = ledger
        self._options = options.checksum_fields() | {"reader": READER_VERSION}

    def read(self, sources: Sequence[Source]) -> dict[str, str]:
        """Return the signatures, unless they are those of other versions, other options or an older reader."""
        if not sources or any(map(self._ledger.damaged_files, sources)):
            return {}
        stored = read_json_or_default(self._file, {})
        return stored["marks"] if stored.get("of") == self._key(sources) else {}

    def write(self, sources: Sequence[Source], signatures: dict[str, str]) -> None:
        if sources and signatures != self.read(sources):
            write_json(self._file, {"of": self._key(sources), "marks": signatures})

    def _key(self, sources: Sequence[Source]) -> str:
        return fingerprint([*sorted(source.checksum for source in sources), self._options])

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)
