"""The profile's two priors, on mu and on self-excitation, and their parts of the M step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, xlogy

from dealgraph.models.pairs import Floats

PHI_RIDGE = 30.0
MOST_OWN = 0.8  # a profile alone makes no acquirer explosive; only its own deals can
_INTERCEPT_RIDGE = 0.01
_TINY = 1e-30


@dataclass(frozen=True)
class ProfilePrior:
    x: Floats  # with a column of ones
    rho: float
    ridge: float  # on theta; without it, beta and the intercept can trade off without end

    def penalty(self, mu: Floats, beta: Floats, theta: Floats) -> float:
        return float(self.rho * np.square(mu - beta * expit(self.x @ theta)).sum() + self.ridge * theta @ theta) / 2

    def best_mu(self, count: Any, years: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """The root of count / mu - years - rho * (mu - mean), and its derivative in `mean`."""
        b = self.rho * mean - years
        root = np.sqrt(b * b + 4 * self.rho * count)
        # Two forms of (b + root) / (2 * rho), each free of cancellation on its side.
        mu = np.where(b > 0, (b + root) / (2 * self.rho + _TINY), 2 * count / (root - b + _TINY))
        return mu, self.rho * mu / (root + _TINY)

    def improved(self, count: Any, years: Floats, beta: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
        """Better mu, beta and theta, given each acquirer's spontaneous deals and years watched.

        Updated in turn, they hold each other in place when rho is large. So mu is kept at its best
        throughout, while beta and theta take a Gauss-Newton step, halved until it helps.
        """

        def fitted(beta: Floats, theta: Floats) -> tuple[float, Floats, Floats, Floats]:
            s = expit(self.x @ theta)
            mu, follows = self.best_mu(count, years, beta * s)
            return float(xlogy(count, mu).sum() - mu @ years) - self.penalty(mu, beta, theta), mu, follows, s

        value, mu, follows, s = fitted(beta, theta)
        if not self.rho:
            return mu, beta, theta
        slope = (beta * s)[:, None] * np.column_stack([self.x[:, 0], self.x * (1 - s)[:, None]])  # in log beta, theta
        ridge = np.append(1e-6, np.full(len(theta), self.ridge))
        gradient = self.rho * slope.T @ (mu - beta * s) - ridge * np.append(0, theta)
        curvature = self.rho * (slope.T * (1 - follows)) @ slope + np.diag(ridge)
        change = np.linalg.solve(curvature, gradient)
        change /= max(np.abs(change).max(), 1)
        for _ in range(12):
            trial = beta * np.exp(change[0]), theta + change[1:]
            if (found := fitted(*trial))[0] >= value:
                return found[1], *trial
            change /= 2
        return mu, beta, theta

    def phi_penalty(self, phi: Floats) -> float:
        return float(PHI_RIDGE * phi[1:] @ phi[1:] + _INTERCEPT_RIDGE * phi[0] ** 2) / 2

    def own_mean(self, phi: Floats) -> Floats:
        return np.asarray(MOST_OWN * expit(self.x @ phi))

    def improved_phi(self, count: Floats, exposure: Floats, phi: Floats) -> Floats:
        """A scoring step of the Poisson regression of self-excited deals on the profile, halved until it helps."""

        def value(phi: Floats) -> float:
            mean = self.own_mean(phi)
            return float(xlogy(count, mean).sum() - exposure @ mean) - self.phi_penalty(phi)

        mean = self.own_mean(phi)
        slope, ridge = self.x * (1 - mean / MOST_OWN)[:, None], np.full(len(phi), PHI_RIDGE)
        ridge[0] = _INTERCEPT_RIDGE
        curvature = (slope.T * exposure * mean) @ slope + np.diag(ridge)
        change = np.linalg.solve(curvature, slope.T @ (count - exposure * mean) - ridge * phi)
        change /= max(np.abs(change).max(), 1)
        before = value(phi)
        return next((trial for halving in range(12) if value(trial := phi + change / 2**halving) >= before), phi)
