"""This module keeps the clusters of records that are one company, and finds the conflicts that keep two apart."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from dealgraph.frame_operations import join_lists
from dealgraph.ingest.identity import names
from dealgraph.ingest.identity.records import ACTIVE_ROLES, HAS_CRUNCHBASE_ID, KNOWN_SINCE, Records, Role
from dealgraph.ingest.identity.vocabulary import HOME_COUNTRIES

# A name that more companies than this share, such as `#NAME?`, identifies none of them.
MAX_NAMESAKES = 200
_MAX_REVIEWED_PER_BLOCK = 10
_BATCH_RECORDS = 20_000
_FOUNDING_TOLERANCE = timedelta(days=365)


class MatchStrength(IntEnum):
    """The strength of the evidence for a match decides which conflicts it overrules."""

    WEAK = 0  # It overrules none.
    MEDIUM = 1  # It overrules two sets of accounts for one year.
    STRONG = 2  # It also overrules different websites, countries, legal forms and ages.


class Cluster(NamedTuple):
    """A cluster holds the records of one company, and their attributes.

    Its sets never change, so a million clusters can share the few that most of them have.
    """

    members: frozenset[int]
    spellings: frozenset[str]
    exports: frozenset[str]
    informative_exports: frozenset[str]  # These leave out Crunchbase's records with no fact, website or ticker.
    countries: frozenset[str]
    domains: frozenset[str]
    forms: frozenset[str]
    accounts: frozenset[str]  # Each is a series of files and a fiscal year.
    known_since: frozenset[date]  # Each record contributes its `KNOWN_SINCE`.
    counterparts: frozenset[int]  # These are the records that it bought or owns, or that bought or own it.
    # This is the founding of each record whose first fact is a round. A ticker adds `date.min`.
    started_up: frozenset[date]
    active_since: frozenset[date]  # This is each record's first day with accounts, news or a purchase.

    def is_younger_than(self, other: "Cluster") -> bool:
        """Return whether this is a start-up that was founded well after the other was active."""
        if not self.started_up or not other.active_since:
            return False
        return min(self.started_up | self.active_since) - min(other.active_since) > _FOUNDING_TOLERANCE

    def likely_forms(self) -> Set[str]:
        """Return the stated families of legal forms, or else those that its countries use."""
        return self.forms or {family for family, homes in HOME_COUNTRIES.items() if self.countries & homes}

    def union(self, other: "Cluster") -> "Cluster":
        """Return both clusters as one. An existing set is used again wherever it can be, to save memory."""
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return Cluster(*[ours if theirs <= ours else ours | theirs if ours else theirs for ours, theirs in pairs])


@dataclass(frozen=True)
class UncertainMatch:
    """Two records share some evidence but were not joined, so the user should review them."""

    record: int
    other: int
    reason: str


class Clusters:
    """This is a union-find over records. A `Cluster` is built only for the few records that a rule looks at."""

    def __init__(self, records: Records) -> None:
        self.uncertain_matches: list[UncertainMatch] = []
        self._parent: dict[int, int] = {}
        self._by_root: dict[int, Cluster] = {}
        self._splits: list[tuple[list[int], list[int]]] = []
        self._attributes = _attributes(records).get_columns()

    def root(self, record: int) -> int:
        """Return the record that represents this record's cluster."""
        while record in self._parent:
            record = self._parent[record]
        return record

    def roots(self) -> pl.Series:
        """Return the root of every record."""
        roots = pl.int_range(len(self._attributes[0]), dtype=pl.UInt32, eager=True)
        joined = sorted(self._parent)
        return roots.scatter(joined, [self.root(record) for record in joined]) if joined else roots

    def preload(self, records: Iterable[int]) -> None:
        """Build the clusters of many records in one go, which is far quicker than one at a time."""
        missing = sorted({self.root(record) for record in records} - self._by_root.keys())
        for start in range(0, len(missing), _BATCH_RECORDS):
            batch = missing[start : start + _BATCH_RECORDS]
            fields = ([_interned(*values) for values in column.gather(batch).to_list()] for column in self._attributes)
            self._by_root.update(zip(batch, map(Cluster, map(_interned, batch), *fields), strict=True))

    def __getitem__(self, record: int) -> Cluster:
        root = self.root(record)
        if root not in self._by_root:
            self.preload([root])
        return self._by_root[root]

    def keep_apart(self, staying: list[int], leaving: list[int]) -> None:
        """Note that the user has split the records `leaving` from the records `staying`."""
        self._splits.append((staying, leaving))

    def kept_apart(self, record: int, other: int) -> bool:
        """Return whether the user has split the clusters of these two records."""
        pair = {self.root(record), self.root(other)}
        return len(pair) == 2 and any(
            {self.root(stayer), self.root(leaver)} == pair
            for staying, leaving in self._splits
            for stayer in staying
            for leaver in leaving
        )

    def unite(self, record: int, other: int) -> None:
        """Join two clusters whatever their conflicts, unless the user has split them."""
        small, large = sorted((self.root(record), self.root(other)), key=lambda root: (len(self[root].members), root))
        if small != large and not self.kept_apart(small, large):
            self._by_root[large] = self[large].union(self._by_root.pop(small))
            self._parent[small] = large

    def join_despite_ids(self, record: int, other: int, strength: MatchStrength) -> None:
        """Join two clusters unless facts contradict it. Different ids do not, if they are only Crunchbase's."""
        shared_exports = self[record].exports & self[other].exports
        are_fallible = all(export.startswith("crunchbase") for export in shared_exports)
        if are_fallible and not self.contradiction(record, other, strength):
            self.unite(record, other)

    def conflict(self, record: int, other: int, strength: MatchStrength) -> str | None:
        """Return why two clusters are not one company despite evidence of this strength, or None if they may be."""
        one, two = self[record], self[other]
        # A bare profile that has joined a company in business adds nothing that could tell it from another.
        if one.active_since and two.active_since:
            shared_exports = one.informative_exports & two.informative_exports
        else:
            shared_exports = one.exports & two.exports
        if shared_exports:
            return "one export gives them different ids"
        return self.contradiction(record, other, strength)

    def contradiction(self, record: int, other: int, strength: MatchStrength) -> str | None:
        """Return a conflict between what is known of two clusters. Ids are ignored, as vendors have duplicates."""
        one, two = self[record], self[other]
        if not one.counterparts.isdisjoint(two.members):
            return "one bought or owns the other"
        if strength is MatchStrength.STRONG:
            return None
        if one.domains and two.domains and not any(a in b or b in a for a in one.domains for b in two.domains):
            return "their websites differ"
        if names.sets_conflict(one.countries, two.countries):
            return "their countries differ"
        if names.sets_conflict(one.forms, two.forms):
            return "their legal forms differ"
        if one.is_younger_than(two) or two.is_younger_than(one):
            return "one is a start-up that was founded after the other was active"
        if strength is MatchStrength.WEAK and not one.accounts.isdisjoint(two.accounts):
            return "one file gives accounts for both in the same year"
        return None

    def have_similar_names(self, record: int, other: int) -> bool:
        """Return whether any name of one cluster resembles any name of the other."""
        ours, theirs = ([names.parse(text) for text in self[member].spellings] for member in (record, other))
        return any(names.are_similar(one, two) for one in ours for two in theirs)

    def flag_for_review(self, record: int, other: int, reason: str) -> None:
        self.uncertain_matches.append(UncertainMatch(record, other, reason))

    def join(self, block: Sequence[int], evidence: str, strength: MatchStrength) -> None:
        """Join the records of a block, which share `evidence`, where that leaves no choice to make.

        Records join when they conflict with the same others. So one that fits two rivals joins neither.
        A rival that turns up later does not undo a join, or later facts would change earlier scores.
        """
        roots = sorted({self.root(record) for record in block})
        if not 2 <= len(roots) <= MAX_NAMESAKES:
            return
        conflicts = {pair: reason for pair in combinations(roots, 2) if (reason := self.conflict(*pair, strength))}
        if conflicts:
            conflicts = self._foreign_form_conflicts(roots) | conflicts
            earlier = self._known_before_first_conflict(roots, conflicts)
            if len(earlier) > 1 and not any(self.kept_apart(*pair) for pair in combinations(earlier, 2)):
                self.join(earlier, evidence, strength)
                self.join(roots, evidence, strength)
                return
        groups = self._group_by_rivals(roots, conflicts)
        for first, *rest in groups:
            for root in rest:
                self.unite(first, root)
        for one, other in combinations(sorted(group[0] for group in groups)[:_MAX_REVIEWED_PER_BLOCK], 2):
            reason = conflicts.get((one, other), "another company fits as well")
            self.flag_for_review(one, other, f"{evidence}, but {reason}")

    def _foreign_form_conflicts(self, roots: list[int]) -> dict[tuple[int, int], str]:
        """Return the pairs whose likely legal forms differ. This counts only in a block that has other conflicts."""
        forms = {root: self[root].likely_forms() for root in roots}
        pairs = ((one, other) for one, other in combinations(roots, 2) if names.sets_conflict(forms[one], forms[other]))
        return dict.fromkeys(pairs, "the legal form is another country's")

    def _known_before_first_conflict(self, roots: list[int], conflicts: Iterable[tuple[int, int]]) -> list[int]:
        """Return the clusters that were known before both sides of any conflict were."""
        known_since = {root: min(self[root].known_since) for root in roots}
        first_conflict = min(max(known_since[one], known_since[other]) for one, other in conflicts)
        return [root for root in roots if known_since[root] < first_conflict]

    def _group_by_rivals(self, roots: list[int], conflicts: Iterable[tuple[int, int]]) -> list[list[int]]:
        """Group the clusters that conflict with exactly the same others."""
        rivals: dict[int, set[int]] = {root: set() for root in roots}
        for one, other in conflicts:
            rivals[one].add(other)
            rivals[other].add(one)
        groups = defaultdict(list)
        # What the user split off comes last, so that the rest stays with the company that it was split from.
        split_off = {self.root(record) for _, leaving in self._splits for record in leaving}
        for root in sorted(roots, key=split_off.__contains__):
            groups[frozenset(rivals[root])].append(root)
        return list(groups.values())


@lru_cache(maxsize=8_192)
def _interned(*values: Any) -> frozenset[Any]:
    """Return the values as a set, and the same object again for the same values."""
    return frozenset(values)


def _attributes(records: Records) -> pl.DataFrame:
    """Return a row for each record, with a list for each field of `Cluster` after `members`."""
    current = records.current_spellings
    counterparts = [
        frame.select(record=one, counterparts=other)
        for frame, columns in ((records.deals, ("acquirer", "target")), (records.parents, ("company", "parent")))
        for one, other in (columns, reversed(columns))
    ]
    forms = current.select("record", pl.col("forms").str.split(" ")).explode("forms").filter(pl.col("forms") != "")
    accounts = records.accounts.select("record", accounts=pl.format("{} {}", "series", "fiscal_year"))
    table = records.table
    activity = records.activity.drop_nulls("first")
    first_rounds = activity.filter(role=Role.FUNDED).select("record", "first")
    # A founding that is dated in a year after the first round is that of a new legal entity, as after a bankruptcy.
    start_ups = table.join(first_rounds, on=["record", "first"]).filter(
        pl.col("founded").dt.year() <= pl.col("first").dt.year()
    )
    start_ups = start_ups.select("record", started_up="founded")
    started_up = pl.concat([start_ups, table.filter("has_ticker").select("record", started_up=date.min)])
    active = activity.filter(pl.col("role").is_in(ACTIVE_ROLES))
    active = active.select("record", active_since="first")
    for frame in (current.select("record", "text"), forms, accounts, pl.concat(counterparts), started_up, active):
        table = join_lists(table, frame.group_by("record").all(), "record")
    known_since = pl.concat_list(KNOWN_SINCE)
    is_bare = (pl.col("facts") == 0) & (pl.col("domain").list.len() == 0) & ~pl.col("has_ticker")
    is_bare &= HAS_CRUNCHBASE_ID
    informative = pl.when(is_bare).then(pl.col("export").list.head(0)).otherwise("export").alias("informative")
    described = table.select("text", "export", informative, "country", "domain", "forms", "accounts", known_since)
    return described.hstack(table.select("counterparts", "started_up", "active_since"))
