"""This module finds the best pairs of a MASS or LightGCN run, which go into the graph, and keeps them up to date."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import takewhile
from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from dealgraph.jobs.inputs.market import Market
from dealgraph.jobs.inputs.portfolio_matrices import PortfolioMatrix
from dealgraph.jobs.similarity import Model, SimilarityRun
from dealgraph.jobs.standing_run import TrainingNeededError, map_rows
from dealgraph.models.array_types import Flags, Indices, TopLists
from dealgraph.models.list_updates import updated_lists
from dealgraph.models.row_map import RowMap, differing_rows

# For each basis, this many of each company's pairs go into the graph, each way. Categories cover far more companies
# and say far less about each.
STORED_PAIRS = {"patents": 10, "categories": 3}
# For an acquirer's list and for a target's, these are the columns of its firm, its partners and their ranks.
_SIDES = {True: ("acquirer", "target", "rank"), False: ("target", "acquirer", "buyer_rank")}


def stored_pairs(run: SimilarityRun[Any], basis: str) -> pl.DataFrame:
    """Return the pairs of one basis that go into the graph.

    Each has its `acquirer` and `target` rows, their ids in `start` and `end`, and its `score`.
    It has a `rank` if it is on the acquirer's list, and a `buyer_rank` if it is on the target's.
    """
    lists = {}
    for as_acquirer in _SIDES:
        firms = np.flatnonzero(_listed_firms(run, basis, as_acquirer))
        lists[as_acquirer] = _find_top(run, basis, as_acquirer, firms, run.candidates(basis, as_acquirer))
    return _pair_table(run.market, basis, lists)


def updated_pairs(
    run: SimilarityRun[Model], basis: str, earlier: SimilarityRun[Model], earlier_pairs: pl.DataFrame, changed: Flags
) -> pl.DataFrame:
    """Return `stored_pairs` from an earlier run's, where only pairs with a `changed` company score otherwise."""
    rows = map_to_market(earlier, run.market)
    lists = {}
    for as_acquirer, (firm, partner, rank) in _SIDES.items():
        table = earlier_pairs.filter(pl.col(rank).is_not_null(), basis=basis).sort(firm, rank)
        old = rows.lists(TopLists(*(table[column].to_numpy() for column in (firm, partner, rank, "score"))))
        firms = _listed_firms(run, basis, as_acquirer)
        is_newly_listed = firms & ~rows.array(_listed_firms(earlier, basis, as_acquirer))
        find_top = partial(_find_top, run, basis, as_acquirer)
        candidates, lengths = run.candidates(basis, as_acquirer), (STORED_PAIRS[basis],) * 2
        lists[as_acquirer] = updated_lists(old, firms, candidates, changed | is_newly_listed, find_top, lengths)
    return _pair_table(run.market, basis, lists)


def map_to_market(earlier: SimilarityRun[Any], market: Market) -> RowMap:
    """Return the map from a run's rows to those of a later market."""
    return map_rows(earlier.market.companies["id"], market.companies["id"])


def holders_that_differ(
    earlier: SimilarityRun[Model],
    market: Market,
    data: Mapping[str, PortfolioMatrix],
    portfolios_of: Callable[[Model], csr_array],
) -> Flags | None:
    """Flag the holders in a later market whose portfolio, ownership or barred pairs differ from a run's.

    Return None if no score would differ. Raise TrainingNeededError if the market has other bases.
    """
    if earlier.bases.keys() != {name for name, portfolios in data.items() if portfolios.members.any()}:
        raise TrainingNeededError
    rows = map_to_market(earlier, market)
    holders, changed = np.zeros(len(market), bool), np.zeros(len(market), bool)
    is_outdated = False
    for name, basis in earlier.bases.items():
        portfolios = data[name].with_labels(basis.labels)
        changed |= differing_rows(rows.matrix(portfolios_of(basis.model)), portfolios.matrix)
        changed |= rows.array(basis.members) != portfolios.members
        holders |= portfolios.held | rows.array(basis.held)
        is_outdated |= data[name].labels != basis.labels or bool(basis.held[rows.new_rows < 0].any())
    changed |= holders & market.differences_from(earlier.market, rows, holders)
    return changed if is_outdated or changed.any() else None


def _listed_firms(run: SimilarityRun[Any], basis: str, as_acquirer: bool) -> Flags:
    """Return the firms that get a list on this basis, since no preferred basis can list them."""
    firms = run.market.candidates(not as_acquirer) & run.bases[basis].members & run.can_list(basis, as_acquirer)
    for preferred in takewhile(lambda other: other != basis, run.bases):
        firms &= ~run.can_list(preferred, as_acquirer)
    return firms


def _find_top(run: SimilarityRun[Model], basis: str, as_acquirer: bool, firms: Indices, candidates: Flags) -> TopLists:
    return run.bases[basis].model.top(firms, as_acquirer, STORED_PAIRS[basis], candidates, run.market.barred)


def _pair_table(market: Market, basis: str, lists: Mapping[bool, TopLists]) -> pl.DataFrame:
    tables = []
    for as_acquirer, (firm, partner, rank) in _SIDES.items():
        top = lists[as_acquirer]
        tables.append(pl.DataFrame({firm: top.firm, partner: top.partner, "score": top.score, rank: top.rank}))
    pairs = pl.concat(tables, how="diagonal").group_by("acquirer", "target").max().sort("acquirer", "target")
    start, end = (market.companies["id"].gather(pairs[role]) for role in ("acquirer", "target"))
    return pairs.with_columns(start=start, end=end, basis=pl.lit(basis))
