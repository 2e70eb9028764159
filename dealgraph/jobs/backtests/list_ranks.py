"""This module serves the backtests that ask at what rank on a list the true party of each deal stood."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from dealgraph.jobs.backtests import harness
from dealgraph.jobs.backtests.harness import BacktestResult
from dealgraph.jobs.inputs import portfolio_matrices
from dealgraph.jobs.ranker.market_as_of import MarketAsOf
from dealgraph.models.array_types import Flags, Indices
from dealgraph.models.calibration import decile_counts
from dealgraph.models.mass import Mass

HEADLINE = ("hr10", "hr50", "mrr")
CHECKED_LENGTH = 50  # of the lists whose chances are checked
_SCORES_AT_ONCE = 4_000_000
ListScorer = Callable[[Indices], Any]  # it takes the companies that lists are for, and returns [list, candidate]


class RankedYear(NamedTuple):
    """This is one year's outcome in a backtest of lists."""

    year: int
    deals: int  # all of the year's, tested or not
    ranks: pl.DataFrame  # from `rank_of_truth`
    checked: list[pl.DataFrame]  # from `top_of_lists`
    candidates: int


def fit_mass(market: MarketAsOf) -> tuple[Mass, Flags]:
    """Return MASS and the companies that it may list: on categories, or on patents where more have those."""
    bases = (portfolio_matrices.category_portfolios(market.snapshot, market.universe), market.patents)
    fullest = max(bases, key=lambda basis: int(basis.members.sum()))
    return Mass.fit(fullest.matrix, members=fullest.members), fullest.members


def rank_of_truth(
    models: Mapping[str, ListScorer], asked: Indices, truth: Indices, categorised: Flags, described: Flags
) -> pl.DataFrame:
    """Return, for each deal and model, how many candidates beat the true one, with ties broken at random.

    Each deal has the company that is `asked` about, and the column of the `truth` on its list. A second column for
    each model counts only the `categorised` candidates. It is null unless the true one is categorised and the asked
    one is `described`.
    """
    random = np.random.default_rng(harness.SEED)
    batches = np.array_split(np.arange(len(truth)), len(truth) * len(categorised) // _SCORES_AT_ONCE + 1)
    ranks = {}
    for name, scorer in models.items():
        counts = []
        for deals in batches:
            scores = np.broadcast_to(scorer(asked[deals]), (len(deals), len(categorised)))
            true_score = scores[np.arange(len(deals)), truth[deals], None]
            above, tied = scores > true_score, scores == true_score
            counts.append([flags.sum(axis=1) for flags in (above, tied, above & categorised, tied & categorised)])
        above, tied, above_categorised, tied_categorised = np.concatenate(counts, axis=1)
        ranks[name] = pl.Series(above + random.integers(tied.clip(1)))
        among = pl.Series(above_categorised + random.integers(tied_categorised.clip(1)))
        ranks[f"{name} categorised"] = among.set(pl.Series(~(described[asked] & categorised[truth])), None)
    return pl.DataFrame(ranks)


def top_of_lists(chances: Any, happened: Any) -> pl.DataFrame:
    """Return the `chance` at the top of each row's list and whether it `happened`, for checking the calibration."""
    top = np.argsort(-chances, axis=1, kind="stable")[:, :CHECKED_LENGTH]
    columns = {"chance": chances.astype(float), "happened": happened}
    return pl.DataFrame({name: np.take_along_axis(values, top, axis=1).ravel() for name, values in columns.items()})


def summarise(
    task: str, years: Sequence[RankedYear], baselines: set[str], notes: list[str], note: str
) -> BacktestResult:
    """Return the backtest of these years, against the best of the `baselines`.

    `note` follows the `notes`. It is a template, which may name `span`, `tested`, `deals`, `untested` and `sizes`.
    """
    ranks = harness.stack_years([year.ranks for year in years])
    rows = [_model_row(model, ranks) for model in ranks.columns if not model.endswith(" categorised")]
    baseline = max((row for row in rows if row["model"] in baselines), key=lambda row: row["hr50"])["model"]
    span = harness.year_range([year.year for year in years])
    deals = sum(year.deals for year in years)
    sizes = f"{min(year.candidates for year in years):,} to {max(year.candidates for year in years):,}"
    note = note.format(span=span, tested=ranks.height, deals=deals, untested=1 - ranks.height / deals, sizes=sizes)
    checked = pl.concat(lists for year in years for lists in year.checked)
    calibration = decile_counts(checked["chance"].to_numpy(), checked["happened"].to_numpy())
    return BacktestResult(task, rows, HEADLINE, baseline, [*notes, note], {"ranker": calibration}, span)


def _model_row(model: str, ranks: pl.DataFrame) -> dict[str, Any]:
    """Return a model's metrics over all deals, with intervals, and over the companies that have categories."""
    overall, among = ranks[model].to_numpy(), ranks[f"{model} categorised"].drop_nulls().to_numpy()
    row = {"model": model, **harness.with_intervals(lambda deals: _metrics(overall[deals]), len(overall))}
    categorised = _metrics(among) if len(among) else {}
    return row | {f"categorised_{name}": categorised.get(name) for name in HEADLINE}


def _metrics(ranks: Indices) -> dict[str, float]:
    """Return the hit rates in the top 10 and 50, and the mean reciprocal rank. The best rank is 0."""
    values = ((ranks < 10).mean(), (ranks < 50).mean(), (1 / (1 + ranks)).mean())
    return dict(zip(HEADLINE, map(float, values), strict=True))
