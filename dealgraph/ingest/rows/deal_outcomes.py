"""These rules give each deal its outcome. Only a completed or announced change of control is an acquisition."""

import polars as pl

from dealgraph.errors import InputError
from dealgraph.formatting import counted
from dealgraph.frame_operations import map_distinct
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.rows.staging_table import StagingTable, quoted
from dealgraph.ingest.rows.tallies import tally
from dealgraph.ingest.values import deal_status
from dealgraph.ingest.values.deal_status import CONTROL, MAJORITY_PERCENT, UNKNOWN_TYPE
from dealgraph.ingest.values.footnotes import without_footnotes

_STAKES = ("stake", "stake_acquired", "stake_before", "sought")
_FEWEST_WHOLE_STAKES = 3  # So many stakes of exactly 1 show that a spreadsheet has stored 100% as a fraction.
_FEWEST_OTHER_TERMS = 4  # A column with so many terms, and no known one, may hold no types of deals at all.


def set_outcomes(table: StagingTable, layout: Layout) -> None:
    """Set `stake` and `outcome` from the status, the type, the stakes, `is_unit` and the date of any withdrawal."""
    keep_unknown_statuses(table)
    table.set(**{field: without_footnotes(table.text(field)) for field in ("status", "type")})
    _parse_stakes(table, layout)
    _parse_statuses(table)
    held_before = pl.coalesce("stake_before", (pl.col("stake") - pl.col("stake_acquired")).round(2))
    table.set(stake=_final_stake(), stake_before=held_before)
    _refuse_column_of_unknown_types(table)

    by_type = pl.lit(map_distinct(table.frame["type"], deal_status.type_meaning, pl.String))
    by_stakes = (
        pl.when(pl.col("stake_before") > MAJORITY_PERCENT)
        .then(pl.lit(deal_status.REMAINING_INTEREST))
        .when(pl.col("stake") <= MAJORITY_PERCENT)
        .then(pl.lit(deal_status.MINORITY))
        .when(pl.col("stake") > MAJORITY_PERCENT)
        .then(pl.lit(CONTROL))
    )
    # Either the type or the stakes can rule out control. The stakes also settle a type that is unknown.
    meaning = pl.coalesce(
        pl.when("is_unit").then(pl.lit(deal_status.UNIT_OR_ASSETS)),
        pl.when(~by_type.is_in([CONTROL, UNKNOWN_TYPE])).then(by_type),
        by_stakes,
        by_type,
    )
    table.set(outcome=pl.when(meaning != CONTROL).then(meaning).otherwise("outcome"))
    _note_unknown_types(table)


def keep_unknown_statuses(table: StagingTable) -> None:
    """Bring back a status such as `Unknown`. Elsewhere that word is a blank, but here it doubts the deal."""
    if table.has("status"):
        written = table.text_as_written("status")
        is_status = map_distinct(written, deal_status.parse_outcome, pl.String).is_not_null()
        table.set(status=pl.coalesce("status", pl.when(pl.lit(is_status)).then(pl.lit(written))))


def with_term(deal_type: pl.Expr, term: pl.Expr) -> pl.Expr:
    """Return the type with a further term. Either may be null."""
    return pl.coalesce(deal_type + "; " + term, deal_type, term)


def _parse_stakes(table: StagingTable, layout: Layout) -> None:
    """Read the stakes as percentages. A stake in words, such as `Majority`, becomes a term of the type."""
    has_percent_sign = table.evaluate(table.text("stake").str.contains("%")).any()
    in_percent = has_percent_sign or table.has("stake_percent") or layout.id_scheme != "id"
    stake = without_footnotes(pl.coalesce(table.text("stake_percent"), table.text("stake")))
    in_words = stake.str.contains(r"(?i)^\D*(majority|minority|controlling|remaining)\D*$")
    deal_type = with_term(pl.col("type"), pl.when(in_words).then(stake + " stake"))
    table.set(stake=pl.when(~in_words).then(stake), type=deal_type)
    for field in _STAKES:
        table.parse_numbers(field, minimum=0)

    stakes = pl.concat(table.frame.select(_STAKES).get_columns()).drop_nulls()
    is_mostly_whole = (stakes == 1).sum() >= max(_FEWEST_WHOLE_STAKES, len(stakes) / 2) and not has_percent_sign
    is_plain = not in_percent and table.frame["stake"].is_not_null().any()
    if (stakes <= 1).all() and (is_plain or is_mostly_whole):
        table.frame = table.frame.with_columns(pl.col(_STAKES) * 100)
        if not is_plain:
            table.notes.append("No stake is above 1 and most are exactly 1, so they are read as fractions: 1 is 100%.")
    table.reject(pl.col("stake") > 100, "the stake is above 100%")


def _final_stake() -> pl.Expr:
    """Return the stake that the buyer holds after the deal, or would hold if its bid succeeded."""
    before = pl.col("stake_before").fill_null(0)
    stake = pl.col("stake")
    bid_for = before + pl.col("sought")
    # Until a deal closes, vendors give the buyer's toehold as its stake after the deal.
    is_open_bid = (pl.col("outcome") != "completed") & bid_for.is_not_null()
    if_open = pl.when(is_open_bid).then(pl.max_horizontal(stake, bid_for))
    # A stake that is smaller than the one held before can only be the part that was acquired.
    if_acquired = pl.when(stake < before).then(before + stake)
    summed = pl.coalesce(if_open, if_acquired, stake, before + pl.col("stake_acquired"), bid_for)
    return summed.clip(0, 100).round(6)


def _parse_statuses(table: StagingTable) -> None:
    """Set `outcome` to how far the deal has come, and reject the rows whose status is unknown."""
    status = pl.col("status")
    table.set(outcome=map_distinct(table.frame["status"], deal_status.parse_outcome, pl.String))
    is_unknown = status.is_not_null() & pl.col("outcome").is_null()
    if len(unknown := table.accepted_rows().filter(is_unknown)["status"]):
        table.notes.append(f"These statuses are not known, so their rows are rejected: {tally(unknown)}.")
    table.reject(is_unknown, pl.format("status {} is none of completed, announced, withdrawn, rumour", quoted(status)))

    by_type = pl.lit(map_distinct(table.frame["type"], deal_status.failed_outcome, pl.String))
    stated = pl.coalesce("outcome", by_type, pl.lit("announced"))
    # A withdrawal counts even where its cell has a mere `yes`, or a date that cannot be read.
    withdrawal = pl.lit(table.text_as_written("withdrawn"))
    is_marked = withdrawal.str.contains(deal_status.YES) | withdrawal.str.contains(r"[1-9]")
    is_called_off = (stated == "announced") & (pl.col("withdrawn").is_not_null() | is_marked)
    table.set(outcome=pl.when(is_called_off).then(pl.lit("withdrawn")).otherwise(stated))
    accepted = table.accepted_rows()
    blank = accepted.filter(status.is_null(), outcome="announced").height
    if blank and accepted["status"].is_not_null().any():
        table.notes.append(f"A deal with a blank status counts as announced: {counted(blank, 'row')}.")


def _refuse_column_of_unknown_types(table: StagingTable) -> None:
    """Refuse a column of types with no known term. It may hold industries, or stakes and rumours in other words."""
    types = table.frame["type"].drop_nulls()
    terms = {term for deal_type in types.unique() for term in deal_status.type_terms(deal_type)}
    if len(terms) >= _FEWEST_OTHER_TERMS and all(map(deal_status.unknown_terms, terms)):
        raise InputError(
            f"its column of types has no known type of deal: {tally(types, most=10)}. If these are types of deals, "
            "change them to words such as 'acquisition' and 'minority stake'. If they are not, add: --column type="
        )


def _note_unknown_types(table: StagingTable) -> None:
    """Note each unknown term of a type, with what became of its rows."""
    deals = table.accepted_rows()
    terms = map_distinct(deals["type"], deal_status.unknown_terms, pl.List(pl.String))
    unknown = deals.select("outcome", term=terms).explode("term").drop_nulls()
    if len(left_out := unknown.filter(outcome=UNKNOWN_TYPE)["term"]):
        table.notes.append(
            f"These types are not known, so their rows are no acquisitions: {tally(left_out)}. "
            "To count such a row, change its type to 'acquisition', or state a stake above 50%."
        )
    if len(ignored := unknown.filter(pl.col("outcome") != UNKNOWN_TYPE)["term"]):
        table.notes.append(
            f"These types are not known, so the stake or the rest of the type decides their rows: {tally(ignored)}."
        )
