"""This module finds padded dates. Exports write 1 January for a whole year, and the 1st for a whole month.

No row says that it is padded. A file gives it away by having far more rows on such a day than on others.
"""

import polars as pl

from dealgraph.ingest.ledger.table_schemas import LedgerTables, cast_to_schema

# A day is padding only if it has these many rows, and these many times the rows of a day to compare it with.
FEWEST_ROWS = 10
FEWEST_ROWS_OF_ONE_DATE = 100  # a shorter file with a single date may well be one day's news or deals
TIMES_OTHER_DAYS = 5
TIMES_OTHER_FIRSTS = 1.5
# Rows known only by their month spread over twelve firsts, so each of those stands out less.
FIRSTS_TIMES_OTHER_DAYS = 3
FEWEST_ROWS_ON_A_FIRST = 5
FEWEST_PERIODS = 3  # years that news must span, and months whose first days must be common

# For each table, the columns that tell its facts apart. A round with ten investors counts once.
_FACT_KEYS = {
    "deals": ("acquirer", "target"),
    "funding": ("company",),
    "patents": ("id",),
    "parents": ("company", "parent"),
    "articles": ("article",),
    "financials": ("company", "fiscal_year"),
}
_DATED_BY_ARTICLES = ("mentions", "reports")
_date = pl.col("date")
_is_month_first = _date.dt.day() == 1
_is_new_year = _date.dt.ordinal_day() == 1


def with_padding_marks(rows: LedgerTables) -> LedgerTables:
    """Mark each row with whether its series `pads_years` and `pads_months`. `rows` must hold whole series."""
    marked = dict(rows)
    for table in _FACT_KEYS:
        padded = _padded_series(table, rows[table])
        marks = {
            f"pads_{period}": pl.col("series").is_in(padded.filter(period)["series"].implode())
            for period in ("years", "months")
        }
        for name in (table, *(_DATED_BY_ARTICLES if table == "articles" else ())):
            marked[name] = rows[name].with_columns(**marks)
    return marked


def with_period_ends(rows: LedgerTables) -> LedgerTables:
    """Return the marked rows with each padded `date` moved to the end of its period. `written` keeps the file's own."""
    dated = rows.keys() & {*_FACT_KEYS, *_DATED_BY_ARTICLES}
    return rows | {table: _move_to_period_end(table, rows[table]) for table in dated}


def shown_date() -> pl.Expr:
    """Return a fact's date for the graph. The first of a month is often the true day, so it is shown as written."""
    return pl.when(pl.col("precision") == "month").then("written").otherwise("date").alias("date")


def counted_date() -> pl.Expr:
    """Return the date from which a fact counts, given its `shown_date`."""
    is_padded = (pl.col("precision") == "month") & _is_month_first
    return pl.when(is_padded).then(_date.dt.month_end()).otherwise(_date).alias("date")


def padding_notes(rows: LedgerTables) -> list[str]:
    """Return what to tell the user about the padded dates in one file's rows."""
    messages = []
    for table in (table for table in _FACT_KEYS if table in rows):
        padded = _padded_series(table, cast_to_schema(table, rows[table]).with_columns(series=pl.lit("")))
        messages += [
            f"{day} is far commoner here than other days, so it is read as some time in that {period}. "
            f"Those rows count from the {period}'s end."
            for period, day in (("year", "1 January"), ("month", "The first of a month"))
            if padded[f"{period}s"].any()
        ]
    return messages


def _precision(table: str, frame: pl.DataFrame) -> pl.Expr:
    """Return each row's stated precision. Accounts with no filing date have a computed date, which has none."""
    if table == "financials":
        return pl.when("filed").then(pl.lit("day"))
    return pl.col("precision") if "precision" in frame.columns else pl.lit("day")


def _padded_series(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Return for each `series` whether it pads `years`, and whether it pads `months`."""
    if frame.height < FEWEST_ROWS:
        return pl.DataFrame(schema={"series": pl.String, "years": pl.Boolean, "months": pl.Boolean})
    facts = frame.select("series", "date", *_FACT_KEYS[table], precision=_precision(table, frame))
    facts = facts.drop_nulls("date").unique()
    exact = pl.col("precision") == "day"
    calendar_day = _date.dt.month().cast(pl.Int32) * 100 + _date.dt.day()
    kinds = {"new_year": _is_new_year, "firsts": _is_month_first & ~_is_new_year, "others": ~_is_month_first}
    counts = facts.group_by("series").agg(
        *((exact & kind).sum().alias(name) for name, kind in kinds.items()),
        *(calendar_day.filter(exact & kind).n_unique().alias(f"{name}_days") for name, kind in kinds.items()),
        stated_years=(pl.col("precision") == "year").sum(),
        stated_months=(pl.col("precision") == "month").sum(),
        dates=_date.n_unique(),
        years_spanned=_date.dt.year().n_unique(),
    )
    new_year = pl.col("new_year")
    firsts = pl.col("firsts")
    on_a_first = (firsts / pl.col("firsts_days")).fill_nan(1)
    on_another_day = (pl.col("others") / pl.col("others_days")).fill_nan(1)
    years = (
        (new_year >= pl.when(pl.col("dates") == 1).then(FEWEST_ROWS_OF_ONE_DATE).otherwise(FEWEST_ROWS))
        & (new_year >= TIMES_OTHER_DAYS * on_another_day)
        & (new_year >= TIMES_OTHER_FIRSTS * on_a_first)
        & (new_year >= pl.col("stated_years"))
    )
    months = (
        (firsts >= FEWEST_ROWS)
        & (pl.col("firsts_days") >= FEWEST_PERIODS)
        & (on_a_first >= FEWEST_ROWS_ON_A_FIRST)
        & (on_a_first >= FIRSTS_TIMES_OTHER_DAYS * on_another_day)
        & (firsts >= pl.col("stated_months"))
    )
    # News is collected in bursts, so one busy day of a short file proves nothing.
    long_enough = pl.col("years_spanned") >= (FEWEST_PERIODS if table == "articles" else 1)
    return counts.select("series", years=years & long_enough, months=months & long_enough)


def _move_to_period_end(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """Move the dates that their series pads to the end of their year or month, and set their `precision`."""
    stated = _precision(table, frame)
    is_year = (stated == "day") & pl.col("pads_years") & _is_new_year
    is_month = (stated == "day") & pl.col("pads_months") & _is_month_first
    year_end = pl.date(_date.dt.year(), 12, 31)
    return frame.with_columns(
        written=_date,
        date=pl.when(is_year).then(year_end).when(is_month).then(_date.dt.month_end()).otherwise(_date),
        precision=pl.when(is_year).then(pl.lit("year")).when(is_month).then(pl.lit("month")).otherwise(stated),
    )
