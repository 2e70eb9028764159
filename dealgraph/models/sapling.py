"""The Sapling similarity is the S in the formula of MASS. NumPy and the compiled kernels both run this one copy."""

from typing import Any

_NEARLY_ONE = 1 - 1e-12


def sapling(overlap: Any, k_a: Any, k_t: Any, n: float) -> Any:
    """Return S for numbers or arrays, with numerator and denominator divided by N^2. `mass.py` defines the symbols.

    S is undefined for a firm with k = N. Its pairs take the limit for N to infinity, L^2 / (k[A] * k[T]).
    """
    ceiling = n * _NEARLY_ONE
    by_n = ((k_a < ceiling) & (k_t < ceiling)) * (1 / n)  # 0 in the limit; a branch would not be vectorised
    d = overlap - k_a * k_t * by_n
    return d * abs(d) / (k_a * (1 - k_a * by_n) * k_t * (1 - k_t * by_n))


def variance(k: Any, n: float) -> Any:
    """Return a firm's part of the denominator of S. No pair has S above L^2 / (variance[A] * variance[T])."""
    by_n = (k < n * _NEARLY_ONE) * (1 / n)
    return k * (1 - k * by_n)
