"""This module finds which rows of an older file state the same facts as rows of a newer one."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import polars as pl

from dealgraph.ingest.facts.rounds import SAME_ROUND_DAYS
from dealgraph.ingest.identity import names
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.ledger.row_ranges import Scans
from dealgraph.ingest.ledger.table_schemas import SEPARATE_DEAL_DAYS
from dealgraph.ingest.text.deduplication import article_url


@dataclass(frozen=True)
class MatchKey:
    """Two rows that state one fact agree on these columns. A row with no value in the first matches nothing."""

    columns: str  # separated by spaces
    within_days: int | None = None


@dataclass(frozen=True)
class MatchRule:
    """A rule says how the facts of one kind of file are recognised in its next version."""

    table: str
    key: MatchKey  # any number of rows may share it
    looser_keys: Sequence[MatchKey]  # each pairs off, one to one, rows that are still unmatched
    details: str  # a row that differs from another in just one of these columns may be its correction
    optional: str = ""  # where a file has no such column, it leaves the earlier rows that fill it in as they are


RULES = {
    "companies": MatchRule(
        "parties",
        MatchKey("key"),
        [],
        "name website tickers",
        optional=(
            "categories country region website tickers founded description short_description tags employees ipo_date"
        ),
    ),
    "deals": MatchRule(
        "deals",
        MatchKey("acquirer target date"),
        [MatchKey("acquirer target outcome", SEPARATE_DEAL_DAYS)],
        "acquirer target date",
        optional="price seller description enterprise_value target_revenue target_ebitda",
    ),
    "funding": MatchRule(
        "funding",
        MatchKey("company date type amount investors"),
        [
            MatchKey("company date investors"),
            MatchKey("round_id investors"),
            MatchKey("amount company investors", SAME_ROUND_DAYS),
        ],
        "company date type amount investors",
    ),
    "patents": MatchRule("patents", MatchKey("id"), [], "id date assignees codes title", optional="title"),
    "portfolios": MatchRule("portfolios", MatchKey("company technology year"), [], "company technology year weight"),
    "parents": MatchRule(
        "parents", MatchKey("company parent date"), [MatchKey("company parent")], "company parent date"
    ),
    "financials": MatchRule(
        "financials",
        MatchKey("company fiscal_year date"),
        [],
        "company fiscal_year revenue profit",
        optional="ebitda cash debt market_cap",
    ),
    "mentions": MatchRule(
        "mentions", MatchKey("article company"), [MatchKey("company date title")], "article company date"
    ),
    "news": MatchRule(
        "articles",
        MatchKey("article"),
        [MatchKey("digest date"), MatchKey("url"), MatchKey("title date")],
        "title date file",
    ),
}


@dataclass(frozen=True)
class FileVersionFacts:
    """These are the facts that rows state, with the `version` and `row` of each, and the parties that they name."""

    kind: str
    facts: pl.DataFrame
    parties: pl.DataFrame  # key, export, name

    @classmethod
    def from_scans(cls, kind: str, version: int, scans: Scans) -> "FileVersionFacts":
        """Read the facts of one version of a file."""
        table = RULES[kind].table
        facts = _scan(scans, table)
        if kind == "companies":
            facts = facts.filter("listed").with_columns(date=pl.lit(None, pl.Date))
        elif kind == "mentions":  # an article that names no company has a row too
            without_mentions = (
                _scan(scans, "articles").join(facts, on="row", how="anti").select("row", "article", "date")
            )
            titles = _scan(scans, "articles").select("article", "title").unique("article", keep="first")
            facts = pl.concat([facts, without_mentions], how="diagonal").join(titles, on="article", how="left")
        elif kind == "news":
            facts = facts.with_columns(url=article_url(pl.col("url")))
        facts = facts.with_columns(date=table_schemas.fact_date(table))
        facts = facts.with_columns(content=pl.struct(pl.exclude("row")).hash(), version=pl.lit(version, pl.Int64))
        return cls(kind, facts.collect(), _scan(scans, "parties").select("key", "export", "name").collect())

    def with_names(self, facts: pl.DataFrame) -> pl.DataFrame:
        """Return these facts with the core of each party's name in place of its key."""
        table = RULES[self.kind].table
        if table not in table_schemas.KEY_COLUMNS:
            return facts
        used = facts["key"] if table == "parties" else table_schemas.named_parties({table: facts})["key"]
        named = self.parties.filter(pl.col("key").is_in(used.implode())).drop_nulls("name").unique("key", keep="first")
        cores = _name_cores(named["name"])
        return facts.with_columns(table_schemas.map_keys(table, lambda key: key.replace(named["key"], cores)))


@dataclass(frozen=True)
class FactDifferences:
    """These are the facts on which older rows and a newer file differ."""

    updated: pl.DataFrame  # older facts that a row with other values matches
    fuller: pl.DataFrame  # older facts that are matched, but fill in a column which the newer file does not have
    missing: pl.DataFrame  # older facts that no row matches
    added: pl.DataFrame  # newer facts that match no older one


def compare(old: FileVersionFacts, new: FileVersionFacts, fields: Collection[str] = ()) -> FactDifferences:
    """Match rows by their parties' keys, and then by their names unless both files have the same ids.

    `fields` are those that the newer file has columns for, where that is known.
    """
    rule = RULES[new.kind]
    record = ["version", "row"]
    missing, added = _unmatched(old.facts, new.facts, rule)
    old_ids, new_ids = (set(side.parties["export"].drop_nulls().unique()) for side in (old, new))
    if missing.height and added.height and old_ids.isdisjoint(new_ids):
        missing, added = _unmatched(old.with_names(missing), new.with_names(added), rule)
    # One record of a file may state several facts, and is matched if any of them is.
    missing = missing.join(old.facts.group_by(record).len("stated"), on=record, maintain_order="left")
    missing = missing.filter(pl.len().over(record) == pl.col("stated"))
    changed = old.facts.join(missing, on=record, how="anti").join(new.facts, on="content", how="anti")

    says_more = pl.lit(False)
    for column in rule.optional.split() if fields else ():
        has_header = any(field.startswith(column.removesuffix("s")) for field in fields)
        if not has_header and new.facts.filter(is_filled(new.facts, column)).is_empty():
            says_more |= is_filled(changed, column)
    return FactDifferences(changed.filter(~says_more), changed.filter(says_more), missing, added)


def comparable(facts: pl.DataFrame, column: str) -> pl.Expr:
    """Return the column in a form that can be joined on. The order within a list does not count."""
    return pl.col(column).list.sort().list.join("\0") if facts[column].dtype == pl.List else pl.col(column)


def is_filled(facts: pl.DataFrame, column: str) -> pl.Expr:
    """Return whether the column has a value. An empty text or list counts as no value."""
    return comparable(facts, column).cast(pl.String).fill_null("") != ""


def ids_are_reused(old: Scans, new: Scans) -> bool:
    """Return whether a file's own ids now stand for other companies or stories, as row numbers do."""

    def meanings(scans: Scans) -> pl.DataFrame:
        parties = _scan(scans, "parties").filter(pl.col("key").str.starts_with("id:")).select(id="key", meaning="name")
        articles = _scan(scans, "articles").filter(pl.col("article").str.starts_with("#"))
        articles = articles.select(id="article", meaning=pl.coalesce("title", pl.col("date").cast(str)))
        return pl.concat([parties, articles]).collect().drop_nulls().unique("id", keep="first")

    shared = meanings(old).join(meanings(new), on="id")
    respelled = shared.filter(pl.col("meaning") != pl.col("meaning_right"))
    changed = respelled.filter(_name_cores(respelled["meaning"]) != _name_cores(respelled["meaning_right"]))
    # One other name under an id is a new name for its company, unless the id is a small number.
    fewest = 1 if changed["id"].str.contains(r"[:# ]\d{1,3}$").all() else 2
    return changed.height >= max(fewest, shared.height / 2)


def _scan(scans: Scans, table: str) -> pl.LazyFrame:
    return scans.get(table, table_schemas.SCHEMAS[table].to_frame().lazy())


def _name_cores(spellings: pl.Series) -> pl.Series:
    return pl.Series([names.parse(spelling).core for spelling in spellings], dtype=pl.String)


def _unmatched(old: pl.DataFrame, new: pl.DataFrame, rule: MatchRule) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Return the old facts and the new ones that match none on the other side."""

    def keyed(facts: pl.DataFrame, key: MatchKey) -> pl.DataFrame:
        columns = key.columns.split()
        value = pl.struct(comparable(facts, column) for column in columns).hash()
        return facts.select("date", key=pl.when(pl.col(columns[0]).is_not_null()).then(value))

    def ranked(facts: pl.DataFrame, key: MatchKey) -> pl.DataFrame:
        """Rank the rows that share a key, the newest first, so that they pair off one to one."""
        rows = keyed(facts, key).with_row_index().drop_nulls("key").sort("date", descending=True, maintain_order=True)
        return rows.with_columns(rank=pl.int_range(pl.len()).over("key"))

    old_keys, new_keys = (keyed(facts, rule.key)["key"] for facts in (old, new))
    old = old.filter(~old_keys.is_in(new_keys.implode()).fill_null(False))
    new = new.filter(~new_keys.is_in(old_keys.implode()).fill_null(False))
    for key in rule.looser_keys:
        pairs = ranked(old, key).join(ranked(new, key), on=["key", "rank"])
        if key.within_days is not None:
            pairs = pairs.filter((pl.col("date") - pl.col("date_right")).abs().dt.total_days() <= key.within_days)
        old = old.filter(~pl.int_range(pl.len()).is_in(pairs["index"].cast(pl.Int64).implode()))
        new = new.filter(~pl.int_range(pl.len()).is_in(pairs["index_right"].cast(pl.Int64).implode()))
    return old, new
