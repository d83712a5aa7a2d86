"""A worked example: mixtures of Gaussians, fitted to two noisy half-moons."""

from collections.abc import Callable

import numpy as np
from scipy.cluster.vq import kmeans2

from pacviz.data.options import Preparation
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.comparing.scoring import score
from pacviz.util.arrays import Floats

_FIT_ROWS = 4000
_DOMAIN = ((-2.5, 3.5), (-1.5, 2.0))
_MIXTURES = {"16 Gaussians": 16, "4 Gaussians": 4, "1 Gaussian": 1}


def half_moons(rng: np.random.Generator, count: int) -> Floats:
    """Draw points from two interleaved half circles, with Gaussian noise."""
    angle, lower = rng.uniform(0, np.pi, count), rng.random((count, 1)) < 0.5
    arc = np.column_stack([np.cos(angle), np.sin(angle)])
    return rng.normal(np.where(lower, [1, 0.5] - arc, arc), 0.05)


def mixture(rows: Floats, components: int, rng: np.random.Generator) -> Callable[[int], Floats]:
    """Fit one Gaussian to each k-means cluster, and return a function that draws points from the mixture."""
    labels = kmeans2(rows, components, minit="++", rng=rng)[1]
    clusters = [rows[labels == label] for label in np.unique(labels)]

    def draw(count: int) -> Floats:
        counts = rng.multinomial(count, [len(cluster) / len(rows) for cluster in clusters])
        pairs = zip(clusters, counts, strict=True)
        return np.concatenate([rng.multivariate_normal(c.mean(axis=0), np.cov(c.T), k) for c, k in pairs])

    return draw


def worked_example(n: int) -> Findings:
    """Measure how far mixtures of 1, 4 and 16 Gaussians are from n points of the half-moons.

    The three mixtures are the same for every n.
    """
    fitting, real = np.random.default_rng(0).spawn(2)
    fit = half_moons(fitting, _FIT_ROWS)
    models = {name: mixture(fit, components, fitting) for name, components in _MIXTURES.items()}
    return score(half_moons(real, n), models, fit, Preparation(domain=_DOMAIN), lambda doing, done: None)
