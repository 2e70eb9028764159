"""The `hawkes` job: who buys within twelve months, and whose deals set off whose."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from dealgraph.errors import MissingDataError
from dealgraph.graph.schema import EXCITES, FORECAST, HAS_FORECAST
from dealgraph.graph.snapshot import Snapshot
from dealgraph.ingest import dates
from dealgraph.jobs import buyers
from dealgraph.jobs.buyers import Buyers
from dealgraph.jobs.job import Job, Result, Settings
from dealgraph.models.hawkes.process import Hawkes
from dealgraph.models.pairs import Flags

FEW_REPEAT_DEALS = 300
# The fit is too sure that quiet buyers stay quiet, so a chance below the mean moves this far towards it.
QUIET_LIFT = 0.2
LEAST_DEALS_CAUSED = 0.1  # for a pair to go into the graph


@dataclass(frozen=True)
class Evidence:
    known: Buyers
    year_ago: Buyers
    bought_since: Flags  # for each of `year_ago`


def evidence(snapshot: Snapshot, day: date) -> Evidence:
    known = buyers.of(snapshot, day)
    if not known.repeat_deals or known.deals.starts.min() > -1:
        raise MissingDataError("It needs a year or more of deals, with some company buying on more than one day.")
    year_ago = day - timedelta(365)
    then = buyers.of(snapshot.earlier(year_ago), year_ago)
    return Evidence(known, then, then.bought(snapshot.table("deals").filter(pl.col("date") >= year_ago)) > 0)


def fit(data: Evidence, settings: Settings, *, prior: bool = True) -> Hawkes:
    from dealgraph.models.hawkes import choosing

    choices = dict(choosing.CHOICES)
    if settings["decay"] != "auto":
        choices["decay"] = [settings["decay"]]
    if not prior:
        choices |= {"rho": [0], "theta_ridge": [1]}
    now, before = (
        each.deals if prior else replace(each.deals, profiles=each.deals.profiles[:, :0])
        for each in (data.known, data.year_ago)
    )
    held_out = (before, data.bought_since) if data.year_ago.repeat_deals else None
    return choosing.choose_and_fit(now, held_out, choices)


def forecasts(known: Buyers, model: Hawkes, paths: int | None = None) -> pl.DataFrame:
    """For each buyer's next twelve months: the `probability` of a deal, their `expected` number, and its range."""
    from dealgraph.models.hawkes import forecast, survival

    simulated, expected = forecast.simulate(model, paths=paths), forecast.expected_counts(model)
    alive = survival.still_buying(model, known.deals, known.sold)
    lift = QUIET_LIFT * np.maximum(simulated.probability.mean() - simulated.probability, 0)
    probability = (simulated.probability + lift) * alive
    columns = {
        "probability": probability,
        "expected": (expected + lift) * alive,
        "low": simulated.low * (probability >= 0.9),
        "high": simulated.high * (probability > 0.1),
        "alive": alive,
        "momentum": np.clip(1 - model.baseline / (expected + 1e-12), 0, 1),
    }
    return pl.DataFrame({"start": known.ids, **columns})


def _run(snapshot: Snapshot, settings: Settings) -> Result:
    day, asked = buyers.end_of_coverage(snapshot), snapshot
    snapshot = snapshot.ending(day)
    data = evidence(snapshot, day)
    known, model = data.known, fit(data, settings)
    table = forecasts(known, model)
    kinds = (
        table.select("start", kind=pl.lit("buys"), value="probability", reasons=_reasons(snapshot, day, table)),
        table.select("start", "low", "high", kind=pl.lit("deals"), value="expected"),
    )
    nodes = pl.concat(kinds, how="diagonal").with_columns(
        pl.col("reasons").fill_null([]), id=pl.format("{}:{}", "start", "kind")
    )
    scores = {FORECAST: nodes, HAS_FORECAST: nodes.select("start", end="id"), EXCITES: _excites(known, model)}
    notes = []
    if known.repeat_deals < FEW_REPEAT_DEALS:
        notes.append(f"It rests on only {known.repeat_deals:,} repeat deals, so its odds are rough.")
    if asked.cut not in (None, day):
        notes.append(f"The deals on file stop long before {asked.cut}, so the forecast starts where they end.")
    if later := asked.table("deals").height - snapshot.table("deals").height:
        notes.append(f"Deals left out, as dated in the future or long after all others: {later:,}.")
    return Result(scores, lambda folder: _save(folder, known, model), day, notes)


def _excites(known: Buyers, model: Hawkes) -> pl.DataFrame:
    excited, source = np.nonzero(model.caused.pairs >= LEAST_DEALS_CAUSED)
    ids = known.ids.gather(model.contagion.frequent)
    weights = {"weight": model.contagion.pairs[excited, source], "deals": model.caused.pairs[excited, source]}
    return pl.DataFrame({"start": ids.gather(source), "end": ids.gather(excited), **weights})


def _reasons(snapshot: Snapshot, day: date, table: pl.DataFrame) -> pl.Series:
    names, deals = snapshot.table("companies").select("id", "name"), snapshot.table("deals")
    when = [dates.in_words(*each) for each in deals.select("date", "precision").iter_rows()]
    deals = deals.with_columns(when=pl.Series(when))
    bought = (
        deals.join(names, left_on="target", right_on="id", maintain_order="left")
        .group_by(start="acquirer")
        .agg(pl.col("name", "when").last(), deals=pl.len(), lately=(pl.col("date") >= day - timedelta(730)).sum())
    )
    sold = (
        deals.join(names, left_on="acquirer", right_on="id", maintain_order="left")
        .group_by(start="target")
        .agg(owner=pl.col("name").last(), sold=pl.col("when").last())
    )
    for facts in (bought, sold):
        table = table.join(facts, on="start", how="left", maintain_order="left")
    share = (100 * pl.col("momentum")).round().cast(pl.Int32)
    reasons = pl.concat_list(
        pl.format("deals on file: {}; in the last two years: {}", "deals", "lately"),
        pl.format("last bought {} {}", "name", "when"),
        pl.when(pl.col("alive") < 1)
        .then(pl.format("bought by {} {}, with no deal since", "owner", "sold"))
        .otherwise(pl.format("{}% of the forecast is momentum from past deals", share)),
    )
    return table.select(reasons).to_series()


def _save(folder: Path, known: Buyers, model: Hawkes) -> None:
    a, z = model.contagion, model.contagion.industries
    fitted: dict[str, Any] = {
        name: getattr(model, name) for name in ("mu", "beta", "theta", "phi", "coverage", "recent")
    }
    np.savez(folder / "model.npz", **fitted, **vars(a), **vars(model.settings))
    known.ids.to_frame("id").write_parquet(folder / "buyers.parquet")
    weights = {"feature": [*known.features, "past deals"], "weight": model.theta[1:], "momentum": model.phi[1:]}
    pl.DataFrame(weights).filter((pl.col("weight") != 0) | (pl.col("momentum") != 0)).write_parquet(
        folder / "profile.parquet"
    )

    # Influence on others only: a company's effect on itself would swamp the diagonal.
    frequent = z[a.frequent]
    caused = model.caused.blocks + frequent.T @ model.caused.pairs @ frequent
    # A deal in an industry is by each of its buyers in proportion to that buyer's deals.
    makers = z * known.counts[:, None] / (known.counts @ z)
    weight = (z.T @ z) @ a.blocks @ (z.T @ makers) + frequent.T @ a.pairs @ makers[a.frequent]
    excited, source = np.indices(weight.shape).reshape(2, -1)
    labels = pl.Series(known.industries)
    table = {
        "source": labels.gather(source),
        "excited": labels.gather(excited),
        "weight": weight.ravel(),
        "deals": caused.ravel(),
    }
    pl.DataFrame(table).write_parquet(folder / "industry.parquet")


JOB = Job("hawkes", buyers.READS, _run, {"decay": ("auto", 0.1, 0.5, 1, 2, 5, 10)}, version=5)
