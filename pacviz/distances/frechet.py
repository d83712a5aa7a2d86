"""The Fréchet distance between Gaussians fitted to two samples, as FID takes it (Heusel et al., 2017)."""

import numpy as np

from pacviz.util.arrays import Floats
from pacviz.util.errors import DivergedError


def frechet_distance(x: Floats, y: Floats) -> float:
    """Return ‖m₁ − m₂‖² + tr(C₁ + C₂ − 2 (C₁C₂)^½), from the means m and covariances C of two samples.

    With Cᵢ = RᵢᵀRᵢ, the root's trace is the sum of the singular values of R₁R₂ᵀ. This avoids taking a matrix
    root, which goes wrong where there are fewer rows than features.
    """
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise DivergedError(
            "The images' features hold NaN or infinity, so their Fréchet distance is undefined."
        )
    first, second = _factor(x), _factor(y)
    root = np.linalg.svd(first @ second.T, compute_uv=False).sum()
    between_means = np.square(x.mean(axis=0) - y.mean(axis=0)).sum()
    return max(0.0, float(between_means + np.square(first).sum() + np.square(second).sum() - 2 * root))


def _factor(rows: Floats) -> Floats:
    return np.asarray(np.linalg.qr((rows - rows.mean(axis=0)) / np.sqrt(len(rows) - 1), "r"))
