"""These are the columns of the ledger's tables. A column that a stored file lacks is read as null.

Each row keeps its `row` in the file, and names parties by raw key: see `party_keys`.
The text of news is kept beside these tables, by `ingest.text`.
"""

from collections.abc import Callable, Mapping
from typing import TypeVar

import polars as pl

from dealgraph.graph.schema import DATE, FLAG, INTEGER, NUMBER, TEXT, TEXTS

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
_DATED = {"date": DATE, "precision": TEXT}

_COLUMNS: dict[str, dict[str, pl.DataType]] = {
    # This is what a source says about each party that it names.
    "parties": {
        "key": TEXT,
        "export": TEXT,  # within one export, different ids are different companies
        "link": TEXT,  # a key of another scheme for the same company
        "name": TEXT,
        "aliases": TEXTS,
        "former_names": TEXTS,
        "renamed": DATE,
        "tickers": TEXTS,
        "categories": TEXTS,
        "country": TEXT,
        "region": TEXT,
        "founded": DATE,
        "website": TEXT,
        "status": TEXT,
        "description": TEXT,
        "short_description": TEXT,
        "tags": TEXTS,
        "employees": INTEGER,
        "ipo_date": DATE,
        "listed": FLAG,  # from a table of companies, not named in passing
        "tentative": FLAG,  # perhaps no company at all: tagged by a machine, or named like a person
    },
    "deals": {
        "acquirer": TEXT,
        "target": TEXT,
        **_DATED,
        "price": NUMBER,
        "currency": TEXT,
        "stake": NUMBER,
        "buyer_count": INTEGER,  # set on each buyer's row where several bought together, at one price for all
        "seller": TEXT,  # a name, not a key
        "description": TEXT,
        "enterprise_value": NUMBER,  # this and the next two are in `currency`
        "target_revenue": NUMBER,
        "target_ebitda": NUMBER,
        "outcome": TEXT,  # completed, announced, withdrawn, rumour or minority
    },
    # A row with no company adds its investors to the round with that id, which another file has.
    "funding": {
        "company": TEXT,
        **_DATED,
        "round_id": TEXT,
        "type": TEXT,
        "amount": NUMBER,
        "currency": TEXT,
        "investors": TEXTS,
    },
    # A row may hold only a part of its patent, to be joined by id with rows of other files.
    "patents": {
        "id": TEXT,
        **_DATED,
        "assignees": TEXTS,
        "people": TEXTS,
        "codes": TEXTS,
        "title": TEXT,
        "application": TEXT,
        "earlier_publication": TEXT,
    },
    "portfolios": {"company": TEXT, "technology": TEXT, "year": INTEGER, "weight": NUMBER},
    "parents": {"company": TEXT, "parent": TEXT, "date": DATE, "until": DATE},
    "articles": {
        "article": TEXT,
        "date": DATE,
        "publisher": TEXT,
        "title": TEXT,
        "url": TEXT,
        "file": TEXT,  # for a story with a file of its own: its path within the folder or zip
        "digest": TEXT,  # of its text
        "wording": TEXT,  # the same for copies that differ only in form
    },
    "mentions": {"article": TEXT, "company": TEXT, "date": DATE, "sentence": INTEGER, "count": INTEGER},
    # This is what one story says of one event. Like the tagger's mentions, these rows are made from the stored tags.
    "reports": {
        "story": TEXT,
        "date": DATE,
        "kind": TEXT,
        "acquirer": TEXT,
        "target": TEXT,  # for a round, the company that raised it
        "investors": TEXTS,
        "price": NUMBER,
        "currency": TEXT,
        "stage": TEXT,
        "sentence": TEXT,
        "doubts": TEXTS,
    },
    "financials": {
        "company": TEXT,
        "fiscal_year": INTEGER,
        "date": DATE,
        "period_end": DATE,  # only where the file states it
        "filed": FLAG,
        "revenue": NUMBER,
        "profit": NUMBER,
        "ebitda": NUMBER,
        "cash": NUMBER,
        "debt": NUMBER,
        "market_cap": NUMBER,
        "currency": TEXT,
    },
}
SCHEMAS = {name: pl.Schema({"row": INTEGER, **columns}) for name, columns in _COLUMNS.items()}

# In each table of facts, these columns hold the keys of parties.
PARTY_COLUMNS = {
    "deals": ("acquirer", "target"),
    "funding": ("company", "investors"),
    "patents": ("assignees",),
    "portfolios": ("company",),
    "parents": ("company", "parent"),
    "mentions": ("company",),
    "reports": ("acquirer", "target", "investors"),
    "financials": ("company",),
}
KEY_COLUMNS = PARTY_COLUMNS | {"parties": ("key",)}

# Rows for one pair are one deal (announced, then closed), unless one file lists them further apart than this.
# Between files no gap is proof of a second deal: real exports disagree by up to 18 years.
SEPARATE_DEAL_DAYS = 2 * 366
LedgerTables = dict[str, pl.DataFrame]  # by table
ORIGIN = pl.format("{}:{}", "source", "row")


def fact_date(table: str) -> pl.Expr:
    """Return the date of a table's rows. A portfolio's year counts at its end."""
    return pl.date("year", 12, 31) if table == "portfolios" else pl.col("date")


def named_parties(rows: Mapping[str, Frame], *others: str) -> Frame:
    """Return a `key` and a `date` for each party that a row of facts names, with the row's `others` columns."""
    parts: list[Frame] = []
    for table in (table for table in PARTY_COLUMNS if table in rows):
        for column in PARTY_COLUMNS[table]:
            named = rows[table].select(*others, key=column, date=fact_date(table))
            parts.append(named.explode("key") if SCHEMAS[table][column] == TEXTS else named)
    return pl.concat(parts)


def names_any(table: str, keys: pl.Series) -> pl.Expr:
    """Return whether a row of the table names a party with one of these keys."""
    wanted = keys.implode()
    return pl.any_horizontal(
        pl.col(name).list.eval(pl.element().is_in(wanted)).list.any()
        if SCHEMAS[table][name] == TEXTS
        else pl.col(name).is_in(wanted)
        for name in KEY_COLUMNS[table]
    )


def map_keys(table: str, change: Callable[[pl.Expr], pl.Expr]) -> list[pl.Expr]:
    """Return the table's columns of party keys, with `change` applied to each key, those in lists included."""
    return [
        pl.col(name).list.eval(change(pl.element())) if SCHEMAS[table][name] == TEXTS else change(pl.col(name))
        for name in KEY_COLUMNS.get(table, ())
    ]


def cast_to_schema(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Return `frame` with exactly the table's columns. Missing lists are empty, and other missing values null."""
    columns = []
    for name, kind in SCHEMAS[table].items():
        column = (pl.col(name) if name in frame.columns else pl.repeat(None, pl.len())).cast(kind)
        columns.append((column.fill_null([]) if kind == TEXTS else column).alias(name))
    return frame.select(columns)
