"""This module stores a news source's texts, spans and reports, by the digest of the text. Each is tagged once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path

import polars as pl

from dealgraph.ingest.text import name_model, spacy_model
from dealgraph.ingest.text.events.ledger_rows import STORED_REPORT
from dealgraph.ingest.text.text_buffer import TEXTS_SCHEMA
from dealgraph.runtime import parallel, progress

BATCH_CHARACTERS = 200_000
_BATCH_ROWS = 500
_SPAN_FIELDS = {"start": pl.Int32(), "end": pl.Int32(), "sentence": pl.Int32()} | dict.fromkeys(
    ("name", "ticker", "evidence", "core"), pl.String()
)
TAGS_SCHEMA = pl.Schema(
    {
        "digest": pl.String(),
        "words": pl.String(),
        "spans": pl.List(pl.Struct(_SPAN_FIELDS)),
        "reports": pl.List(STORED_REPORT),
    }
)


def write_stories(
    folder: Path, digests: pl.Series, texts: Iterable[pl.DataFrame], tagged_folders: Sequence[Path], model: str
) -> int:
    """Store those of `texts` that are among `digests`, with their spans, and return how many had to be tagged.

    Spans that are already stored in one of `tagged_folders` are copied from there. `model` judges the other names.
    """
    with _parquet_writer(folder / "texts.parquet", TEXTS_SCHEMA) as append:
        for frame in _take_wanted(texts, set(digests)):
            append(frame)
    untagged = set(digests)
    with _parquet_writer(folder / "tags.parquet", TAGS_SCHEMA) as append:
        tag_files = (other / "tags.parquet" for other in tagged_folders)
        useful_files = (path for path in tag_files if untagged and not untagged.isdisjoint(stored_digests(path)))
        for frame in _take_wanted(chain.from_iterable(map(read_batches, useful_files)), untagged):
            append(frame)
        untagged_count = len(untagged)
        if untagged:
            spacy_model.require()
            with progress.step("Finding companies and events in stories", untagged_count) as advance:
                for frame in tag_in_parallel(_take_wanted(read_batches(folder / "texts.parquet"), untagged), model):
                    append(frame)
                    advance(frame.height)
    return untagged_count


def tag_in_parallel(texts: Iterable[pl.DataFrame], model: str | None = None) -> Iterator[pl.DataFrame]:
    """Tag frames of `TEXTS_SCHEMA` on all cores, and yield frames of `TAGS_SCHEMA`."""
    from dealgraph.ingest.text import batch_tagging  # Only a load that has new stories pays for compiling its patterns.

    model = model or name_model.usable()  # One download serves all workers.
    tag_batch = partial(batch_tagging.tag_batch, model=model)
    for rows in parallel.map_batches(tag_batch, _batches_by_length(texts)):
        yield pl.DataFrame(rows, TAGS_SCHEMA, orient="row")


def _batches_by_length(texts: Iterable[pl.DataFrame]) -> Iterator[list[tuple[str, str]]]:
    """Yield the digests and texts in batches of about `BATCH_CHARACTERS`."""
    batch = []
    characters = 0
    for frame in texts:
        for digest, title, body in frame.iter_rows():
            batch.append((digest, f"{title}\n{body}"))
            characters += len(title) + len(body)
            if characters >= BATCH_CHARACTERS:
                yield batch
                batch = []
                characters = 0
    if batch:
        yield batch


def stored_digests(path: Path) -> pl.Series:
    """Return the digests of the stories in a file of texts or tags."""
    return pl.read_parquet(path, columns=["digest"], glob=False)["digest"]


def _take_wanted(frames: Iterable[pl.DataFrame], wanted: set[str]) -> Iterator[pl.DataFrame]:
    """Yield the first row for each digest in `wanted`, and remove that digest from the set."""
    for frame in frames:
        is_wanted = []
        for digest in frame["digest"]:
            is_wanted.append(digest in wanted)
            wanted.discard(digest)
        if any(is_wanted):
            yield frame.filter(is_wanted)


def read_batches(path: Path) -> Iterator[pl.DataFrame]:
    """Read a Parquet file a few hundred rows at a time."""
    import pyarrow.parquet  # It is slow to import, and only news needs it.

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        for batch in file.iter_batches(_BATCH_ROWS, use_threads=False):
            yield pl.DataFrame(batch)


@contextmanager
def _parquet_writer(path: Path, schema: pl.Schema) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Open a Parquet file, and give a function that appends a frame to it."""
    import pyarrow.parquet  # It is slow to import, and only news needs it.

    with pyarrow.parquet.ParquetWriter(path, schema.to_frame().to_arrow().schema, compression="zstd") as writer:
        yield lambda frame: writer.write_table(frame.to_arrow())
