"""This module makes training examples of past years: what was known at the start of each, and what then happened."""

from calendar import monthrange
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs.amounts import main_currency
from dealgraph.jobs.ranker.business_model import StandingBusinesses
from dealgraph.jobs.ranker.company_features import CompanyFeatures, buyer_features, event_features
from dealgraph.jobs.ranker.company_sizes import LARGE_COMPANY
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.pair_signals import SIGNALS
from dealgraph.jobs.ranker.profile_labels import ProfileLabels, profile_labels
from dealgraph.jobs.ranker.signal_inputs import SignalInputs
from dealgraph.models.array_types import Floats, Indices, Singles
from dealgraph.models.ranker.conditional_logit import ChoiceSets, sample_choice_sets
from dealgraph.models.ranker.event_forecaster import EventYear
from dealgraph.models.ranker.signals import Signal
from dealgraph.runtime import progress
from dealgraph.runtime.memory import release_freed_memory

FEWEST_YEARS, MOST_YEARS = 6, 15  # years are added between these until they hold `ENOUGH_DEALS`
ENOUGH_DEALS = 1_000
MOST_DEALS_A_YEAR = 4_000
_SIGNS_OF_FAME = ("deals", "funding", "investors", "news")
_LARGE_COMPANY_LOGIT = 0.7  # that of a start-up that has raised 10 million
EVENT_ROLES = {"bought": "target", "buys again": "acquirer", "first buys": "acquirer"}  # the company's role in the deal


@dataclass(frozen=True)
class RankerFeatures:
    """These are all that the ranker's models read on one day. Each is worked out once, when first needed."""

    market: MarketAsOf
    standing: StandingBusinesses | None = None  # set in an update

    @cached_property
    def inputs(self) -> SignalInputs:
        """Return what the signals and the companies' features share."""
        return SignalInputs(self.market, self.standing)

    @cached_property
    def signals(self) -> dict[str, Signal]:
        """Return the signals that have data. Each target has the profile that was known, as a candidate must."""
        return self._build_signals(self.market.profiles)

    @cached_property
    def signals_when_asked(self) -> dict[str, Signal]:
        """Return the signals for targets that are asked about, which have today's profile."""
        return self.signals_described_on(None)

    def signals_described_on(self, day: date | None) -> dict[str, Signal]:
        """Return the signals with each target's profile of `day`, or of today."""
        market = self.market
        profiles = market.profile_table(day)
        if day == market.snapshot.cut or profiles.equals(market.profile_table(market.snapshot.cut)):
            return self.signals
        return self._build_signals(profile_labels(market.snapshot, market.universe, profiles, market.learned))

    def _build_signals(self, labels: ProfileLabels) -> dict[str, Signal]:
        targets = self.inputs.as_targets(labels)
        built = {name: entry.build(self.inputs, targets) for name, entry in SIGNALS.items() if entry.profile_field}
        built |= self._signals_without_profiles
        return {name: signal for name in SIGNALS if (signal := built[name]) is not None}

    @cached_property
    def _signals_without_profiles(self) -> dict[str, Signal | None]:
        """Return the signals that are the same whichever profiles the targets have."""
        known = self.inputs.as_targets(self.market.profiles)
        return {
            name: None if self.standing and entry.only_in_training else entry.build(self.inputs, known)
            for name, entry in SIGNALS.items()
            if not entry.profile_field
        }

    @cached_property
    def company_features(self) -> CompanyFeatures:
        """Return each company's features for the odds of buying and of being bought."""
        return event_features(self.inputs)

    @cached_property
    def as_buyer(self) -> CompanyFeatures:
        """Return each company's features for the choice among buyers."""
        return buyer_features(self.company_features)

    def sampling_weight(self) -> Floats:
        """Return a rough guess at each company's share of deals, for drawing samples of buyers."""
        has_bought = self.market.deal_counts > 0
        size = sum(
            np.log1p(self.company_features[name].clip(0)) for name in ("raised", "revenue", "patents", "stories")
        )
        guess = np.where(has_bought, (self.company_features["activity 2"] + 0.05) ** 0.8, 1 + size) * self.market.exists
        for group, share in ((has_bought, 0.7), (~has_bought, 0.3)):
            guess[group] *= share / max(guess[group & self.market.exists].sum(), 1e-12)
        return guess.astype(float)

    def at_risk(self, event: str) -> Indices:
        """Return the companies that the event could happen to."""
        independent, has_bought = self.market.independent, self.market.deal_counts > 0
        by_event = {"bought": independent, "buys again": has_bought, "first buys": independent & ~has_bought}
        return np.flatnonzero(by_event[event] & self.market.has_facts)

    def for_event(self, event: str, rows: Indices) -> Singles:
        """Return these companies' features, after a first column with a rough logit of the event."""
        if event == "buys again":
            rough = np.log(self.company_features["hawkes"] + 0.05)
        else:
            rough = 0.3 * np.log1p(self.company_features["raised"])
        features = np.column_stack([rough[rows], self.company_features.values[rows]])
        if event == "bought":
            # Rounds, purchases and stories mark out a start-up that will sell. A large company has more of all three.
            large = np.flatnonzero(self.inputs.sizes.likely_size[rows] > LARGE_COMPANY)
            features[np.ix_(large, np.isin(self.sources_for_event(event), _SIGNS_OF_FAME))] = np.nan
            features[large, 0] = _LARGE_COMPANY_LOGIT - 0.3 * self.inputs.sizes.largeness[rows[large]]
        return features

    def sources_for_event(self, event: str) -> np.ndarray:
        """Return the source of each column of `for_event`."""
        return np.array(["deals" if event == "buys again" else "funding", *self.company_features.sources])


@dataclass(frozen=True)
class TrainingYear:
    """These are one past year's examples for the buyer choice and for each event."""

    choice_sets: ChoiceSets
    by_event: dict[str, EventYear]
    deals_by_existence: Indices  # [whether the target existed at the start, whether the buyer did] counts the deals

    @classmethod
    def from_deals(cls, features: RankerFeatures, deals: pl.DataFrame) -> "TrainingYear":
        """Pair the features at the start of a year with the deals that followed in it."""
        market = features.market
        parties = {role: market.universe.rows(deals[role]) for role in ("acquirer", "target")}
        is_takeover = ~deals["unit"].to_numpy()
        acquirers, targets = parties["acquirer"][is_takeover], parties["target"][is_takeover]
        by_event = {}
        for event, role in EVENT_ROLES.items():
            rows = features.at_risk(event)
            happened = np.isin(rows, targets if role == "target" else parties[role])
            by_event[event] = EventYear(features.for_event(event, rows), happened)
        usable = np.flatnonzero(market.exists[acquirers])
        usable = usable[:: len(usable) // MOST_DEALS_A_YEAR + 1]
        # Each target is asked about, so what its own deal's row says may describe it.
        signals = list(map(features.signals_described_on(add_years(market.day, 1)).get, SIGNALS))
        weight = features.sampling_weight()
        choice_sets = sample_choice_sets(signals, features.as_buyer.values, weight, acquirers[usable], targets[usable])
        counts = np.bincount(2 * market.exists[targets] + market.exists[acquirers], minlength=4).reshape(2, 2)
        return cls(choice_sets, by_event, counts)


KnownYears = dict[tuple[date, str | None], TrainingYear]  # by a year's first day and the currency of its amounts


def add_years(day: date, years: int) -> date:
    """Return the same day in another year. 29 February becomes the 28th in a year that lacks it."""
    return date(day.year + years, day.month, min(day.day, monthrange(day.year + years, day.month)[1]))


def years_before(snapshot: Snapshot, end: date, word_vectors: str, known: KnownYears) -> list[TrainingYear]:
    """Return the years to learn from, the latest first.

    Those in `known` are not worked out again, and new ones are added to it.
    """
    deals = snapshot.table("deals")
    currency = main_currency(snapshot)
    starts = []
    for back in range(1, MOST_YEARS + 1):
        start = add_years(end, -back)
        if not (deals["date"] < add_years(start, 1)).any():
            break
        starts.append(start)
        if back >= FEWEST_YEARS and deals["date"].is_between(start, end, closed="left").sum() >= ENOUGH_DEALS:
            break

    def work_out(start: date) -> TrainingYear:
        in_year = deals.filter(pl.col("date").is_between(start, add_years(start, 1), "left"))
        market = MarketAsOf(snapshot.as_of_earlier(start), start, start, word_vectors, currency, in_year["target"])
        return TrainingYear.from_deals(RankerFeatures(market), in_year)

    # The matrices are too thin to gain from threads, which would only keep the database from writing.
    with progress.step("Learning from past years", len(starts)) as advance, threadpool_limits(1):
        for start in starts:
            if (start, currency) not in known:
                known[start, currency] = work_out(start)
                release_freed_memory()
            advance(1)
    return [known[start, currency] for start in starts]
