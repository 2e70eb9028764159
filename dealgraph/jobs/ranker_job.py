"""The `deals` job trains or updates the deal ranker, words its forecasts and publishes both."""

from typing import TYPE_CHECKING

import polars as pl

from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import buyers, descriptions, portfolio_matrices
from dealgraph.jobs.inputs.source_coverage import end_of_coverage
from dealgraph.jobs.job import Job, JobResult, JobSettings
from dealgraph.jobs.ranker.learned_values import LearnedValues
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.jobs.ranker.stored_ranker import StoredRanker
from dealgraph.jobs.standing_run import StandingRun

if TYPE_CHECKING:
    from dealgraph.jobs.ranker.scored_market import ScoredMarket

READS = tuple(dict.fromkeys((*portfolio_matrices.READS, *buyers.READS, *descriptions.READS, "accounts")))


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    # These load the learners, which a refresh with nothing to do should not wait for.
    from dealgraph.jobs.ranker import publishing, training
    from dealgraph.jobs.ranker.scored_market import ScoredMarket

    day, deals_day = snapshot.run_date(READS), end_of_coverage(snapshot)
    scored = ScoredMarket.from_training(
        training.prepare_training(snapshot, day, deals_day, settings["word_vectors"], {})
    )
    return publishing.build_result(scored, _forecast_nodes(scored))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> JobResult:
    """Score the companies that have changed with the standing ranker."""
    from dealgraph.jobs.ranker import publishing  # as above
    from dealgraph.jobs.ranker.updating import RankerUpdate

    stored, learned = StoredRanker(standing.folder), LearnedValues.load(standing.folder)
    days = (snapshot.run_date(READS), end_of_coverage(snapshot))
    market = MarketAsOf(snapshot, *days, settings["word_vectors"], stored.metadata.currency, learned=learned)
    update = RankerUpdate(standing, stored, market)
    scored = update.score()
    renewed = pl.concat([standing.changes.companies(), market.companies["id"].filter(update.touched)])
    return publishing.build_result(scored, standing.forecasts_with(_forecast_nodes(scored), renewed))


def _forecast_nodes(scored: "ScoredMarket") -> pl.DataFrame:
    from dealgraph.jobs.explain.forecast_reasons import word_forecasts  # as above
    from dealgraph.jobs.ranker.publishing import forecast_nodes

    return forecast_nodes(scored.features.market, scored.forecasts, word_forecasts(scored.features, scored.forecasts))


JOB = Job("deals", READS, _run, version=9, reads_words=True, update=_update)
