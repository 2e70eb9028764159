"""The `hawkes` job forecasts who buys within twelve months, and finds whose deals set off whose."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from dealgraph.errors import FitError, MissingDataError
from dealgraph.graph.schema import EXCITES
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs.explain.buyer_activity import hawkes_reasons
from dealgraph.jobs.hawkes_forecasts import forecast_buyers
from dealgraph.jobs.inputs import amounts, buyers
from dealgraph.jobs.inputs.buyers import EarlierBuyers
from dealgraph.jobs.inputs.source_coverage import end_of_coverage
from dealgraph.jobs.job import Job, JobResult, JobSettings, forecast_tables
from dealgraph.jobs.standing_run import StandingRun, TrainingNeededError
from dealgraph.models.array_types import Flags
from dealgraph.models.hawkes.process import HawkesModel

FEW_REPEAT_DEALS = 300  # below this, the run gets a warning
LEAST_DEALS_CAUSED = 0.1  # for a pair to go into the graph
_PATHS_IN_AN_UPDATE = 500  # only contagion yet to come is left to sampling, so these are enough


@dataclass(frozen=True)
class HawkesTrainingData:
    """These are the buyers known today, to fit the model on, and those known a year ago, to choose its settings on."""

    known: EarlierBuyers
    year_ago: EarlierBuyers
    bought_since: Flags  # for each of `year_ago`


def build_training_data(snapshot: Snapshot, day: date) -> HawkesTrainingData:
    """Build the data of a fit as of `day`. Raise MissingDataError if the deals are too few."""
    known = buyers.build_buyers(snapshot, day)
    if not known.repeat_deals or known.deals.starts.min() > -1:
        raise MissingDataError("It needs a year or more of deals, with some company buying on more than one day.")
    year_ago = day - timedelta(365)
    earlier = buyers.build_buyers(snapshot.as_of_earlier(year_ago), year_ago)
    return HawkesTrainingData(
        known, earlier, earlier.count_deals_in(snapshot.table("deals").filter(pl.col("date") >= year_ago)) > 0
    )


def fit(data: HawkesTrainingData, settings: JobSettings, *, prior: bool = True) -> HawkesModel:
    """Choose the model's settings and fit it. Without the `prior`, it is the backtest's plain Hawkes process."""
    from dealgraph.models.hawkes import tuning  # numba is slow to import, and answers do without it

    choices = dict(tuning.SEARCH_GRID)
    if settings["decay"] != "auto":
        choices["decay"] = [settings["decay"]]
    now, before = data.known.deals, data.year_ago.deals
    if not prior:
        choices |= {"rho": [0], "theta_ridge": [1]}
        now, before = (replace(deals, profiles=deals.profiles[:, :0]) for deals in (now, before))
    held_out = (before, data.bought_since) if data.year_ago.repeat_deals else None
    return tuning.tune_and_fit(now, held_out, choices)


def _run(snapshot: Snapshot, settings: JobSettings) -> JobResult:
    day = end_of_coverage(snapshot)
    covered = snapshot.truncated_at(day)
    data = build_training_data(covered, day)
    model = fit(data, settings)
    return _result(snapshot, day, data.known, model, _forecasts(covered, day, forecast_buyers(data.known, model)))


def _update(snapshot: Snapshot, settings: JobSettings, standing: StandingRun) -> JobResult | None:
    """Fit again with the standing settings, and forecast the buyers that have changed and those that they excite."""
    changed = standing.changes.companies()
    earlier_buyers = pl.read_parquet(standing.folder / "buyers.parquet", glob=False)["id"]
    if not changed.is_in(pl.concat([earlier_buyers, snapshot.table("deals")["acquirer"]]).implode()).any():
        return None
    from dealgraph.models.hawkes import tuning  # numba is slow to import, and answers do without it

    day = end_of_coverage(snapshot)
    covered = snapshot.truncated_at(day)
    known = buyers.build_buyers(covered, day)
    with np.load(standing.folder / "model.npz") as stored:
        chosen = {name: [stored[name].item()] for name in tuning.SEARCH_GRID}
    try:
        model = tuning.tune_and_fit(known.deals, None, chosen)
    except FitError as error:
        raise TrainingNeededError from error
    excited = _excites(known, model).filter(pl.col("start").is_in(changed.implode()))["end"]
    # A deal that lay beyond the end of the others may count now.
    come_or_gone = pl.concat([earlier_buyers, known.ids]).alias("id").to_frame().unique(keep="none")["id"]
    renewed = pl.concat([changed, excited, come_or_gone])
    table = forecast_buyers(known, model, _PATHS_IN_AN_UPDATE).filter(pl.col("start").is_in(renewed.implode()))
    return _result(snapshot, day, known, model, standing.forecasts_with(_forecasts(covered, day, table), renewed))


def _forecasts(covered: Snapshot, day: date, table: pl.DataFrame) -> pl.DataFrame:
    """Return the two forecasts of each buyer in a table from `forecast_buyers`."""
    reasons = hawkes_reasons(covered, day, table)
    chances = table.select("start", kind=pl.lit("buys"), value="probability", reasons=reasons)
    counts = table.select("start", "low", "high", kind=pl.lit("deals"), value="expected")
    return pl.concat([chances, counts], how="diagonal").with_columns(pl.col("reasons").fill_null([]))


def _result(
    snapshot: Snapshot, day: date, known: EarlierBuyers, model: HawkesModel, forecasts: pl.DataFrame
) -> JobResult:
    covered = snapshot.truncated_at(day)
    scores = {**forecast_tables(forecasts), EXCITES: _excites(known, model)}
    notes = []
    if known.repeat_deals < FEW_REPEAT_DEALS:
        notes.append(f"It rests on only {known.repeat_deals:,} repeat deals, so its odds are rough.")
    if snapshot.cut not in (None, day):
        notes.append(f"The deals on file stop long before {snapshot.cut}, so the forecast starts where they end.")
    if later := snapshot.table("deals").height - covered.table("deals").height:
        notes.append(f"Deals left out, as dated in the future or long after all others: {later:,}.")
    notes += amounts.conversion_notes(covered, ["rounds"], amounts.comparison_currency(covered))
    return JobResult(scores, lambda folder: _save(folder, known, model), day, notes)


def _excites(known: EarlierBuyers, model: HawkesModel) -> pl.DataFrame:
    """Return an edge from each buyer to each other one whose deals it has set off."""
    excited, source = np.nonzero(model.caused.pairs >= LEAST_DEALS_CAUSED)
    ids = known.ids.gather(model.contagion.frequent)
    weights = {"weight": model.contagion.pairs[excited, source], "deals": model.caused.pairs[excited, source]}
    return pl.DataFrame({"start": ids.gather(source), "end": ids.gather(excited), **weights})


def _save(folder: Path, known: EarlierBuyers, model: HawkesModel) -> None:
    """Write the parameters, and the tables that `contagion` shows by profile and by industry."""
    fitted = {name: getattr(model, name) for name in ("mu", "beta", "theta", "phi", "coverage", "recent")}
    np.savez(folder / "model.npz", **fitted, **vars(model.contagion), **vars(model.settings))
    known.ids.to_frame("id").write_parquet(folder / "buyers.parquet")

    features = [*known.features, "past deals"]
    profile = pl.DataFrame({"feature": features, "weight": model.theta[1:], "momentum": model.phi[1:]})
    profile.filter((pl.col("weight") != 0) | (pl.col("momentum") != 0)).write_parquet(folder / "profile.parquet")

    weight, deals = model.industry_influence(known.counts)
    excited, source = (pl.Series(known.industries).gather(rows) for rows in np.indices(weight.shape).reshape(2, -1))
    influence = pl.DataFrame({"source": source, "excited": excited, "weight": weight.ravel(), "deals": deals.ravel()})
    influence.write_parquet(folder / "industry.parquet")


JOB = Job("hawkes", buyers.READS, _run, version=7, update=_update)
