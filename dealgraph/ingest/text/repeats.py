"""Which rows of `articles` are one story."""

import hashlib
import re

import polars as pl

# A shorter body, such as a notice of a dividend, may stand under many headlines, and may come again next quarter.
TELLING_CHARACTERS = 400
RESENT_WITHIN_DAYS = 30
_TRACKING = r"(?i)\b(utm_\w+|fbclid|gclid|cmp|ref|ncid|ocid)=[^&#]*&?"


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=12).hexdigest()


def digest(title: str, body: str) -> str:
    """Equal for the very same text, whose spans are the same."""
    return _hash(f"{title}\n{body}")


def wording(title: str, body: str) -> str:
    """Equal for texts that differ only in case, spacing and punctuation. That of a short text starts with `~`."""
    if len(body) >= TELLING_CHARACTERS:
        return _hash(re.sub(r"\W+", "", body.casefold()))
    return "~" + _hash(re.sub(r"\W+", "", (title + body).casefold()))


def own_address(url: pl.Expr) -> pl.Expr:
    """Null for a site's front page, to which some feeds link every story."""
    return pl.when(~url.str.contains(r"(?i)^(https?://)?[^/?#]*/?$")).then(url)


def with_story(articles: pl.DataFrame) -> pl.DataFrame:
    """Adds `story`, the address or id of the first copy. Copies share an id, an address or their wording."""
    stated = articles.sort("date", "title", "url", "publisher", "article", "source", "row", nulls_last=True)
    url = own_address(pl.col("url"))
    address = url.str.replace(r"(?i)^https?://(www\.)?", "").str.replace_all(_TRACKING, "")
    gap = pl.col("date").diff().dt.total_days().over("wording") > RESENT_WITHIN_DAYS
    again = (gap & pl.col("wording").str.starts_with("~")).fill_null(False)
    keys = stated.with_columns(again=again).select(
        "article",
        address=address.str.replace(r"[/?&]+$", ""),
        wording=pl.format("{} {}", "wording", pl.col("again").cum_sum().over("wording")),
    )
    keys = keys.with_row_index("first")
    while True:
        before = keys["first"]
        for key in ("article", "address", "wording"):
            shared = pl.when(pl.col(key).is_not_null()).then(pl.col("first").min().over(key)).otherwise("first")
            keys = keys.with_columns(first=shared)
        # Following each row's pointer too joins a chain of copies in a few rounds.
        keys = keys.with_columns(pl.col("first").gather("first"))
        if keys["first"].equals(before):
            name = pl.coalesce(url.drop_nulls().first().over("article"), "article")
            return stated.with_columns(story=name.gather(keys["first"]))
