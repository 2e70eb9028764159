"""The profile prior: mu[d] ~ Normal(beta * sigmoid(theta . x[d]), 1 / rho), and its part of the M step."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, xlogy

from dealgraph.models.pairs import Floats

THETA_RIDGE = 0.1  # without it, beta and the intercept can trade off without end
_TINY = 1e-30


@dataclass(frozen=True)
class ProfilePrior:
    x: Floats  # with a column of ones
    rho: float

    def penalty(self, mu: Floats, beta: Floats, theta: Floats) -> float:
        return float(self.rho * np.square(mu - beta * expit(self.x @ theta)).sum() + THETA_RIDGE * theta @ theta) / 2

    def best_mu(self, count: Floats, years: Floats, mean: Floats) -> tuple[Floats, Floats]:
        """The root of count / mu - years - rho * (mu - mean), and its derivative in `mean`."""
        b = self.rho * mean - years
        root = np.sqrt(b * b + 4 * self.rho * count)
        # Two forms of (b + root) / (2 * rho), each free of cancellation on its side.
        mu = np.where(b > 0, (b + root) / (2 * self.rho + _TINY), 2 * count / (root - b + _TINY))
        return mu, self.rho * mu / (root + _TINY)

    def improved(self, count: Floats, years: Floats, beta: Floats, theta: Floats) -> tuple[Floats, Floats, Floats]:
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
        ridge = np.append(1e-6, np.full(len(theta), THETA_RIDGE))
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
