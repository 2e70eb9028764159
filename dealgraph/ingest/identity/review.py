"""Pairs of companies that may be one, for a person to judge."""

import numpy as np
import polars as pl
from rapidfuzz import fuzz, process

from dealgraph.ingest.identity.companies import Identity
from dealgraph.ingest.identity.vocabulary import COMMON_WORDS

NEIGHBOURS = 3
LEAST_LIKENESS = 86
_PAIRS = pl.Schema({"record": pl.UInt32, "other": pl.UInt32, "reason": pl.String, "chance": pl.Float64})


def _pairs(frame: pl.DataFrame, reason: str, chance: float | pl.Expr) -> pl.DataFrame:
    return frame.select("record", "other", reason=pl.lit(reason), chance=chance).cast(_PAIRS)


def _misspelt(spellings: pl.DataFrame) -> pl.DataFrame:
    """Neighbours in alphabetical order, from the front and from the back: linear, however many names there are."""
    found = []
    for order in (
        pl.col("core"),
        pl.col("core").str.reverse(),
        pl.col("words").str.split(" ").list.sort().list.join(""),
    ):
        ordered = spellings.select("record", key=order).sort("key", "record")
        for distance in range(1, NEIGHBOURS + 1):
            pairs = ordered.with_columns(other=pl.col("record").shift(distance), near=pl.col("key").shift(distance))
            digits, near_digits = (pl.col(name).str.replace_all(r"\D", "") for name in ("key", "near"))
            pairs = pairs.filter(digits == near_digits, pl.col("key").str.len_chars() > 4)
            likeness = process.cpdist(pairs["key"], pairs["near"], scorer=fuzz.ratio, dtype=np.float32, workers=-1)
            found.append(pairs.with_columns(likeness=likeness.ravel()).filter(pl.col("likeness") >= LEAST_LIKENESS))
    return _pairs(pl.concat(found), "nearly the same name", ((pl.col("likeness") - 84) / 16) ** 2 * 0.8)


def _contained(spellings: pl.DataFrame) -> list[pl.DataFrame]:
    words = pl.col("words").str.split(" ")
    own = words.list.eval(pl.element().is_in(list(COMMON_WORDS)).not_()).list.sum()
    whole = spellings.filter(own > 0, pl.col("core").str.len_chars() > 2).select("core", other="record")
    whole = whole.filter(pl.len().over("core") <= 10)
    found = []
    for dropped in (1, 2, 3):
        longer = spellings.filter(words.list.len() > dropped).select(
            "record",
            core=words.list.slice(0, words.list.len() - dropped).list.join(""),
            generic=words.list.tail(dropped).list.eval(pl.element().is_in(list(COMMON_WORDS))).list.all(),
        )
        chance = pl.when("generic").then(0.3).otherwise(0.05)
        found.append(_pairs(longer.join(whole, on="core"), "one name is the start of the other", chance))
    initials = spellings.select("record", core=words.list.eval(pl.element().str.head(1)).list.join(""))
    found.append(_pairs(initials.join(whole, on="core"), "one name is the other's initials", 0.02))
    return found


def doubtful_pairs(identity: Identity) -> pl.DataFrame:
    """`company_id`, `other_id`, each one's facts and the `reasons`; first where most facts are likely to move."""
    clusters, members = identity.clusters, identity.members
    doubts = [
        (doubt.record, doubt.other, doubt.reason, 0.1 if "unlike" in doubt.reason else 1.0) for doubt in clusters.doubts
    ]
    spellings = identity.records.spellings.with_columns(
        company=members["company"].gather(identity.records.spellings["record"])
    )
    spellings = spellings.unique(["company", "core"], keep="first", maintain_order=True)
    guesses = pl.concat([_misspelt(spellings), *_contained(spellings)])
    pairs = pl.concat(
        [
            pl.DataFrame(doubts, _PAIRS, orient="row").with_columns(guess=False),
            guesses.with_columns(guess=True),
        ]
    )

    companies = members.group_by("company").agg(pl.col("facts").sum(), pl.col("export").explode().drop_nulls().unique())
    one, other = members["company"].gather(pairs["record"]), members["company"].gather(pairs["other"])
    pairs = (
        pairs.with_columns(company_id=pl.min_horizontal(one, other), other_id=pl.max_horizontal(one, other))
        .filter(pl.lit(one != other))
        .join(companies, left_on="company_id", right_on="company")
        .join(companies.rename(lambda name: f"other_{name}"), left_on="other_id", right_on="other_company")
    )
    # A vendor that lists both under different ids has already judged names that are merely alike.
    judged = pl.col("export").list.set_intersection("other_export").list.len() > 0
    pairs = (
        pairs.filter(~(pl.col("guess") & (judged | ~pl.col("guess").all().over("company_id", "other_id"))))
        .with_columns(chance=pl.when(judged).then(0.2).otherwise("chance"))
        .sort("chance", "reason", descending=[True, False])
        .group_by("company_id", "other_id")
        .agg(
            pl.col("record", "other", "facts", "other_facts", "chance").first(),
            reasons=pl.col("reason").unique(maintain_order=True),
        )
    )
    settled = pl.Series(
        [clusters.kept_apart(*pair) for pair in pairs.select("record", "other").iter_rows()], dtype=pl.Boolean
    )
    weight = pl.col("chance") * ((pl.col("facts") + 0.5) * (pl.col("other_facts") + 0.5)).sqrt()
    ranked = pairs.filter(~settled).sort(-weight, "company_id", "other_id")
    return ranked.select("company_id", "other_id", "facts", "other_facts", "reasons")
