"""This module adds to the ledger's rows what the stories say: their keywords, mentions and reports."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path

import polars as pl

from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.ingest.text import entity_linking
from dealgraph.ingest.text.events.ledger_rows import report_rows
from dealgraph.ingest.text.story_store import TAGS_SCHEMA

_BATCH_STORIES = 2_000


def with_story_rows(
    rows: LedgerTables, tag_files: Mapping[str, Path], rows_about: Callable[[pl.Series], LedgerTables]
) -> LedgerTables:
    """Add `words` to the articles, and add the parties, mentions and reports of each source's tags.

    `rows` must have all tagged sources, with their articles' `story`. `rows_about` takes the cores and symbols that
    the stories use, and returns at least the files' rows that name a party with such a name or ticker.
    """
    articles = rows["articles"]
    if articles["digest"].is_null().all():
        return rows | {"articles": articles.with_columns(words=pl.lit(None, pl.String))}
    copies = _canonical_copies(articles, tag_files)
    ticker_owners = [pl.DataFrame(schema=dict.fromkeys(("story", "name", "owner"), pl.String))]
    linked_spans = entity_linking.link_spans(rows_about, partial(_read_spans, copies, tag_files))
    added = entity_linking.to_ledger_rows(_collecting_owners(linked_spans, ticker_owners))
    owners = pl.concat(ticker_owners).group_by("story", "name").min()
    reported = report_rows(copies, owners, added["parties"])
    added |= reported | {"parties": pl.concat([added["parties"], reported["parties"]])}
    words = copies.select("source", "story", "words")
    articles = articles.join(words, on=["source", "story"], how="left", maintain_order="left")
    series = articles.select("source", "series").unique()
    for table, frame in added.items():
        added[table] = pl.concat(
            [rows[table], frame.join(series, on="source", maintain_order="left").select(rows[table].columns)]
        )
    return rows | added | {"articles": articles}


def _collecting_owners(batches: Iterable[pl.DataFrame], owners: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Yield the batches of linked spans, and add to `owners` the companies that their tickers stand for."""
    for spans in batches:
        owners.append(spans.select("story", "name", "owner").drop_nulls().unique())
        yield spans


def _canonical_copies(articles: pl.DataFrame, tag_files: Mapping[str, Path]) -> pl.DataFrame:
    """Return one copy of each story: the earliest, as later ones may be rewritten, and then the one with most spans."""
    span_count = pl.col("spans").list.len().cast(pl.Int64)
    tags = pl.concat(
        # Tags that older rules made have no reports.
        pl.scan_parquet(path, glob=False, schema=TAGS_SCHEMA, missing_columns="insert")
        .with_row_index("tag_row")
        .select("tag_row", "digest", "words", "reports", span_count=span_count, source=pl.lit(source))
        for source, path in tag_files.items()
    ).collect(engine="streaming")
    copies = articles.select("source", "digest", "row", "origin", "article", "story", "date")
    copies = copies.join(tags, on=["source", "digest"])
    ranked = copies.sort("date", -pl.col("span_count"), "digest", "source", "row")
    return ranked.unique("story", keep="first").drop("span_count")


def _read_spans(copies: pl.DataFrame, tag_files: Mapping[str, Path]) -> Iterator[pl.DataFrame]:
    """Yield a row for each stored span of these copies, in batches of whole stories."""
    by_source = copies.drop("words", "reports", "origin").partition_by("source", as_dict=True)
    for (source,), source_copies in sorted(by_source.items()):
        stored = pl.scan_parquet(tag_files[str(source)], glob=False).select("digest", "spans")
        for batch in source_copies.sort("tag_row").iter_slices(_BATCH_STORIES):
            first, last = batch["tag_row"][0], batch["tag_row"][-1]
            tagged = batch.join(stored.slice(first, last - first + 1).collect(), on="digest")
            yield tagged.drop("digest", "tag_row").explode("spans").drop_nulls("spans").unnest("spans")
