"""This module decides which columns give each field of a layout.

The user's choice comes first, then the layout's own headers, and then the headers whose meaning fits the field.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple

from dealgraph.errors import InputError
from dealgraph.ingest.columns.column_values import stated_values, values_fit
from dealgraph.ingest.columns.header_meaning import NO_UNIT, HeaderMeaning, header_key, read_header
from dealgraph.ingest.columns.layout import Layout
from dealgraph.ingest.columns.table_kinds import FIELDS, MONEY_FIELDS, PARTIES
from dealgraph.ingest.values import units
from dealgraph.ingest.values.units import Unit

# Most fields take their best columns only. These take all that fit, and either join them or fall back on the next.
_JOINED = ("type", "categories", "sic", "naics", "aliases", "tags")
_FALLING_BACK = ("date", "completed", "filed", "founded", "published", "region", "body", "title")
# A wrong column does little harm in these, so their headers may have one unknown word, as `Target GECS Industry` has.
_DESCRIPTIVE = ("categories", "industry", "sector")
_ROLES = frozenset({"acquirer", "acq", "target", "acquired", "seller", "parent", "investor", "subsidiary"})
_PARENT_LEVELS = frozenset({"ultimate", "immediate"})
_BARE_DETAILS = frozenset({"country", "category", "industry", "sector", "business", "sic", "naics"})


@dataclass(frozen=True)
class Column:
    """A column has a position in its table. Amounts have a unit, and a year may have columns for its month and day."""

    index: int
    unit: Unit = NO_UNIT
    month: int | None = None
    day: int | None = None


class Doubt(NamedTuple):
    """A doubt is a column that is not read as a field, though it may be that field."""

    field: str
    header: str
    example: str = ""  # This is one of its values, if they are what speaks against it.
    is_rival: bool = False  # Its header fits as well as that of the column that is read.


@dataclass
class FieldMap:
    """A field map has the columns of each field. In each row, a field takes the first of them that is filled in."""

    columns: dict[str, list[Column]] = field(default_factory=dict)
    joined: set[str] = field(default_factory=set)  # These take all their filled columns instead, as a list.
    doubts: list[Doubt] = field(default_factory=list)
    stand_ins: set[str] = field(default_factory=set)  # These are read from a header that does not say so itself.

    @property
    def used_indexes(self) -> set[int]:
        parts = (part for columns in self.columns.values() for c in columns for part in (c.index, c.month, c.day))
        return {index for index in parts if index is not None}


@dataclass(frozen=True)
class HeaderRow:
    """A row is tried as a table's header. The first rows below it, where given, confirm or refute what it says."""

    cells: list[str]
    rows_below: Sequence[list[str]] = ()
    unit_cells: Mapping[int, str] = field(default_factory=dict)  # A row of units gives these, by position.

    @cached_property
    def keys(self) -> list[str]:
        return list(map(header_key, self.cells))

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys) - {""}

    @cached_property
    def meanings(self) -> list[HeaderMeaning]:
        suffixes = {index: f" ({unit})" for index, unit in self.unit_cells.items()}
        return [read_header(cell + suffixes.get(index, "")) for index, cell in enumerate(self.cells)]

    def values(self, index: int) -> list[str]:
        return stated_values(row[index] for row in self.rows_below if index < len(row))

    def differ(self, first: int, second: int) -> bool:
        """Return whether two columns state different things in some row."""
        rows = (row for row in self.rows_below if max(first, second) < len(row))
        return any(len(stated_values([row[first], row[second]])) > 1 for row in rows)

    def find(self, header: str, *, any_unit: bool = False) -> list[int]:
        """Return the positions of a header, perhaps also where a unit is added to it."""
        key = header_key(header)
        keys = zip(self.keys, map(_key_without_unit, self.cells) if any_unit else self.keys, strict=True)
        return [index for index, spellings in enumerate(keys) if key in spellings]


@lru_cache(maxsize=4096)
def _key_without_unit(header: str) -> str:
    return header_key(units.split_unit(header)[0])


@lru_cache(maxsize=4096)
def _ranks(kind: str, meanings: frozenset[str], table_meanings: frozenset[str]) -> dict[str, int]:
    """Return the fields that these meanings fit, each with the position of its first pattern that they fit."""
    ranks: dict[str, int] = {}
    for name, patterns in FIELDS[kind].items() if meanings else ():
        for rank, pattern in enumerate(patterns):
            if pattern.fits(meanings, table_meanings):
                ranks.setdefault(name, rank)
    return ranks


def names_a_field(header: str) -> bool:
    """Return whether a header, taken by itself, surely gives a field of some kind of table."""
    meaning = read_header(header)
    return not meaning.unknown_words and any(_ranks(kind, meaning.meanings, meaning.meanings) for kind in FIELDS)


def means_no_column(name: str, chosen_header: str) -> bool:
    """Return whether the user says, as with `--column status=`, that no column holds the status or the type."""
    return name in ("status", "type") and not chosen_header.strip()


def map_fields(row: HeaderRow, layout: Layout, chosen_headers: Mapping[str, str], *, has_buyer: bool) -> FieldMap:
    """Return the columns of each field that has any. With `has_buyer`, the user has named the buyer of all deals."""
    mapper = _Mapper(row, layout)
    mapper.take_chosen(chosen_headers)
    mapper.take_listed()
    if not (layout.fixed_columns or layout.streamed or layout.skipped):
        mapper.take_by_meaning(has_buyer=has_buyer)
    mapper.order_amounts()
    return mapper.fields


def check_repeated_headers(row: HeaderRow, fields: FieldMap) -> None:
    """Refuse a table in which a field's header occurs twice, over different values."""
    for name, columns in fields.columns.items():
        for first, second in ((a.index, b.index) for a in columns for b in columns if a.index < b.index):
            if row.keys[first] == row.keys[second] and name not in fields.joined and row.differ(first, second):
                raise InputError(f"it has two columns named {row.cells[first]!r} that differ. Rename one.")


class _Candidate(NamedTuple):
    """A candidate is a column whose header fits a field. The least one fits best."""

    unknown_words: int
    rank: int
    has_other_name: bool  # Its header is not the field's own name.
    position: int


class _Mapper:
    """The mapper fills in one field map. A column that one step takes is left alone by the later steps."""

    def __init__(self, row: HeaderRow, layout: Layout) -> None:
        self.fields = FieldMap()
        self._row = row
        self._layout = layout
        self._columns = self.fields.columns
        self._meanings = list(row.meanings)

    def _set(self, name: str, indexes: Sequence[int]) -> None:
        self._columns[name] = [Column(index, self._row.meanings[index].unit) for index in dict.fromkeys(indexes)]

    def take_chosen(self, chosen_headers: Mapping[str, str]) -> None:
        for name, header in chosen_headers.items():
            if name not in FIELDS.get(self._layout.kind, ()):
                continue
            if means_no_column(name, header):
                self._set(name, [])
            elif indexes := self._row.find(header):
                self._set(name, indexes)

    def take_listed(self) -> None:
        """Take the layout's own headers. A field whose column the user gave to another is left empty."""
        chosen = self.fields.used_indexes
        for name, headers in self._layout.columns.items():
            found = [index for header in headers for index in self._row.find(header, any_unit=name in MONEY_FIELDS)]
            if found and name not in self._columns:
                self._set(name, [index for index in found if index not in chosen])

    def take_by_meaning(self, *, has_buyer: bool) -> None:
        taken = self.fields.used_indexes.union(*map(self._row.find, self._layout.misleading))
        self._meanings = [HeaderMeaning() if index in taken else m for index, m in enumerate(self._meanings)]
        if self._layout.kind == "deals":
            self._infer_deal_roles(has_buyer=has_buyer)
        elif PARTIES[self._layout.kind]:
            self._infer_company()
        for name, candidates in self._candidates().items():
            if name not in self._columns:
                self._take_best(name, candidates)
        if self._layout.kind == "deals":
            self._drop_ids_of_other_parents()
            self._merge_stakes()
        self._join_date_parts()
        self._drop_currency_of_no_amount()

    def _candidates(self) -> dict[str, list[_Candidate]]:
        """Return the columns whose headers fit each field, the best first."""
        kind = self._layout.kind
        table_meanings = frozenset().union(*(meaning.meanings for meaning in self._meanings))
        own_names = _own_names(kind)
        found: dict[str, list[_Candidate]] = {}
        for index, meaning in enumerate(self._meanings):
            own_name = own_names.get(self._row.keys[index]) if meaning == self._row.meanings[index] else None
            for name, rank in ({own_name: 0} | _ranks(kind, meaning.meanings, table_meanings)).items():
                if name and name == own_name:
                    found.setdefault(name, []).append(_Candidate(0, rank, False, index))
                elif name and self._may_give(name, meaning):
                    found.setdefault(name, []).append(_Candidate(meaning.unknown_words, rank, True, index))
        return {name: sorted(found[name]) for name in FIELDS[kind] if name in found}

    def _may_give(self, name: str, meaning: HeaderMeaning) -> bool:
        if meaning.unknown_words > 2 or (meaning.unit != NO_UNIT and name not in MONEY_FIELDS):
            return False
        is_company_id = name.endswith("_id") and name not in ("round_id", "article_id")
        if self._layout.id_scheme != "id" and (is_company_id or name == "id"):
            return self._layout.id_scheme in meaning.meanings  # Another scheme's ids must not get the vendor's prefix.
        return True

    def _sure_candidates(self, name: str, candidates: list[_Candidate]) -> Iterator[_Candidate]:
        """Yield the free columns that are surely the field, and keep a doubt about each of the others."""
        # The date of a deal falls back on its completion, so those two fields may share a column.
        shared = {column.index for column in self._columns.get("date", [])} if name == "completed" else set()
        taken = self.fields.used_indexes - shared
        unknown_words_allowed = 1 if name.endswith(_DESCRIPTIVE) else 0
        for candidate in (candidate for candidate in candidates if candidate.position not in taken):
            header, values = self._row.cells[candidate.position], self._row.values(candidate.position)
            is_sure = candidate.unknown_words <= unknown_words_allowed
            if candidate.has_other_name and not values_fit(name, values):
                if is_sure:
                    self.fields.doubts.append(Doubt(name, header, values[0]))
            elif is_sure and not (name == "date" and not values and self._is_month(candidate.position)):
                yield candidate
            elif values:
                self.fields.doubts.append(Doubt(name, header))

    def _is_month(self, index: int) -> bool:
        return self._meanings[index].meanings & {"month", "year"} == {"month"}

    def _take_best(self, name: str, candidates: list[_Candidate]) -> None:
        sure = list(self._sure_candidates(name, candidates))
        if not sure:
            return
        indexes = [candidate.position for candidate in sure]
        best = [candidate.position for candidate in sure if candidate[:2] == sure[0][:2]]
        is_numbered = all("ordinal" in self._meanings[index].meanings for index in best)
        if name.endswith(_JOINED) or (name == "investors" and is_numbered):
            self.fields.joined.add(name)
        elif not name.endswith(_FALLING_BACK):
            indexes = [index for index in best if self._says_the_same(name, best[0], index)]
            rivals = [index for index in best if index not in indexes and self._row.differ(best[0], index)]
            self.fields.doubts.extend(Doubt(name, self._row.cells[index], is_rival=True) for index in rivals)
        self._set(name, indexes)

    def _says_the_same(self, name: str, first: int, second: int) -> bool:
        """Return whether a column repeats another, perhaps in another currency."""
        if name in MONEY_FIELDS and self._meanings[first].unit != self._meanings[second].unit:
            return True
        return self._row.keys[first] == self._row.keys[second]

    def _party_column(self, party: str) -> int | None:
        """Return the position of the column that surely names a party, if there is one."""
        for name in (party, f"{party}_id"):
            if self._columns.get(name):
                return self._columns[name][0].index
        candidates = self._candidates()
        for name in (party, f"{party}_id"):
            for candidate in candidates.get(name, []):
                values = self._row.values(candidate.position)
                if not candidate.unknown_words and (not candidate.has_other_name or values_fit(name, values)):
                    return candidate.position
        return None

    def _reword(self, index: int, remove: frozenset[str] | set[str], add: str) -> None:
        meaning = self._meanings[index]
        self._meanings[index] = replace(meaning, meanings=(meaning.meanings - remove) | {add})

    def _reword_roles(self, roles: set[str], needed: set[str], new_role: str) -> None:
        """Give a new role to the headers that have just these roles, and all the `needed` meanings."""
        for index, meaning in enumerate(self._meanings):
            if meaning.meanings & _ROLES == roles and needed <= meaning.meanings:
                self._reword(index, roles | needed, new_role)

    def _infer_deal_roles(self, *, has_buyer: bool) -> None:
        """Let other columns stand in for a missing party, and give the target the details that follow its name."""
        if self._party_column("target") is None:
            self._reword_roles(set(), {"company"}, "target")
        if self._party_column("target") is None and has_buyer:
            for index, meaning in enumerate(self._meanings):
                if meaning.is_only("name") or meaning.is_only("acquisition"):
                    self._reword(index, meaning.meanings, "target")
        target = self._party_column("target")
        if self._party_column("acquirer") is None:
            self._reword_roles({"acquirer", "parent"}, {"ultimate"}, "acquirer")
        acquirer = self._party_column("acquirer")
        if acquirer is None and target is not None and not has_buyer and self._parent_is_buyer(target):
            self._reword_roles({"parent"}, set(), "acquirer")
            acquirer = self._party_column("acquirer")
            self.fields.stand_ins.add("acquirer")
        if acquirer is None:  # In a table of buy-outs the investors are the buyers, but only the user can tell.
            investors = (index for index, m in enumerate(self._meanings) if m.is_only("investor", "name"))
            self.fields.doubts.extend(
                Doubt("acquirer", self._row.cells[i]) for i in investors if "investor" in self._meanings[i].meanings
            )
        if target is not None:
            end = acquirer if acquirer is not None and acquirer > target else len(self._meanings)
            for index in range(0 if has_buyer else target + 1, end):
                meanings = self._meanings[index].meanings
                if meanings & _BARE_DETAILS and not meanings & _ROLES:
                    self._reword(index, set(), "target")

    def _parent_is_buyer(self, target: int) -> bool:
        """Return whether the table speaks of what was acquired. Beside a `Target`, a parent may be the seller."""
        target_meanings = self._row.meanings[target].meanings
        if "target" in target_meanings:
            return "acquiree" in target_meanings
        return any(meaning.meanings & {"acquired", "acquisition"} for meaning in self._row.meanings)

    def _infer_company(self) -> None:
        """In a table with one party, give that party the headers that name none, such as `Ticker`."""
        if len(PARTIES[self._layout.kind]) > 1 or self._layout.kind == "mentions":
            return
        details = _BARE_DETAILS | {"ticker", "website", "security_id", "cusip"}
        if self._layout.kind == "financials" and self._party_column("company") is None:
            details |= {"name"}
        for index, meaning in enumerate(self._meanings):
            if meaning.meanings & details and not meaning.meanings & _ROLES:
                self._reword(index, set(), "company")

    def _drop_ids_of_other_parents(self) -> None:
        """Leave out a parent's id unless the same parent, ultimate or immediate, is named."""
        for parent in ("acquirer_parent", "target_parent"):
            columns = [self._columns.get(name, [])[:1] for name in (parent, f"{parent}_id")]
            levels = {self._row.meanings[c.index].meanings & _PARENT_LEVELS for found in columns for c in found}
            if len(levels) > 1 and f"{parent}_id" not in self._layout.columns:
                del self._columns[f"{parent}_id"]

    def _merge_stakes(self) -> None:
        """Let the stake held after a deal fall back on the stake acquired. A `%` makes it `stake_percent`."""
        acquired = self._columns.get("stake_acquired", [])
        held = self._columns.pop("stake_percent", [])
        in_percent = bool(held)
        held = held + self._columns.pop("stake", [])
        if "stake_before" in self._columns:
            acquired = []  # It must be added to the stake before, so it cannot stand for the stake after.
        elif not held:
            self._columns.pop("stake_acquired", None)
        if stakes := held + acquired:
            in_percent |= any("percent" in self._row.meanings[column.index].meanings for column in stakes)
            self._columns["stake_percent" if in_percent else "stake"] = stakes

    def _join_date_parts(self) -> None:
        """Give each column of years the columns of its month and day."""
        dates = self._columns.get("date", [])
        for position, column in enumerate(dates):
            meanings = self._meanings[column.index].meanings
            if "year" in meanings and (month := self._date_part("month", meanings)) is not None:
                dates[position] = replace(column, month=month, day=self._date_part("day", meanings))

    def _date_part(self, part: str, year_meanings: frozenset[str]) -> int | None:
        for index, meaning in enumerate(self._meanings):
            is_part = part in meaning.meanings and meaning.is_only(part, *year_meanings - {"year"})
            if is_part and values_fit(part, self._row.values(index)):
                return index
        return None

    def _drop_currency_of_no_amount(self) -> None:
        """Leave out a deal's native currency unless an amount is said to be in it. The others were converted."""

        def is_native(name: str) -> bool:
            return any("native" in self._meanings[column.index].meanings for column in self._columns.get(name, []))

        if is_native("currency") and not any(map(is_native, MONEY_FIELDS)):
            del self._columns["currency"]

    def order_amounts(self) -> None:
        """Put an amount in the deal's own currency before a converted one, if a column says which currency that is."""
        own_is_known = "currency" in self._columns
        for name in self._columns.keys() & set(MONEY_FIELDS):
            self._columns[name].sort(key=lambda column: (column.unit.currency is None) != own_is_known)


@lru_cache
def _own_names(kind: str) -> dict[str, str]:
    return {header_key(name): name for name in FIELDS[kind]}
