"""This module turns a snapshot into company-by-technology and company-by-category matrices."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from dealgraph.graph.snapshot import Snapshot, cached_in_snapshot
from dealgraph.ingest.values import patent_codes
from dealgraph.jobs.inputs.market import Market, rows_in
from dealgraph.models.array_types import Flags

LEVELS = ("group", "subclass", "code")
READS = ("companies", "deals", "parents", "patents", "portfolios")


@dataclass(frozen=True)
class PortfolioMatrix:
    """This matrix says how much of each technology, or which categories, each company holds."""

    matrix: csr_array  # a row for each company of the market
    labels: list[str]  # of the columns
    members: Flags  # the rows that enter the model; the others can only be asked about

    @property
    def held(self) -> Flags:
        """Return which companies hold anything."""
        return has_entries(self.matrix)

    def with_labels(self, labels: list[str]) -> "PortfolioMatrix":
        """Return the portfolios in the columns of an earlier model. Labels that it lacks are left out."""
        if labels == self.labels:
            return self
        columns = {label: column for column, label in enumerate(labels)}
        moves = np.array([(own, columns[label]) for own, label in enumerate(self.labels) if label in columns], int)
        to_columns = csr_array((np.ones(len(moves)), moves.reshape(-1, 2).T), (len(self.labels), len(labels)))
        matrix = (self.matrix @ to_columns).sorted_indices()
        return PortfolioMatrix(matrix, labels, self.members & has_entries(matrix))


def has_entries(matrix: csr_array) -> Flags:
    """Return which rows of the matrix have an entry."""
    return np.asarray(np.diff(matrix.indptr), bool)


def label_matrix(market: Market, entries: pl.DataFrame) -> tuple[csr_array, list[str]]:
    """Return the company-by-label matrix of rows of `company`, `label` and `weight`, and the labels of its columns."""
    entries = entries.filter(pl.col("weight") > 0)
    labels = entries["label"].unique().sort()
    cell = market.rows(entries["company"]) * len(labels) + rows_in(labels, entries["label"])
    # The sort keeps sums from depending on the order of rows, even in their last digit.
    cells, weights = (column.to_numpy() for column in entries.select(pl.Series(cell), "weight").sort(pl.all()))
    return csr_array((weights, np.divmod(cells, len(labels) or 1)), (len(market), len(labels))), labels.to_list()


def patent_portfolios(snapshot: Snapshot, market: Market, level: str, *, roll_up: bool = True) -> PortfolioMatrix:
    """Return the companies' patents by technology at this level.

    With `roll_up`, a top parent holds its subsidiaries' patents, and they are no members themselves.
    """
    counted = snapshot.table("portfolios").with_columns(technology=patent_codes.at_level(pl.col("technology"), level))
    stated = (patent_codes.technology_weights(snapshot.table("patents"), level), counted.drop_nulls("technology"))
    entries = pl.concat(frame.select("company", "weight", label="technology") for frame in stated)
    held, labels = label_matrix(market, entries)
    group = market.companies["group"].to_numpy() if roll_up else np.arange(len(market))
    on_top = group == np.arange(len(market))
    owned = np.flatnonzero(~on_top)
    held = (held + csr_array((np.ones(len(owned)), (group[owned], owned)), (len(market),) * 2) @ held).sorted_indices()
    return PortfolioMatrix(held, labels, on_top & has_entries(held))


def normalise_category(category: pl.Expr) -> pl.Expr:
    """Return a category in the one spelling that the models use."""
    return category.str.to_lowercase().str.replace_all("_", " ")


def category_entries(companies: pl.DataFrame) -> pl.DataFrame:
    """Return a row for each `company` and category `label`, in one spelling."""
    stated = companies.select(company="id", label="categories").explode("label")
    return stated.with_columns(normalise_category(pl.col("label"))).filter(pl.col("label") != "other").unique()


@cached_in_snapshot
def categories_as_of(snapshot: Snapshot, day: date | None) -> pl.DataFrame:
    """Return the `category_entries` of every company, as known on `day` or else today."""
    return category_entries(snapshot.table("companies") if day == snapshot.cut else snapshot.profiles_as_of(day))


def category_portfolios(snapshot: Snapshot, market: Market) -> PortfolioMatrix:
    """Return the companies' categories.

    A company with none known at the cut is no member. It has today's, for when it is asked about.
    """
    known = categories_as_of(snapshot, snapshot.cut)
    described = categories_as_of(snapshot, None).join(known, on="company", how="anti")
    held, labels = label_matrix(market, pl.concat([known, described]).with_columns(weight=1.0))
    has_known = market.companies["id"].is_in(known["company"].implode()).to_numpy()
    return PortfolioMatrix(held, labels, market.flags("exists") & has_known)


@cached_in_snapshot
def portfolios_by_basis(snapshot: Snapshot, market: Market, level: str) -> dict[str, PortfolioMatrix]:
    """Return the portfolios on each basis that a similarity model can compare companies by."""
    return {"patents": patent_portfolios(snapshot, market, level), "categories": category_portfolios(snapshot, market)}
