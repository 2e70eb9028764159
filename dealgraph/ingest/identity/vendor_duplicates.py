"""These rules join two ids that a vendor has for one company: a renamed record, or a second record of a large company.

Anyone can add a record to Crunchbase, so its ids prove less than the user's own or a register's.
"""

from collections import defaultdict
from datetime import date

import polars as pl

from dealgraph.ingest.identity import vocabulary
from dealgraph.ingest.identity.clusters import MAX_NAMESAKES, Clusters, MatchStrength
from dealgraph.ingest.identity.histories import cluster_histories
from dealgraph.ingest.identity.name_columns import has_word_outside
from dealgraph.ingest.identity.records import HAS_CRUNCHBASE_ID, Records, Role
from dealgraph.ingest.identity.short_names import MAX_DORMANT_YEARS
from dealgraph.ingest.identity.whole_file_evidence import WholeFileEvidence

RENAMINGS = "renamings"  # This names the evidence that has the pairs which may be one company under two ids.
_ROUNDS_TO_PROVE_RENAMING = 3
_SHARED_FIRST_LETTERS = 2
_LETTERS_OF_A_RARE_NAME = 8
GROUP_ENDING = rf"( ({'|'.join(sorted(vocabulary.GROUP_WORDS))}))+$"


def join_renamed_ids(records: Records, clusters: Clusters, evidence: WholeFileEvidence) -> None:
    """Join a company that one download lacks to the one that only it has, if their rounds show a renaming.

    One round on the same day is enough for similar names. Unlike names need three, which must be all of one's rounds.
    """
    roots = clusters.roots()
    has_vendor_id = records.table.select(HAS_CRUNCHBASE_ID).to_series()
    rounds = records.rounds.filter(has_vendor_id.gather(records.rounds["record"]))
    rounds = rounds.select("series", "date", root=roots.gather(rounds["record"])).unique()
    starts = records.spellings.select(
        root=roots.gather(records.spellings["record"]), start=pl.col("core").str.head(_SHARED_FIRST_LETTERS)
    )
    files = records.parties.select("series", root=roots.gather(records.parties["record"]))
    starts, files = (frame.join(rounds, on="root", how="semi").unique() for frame in (starts, files))
    hashes = [
        rounds.select("root", "series", digest=pl.col("date").hash()),
        starts.select("root", digest=pl.col("start").hash()),
        files.select("root", digest=pl.col("series").hash()),
    ]
    digests = pl.concat(hashes, how="diagonal").group_by("series", record="root").agg(pl.col("digest").sum())
    pairs = evidence.pairs_across_files(RENAMINGS, digests, lambda: _possible_renamings(rounds, starts, files))
    clusters.preload([*pairs["record"], *pairs["other"]])
    for one, other, is_proven in pairs.select("record", "other", "is_proven").iter_rows():
        if is_proven:
            clusters.join_despite_ids(one, other, MatchStrength.STRONG)
        elif clusters.have_similar_names(one, other):
            clusters.join_despite_ids(one, other, MatchStrength.MEDIUM)


def _possible_renamings(rounds: pl.DataFrame, starts: pl.DataFrame, files: pl.DataFrame) -> pl.DataFrame:
    """Return the pairs of roots that share rounds and no file. Those that their rounds prove to be one come first."""
    in_one_file = pl.col("series").n_unique().over("root") == 1
    alone = rounds.filter(in_one_file).with_columns(days=pl.len().over("root"))
    # Only where a file mostly repeats the companies of another is it odd that one of them is missing there.
    repeating = (
        rounds.select("series", "root", alone=in_one_file).unique().group_by("series").agg(pl.col("alone").mean())
    )
    missing = alone.join(repeating.filter(pl.col("alone") < 0.5), on="series", how="semi")
    pairs = missing.join(alone, on="date").filter(pl.col("series") != pl.col("series_right"))
    pairs = pairs.group_by("root", "root_right").agg(
        shared=pl.len(), days=pl.min_horizontal("days", "days_right").min()
    )
    proven = pairs.filter(pl.col("shared") >= _ROUNDS_TO_PROVE_RENAMING, pl.col("shared") == pl.col("days"))
    proven = proven.filter(pl.col("root").is_unique(), pl.col("root_right").is_unique())
    alike = pairs.join(starts, on="root").join(starts, left_on=["root_right", "start"], right_on=["root", "start"])
    ranked = pl.concat(
        frame.select(record="root", other="root_right").unique().sort(pl.all()).with_columns(is_proven=is_proven)
        for frame, is_proven in ((proven, True), (alike, False))
    )
    in_same_file = ranked.join(files, left_on="record", right_on="root").join(
        files, left_on=["other", "series"], right_on=["root", "series"]
    )
    return ranked.join(in_same_file, on=["record", "other"], how="anti", maintain_order="left")


def join_second_records(records: Records, clusters: Clusters, spellings: pl.DataFrame) -> None:
    """Join a record that has no website to the one established company that its name stands for.

    As with short names, each pair is judged on what was known when both had their first fact.
    """
    roots = clusters.roots()
    companies = cluster_histories(records, roots).join(_cluster_identifiers(records, roots), on="root")
    words = pl.col("words")
    named = spellings.select("words", "core", "forms", root=roots.gather(spellings["record"])).unique()
    named = named.join(companies, on="root").with_columns(key="core")
    owners = named.filter(pl.col("established").is_not_null())
    sites = owners.filter(pl.col("tickers").list.len() > 0).with_columns(key="domains").explode("key")
    groups = owners.with_columns(key=words.str.replace(GROUP_ENDING, "").str.replace_all(" ", ""))
    groups = groups.filter(pl.col("key").str.len_chars() >= _LETTERS_OF_A_RARE_NAME)
    owners = pl.concat([owners, sites.drop_nulls("key"), groups]).filter(pl.len().over("key") <= MAX_NAMESAKES)
    is_start_up = pl.col("first_role").is_in([Role.FUNDED, Role.TARGET]).fill_null(False)
    second_records = named.filter("has_vendor_id", pl.col("domains").list.len() == 0, ~is_start_up)
    pairs = second_records.join(owners, on="key", suffix="_of_owner").filter(
        pl.col("root") != pl.col("root_of_owner"), _can_be_second_record()
    )
    clusters.preload([*pairs["root"], *pairs["root_of_owner"]])

    # An owner with a ticker has the better claim, and then one that has the very name.
    has_ticker = pl.col("tickers_of_owner").list.len() > 0
    has_very_name = pl.col("core") == pl.col("core_of_owner")
    claim = (
        pl.when(has_ticker & has_very_name).then(3).when(has_ticker).then(2).when(has_very_name).then(1).otherwise(0)
    )
    claims: dict[int, dict[int, int]] = defaultdict(dict)
    for second, owner, strength in pairs.group_by("root", "root_of_owner").agg(claim.max()).iter_rows():
        if not clusters.contradiction(second, owner, MatchStrength.WEAK):
            claims[second][owner] = strength
    for second, by_owner in sorted(claims.items()):
        best = [owner for owner, strength in by_owner.items() if strength == max(by_owner.values())]
        if len(best) == 1:
            clusters.join_despite_ids(second, best[0], MatchStrength.WEAK)


def _cluster_identifiers(records: Records, roots: pl.Series) -> pl.DataFrame:
    """Return for each cluster's `root` its `domains` and `tickers`, and whether it has a vendor's id and any fact."""
    tickers = records.parties.select("tickers", root=roots.gather(records.parties["record"]))
    described = (
        records.table.with_columns(root=roots)
        .group_by("root")
        .agg(
            domains=pl.col("domain").explode().drop_nulls().unique(),
            has_vendor_id=HAS_CRUNCHBASE_ID.any(),
            first_fact=pl.col("first").min(),
        )
    )
    return described.join(tickers.group_by("root").agg(pl.col("tickers").explode().drop_nulls().unique()), on="root")


def _can_be_second_record() -> pl.Expr:
    """Return whether what is known of a record fits its being the owner's, whose columns end in `_of_owner`."""
    tickers, owners_tickers = pl.col("tickers"), pl.col("tickers_of_owner")
    shares_ticker = tickers.list.set_intersection(owners_tickers).list.len() > 0
    has_other_ticker = (tickers.list.len() > 0) & (owners_tickers.list.len() > 0) & ~shares_ticker
    day = pl.max_horizontal("first_fact", "first_fact_of_owner", date.min)
    was_established = pl.col("established_of_owner") <= day
    is_gone = pl.any_horizontal(day.dt.year() - pl.col("last_year", "last_year_of_owner") > MAX_DORMANT_YEARS)
    is_distinctive = has_word_outside(pl.col("words"), vocabulary.COMMON_WORDS) | pl.col("words").str.contains(" ")
    # Anything may lie behind a profile with no facts, so it needs the very name of a company with a ticker.
    has_very_name = (
        (pl.col("words") == pl.col("words_of_owner")) & (pl.col("forms") == "") & (owners_tickers.list.len() > 0)
    )
    fits = pl.col("first_fact").is_not_null() | has_very_name
    return shares_ticker | (fits & is_distinctive & was_established & ~has_other_ticker & ~is_gone.fill_null(False))
