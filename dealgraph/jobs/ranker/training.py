"""This module fits the ranker's models to past years, and applies them to one day."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

import numpy as np
from scipy.special import expit

from dealgraph.errors import MissingDataError
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.ranker.company_features import CompanyFeatures
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.pair_signals import SIGNALS
from dealgraph.jobs.ranker.training_years import EVENT_ROLES, KnownYears, RankerFeatures, TrainingYear, years_before
from dealgraph.models import calibration
from dealgraph.models.array_types import Floats, Indices, Singles
from dealgraph.models.ranker.buyer_choice import BuyerChoice, BuyerPanel, inclusion_chances
from dealgraph.models.ranker.conditional_logit import RIVALS, ChoiceSets, fit_damping, fit_weights
from dealgraph.models.ranker.event_forecaster import MEMORY_YEARS, EventForecaster
from dealgraph.runtime.parallel import map_in_threads

FEWEST_DEALS = 40
PANEL_SIZE = 9_000  # possible buyers; past this number, a sample stands for them
FEWEST_NEWCOMERS = 1_000  # members of the panel that have no deal


@dataclass(frozen=True)
class EventForecast:
    """This is every company's chance of one event within a year."""

    model: EventForecaster | None  # None if the event happened too seldom
    chances: Floats  # they only order the companies unless `calibrated`
    rows: Indices  # the companies that the event could happen to
    effects: dict[str, Floats]  # of each source on the log of their chances, against a typical one of them

    @property
    def calibrated(self) -> bool:
        return self.model is not None and self.model.calibrated


@dataclass(frozen=True)
class RankerTraining:
    """This pairs one day's features with the past years to learn from, and fits each model on request.

    `without` names a source to leave out, which measures what it adds.
    """

    features: RankerFeatures
    years: Sequence[TrainingYear]  # the latest first

    @property
    def market(self) -> MarketAsOf:
        """Return the market on the day that is forecast from."""
        return self.features.market

    @property
    def sources(self) -> list[str]:
        """Return the sources that have data, besides the deals."""
        columns = self.features.company_features
        filled = np.flatnonzero(np.nan_to_num(columns.values[self.market.exists]).any(axis=0))
        # These two have values even with no data: the years since a round that never was, and the words of names.
        has_data = {"funding": self.market.funded.any(), "categories": self.market.profiles.by_kind["categories"].names}
        sources = dict.fromkeys(columns.sources[column] for column in filled)
        return [source for source in sources if source != "deals" and has_data.get(source, True)]

    def _choice_weights(self, years: Sequence[TrainingYear], without: str | None) -> Floats:
        """Return the weights of the signals, and then those of the buyer's features."""
        signals = [(signal.source, signal.weight_bounds) for signal in SIGNALS.values()]
        columns = [*signals, *((source, (None, None)) for source in self.features.as_buyer.sources)]
        bounds = {column: limits for column, (source, limits) in enumerate(columns) if source != without}
        return fit_weights(_weighted_sets(years), bounds)

    @cached_property
    def choice_weights(self) -> Floats:
        """Return those weights as they are fitted on all years and sources."""
        return self._choice_weights(self.years, None)

    @property
    def chances_buyer_is_seen(self) -> Floats:
        """Return the chance that the buyer is on file, for a target that has no facts and for one that has some."""
        # The latest years count most, since ever more buyers are on file.
        counts = np.sum([0.3**age * year.deals_by_existence for age, year in enumerate(self.years)], axis=0)
        counts += 5 * (counts.sum(axis=0) + 0.5) / (counts.sum() + 1)  # a kind of target with few deals is like all
        return np.asarray(counts[:, 1] / counts.sum(axis=1))

    def buyer_choice(self, without: str | None = None) -> BuyerChoice:
        """Fit the model of who the buyer is."""
        signals = self.features.signals
        all_weights = self._choice_weights(self.years, without) if without else self.choice_weights
        of_signals, of_features = np.split(all_weights, [len(SIGNALS)])
        weights = {name: float(w) for name, w in zip(SIGNALS, of_signals, strict=True) if w and name in signals}
        priors = priors_by_source(self.features.as_buyer, of_features)
        total_prior = np.sum(list(priors.values()), axis=0)

        size = np.exp(total_prior) * self.market.exists
        has_bought = self.market.deal_counts > 0
        earlier = min(len(self.market.earlier_buyers), PANEL_SIZE - FEWEST_NEWCOMERS)
        chances = inclusion_chances(size * has_bought, earlier)
        panel = BuyerPanel.draw(chances + inclusion_chances(size * ~has_bought, PANEL_SIZE - earlier))

        seen = self.chances_buyer_is_seen[self.market.has_facts.astype(int)].astype(np.float32)
        stored = {name: signal for name, signal in signals.items() if name in weights or SIGNALS[name].always_stored}
        used_priors = {name: prior for name, prior in priors.items() if prior.any()}
        average_score = float(total_prior[has_bought].mean())  # explanations start from it, so it is not damped
        damping = fit_damping(_weighted_sets(self.years), all_weights, average_score)
        return BuyerChoice(stored, weights, used_priors, panel, seen, damping)

    def when_asked(self, choice: BuyerChoice) -> BuyerChoice:
        """Return `choice` for targets that are asked about, whose later profiles may describe them."""
        return replace(choice, signals={name: self.features.signals_when_asked[name] for name in choice.signals})

    def choice_is_calibrated(self) -> bool:
        """Return whether, on years that the fit had not seen, its shares among sampled buyers matched who bought."""
        held = calibration.years_to_hold_out([len(year.choice_sets) for year in self.years])
        if sum(len(year.choice_sets) for year in self.years[held:]) < FEWEST_DEALS / 2:
            return False
        weights = self._choice_weights(self.years[held:], None)
        damping = fit_damping(_weighted_sets(self.years[held:]), weights, -np.inf)
        tested = [year.choice_sets for year in self.years[:held]]
        shares = np.exp(np.concatenate([sets.log_shares(damping(sets.scores(weights))) for sets in tested]))
        listed = shares > 1 / RIVALS
        return calibration.is_calibrated(shares[listed].astype(float), np.nonzero(listed)[1] == 0)

    def forecaster(self, event: str, without: str | None = None) -> EventForecaster | None:
        """Fit the model of an event, or return None if it happened too seldom."""
        # An earlier buyer's own record says all that its location could, which then adds only noise.
        left_out = [without or "", "location" if event == "buys again" else ""]
        allowed = ~np.isin(self.features.sources_for_event(event), left_out)
        # It starts from the Hawkes rate, which is too sure that quiet buyers stay quiet.
        least_floor = 0.04 if event == "buys again" else 0
        return EventForecaster.fit([year.by_event[event] for year in self.years], allowed, least_floor)

    def chances_for_all(self, model: EventForecaster | None, event: str) -> Floats:
        """Return a chance for every company. One to which the event cannot happen gets the median."""
        rows = self.features.at_risk(event)
        return _with_median_for_others(self.chances(model, event, rows), rows, len(self.market))

    def chances(self, model: EventForecaster | None, event: str, rows: Indices) -> Floats:
        """Return these companies' chances."""
        return _chances(model, self.features.for_event(event, rows))

    def forecast_events(self) -> dict[str, EventForecast]:
        """Fit and apply the model of each event, side by side."""

        def forecast(event: str) -> EventForecast:
            return forecast_event(self.features, self.forecaster(event), event, self.features.at_risk(event))

        return dict(zip(EVENT_ROLES, map_in_threads(forecast, EVENT_ROLES), strict=True))


def priors_by_source(as_buyer: CompanyFeatures, weights: Floats) -> dict[str, Singles]:
    """Return, for each source, what each company's features from it add to its score as a buyer."""
    terms, sources = as_buyer.values * weights.astype(np.float32), np.array(as_buyer.sources)
    return {source: terms[:, sources == source].sum(axis=1) for source in dict.fromkeys(as_buyer.sources)}


def forecast_event(features: RankerFeatures, model: EventForecaster | None, event: str, rows: Indices) -> EventForecast:
    """Forecast one event for these companies. A source's effect is what would be lost if its features were typical."""
    values, sources = features.for_event(event, rows), features.sources_for_event(event)
    chances = _with_median_for_others(_chances(model, values), rows, len(features.market))
    if model is None:
        return EventForecast(None, chances, rows, {})
    typical = model.ensemble.typical_features()
    effects = {str(source): np.zeros(len(rows)) for source in dict.fromkeys(sources[model.ensemble.used])}
    for source, effect in effects.items():
        varied = (sources == source) & model.ensemble.used
        differs = np.flatnonzero((np.abs(values[:, varied] - typical[varied]) > 0).any(axis=1))
        if_typical = model.chances(np.where(varied, typical, values[differs]))
        effect[differs] = np.log(chances[rows[differs]] / if_typical)
    return EventForecast(model, chances, rows, effects)


def _chances(model: EventForecaster | None, features: Singles) -> Floats:
    """Return the model's chances. With no model, they follow the rough logit and only give an order."""
    return model.chances(features) if model else np.asarray(expit(features[:, 0].astype(float) - 4))


def _with_median_for_others(chances: Floats, rows: Indices, count: int) -> Floats:
    for_all = np.full(count, np.median(chances) if len(rows) else 0.01)
    for_all[rows] = chances
    return for_all


def _weighted_sets(years: Sequence[TrainingYear]) -> list[tuple[ChoiceSets, float]]:
    """Return the examples of each year that has any, with a weight that favours the latest."""
    weighted = [(year.choice_sets, np.exp(-age / MEMORY_YEARS)) for age, year in enumerate(years)]
    return [(sets, weight) for sets, weight in weighted if len(sets)]


def prepare_training(
    snapshot: Snapshot, day: date, deals_day: date, word_vectors: str, known: KnownYears
) -> RankerTraining:
    """Gather the years before `deals_day`, on which the deals end. `known` keeps those years for later calls."""
    has_deals = snapshot.table("deals").height >= FEWEST_DEALS
    years = years_before(snapshot, deals_day, word_vectors, known) if has_deals else []
    if sum(len(year.choice_sets) for year in years) < FEWEST_DEALS:
        raise MissingDataError(
            f"It needs {FEWEST_DEALS} deals to learn from, each by a company that had a fact on file a year "
            "or more before. Until then, lists come from MASS."
        )
    return RankerTraining(RankerFeatures(MarketAsOf(snapshot, day, deals_day, word_vectors)), years)
