"""RSS and Atom feeds."""

import io
import re
import time
from collections.abc import Iterator

import polars as pl

from dealgraph.errors import InputError
from dealgraph.ingest.documents import Document
from dealgraph.ingest.layouts.layout import Layout
from dealgraph.ingest.sheet import Chunk

LAYOUT = Layout("RSS or Atom", "news")
_FIELDS = ("id", "date", "title", "body", "url", "publisher")


def recognises(head: bytes) -> bool:
    return head.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<") and bool(re.search(rb"<(rss|feed|rdf:RDF)\b", head))


def read(document: Document) -> Iterator[Chunk]:
    import feedparser

    content = document.whole()
    if b"<!ENTITY" in content:
        raise InputError("it declares XML entities, which are never expanded.")
    feed = feedparser.parse(io.BytesIO(content))  # given bytes or text, it would open them as a path
    rows = []
    for row, entry in enumerate(feed.entries, 1):
        stated = dict(entry)
        when = stated.get("published_parsed") or stated.get("updated_parsed")
        body = stated["content"][0]["value"] if stated.get("content") else stated.get("summary")
        day = when and time.strftime("%Y-%m-%d", when)
        values = (stated.get("id"), day, stated.get("title"), body, stated.get("link"), feed.feed.get("link"))
        rows.append((row, *(value or None for value in values)))
    yield Chunk(pl.DataFrame(rows, {"row": pl.Int64} | dict.fromkeys(_FIELDS, pl.String), orient="row"))
