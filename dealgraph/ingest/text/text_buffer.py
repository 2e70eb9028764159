"""This module keeps a source's texts on disk while its other columns are tidied, so that memory does not grow."""

import tempfile
import weakref
from collections.abc import Iterable, Iterator

import polars as pl

from dealgraph.ingest import limits
from dealgraph.ingest.files.unparsed_rows import BLANK_TEXT, UnparsedRows
from dealgraph.ingest.text import cleaning, deduplication

TEXTS_SCHEMA = pl.Schema({"digest": pl.String, "title": pl.String, "body": pl.String})


class StoryTextBuffer:
    """This keeps the cleaned texts of one source in a temporary file. Iterate over it for frames of `TEXTS_SCHEMA`."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._frame_sizes: list[int] = []

    def store(self, parts: Iterable[UnparsedRows]) -> UnparsedRows:
        """Store the texts, and return the stories as one batch with `digest` and `wording` in place of `body`."""
        return UnparsedRows(pl.concat([self._store_texts(part.frame) for part in parts], rechunk=True))

    def _store_texts(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Clean and store one frame's texts. A row whose text is too long gets a `problem`, and is not stored."""
        absent = (name for name in ("title", "body", "problem") if name not in frame.columns)
        frame = frame.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
        length = pl.max_horizontal(pl.col("title", "body").str.len_chars())
        limit = limits.ARTICLE_CHARACTERS
        too_long = pl.format(f"the article has {{}} characters, and the limit is {limit:,}", length)
        frame = frame.with_columns(problem=pl.coalesce("problem", pl.when(length > limit).then(too_long)))
        is_valid = pl.col("problem").is_null()
        raw_texts = frame.select(
            pl.when(is_valid & ~pl.col(name).str.contains(BLANK_TEXT)).then(name).fill_null("")
            for name in ("title", "body")
        )
        rows: list[tuple[str | None, ...]] = []
        for raw_title, raw_body in raw_texts.iter_rows():
            title = cleaning.clean_title(raw_title)
            body = cleaning.to_plain_text(raw_body)
            if title or body:
                rows.append(
                    (deduplication.exact_digest(title, body), deduplication.wording_digest(title, body), title, body)
                )
            else:
                rows.append((None, None, title, body))
        texts = pl.DataFrame(rows, dict.fromkeys(("digest", "wording", "title", "body"), pl.String), orient="row")
        start = self._file.tell()
        self._file.write(texts.select(*TEXTS_SCHEMA).drop_nulls().write_ipc(None, compression="lz4").getvalue())
        self._frame_sizes.append(self._file.tell() - start)
        return frame.drop("body").with_columns(texts["digest"], texts["wording"], texts["title"].replace("", None))

    def __iter__(self) -> Iterator[pl.DataFrame]:
        self._file.seek(0)
        for size in self._frame_sizes:
            yield pl.read_ipc(self._file.read(size))
