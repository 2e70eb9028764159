"""This module finds a table's header row, and the layout that it belongs to."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice, zip_longest

from dealgraph.errors import InputError, UnknownLayoutError
from dealgraph.ingest import limits
from dealgraph.ingest.columns import advice, kind_evidence, table_units
from dealgraph.ingest.columns.field_mapping import HeaderRow, check_repeated_headers, map_fields, means_no_column
from dealgraph.ingest.columns.header_match import HeaderMatch, giving_headers_to_errors
from dealgraph.ingest.columns.header_meaning import header_key, read_header
from dealgraph.ingest.columns.layout import PLAIN, Layout
from dealgraph.ingest.columns.table_kinds import FIELDS
from dealgraph.ingest.files.raw_tables import RawTable

ROWS_SEARCHED_FOR_HEADER = 30
_ROWS_SAMPLED = 100
_NumberedRows = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Trial:
    """A trial reads one of a table's top rows as its header, by the header's words alone."""

    table: RawTable
    rows: _NumberedRows
    position: int
    quality: tuple[int, ...]  # The row that reads best as a header has the greatest.
    is_decisive: bool


@dataclass(frozen=True)
class HeaderMatcher:
    """The matcher finds the row near the top of a table that reads best as a header, and then its best layout."""

    layouts: Sequence[Layout]  # Of the vendors' layouts that fit, the first wins.
    kind: str | None  # The user gives this with --kind.
    chosen_headers: Mapping[str, str]  # The user gives these, by field, with --column.
    unit: str | None = None
    acquirer: str | None = None

    def match(self, tables: Sequence[RawTable]) -> HeaderMatch:
        """Return the best match among the ways to split one table, or raise an error that says why there is none."""
        failures: list[InputError] = []
        best = max(self._trials(tables, failures), key=lambda trial: trial.quality, default=None)
        try:
            if not best:
                raise UnknownLayoutError("it is empty.")
            with giving_headers_to_errors(best.rows[best.position][1]):
                return self._match_row(best.table, best.rows, best.position)
        except UnknownLayoutError:
            if failures:  # A failure may be due to one delimiter only, so it counts only if no other one fits.
                raise failures[0] from None
            raise

    def _trials(self, tables: Sequence[RawTable], failures: list[InputError]) -> Iterator[_Trial]:
        """Try each row near the top of each table as the header, until one leaves no doubt."""
        for table in tables:
            rows = _read_top_rows(table, failures)
            for position in range(min(len(rows), ROWS_SEARCHED_FOR_HEADER)):
                trials = [self._try_row(table, reading, position) for reading in _readings(rows, position)]
                yield from trials
                if any(trial.is_decisive for trial in trials):
                    return

    def _try_row(self, table: RawTable, rows: _NumberedRows, position: int) -> _Trial:
        row_number, cells = rows[position]
        row = HeaderRow(cells)
        may_be_plain = bool(_count_known(cells) or self.chosen_headers)
        matches = list(self._try_layouts(table, row_number, row, plain_too=may_be_plain))
        complete = [match for match in matches if not match.missing_fields]
        is_vendors = any(match.layout.name != PLAIN for match in complete)
        is_specific = any(match.layout.kind != "companies" for match in complete)
        most_read = max((len(match.fields.used_indexes) for match in matches), default=0)
        width = sum(map(bool, cells))
        # One known word may be chance, in any row. Then the widest row is the likeliest header.
        is_one_name = bool(complete) and position + 1 < len(rows) and width >= sum(map(bool, rows[position + 1][1]))
        quality = is_vendors, is_specific, most_read if most_read > 1 else 0, is_one_name, width, -position
        is_decisive = is_vendors or (is_specific and most_read >= max(3, width / 2))
        return _Trial(table, rows, position, quality, is_decisive)

    def _try_layouts(
        self, table: RawTable, row_number: int, row: HeaderRow, *, plain_too: bool = True
    ) -> Iterator[HeaderMatch]:
        constants = {"acquirer": self.acquirer} if self.acquirer else {}
        for layout in self.layouts:
            if self.kind in (None, layout.kind) and (plain_too if layout.name == PLAIN else self._fits(layout, row)):
                fields = map_fields(row, layout, self.chosen_headers, has_buyer=bool(self.acquirer))
                yield HeaderMatch(table, layout, row_number, row, fields, constants)

    def _fits(self, layout: Layout, row: HeaderRow) -> bool:
        """Return whether the row has one of a vendor's signatures. With --kind, the values below it do not count."""
        signatures = (set(map(header_key, signature)) for signature in layout.signatures)
        if not any(keys == row.key_set if layout.exact_signature else keys <= row.key_set for keys in signatures):
            return False
        if not row.key_set.isdisjoint(map(header_key, layout.unless)):
            return False
        return bool(self.kind) or all(
            any(re.search(expression, value) for index in row.find(header) for value in row.values(index))
            for header, expression in layout.holds.items()
        )

    def _match_row(self, table: RawTable, rows: _NumberedRows, position: int) -> HeaderMatch:
        row_number, cells = rows[position]
        # Files that were joined end to end repeat their header.
        row = HeaderRow(cells, [below for _, below in rows[position + 1 :] if below != cells])
        if row_with_units := table_units.with_unit_row(row):
            row, row_number = row_with_units, rows[position + 1][0]
        match = self._choose(list(self._try_layouts(table, row_number, row)))
        self._check_options(match)
        check_repeated_headers(row, match.fields)
        titles = [" ".join(above) for _, above in rows[:position]]
        return table_units.with_units(match, titles, self.unit)

    def _choose(self, matches: list[HeaderMatch]) -> HeaderMatch:
        """Return the first complete match of a vendor, or else the plain one that explains most columns."""
        for match in (match for match in matches if match.layout.name != PLAIN):
            if match.layout.skipped:
                raise UnknownLayoutError(f"it holds {match.layout.skipped}, which dealgraph does not read.")
            if displaced := match.displaced_fields:
                raise InputError(
                    f"--column takes the column that {match.layout.name} has for the {displaced[0]}. "
                    f'Name another with --column "{displaced[0]}=HEADER".'
                )
            is_about_others = match.layout.kind == "companies" and kind_evidence.subject_of_headers(match.row)
            if not match.missing_fields and (self.kind or not is_about_others):
                return match
        plain = [match for match in matches if match.layout.name == PLAIN]
        is_guided = bool(self.kind or self.chosen_headers)
        loadable = [m for m in plain if not m.missing_fields and (is_guided or kind_evidence.is_convincing(m))]
        nearest = _nearest_miss(plain)
        best = max(loadable, key=self._plain_quality, default=None)
        # `name` alone makes a table of companies, so that must not beat a near miss that explains more columns.
        if best and (best.layout.kind != "companies" or not _explains_more(nearest, best)):
            return best
        self._check_headers(nearest)
        error = advice.unknown_layout_error(nearest, kind_is_given=bool(self.kind))
        if best:
            raise UnknownLayoutError(f"{error}\nTo load only its companies, add: --kind companies")
        raise error

    def _plain_quality(self, match: HeaderMatch) -> tuple[int, ...]:
        has_chosen_fields = self.chosen_headers.keys() <= match.columns.keys()
        return has_chosen_fields, match.layout.kind != "companies", len(match.main_fields)

    def _check_headers(self, match: HeaderMatch) -> None:
        for field, header in self.chosen_headers.items():
            if not means_no_column(field, header) and not match.row.find(header):
                raise InputError(f"it has no column {header!r}. Its columns are: {advice.list_headers(match.header)}.")

    def _check_options(self, match: HeaderMatch) -> None:
        """Refuse a --column or --acquirer that does not fit the match."""
        for field in self.chosen_headers:
            if field not in FIELDS[match.layout.kind]:
                raise InputError(f"it reads as a {match.layout.kind} table, which has no field {field!r}. Set --kind.")
        self._check_headers(match)
        if self.acquirer and (named := [name for name in ("acquirer", "acquirer_id") if match.columns.get(name)]):
            header = match.header[match.columns[named[0]][0].index]
            raise InputError(f"it names its buyers in the column {header!r}. Leave out --acquirer.")


def _read_top_rows(table: RawTable, failures: list[InputError]) -> _NumberedRows:
    """Return the first rows that are not blank. If reading fails, keep the error and return the rows above it."""
    top_rows: _NumberedRows = []
    try:
        with closing(table.read_rows()) as rows:
            filled_rows = ((row, cells) for row, cells, _ in rows if any(map(str.strip, cells)))
            for row, cells in islice(filled_rows, ROWS_SEARCHED_FOR_HEADER + _ROWS_SAMPLED):
                if len(cells) > limits.COLUMNS:
                    raise InputError(f"row {row} has more than the limit of {limits.COLUMNS:,} columns.")
                top_rows.append((row, cells))
    except InputError as error:
        failures.append(error)
    return top_rows


def _count_known(cells: list[str]) -> int:
    return sum(bool(meaning.meanings) and not meaning.unknown_words for meaning in map(read_header, cells))


def _readings(rows: _NumberedRows, position: int) -> Iterator[_NumberedRows]:
    """Yield the rows as they are, and then with this row and the next as one, if both hold header words."""
    yield rows
    if position + 1 < len(rows):
        (_, upper), (row_number, lower) = rows[position : position + 2]
        if upper != lower and _has_header_words_only(upper) and _has_header_words_only(lower):
            yield [*rows[:position], (row_number, _stack(upper, lower)), *rows[position + 2 :]]


def _has_header_words_only(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.strip()]
    has_data = any(cell.strip()[0].isdecimal() for cell in filled)
    return not has_data and _count_known(filled) >= max(2, len(filled) / 2)


def _stack(upper: list[str], lower: list[str]) -> list[str]:
    """Join two rows of a header. A party in the upper row, such as `Target`, spans the blank cells to its right."""
    cells = []
    party = ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        if above.strip():
            party = above if read_header(above).is_only("acquirer", "target", "seller", "company") else ""
        cells.append(f"{above.strip() or party} {below}".strip() if below.strip() else above)
    return cells


def _nearest_miss(matches: list[HeaderMatch]) -> HeaderMatch:
    """Return the match that the user most likely meant, among those that lack a required field."""
    deals = next((match for match in matches if match.layout.kind == "deals"), None)
    if deals and deals.missing_fields and any(map(kind_evidence.ignores_a_deal_party, matches)):
        return deals
    misses = [match for match in matches if match.missing_fields and kind_evidence.is_distinctive(match)] or matches
    return max(misses, key=lambda match: len(match.main_fields) - len(match.missing_fields))


def _explains_more(miss: HeaderMatch, companies: HeaderMatch) -> bool:
    return len(miss.missing_fields) == 1 and len(miss.main_fields) > len(companies.columns)
