"""This module reads the ledger's rows, with all that is known about them before records are linked."""

from collections.abc import Iterator
from contextlib import contextmanager

import polars as pl

from dealgraph.errors import DamageError
from dealgraph.ingest.facts import padded_dates
from dealgraph.ingest.ledger.manifest import Ledger
from dealgraph.ingest.ledger.table_schemas import LedgerTables
from dealgraph.ingest.text import deduplication, story_rows
from dealgraph.ingest.values.countries import countries_of_regions


def read_ledger_rows(ledger: Ledger) -> LedgerTables:
    """Return each table over all sources, with what the stories say and what is judged on each row's whole file."""
    ledger.require_intact()
    with unreadable_files_as_damage(ledger):
        rows = ledger.read_tables(ledger.sources)
        rows["articles"] = deduplication.with_story_ids(rows["articles"])
        return with_whole_file_columns(story_rows.with_story_rows(rows, ledger.tag_files, lambda _: rows))


@contextmanager
def unreadable_files_as_damage(ledger: Ledger) -> Iterator[None]:
    """Report the damage of a file that has no checksum, which shows only when it is read."""
    try:
        yield
    except pl.exceptions.ComputeError as error:
        raise DamageError(f"A file in {ledger.workspace.ledger} cannot be read: {error}") from error


def with_whole_file_columns(rows: LedgerTables) -> LedgerTables:
    """Give each row what is judged on its whole file. `rows` must hold whole series.

    No later rule looks at a file as a whole, so those rules may be given any part of the rows.
    """
    parties, funding = rows["parties"], rows["funding"]
    exports = parties.filter(pl.col("export").str.starts_with("crunchbase")).group_by("series").agg(pl.max("export"))
    has_company = pl.col("company").is_not_null()
    has_amount = has_company & pl.col("amount").is_not_null()
    has_investors = has_company & (pl.col("investors").list.len() > 0)
    from_news = pl.col("source").is_in(rows["articles"]["source"].unique().implode())
    marked = {
        "parties": _with_inferred_countries(parties).with_columns(from_news=from_news),
        "deals": rows["deals"].join(exports, on="series", how="left", maintain_order="left"),
        "funding": funding.with_columns(only_investors=(~has_amount.any() & has_investors.any()).over("series")),
    }
    return padded_dates.with_padding_marks(rows | marked)


def _with_inferred_countries(parties: pl.DataFrame) -> pl.DataFrame:
    """Add the `inferred_country` of each region, where the regions of a file's parties with no country show it."""
    incomplete = parties.filter(pl.col("country").is_null()).select("source", "region").drop_nulls().unique()
    inferred = [
        (source, region, country)
        for source, regions in incomplete.group_by("source").agg("region").iter_rows()
        for region, country in countries_of_regions(regions).items()
    ]
    columns = dict.fromkeys(("source", "region", "inferred_country"), pl.String)
    countries = pl.DataFrame(inferred, columns, orient="row")
    return parties.join(countries, on=["source", "region"], how="left", maintain_order="left")
