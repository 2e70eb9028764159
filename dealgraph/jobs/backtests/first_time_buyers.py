"""This part of `backtest buyers` tests the second list, of companies that fit well and have made no deal."""

from dataclasses import replace

import numpy as np
import polars as pl

from dealgraph.jobs.backtests.harness import BacktestResult, Fold
from dealgraph.jobs.ranker import publishing
from dealgraph.jobs.ranker.newcomers import NewcomerFit
from dealgraph.jobs.ranker.training import RankerTraining
from dealgraph.models.ranker.buyer_choice import BuyerChoice, target_blocks

LENGTH = 5  # of the list, as by default
_CASE = {"was_on_file": pl.Boolean, "rows_listed": pl.Int64, "ranker": pl.Boolean, "activity": pl.Boolean}


def year_cases(fold: Fold, training: RankerTraining, choice: BuyerChoice) -> pl.DataFrame:
    """Return a row for each of the year's deals by a first-time buyer, with whether each model listed that buyer.

    With no deals to go by, `activity` lists the largest of the same candidates.
    """
    market = training.market
    acquirers, targets = (market.universe.rows(fold.deals[role]) for role in ("acquirer", "target"))
    is_first = market.deal_counts[acquirers] == 0
    acquirers, targets = acquirers[is_first], targets[is_first]
    companies = publishing.company_table(training.features, choice).with_columns(
        *publishing.profile_columns(market, None)
    )
    fit = NewcomerFit(companies, choice.signals)
    largest = fit.newcomers[np.argsort(-choice.prior(fit.newcomers), kind="stable")[:LENGTH]]
    scorer = choice.against(fit.newcomers)
    cases = []
    for block in target_blocks(len(targets), len(fit.newcomers)):
        for acquirer, target, scores in zip(acquirers[block], targets[block], scorer(targets[block]), strict=True):
            good = np.flatnonzero(fit.is_good(target) & np.isfinite(scores))
            listed = fit.newcomers[good[np.argsort(-scores[good], kind="stable")[:LENGTH]]]
            cases.append((bool(market.exists[acquirer]), len(listed), acquirer in listed, acquirer in largest))
    return pl.DataFrame(cases, schema=_CASE, orient="row")


def add_to_result(result: BacktestResult, cases: pl.DataFrame) -> BacktestResult:
    """Add `newcomer_hr5` to the rows of the models that have cases, and a note on what it counts."""
    tested = cases.filter("was_on_file")
    if tested.is_empty():
        return result
    rows = [
        row | {"newcomer_hr5": tested[row["model"]].mean() if row["model"] in tested else None} for row in result.rows
    ]
    empty_share = tested.filter(rows_listed=0).height / tested.height
    note = (
        f"Of {cases.height:,} deals by a first-time buyer, {tested.height:,} had one that was on file before. "
        f"`newcomer_hr5` is how often the list of {LENGTH} with no deal history had that buyer. For `activity`, that "
        f"list has the largest such companies. The ranker's was empty for {empty_share:.0%} of those deals."
    )
    return replace(result, rows=rows, notes=[*result.notes, note])
