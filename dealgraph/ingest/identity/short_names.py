"""These rules join a company's short and long names, such as `Arvo` and `Arvo Systems`.

A name's stem is what remains without the descriptive words at its end. Unrelated companies share stems, so each rule
needs more: a shared website, or an established company that is the only one that the stem can mean.
"""

from collections import defaultdict
from dataclasses import dataclass, fields
from datetime import date

import polars as pl

from dealgraph.ingest.identity import names, vocabulary
from dealgraph.ingest.identity.clusters import MAX_NAMESAKES, Clusters, MatchStrength
from dealgraph.ingest.identity.histories import cluster_histories
from dealgraph.ingest.identity.name_columns import first_word, has_word_outside, with_stems
from dealgraph.ingest.identity.records import ACTIVE_ROLES, Records, Role

MAX_DORMANT_YEARS = 10  # A company that was last heard of longer ago has probably left its name to others.
_MAX_PAIRED_PER_SITE = 20
_PURCHASES_WHILE_REPORTING = 2


def join_by_website(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join two names that share a website, where neither can be a division's, such as `Arvo Japan`."""
    sites = records.table.select("record", "domain", "has_ticker").explode("domain").drop_nulls("domain")
    sites = sites.filter(pl.len().over("domain").is_between(2, _MAX_PAIRED_PER_SITE))
    named = with_stems(spellings.join(sites, on="record"))
    others = named.select("domain", other="record", other_words="words", other_core="core", other_ticker="has_ticker")
    is_longer = pl.col("words").str.starts_with(pl.col("other_words") + " ")
    names_a_holder = ~has_word_outside(pl.col("ending"), vocabulary.GROUP_WORDS | vocabulary.PATENT_HOLDER_WORDS)
    adds_only_description = (pl.col("stem") == pl.col("other_words")) & (names_a_holder | ~pl.col("other_ticker"))
    is_listed_name = pl.col("has_ticker") & ~pl.col("other_ticker")
    is_everyday_name = is_longer | (pl.col("other_core") == pl.col("domain"))
    pairs = named.join(others, on="domain").filter(adds_only_description | (is_listed_name & is_everyday_name))
    for pair in pairs.select("record", "other").unique().sort(pl.all()).iter_rows():
        clusters.join(pair, "the same website", MatchStrength.MEDIUM)


@dataclass(frozen=True)
class _ClusterName:
    """This is one name of a cluster, with the days on which things became known about the cluster."""

    root: int
    stem: str
    ending: str
    first_role: Role | None
    first: date  # This is the day of its first fact.
    active: date | None  # From this day on it had a ticker, accounts, a purchase or news.
    established: date | None  # From this day on it had a ticker, accounts or several purchases.
    last_year: int | None  # This is the year of its last accounts, if nothing else is known of it.

    def is_gone_by(self, day: date) -> bool:
        return self.last_year is not None and day.year - self.last_year > MAX_DORMANT_YEARS

    def marks_only_a_group(self) -> bool:
        return vocabulary.GROUP_WORDS.issuperset(self.ending.split())

    def is_established_by(self, day: date) -> bool:
        return self.established is not None and self.established <= day

    def can_claim(self, name: "_ClusterName", day: date) -> bool:
        """Return whether this company was known well enough on that day. The closer the names, the less it takes."""
        if self.ending == name.ending or (self.marks_only_a_group() and name.marks_only_a_group()):
            return self.active is not None and self.active <= day
        return self.is_established_by(day)


def join_to_established(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join a name to the established company with its stem, if the stem can mean no other.

    Each pair is judged on what was known when both had their first fact. Otherwise a join would tell an earlier run
    that a company was going to grow.
    """
    roots = clusters.roots()
    histories = cluster_histories(records, roots)
    is_active = pl.col("active").is_not_null()
    if not histories.select(is_active.any()).item():
        return
    named = spellings.select("words", root=roots.gather(spellings["record"])).unique().join(histories, on="root")
    has_site = pl.col("root").is_in(roots.filter(records.table["domain"].list.len() > 0).implode())
    can_join = is_active | (pl.col("first_role") == Role.PATENTS)
    bearers = with_stems(named.filter(can_join)).filter(
        is_active.any().over("stem"), pl.col("root").n_unique().over("stem").is_between(2, MAX_NAMESAKES)
    )
    namesakes = _starting_with(bearers["stem"], named.filter(is_active | has_site))
    clusters.preload([*bearers["root"], *namesakes["root"]])

    # All pairs are chosen before any is joined, so that one join cannot make room for another.
    namesakes_by_stem = _by_stem(namesakes)
    pairs = [
        (bearer.root, owner)
        for stem, block in sorted(_by_stem(bearers).items())
        for bearer in block
        if (owner := _only_owner(clusters, bearer, block, namesakes_by_stem[stem])) is not None
    ]
    for pair in pairs:
        clusters.join(pair, "the only established company of that name", MatchStrength.WEAK)


def join_buyers_to_accounts(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join an established buyer that has no accounts to the one reporting company whose name starts with its own.

    A list of accounts that has the longer name and not the shorter means the group by it, and no subsidiary.
    """
    roots = clusters.roots()
    years = records.accounts.group_by(root=roots.gather(records.accounts["record"])).agg(
        since=pl.col("fiscal_year").min(), until=pl.col("fiscal_year").max()
    )
    named = spellings.select("words", root=roots.gather(spellings["record"])).unique()
    purchases = records.deals.select("date", root=roots.gather(records.deals["acquirer"])).unique()
    # With its legal form, a name is complete: `Arvo & Co` is not short for `Arvo Brio & Co`.
    formless = spellings.filter(forms="")
    buyers = (
        formless.select("words", root=roots.gather(formless["record"]))
        .unique()
        .join(purchases, on="root", how="semi")
        .join(years, on="root", how="anti")
    )
    # A buyer's ticker is its everyday name if its full name starts with it.
    tickers = records.parties.select(ticker="tickers", root=roots.gather(records.parties["record"])).explode("ticker")
    by_ticker = buyers.join(tickers, on="root").filter(
        first_word(pl.col("words")) == pl.col("ticker").str.to_lowercase()
    )
    by_ticker = by_ticker.select(first_word(pl.col("words")), "root")
    buyers = pl.concat([buyers, by_ticker]).filter(has_word_outside(pl.col("words"), vocabulary.COMMON_WORDS))
    reporting = _starting_with(buyers["words"], named.join(years, on="root"))
    pairs = buyers.select(stem="words", buyer="root").join(reporting, on="stem").unique(["buyer", "root"])
    pairs = pairs.filter(pl.col("buyer").is_unique(), pl.col("root").is_unique())
    is_while_reporting = pl.col("date").dt.year().is_between("since", "until")
    pairs = pairs.join(purchases, left_on="buyer", right_on="root").filter(is_while_reporting)
    pairs = pairs.group_by("buyer", "root").len().filter(pl.col("len") >= _PURCHASES_WHILE_REPORTING)
    for buyer, root, _ in pairs.sort(pl.all()).iter_rows():
        clusters.join_despite_ids(buyer, root, MatchStrength.WEAK)


def _starting_with(stems: pl.Series, named: pl.DataFrame) -> pl.DataFrame:
    """Return the names that start with one of the stems. Whatever follows the `stem` is their `ending`."""
    wanted = stems.unique().to_frame("stem").with_columns(first_word=first_word(pl.col("stem")))
    named = named.with_columns(first_word=first_word(pl.col("words"))).join(wanted, on="first_word")
    named = named.filter((pl.col("words") + " ").str.starts_with(pl.col("stem") + " "))
    return named.with_columns(ending=pl.col("words").str.strip_prefix(pl.col("stem")).str.strip_chars())


def _by_stem(named: pl.DataFrame) -> dict[str, list[_ClusterName]]:
    blocks = defaultdict(list)
    for row in named.select(field.name for field in fields(_ClusterName)).unique().sort(pl.all()).iter_rows():
        bearer = _ClusterName(*row)
        blocks[bearer.stem].append(bearer)
    return blocks


def _only_owner(
    clusters: Clusters, name: _ClusterName, bearers: list[_ClusterName], namesakes: list[_ClusterName]
) -> int | None:
    """Return the root of the one company that the name can stand for, or None."""

    def has_claim(other: _ClusterName, day: date) -> bool:
        is_other = other.root != name.root and other.can_claim(name, day)
        return is_other and not clusters.conflict(name.root, other.root, MatchStrength.WEAK)

    candidates = [
        other for other in bearers if _can_stand_for(name, other) and has_claim(other, max(name.first, other.first))
    ]
    if not candidates:
        return None
    owner = min(candidates, key=lambda other: (max(name.first, other.first), other.ending != name.ending))
    day = max(name.first, owner.first)
    is_short_for_owner = owner.ending and not name.ending
    rivals = namesakes if is_short_for_owner else candidates
    if any(other.root != owner.root and has_claim(other, day) for other in rivals):
        return None
    if name.ending != owner.ending and " " not in name.stem:
        own_sites = clusters[owner.root].domains or {name.stem}
        known = (clusters[other.root] for other in namesakes if min(clusters[other.root].known_since) <= day)
        if any(names.sets_conflict(own_sites, other.domains) for other in known):
            return None  # A company with another website uses the word too.
    return owner.root


def _can_stand_for(name: _ClusterName, owner: _ClusterName) -> bool:
    """Return whether a company that first appeared as this one did may be the owner under another name."""
    if name.first_role not in (*ACTIVE_ROLES, Role.PATENTS):
        return False  # A start-up first appears when it raises money or is bought.
    if name.is_gone_by(owner.first) or owner.is_gone_by(name.first):
        return False
    if name.ending == owner.ending:
        return True
    stem_words = name.stem.split()
    is_distinctive = len(name.stem) > 2 and bool(names.distinctive_words(stem_words))
    has_several_words = len(stem_words) > 1
    if name.marks_only_a_group() and owner.marks_only_a_group() and is_distinctive:
        return has_several_words or name.first_role != Role.PATENTS
    if not name.ending:
        if name.is_established_by(max(name.first, owner.first)):
            return False  # The longer name may as well be its subsidiary's.
        if name.first_role == Role.BUYER:
            return is_distinctive or has_several_words
        return is_distinctive and has_several_words
    if name.first_role == Role.PATENTS and is_distinctive:
        return has_several_words or vocabulary.PATENT_HOLDER_WORDS.issuperset(name.ending.split())
    return False
