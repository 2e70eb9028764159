"""Maximises the posterior by MM (EM) steps, which never lower it, sped up by safeguarded extrapolation."""

from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

from dealgraph.models.hawkes import recursions
from dealgraph.models.hawkes.prior import ProfilePrior
from dealgraph.models.hawkes.process import Contagion, Deals, Hawkes, Settings
from dealgraph.models.pairs import Flags, Floats, Indices

_GRID = 2_000
_TINY = 1e-30


class _Parameters(NamedTuple):
    mu: Floats
    relative: Floats  # own = own_mean(phi) * relative
    pairs: Floats
    blocks: Floats
    coverage: Floats
    beta: Floats
    theta: Floats  # only these two may be negative, so they are last
    phi: Floats

    def packed(self) -> Floats:
        return np.concatenate([part.ravel() for part in self])

    def like(self, packed: Floats) -> "_Parameters":
        pieces = np.split(packed, np.cumsum([part.size for part in self])[:-1])
        return _Parameters(*(piece.reshape(part.shape) for piece, part in zip(pieces, self, strict=True)))


class _Problem:
    """All that depends on the data and the decay alone."""

    def __init__(self, deals: Deals, settings: Settings) -> None:
        self.settings, w = settings, settings.decay
        order = np.lexsort((deals.buyers, deals.times))
        times, buyers = deals.times[order], deals.buyers[order]
        self.size = size = len(deals.starts)
        counted = times > deals.starts[buyers]
        self.buyers = buyers[counted]
        self.prior = ProfilePrior(np.column_stack([np.ones(size), deals.profiles]), settings.rho, settings.theta_ridge)
        self.z = deals.industries
        faded = np.exp(-w * (deals.end - times))
        self.recent = (w * np.bincount(buyers, faded, size)).astype(float)

        edges = deals.end - np.arange(settings.coverage_years, -1, -1.0)
        edges[0] = -np.inf
        self.year = np.searchsorted(edges[1:-1], times[counted])
        self.watched = np.clip(edges[1:] - np.maximum(edges[:-1], deals.starts[:, None]), 0, None)

        self.own_history = w * recursions.own_history(times, buyers, size, w)[counted]
        self.own_exposure = np.bincount(
            buyers, np.exp(-w * np.clip(deals.starts[buyers] - times, 0, None)) - faded, size
        )

        def exposure(shares: Floats, starts: Floats) -> Floats:
            """For each start: the integral of each group's kernels from then to the end."""
            moments, back = np.unique(np.append(starts, np.nextafter(deals.end, np.inf)), return_inverse=True)
            level = recursions.group_history(times, buyers, shares, moments, w)
            so_far = recursions.group_history(times, buyers, shares, moments, 1e-300)
            return np.asarray((level - so_far)[back[:-1]] + (so_far - level)[-1]).clip(0)

        self.industry_history = w * recursions.group_history(times, buyers, self.z, times[counted], w)
        self.buyer_industries = self.z[self.buyers]
        members = self.z.sum(axis=0)[:, None]  # a block's weight counts once for each of them
        self.block_cost = self.z.T @ exposure(self.z, deals.starts) + settings.pair_penalty * members

        self.frequent = _frequent(np.bincount(buyers, minlength=size), settings)
        place = np.full(size, -1)
        place[self.frequent] = np.arange(len(self.frequent))
        among = place[buyers] >= 0
        gaps = np.diff(times[among], prepend=-np.inf)
        fading = np.where(gaps > 0, np.exp(-w * gaps), -1)
        self.pair_deals = ((np.cumsum(counted) - 1)[among], place[buyers[among]], fading, counted[among])
        singly = (place[:, None] == np.arange(len(self.frequent))) * 1.0
        self.pair_exposure = exposure(singly, deals.starts[self.frequent])
        grid = np.linspace(deals.starts.min(), deals.end, _GRID)
        levels = w * recursions.group_history(times, buyers, singly, grid, w)
        evidence = self._timing(levels, grid >= deals.starts[self.frequent, None])
        self.admitted = (evidence >= settings.pair_evidence) & ~np.eye(len(self.frequent), dtype=bool)

    def _timing(self, levels: Floats, watched: Flags) -> Floats:
        """For each pair: how far the source's excitation at the other's deals lies above its mean over time, as z.

        Without this test, the busiest buyer's steady stream of deals serves everyone as a second base rate.
        """
        shares = watched / watched.sum(axis=1, keepdims=True)
        mean = shares @ levels
        variance = (shares @ levels**2 - mean**2).clip(_TINY)
        no_pairs, unit_rates = np.zeros_like(mean), np.ones(len(self.buyers))
        seen = recursions.pair_pass(*self.pair_deals, no_pairs, self.settings.decay, unit_rates)
        deals = np.bincount(self.buyers, minlength=self.size)[self.frequent, None]
        return np.asarray((seen - deals * mean) / np.sqrt(np.maximum(deals, 1) * variance))

    def start(self) -> _Parameters:
        counts, years = np.bincount(self.buyers, minlength=self.size), self.watched.sum(axis=1)
        mu = 0.5 * (counts + 0.5) / (years + 1)
        groups = self.z.shape[1]
        pairs = 0.1 * self.admitted / np.maximum(self.admitted.sum(axis=1, keepdims=True), 1)
        blocks = np.full((groups, groups), 0.1 / self.size)
        coverage, theta = np.ones(self.watched.shape[1]), np.zeros(self.prior.x.shape[1])
        return _Parameters(mu, np.ones(self.size), pairs, blocks, coverage, 2 * mu.mean()[None], theta, theta)

    def own(self, now: _Parameters) -> Floats:
        return self.prior.own_mean(now.phi) * now.relative

    def step(self, now: _Parameters) -> tuple[float, _Parameters, Contagion]:
        """The objective at `now`, the next parameters, and the deals that each weight of `now` accounts for."""
        settings, buyers, size = self.settings, self.buyers, self.size
        strength = settings.own_strength
        own = self.own(now)

        # E step: each deal is shared among its possible causes, in proportion to their part of its rate.
        spontaneous = now.coverage[self.year] * now.mu[buyers]
        from_own = own[buyers] * self.own_history
        rates = spontaneous + from_own + _TINY
        if now.blocks.size:
            rates += np.einsum("ij,ij->i", self.buyer_industries @ now.blocks, self.industry_history)
        by_pair = now.pairs * recursions.pair_pass(*self.pair_deals, now.pairs, settings.decay, rates)
        by_block = now.blocks * (self.buyer_industries.T @ (self.industry_history / rates[:, None]))
        by_own = np.bincount(buyers, from_own / rates, size).astype(float)
        spontaneous /= rates

        pair_cost = self.pair_exposure + settings.pair_penalty
        years = self.watched @ now.coverage
        objective = (
            np.log(rates).sum()
            - now.mu @ years
            - own @ self.own_exposure
            - np.vdot(now.pairs, pair_cost)
            - np.vdot(now.blocks, self.block_cost)
            + strength * (np.log(now.relative + _TINY) - now.relative + 1).sum()
            + (np.log(now.coverage) - now.coverage + 1).sum()
            - self.prior.penalty(now.mu, now.beta, now.theta)
            - self.prior.phi_penalty(now.phi)
        )

        # M step, one block at a time.
        mu, beta, theta = self.prior.improved(np.bincount(buyers, spontaneous, size), years, now.beta, now.theta)
        phi = self.prior.improved_phi(by_own, now.relative * self.own_exposure, now.phi)
        relative = (by_own + strength) / (self.prior.own_mean(phi) * self.own_exposure + strength + _TINY)
        coverage = self._coverage(np.bincount(self.year, spontaneous, len(now.coverage)) + 1.0, mu @ self.watched + 1)
        pairs = by_pair / (pair_cost + _TINY)
        pairs[pairs < _TINY] = 0
        blocks = by_block / (self.block_cost + _TINY)
        following = _Parameters(mu, relative, pairs, blocks, coverage, beta, theta, phi)
        return float(objective), following, Contagion(by_own, self.frequent, by_pair, self.z, by_block)

    def _coverage(self, seen: Any, expected: Floats) -> Floats:
        """The best levels whose mean over all watched time is 1. Left free, they would rescale mu past its prior."""
        weights = self.watched.sum(axis=0) + 1
        if len(seen) == 1:
            return np.ones(1)
        lowest = -(expected / weights).min()
        shift = brentq(
            lambda shift: weights @ (seen / (expected + shift * weights)) - weights.sum(),
            lowest * (1 - 1e-12),
            seen.sum() / weights.sum(),
            xtol=1e-15,
        )
        return np.asarray(seen / (expected + shift * weights))


def _frequent(counts: Indices, settings: Settings) -> Indices:
    """Those with enough deals. The bar rises until few enough pass, so that no tie is cut by row order."""
    too_many = np.sort(counts)[::-1][settings.most_frequent :]
    return np.flatnonzero((counts >= settings.frequent_deals) & (counts > too_many.max(initial=0)))


def fit(deals: Deals, settings: Settings) -> Hawkes:
    """SQUAREM (Varadhan and Roland): two MM steps show a direction; a leap along it is kept only if it helps."""
    problem = _Problem(deals, settings)
    now = problem.start()
    objective, first, caused = problem.step(now)
    objectives, converged, reach = [objective], False, 4.0
    signed = len(now.theta) + len(now.phi)
    while not converged and len(objectives) < settings.most_steps:
        after_first, second, _ = problem.step(first)
        x0, x1, x2 = now.packed(), first.packed(), second.packed()
        velocity, bend = x1 - x0, x2 - 2 * x1 + x0
        stride = np.clip(np.linalg.norm(velocity) / (np.linalg.norm(bend) + _TINY), 1, reach)
        leap = x0 + 2 * stride * velocity + stride**2 * bend
        leap[:-signed] = np.maximum(leap[:-signed], x2[:-signed] / 10)
        # A plain step after the leap restores the constraints.
        now = problem.step(now.like(leap))[1]
        objective, first, caused = problem.step(now)
        if objective >= after_first:
            reach *= 2 if stride == reach else 1
        else:
            now, reach = second, max(reach / 4, 2)
            objective, first, caused = problem.step(now)
        converged = objective - objectives[-1] <= settings.tolerance * max(len(problem.buyers), 1)
        objectives += [after_first, objective]
    contagion = Contagion(problem.own(now), problem.frequent, now.pairs, problem.z, now.blocks)
    return Hawkes(
        settings,
        now.mu,
        contagion,
        float(now.beta[0]),
        now.theta,
        now.phi,
        now.coverage,
        problem.recent,
        caused,
        objectives,
        converged,
    )
