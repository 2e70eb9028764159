"""Stories, and the companies that they name."""

import polars as pl

from dealgraph.graph.schema import ARTICLE, MENTIONS, Tables
from dealgraph.ingest.facts.merging import first_known, origins, with_id
from dealgraph.ingest.identity.companies import Identity
from dealgraph.ingest.tables import Rows


def derive(rows: Rows, identity: Identity) -> Tables:
    """The copies of a story come in order of date: see `text.repeats`."""
    stated = with_id(rows["articles"], "story")
    articles = stated.group_by("id").agg(
        *map(first_known, ("title", "url", "publisher", "words")), origins(), published=pl.col("date").first()
    )
    named = identity.resolve(rows["mentions"], "company").join(stated.select("article", "id").unique(), on="article")
    pair = ["id", "company"]
    # Spellings within one file add up; two files count the same mentions.
    by_copy = named.group_by(*pair, "source", "article").agg(pl.col("count").sum(), "sentence")
    mentions = by_copy.group_by(start="id", end="company").agg(
        pl.col("count").max(), sentences=pl.col("sentence").explode().drop_nulls().unique().sort()
    )
    return {ARTICLE: articles, MENTIONS: mentions}
