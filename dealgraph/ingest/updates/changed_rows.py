"""This module reads the sources that have changed, and finds the rows in which they differ from the kept ones."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial

import polars as pl

from dealgraph.ingest.facts.ledger_rows import unreadable_files_as_damage, with_whole_file_columns
from dealgraph.ingest.identity import ties
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.ledger.table_schemas import SCHEMAS, LedgerTables
from dealgraph.ingest.text import deduplication, story_rows
from dealgraph.ingest.updates.derivation_state import DerivationState
from dealgraph.ingest.updates.relinking import Linkage
from dealgraph.ingest.updates.row_store import RowStore


def update_rows(ledger: Ledger, state: DerivationState, linkage: Linkage) -> LedgerTables:
    """Make the state's rows those of `read_ledger_rows`. Return the rows that this removes or adds, by table."""
    series = {name for name, _ in state.series.items() ^ ledger.series_revisions.items()}
    if series:
        # Whom a story names depends on the names in all other sources, so the stored spans are always linked again.
        series.update(source.name for source in ledger.sources if any(v.tagging for v in source.versions))
    rows, series = _read_with_story_ids(ledger, state.rows, series)
    rows_about = partial(_rows_about, state.rows, linkage, rows, series)
    with unreadable_files_as_damage(ledger):
        rows = with_whole_file_columns(story_rows.with_story_rows(rows, ledger.tag_files, rows_about))
    return {table: state.rows.replace(table, series, rows[table]) for table in SCHEMAS}


def _read_with_story_ids(ledger: Ledger, store: RowStore, series: set[str]) -> tuple[LedgerTables, set[str]]:
    """Read these series, and any other in which an article now belongs to another story. Return rows and series."""
    sources = [source for source in ledger.sources if source.name in series]
    replace(ledger, sources=sources).require_intact()
    with unreadable_files_as_damage(ledger):
        rows = ledger.read_tables(sources)
    replaced = (old.select(rows["articles"].columns) for old in store.of_series("articles", series))
    copies = _copies_in_other_series(store, series, pl.concat([rows["articles"], *replaced]))
    articles = pl.concat([rows["articles"], copies.rename({"story": "old_story"})], how="diagonal")
    articles = deduplication.with_story_ids(articles)
    if moved := set(articles.filter(pl.col("story") != pl.col("old_story"))["series"]):
        return _read_with_story_ids(ledger, store, series | moved)
    return rows | {"articles": articles.filter(pl.col("old_story").is_null()).drop("old_story")}, series


def _copies_in_other_series(store: RowStore, series: Collection[str], articles: pl.DataFrame) -> pl.DataFrame:
    """Return the kept articles that a chain of shared ids, URLs or wordings connects with these."""
    if articles.is_empty():
        return articles.with_columns(story=pl.lit(None, pl.String))
    others = store.scan("articles").filter(~pl.col("series").is_in(list(series))).select(*articles.columns, "story")
    copies = others.clear().collect()
    while True:
        reached = pl.concat([articles, copies.drop("story")])
        links = (pl.col("article"), deduplication.bare_url(), pl.col("wording"))
        is_copy = [link.is_in(reached.select(link.drop_nulls()).to_series().implode()) for link in links]
        found_before = copies.height
        copies = others.filter(pl.any_horizontal(is_copy)).collect()
        if copies.height == found_before:
            return copies


def _rows_about(
    store: RowStore, linkage: Linkage, fresh: LedgerTables, series: Collection[str], names: pl.Series
) -> LedgerTables:
    """Return the files' rows about the parties that may bear one of these names. `fresh` replaces the `series`."""
    tokens = names.to_frame("name").select(ties.token(pl.col("name"))).to_series()
    holders = linkage.ties.filter("claims", pl.col("token").is_in(tokens.implode()))["holder"]
    # Stories are linked by a name as it is written, while its ties are those of the name with its encoding repaired.
    may_bear_name = pl.col("key").hash().is_in(holders.implode()) | pl.col("name").str.contains(r"[^\x00-\x7f]")
    keys = store.scan("parties").filter(may_bear_name).select("key").collect()["key"]
    kept = store.naming(pl.concat([keys, fresh["parties"]["key"]]))
    is_replaced = pl.col("series").is_in(list(series))
    return {
        table: pl.concat([rows.filter(~is_replaced).select(fresh[table].columns), fresh[table]])
        for table, rows in kept.items()
    }
