"""The `lightgcn` job trains LightGCN on patents, and on categories and deals for companies with none."""

import polars as pl

from dealgraph.graph.schema import GCN_SIMILAR
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.inputs import market, portfolio_matrices
from dealgraph.jobs.inputs.portfolio_matrices import PortfolioMatrix
from dealgraph.jobs.job import Job, JobResult, JobSettings
from dealgraph.jobs.similar_pairs import holders_that_differ, map_to_market, stored_pairs, updated_pairs
from dealgraph.jobs.similarity import READS, FittedSimilarityModel, SimilarityRun
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError
from dealgraph.models.lightgcn.embeddings import LightGCN


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    companies = market.build_market(snapshot)
    by_basis = portfolio_matrices.portfolios_by_basis(snapshot, companies, settings["level"])
    buyers, bought = (companies.rows(snapshot.table("deals")[role]) for role in ("acquirer", "target"))

    def fit(holdings: PortfolioMatrix) -> LightGCN:
        deals = (buyers, bought) if holdings is by_basis["categories"] else None
        embedded = LightGCN.embed(holdings.matrix, holdings.members, deals)
        return LightGCN.from_embeddings(embedded, holdings.matrix, settings["scoring"])

    fitted = SimilarityRun.fit(companies, by_basis, fit)
    pairs = pl.concat(stored_pairs(fitted, name) for name in fitted.bases)
    return JobResult({GCN_SIMILAR: pairs}, fitted.save, snapshot.run_date(portfolio_matrices.READS))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> JobResult | None:
    """Place the companies whose portfolios have changed among the standing embeddings, and bring the lists in line."""
    companies = market.build_market(snapshot)
    by_basis = portfolio_matrices.portfolios_by_basis(snapshot, companies, settings["level"])
    earlier = SimilarityRun[LightGCN].load(standing.folder, LightGCN.from_arrays)
    if (changed := holders_that_differ(earlier, companies, by_basis, lambda model: model.portfolios)) is None:
        return None
    rows, bases = map_to_market(earlier, companies), {}
    for name, basis in earlier.bases.items():
        holdings = by_basis[name].with_labels(basis.labels)
        if (holdings.held != by_basis[name].held).any():  # a company has only what the model has never seen
            raise TrainingNeededError
        model = basis.model.with_portfolios(rows, holdings.matrix, settings["scoring"])
        bases[name] = FittedSimilarityModel(model, basis.labels, holdings.members, holdings.held)
    fitted = SimilarityRun(companies, bases)
    earlier_pairs = standing.scores(GCN_SIMILAR)
    pairs = pl.concat(updated_pairs(fitted, name, earlier, earlier_pairs, changed) for name in bases)
    return JobResult({GCN_SIMILAR: pairs}, fitted.save, snapshot.run_date(portfolio_matrices.READS))


JOB = Job("lightgcn", READS, _run, version=5, update=_update)
