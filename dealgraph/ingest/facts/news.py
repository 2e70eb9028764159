"""This module merges the copies of each story, and counts the companies that it names."""

import polars as pl

from dealgraph.graph.schema import ARTICLE, MENTIONS, GraphTables
from dealgraph.ingest.facts.merge_expressions import first_known, origins, with_id
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.ledger.table_schemas import LedgerTables


def news_tables(rows: LedgerTables, keys: CompanyKeys) -> GraphTables:
    """Return an article for each story, dated by its first copy, and the story's mentions of companies."""
    stated = with_id(rows["articles"], "story").sort("date", maintain_order=True)
    articles = stated.group_by("id").agg(
        *map(first_known, ("title", "url", "publisher", "words")), origins(), published=pl.col("date").first()
    )
    named = keys.replace_keys(rows["mentions"], "company").join(stated.select("article", "id").unique(), on="article")
    pair = ["id", "company"]
    # A later copy may be rewritten, so only the first that names a company counts its mentions.
    named = named.filter(pl.col("date") == pl.col("date").min().over(pair))
    # Spellings within one file add up; two files count the same mentions.
    by_copy = named.group_by(*pair, "series", "article").agg(pl.col("count").sum(), "sentence", pl.col("date").first())
    mentions = by_copy.group_by(start="id", end="company").agg(
        pl.col("count", "date").max(), sentences=pl.col("sentence").explode().drop_nulls().unique().sort()
    )
    mentions = mentions.join(articles.select("published", start="id"), on="start")
    known = pl.when(pl.col("date") > pl.col("published")).then("date")
    return {ARTICLE: articles, MENTIONS: mentions.select("start", "end", "count", "sentences", known=known)}
