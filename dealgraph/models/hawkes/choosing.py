"""Chooses the decay and the strength of the prior on a held-out year, then fits to the end."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from dealgraph.errors import FitError
from dealgraph.models.hawkes import fitting, forecast
from dealgraph.models.hawkes.process import Deals, Hawkes, Settings
from dealgraph.models.pairs import Flags

DECAYS = (0.5, 0.1, 1.0, 2.0, 5.0, 10.0)
RHOS = (300.0, 20.0, 3000.0)
_FEWEST_TO_CHOOSE_BY = 30  # buyers in the held-out year
_MOST_COVERAGE_YEARS = 15


def _fit(deals: Deals, settings: Settings) -> Hawkes:
    years = int(np.clip(np.ceil(deals.end - deals.starts.min()), 1, _MOST_COVERAGE_YEARS))
    return fitting.fit(deals, replace(settings, coverage_years=years))


@threadpool_limits.wrap(1)  # type: ignore[untyped-decorator]
def choose_and_fit(
    deals: Deals, held_out: tuple[Deals, Flags] | None, decays: Sequence[float] = DECAYS, rhos: Sequence[float] = RHOS
) -> Hawkes:
    """`held_out` is the data as of a year earlier, and who then bought. The matrices are too thin for threads.

    Settings are scored by the likelihood of who bought within that year, since that is what gets published.
    """
    likelihoods: dict[Settings, float] = {}

    def likelihood(settings: Settings) -> float:
        if settings not in likelihoods:
            likelihoods[settings] = -np.inf
            if (
                held_out
                and held_out[1].sum() >= _FEWEST_TO_CHOOSE_BY
                and not (model := _fit(held_out[0], settings)).fault()
            ):
                chance = forecast.simulate(model, paths=100).probability.clip(1e-3, 1 - 1e-3)
                likelihoods[settings] = float(np.log(np.where(held_out[1], chance, 1 - chance)).sum())
        return likelihoods[settings]

    # One setting at a time. Where the held-out year tells nothing apart, the first of each list stands.
    best = max((Settings(decay, rhos[0]) for decay in decays), key=likelihood)
    best = max((Settings(best.decay, rho) for rho in rhos), key=likelihood)
    model = _fit(deals, best)
    if fault := model.fault():
        raise FitError(f"With decay {best.decay:g} and rho {best.rho:g}, {fault}.")
    return model
