"""A header match reads one row of a table as the header of one layout."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from dealgraph.errors import InputError
from dealgraph.ingest.columns.field_mapping import Column, Doubt, FieldMap, HeaderRow
from dealgraph.ingest.columns.header_meaning import HeaderMeaning
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.columns.table_kinds import PARTIES, PARTY_DETAILS, PLAIN_LAYOUTS
from dealgraph.ingest.files.raw_tables import RawTable

_SHOWN_AS = {"stake_percent": "stake"}  # Users know only one field, whether or not its header says `%`.


@dataclass(frozen=True)
class HeaderMatch:
    """A match has the table, its layout, its header and the columns of each field."""

    table: RawTable
    layout: Layout
    last_header_row: int  # The data starts below this row, which is the row of units if there is one.
    row: HeaderRow
    fields: FieldMap
    constants: Mapping[str, str] = field(default_factory=dict)  # The user gave these fields one value for all rows.
    notes: tuple[str, ...] = ()
    unit_option: str = ""  # The user gave this with --unit.

    @property
    def header(self) -> list[str]:
        return self.row.cells

    @property
    def columns(self) -> Mapping[str, list[Column]]:
        return self.fields.columns

    @property
    def missing_fields(self) -> list[str]:
        """Return the first field of each required group that has no column."""
        present = {name for name, columns in self.columns.items() if columns} | self.constants.keys()
        return [group[0] for group in self.layout.required if present.isdisjoint(group)]

    @property
    def displaced_fields(self) -> list[str]:
        """Return the fields that the kind of table needs, and whose only column the user gave to another field."""
        groups = PLAIN_LAYOUTS[self.layout.kind].required
        found = ([name for name in group if name in self.columns] for group in groups)
        return [names[0] for names in found if names and not any(self.columns[name] for name in names)]

    @property
    def main_fields(self) -> set[str]:
        """Return the fields that tell this kind of table from others, which the details of its parties do not."""
        details = {f"{party}_{detail}" for party in PARTIES.get(self.layout.kind, ()) for detail in PARTY_DETAILS}
        stand_ins = {name for group in self.layout.required if group[0] not in self.columns for name in group}
        return self.columns.keys() - (details - stand_ins)

    @property
    def unread(self) -> dict[str, HeaderMeaning]:
        """Return the headers of the columns that no field takes, with their meanings."""
        used = self.fields.used_indexes
        cells = ((index, one_line(cell)) for index, cell in enumerate(self.header) if index not in used)
        return {cell: self.row.meanings[index] for index, cell in cells if cell}

    @property
    def unheaded_positions(self) -> list[int]:
        """Return the positions of the columns that have no header, and hold more than the numbers of the rows."""
        blank = (index for index, cell in enumerate(self.header) if not cell.strip())
        return [index for index in blank if not all(value.rstrip(".").isdecimal() for value in self.row.values(index))]

    @property
    def open_doubts(self) -> list[Doubt]:
        """Return the doubts about unread columns. One about the stake acquired counts as about the stake."""
        doubts = (doubt for doubt in self.fields.doubts if one_line(doubt.header) in self.unread)
        return list(dict.fromkeys(d._replace(field="stake") if d.field == "stake_acquired" else d for d in doubts))

    def describe(self) -> dict[str, str]:
        """Return the headers that each field is read from, as the user is shown them."""
        described = {name: repr(value) for name, value in self.constants.items()}
        in_file_order = sorted(self.columns.items(), key=lambda item: [column.index for column in item[1]])
        for name, columns in in_file_order:
            parts = ([index for index in (c.index, c.month, c.day) if index is not None] for c in columns)
            headers = dict.fromkeys(" with ".join(one_line(self.header[index]) for index in part) for part in parts)
            if headers:
                described[_SHOWN_AS.get(name, name)] = (" and " if name in self.fields.joined else " or ").join(headers)
        return described


def named_headers(cells: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(one_line, cells))))


@contextmanager
def giving_headers_to_errors(cells: Sequence[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.headers = named_headers(cells)
        raise


def one_line(header: str) -> str:
    """Return a header without its line breaks and padding."""
    return " ".join(header.split())
