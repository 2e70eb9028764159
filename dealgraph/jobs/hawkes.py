"""The `hawkes` job: who buys within twelve months, and whose deals set off whose."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from dealgraph.errors import MissingDataError
from dealgraph.graph.schema import EXCITES, FORECAST, HAS_FORECAST
from dealgraph.graph.snapshot import Snapshot
from dealgraph.jobs import buyers
from dealgraph.jobs.buyers import Buyers
from dealgraph.jobs.job import Job, Result, Settings
from dealgraph.models.hawkes.process import Hawkes
from dealgraph.models.pairs import Floats

FEW_REPEAT_DEALS = 300
LEAST_DEALS_CAUSED = 0.1  # for a pair to go into the graph


def fit(snapshot: Snapshot, day: date, settings: Settings, *, prior: bool = True) -> tuple[Buyers, Hawkes]:
    from dealgraph.models.hawkes import choosing

    known = buyers.of(snapshot, day)
    if not known.repeat_deals:
        raise MissingDataError("It needs deals, with some company buying on more than one day.")
    year_ago = day - timedelta(365)
    then = buyers.of(snapshot.earlier(year_ago), year_ago)
    bought = then.bought(snapshot.table("deals").filter(pl.col("date") >= year_ago)) > 0
    decays = choosing.DECAYS if settings["decay"] == "auto" else [float(settings["decay"])]
    held_out = (then.deals, bought) if then.repeat_deals else None
    return known, choosing.choose_and_fit(known.deals, held_out, decays, choosing.RHOS if prior else [0.0])


def _run(snapshot: Snapshot, settings: Settings) -> Result:
    from dealgraph.models.hawkes import forecast

    day = snapshot.day(["deals"])  # rounds may go on for longer, but a year with no deals on file is not a quiet year
    known, model = fit(snapshot, day, settings)
    simulated, expected = forecast.simulate(model), forecast.expected_counts(model)
    company = known.ids.to_frame("start")
    forecasts = pl.concat(
        [
            company.with_columns(
                kind=pl.lit("buys"),
                value=simulated.probability,
                reasons=_reasons(snapshot, day, known, model, expected),
            ),
            company.with_columns(kind=pl.lit("deals"), value=expected, low=simulated.low, high=simulated.high),
        ],
        how="diagonal",
    ).with_columns(pl.col("reasons").fill_null([]), id=pl.format("{}:{}", "start", "kind"))
    scores = {FORECAST: forecasts, HAS_FORECAST: forecasts.select("start", end="id"), EXCITES: _excites(known, model)}
    thin = f"It rests on only {known.repeat_deals:,} repeat deals, so its odds are rough."
    return Result(
        scores, lambda folder: _save(folder, known, model), day, [thin] * (known.repeat_deals < FEW_REPEAT_DEALS)
    )


def _excites(known: Buyers, model: Hawkes) -> pl.DataFrame:
    excited, source = np.nonzero(model.caused.pairs >= LEAST_DEALS_CAUSED)
    ids = known.ids.gather(model.contagion.frequent)
    weights = {"weight": model.contagion.pairs[excited, source], "deals": model.caused.pairs[excited, source]}
    return pl.DataFrame({"start": ids.gather(source), "end": ids.gather(excited), **weights})


def _reasons(snapshot: Snapshot, day: date, known: Buyers, model: Hawkes, expected: Floats) -> pl.Series:
    names = snapshot.table("companies").select(target="id", name="name")
    record = (
        snapshot.table("deals")
        .join(names, on="target", maintain_order="left")
        .group_by("acquirer")
        .agg(pl.col("name", "date").last(), deals=pl.len(), lately=(pl.col("date") >= day - timedelta(730)).sum())
        .sort("acquirer")
    )
    spontaneous = np.clip(model.baseline / (expected + 1e-12), 0, 1)
    return record.select(
        pl.concat_list(
            pl.format("deals on file: {}; in the last two years: {}", "deals", "lately"),
            pl.format("last bought {} on {}", "name", "date"),
            pl.format(
                "{}% of its expected deals follow from recent ones, the rest from its base rate",
                pl.lit(pl.Series(100 * (1 - spontaneous))).round().cast(pl.Int32),
            ),
        )
    ).to_series()


def _save(folder: Path, known: Buyers, model: Hawkes) -> None:
    a, z = model.contagion, model.contagion.industries
    parts = {"mu": model.mu, "own": a.own, "frequent": a.frequent, "pairs": a.pairs, "blocks": a.blocks, "shares": z}
    np.savez(
        folder / "model.npz",
        beta=model.beta,
        decay=model.settings.decay,
        rho=model.settings.rho,
        coverage=model.coverage,
        recent=model.recent,
        theta=model.theta,
        **parts,
    )
    known.ids.to_frame("id").write_parquet(folder / "buyers.parquet")
    pl.DataFrame({"feature": known.features, "weight": model.theta[1:]}).write_parquet(folder / "profile.parquet")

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


JOB = Job("hawkes", buyers.READS, _run, {"decay": ("auto", 0.1, 0.5, 1, 2, 5, 10)})
