"""This module words the facts that most raise or lower a company's chance of being bought or of buying."""

from collections.abc import Iterable, Mapping
from datetime import timedelta

import numpy as np
import polars as pl

from dealgraph.formatting import millions, year_span
from dealgraph.jobs.explain import buyer_activity
from dealgraph.jobs.inputs.market import takeovers
from dealgraph.jobs.inputs.patent_counts import patent_counts
from dealgraph.jobs.inputs.portfolio_matrices import has_entries
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.training import EventForecast
from dealgraph.jobs.ranker.training_years import EVENT_ROLES, RankerFeatures
from dealgraph.models.array_types import Flags, Indices

LEAST_EFFECT = 0.1  # as the log of a factor: a smaller effect is not worth a reason
MOST_REASONS = 3
PEER_YEARS = 3  # how far back the record of a company's peers goes
FEWEST_PEERS = 10


def word_forecasts(features: RankerFeatures, forecasts: Mapping[str, EventForecast]) -> dict[str, pl.Series]:
    """Return, for each event, a list of reasons for each company that it could happen to."""
    market = features.market
    forecast_rows = np.concatenate([forecast.rows for forecast in forecasts.values()])
    counted = ("investors", "stories", "partners")
    counts = pl.DataFrame({name: features.company_features[name] for name in counted})
    counts = counts.with_columns(patents=patent_counts(market.snapshot, market.universe))
    news_years = year_span(market.mentions["date"].dt.year().unique()) if market.mentions.height else ""
    facts = counts.select(pl.when(pl.all() >= 0.5).then(pl.all().round().cast(pl.Int64))).select(
        deals=_word_deals(market, forecast_rows),
        funding=_word_funding(market, forecast_rows),
        accounts=_word_accounts(market, forecast_rows),
        patents=pl.format("patents on file: {}", "patents"),
        investors=pl.format("investors on file: {}", "investors"),
        news=pl.format(f"stories in {news_years}: {{}}; companies named beside it: {{}}", "stories", "partners"),
    )
    # An event's cohort are the companies that it could have happened to `PEER_YEARS` ago.
    had_bought = market.aggregate(market.deals, "acquirer", pl.col("age").max()) > PEER_YEARS
    was_sold = market.aggregate(takeovers(market.deals), "target", pl.col("age").max()) > PEER_YEARS
    was_on_file = market.companies["date"].dt.offset_by(f"{PEER_YEARS}y") < market.deals_day
    was_independent = was_on_file.fill_null(False).to_numpy() & ~was_sold
    cohorts = {
        "bought": (was_independent, "companies in {} were bought"),
        "buys again": (had_bought, "earlier buyers in {} bought again"),
        "first buys": (was_independent & ~had_bought, "companies in {} made a first purchase"),
    }
    reasons = {}
    for event, (cohort, words) in cohorts.items():
        deals = takeovers(market.deals) if event == "bought" else market.deals
        happened = market.aggregate(deals, EVENT_ROLES[event], (pl.col("age") <= PEER_YEARS).any()) > 0
        in_favour, against = (facts.hstack(_word_peers(market, cohort, happened, words, sign)) for sign in (1, -1))
        reasons[event] = _choose_reasons(forecasts[event], in_favour, against, "deals" if event == "buys again" else "")
    return reasons


def _choose_reasons(forecast: EventForecast, in_favour: pl.DataFrame, against: pl.DataFrame, first: str) -> pl.Series:
    """Return the facts of the sources with the largest effects, and mark those that count against.

    Both tables have a column for each source, which is null where there is nothing to say. The source `first` always
    leads, and is never marked.
    """
    rows = forecast.rows
    candidates = []
    for source in in_favour.columns:
        effect = np.full(len(rows), np.inf) if source == first else forecast.effects.get(source, np.zeros(len(rows)))
        texts = in_favour[source][rows].zip_with(pl.Series(effect >= 0), "against: " + against[source][rows])
        candidates.append(pl.DataFrame({"text": texts, "size": np.abs(effect)}).with_row_index())
    # With no model there are no effects, and any fact will do.
    notable = pl.concat(candidates).filter(pl.col("size") >= (LEAST_EFFECT if forecast.effects else 0))
    ranked = notable.drop_nulls("text").sort("size", descending=True, maintain_order=True)
    chosen = ranked.group_by("index").agg(pl.col("text").head(MOST_REASONS))
    everyone = pl.DataFrame({"row": rows}).with_row_index()
    return everyone.join(chosen, on="index", how="left", maintain_order="left")["text"].fill_null([])


def _text_column(market: MarketAsOf, rows: Iterable[int | str], texts: Iterable[str]) -> pl.Series:
    """Return a column for all companies, with these texts in these rows and null in the others."""
    blank = pl.repeat(None, len(market), dtype=pl.String, eager=True)
    return blank.scatter(pl.Series(rows, dtype=pl.Int64), pl.Series(list(texts), dtype=pl.String))


def _word_deals(market: MarketAsOf, rows: Indices) -> pl.Series:
    """Say what these companies have bought."""
    deals = market.deals.filter(pl.col("acquirer").is_in(rows))
    deals = deals.with_columns(target_name=market.companies["name"].gather(deals["target"]))
    records = buyer_activity.deal_records(deals, market.deals_day)
    return _text_column(market, list(records), (record.in_full() for record in records.values()))


def _word_funding(market: MarketAsOf, rows: Indices) -> pl.Series:
    """Say how much these companies have raised, and when each last did."""
    is_undisclosed = pl.col("amount").fill_null(0) <= 0
    totals = (pl.col("amount").sum(), is_undisclosed.any().alias("partial"), pl.len(), pl.col("date", "type").last())
    texts = {}
    raised = market.rounds.filter(pl.col("company").is_in(rows))
    for company, amount, is_partial, count, day, kind in raised.group_by("company").agg(totals).iter_rows():
        money = ("more than " if is_partial and amount else "") + millions(amount, market.currency)
        rounds = "one round" if count == 1 else f"{count} rounds, the last"
        texts[company] = f"raised {money} in {rounds} in {day.year}" + (f" ({kind.replace('_', ' ')})" if kind else "")
    return _text_column(market, list(texts), texts.values())


def _word_accounts(market: MarketAsOf, rows: Indices) -> pl.Series:
    """Give these companies' latest revenue and profit."""
    latest = market.accounts.filter(pl.col("company").is_in(rows)).drop_nulls("revenue")
    currency = market.currency
    texts = {}
    for company, revenue, profit, year in latest.select("company", "revenue", "profit", "fiscal_year").iter_rows():
        texts[company] = f"revenue of {millions(revenue, currency)} in fiscal {year}"
        if profit:
            texts[company] += f", {'loss' if profit < 0 else 'profit'} of {millions(abs(profit), currency)}"
    return _text_column(market, list(texts), texts.values())


def _word_peers(market: MarketAsOf, cohort: Flags, happened: Flags, words: str, sign: int) -> list[pl.Series]:
    """Say how often the event happened to each company's peers by category, and by region or else by country."""
    kinds = ("categories", "region", "country")
    category, region, country = (_word_label(market, cohort, happened, words, kind, sign) for kind in kinds)
    return [category.alias("categories"), region.fill_null(country).alias("location")]


def _word_label(market: MarketAsOf, cohort: Flags, happened: Flags, words: str, kind: str, sign: int) -> pl.Series:
    """Word each company's label whose cohort stands out most: above the usual rate, or with `sign` -1 below it."""
    labels = market.profiles.by_kind[kind]
    cohort = cohort & has_entries(labels.matrix)
    members, events = cohort @ labels.matrix, (happened & cohort) @ labels.matrix
    usual = (happened & cohort).sum() / max(cohort.sum(), 1)
    surprise = sign * (events - usual * members) / np.sqrt(usual * members + 1)
    is_clear = np.abs(np.log((events + 0.5) / (usual * members + 0.5))) > np.log(1.25)
    worth_saying = (surprise > 0.5) & is_clear & (members >= FEWEST_PEERS)
    last_day = market.deals_day - timedelta(1)
    years = year_span([(market.deals_day - timedelta(365 * PEER_YEARS)).year, last_day.year])
    texts = {
        label: f"{events[label]:,.0f} of {members[label]:,.0f} {words.format(labels.names[label])} in {years} "
        f"({events[label] / members[label]:.1%}, against {usual:.1%} of all)"
        for label in np.flatnonzero(worth_saying).tolist()
    }
    cells = labels.matrix.tocoo()
    entries = pl.DataFrame({"row": cells.row, "surprise": surprise[cells.col], "label": cells.col})
    chosen = entries.filter(worth_saying[cells.col]).sort(pl.all()).unique("row", keep="last", maintain_order=True)
    return _text_column(market, chosen["row"], [texts[label] for label in chosen["label"]])
