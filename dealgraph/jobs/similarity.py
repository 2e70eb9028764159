"""The `mass` and `lightgcn` jobs share this module, which holds a run's fitted models and ranks by them on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import polars as pl

from dealgraph.errors import MissingDataError
from dealgraph.jobs.inputs import market, portfolio_matrices
from dealgraph.jobs.inputs.market import Market
from dealgraph.jobs.inputs.portfolio_matrices import PortfolioMatrix
from dealgraph.models.array_types import Flags, Floats, Indices, PairModel
from dealgraph.models.mass import Mass

READS = tuple(dict.fromkeys((*portfolio_matrices.READS, *market.READS)))
Model = TypeVar("Model", bound=PairModel)

BASES = ("patents", "categories")  # what companies are compared by, in order of preference


@dataclass(frozen=True)
class FittedSimilarityModel(Generic[Model]):
    """This is a model fitted on one basis, with the names of its columns and the companies that it covers."""

    model: Model
    labels: list[str]  # the technologies or categories
    members: Flags  # the companies that it was fitted on, which alone can be on a list
    held: Flags  # the companies that have a portfolio, and so can be asked about

    @cached_property
    def holder_counts(self: "FittedSimilarityModel[Mass]") -> Indices:
        """Return how many members have each label."""
        return np.bincount(self.model.weights[self.members].indices, minlength=len(self.labels))


@dataclass(frozen=True)
class SimilarityRun(Generic[Model]):
    """A run of MASS or LightGCN holds the market's companies, and a fitted model for each basis that has data."""

    market: Market
    bases: Mapping[str, FittedSimilarityModel[Model]]

    @classmethod
    def fit(cls, market: Market, data: Mapping[str, PortfolioMatrix], fit: Callable[[PortfolioMatrix], Model]) -> Self:
        """Call `fit` on the portfolios of each basis. Raise MissingDataError if none has a member."""
        usable = {name: rows for name, rows in data.items() if rows.members.any()}
        if not usable:
            raise MissingDataError("It needs patents with codes, portfolios, or companies with categories.")
        bases = {
            name: FittedSimilarityModel(fit(rows), rows.labels, rows.members, rows.held)
            for name, rows in usable.items()
        }
        return cls(market, bases)

    def basis_for(self, firm: int, as_acquirer: bool) -> str | None:
        """Return patents where the firm and some candidate have them, or else categories, or None if it has neither."""
        names = [name for name, basis in self.bases.items() if basis.held[firm]]
        return next((name for name in names if self.can_list(name, as_acquirer)[firm]), names[0] if names else None)

    def candidates(self, name: str, as_acquirer: bool) -> Flags:
        """Return the companies that can be on an acquirer's list on this basis, or else on a target's."""
        return self.bases[name].members & self.market.candidates(as_acquirer)

    def can_list(self, name: str, as_acquirer: bool) -> Flags:
        """Return which firms have a portfolio on this basis, and a candidate other than themselves."""
        candidates = self.candidates(name, as_acquirer)
        return np.asarray(self.bases[name].held & (candidates.sum() > candidates))

    def ranked(self, firm: int, as_acquirer: bool, name: str) -> tuple[Indices, Floats]:
        """Return every candidate for `firm` and its score, the best first.

        Rows are in order of id, and ids are hashes, so ties fall in an order that favours nobody.
        """
        others, scores = self.bases[name].model.partners(firm, as_acquirer)
        allowed = self.candidates(name, as_acquirer)
        allowed[[firm, *self.market.barred[[firm]].indices]] = False
        others, scores = others[allowed[others]], scores[allowed[others]]
        order = np.lexsort((others, -scores))
        return others[order], scores[order]

    def save(self, folder: Path) -> None:
        self.market.save(folder)
        for name, basis in self.bases.items():
            np.savez(folder / f"{name}.npz", members=basis.members, held=basis.held, **basis.model.arrays())
            pl.DataFrame({"label": basis.labels}).write_parquet(folder / f"{name}-labels.parquet")

    @classmethod
    def load(cls, folder: Path, from_arrays: Callable[[Any], Model]) -> Self:
        """Read back what `save` wrote. `from_arrays` builds the model of one basis."""
        bases = {}
        for name in BASES:
            if (folder / f"{name}.npz").exists():
                with np.load(folder / f"{name}.npz") as arrays:
                    labels = pl.read_parquet(folder / f"{name}-labels.parquet", glob=False)["label"].to_list()
                    bases[name] = FittedSimilarityModel(from_arrays(arrays), labels, arrays["members"], arrays["held"])
        return cls(Market.load(folder), bases)
