"""This module learns which differences between businesses matter to buyers.

It finds the directions in which a buyer's other interests and its target agree most, by a symmetric canonical
correlation analysis. With few deals, they fall back to the directions in which all companies differ most.
"""

import numpy as np
from scipy.linalg import eigh

from dealgraph.models.array_types import Floats, Singles

DIMENSIONS = 56
_RIDGE = 5.0
_PRIOR_DEALS = 100  # the weight of the assumption that a buyer buys companies exactly like itself
_STRESS_ON_AGREEMENT = 0.85  # the power of its correlation by which a direction is stretched


def fit_projection(interests: Singles, targets: Singles, weights: Floats, companies: Singles) -> Singles:
    """Return the matrix that takes a company's vector into the space.

    The first three arguments have a row for each past deal. `companies` is a sample of all companies' vectors.
    """
    scale = np.sqrt(weights * interests.any(axis=1) * targets.any(axis=1), dtype=np.float32)[:, None]
    # The products of sums and of differences give both the spread and the agreement, in half the arithmetic.
    of_sums, of_differences = (_gram(scale * side) / 4 for side in (interests + targets, interests - targets))
    prior = _PRIOR_DEALS * _gram(companies) / max(len(companies), 1)
    spread = of_sums + of_differences + prior + _RIDGE * np.eye(len(prior))
    agreement = of_sums - of_differences + prior
    correlations, directions = eigh(agreement, spread, subset_by_index=[len(prior) - DIMENSIONS, len(prior) - 1])
    return np.asarray(directions * correlations.clip(0) ** _STRESS_ON_AGREEMENT, np.float32)


def _gram(rows: Singles) -> Floats:
    """Return the product of every two columns."""
    return np.asarray(rows.T @ rows, float)
