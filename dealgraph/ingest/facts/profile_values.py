"""This module finds when each value of a company's profile became known.

A list of companies is undated. A name, category, place or description that only dated rows state is known from
the first of them.
"""

from datetime import date

import polars as pl

from dealgraph.ingest.facts.merge_expressions import with_id
from dealgraph.ingest.identity.companies import (
    PREFERENCE_COLUMNS,
    LinkedCompanies,
    bare_source_id,
    informative_text,
    party_rows,
)
from dealgraph.ingest.identity.records import TEXT_FIELDS
from dealgraph.ingest.ledger.table_schemas import LedgerTables, named_parties

SINGLE_VALUED = ("name", "country", "region")
_UNDATED = date.min
_PARTY = ["source", "key"]


def dated_profile_values(
    rows: LedgerTables, identity: LinkedCompanies, companies: pl.DataFrame, sales: pl.DataFrame
) -> pl.DataFrame:
    """Return the values in which a company's profile at some cut differs from today's, as `ProfileValue` rows.

    A company counts only from its first fact, so a value known by then is as good as undated.
    `sales` are those to undisclosed buyers, which give the only status that has a date.
    """
    # How busy a spelling is depends on later rows, so it has no say in the profile at a cut.
    preference = [name for name in PREFERENCE_COLUMNS if name != "facts"]
    stated = party_rows(identity).with_columns(length=pl.col("name").str.len_chars())
    stated = stated.select(
        "company",
        *_PARTY,
        "row",
        *SINGLE_VALUED,
        "categories",
        *preference,
        "length",
        *map(informative_text, TEXT_FIELDS),
    )
    stated = stated.join(companies.select("first_seen", company="id").drop_nulls(), on="company")
    stated = _with_dates(stated, rows)
    by_field = [_successive_values(stated, field, preference, companies) for field in SINGLE_VALUED]
    by_field += [_successive_texts(stated, field, companies) for field in TEXT_FIELDS]
    values = pl.concat([_late_categories(stated, companies), *by_field])
    values = pl.concat([values, _placeholder_names(values, companies), _statuses(sales, companies)])
    values = values.with_columns(date=pl.when(pl.col("date") > _UNDATED).then("date"))
    return with_id(values, "company", "field", "value", "date")


def _statuses(sales: pl.DataFrame, companies: pl.DataFrame) -> pl.DataFrame:
    """Return the status `acquired` from each sale of one of these companies, and no status from the sale's end."""
    sales = sales.join(companies, left_on="company", right_on="id", how="semi")
    status = pl.when("is_sold").then(pl.lit("acquired"))
    return sales.select("company", field=pl.lit("status"), value=status, date="date")


def _placeholder_names(values: pl.DataFrame, companies: pl.DataFrame) -> pl.DataFrame:
    """Name each company whose first rows give only its id by that id, until a row names it."""
    names = values.filter(field="name").group_by("company").agg(pl.col("date").min())
    unnamed = companies.join(names.filter(pl.col("date") > _UNDATED), left_on="id", right_on="company", how="semi")
    placeholder = pl.coalesce(bare_source_id(), "name")
    return unnamed.select(company="id", field=pl.lit("name"), value=placeholder, date=_UNDATED)


def _with_dates(stated: pl.DataFrame, rows: LedgerTables) -> pl.DataFrame:
    """Add the date of each statement's row (`row_date`), and of the `first` row of its file that names its party."""
    named = named_parties(rows, "source", "row").join(stated, on="key", how="semi")
    spans = named.group_by(_PARTY).agg(first=pl.col("date").min(), last=pl.col("date").max())
    stated = stated.join(spans, on=_PARTY, how="left").with_columns(siblings=pl.len().over(_PARTY))
    varied = named.join(stated.filter(pl.col("siblings") > 1), on=[*_PARTY, "row"], how="semi")
    row_dates = varied.group_by(*_PARTY, "row").agg(row_date=pl.col("date").min())
    stated = stated.join(row_dates, on=[*_PARTY, "row"], how="left")
    return stated.with_columns(row_date=pl.coalesce("row_date", "last")).with_row_index("statement")


def _known_from(value: str) -> pl.Expr:
    """Return the date from which each statement's `value` is known.

    The ledger keeps a repeated statement once. If all of a file's statements about a party have the value, then
    every row that names the party has it. Otherwise only the statement's own row is sure to.
    """
    in_every_row = pl.col("statement").n_unique().over(*_PARTY, value) == pl.col("siblings")
    day = pl.when(in_every_row).then("first").otherwise("row_date")
    return pl.when(~pl.col("listed") & (day > pl.col("first_seen"))).then(day).otherwise(_UNDATED)


def _late_categories(stated: pl.DataFrame, companies: pl.DataFrame) -> pl.DataFrame:
    """Return the categories that only rows after a company's first fact state, in today's spelling."""
    lower = pl.col("value").str.to_lowercase()
    dating = ("statement", "siblings", "first", "row_date", "first_seen", "listed")
    entries = stated.select("company", *_PARTY, *dating, value="categories").explode("value").drop_nulls("value")
    entries = entries.select("company", lower=lower, date=_known_from("value"))
    late = entries.group_by("company", "lower").min().filter(pl.col("date") > _UNDATED)
    spelled = companies.select(company="id", value="categories").join(late, on="company", how="semi").explode("value")
    late = late.join(spelled.with_columns(lower=lower), on=["company", "lower"])
    return late.select("company", pl.lit("categories").alias("field"), "value", "date")


def _successive_texts(stated: pl.DataFrame, field: str, companies: pl.DataFrame) -> pl.DataFrame:
    """Return each text that was for a time the longest, for the companies that no list of companies describes."""
    texts = stated.drop_nulls(field).filter(~pl.col("listed").any().over("company"))
    return _successive_values(
        texts.with_columns(length=-pl.col(field).str.len_chars().cast(pl.Int64)), field, [], companies
    )


def _successive_values(
    stated: pl.DataFrame, field: str, preference: list[str], companies: pl.DataFrame
) -> pl.DataFrame:
    """Return each value that was for a time the preferred one, for the companies where it was not always today's."""
    values = stated.drop_nulls(field).with_columns(date=_known_from(field), value=field)
    values = values.join(companies.select(company="id", today=field), on="company")
    is_todays = pl.col("value") == pl.col("today")
    values = values.filter(~is_todays.all().over("company") | (pl.col("date").min().over("company") > _UNDATED))
    order = [*preference, "length", "value"]
    values = values.sort(order, descending=[name in preference for name in order], nulls_last=True)
    values = values.with_row_index("rank").sort("company", "date", "rank")
    values = values.filter(pl.col("rank") == pl.col("rank").cum_min().over("company"))
    values = values.filter(pl.struct("company", "value").ne_missing(pl.struct("company", "value").shift()))
    values = values.filter(~(is_todays & (pl.col("date") == _UNDATED)).all().over("company"))
    return values.select("company", pl.lit(field).alias("field"), "value", "date")
