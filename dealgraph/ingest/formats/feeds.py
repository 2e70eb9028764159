"""This module reads the entries of RSS and Atom feeds as news stories."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.files.input_files import InputFile, refuse_xml_entities
from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.files.urls import is_url, stored_location

LAYOUT = Layout("RSS or Atom", "news", growing=True)
_FIELDS = ("id", "date", "title", "body", "url", "publisher")


def recognises(head: bytes) -> bool:
    """Return whether a file's root element is that of a feed."""
    markup = re.sub(rb"(?s)\0|<!--.*?(-->|$)", b"", head)  # Without its zero bytes, UTF-16 matches too.
    root = re.match(rb"(?s)[\xef\xbb\xbf\xfe\xff\s]*+(?=<).*?<([A-Za-z][\w:]*)", markup)
    return root is not None and root[1] in (b"rss", b"feed", b"atom:feed", b"rdf:RDF")


def is_empty(file: InputFile) -> bool:
    """Return whether a short feed is whole and has no entries, as a wire's may be on a quiet day."""
    is_closed = re.search(rb"</(?:rss|(?:atom:)?feed|rdf:RDF)>\s*$", file.head)
    return bool(is_closed) and not re.search(rb"<(?:item|(?:atom:)?entry)[\s>]", file.head)


def _day_in_utc(text: str) -> str:
    """Return the day in UTC of an Atom or RSS timestamp. Other text is left to be read, or rejected, as in a table."""
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            moment = parse(text.upper())
            return str((moment.astimezone(UTC) if moment.tzinfo else moment).date())
    return text


def read(file: InputFile, undated: str | None = None) -> Iterator[UnparsedRows]:
    """Yield the entries as one batch. `undated` is the day for those that state none."""
    import feedparser  # It is slow to import, and only feeds need it.

    content = file.read_bytes()
    refuse_xml_entities(content)
    # Given bytes or text, it would open them as a path. Its sanitiser would drop `<ARV.N>`, and no markup is kept.
    feed = feedparser.parse(io.BytesIO(content), sanitize_html=False, resolve_relative_uris=False)
    publisher = stored_location(feed.feed.get("link") or "")  # A feed may give its own URL, with the reader's key.
    rows = []
    for row, entry in enumerate(map(dict, feed.entries), 1):
        # feedparser's own reading makes 1 January of `2016/6/29`, and March of `31 Feb`.
        timestamp = entry.get("published") or entry.get("updated")
        day = _day_in_utc(timestamp) if timestamp else undated
        body = entry["content"][0]["value"] if entry.get("content") else entry.get("summary")
        url = entry.get("link") if is_url(entry.get("link")) else None  # The link may be a bare id.
        values = (entry.get("id"), day, entry.get("title"), body, url, publisher)
        rows.append({"row": row} | {field: value or None for field, value in zip(_FIELDS, values, strict=True)})
    yield UnparsedRows.from_rows(rows, _FIELDS)
