"""This module adapts deals from Zephyr (now Orbis M&A), Capital IQ, Bloomberg, PitchBook and Wikidata."""

import polars as pl

from dealgraph.ingest.columns.table_kinds import STAKE_FIELDS
from dealgraph.ingest.formats.vendor_layout import load_layouts
from dealgraph.ingest.rows.deal_outcomes import keep_unknown_statuses
from dealgraph.ingest.rows.staging_table import StagingTable, quoted

_ROLES = ("acquirer", "target")


def adapt_zephyr(table: StagingTable) -> None:
    """Fill in the further rows of a deal with several buyers or targets, which leave the other columns blank."""
    text = table.text
    keep_unknown_statuses(table)
    table.set(date=pl.coalesce(text("date"), text("completed"), text("rumoured")), deal=text("deal").forward_fill())
    # Where it has no figure, Zephyr writes `Unknown majority`, `Unknown minority` or `Unknown %`.
    for field in filter(table.has, STAKE_FIELDS):
        is_readable = r"\d|majority|minority" if field in ("stake", "stake_percent") else r"\d"
        table.set(**{field: pl.when(pl.col(field).str.contains(is_readable)).then(field)})
    for field in filter(table.has, ("date", "completed", "withdrawn", "status", "type", *STAKE_FIELDS)):
        table.set(**{field: pl.col(field).forward_fill().over("deal")})
    table.reject(text("acquirer").is_null() & text("target").is_null(), "no acquirer and no target")
    for role in _ROLES:
        fields = [field for field in table.frame.columns if field.partition("_")[0] == role]
        in_first_row = pl.col(fields).first().over("deal")
        table.frame = table.frame.with_columns(
            pl.when(text(role).is_null()).then(in_first_row).otherwise(pl.col(fields))
        )


def adapt_capital_iq(table: StagingTable) -> None:
    """Remove the mark that follows a company's main industry, as in `Software (Primary)`."""
    for field in filter(table.has, (f"{role}_categories" for role in _ROLES)):
        table.set(**{field: pl.col(field).str.replace_all(r"\s*\(Primary\)", "") + ";"})


def adapt_bloomberg(table: StagingTable) -> None:
    """Tell a withdrawal from a completion, which share a column, and take the market off tickers such as `ARV US`."""
    is_called_off = table.text("status").str.contains("(?i)terminated|withdrawn")
    is_completed = table.text("status").str.contains("(?i)complete")
    for field, applies in (("withdrawn", is_called_off), ("completed", is_completed)):
        table.set(**{field: pl.coalesce(table.text(field), pl.when(applies).then(table.text("ended")))})
    for field in filter(table.has, (f"{role}_ticker" for role in _ROLES)):
        ticker = pl.col(field).str.replace(r"(?i)( US)?( Equity)?$", "")
        is_placeholder = ticker.str.contains(r"^\d+[DQZ]\b")  # Unlisted companies have these.
        table.set(**{field: pl.when(~is_placeholder).then(ticker)})


def _clean_pitchbook_investors(table: StagingTable, field: str) -> None:
    """Separate the investors by semicolons, without the partners that follow them, as in `Fern Ventures (Jo Lee)`."""
    table.set(**{field: table.text(field).str.replace_all(r"\s*\([^():]*\)", "")})
    names = pl.lit(table.split_list(field, commas=True)).list.join("; ")
    table.set(**{field: pl.when(names != "").then(names)})


def adapt_pitchbook_deals(table: StagingTable) -> None:
    _clean_pitchbook_investors(table, "acquirer")


def adapt_pitchbook_rounds(table: StagingTable) -> None:
    """Reject the rows that raised no money: purchases, and rounds that failed or are still open."""
    _clean_pitchbook_investors(table, "investors")
    is_purchase = table.text("round").str.contains("(?i)merger|acquisition|buyout")
    table.reject(is_purchase, "it is a purchase and no round. --kind deals reads the purchases")
    status = table.text("deal_status")
    table.reject(~status.str.contains("(?i)complete"), pl.format("the round's status is {}", quoted(status)))


def adapt_wikidata(table: StagingTable) -> None:
    """Cut each entity's URL to its id, and each date to its precision. One of several countries is not picked."""
    for role in ("acquirer", "target"):
        table.reject(table.text(role).is_null(), f"the {role} has no name in English")
        table.set(**{f"{role}_id": pl.col(f"{role}_id").str.extract(r"(Q\d+)$")})
        country = table.text(f"{role}_country")
        table.set(**{f"{role}_country": pl.when(~country.str.contains("|", literal=True)).then(country)})
    # Wikidata pads a year to 1 January, and gives its precision as 9 (year), 10 (month) or 11 (day).
    characters = table.text("precision").replace_strict({"9": 4, "10": 7}, default=10)
    table.set(date=pl.col("date").str.slice(0, characters))


LAYOUTS = load_layouts(
    "deal_databases.toml",
    adapt_zephyr,
    adapt_capital_iq,
    adapt_bloomberg,
    adapt_pitchbook_deals,
    adapt_pitchbook_rounds,
    adapt_wikidata,
)
