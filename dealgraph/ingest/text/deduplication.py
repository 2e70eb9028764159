"""This module finds the rows of `articles` that are copies of one story."""

import hashlib
import re

import polars as pl

# A shorter body, such as a notice of a dividend, may stand under many headlines, and may come again next quarter.
_MIN_UNIQUE_BODY_CHARACTERS = 400
_SHORT_TEXT_MARK = "~"
_SHORT_TEXT_REPEAT_DAYS = 30
_TRACKING_PARAMETER = r"(?i)\b(utm_\w+|fbclid|gclid|cmp|ref|ncid|ocid)=[^&#]*&?"


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def exact_digest(title: str, body: str) -> str:
    """Return a digest that is equal only for the very same text, whose spans are the same."""
    return _hash(f"{title}\n{body}")


def wording_digest(title: str, body: str) -> str:
    """Return a digest that ignores case, spacing and punctuation. It ignores the title of a long body too."""
    if len(body) >= _MIN_UNIQUE_BODY_CHARACTERS:
        return _hash(re.sub(r"\W+", "", body.casefold()))
    return _SHORT_TEXT_MARK + _hash(re.sub(r"\W+", "", (title + body).casefold()))


def article_url(url: pl.Expr) -> pl.Expr:
    """Return the URL, or null for a site's front page, to which some feeds link every story."""
    return pl.when(~url.str.contains(r"(?i)^(https?://)?[^/?#]*/?$")).then(url)


def bare_url() -> pl.Expr:
    """Return the part of an article's URL that its copies share."""
    url = article_url(pl.col("url")).str.replace(r"(?i)^https?://(www\.)?", "")
    return url.str.replace_all(_TRACKING_PARAMETER, "").str.replace(r"[/?&]+$", "")


def first_copies_first(articles: pl.DataFrame) -> pl.DataFrame:
    """Sort articles by date, and within a day in an order that no loading changes."""
    return articles.sort("date", "title", "url", "publisher", "article", "source", "row", nulls_last=True)


def with_story_ids(articles: pl.DataFrame) -> pl.DataFrame:
    """Add `story`, which is the URL or id of the first copy. Copies share an id, a URL or their wording."""
    articles = first_copies_first(articles)
    follows_gap = pl.col("date").diff().dt.total_days().over("wording") > _SHORT_TEXT_REPEAT_DAYS
    is_new_notice = (follows_gap & pl.col("wording").str.starts_with(_SHORT_TEXT_MARK)).fill_null(False)
    keys = articles.with_columns(is_new_notice=is_new_notice).select(
        "article",
        url=bare_url(),
        wording=pl.format("{} {}", "wording", pl.col("is_new_notice").cum_sum().over("wording")),
    )
    story_id = pl.coalesce(article_url(pl.col("url")).drop_nulls().first().over("article"), "article")
    return articles.with_columns(story=story_id.gather(_first_connected_rows(keys)))


def _first_connected_rows(keys: pl.DataFrame) -> pl.Series:
    """Return for each row the first row of its connected component. Rows with an equal value in a column connect."""
    rows = keys.with_row_index("first")
    while True:  # Every round but the last lowers some row's `first`, so this ends.
        before = rows["first"]
        for key in keys.columns:
            lowest = pl.when(pl.col(key).is_not_null()).then(pl.col("first").min().over(key)).otherwise("first")
            rows = rows.with_columns(first=lowest)
        # Following each row's pointer too joins a chain of copies in a few rounds.
        rows = rows.with_columns(pl.col("first").gather("first"))
        if rows["first"].equals(before):
            return before
