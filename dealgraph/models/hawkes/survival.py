"""A bought company may be absorbed, or may go on buying. Its silence since then tells which."""

import numpy as np
from scipy.optimize import minimize_scalar

from dealgraph.models.hawkes.process import Deals, Hawkes
from dealgraph.models.pairs import Floats


def still_buying(model: Hawkes, deals: Deals, sold: Floats) -> Floats:
    """The chance that each acquirer still acts on its own. `sold` is when it was last bought, or NaN.

    A share of bought acquirers, estimated from them all, is absorbed. By Bayes' rule, the more deals
    a silent one would have made since, the likelier it is one of those.
    """
    last = np.full(len(sold), -np.inf)
    np.maximum.at(last, deals.buyers, deals.times)
    silent, active = np.flatnonzero(last <= sold), np.count_nonzero(last > sold)
    w, since = model.settings.decay, np.fmax(sold, last)
    level = np.bincount(deals.buyers, np.exp(-w * (since[deals.buyers] - deals.times)), len(sold))
    years = deals.end - since
    quiet_anyway = np.exp(-model.baseline * years + model.contagion.own * level * np.expm1(-w * years))[silent]

    def surprise(absorbed: float) -> float:  # with one of each kind as a prior
        return -float(
            np.log(absorbed + (1 - absorbed) * quiet_anyway).sum()
            + (active + 1) * np.log1p(-absorbed)
            + np.log(absorbed)
        )

    absorbed = minimize_scalar(surprise, bounds=(1e-6, 1 - 1e-6)).x
    chance = np.ones(len(sold))
    chance[silent] = (1 - absorbed) * quiet_anyway / (absorbed + (1 - absorbed) * quiet_anyway)
    return chance
