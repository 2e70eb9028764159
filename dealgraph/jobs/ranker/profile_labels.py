"""This module turns what companies do, and where they are, into sparse rows of labels and plain texts."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, hstack

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import descriptions, portfolio_matrices
from dealgraph.jobs.inputs.descriptions import FEWEST_NAMES_PER_WORD
from dealgraph.jobs.inputs.market import Market, rows_in
from dealgraph.jobs.ranker.learned_values import LearnedValues
from dealgraph.models.array_types import Floats, unit_rows

_LOCATIONS = ("country", "region")
_WORD_WEIGHT = 0.6  # beside a category's 1


@dataclass(frozen=True)
class LabelMatrix:
    """This matrix has a one wherever a company has a label of one kind, such as a category."""

    matrix: csr_array
    names: list[str]
    holders: Floats  # for each label, the number of existing companies known to have it

    def weighted(self) -> csr_array:
        """Return rows of length 1, in which rare labels count more."""
        return unit_rows(self.matrix @ diags_array((self.holders + 3) ** -0.25))


@dataclass(frozen=True)
class ProfileLabels:
    """These are every company's `categories`, `words` of its name, `country` and `region`, with its name and text."""

    by_kind: Mapping[str, LabelMatrix]
    names: pl.Series  # in lower case, without the words that could name a buyer
    texts: pl.Series  # null where there is none

    @cached_property
    def rows(self) -> dict[str, csr_array]:
        """Return the rows that signals compare. `business` has the categories and the `words` side by side."""
        categories, words = (self.by_kind[kind].weighted() for kind in ("categories", "words"))
        business = unit_rows(csr_array(hstack([categories, _WORD_WEIGHT * words])))
        locations = {kind: self.by_kind[kind].matrix for kind in _LOCATIONS}
        return {"business": business, "categories": categories, **locations}


def profile_labels(snapshot: Snapshot, market: Market, profiles: pl.DataFrame, learned: LearnedValues) -> ProfileLabels:
    """Return the labels of these profiles, in the columns that are `learned` from the first profiles given.

    Those are the profiles known at the cut. Only existing companies' labels count.
    """
    by_kind = {}
    entries_by_kind = _label_entries(snapshot, profiles)
    for kind, entries in entries_by_kind.items():
        distinct = entries.unique()
        fewest = FEWEST_NAMES_PER_WORD if kind == "words" else 1
        labels = learned.get(kind, partial(_count_holders, market, distinct, fewest))
        kept = distinct.filter(pl.col("label").is_in(labels["label"].implode()))
        cells = (market.rows(kept["company"]), rows_in(labels["label"], kept["label"]))
        matrix = csr_array((np.ones(kept.height), cells), (len(market), labels.height)).sorted_indices()
        by_kind[kind] = LabelMatrix(matrix, labels["label"].to_list(), labels["holders"].to_numpy())
    return ProfileLabels(by_kind, *_names_and_texts(snapshot, market, profiles, entries_by_kind["words"]))


def _count_holders(market: Market, entries: pl.DataFrame, fewest: int) -> pl.DataFrame:
    """Return each `label` that enough existing companies have, with the number of those `holders`."""
    existing = entries.filter(pl.col("company").is_in(market.companies.filter("exists")["id"].implode()))
    counts = existing.group_by("label").agg(holders=pl.len().cast(pl.Float64))
    return counts.filter(pl.col("holders") >= fewest).sort("label")


def _names_and_texts(
    snapshot: Snapshot, market: Market, profiles: pl.DataFrame, words: pl.DataFrame
) -> list[pl.Series]:
    """Return the name and the text of every company of the market. One that is not in `profiles` has neither."""
    names = words.group_by(id="company").agg(name=pl.col("label").str.join(" "))
    texts = profiles.select("id", text=descriptions.company_texts(snapshot, profiles))
    everyone = market.companies.select("id")
    for columns in (names, texts):
        everyone = everyone.join(columns, on="id", how="left", maintain_order="left")
    return [everyone["name"].fill_null(""), everyone["text"]]


def _label_entries(snapshot: Snapshot, profiles: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return, for each kind of label, a row for each `company` and `label`."""
    locations = {kind: profiles.select(company="id", label=kind) for kind in _LOCATIONS}
    categories = portfolio_matrices.category_entries(profiles)
    by_kind = {"categories": categories, "words": _words_of_names(snapshot, profiles), **locations}
    return {kind: entries.drop_nulls() for kind, entries in by_kind.items()}


def _words_of_names(snapshot: Snapshot, profiles: pl.DataFrame) -> pl.DataFrame:
    """Return the words of each company's name, in lower case.

    Vendors rename what was bought, so a buyer's name within another's could give the deal away, and is left out.
    The buyer itself keeps it, unless another buyer's name begins alike.
    """
    existing = snapshot.table("companies").filter("exists")
    buyers = existing.filter(pl.col("id").is_in(snapshot.table("deals")["acquirer"].implode()))
    label = pl.col("label")
    first_words = buyers.select(
        company="id", own=descriptions.name_words(pl.col("name").str.to_lowercase()).list.first()
    )
    brands = descriptions.brand_words(buyers["name"], existing["name"])
    is_brand = label.str.to_lowercase().is_in(brands.implode()) & label.str.to_lowercase().ne_missing(pl.col("own"))
    camel_case_parts = label.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.to_lowercase().str.split(" ")
    words = profiles.select(company="id", label=descriptions.name_words(pl.col("name"))).explode("label")
    words = words.join(first_words.unique("own", keep="none"), on="company", how="left", maintain_order="left")
    return words.filter(~is_brand).with_columns(camel_case_parts).explode("label").filter(~is_brand).drop("own")
