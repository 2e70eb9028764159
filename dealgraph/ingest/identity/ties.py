"""This module finds which records can bear on each other in record linkage, so that the others can be left alone.

A record holds tokens, such as `arvo` and `arvosystems`, and `claims` some of them: the whole name, but not each of its
beginnings. Two records are tied if one claims a token that the other holds. Every block of `match_rules` and of
`likely_duplicates` must lie within these ties, so a rule that compares records in a new way needs a token here.

A table of ties has a `holder`, which is the hash of a raw key, the hash of a `token`, and the flag `claims`.
"""

from collections.abc import Sequence

import polars as pl

from dealgraph.ingest.identity import local_forms, match_rules, vendor_duplicates, vocabulary
from dealgraph.ingest.identity.companies import LinkedCompanies
from dealgraph.ingest.identity.name_columns import first_word, has_word_outside
from dealgraph.ingest.ledger import party_keys
from dealgraph.ingest.ledger.manifest import Judgement

_ENDINGS = (
    vocabulary.DESCRIPTIVE_ENDING,
    match_rules.SAME_COMPANY_ENDING,
    match_rules.GROUP_ENDING,
    vendor_duplicates.GROUP_ENDING,
)
_WORDS = pl.col("words")
_WORD_LIST = _WORDS.str.split(" ")


def token(text: pl.Expr) -> pl.Expr:
    """Return the hash of a token. Spaces do not count."""
    return text.str.replace_all(" ", "", literal=True).hash()


def record_ties(identity: LinkedCompanies, judgements: Sequence[Judgement]) -> pl.DataFrame:
    """Return the ties of linked records, but for those of `deal_ties`."""
    records = identity.records
    members = identity.members.with_columns(holder=pl.col("key").hash())

    def with_holders(frame: pl.DataFrame) -> pl.DataFrame:
        return frame.with_columns(holder=members["holder"].gather(frame["record"]))

    spellings, parties = with_holders(records.spellings), with_holders(records.parties)
    tickers = parties.select("holder", words="tickers").explode("words").drop_nulls()
    tickers = tickers.with_columns(_WORDS.str.to_lowercase()).unique()
    with_accounts = members.filter(pl.col("root").is_in(members["root"].gather(records.accounts["record"]).implode()))
    reporting = pl.concat([spellings.select(tickers.columns), tickers]).join(with_accounts, on="holder", how="semi")
    named_only = spellings.filter(members["scheme"].gather(spellings["record"]) == "name")
    judged = [(key, f"judgement:{j.id}") for j in judgements if j.is_on_names for key in (*j.keys, *j.other_keys)]
    renamings = identity.evidence[vendor_duplicates.RENAMINGS]
    pairs = [
        pl.DataFrame(judged, dict.fromkeys(("key", "pair"), pl.String), orient="row"),
        *(renamings.select(key=side, pair="renaming:" + pl.col("key")) for side in ("key", "other")),
    ]
    return pl.concat(
        [
            name_ties(spellings),
            _word_ties(tickers),
            _accounts_ties(reporting),
            _ties(members.select("holder", "domain").explode("domain"), pl.col("domain")),
            _ties(members.filter(pl.col("scheme") != "name"), party_keys.without_details(pl.col("key"))),
            _ties(parties.drop_nulls("link"), party_keys.without_details(pl.col("link"))),
            _ties(named_only, "id:" + pl.col("text"), claims=False),
            _ties(pl.concat(pairs).with_columns(holder=pl.col("key").hash()), pl.col("pair")),
        ]
    )


def name_ties(spellings: pl.DataFrame) -> pl.DataFrame:
    """Return the ties that follow from each `holder`'s spellings alone."""
    bare = local_forms.without_local_forms(spellings.with_columns(record="holder")).rename({"record": "holder"})
    return pl.concat([_word_ties(spellings.select("holder", "words").unique()), _ties(bare, pl.col("core"))])


def deal_ties(deals: pl.DataFrame, members: pl.DataFrame) -> pl.DataFrame:
    """Tie all parties to the deals that one company made on one day, where files give those under different keys."""
    deals = deals.filter(pl.col("series").n_unique().over("date") > 1)
    ties = []
    for role in ("acquirer", "target"):
        grouped = deals.join(members.select("key", "cluster_id"), left_on=role, right_on="key")
        grouped = grouped.with_columns(day=pl.format(role + ":{} {}", "cluster_id", "date"))
        pair = pl.struct("acquirer", "target").hash()
        shared = grouped.filter(pl.col("series").n_unique().over("day") > 1, pair.n_unique().over("day") > 1)
        ties += [
            _ties(shared.with_columns(holder=pl.col(side).hash()), pl.col("day")) for side in ("acquirer", "target")
        ]
    return pl.concat(ties)


def tied_holders(ties: pl.DataFrame, holders: pl.Series) -> pl.Series:
    """Return these holders and all that a chain of ties leads to."""
    reached = newest = holders.unique()
    while not newest.is_empty():
        own = ties.filter(pl.col("holder").is_in(newest.implode()))
        sharing = ties.filter(pl.col("token").is_in(own["token"].implode()))
        tied = sharing.filter(pl.col("claims") | pl.col("token").is_in(own.filter("claims")["token"].implode()))
        newest = tied.filter(~pl.col("holder").is_in(reached.implode()))["holder"].unique()
        reached = pl.concat([reached, newest])
    return reached


def _ties(holders: pl.DataFrame, text: pl.Expr, *, claims: bool = True) -> pl.DataFrame:
    stated = holders.select("holder", text=text).drop_nulls()
    return stated.select("holder", token=token(pl.col("text"))).with_columns(claims=claims)


def _word_ties(named: pl.DataFrame) -> pl.DataFrame:
    """Let each name claim itself and its stems, and hold each of its beginnings."""
    several = named.filter(_WORDS.str.contains(" ", literal=True))
    stems = [_ties(several.filter(_WORDS.str.contains(ending)), _WORDS.str.replace(ending, "")) for ending in _ENDINGS]
    beginnings = _ties(_with_part_lengths(several), _WORD_LIST.list.head("length").list.join(""), claims=False)
    return pl.concat([_ties(named, _WORDS), *stems, beginnings])


def _accounts_ties(named: pl.DataFrame) -> pl.DataFrame:
    """Tie the names of companies with accounts that start alike, or of which one ends in the other."""
    letters = _WORDS.str.replace_all(" ", "", literal=True)
    distinctive = named.filter(has_word_outside(first_word(_WORDS), vocabulary.COMMON_WORDS))
    endings = "accounts:" + _WORD_LIST.list.tail("length").list.join("")
    return pl.concat(
        [
            _ties(named, "accounts:" + _WORDS),
            _ties(_with_part_lengths(named), endings, claims=False),
            _ties(named, "first letters:" + letters.str.head(match_rules.LETTERS_OF_A_ROOT)),
            _ties(named, "first words:" + _WORD_LIST.list.head(2).list.join("")),
            _ties(distinctive, "first word:" + first_word(_WORDS)),
        ]
    )


def _with_part_lengths(named: pl.DataFrame) -> pl.DataFrame:
    """Repeat each name for each `length` that is less than its number of words."""
    return named.with_columns(length=pl.int_ranges(1, _WORD_LIST.list.len())).explode("length").drop_nulls("length")
