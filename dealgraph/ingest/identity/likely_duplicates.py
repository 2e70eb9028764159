"""This module finds the few pairs of companies that answers warn about: likely to be one, and with facts that matter.

No score depends on these pairs, so they are judged on all facts, whatever their dates.
"""

import polars as pl

from dealgraph.ingest.identity import vocabulary
from dealgraph.ingest.identity.clusters import MatchStrength
from dealgraph.ingest.identity.companies import LinkedCompanies
from dealgraph.ingest.identity.name_columns import first_word, has_word_outside, initials, with_stems
from dealgraph.ingest.identity.records import Records, Role
from dealgraph.ingest.identity.short_names import MAX_DORMANT_YEARS

_MAX_PER_COMPANY = 3
_MAX_NAMESAKES = 10
_MANY_PURCHASES = 3
_MANY_PATENTS = 3
_MANY_MENTIONS = 20
_MAX_YEARS_BETWEEN_ACCOUNTS = 5
_MAX_SITES_PER_WORD = 2


def possible_duplicate_ids(identity: LinkedCompanies) -> pl.DataFrame:
    """Return the list of `possible_duplicates` for each `id` that has any, the one with most facts first."""
    pairs = likely_pairs(identity)
    both_ways = pl.concat([pairs, pairs.select(record="other", other="record")])
    members = identity.members.with_columns(pl.col("facts").sum().over("company"))
    others = members[both_ways["other"]].select(possible_duplicates="company", facts="facts")
    ranked = others.with_columns(id=members["company"].gather(both_ways["record"]))
    ranked = ranked.sort(-pl.col("facts"), "possible_duplicates")
    return ranked.group_by("id").agg(pl.col("possible_duplicates").head(_MAX_PER_COMPANY))


def likely_pairs(identity: LinkedCompanies) -> pl.DataFrame:
    """Return each likely pair once, as the roots `record` and `other`. Pairs that the user has split are left out."""
    named = _active_names(identity)
    candidates = pl.concat(
        [
            _same_name(named),
            _same_stem(named),
            _longer_name(named),
            _abbreviation(named),
            _website_name(named),
            _next_accounts(named),
        ]
    )
    candidates = pl.concat([candidates, _empty_namesakes(identity, named)]).filter(
        pl.col("root") != pl.col("root_right")
    )
    roots = ("root", "root_right")
    pairs = candidates.select(record=pl.min_horizontal(roots), other=pl.max_horizontal(roots)).unique().sort(pl.all())
    clusters = identity.clusters
    clusters.preload([*pairs["record"], *pairs["other"]])
    is_open = [
        not clusters.kept_apart(record, other) and not clusters.contradiction(record, other, MatchStrength.WEAK)
        for record, other in pairs.iter_rows()
    ]
    return pairs.filter(pl.Series(is_open, dtype=pl.Boolean))


def _active_names(identity: LinkedCompanies) -> pl.DataFrame:
    """Return the names of the active companies, with their tickers and whether each name is `distinctive`."""
    records = identity.records
    members = identity.members.drop_nulls("company").select("record", "root", "has_ticker", "first", "domain")
    companies = _active_companies(records, members)
    spellings = records.current_spellings.join(members.select("record", "root"), on="record")
    named = with_stems(spellings.select("root", "words", "core").unique().join(companies, on="root"))
    tickers = records.parties.select("record", "tickers").explode("tickers").drop_nulls().join(members, on="record")
    tickers = tickers.group_by("root").agg(pl.col("tickers").str.to_lowercase().unique())
    is_distinctive = has_word_outside(pl.col("stem"), vocabulary.COMMON_WORDS)
    sites = spellings.select(word=first_word(pl.col("words")), record="record").join(members, on="record")
    sites = sites.select("word", pl.col("domain").list.first()).drop_nulls().unique()
    shared_words = sites.filter(pl.len().over("word") > _MAX_SITES_PER_WORD)["word"].implode()
    is_own_word = ~pl.col("stem").is_in(shared_words) | (pl.col(Role.BUYER) >= _MANY_PURCHASES) | pl.col("has_ticker")
    named = named.with_columns(distinctive=(is_distinctive & is_own_word) | pl.col("stem").str.contains(" "))
    return named.join(tickers, on="root", how="left")


def _active_companies(records: Records, members: pl.DataFrame) -> pl.DataFrame:
    """Return each `root` that has more than rounds and its own sale, with what kind of company it is."""
    counts = {role.value: pl.col("facts").filter(pl.col("role") == role.value).sum() for role in Role}
    activity = records.activity.join(members, on="record").group_by("root").agg(**counts)
    accounts = records.accounts.join(members, on="record").sort("fiscal_year", "revenue")
    years = accounts.group_by("root").agg(
        first_year=pl.col("fiscal_year").first(),
        last_year=pl.col("fiscal_year").last(),
        first_revenue=pl.col("revenue").first(),
        last_revenue=pl.col("revenue").last(),
    )
    companies = (
        members.group_by("root")
        .agg(
            pl.col("has_ticker").any(),
            pl.col("domain").explode().drop_nulls().unique(),
            known_since=pl.col("first").min().dt.year(),
        )
        .join(activity, on="root", how="left")
        .with_columns(pl.col(counts).fill_null(0))
        .join(years, on="root", how="left")
    )
    purchases, mentions = pl.col(Role.BUYER), pl.col(Role.NEWS)
    is_large = pl.col("has_ticker") | (pl.col(Role.ACCOUNTS) > 0)
    matters = is_large | (purchases + mentions > 0) | (pl.col(Role.PATENTS) >= _MANY_PATENTS)
    return companies.filter(matters).with_columns(
        dormant_since=pl.when(~pl.col("has_ticker"), purchases + mentions == 0).then("last_year"),
        prominent=is_large | (purchases >= _MANY_PURCHASES) | (mentions >= _MANY_MENTIONS),
        buys=purchases > 0,
        patents_only=~is_large & (purchases + mentions + pl.col(Role.FUNDED) + pl.col(Role.TARGET) == 0),
    )


def _pairs(left: pl.DataFrame, right: pl.DataFrame, key: str, *conditions: pl.Expr) -> pl.DataFrame:
    """Return the roots of the companies that share `key` and meet the conditions. A crowded key shows nothing."""
    left, right = (side.filter(pl.col("root").n_unique().over(key) <= _MAX_NAMESAKES) for side in (left, right))
    dormant_years = pl.max_horizontal(
        pl.col("known_since") - pl.col("dormant_since_right"), pl.col("known_since_right") - pl.col("dormant_since"), 0
    )
    return left.join(right, on=key).filter(dormant_years <= MAX_DORMANT_YEARS, *conditions).select("root", "root_right")


def _same_name(named: pl.DataFrame) -> pl.DataFrame:
    return _pairs(named, named, "core", pl.col("prominent") | (pl.col("buys") & pl.col("buys_right")))


def _empty_namesakes(identity: LinkedCompanies, named: pl.DataFrame) -> pl.DataFrame:
    """Pair a prominent company with a namesake of which nothing is known, since a typed name may find that one."""
    records = identity.records
    members = identity.members.drop_nulls("company").select("record", "root", "domain")
    described = pl.concat(
        [members.filter(pl.col("domain").list.len() > 0), members.join(records.activity, on="record", how="semi")]
    )
    empty = members.join(described, on="root", how="anti").join(records.current_spellings, on="record")
    prominent = named.filter("prominent").select("root", "core")
    return prominent.join(empty, on="core").filter(pl.len().over("core") <= _MAX_NAMESAKES).select("root", "root_right")


def _same_stem(named: pl.DataFrame) -> pl.DataFrame:
    """Pair `Arvo` with `Arvo Systems`."""
    named = named.with_columns(pl.col("stem").str.replace_all(" ", ""))
    both_buy = pl.col("buys") & pl.col("buys_right")
    is_shorter = (pl.col("ending") == "") | pl.col("patents_only_right")
    is_distinctive = pl.col("distinctive") & pl.col("distinctive_right")
    return _pairs(
        named, named, "stem", is_shorter, is_distinctive, pl.col("prominent") | pl.col("prominent_right") | both_buy
    )


def _longer_name(named: pl.DataFrame) -> pl.DataFrame:
    """Pair `Arvo` with `Arvo Navigation`, where the kinds of facts that they have fit one company."""
    words = pl.col("words").str.split(" ")
    starts = pl.concat(
        named.filter(words.list.len() > count).with_columns(core=words.list.head(count).list.join(""))
        for count in (1, 2, 3)
    )
    holds_its_patents = pl.col("prominent") & pl.col("patents_only_right")
    buys_under_short_name = pl.col("buys") & pl.col("first_year").is_null() & ~pl.col("has_ticker")
    is_its_full_name = pl.col("has_ticker_right") | pl.col("first_year_right").is_not_null()
    gap = pl.max_horizontal(
        pl.col("first_year_right") - pl.col("last_year"), pl.col("first_year") - pl.col("last_year_right")
    )
    fit = (
        holds_its_patents | (buys_under_short_name & is_its_full_name) | gap.is_between(1, _MAX_YEARS_BETWEEN_ACCOUNTS)
    )
    return _pairs(named.filter(pl.col("distinctive") | pl.col("words").str.contains(" ")), starts, "core", fit)


def _abbreviation(named: pl.DataFrame) -> pl.DataFrame:
    """Pair a buyer called `ABC` with the company whose ticker and initials that is."""
    listed = named.with_columns(core=initials(pl.col("words"))).filter(pl.col("tickers").list.contains(pl.col("core")))
    return _pairs(named.filter("buys"), listed, "core", ~pl.col("has_ticker"))


def _website_name(named: pl.DataFrame) -> pl.DataFrame:
    """Pair the buyer `AB`, or the patent holder `AB Technologies`, with the company whose website is ab.com."""
    sites = named.filter("prominent").with_columns(stem="domain").explode("stem").drop_nulls("stem")
    holds_its_patents = pl.col("patents_only") & (pl.col("ending") != "")
    buys_under_its_name = pl.col("buys") & (pl.col("ending") == "") & (pl.col("domain").list.len() == 0)
    return _pairs(named.filter("distinctive", holds_its_patents | buys_under_its_name), sites, "stem")


def _next_accounts(named: pl.DataFrame) -> pl.DataFrame:
    """Pair `Arvo Mining` with `Arvo Metals`, if the accounts of one start in the year after the other's end."""
    reporting = named.drop_nulls("last_year").with_columns(word=first_word(pl.col("words")))
    reporting = reporting.filter(
        has_word_outside(pl.col("word"), vocabulary.COMMON_WORDS), pl.col("word").str.len_chars() > 2
    )
    growth = pl.col("first_revenue_right") / pl.col("last_revenue")
    is_next_year = pl.col("first_year_right") == pl.col("last_year") + 1
    return _pairs(reporting, reporting, "word", is_next_year, growth.is_between(1 / 3, 3))
