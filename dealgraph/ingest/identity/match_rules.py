"""These rules join records into clusters, strongest first. Each compares records only within blocks.

A block must lie within the `ties` of its records, and what a rule weighs beyond that goes through `WholeFileEvidence`.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

import polars as pl

from dealgraph.ingest.identity import local_forms, name_columns, names, short_names, vendor_duplicates
from dealgraph.ingest.identity.clusters import MAX_NAMESAKES, Clusters, MatchStrength
from dealgraph.ingest.identity.records import Records, Role
from dealgraph.ingest.identity.whole_file_evidence import WholeFileEvidence
from dealgraph.ingest.ledger import party_keys
from dealgraph.ingest.ledger.manifest import Judgement

# A fact of `record` that is dated up to `until` belongs to `owner`, which bore that name then.
_REUSED_NAMES = pl.Schema({"record": pl.UInt32, "owner": pl.UInt32, "until": pl.Date})
_MAX_PAIRED_PER_BLOCK = 20
_MAX_ACRONYM_LETTERS = 4
_MAX_YEARS_BETWEEN_ACCOUNTS = 3
LETTERS_OF_A_ROOT = 6
_SERIAL_NUMBER = re.compile(r"\D{0,3}\d{1,6}")
# These endings never make another company: those of the subsidiaries that hold a group's patents, and `.com`.
SAME_COMPANY_ENDING = (
    r"( (global|technologies|ip|intellectual (property|properties)|patent))*"
    r" (licensing|intellectual (property|properties)|ip|patents?|technologies holdings|innovative properties)"
    r"( (holdings|management|i|ii|iii))*$| \.com$"
)
# These mostly mark a group's other entities, but `Delta Technologies` need not be Delta's.
GROUP_ENDING = r"( (holdings|group|international|development|(global )?technologies))+$"


def cluster_records(
    records: Records, judgements: Sequence[Judgement], evidence: WholeFileEvidence
) -> tuple[Clusters, pl.DataFrame]:
    """Apply all rules. Return the clusters, and the names that passed from one company to another."""
    clusters = Clusters(records)
    spellings = records.current_spellings.join(records.table.select("record", "scheme"), on="record")
    _apply_judgements(records, clusters, judgements)
    _join_by_vendor_id(records, clusters)
    _join_by_user_id(records, clusters, spellings, evidence)
    _join_changed_ids(records, clusters, spellings)
    vendor_duplicates.join_renamed_ids(records, clusters, evidence)
    _join_by_ticker(records, clusters)
    _join_by_website(records, clusters, spellings)
    # Acronyms come last, so that `ABC (Arvo Brio Cade)` joins Arvo Brio Cade and not another ABC.
    may_be_acronym = pl.col("core").str.len_chars() <= _MAX_ACRONYM_LETTERS
    _join_by_name(clusters, spellings.filter(~may_be_acronym))
    _join_by_name(clusters, spellings.filter(may_be_acronym))
    _join_across_local_forms(clusters, spellings)
    short_names.join_by_website(records, clusters, spellings)
    reused_names = _join_by_former_name(records, clusters, spellings)
    _join_by_shared_deal(records, clusters)
    _join_by_continued_accounts(records, clusters, spellings, evidence)
    _join_by_name_ending(clusters, spellings)
    short_names.join_to_established(records, clusters, spellings)
    vendor_duplicates.join_second_records(records, clusters, spellings)
    short_names.join_buyers_to_accounts(records, clusters, spellings)
    return clusters, reused_names


def _blocks(clusters: Clusters, frame: pl.DataFrame, *keys: str) -> Iterator[tuple[str, list[int]]]:
    """Return each block, which is the records that share `keys`, with the value of the first key.

    The blocks are sorted, so that the order of files and rows cannot matter.
    """
    shared = frame.select("record", *keys).drop_nulls().unique().filter(pl.len().over(keys) > 1)
    clusters.preload(shared["record"])
    return shared.group_by(keys).agg(pl.col("record").sort()).sort(keys).select(keys[0], "record").iter_rows()


def _apply_judgements(records: Records, clusters: Clusters, judgements: Sequence[Judgement]) -> None:
    """Apply the user's merges and splits. The newest goes first, so that it wins over any that it contradicts."""
    judged_keys = {key for judgement in judgements for key in (*judgement.keys, *judgement.other_keys)}
    by_key = dict(records.table.filter(pl.col("key").is_in(judged_keys)).select("key", "record").iter_rows())
    for judgement in reversed(judgements):
        one, other = ([by_key[key] for key in keys if key in by_key] for keys in (judgement.keys, judgement.other_keys))
        if judgement.action == "split":
            clusters.keep_apart(one, other)
            together = other
        else:
            together = one + other if judgement.action == "merge" else []
        for record in together:
            clusters.unite(together[0], record)


def _join_by_vendor_id(records: Records, clusters: Clusters) -> None:
    """Join the records of two ids that one row gives for a company, such as a uuid and a permalink."""
    links = records.parties.select("record", key="link").drop_nulls()
    linked = records.table.select("record", "key").join(links, on="key", how="semi")
    for _, block in _blocks(clusters, pl.concat([links, linked]), "key"):
        clusters.join(block, "the same id", MatchStrength.STRONG)


def _join_by_user_id(
    records: Records, clusters: Clusters, spellings: pl.DataFrame, evidence: WholeFileEvidence
) -> None:
    """Join the records that have the same id in the user's own files."""
    ids = records.table.filter(pl.col("scheme") == "id").select(
        "record",
        id=party_keys.without_details(pl.col("key")).str.strip_prefix("id:"),
        file=pl.col("export").list.first(),
    )
    blocks = list(_blocks(clusters, ids, "id"))
    named = set(spellings["record"].filter(spellings["scheme"] == "id"))
    named_blocks = [(value, sorted(named.intersection(block))) for value, block in blocks]
    _join_named_ids(clusters, named_blocks, dict(ids.select("record", "file").iter_rows()), evidence)
    for _, block in blocks:
        _join_nameless_ids(clusters, block, named)
    _join_ids_given_as_names(records, clusters, spellings, ids.drop("file"))


def _join_named_ids(
    clusters: Clusters, blocks: list[tuple[str, list[int]]], file_of: dict[int, str], evidence: WholeFileEvidence
) -> None:
    """Join the named records that share an id.

    Unrelated files both count 1, 2, 3. So a serial number joins two records only where their names are similar, or
    where most of the ids that their two files share have similar names.
    """
    pairs = [
        (value, one, other, str(sorted((file_of[one], file_of[other]))), clusters.have_similar_names(one, other))
        for value, block in blocks
        for one, other in combinations(block[:_MAX_PAIRED_PER_BLOCK], 2)
    ]
    votes = [(one, files, 1 if similar else -1) for _, one, _, files, similar in pairs]
    counts = pl.DataFrame(votes, {"record": pl.UInt32, "group": pl.String, "count": pl.Int64}, orient="row")
    share_numbering = set(evidence.groups_above("shared_ids", counts, 0))
    shared_ids = Counter(counts["group"])
    for value, one, other, files, similar in pairs:
        if similar or files in share_numbering or not _SERIAL_NUMBER.fullmatch(value):
            clusters.join([one, other], "the same id", MatchStrength.STRONG)
        elif shared_ids[files] < 3:
            clusters.flag_for_review(one, other, f"the same id {value} in two files, but unlike names")


def _join_nameless_ids(clusters: Clusters, block: list[int], named: set[int]) -> None:
    """Join the records that give an id and no name to the company with that id, if there is only one."""
    candidates = {clusters.root(record) for record in named.intersection(block)}
    nameless = [record for record in block if record not in named]
    clusters.join([*nameless, *candidates] if len(candidates) == 1 else nameless, "the same id", MatchStrength.STRONG)
    if nameless and len(candidates) > 1:
        for root in sorted(candidates):
            clusters.flag_for_review(nameless[0], root, "the same id, but another company has it too")


def _join_ids_given_as_names(records: Records, clusters: Clusters, spellings: pl.DataFrame, ids: pl.DataFrame) -> None:
    """Join an id that stands where a name is expected, unless it is also a listed company's name."""
    listed_names = spellings.join(records.table.filter("listed").select("record"), on="record")["text"].implode()
    unlisted = spellings.filter(pl.col("scheme") == "name", ~pl.col("text").is_in(listed_names))
    unlisted = unlisted.select("record", id="text")
    matching = pl.concat([unlisted.join(ids, on="id", how="semi"), ids.join(unlisted, on="id", how="semi")])
    for _, block in _blocks(clusters, matching, "id"):
        if len({clusters.root(record) for record in block}) == 2:
            clusters.join(block, "an id in place of a name", MatchStrength.STRONG)


def _join_changed_ids(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join two ids of one vendor that have the same name, if no file has them both and more shows one company.

    That is a round on the same day, or two different signs of a large company: a ticker, a purchase as its first
    fact, or no facts but investments. Vendors change ids between downloads, and ids do not always show the download.
    """
    named = spellings.filter(pl.col("scheme") != "name", pl.col("scheme") != "id").select("record", "core")
    first_facts = records.activity.join(records.table.select("record", "first"), on=["record", "first"])
    signs = {
        "ticker": records.table.filter("has_ticker"),
        "buyer": first_facts.filter(role=Role.BUYER),
        "investor": records.table.filter(pl.col("facts") > 0).join(records.activity, on="record", how="anti"),
    }
    large = pl.concat(frame.select("record", sign=pl.lit(sign)) for sign, frame in signs.items()).join(
        named, on="record"
    )
    both_large = _blocks(clusters, large.filter(pl.col("sign").n_unique().over("core") > 1), "core")
    same_round = _blocks(clusters, records.rounds.join(named, on="record"), "core", "date")
    blocks = [block for _, block in (*same_round, *both_large) if len(block) == 2]
    members = records.parties.filter(pl.col("record").is_in([record for block in blocks for record in block]))
    files = dict(members.group_by("record").agg("series").iter_rows())
    for one, other in blocks:
        if set(files[one]).isdisjoint(files[other]) and not clusters.contradiction(one, other, MatchStrength.MEDIUM):
            clusters.unite(one, other)


def _join_by_ticker(records: Records, clusters: Clusters) -> None:
    """Join the records that share a ticker. Tickers pass to other companies, so the names must agree too."""
    listings = records.parties.select("record", "name", "tickers").explode("tickers")
    called_by_ticker = listings.filter(pl.col("name") == pl.col("tickers"))
    nameless = set(called_by_ticker.join(records.accounts, on="record", how="semi")["record"])
    for _, block in _blocks(clusters, listings, "tickers"):
        for one, other in combinations(block[:_MAX_PAIRED_PER_BLOCK], 2):
            if clusters.have_similar_names(one, other):
                clusters.join([one, other], "the same ticker", MatchStrength.STRONG)
            elif not clusters.conflict(one, other, MatchStrength.STRONG):
                clusters.flag_for_review(one, other, "the same ticker, but unlike names")
        # Accounts that are filed under a bare ticker belong to its one holder.
        holders = {clusters.root(record) for record in block if record not in nameless}
        if len(holders) == 1 and not nameless.isdisjoint(block):
            clusters.join(block, "the same ticker", MatchStrength.STRONG)


def _join_by_website(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join namesakes that share a domain. Divisions use their group's domain, so a domain alone joins nothing."""
    sites = records.parties.select("record", "domain").drop_nulls().join(spellings, on="record")
    for _, block in _blocks(clusters, sites, "domain", "core"):
        clusters.join(block, "the same name and website", MatchStrength.STRONG)


def _join_by_name(clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join the records with the same name and legal form, and then those with the same name under any form."""
    # A bare name is weak evidence among a vendor's many companies, so it waits for the second pass and all its rivals.
    exact = spellings.filter((pl.col("forms") != "") | pl.col("scheme").is_in(["id", "name"]))
    for _, block in _blocks(clusters, exact, "full"):
        clusters.join(block, "the same name", MatchStrength.MEDIUM)
    for _, block in _blocks(clusters, spellings, "core"):
        clusters.join(block, "the same name", MatchStrength.WEAK)


def _join_across_local_forms(clusters: Clusters, spellings: pl.DataFrame) -> None:
    for _, block in _blocks(clusters, local_forms.matching_names(spellings), "core"):
        clusters.join(block, "the same name", MatchStrength.WEAK)


def _join_by_former_name(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> pl.DataFrame:
    """Join a company to the records that bear its former name, unless the same list gives it to another company now.

    In that case the date of each fact decides. Return those names as `_REUSED_NAMES`.
    """
    former = records.spellings.filter("former").select("core", "text", owner="record")
    stated = records.parties.select("renamed", "series", owner="record", text="former_names").explode("text")
    bearers = former.join(stated, on=["owner", "text"]).join(spellings.select("record", "core", "scheme"), on="core")
    listed = set(records.parties.filter("listed").select("record", "series").iter_rows()) if bearers.height else set()
    bearers = bearers.sort("owner", "record", "renamed").select("record", "owner", "series", "renamed", "scheme")
    reused = []
    for record, owner, series, renamed, scheme in bearers.iter_rows():
        if clusters.root(record) == clusters.root(owner):
            continue
        if not any((member, series) in listed for member in clusters[record].members):
            clusters.join([record, owner], "a former name", MatchStrength.WEAK)
        elif renamed and scheme == "name":
            reused.append((record, owner, renamed))
    return pl.DataFrame(reused, _REUSED_NAMES, orient="row").sort("until", "owner").unique("record", keep="first")


def _join_by_shared_deal(records: Records, clusters: Clusters) -> None:
    """Join the similar names that two files give for the other party of one company's deal of one day."""
    for known_role, other_role in (("target", "acquirer"), ("acquirer", "target")):
        known_party = clusters.roots().gather(records.deals[known_role])
        deals = records.deals.select("date", "series", party=known_party, record=other_role)
        deals = deals.filter(pl.col("series").n_unique().over("party", "date") > 1)
        sources = dict(deals.group_by("record").agg("series").iter_rows())
        for _, block in _blocks(clusters, deals, "party", "date"):
            for one, other in combinations(block[:_MAX_PAIRED_PER_BLOCK], 2):
                if clusters.root(one) == clusters.root(other) or not set(sources[one]).isdisjoint(sources[other]):
                    continue
                if clusters.have_similar_names(one, other):
                    clusters.join([one, other], "the same deal in two files", MatchStrength.STRONG)
                elif len(block) == 2 and not clusters.conflict(one, other, MatchStrength.STRONG):
                    clusters.flag_for_review(one, other, "a deal with one company on one day, but unlike names")


def _join_by_continued_accounts(
    records: Records, clusters: Clusters, spellings: pl.DataFrame, evidence: WholeFileEvidence
) -> None:
    """Join a renamed company: one name's accounts stop, and then a similar name's start at a similar revenue."""
    roots = clusters.roots()
    keys = ["record", "series", "fiscal_year"]
    accounts = records.accounts.with_columns(record=roots.gather(records.accounts["record"]))
    years = accounts.select(keys).unique()
    # A company may report under its ticker before it takes a longer name.
    tickers = records.parties.select("record", words="tickers").explode("words").drop_nulls()
    tickers = tickers.filter(pl.col("words").str.len_chars() > 2).with_columns(pl.col("words").str.to_lowercase())
    named = pl.concat([spellings.select("record", "words"), tickers])
    named = named.with_columns(record=roots.gather(named["record"])).join(years, on="record", how="semi").unique()
    words = pl.col("words").str.split(" ")
    end_words = pl.concat_list(words.list.first().str.head(LETTERS_OF_A_ROOT), words.list.last())
    named = name_columns.with_stems(named).with_columns(end_word=end_words)
    named = named.explode("end_word").unique()
    crowded = evidence.groups_above("end_words", named.with_columns(group="end_word", count=1), MAX_NAMESAKES)
    named = named.filter(~pl.col("end_word").is_in(crowded.implode()))
    next_year = pl.col("fiscal_year") + 1
    stopped = accounts.with_columns(next_year).join(years, on=keys, how="anti").join(named, on="record")
    started = accounts.join(years.with_columns(next_year), on=keys, how="anti").join(named, on="record")

    gap = pl.col("fiscal_year_right") - pl.col("fiscal_year")
    old, new = pl.col("words"), pl.col("words_right")
    pairs = stopped.join(started, on=["series", "end_word"]).filter(gap.is_between(0, _MAX_YEARS_BETWEEN_ACCOUNTS))
    pairs = pairs.select(
        "record",
        "record_right",
        old,
        new,
        gap=gap,
        has_stem=(pl.col("stem") == new) | (old == pl.col("stem_right")),
        same_size=(pl.col("revenue_right") / pl.col("revenue")).is_between(2 / 3, 3 / 2),
    ).filter(pl.col("same_size") | (name_columns.initials(old) == name_columns.initials(new)))
    for record, other, old_name, new_name, years_between, has_stem, same_size in pairs.unique().sort(pl.all()).rows():
        old_words, new_words = old_name.split(), new_name.split()
        has_distinctive_stem = has_stem and names.distinctive_words(old_words[:1])
        is_related = names.is_renaming(old_words, new_words) or _is_extended(old_words, new_words)
        is_renamed = has_distinctive_stem or (years_between == 0 and is_related)
        if (same_size and is_renamed) or names.is_abbreviation(old_words, new_words):
            clusters.join_despite_ids(record, other, MatchStrength.WEAK)
            clusters.join([record, other], "one's accounts continue the other's", MatchStrength.WEAK)


def _is_extended(words: list[str], other_words: list[str]) -> bool:
    """Return whether a long, distinctive name is the start of the other, as `Arvona` is of `ArvonaBrio`."""
    short, long = sorted(("".join(words), "".join(other_words)), key=len)
    return len(short) >= LETTERS_OF_A_ROOT and long.startswith(short) and bool(names.distinctive_words([short]))


def _join_by_name_ending(clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join `Arvo Technology Licensing` and `Arvo Orva Holdings` to the company that the rest of the name names."""
    bearers = spellings.select("core", bearer="record").unique().group_by("core").agg(pl.col("bearer").sort())
    # The less an ending proves, the more distinctive words the rest of the name needs.
    for ending, words_needed in ((SAME_COMPANY_ENDING, 1), (GROUP_ENDING, 2)):
        stems = spellings.filter(pl.col("words").str.contains(ending))
        stems = stems.select("record", stem=pl.col("words").str.replace(ending, ""))
        stems = stems.with_columns(core=pl.col("stem").str.replace_all(" ", ""))
        matches = stems.join(bearers, on="core").sort("record", "stem")
        clusters.preload([*matches["record"], *matches["bearer"].explode()])
        for record, stem, core, others in matches.iter_rows():
            is_distinctive = len(names.distinctive_words(stem.split())) >= words_needed and len(core) > 2 * words_needed
            roots = {clusters.root(other) for other in others[:MAX_NAMESAKES]}
            if len(roots) == 1 and is_distinctive:
                clusters.join([record, *roots], "one name is the other with a group's ending", MatchStrength.WEAK)
