"""Sources that only grow: a feed, or a folder of stories. What drops out of them stays loaded."""

from dataclasses import asdict, replace
from pathlib import Path

import polars as pl

from dealgraph.ingest.ledger import Ledger, Source
from dealgraph.ingest.options import ReadOptions
from dealgraph.ingest.reader import Parsed
from dealgraph.storage import fingerprint, read_json, write_json


def merged(ledger: Ledger, old: Source, parsed: Parsed) -> Parsed | None:
    """`parsed` with the stories loaded before, or None if it adds none. A changed file replaces its story."""
    before, now = ledger.scan(old, "articles").collect(), parsed.rows["articles"]
    # A feed may move an entry's date whenever it is touched.
    key = ["article", "digest", "file", *["date"] * before["file"].is_not_null().any()]
    new = now.join(before, on=key, how="anti", nulls_equal=True, maintain_order="left")
    if new.is_empty():
        return None
    new = new.with_columns(row=pl.int_range(1, pl.len() + 1) + before["row"].max())
    articles = pl.concat([before.join(new, on="file", how="anti", maintain_order="left"), new])
    notes = [*parsed.notes, f"{new.height:,} of its stories are new or changed."]
    return replace(parsed, rows={"articles": articles}, read=articles.height + parsed.rejects.height, notes=notes)


def checksum(place: str, parsed: Parsed) -> str:
    stories = parsed.rows["articles"].select("row", "article", "date", "digest", "file", "url", "publisher")
    return fingerprint([place, stories.write_csv()])


def stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return "gone"
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


class Marks:
    """What tells, without reading them, that a source's files or feed have not changed. Losing it costs only time."""

    def __init__(self, ledger: Ledger, place: str, options: ReadOptions) -> None:
        self._file = ledger.folder.parent / "cache" / f"marks-{fingerprint(place)}.json"
        self._options = asdict(options)

    def read(self, source: Source | None) -> dict[str, str]:
        try:
            stored = read_json(self._file, {})
        except ValueError:
            return {}
        return stored["marks"] if source and stored.get("of") == fingerprint([source.checksum, self._options]) else {}

    def write(self, source: Source, marks: dict[str, str]) -> None:
        if marks != self.read(source):
            write_json(self._file, {"of": fingerprint([source.checksum, self._options]), "marks": marks})

    def delete(self) -> None:
        self._file.unlink(missing_ok=True)
