"""What a fitted process expects: counts from a linear ODE, and the chance of a deal from exact simulation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import solve_ivp
from scipy.sparse import bmat, csc_array

from dealgraph.models.compiled import kernel
from dealgraph.models.hawkes.process import Hawkes
from dealgraph.models.pairs import Floats

MOST_COUNTED = 200  # deals of one acquirer in one path; more go in the last bin
_SIMULATED_DEALS = 10_000_000


@dataclass(frozen=True)
class Simulated:
    probability: Floats  # of at least one deal
    mean: Floats
    low: Floats  # the 10th and 90th percentiles of the count
    high: Floats


def expected_counts(model: Hawkes, horizon: float = 1.0) -> Floats:
    """The mean excitation x follows x' = w * (a @ (mu + x) - x), and the count grows by mu + x."""
    mu, w, size = model.baseline, model.settings.decay, len(model.mu)

    def slope(_: float, state: Floats) -> Floats:
        rate = mu + state[:size]
        return np.concatenate([w * (model.contagion @ rate - state[:size]), rate])

    start = np.concatenate([model.contagion @ model.recent, np.zeros(size)])
    return np.asarray(solve_ivp(slope, (0, horizon), start, t_eval=[horizon], rtol=1e-8, atol=1e-10).y[size:, 0])


def simulate(model: Hawkes, horizon: float = 1.0, paths: int | None = None, seed: int = 0) -> Simulated:
    """Dassios and Zhao's method: the time to the next deal is drawn by inversion, with no grid and no thinning."""
    a, w, size = model.contagion, model.settings.decay, len(model.mu)
    paths = paths or int(np.clip(_SIMULATED_DEALS / (expected_counts(model, horizon).sum() + 1), 500, 20_000))
    mu, excitation = model.baseline, a @ model.recent
    # Columns say whom a cause makes buy. The causes: each acquirer's deal, each industry, mu, and the past.
    # A deal's row for an industry passes the choice on to that industry's column.
    via_industry = a.industries.sum(axis=0)[:, None] * (a.blocks @ a.industries.T)
    blocks = [[a.direct(), csc_array(np.column_stack([a.industries, mu, excitation]))], [csc_array(via_industry), None]]
    causes = csc_array(bmat(blocks))
    causes.eliminate_zeros()
    choices = (causes.indptr.astype(np.int64), causes.indices.astype(np.int64), np.append(0, np.cumsum(causes.data)))
    counts, unprompted = _simulate(choices, causes.sum(axis=0), size, w, horizon, paths, np.random.default_rng(seed))

    # No deal from mu or the past has a known chance. Only the rest, contagion yet to come, is left to sampling.
    calm = np.exp(-mu * horizon - excitation * -np.expm1(-w * horizon) / w)
    counts[:, 0] = paths - counts.sum(axis=1)
    stays_calm = np.divide(counts[:, 0], paths - unprompted, out=np.ones(size), where=unprompted < paths)
    shares = counts.cumsum(axis=1) / paths
    low, high = ((shares < level).sum(axis=1).astype(float) for level in (0.1, 0.9))
    return Simulated(1 - calm * stays_calm, counts @ np.arange(MOST_COUNTED + 1) / paths, low, high)


@kernel
def _choose(choices: Any, cause: int, draw: float) -> int:
    starts, rows, cumulative = choices
    low, high = starts[cause], starts[cause + 1] - 1
    goal = cumulative[low] + draw * (cumulative[high + 1] - cumulative[low])
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if cumulative[middle + 1] < goal else (low, middle)
    return int(rows[low])


@kernel
def _simulate(choices: Any, totals: Floats, size: int, w: float, horizon: float, paths: int, random: Any) -> Any:
    """How many paths gave each acquirer each count above 0, and how many gave it a deal from mu or the past."""
    histogram, unprompted = np.zeros((size, MOST_COUNTED + 1), np.int32), np.zeros(size, np.int64)
    spontaneous, past = len(totals) - 2, len(totals) - 1
    counts, last_unprompted = np.zeros(size, np.int64), np.full(size, -1)
    # The causes of this path so far, and the running sum of their excitation, scaled back to time 0.
    causes, cumulative = np.empty(1024, np.int64), np.empty(1024)
    for path in range(paths):
        causes[0], cumulative[0], length = past, totals[past], 1
        now, growth = 0.0, 1.0
        while True:
            wait = random.exponential() / totals[spontaneous] if totals[spontaneous] > 0 else np.inf
            left = 1 - w * random.exponential() * growth / cumulative[length - 1]
            excited_wait = -np.log(left) / w if left > 0 else np.inf
            now += min(wait, excited_wait)
            if now > horizon:
                break
            cause = spontaneous
            if excited_wait < wait:
                cause = causes[np.searchsorted(cumulative[:length], random.random() * cumulative[length - 1])]
            buyer = _choose(choices, cause, random.random())
            if buyer >= size:
                buyer = _choose(choices, buyer, random.random())
            if cause >= spontaneous and last_unprompted[buyer] < path:
                last_unprompted[buyer] = path
                unprompted[buyer] += 1
            if length == len(causes):
                causes, cumulative = np.concatenate((causes, causes)), np.concatenate((cumulative, cumulative))
            growth = np.exp(w * now)
            causes[length], cumulative[length] = buyer, cumulative[length - 1] + w * totals[buyer] * growth
            length += 1
            counts[buyer] += 1
        for buyer in causes[1:length]:
            histogram[buyer, min(counts[buyer], MOST_COUNTED)] += counts[buyer] > 0
            counts[buyer] = 0
    return histogram, unprompted
