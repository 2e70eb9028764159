"""A scored market is all that the ranker has worked out for one day, whether by training or by an update."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from dealgraph.jobs.ranker.pair_signals import SIGNALS
from dealgraph.jobs.ranker.training import EventForecast, RankerTraining
from dealgraph.jobs.ranker.training_years import EVENT_ROLES, RankerFeatures
from dealgraph.models.array_types import Floats, TopLists
from dealgraph.models.ranker.buyer_choice import BuyerChoice
from dealgraph.models.ranker.event_forecaster import EventForecaster
from dealgraph.models.ranker.top_pairs import TopPairs, find_top_pairs
from dealgraph.runtime.memory import release_freed_memory

BUYERS_IN_GRAPH = 3  # for each target
TARGETS_IN_GRAPH = 10  # for each buyer
SHORTLISTED = 30  # targets for each buyer in the run's files, which spare most lists their scoring
_WEIGHTS_FILE, _LISTS_FILE = "weights.npz", "top-lists.npz"


@dataclass(frozen=True)
class RankerWeights:
    """These are the fitted parts of the ranker that answers do without, and that an update needs."""

    of_buyer_features: Floats
    seen: Floats  # the chance that a target's buyer is on file, for a target with no facts and for one with some
    forecasters: Mapping[str, EventForecaster | None]  # by event

    def save(self, folder: Path) -> None:
        """Write the weights into a run's folder."""
        arrays: dict[str, Any] = {"of_buyer_features": self.of_buyer_features, "seen": self.seen}
        for event, forecaster in self.forecasters.items():
            if forecaster:
                arrays |= {f"{event}: {name}": array for name, array in forecaster.arrays().items()}
        np.savez(folder / _WEIGHTS_FILE, **arrays)

    @classmethod
    def load(cls, folder: Path) -> "RankerWeights":
        """Read the weights from a run's folder."""
        with np.load(folder / _WEIGHTS_FILE) as arrays:
            forecasters = {}
            for event in EVENT_ROLES:
                own = {name.partition(": ")[2]: arrays[name] for name in arrays if name.startswith(f"{event}: ")}
                forecasters[event] = EventForecaster.from_arrays(own) if own else None
            return cls(arrays["of_buyer_features"], arrays["seen"], forecasters)


@dataclass(frozen=True)
class ScoredMarket:
    """This has a day's models and their scores. In an update, `forecasts` have rows only for the changed companies."""

    features: RankerFeatures
    weights: RankerWeights
    choice: BuyerChoice
    choice_when_asked: BuyerChoice
    choice_is_calibrated: bool
    forecasts: Mapping[str, EventForecast]  # by event
    top: TopPairs

    @classmethod
    def from_training(cls, training: RankerTraining) -> "ScoredMarket":
        """Fit the ranker's models, and score every company."""
        market, universe = training.market, training.market.universe
        # This comes first, so that the features are worked out before the forecasts' threads share them.
        choice = training.buyer_choice()
        forecasts = training.forecast_events()
        release_freed_memory()
        forecasters = {event: forecast.model for event, forecast in forecasts.items()}
        weights = RankerWeights(training.choice_weights[len(SIGNALS) :], training.chances_buyer_is_seen, forecasters)
        for_sale, bought = np.flatnonzero(universe.flags("for_sale")), forecasts["bought"].chances
        lengths = (BUYERS_IN_GRAPH, SHORTLISTED)
        top = find_top_pairs(choice, bought, for_sale, market.listable_buyers, universe.barred, lengths)
        asked = training.when_asked(choice)
        return cls(training.features, weights, choice, asked, training.choice_is_calibrated(), forecasts, top)

    def save_for_updates(self, folder: Path) -> None:
        """Write into a run's folder what the next update starts from."""
        self.weights.save(folder)
        self.features.market.learned.save(folder)
        sides = {"buyers": self.top.buyers, "targets": self.top.targets}
        arrays = {f"{side} {name}": array for side, lists in sides.items() for name, array in vars(lists).items()}
        np.savez(folder / _LISTS_FILE, **arrays)


def load_top_lists(folder: Path) -> tuple[TopLists, TopLists]:
    """Return a run's best buyers of each target, and its best targets of each buyer."""
    with np.load(folder / _LISTS_FILE) as arrays:
        buyers, targets = (
            TopLists(*(arrays[f"{side} {part.name}"] for part in fields(TopLists))) for side in ("buyers", "targets")
        )
    return buyers, targets
