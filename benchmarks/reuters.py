"""Reuters-21578 without the publisher's marks on companies, and where those stood."""

import lzma
import re

import polars as pl
from measuring import DATA

from dealgraph.ingest.text import cleaning, english

_MARK = re.compile(r"( ?)<([^<>\n]{1,100})>")
_TICKER = re.compile(r"[A-Z0-9]{1,7}[a-z]{0,2}([./-][A-Za-z]{1,3})*\.?|\w{1,5}\.\w{1,2}|[A-Z]{2,5} [A-Z]{1,2}")


def unmarked(text):
    """The text, and for each mark: whether it was a ticker, and the stretch of the name.

    A `<Name>` loses its brackets. A `<TICKER>` goes, and its stretch is the last letter of the word before it.
    """
    plain, marks, done = "", [], 0
    for mark in _MARK.finditer(text):
        plain += text[done : mark.start()]
        done = mark.end()
        if _TICKER.fullmatch(mark[2].strip()):
            end = len(re.sub(r"('[sS]?|[.,)\"])+$", "", plain))
            marks.append((True, end - 1, end))
            plain += " " * text[done : done + 1].isalnum()
        else:
            plain += mark[1]
            marks.append((False, len(plain), len(plain) + len(mark[2].strip())))
            plain += mark[2].strip()
    return plain + text[done:], marks


def stories():
    """`id`, `date`, `title`, `body` and `marks`. Offsets count from the title, with a line end before the body."""
    with lzma.open(DATA / "news/reuters-21578.csv.xz") as file:
        table = pl.read_csv(file.read(), infer_schema=False).fill_null("")
    rows = []
    for id_, day, title, body in table.select("id", "date", "title", "body").iter_rows():
        text, marks = unmarked(f"{cleaning.headline(title)}\n{cleaning.plain(body)}")
        title, _, body = text.partition("\n")
        rows.append({"id": int(id_), "date": day, "title": title, "body": body, "marks": marks})
    return rows


def plain_ner(texts):
    """The peer: every organisation that the same model finds, with its other components left out as ours are."""
    documents = english.recogniser().pipe(texts, batch_size=64)
    return [[(each.start_char, each.end_char) for each in doc.ents if each.label_ == "ORG"] for doc in documents]


def table(rows):
    return pl.DataFrame({name: [row[name] for row in rows] for name in ("id", "date", "title", "body")})
