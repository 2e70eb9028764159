"""The `mass` job fits MASS on patents, and on categories for companies with none."""

import polars as pl

from dealgraph.graph.schema import MASS_SIMILAR
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import market, portfolio_matrices
from dealgraph.jobs.job import Job, JobResult, JobSettings
from dealgraph.jobs.similar_pairs import holders_that_differ, stored_pairs
from dealgraph.jobs.similarity import READS, FittedSimilarityModel, SimilarityRun
from dealgraph.jobs.standing_run import StandingRun
from dealgraph.models.mass import VARIANTS, Mass

SHARED_STORED = 3  # technologies, for each pair in the graph


def _with_shared_technologies(pairs: pl.DataFrame, basis: FittedSimilarityModel[Mass]) -> pl.DataFrame:
    """Add `shared`, the common technologies that add most to each pair's score."""
    ends = (pairs["acquirer"].to_numpy(), pairs["target"].to_numpy())
    pair, technology, _ = basis.model.leading_terms(*ends, SHARED_STORED)
    terms = pl.DataFrame({"pair": pair, "shared": pl.Series(basis.labels).gather(technology)})
    return pairs.with_columns(terms.group_by("pair", maintain_order=True).all()["shared"])


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    companies = market.build_market(snapshot)
    by_basis = portfolio_matrices.portfolios_by_basis(snapshot, companies, settings["level"])
    variant = VARIANTS[settings["variant"]]
    fitted = SimilarityRun.fit(
        companies, by_basis, lambda holdings: Mass.fit(holdings.matrix, variant, holdings.members)
    )
    pairs = (_with_shared_technologies(stored_pairs(fitted, name), basis) for name, basis in fitted.bases.items())
    return JobResult({MASS_SIMILAR: pl.concat(pairs)}, fitted.save, snapshot.run_date(portfolio_matrices.READS))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> JobResult | None:
    """Run again if a holder has changed. MASS learns nothing, so its scores are always those of today's facts."""
    companies = market.build_market(snapshot)
    by_basis = portfolio_matrices.portfolios_by_basis(snapshot, companies, settings["level"])
    earlier = SimilarityRun[Mass].load(standing.folder, Mass.from_arrays)
    if holders_that_differ(earlier, companies, by_basis, lambda model: model.weights) is None:
        return None
    return _run(snapshot, settings)


JOB = Job("mass", READS, _run, version=4, update=_update, learns_from_facts=False)
