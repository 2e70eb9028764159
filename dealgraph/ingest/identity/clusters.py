"""Sets of records that are one company, and what forbids two sets from becoming one."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from itertools import combinations
from typing import Any, NamedTuple

import polars as pl

from dealgraph.frames import join_lists
from dealgraph.ingest.identity import names
from dealgraph.ingest.identity.records import Records
from dealgraph.ingest.identity.vocabulary import HOME_COUNTRIES

# A name that more companies than this share, such as `#NAME?`, identifies none of them.
MOST_NAMESAKES = 200
_AT_ONCE = 20_000


class Cluster(NamedTuple):
    """Its sets never change, so a million clusters can share the few that most of them have."""

    members: frozenset[int]
    texts: frozenset[str]
    exports: frozenset[str]
    countries: frozenset[str]
    domains: frozenset[str]
    forms: frozenset[str]
    accounts: frozenset[str]  # series of files and fiscal year
    known_from: frozenset[date]  # of each record: its first fact, or the dawn of time if a list has it
    counterparts: frozenset[int]  # records that it is known to have bought, or to own, or the reverse

    def likely_forms(self) -> Set[str]:
        return self.forms or {form for form, homes in HOME_COUNTRIES.items() if self.countries & set(homes.split())}

    def joined(self, other: "Cluster") -> "Cluster":
        pairs: Iterable[tuple[Any, Any]] = zip(self, other, strict=True)
        return Cluster(*[ours if theirs <= ours else ours | theirs if ours else theirs for ours, theirs in pairs])


@dataclass(frozen=True)
class Doubt:
    record: int
    other: int
    reason: str


class Clusters:
    """A union-find over records. A `Cluster` is built only for the few records that a rule looks at."""

    def __init__(self, records: Records) -> None:
        self.doubts: list[Doubt] = []
        self._parent: dict[int, int] = {}
        self._clusters: dict[int, Cluster] = {}
        self._splits: list[tuple[list[int], list[int]]] = []
        self._count = records.table.height
        self._columns = _details(records).get_columns()

    def root(self, record: int) -> int:
        while record in self._parent:
            record = self._parent[record]
        return record

    def roots(self) -> pl.Series:
        """The root of every record."""
        roots = pl.int_range(self._count, dtype=pl.UInt32, eager=True)
        joined = sorted(self._parent)
        return roots.scatter(joined, [self.root(record) for record in joined]) if joined else roots

    def prepare(self, records: Iterable[int]) -> None:
        """Build the clusters of many records in one go, which is far quicker than one at a time."""
        new = sorted({self.root(record) for record in records} - self._clusters.keys())
        for at in range(0, len(new), _AT_ONCE):
            part = new[at : at + _AT_ONCE]
            columns = ([_shared(*each) for each in column.gather(part).to_list()] for column in self._columns)
            self._clusters.update(zip(part, map(Cluster, map(_shared, part), *columns), strict=True))

    def __getitem__(self, record: int) -> Cluster:
        root = self.root(record)
        if root not in self._clusters:
            self.prepare([root])
        return self._clusters[root]

    def keep_apart(self, staying: list[int], leaving: list[int]) -> None:
        self._splits.append((staying, leaving))

    def kept_apart(self, record: int, other: int) -> bool:
        pair = {self.root(record), self.root(other)}
        return len(pair) == 2 and any(
            {self.root(one), self.root(two)} == pair
            for staying, leaving in self._splits
            for one in staying
            for two in leaving
        )

    def unite(self, record: int, other: int) -> None:
        """Join two clusters, unless the user has split them."""
        small, large = sorted((self.root(record), self.root(other)), key=lambda root: (len(self[root].members), root))
        if small != large and not self.kept_apart(small, large):
            self._clusters[large] = self[large].joined(self._clusters.pop(small))
            self._parent[small] = large

    def objection(self, record: int, other: int, strength: int) -> str | None:
        """Why two clusters are not one company. Evidence of higher `strength` (0 to 2) overrules more."""
        one, two = self[record], self[other]
        if not one.exports.isdisjoint(two.exports):
            return "one export gives them different ids"
        if not one.counterparts.isdisjoint(two.members):
            return "one bought or owns the other"
        if strength < 2:
            if one.domains and two.domains and not any(a in b or b in a for a in one.domains for b in two.domains):
                return "their websites differ"
            if names.clash(one.countries, two.countries):
                return "their countries differ"
            if names.clash(one.forms, two.forms):
                return "their legal forms differ"
        if strength < 1 and not one.accounts.isdisjoint(two.accounts):
            return "one file gives accounts for both in the same year"
        return None

    def related(self, record: int, other: int) -> bool:
        ours, theirs = ([names.parse(text) for text in self[each].texts] for each in (record, other))
        return any(names.related(one, two) for one in ours for two in theirs)

    def join(self, block: Sequence[int], evidence: str, strength: int) -> None:
        """Join records that share `evidence`, where that leaves no choice to make.

        Records join when the same others object to them. So one that fits two rivals joins neither.
        A rival that turns up later does not undo a join, or later facts would change earlier scores.
        """
        roots = sorted({self.root(record) for record in block})
        if not 2 <= len(roots) <= MOST_NAMESAKES:
            return
        objections = {pair: why for pair in combinations(roots, 2) if (why := self.objection(*pair, strength))}
        if objections:
            likely = {root: self[root].likely_forms() for root in roots}
            abroad = (pair for pair in combinations(roots, 2) if names.clash(likely[pair[0]], likely[pair[1]]))
            objections = dict.fromkeys(abroad, "the legal form is another country's") | objections
            known_from = {root: min(self[root].known_from) for root in roots}
            first_rivalry = min(max(known_from[one], known_from[other]) for one, other in objections)
            earlier = [root for root in roots if known_from[root] < first_rivalry]
            if len(earlier) > 1 and not any(self.kept_apart(*pair) for pair in combinations(earlier, 2)):
                self.join(earlier, evidence, strength)
                self.join(roots, evidence, strength)
                return
        rivals: dict[int, set[int]] = {root: set() for root in roots}
        for one, other in objections:
            rivals[one].add(other)
            rivals[other].add(one)
        sides = defaultdict(list)
        # What the user split off comes last, so that the rest stays with the company that it was split from.
        leaving = {self.root(record) for _, records in self._splits for record in records}
        for root in sorted(roots, key=leaving.__contains__):
            sides[frozenset(rivals[root])].append(root)
        for first, *rest in sides.values():
            for root in rest:
                self.unite(first, root)
        for one, other in combinations(sorted(side[0] for side in sides.values())[:10], 2):
            why = objections.get((one, other), "another company fits as well")
            self.doubts.append(Doubt(one, other, f"{evidence}, but {why}"))


@lru_cache(maxsize=8_192)
def _shared(*values: Any) -> frozenset[Any]:
    return frozenset(values)


def _details(records: Records) -> pl.DataFrame:
    """A row for each record, with a list for each field of `Cluster` after `members`."""
    current = records.spellings.filter(~pl.col("former"))
    pairs = [
        frame.select(record=one, counterparts=other)
        for frame, columns in (
            (records.deals, ("acquirer", "target")),
            (records.parents, ("company", "parent")),
        )
        for one, other in (columns, reversed(columns))
    ]
    forms = current.select("record", pl.col("forms").str.split(" ")).explode("forms").filter(pl.col("forms") != "")
    accounts = records.accounts.select("record", accounts=pl.format("{} {}", "series", "fiscal_year"))
    details = records.table
    for frame in (current.select("record", "text"), forms, accounts, pl.concat(pairs)):
        details = join_lists(details, frame.group_by("record").all(), "record")
    known_from = pl.when(~pl.col("listed")).then("first").fill_null(date.min)
    return details.select(
        "text", "export", "country", "domain", "forms", "accounts", pl.concat_list(known_from), "counterparts"
    )
