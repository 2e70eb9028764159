"""What companies do and where they are, as sparse rows of labels, and an embedding of what they do."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array, hstack

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs import portfolios
from dealgraph.jobs.market import Market
from dealgraph.models.pairs import Flags, Singles

COMMON_WORD = 8  # names that must share a word for it to be one of the trade, such as `bank`
DIMENSIONS = 48
_REMARK = r"(?i)\s*(\(|,? an? .* company|\b(acquired|now|part of|by)\b).*"
_WORD_WEIGHT = 0.6  # beside a category's 1


@dataclass(frozen=True)
class Labels:
    matrix: csr_array  # of ones
    names: list[str]

    def weighted(self, exists: Flags) -> csr_array:
        """Rows of length 1, in which rare labels count more."""
        return unit_rows(self.matrix @ diags_array((exists @ self.matrix + 3) ** -0.25))


def of(snapshot: Snapshot, market: Market) -> dict[str, Labels]:
    companies = snapshot.table("companies")
    existing = companies.filter("exists")["id"].implode()

    def labelled(entries: pl.DataFrame, least: int = 1) -> Labels:
        holders = pl.col("company").is_in(existing).sum().over("label")
        kept = entries.drop_nulls().unique().filter(holders >= least)
        return Labels(*portfolios.matrix(market, kept.with_columns(weight=1.0)))

    # Vendors rename what was bought, so a remark after a name, or a buyer's name within it, could give the deal away.
    plain = companies.select(company="id", label=pl.col("name").str.replace(_REMARK, "").str.extract_all(r"\p{L}{2,}"))
    bought = snapshot.table("deals")["acquirer"].implode()
    brands = plain.filter(pl.col("company").is_in(bought), pl.col("label").list.len() == 1)["label"].list.first()
    label, is_brand = pl.col("label"), pl.col("label").str.to_lowercase().is_in(brands.str.to_lowercase().implode())
    parts = label.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2").str.to_lowercase().str.extract_all(r"\p{L}{2,}")
    words = plain.explode("label").filter(~is_brand).with_columns(parts).explode("label").filter(~is_brand)
    return {
        "categories": labelled(portfolios.category_entries(snapshot)),
        "words": labelled(words, COMMON_WORD),
        **{place: labelled(companies.select(company="id", label=place)) for place in ("country", "region")},
    }


def business(labels: dict[str, Labels], exists: Flags) -> csr_array:
    """Categories and the words of the name, side by side."""
    parts = [labels["categories"].weighted(exists), _WORD_WEIGHT * labels["words"].weighted(exists)]
    return unit_rows(csr_array(hstack(parts)))


def embedded(rows: csr_array, purchases: csr_array, exists: Flags) -> Singles:
    """Labels lie near each other when the same companies have both, or buy both: latent semantic analysis."""
    from sklearn.utils.extmath import randomized_svd

    documents = unit_rows(rows + purchases @ rows)[np.flatnonzero(exists)]
    if not documents.nnz:
        return np.zeros((rows.shape[0], 1), np.float32)
    scaled = (documents @ diags_array((documents.sum(axis=0) + 1) ** -0.5)).astype(np.float32)
    _, _, axes = randomized_svd(scaled, min(DIMENSIONS, *scaled.shape), n_iter=4, random_state=0)
    return np.asarray(rows.astype(np.float32) @ axes.T)


def unit_rows(matrix: csr_array, power: int = 2) -> csr_array:
    lengths = np.asarray(matrix.power(power).sum(axis=1)) ** (1 / power)
    return csr_array(diags_array(1 / lengths.clip(1e-12)) @ matrix)
