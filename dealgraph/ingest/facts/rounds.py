"""This module merges rows of funding into rounds and their investors."""

import polars as pl

from dealgraph.graph.schema import INVESTED_IN, RAISED, ROUND, GraphTables
from dealgraph.ingest.facts.merge_expressions import (
    days_since_last,
    figure_of_file,
    first_known,
    known_later,
    origins,
    with_id,
)
from dealgraph.ingest.facts.padded_dates import shown_date
from dealgraph.ingest.identity.company_keys import CompanyKeys
from dealgraph.ingest.values.dates import period_start

# Files date one round differently: the same company and amount within this many days is the same round.
SAME_ROUND_DAYS = 92
_SAME_WEEK_DAYS = 7  # A story this near to a file's round tells of it, whatever its amount.
SAME_ROUND_RATIO = 1.5  # A story may give a round's amount as up to this many times larger or smaller.
# `agreed` is the amount where several files state it, and `position` tells apart the rounds that are left.
_ROUND_KEY = ["company", "day", "agreed", "position"]


def round_tables(funding: pl.DataFrame, reported: pl.DataFrame, keys: CompanyKeys) -> GraphTables:
    """Return the rounds, who raised each, and who invested in it. `reported` has the stories' rows of funding."""
    stated = _with_round_keys(_with_run_numbers(_with_investments_placed(funding, keys)))
    stated = _with_reported_rounds(stated, keys.replace_keys(reported, "company"))
    stated = stated.sort("date", "reported", "precision", "amount", "type", "currency", "written", nulls_last=True)
    rounds = stated.group_by(_ROUND_KEY).agg(
        pl.col("date", "precision", "written").first(),
        *figure_of_file("amount", "currency"),
        *_earlier_story_figure(),
        first_known("type"),
        known_later("type"),
        origins(),
    )
    natural_key = ["company", "date", "amount"]
    rounds = with_id(rounds.sort(_ROUND_KEY), *natural_key, pl.int_range(pl.len()).over(natural_key))
    investors = stated.select(*_ROUND_KEY, "investors", date="invested").explode("investors").drop_nulls("investors")
    investors = keys.replace_keys(investors, "investors").join(
        rounds.select(*_ROUND_KEY, "id"), on=_ROUND_KEY, nulls_equal=True
    )
    return {
        ROUND: rounds.with_columns(shown_date()),
        RAISED: rounds.select(start="company", end="id"),
        INVESTED_IN: investors.group_by(start="investors", end="id").agg(pl.col("date").min()),
    }


def _earlier_story_figure() -> list[pl.Expr]:
    """Aggregate a sorted group to the columns of `schema.STORY_FIGURE`, if a story gave an amount before a file did."""
    has_amount = pl.col("amount").is_not_null()
    first_filed = pl.col("date").filter(has_amount & ~pl.col("reported")).min()
    is_earlier = has_amount & (pl.col("date") < first_filed)
    columns = {"reported_amount": "amount", "reported_currency": "currency", "reported_known": "date"}
    return [pl.col(column).filter(is_earlier).first().alias(alias) for alias, column in columns.items()]


def _with_reported_rounds(stated: pl.DataFrame, reported: pl.DataFrame) -> pl.DataFrame:
    """Add the stories' rows. Those of one event take the key of the nearest round of a file, or a key of their own."""
    events = reported.sort("date", "series").unique("series", keep="first", maintain_order=True)
    pairs = events.select("series", "company", "date", "amount", "currency").join(stated, on="company", suffix="_filed")
    days_apart = (pl.col("date") - pl.col("date_filed")).abs().dt.total_days()
    ratio = pl.when(pl.col("currency") == pl.col("currency_filed")).then(pl.col("amount") / pl.col("amount_filed"))
    fits = ratio.is_between(1 / SAME_ROUND_RATIO, SAME_ROUND_RATIO).fill_null(True) | (days_apart <= _SAME_WEEK_DAYS)
    pairs = pairs.filter(days_apart <= SAME_ROUND_DAYS, fits).sort(days_apart, ratio.log().abs(), *_ROUND_KEY)
    filed_keys = pairs.unique("series", keep="first").select("series", *_ROUND_KEY[1:])
    own_keys = events.join(filed_keys, on="series", how="anti", maintain_order="left")
    own_keys = own_keys.select("series", day="date", position=-pl.int_range(1, pl.len() + 1))
    keys = pl.concat([filed_keys, own_keys], how="diagonal_relaxed")
    reported = reported.join(keys, on="series").with_columns(invested="date", reported=True)
    return pl.concat([stated.with_columns(reported=False), reported], how="diagonal_relaxed")


def _with_investments_placed(funding: pl.DataFrame, keys: CompanyKeys) -> pl.DataFrame:
    """Return the rows with company ids, and `invested`, the date from which their investors are known.

    A row that only lists investors becomes a copy of its round's row, with its own investors and origin.
    """
    funding = funding.with_row_index("statement")
    stated = keys.replace_keys(funding, "company").with_columns(invested="date")
    by_date = _nearby_rounds(stated)
    stated = stated.join(by_date, on="statement", how="anti")
    placed = pl.concat([by_date, _rounds_by_id(funding.filter(pl.col("company").is_null()), stated)])
    own = placed.join(funding.select("statement", "investors", "origin", invested="date"), on="statement")
    copies = own.join(stated.drop("investors", "origin", "invested"), left_on="round", right_on="statement")
    copies = copies.with_columns(invested=pl.max_horizontal("invested", "date"))
    return pl.concat([stated, copies.select(stated.columns)])


def _rounds_by_id(investments: pl.DataFrame, stated: pl.DataFrame) -> pl.DataFrame:
    """Return for each investment's `statement` the `round` with its id. An id of several companies settles nothing."""
    round_id = pl.col("round_id").str.to_lowercase()
    wanted = investments.select("statement", round_id)
    rounds = stated.with_columns(round_id).join(wanted, on="round_id", how="semi")
    rounds = rounds.filter(pl.col("company").n_unique().over("round_id") == 1)
    earliest = rounds.sort("date", "origin").unique("round_id", keep="first")
    return wanted.join(earliest.select("round_id", round="statement"), on="round_id").select("statement", "round")


def _nearby_rounds(stated: pl.DataFrame) -> pl.DataFrame:
    """Return for each `statement` of a file with investors and no amounts the nearest `round` of another file.

    Of several days in one such file, only the nearest to a round belongs to it. The others take the rounds left over.
    """
    only_investors = pl.col("only_investors")
    start = period_start(pl.col("date"), pl.col("precision"))
    columns = ("statement", "company", "series", "date", "type", "amount", "origin", start.alias("start"))
    pairs = stated.filter(only_investors).select(columns)
    pairs = pairs.join(stated.filter(~only_investors).select(columns), on="company", suffix="_of_round")
    between_periods = pl.max_horizontal("start", "start_of_round") - pl.min_horizontal("date", "date_of_round")
    pairs = pairs.filter(between_periods.dt.total_days() <= SAME_ROUND_DAYS)
    pairs = pairs.with_columns(gap=(pl.col("date") - pl.col("date_of_round")).abs())
    other_type = pl.col("type").ne_missing(pl.col("type_of_round"))
    pairs = pairs.sort("gap", other_type, -pl.col("amount_of_round"), "origin_of_round", nulls_last=True)
    placed = [pairs.clear()]
    while pairs.height:
        nearest = pairs.unique("statement", keep="first", maintain_order=True)
        placed.append(nearest.filter(pl.col("gap") == pl.col("gap").min().over("series", "statement_of_round")))
        # Several files may state one round, and they then share its day or its amount.
        for taken in (["statement"], ["series", "company", "date_of_round"], ["series", "company", "amount_of_round"]):
            pairs = pairs.join(placed[-1], on=taken, how="anti", maintain_order="left")
    return pl.concat(placed).select("statement", round="statement_of_round")


def _with_run_numbers(stated: pl.DataFrame) -> pl.DataFrame:
    """Number each `run` of rows with one company and amount and nearby dates. Its `day` is its first date."""
    stated = stated.with_columns(stated_as=pl.coalesce(pl.col("round_id").str.to_lowercase(), "type", pl.lit("")))
    stated = stated.sort("company", "amount", "date", "stated_as", "series", nulls_last=True)
    # A row known only by its year may repeat any round of that year.
    period = (pl.col("date") - period_start(pl.col("date"), pl.col("precision"))).dt.total_days()
    near = period.clip(SAME_ROUND_DAYS)
    gap = pl.lit(days_since_last(stated, "company", "amount"))
    same_file = pl.lit(days_since_last(stated, "company", "amount", "series")).is_between(1, near)
    follows = (gap == 0) | ((gap <= near) & pl.col("amount").is_not_null() & ~same_file.fill_null(False))
    stated = stated.with_columns(run=(~follows.fill_null(False)).cum_sum())
    return stated.with_columns(day=pl.col("date").min().over("run"))


def _with_round_keys(stated: pl.DataFrame) -> pl.DataFrame:
    """Add the columns of `_ROUND_KEY`, which the rows of one round share.

    Within a file, rounds are kept apart by id, or else by type and amount. Rows of one round add investors.
    Across files, a day's rounds pair off by amount, and those left in order of size, since amounts get revised.
    A row of a later day joins a round of its run, and never changes how the earlier rows paired off.
    """
    stated = stated.with_columns(new=pl.struct("series", "run", "date", "stated_as").is_first_distinct())
    stated = stated.with_columns(rank_in_file=pl.col("new").cum_sum().over("run", "series"))
    on_the_day = pl.col("date") == pl.col("day")
    in_several_files = pl.col("series").n_unique().over("run") > 1
    first = stated.filter(on_the_day).with_columns(agreed=pl.when(in_several_files).then("amount"))
    first = first.with_columns(position=pl.col("new").cum_sum().over("company", "day", "agreed", "series"))
    positions = first.select("run", "rank_in_file", "agreed", "position").unique(["run", "rank_in_file"], keep="first")
    later = stated.filter(~on_the_day).join(positions, on=["run", "rank_in_file"], how="left")
    agreed = pl.when(pl.col("position").is_null()).then("amount").otherwise("agreed")
    later = later.with_columns(agreed=agreed, position=pl.coalesce("position", "rank_in_file"))
    return pl.concat([first, later])
