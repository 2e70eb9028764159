"""This module scores the companies whose facts have changed with the standing ranker. All others keep their scores.

The changed companies get new rows in the stored signals, in the space that training has learned. Each target keeps
the total that its buyers' shares are measured against, unless it has changed itself.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from dealgraph.jobs.ranker.business_model import NAME_DIMENSIONS, StandingBusinesses
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.pair_signals import SIGNALS
from dealgraph.jobs.ranker.scored_market import (
    BUYERS_IN_GRAPH,
    SHORTLISTED,
    TARGETS_IN_GRAPH,
    RankerWeights,
    ScoredMarket,
    load_top_lists,
)
from dealgraph.jobs.ranker.stored_ranker import StoredRanker
from dealgraph.jobs.ranker.training import EventForecast, forecast_event, priors_by_source
from dealgraph.jobs.ranker.training_years import RankerFeatures
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError, map_rows
from dealgraph.models.array_types import Flags, Indices
from dealgraph.models.ranker.buyer_choice import BuyerChoice, BuyerPanel
from dealgraph.models.ranker.signals import Signal
from dealgraph.models.ranker.top_pairs import TopPairs, update_top_pairs
from dealgraph.models.row_map import RowMap, renew_dense_rows, renew_sparse_rows


@dataclass(frozen=True)
class RankerUpdate:
    """This joins the standing ranker to today's market, which must have the values that it has learned."""

    standing: StandingRun
    stored: StoredRanker
    market: MarketAsOf

    @cached_property
    def features(self) -> RankerFeatures:
        """Return today's features. A name's vector that no stored signal has is not needed."""
        signals = {name: vars(signal) for name, signal in self.stored.choice.signals.items()}
        vectors = self._rows.array(signals["similar"]["targets"])
        names = np.zeros((len(vectors), NAME_DIMENSIONS), np.float32)
        if "similar_names" in signals:
            names = self._rows.array(signals["similar_names"]["vectors"][:, :-1])
        return RankerFeatures(self.market, StandingBusinesses(self.touched, vectors, names))

    @cached_property
    def _rows(self) -> RowMap:
        return map_rows(self.stored.market.companies["id"], self.market.companies["id"])

    @cached_property
    def touched(self) -> Flags:
        """Return the companies whose own facts have changed, and those that have bought one of them."""
        market = self.market
        has_changed = market.companies["id"].is_in(self.standing.changes.companies().implode()).to_numpy()
        everyone = np.ones(len(market), bool)
        has_changed = has_changed | market.universe.differences_from(self.stored.market, self._rows, everyone)
        return np.asarray(has_changed | (market.purchases @ has_changed > 0))

    def score(self) -> ScoredMarket:
        """Return the scores of the whole market."""
        market, weights = self.market, RankerWeights.load(self.standing.folder)
        # A company is scored again only if that can give other scores.
        changed = self._rows.is_new | market.universe.differences_from(self.stored.market, self._rows, self.touched)
        choice = self._choice(weights, changed)
        forecasts = self._forecasts(weights)
        bought, moved = renew_dense_rows(self._stored_column("bought"), forecasts["bought"].chances, self._touched_rows)
        changed[moved] = True
        forecasts["bought"] = replace(forecasts["bought"], chances=bought)

        earlier = TopPairs(self._stored_column("offset"), *map(self._rows.lists, load_top_lists(self.standing.folder)))
        lengths = ((BUYERS_IN_GRAPH, BUYERS_IN_GRAPH), (TARGETS_IN_GRAPH, SHORTLISTED))
        for_sale, barred = market.universe.flags("for_sale"), market.universe.barred
        top = update_top_pairs(earlier, choice, bought, for_sale, market.listable_buyers, barred, changed, lengths)
        is_calibrated = self.stored.metadata.calibrated["choice"]
        return ScoredMarket(self.features, weights, choice, choice, is_calibrated, forecasts, top)

    @property
    def _touched_rows(self) -> Indices:
        return np.flatnonzero(self.touched)

    def _stored_column(self, name: str) -> np.ndarray:
        return self._rows.array(self.stored.column(name), np.nan)

    def _forecasts(self, weights: RankerWeights) -> dict[str, EventForecast]:
        """Forecast the touched companies. One that cannot be bought gets the median chance of that, as in training."""
        forecasts = {}
        for event, model in weights.forecasters.items():
            at_risk = self.features.at_risk(event)
            forecasts[event] = forecast_event(self.features, model, event, at_risk[self.touched[at_risk]])
        bought = forecasts["bought"]
        chances = np.full(len(self.touched), np.median(self.stored.column("bought")))
        chances[bought.rows] = bought.chances[bought.rows]
        return forecasts | {"bought": replace(bought, chances=chances)}

    def _choice(self, weights: RankerWeights, changed: Flags) -> BuyerChoice:
        """Return the stored choice with the touched companies' new rows, and mark those that differ as `changed`."""
        market, stored = self.market, self.stored.choice
        signals = {name: self._signal(name, signal, changed) for name, signal in stored.signals.items()}
        new_priors = priors_by_source(self.features.as_buyer, weights.of_buyer_features)
        priors = {
            source: self._renewed(self._rows.array(values), new_priors[source], changed)
            for source, values in stored.priors.items()
        }
        seen = weights.seen[market.has_facts.astype(int)].astype(np.float32)
        seen = self._renewed(self._rows.array(stored.seen), seen, changed)
        # A buyer that joins the panel now can be listed. It stands for nobody, so the others' shares stay.
        stands_for = self._rows.array(np.bincount(stored.panel.rows, stored.panel.weight, len(stored.seen)))
        was_member = self._rows.array(np.isin(np.arange(len(stored.seen)), stored.panel.rows))
        was_listed = was_member & (self._rows.array(self.stored.column("deals")) > 0)
        members = np.flatnonzero(was_member | (self.touched & market.listable_buyers))
        changed[members] |= market.listable_buyers[members] & ~was_listed[members]
        return replace(
            stored, signals=signals, priors=priors, seen=seen, panel=BuyerPanel(members, stands_for[members])
        )

    def _signal(self, name: str, stored: Signal, changed: Flags) -> Signal:
        """Return a stored signal in today's rows. One that is built only in training knows nothing of new companies."""
        today = self.features.signals.get(name)
        if today is None and not SIGNALS[name].only_in_training:
            raise TrainingNeededError
        parts: dict[str, Any] = {}
        for part, values in vars(stored).items():
            if not values.ndim:  # MASS's largest overlap, which must bound every row's
                parts[part] = np.maximum(values, vars(today)[part])
                continue
            if not isinstance(values, csr_array):
                parts[part] = self._rows.array(values)
            elif part in SIGNALS[name].by_company:
                parts[part] = self._rows.pair_matrix(values)
            else:
                parts[part] = self._rows.matrix(values)
            if today is not None:
                parts[part] = self._renewed(parts[part], vars(today)[part], changed)
        return replace(stored, **parts)

    def _renewed(self, stored: Any, today: Any, changed: Flags) -> Any:
        if stored.shape != today.shape:
            raise TrainingNeededError
        renew_rows = renew_sparse_rows if isinstance(stored, csr_array) else renew_dense_rows
        values, moved = renew_rows(stored, today, self._touched_rows)
        changed[moved] = True
        return values
