"""This module reads an input file into the ledger's rows. It finds the format, and applies the rules of its kind."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from dealgraph.ingest.columns import advice, table_units
from dealgraph.ingest.columns.field_extraction import extract_fields
from dealgraph.ingest.columns.header_match import giving_headers_to_errors, named_headers
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.facts import padded_dates
from dealgraph.ingest.files.input_files import InputFile
from dealgraph.ingest.files.raw_tables import RawTable, find_tables
from dealgraph.ingest.files.unparsed_rows import UnparsedRows
from dealgraph.ingest.formats import registry
from dealgraph.ingest.formats.vendor_layout import VendorLayout
from dealgraph.ingest.ledger import table_schemas
from dealgraph.ingest.read_options import ReadOptions
from dealgraph.ingest.rows import companies, deals, financials, funding, mentions, news, parents, patents, portfolios
from dealgraph.ingest.rows.parties import Parties
from dealgraph.ingest.rows.staging_table import StagingTable
from dealgraph.ingest.text.text_buffer import StoryTextBuffer
from dealgraph.runtime.garbage_collection import without_cycle_collection

_ROW_BUILDERS = {
    "companies": companies.build_rows,
    "deals": deals.build_rows,
    "funding": funding.build_rows,
    "patents": patents.build_rows,
    "portfolios": portfolios.build_rows,
    "parents": parents.build_rows,
    "news": news.build_rows,
    "mentions": mentions.build_rows,
    "financials": financials.build_rows,
}


@dataclass(frozen=True)
class ParsedTable:
    """A parsed table has the typed rows that one table gave, and all that the user is told about it."""

    layout: Layout
    headers_by_field: Mapping[str, str]  # This gives the headers that each field was read from.
    rows: table_schemas.LedgerTables
    rows_read: int  # This counts the file's rows, rejected ones included.
    rejects: pl.DataFrame
    warnings: pl.DataFrame  # These rows were loaded without an unreadable detail.
    notes: list[str]
    texts: Iterable[pl.DataFrame] = ()  # Only news has these.
    headers: Sequence[str] = ()  # These are all of the file's, read or not.


def table_parsers(file: InputFile, options: ReadOptions) -> Iterator[tuple[str, Callable[[], ParsedTable]]]:
    """Yield the sheet name of each table in the file, with a function that parses the table."""
    if file_format := registry.find_headerless_format(file):
        yield "", partial(parse_batches, file_format.LAYOUT, {}, file_format.read(file), options)
    else:
        for sheet_name, candidates in find_tables(file, options.encoding):
            yield sheet_name, partial(_parse_table_with_header, candidates, options)


def _parse_table_with_header(candidates: list[RawTable], options: ReadOptions) -> ParsedTable:
    match = registry.match_header(candidates, options)
    with giving_headers_to_errors(match.header):
        parsed = parse_batches(match.layout, match.describe(), extract_fields(match), options)
    parsed.notes.extend([*advice.unread_column_notes(match), *match.notes])
    parsed.notes.extend(table_units.check_scales(match, parsed.rows))
    return replace(parsed, headers=named_headers(match.header))


@without_cycle_collection()
def parse_batches(
    layout: Layout, mapping: Mapping[str, str], batches: Iterable[UnparsedRows], options: ReadOptions
) -> ParsedTable:
    """Turn batches of text into typed rows, by the rules of the layout's kind."""
    texts: Iterable[pl.DataFrame] = ()
    if layout.kind == "news":
        texts = spool = StoryTextBuffer()
        batches = [spool.store(batches)]
    frames: dict[str, list[pl.DataFrame]] = {}
    rejects, warnings = [], []
    notes = [layout.note] if layout.note else []
    rows_read = 0
    for batch in batches:
        table = StagingTable(batch, options)
        if isinstance(layout, VendorLayout):
            layout.adapt(table)
        parties = Parties(table, layout.id_scheme)
        rows = _ROW_BUILDERS[layout.kind](table, parties, layout)
        notes += table.notes + padded_dates.padding_notes(rows)
        for name, frame in (rows | {"parties": parties.table()}).items():
            frames.setdefault(name, []).append(table_schemas.cast_to_schema(name, frame))
        # One row of a file may give several rows of a batch.
        rows_read += batch.frame["row"].n_unique()
        rejects.append(table.rejects().unique("row", keep="first", maintain_order=True))
        warnings.append(table.warnings())
    all_rows = {name: pl.concat(parts) for name, parts in frames.items()}
    distinct_notes = list(dict.fromkeys(notes))
    return ParsedTable(
        layout, mapping, all_rows, rows_read, pl.concat(rejects), pl.concat(warnings), distinct_notes, texts
    )
