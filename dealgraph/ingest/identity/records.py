"""This module builds the records to be linked: one for each raw key, with all that the sources say under it."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.graph.schema import EventKind
from dealgraph.ingest.identity import name_columns, names, websites
from dealgraph.ingest.identity.vocabulary import SHORT_FORMS
from dealgraph.ingest.ledger.table_schemas import LedgerTables, fact_date, named_parties
from dealgraph.ingest.values import mojibake

# A list of companies is undated, so its entries are known from the start. Others are known from their first fact.
KNOWN_SINCE = pl.when(~pl.col("listed")).then("first").fill_null(date.min)
HAS_CRUNCHBASE_ID = pl.col("scheme").str.starts_with("crunchbase")
TEXT_FIELDS = ("description", "short_description")


class Role(StrEnum):
    """These are the parts that a company plays in facts, as far as they show what kind of company it is."""

    ACCOUNTS = "accounts"
    BUYER = "buyer"
    FUNDED = "funded"
    NEWS = "news"
    PATENTS = "patents"
    TARGET = "target"


ACTIVE_ROLES = (Role.ACCOUNTS, Role.BUYER, Role.NEWS)  # These show a company that is in business.
_ROLE_COLUMNS = (
    (Role.ACCOUNTS, "financials", "company"),
    (Role.BUYER, "deals", "acquirer"),
    (Role.BUYER, "reports", "acquirer"),
    (Role.FUNDED, "funding", "company"),
    (Role.NEWS, "mentions", "company"),
    (Role.PATENTS, "patents", "assignees"),
    (Role.PATENTS, "portfolios", "company"),
    (Role.TARGET, "deals", "target"),
)


@dataclass(frozen=True)
class Records:
    """These tables describe the records. `table` is sorted by key, and the others refer to its rows by number."""

    # record, key, scheme, export, newest_export, country, domain, listed, tentative, has_ticker, founded, facts, first
    table: pl.DataFrame
    parties: pl.DataFrame  # the ledger's columns, record, domain
    spellings: pl.DataFrame  # record, text, former, words, forms, core, full
    deals: pl.DataFrame  # acquirer, target, date, series
    rounds: pl.DataFrame  # record, date, series
    parents: pl.DataFrame  # company, parent
    accounts: pl.DataFrame  # record, series, fiscal_year, revenue
    activity: pl.DataFrame  # record, role, facts, first

    @property
    def current_spellings(self) -> pl.DataFrame:
        """Return the spellings that are no former names."""
        return self.spellings.filter(~pl.col("former"))


def fact_counts(rows: LedgerTables) -> pl.DataFrame:
    """Return for each `key` the number of its `facts` and the date of the `first`."""
    return named_parties(rows).group_by("key").agg(facts=pl.len().cast(pl.Int64), first=pl.col("date").min())


def _activity(rows: LedgerTables) -> pl.DataFrame:
    """Return for each `key` and `role` the number of its `facts` and the date of the `first`."""
    counts = []
    for role, table, column in _ROLE_COLUMNS:
        facts = rows[table].select(key=column, date=fact_date(table))
        facts = facts.explode("key") if facts.schema["key"] == pl.List else facts
        counted = facts.drop_nulls("key").group_by("key").agg(facts=pl.len(), first=pl.col("date").min())
        counts.append(counted.with_columns(role=pl.lit(role.value)))
    return pl.concat(counts)


def _domains(parties: pl.DataFrame, spellings: pl.DataFrame) -> pl.DataFrame:
    """Return each record's list in `domain`. One that is the name's initials also stands for the name spelt out."""
    stated = parties.select("record", "domain").drop_nulls().unique()
    short = stated.filter(pl.col("domain").str.len_chars().is_between(2, 8)).join(spellings, on="record")
    stems = name_columns.with_stems(short).with_columns(words="stem", core=pl.col("stem").str.replace_all(" ", ""))
    short = pl.concat([short, stems.select(short.columns)])
    initials = name_columns.initials(pl.col("words"))
    legal_form = pl.col("domain").str.strip_prefix(initials).is_in(["", "c", *SHORT_FORMS.values()])
    abbreviated = short.filter(
        pl.col("words").str.contains(" "), pl.col("domain").str.starts_with(initials), legal_form
    )
    return pl.concat([stated, abbreviated.select("record", domain="core")]).unique().group_by("record").agg("domain")


def spellings_of(parties: pl.DataFrame) -> pl.DataFrame:
    """Return every name, alias and former name of each record, with its parsed parts."""
    stated = pl.concat(
        [
            parties.select("record", text="name", former=False),
            parties.select("record", text="aliases", former=False).explode("text"),
            parties.select("record", text="former_names", former=True).explode("text"),
        ]
    ).drop_nulls()
    bracketed = stated.filter(pl.col("text").str.ends_with(")"))
    variants = pl.Series([names.variants(text) for text in bracketed["text"]], dtype=pl.List(pl.String))
    stated = pl.concat([stated, bracketed.with_columns(text=variants).explode("text")]).unique()
    texts = stated["text"].unique()
    parsed_names = map(names.parse, texts)
    parts = ((" ".join(name.words), " ".join(sorted(name.forms)), name.core, name.full) for name in parsed_names)
    parsed = pl.DataFrame(parts, dict.fromkeys(("words", "forms", "core", "full"), pl.String), orient="row")
    return stated.join(parsed.with_columns(text=texts), on="text").sort("record", "text", "former")


def _with_repaired_texts(parties: pl.DataFrame) -> pl.DataFrame:
    """Repair the encoding of descriptions and names. A name that its company's id is made from stays as written."""
    makes_id = pl.col("key").str.contains("^(name|id):")
    name = pl.when(makes_id).then("name").otherwise(mojibake.repaired(parties["name"]))
    return parties.with_columns(name, *(mojibake.repaired(parties[column]) for column in TEXT_FIELDS))


def stated_deals(rows: LedgerTables) -> pl.DataFrame:
    """Return the files' deals, and the first report of each acquisition that a story is sure of."""
    columns = ("acquirer", "target", "date", "series")
    sure = rows["reports"].filter(pl.col("doubts").list.len() == 0, kind=EventKind.ACQUISITION)
    first_reports = sure.select(columns).sort(columns).unique(["acquirer", "target"], keep="first", maintain_order=True)
    return pl.concat([rows["deals"].select(columns), first_reports])


def build_records(rows: LedgerTables) -> Records:
    """Group the ledger's rows into one record for each raw key."""
    keys = rows["parties"].select(pl.col("key").unique().sort()).with_row_index("record")
    parties = rows["parties"].join(keys, on="key", maintain_order="left")
    parties = _with_repaired_texts(parties).with_columns(domain=websites.domain(pl.col("website")))
    table = (
        parties.group_by("record")
        .agg(
            pl.col("key").first(),
            pl.col("export", "country").drop_nulls().unique(),
            pl.col("export").max().alias("newest_export"),
            pl.col("listed").any(),
            pl.col("tentative").all(),
            pl.col("founded").min(),
            has_ticker=pl.col("tickers").list.len().max() > 0,
        )
        .join(fact_counts(rows), on="key", how="left")
        .with_columns(pl.col("facts").fill_null(0), scheme=pl.col("key").str.extract(r"^([^:]+)"))
        .sort("record")
    )
    spellings = spellings_of(parties)

    def with_record_numbers(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """Replace keys by the numbers of their records, and drop the rows that name no record."""
        numbers = pl.col(columns).replace_strict(keys["key"], keys["record"], default=None, return_dtype=pl.UInt32)
        return frame.with_columns(numbers).drop_nulls(columns)

    accounts = with_record_numbers(rows["financials"], "company")
    return Records(
        join_lists(table, _domains(parties, spellings), "record"),
        # Vendors often give a group's foreign office, so only a stated country is sure enough to keep records apart.
        parties.with_columns(country=pl.coalesce("country", "inferred_country")),
        spellings,
        with_record_numbers(stated_deals(rows), "acquirer", "target"),
        with_record_numbers(rows["funding"], "company")
        .filter(precision="day")
        .select("date", "series", record="company"),
        with_record_numbers(rows["parents"], "company", "parent").select("company", "parent"),
        accounts.select("series", "fiscal_year", "revenue", record="company"),
        with_record_numbers(_activity(rows), "key").rename({"key": "record"}),
    )
