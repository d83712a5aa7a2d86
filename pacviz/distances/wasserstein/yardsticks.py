"""Yardsticks: the matching cost U of three simple stand-ins for a model, to give the model's own U a scale.

They are estimates, not bounds.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from collections.abc import Callable

import numpy as np

from pacviz.data.domain import Domain
from pacviz.distances import rows
from pacviz.distances.rows import Rows
from pacviz.distances.wasserstein.transport import matching_cost

Cost = Callable[[Rows, Rows, Domain], float]
YARDSTICKS = {"real": "other real rows", "gaussian": "one fitted Gaussian", "mean": "the mean alone"}
_MOST_FITTED_VALUES = 8_000_000


def yardsticks(
    real: Rows,
    fit: Rows,
    domain: Domain,
    rng: np.random.Generator,
    cost: Cost = matching_cost,
    other: Rows | None = None,
) -> dict[str, float]:
    """Return U from the real rows to each stand-in: other real rows, the fit rows' mean, and their Gaussian.

    The other real rows are the fit rows, unless `other` is given.
    """
    gaussian = _gaussian_sample(fit, domain, rng, len(real))
    return without_fitting(real, fit, domain, cost, other) | {
        "gaussian_transport": cost(real, gaussian, domain)
    }


def without_fitting(
    real: Rows, fit: Rows, domain: Domain, cost: Cost = matching_cost, other: Rows | None = None
) -> dict[str, float]:
    """Return the two yardsticks that need no Gaussian: U to other real rows, and U to the fit rows' mean."""
    other = fit if other is None else other
    count = min(len(real), len(other))
    return {
        "mean_transport": float(rows.radii(real, rows.mean(fit, domain), domain).mean()),
        "real_transport": cost(real[:count], other[:count], domain),
    }


def _gaussian_sample(fit: Rows, domain: Domain, rng: np.random.Generator, count: int) -> Rows:
    columns = rows.points(fit[:1], domain).shape[1]
    factor = rows.points(fit[: _MOST_FITTED_VALUES // columns], domain)
    mean = factor.mean(axis=0)
    factor = (factor - mean) / np.sqrt(len(factor))  # Its Gram matrix is the covariance.
    if len(factor) > columns:
        # Cholesky's factor has no signs to choose, so every processor draws the same points.
        covariance = factor.T @ factor
        ridge = 1e-10 * np.trace(covariance) + np.finfo(float).tiny
        factor = np.linalg.cholesky(covariance + ridge * np.eye(columns)).T
    return rows.gathered(
        lambda size: mean + rng.standard_normal((size, len(factor))) @ factor, count, columns
    )
