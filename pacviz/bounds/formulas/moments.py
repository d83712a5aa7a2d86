"""Bounding an exponential moment from samples, and choosing λ for the resulting bound (docs/mathematics.md).

For independent Y₁ … Yₙ with mean μ, and a fixed λ > 0 for which λY/n < 1 always, with probability 1 − δ

    μ ≤ mean Y + ln(1/δ)/λ + (1/λ) Σᵢ ψ(λYᵢ/n),   ψ(u) = −ln(1 − u) − u.

The best λ depends on δ, and a user may choose δ after the measuring. So the stored summary of the Yᵢ must
be enough to compute the sum at any λ.
"""

from collections.abc import Callable

import numpy as np

from pacviz.bounds.formulas import Number
from pacviz.util.arrays import Floats

# (value, weight) pairs from `summarise`. An estimate keeps one number, the values' root mean square.
Spread = list[list[float]] | float
Sample = tuple[float, Spread]  # How many values, and their spread.

_KNOTS = 49
_SHARES_OF_LIMIT = np.geomspace(1e-5, 0.99, 400)


def psi(u: Floats) -> Floats:
    """Return ψ(u) = −ln(1 − u) − u, for u < 1. ψ is convex, and about u²/2."""
    return -np.log1p(-u) - u


def summarise(values: Floats, most: float) -> list[list[float]]:
    """Compress many values into a short histogram, and return it as (position, weight) pairs.

    Each value's weight is split between the two nearest positions, in a way that keeps its mean. So the mean
    of a convex function over the histogram is at least its mean over the values, and a bound computed from
    the histogram stays valid. No value may exceed `most`.

    >>> pairs = np.array(summarise(np.array([-1.0, 0.5, 2.0]), most=3))
    >>> print(f"{pairs[:, 0] @ pairs[:, 1]:.3f} {pairs[:, 0] ** 2 @ pairs[:, 1]:.3f}")
    0.500 1.750
    """
    # A margin past 0 keeps the knots apart, and steady, when every value is a rounding error.
    low, high = min(values.min(), 0.0), max(values.max(), most / 1000)
    if not high <= most * (1 + 1e-9):
        raise ValueError(f"Cannot summarise the value {high:g}, which is above its limit of {most:g}.")
    roots = np.linspace(-np.sqrt(-low), np.sqrt(high), _KNOTS)
    knots = np.concatenate([[low], (roots * np.abs(roots))[1:-1], [high]])
    left = np.minimum(np.searchsorted(knots, values, side="right") - 1, _KNOTS - 2)
    onward = (values - knots[left]) / np.diff(knots)[left]
    weights = np.bincount(left, 1 - onward, _KNOTS) + np.bincount(left + 1, onward, _KNOTS)
    return [[float(knot), float(weight)] for knot, weight in zip(knots, weights / len(values), strict=True)]


def mean_square(spread: Spread) -> float:
    """Return the mean square of some values, given `spread`, the stored summary of those values."""
    values, weights = _pairs(spread)
    return float(values**2 @ weights)


def moment(lam: Number, *samples: Sample) -> Floats:
    """Return (1/λ) Σᵢ ψ(λYᵢ/n), added up over independent samples.

    >>> print(f"{moment(10, (100, [[1, 0.5], [-1, 0.5]])):.4f}")
    0.0503
    """
    sums = []
    for count, spread in samples:
        values, weights = _pairs(spread)
        sums.append(count * psi(np.multiply.outer(np.divide(lam, count), values)) @ weights)
    return np.asarray(sum(sums) / lam)


def best_lam(delta: float, limit: float, *pilots: Sample, planned_kl: float | None = None) -> float:
    """Return the λ that minimises the bound on the samples `pilots`. It is at most 0.99 × `limit`.

    These samples are set aside for choosing λ, and stand in for those on which the bound is computed.
    `planned_kl` stands in for the KL. It is fixed before training, since the measured KL depends on the
    certificate rows.
    """
    return cheapest_lam(delta, limit, lambda lams: moment(lams, *pilots), planned_kl)


def cheapest_lam(
    delta: float, limit: float, planned_moment: Callable[[Floats], Floats], planned_kl: float | None
) -> float:
    """Return the λ ≤ 0.99 × `limit` that minimises `planned_moment`(λ) + (`planned_kl` + ln(1/δ))/λ."""
    lams = limit * _SHARES_OF_LIMIT
    nats = (planned_kl or 0) - np.log(delta)
    return float(lams[np.argmin(planned_moment(lams) + nats / lams)])


def _pairs(spread: Spread) -> Floats:
    return np.transpose(spread if isinstance(spread, list) else [[spread, 1.0]])
