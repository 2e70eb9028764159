"""The `mass` and `lightgcn` jobs share this module, which stores their top lists and files, and ranks on demand."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from dealgraph.errors import MissingDataError
from dealgraph.jobs.inputs import market, portfolio_matrices
from dealgraph.jobs.inputs.market import Market
from dealgraph.jobs.inputs.portfolio_matrices import PortfolioMatrix
from dealgraph.jobs.standing_run import TrainingNeededError, map_rows
from dealgraph.models.array_types import Flags, Floats, Indices, PairModel, TopLists
from dealgraph.models.list_updates import updated_lists
from dealgraph.models.row_map import RowMap, differing_rows

READS = tuple(dict.fromkeys((*portfolio_matrices.READS, *market.READS)))
Model = TypeVar("Model", bound=PairModel)

# A basis is what companies are compared by. These are in order of preference, with how many of each company's pairs
# go into the graph, each way. Categories cover far more companies and say far less about each.
STORED_PAIRS = {"patents": 10, "categories": 3}
# For an acquirer's list and for a target's, these are the columns of its firm, its partners and their ranks.
_SIDES = {True: ("acquirer", "target", "rank"), False: ("target", "acquirer", "buyer_rank")}


@dataclass(frozen=True)
class FittedSimilarityModel(Generic[Model]):
    """This is a model fitted on one basis, with the names of its columns and the companies that it covers."""

    model: Model
    labels: list[str]  # the technologies or categories
    members: Flags  # the companies that it was fitted on, which alone can be on a list
    held: Flags  # the companies that have a portfolio, and so can be asked about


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
        return next((name for name in names if self._can_list(name, as_acquirer)[firm]), names[0] if names else None)

    def _candidates(self, name: str, as_acquirer: bool) -> Flags:
        return self.bases[name].members & self.market.candidates(as_acquirer)

    def _can_list(self, name: str, as_acquirer: bool) -> Flags:
        """Return which firms have a portfolio on this basis, and a candidate other than themselves."""
        candidates = self._candidates(name, as_acquirer)
        return np.asarray(self.bases[name].held & (candidates.sum() > candidates))

    def ranked(self, firm: int, as_acquirer: bool, name: str) -> tuple[Indices, Floats]:
        """Return every candidate for `firm` and its score, the best first.

        Rows are in order of id, and ids are hashes, so ties fall in an order that favours nobody.
        """
        others, scores = self.bases[name].model.partners(firm, as_acquirer)
        allowed = self._candidates(name, as_acquirer)
        allowed[[firm, *self.market.barred[[firm]].indices]] = False
        others, scores = others[allowed[others]], scores[allowed[others]]
        order = np.lexsort((others, -scores))
        return others[order], scores[order]

    def stored_pairs(self, name: str) -> pl.DataFrame:
        """Return the pairs of one basis that go into the graph.

        Each has its `acquirer` and `target` rows, their ids in `start` and `end`, and its `score`.
        It has a `rank` if it is on the acquirer's list, and a `buyer_rank` if it is on the target's.
        """
        lists = {}
        for as_acquirer in _SIDES:
            firms = np.flatnonzero(self._listed_firms(name, as_acquirer))
            lists[as_acquirer] = self._find_top(name, as_acquirer, firms, self._candidates(name, as_acquirer))
        return self._pair_table(name, lists)

    def updated_pairs(self, name: str, earlier: Self, earlier_pairs: pl.DataFrame, changed: Flags) -> pl.DataFrame:
        """Return `stored_pairs` from an earlier run's, where only pairs with a `changed` company score otherwise."""
        rows = earlier.rows_in(self.market)
        lists = {}
        for as_acquirer, (firm, partner, rank) in _SIDES.items():
            table = earlier_pairs.filter(pl.col(rank).is_not_null(), basis=name).sort(firm, rank)
            old = rows.lists(TopLists(*(table[column].to_numpy() for column in (firm, partner, rank, "score"))))
            firms = self._listed_firms(name, as_acquirer)
            is_newly_listed = firms & ~rows.array(earlier._listed_firms(name, as_acquirer))
            find_top = partial(self._find_top, name, as_acquirer)
            candidates, lengths = self._candidates(name, as_acquirer), (STORED_PAIRS[name],) * 2
            lists[as_acquirer] = updated_lists(old, firms, candidates, changed | is_newly_listed, find_top, lengths)
        return self._pair_table(name, lists)

    def _listed_firms(self, name: str, as_acquirer: bool) -> Flags:
        """Return the firms that get a list on this basis, since no preferred basis can list them."""
        firms = self.market.candidates(not as_acquirer) & self.bases[name].members & self._can_list(name, as_acquirer)
        for preferred in takewhile(lambda other: other != name, self.bases):
            firms &= ~self._can_list(preferred, as_acquirer)
        return firms

    def _find_top(self, name: str, as_acquirer: bool, firms: Indices, candidates: Flags) -> TopLists:
        return self.bases[name].model.top(firms, as_acquirer, STORED_PAIRS[name], candidates, self.market.barred)

    def _pair_table(self, name: str, lists: Mapping[bool, TopLists]) -> pl.DataFrame:
        tables = []
        for as_acquirer, (firm, partner, rank) in _SIDES.items():
            top = lists[as_acquirer]
            tables.append(pl.DataFrame({firm: top.firm, partner: top.partner, "score": top.score, rank: top.rank}))
        pairs = pl.concat(tables, how="diagonal").group_by("acquirer", "target").max().sort("acquirer", "target")
        start, end = (self.market.companies["id"].gather(pairs[role]) for role in ("acquirer", "target"))
        return pairs.with_columns(start=start, end=end, basis=pl.lit(name))

    def rows_in(self, market: Market) -> RowMap:
        """Return the map from this run's rows to those of a later market."""
        return map_rows(self.market.companies["id"], market.companies["id"])

    def holders_that_differ(
        self, market: Market, data: Mapping[str, PortfolioMatrix], portfolios_of: Callable[[Model], csr_array]
    ) -> Flags | None:
        """Flag the holders in a later market whose portfolio, ownership or barred pairs differ.

        Return None if no score would differ. Raise TrainingNeededError if the market has other bases.
        """
        if self.bases.keys() != {name for name, portfolios in data.items() if portfolios.members.any()}:
            raise TrainingNeededError
        rows = self.rows_in(market)
        holders, changed = np.zeros(len(market), bool), np.zeros(len(market), bool)
        is_outdated = False
        for name, basis in self.bases.items():
            portfolios = data[name].with_labels(basis.labels)
            changed |= differing_rows(rows.matrix(portfolios_of(basis.model)), portfolios.matrix)
            changed |= rows.array(basis.members) != portfolios.members
            holders |= portfolios.held | rows.array(basis.held)
            is_outdated |= data[name].labels != basis.labels or bool(basis.held[rows.new_rows < 0].any())
        changed |= holders & market.differences_from(self.market, rows, holders)
        return changed if is_outdated or changed.any() else None

    def save(self, folder: Path) -> None:
        self.market.save(folder)
        for name, basis in self.bases.items():
            np.savez(folder / f"{name}.npz", members=basis.members, held=basis.held, **basis.model.arrays())
            pl.DataFrame({"label": basis.labels}).write_parquet(folder / f"{name}-labels.parquet")

    @classmethod
    def load(cls, folder: Path, from_arrays: Callable[[Any], Model]) -> Self:
        """Read back what `save` wrote. `from_arrays` builds the model of one basis."""
        bases = {}
        for name in STORED_PAIRS:
            if (folder / f"{name}.npz").exists():
                with np.load(folder / f"{name}.npz") as arrays:
                    labels = pl.read_parquet(folder / f"{name}-labels.parquet", glob=False)["label"].to_list()
                    bases[name] = FittedSimilarityModel(from_arrays(arrays), labels, arrays["members"], arrays["held"])
        return cls(Market.load(folder), bases)
