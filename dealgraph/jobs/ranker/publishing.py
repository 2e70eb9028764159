"""This module builds what the ranker publishes: its pairs, its forecasts and the files that answers read."""

from collections.abc import Mapping
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl

from dealgraph.formatting import listing
from dealgraph.frame_operations import join_lists
from dealgraph.graph.schema import MAY_ACQUIRE
from dealgraph.ingest.identity import names
from dealgraph.jobs.inputs import amounts
from dealgraph.jobs.inputs.patent_counts import patent_counts
from dealgraph.jobs.inputs.portfolio_matrices import categories_as_of
from dealgraph.jobs.inputs.source_coverage import LONG_SILENCE_DAYS
from dealgraph.jobs.job import JobResult, forecast_tables
from dealgraph.jobs.ranker.market_as_of import STAGE_STARTS, MarketAsOf
from dealgraph.jobs.ranker.newcomers import IS_DESCRIBED
from dealgraph.jobs.ranker.pair_signals import SIGNALS
from dealgraph.jobs.ranker.scored_market import TARGETS_IN_GRAPH, ScoredMarket
from dealgraph.jobs.ranker.stored_ranker import ASKED_PREFIX, RankerMetadata, save_ranker
from dealgraph.jobs.ranker.training import EventForecast
from dealgraph.jobs.ranker.training_years import RankerFeatures
from dealgraph.models.array_types import Flags, Floats, TopLists
from dealgraph.models.ranker.buyer_choice import BuyerChoice

NEWCOMERS = 5_000  # the companies with no deal that lists draw on
Reasons = dict[str, pl.Series]  # by event, a list for each company that it could happen to
_ODDS_IN_WORDS = {
    "bought": "a company is bought",
    "buys again": "an earlier buyer buys again",
    "first buys": "a company makes its first purchase",
    "choice": "a given company is the buyer",
}


def build_result(scored: ScoredMarket, forecast_rows: pl.DataFrame) -> JobResult:
    """Return the job's result. `forecast_rows` has every company's forecasts, as `forecast_nodes` gives them."""
    market, choice, top = scored.features.market, scored.choice, scored.top
    calibrated = {event: forecast.calibrated for event, forecast in scored.forecasts.items()}
    calibrated["choice"] = scored.choice_is_calibrated
    has_odds = market.has_facts & market.independent & (calibrated["bought"] and calibrated["choice"])
    bought = scored.forecasts["bought"].chances
    by_buyer = _targets_by_buyer(top.targets, bought)
    pairs = _pair_links(top.buyers, by_buyer, bought, has_odds, market.companies["id"])

    companies = company_table(scored.features, choice)
    companies = companies.with_columns(offset=top.offsets, bought=bought, has_odds=has_odds)
    tables = _stored_tables(market, companies, by_buyer)
    tables["terms"] = scored.features.inputs.business_model.vocabulary.terms
    categories = market.profiles.by_kind["categories"]
    metadata = RankerMetadata(
        calibrated=calibrated,
        currency=market.currency,
        deals_day=market.deals_day.isoformat(),
        technologies=market.patents.labels,
        holders=dict(zip(categories.names, map(int, categories.holders), strict=True)),
        stages=STAGE_STARTS,
        themes={name: SIGNALS[name].theme for name in choice.weights},
        sources={name: SIGNALS[name].source for name in choice.weights},
    )

    def save(folder: Path) -> None:
        save_ranker(market.universe, choice, scored.choice_when_asked, tables, metadata, folder)
        if market.snapshot.live:
            scored.save_for_updates(folder)

    scores = {MAY_ACQUIRE: pairs, **forecast_tables(forecast_rows)}
    return JobResult(scores, save, market.day, _notes(market, scored.forecasts["bought"], calibrated))


def _notes(market: MarketAsOf, bought: EventForecast, calibrated: dict[str, bool]) -> list[str]:
    """Return what a reader should know about the run's limits."""
    notes = []
    if withheld := [words for name, words in _ODDS_IN_WORDS.items() if not calibrated[name]]:
        notes.append(
            f"The chance {listing([f'that {words}' for words in withheld], conjunction='or')} is withheld. Held-out "
            "years had too few such deals, or did not bear the odds out. Lists give only an order."
        )
    if bought.model is None:
        notes.append("Too few companies with earlier facts were bought to learn who is next: only money raised counts.")
    if (market.day - market.deals_day).days > LONG_SILENCE_DAYS:
        notes.append(f"The deals on file end before {market.deals_day}, so buyers are judged as they stood then.")
    return notes + amounts.conversion_notes(market.snapshot, ("deals", "rounds", "accounts"), market.currency)


def _targets_by_buyer(top: TopLists, bought: Floats) -> pl.DataFrame:
    """Return each buyer's best targets. `score` is the buyer's share, and `log_chance` is what orders its list."""
    table = pl.DataFrame({"acquirer": top.firm, "target": top.partner, "rank": top.rank, "log_chance": top.score})
    return table.with_columns(score=np.exp(top.score) / bought[top.partner])


def _pair_links(top: TopLists, by_buyer: pl.DataFrame, bought: Floats, has_odds: Flags, ids: pl.Series) -> pl.DataFrame:
    """Return the MAY_ACQUIRE links: each target's `top` buyers, and each buyer's first targets."""
    by_target = {"acquirer": top.partner, "target": top.firm, "buyer_rank": top.rank, "score": np.exp(top.score)}
    by_buyer = by_buyer.filter(pl.col("rank") <= TARGETS_IN_GRAPH).drop("log_chance")
    both = pl.concat([pl.DataFrame(by_target), by_buyer], how="diagonal")
    pairs = both.group_by("acquirer", "target").max().sort("acquirer", "target")
    targets = pairs["target"].to_numpy()
    chances = pl.Series(np.where(has_odds[targets], pairs["score"].to_numpy() * bought[targets], np.nan)).fill_nan(None)
    return pairs.with_columns(start=ids.gather(pairs["acquirer"]), end=ids.gather(targets), probability=chances)


def forecast_nodes(market: MarketAsOf, forecasts: Mapping[str, EventForecast], reasons: Reasons) -> pl.DataFrame:
    """Return the Forecast nodes. Their `score` orders them even where their `value` is withheld."""
    tables = []
    for event, forecast in forecasts.items():
        table = pl.DataFrame({"start": market.companies["id"][forecast.rows], "score": forecast.chances[forecast.rows]})
        kind = pl.lit("bought" if event == "bought" else "acquires")
        table = table.with_columns(kind=kind, value=pl.when(forecast.calibrated).then("score"), reasons=reasons[event])
        tables.append(table)
        if event == "buys again" and forecast.calibrated and (hawkes := market.hawkes_forecasts) is not None:
            hawkes = pl.DataFrame({"start": forecast.rows}).join(hawkes, on="start", how="left", maintain_order="left")
            tables.append(_deal_count_nodes(table, hawkes.fill_null(1)))
    return pl.concat(tables, how="diagonal").with_columns(pl.col("reasons").fill_null([]))


def _deal_count_nodes(chances: pl.DataFrame, hawkes: pl.DataFrame) -> pl.DataFrame:
    """Return each buyer's expected number of deals. The Hawkes model says how many a year brings, if it brings any."""
    chance = pl.col("value")
    if_any = (hawkes["expected"] / hawkes["probability"]).fill_nan(1).clip(1, 1e3)
    low = pl.when(chance >= 0.9).then(hawkes["low"].clip(1)).otherwise(0.0)
    high = pl.when(chance > 0.1).then(hawkes["high"].clip(1)).otherwise(0.0)
    return chances.select("start", kind=pl.lit("acquisitions"), value=chance * if_any, low=low, high=high)


def _stored_tables(market: MarketAsOf, companies: pl.DataFrame, by_buyer: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the run's tables by name, each sorted by the company that answers look up in it."""
    deals = market.deals.select("acquirer", "target", "date", "price", "priced", "unit")
    mentions = market.mentions.select(
        "article", company=market.universe.rows(market.mentions["company"]), year=pl.col("date").dt.year()
    )
    # Other targets may tie with the last of a list, so those that equal it are left off.
    shortlists = by_buyer.filter(pl.col("log_chance") > pl.col("log_chance").last().over("acquirer"))
    tables = {
        "companies": companies,
        "deals": deals.sort("acquirer", maintain_order=True),
        "shortlists": shortlists.drop("rank", "log_chance"),
        "investments": market.investments.sort("company", "investor"),
        "mentions": mentions.sort("company", "article"),
    }
    if market.snapshot.live:
        return tables
    # A company that is asked about has today's profile. Where that differs, its stored offset does not hold.
    today = profile_columns(market, None)
    differs = pl.select(pl.any_horizontal(column.ne_missing(companies[column.name]) for column in today)).to_series()
    if differs.any():
        offset = pl.when(differs).then(np.nan).otherwise("offset")
        tables[f"{ASKED_PREFIX}companies"] = companies.with_columns(*today, offset=offset)
    return tables


def company_table(features: RankerFeatures, choice: BuyerChoice) -> pl.DataFrame:
    """Return every company's facts that reasons are made of, and whether lists draw on it as a `newcomer`."""
    market, sizes = features.market, features.inputs.sizes
    profiles = profile_columns(market, market.snapshot.cut)
    can_be_matched = profiles.select(IS_DESCRIBED).to_series().to_numpy() | market.patents.held
    without_deals = np.flatnonzero(market.exists & (market.deal_counts == 0) & can_be_matched)
    likeliest = without_deals[np.argsort(-choice.prior(without_deals), kind="stable")[:NEWCOMERS]]
    # `Arvo Systems` of one file is no newcomer if it may well be the buyer `Arvo` of another.
    taken = {_distinctive_words(name) for name in market.companies["name"][market.earlier_buyers]} - {()}
    is_newcomer = np.zeros(len(market), bool)
    is_newcomer[likeliest] = [_distinctive_words(name) not in taken for name in market.companies["name"][likeliest]]
    is_undisclosed = pl.col("amount").fill_null(0) <= 0
    return profiles.with_columns(
        **{name: features.company_features[name] for name in ("deals", "patents", "stories")},
        raised=np.where(market.aggregate(market.rounds, "company", pl.col("no_rate").any()), 0, market.raised),
        revenue=market.revenue,
        size=sizes.size,
        means=sizes.means,
        has_undisclosed_round=market.aggregate(market.rounds, "company", is_undisclosed.any()) > 0,
        patent_count=patent_counts(market.snapshot, market.universe),
        newcomer=is_newcomer,
    )


def profile_columns(market: MarketAsOf, day: date | None) -> pl.DataFrame:
    """Return each company's name, location and categories as known on `day`, and whether it has a description."""
    companies = market.snapshot.profiles_as_of(day)
    categories = categories_as_of(market.snapshot, day).sort("label").group_by(id="company").agg(labels="label")
    has_description = pl.coalesce("description", "short_description").is_not_null() | (pl.col("tags").list.len() > 0)
    table = join_lists(companies, categories, "id")
    return table.select(
        "name", "country", "region", categories="labels", has_description=has_description.fill_null(False)
    )


def _distinctive_words(name: str) -> tuple[str, ...]:
    return tuple(names.distinctive_words(names.parse(name).words))
