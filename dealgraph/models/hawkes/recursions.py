"""The exponential kernel makes every sum over earlier deals a recursion, so pairs of deals are never formed.

Deals come sorted by time. Those of one moment do not excite each other.
"""

import numpy as np

from dealgraph.models.compiled import kernel, summing_kernel
from dealgraph.models.pairs import Flags, Floats, Indices


@kernel
def own_history(times: Floats, buyers: Indices, acquirers: int, decay: float) -> Floats:
    """At each deal: the buyer's own earlier deals, each weighted exp(-decay * age)."""
    level, since, tied = np.zeros(acquirers), np.full(acquirers, -np.inf), np.zeros(acquirers)
    found = np.empty(len(times))
    for deal in range(len(times)):
        buyer = buyers[deal]
        if times[deal] > since[buyer]:
            level[buyer] = (level[buyer] + tied[buyer]) * np.exp(-decay * (times[deal] - since[buyer]))
            since[buyer], tied[buyer] = times[deal], 0
        found[deal] = level[buyer]
        tied[buyer] += 1
    return found


@kernel
def group_history(times: Floats, buyers: Indices, shares: Floats, moments: Floats, decay: float) -> Floats:
    """At each of the sorted `moments`: each group's earlier deals, weighted by share and by exp(-decay * age)."""
    found = np.zeros((len(moments), shares.shape[1]))
    level = np.zeros(shares.shape[1])
    deal, now = 0, -np.inf
    for at in range(len(moments)):
        level *= np.exp(-decay * (moments[at] - now))
        now = moments[at]
        while deal < len(times) and times[deal] < now:
            weight = np.exp(-decay * (now - times[deal]))
            for group in range(len(level)):
                level[group] += weight * shares[buyers[deal], group]
            deal += 1
        found[at] = level
    return found


@summing_kernel
def pair_pass(
    deals: Indices, buyers: Indices, fading: Floats, counted: Flags, pairs: Floats, decay: float, rates: Floats
) -> Floats:
    """The E step among frequent buyers. Adds the pairs' part to `rates`; returns d(sum of log rate) / d(pairs).

    `fading` is exp(-decay * the time since the deal before), or -1 for a deal at the same moment.
    """
    size = len(pairs)
    level, gradient = np.zeros(size), np.zeros((size, size))
    waiting, scale = 0, 1.0  # the true level is level * scale, so that fading is one multiplication
    for at in range(len(deals)):
        if fading[at] >= 0:
            for earlier in range(waiting, at):
                level[buyers[earlier]] += decay / scale
            waiting, scale = at, scale * fading[at]
            if scale < 1e-50:
                level[:] = np.where(level * scale > 1e-100, level * scale, 0)  # subnormal numbers are slow
                scale = 1.0
        if counted[at]:
            buyer, excitation = np.uint64(buyers[at]), 0.0
            for source in range(size):
                excitation += pairs[buyer, source] * level[source]
            rates[deals[at]] += excitation * scale
            inverse = scale / rates[deals[at]]
            for source in range(size):
                gradient[buyer, source] += level[source] * inverse
    return gradient
