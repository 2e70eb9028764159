"""Adds to the ledger's rows what their stories say: one copy of each story, its words and its mentions."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from dealgraph.ingest.tables import Rows
from dealgraph.ingest.text import linking, repeats


def with_stories(rows: Rows, tags: Mapping[str, Path]) -> Rows:
    """`tags` has each news source's file of spans. Articles gain `story` and `words`."""
    articles = repeats.with_story(rows["articles"])
    if not tags:
        return rows | {"articles": articles.with_columns(words=pl.lit(None, pl.String))}
    chosen = _chosen(articles, tags)
    added = linking.as_rows(linking.link(rows, spans(chosen, tags)))
    articles = articles.join(chosen.select("story", "words"), on="story", how="left", maintain_order="left")
    return rows | {table: pl.concat([rows[table], frame]) for table, frame in added.items()} | {"articles": articles}


def _scan(tags: Mapping[str, Path]) -> pl.LazyFrame:
    return pl.concat(pl.scan_parquet(path, glob=False).with_columns(source=pl.lit(name)) for name, path in tags.items())


def _chosen(articles: pl.DataFrame, tags: Mapping[str, Path]) -> pl.DataFrame:
    """The copy that speaks for each story: the earliest, as later ones may be rewritten, and of those the fullest."""
    sizes = _scan(tags).select("source", "digest", "words", size=pl.col("spans").list.len()).collect(engine="streaming")
    copies = articles.join(sizes, on=["source", "digest"]).sort(
        "date", -pl.col("size").cast(pl.Int64), "digest", "origin"
    )
    return copies.unique("story", keep="first")


def spans(chosen: pl.DataFrame, tags: Mapping[str, Path]) -> pl.LazyFrame:
    copies = chosen.lazy().select("source", "digest", "row", "article", "story", "date")
    found = _scan(tags).drop("words").join(copies, on=["source", "digest"]).drop("digest")
    return found.explode("spans").drop_nulls("spans").unnest("spans")
