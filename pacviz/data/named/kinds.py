"""The kinds of built-in dataset besides images: a distribution, a manifold or a packaged table.

A run's data has three *splits*: fit rows to train on, certificate rows for the bounds, and test rows.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from pacviz.data.domain import Box, Domain, Everywhere, Manifold
from pacviz.data.splits import Space, Splits
from pacviz.data.table import Table
from pacviz.util.arrays import Floats, Stream, random_stream

Sampler = Callable[[np.random.Generator, int], Floats]


@dataclass(frozen=True)
class Wave:
    """Data on a sine wave that lies in a plane of ℝᴰ.

    The data's true generator g* is known, and its Lipschitz constant K* does not depend on D. g*(w) = Q
    (length × t, height × sin(frequency × t)), where t is the latent w minus its mean, and the two orthonormal
    columns of Q span the plane.
    """

    latent: Literal["gaussian", "uniform"]
    length: float
    height: float
    frequency: float

    @property
    def manifold(self) -> Manifold:
        """The wave's manifold, with the Lipschitz constant K* of the map from the latent to the wave.

        K* is the greatest length of that map's derivative, enlarged slightly to cover rounding.
        """
        speed = math.hypot(self.length, self.height * self.frequency)
        return Manifold(latent=self.latent, dim=1, k_star=speed * (1 + 1e-12))

    def __call__(self, w: Floats, ambient_dim: int) -> Floats:
        t = w - 0.5 if self.latent == "uniform" else w
        wave = np.column_stack([self.length * t, self.height * np.sin(self.frequency * t)])
        return wave @ _plane(ambient_dim)

    def draw(self, rng: np.random.Generator, count: int, ambient_dim: int) -> Floats:
        w = rng.random(count) if self.latent == "uniform" else rng.standard_normal(count)
        return self(w, ambient_dim)


def _plane(dimension: int) -> Floats:
    """Return two orthonormal vectors that span a plane which is not aligned with any coordinate axis.

    They are rows of the discrete cosine transform.
    """
    rows = np.cos(np.pi * np.outer([dimension // 3, dimension - 1], np.arange(dimension) + 0.5) / dimension)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True))


@dataclass(frozen=True)
class Synthetic:
    """A dataset that is drawn from a known distribution."""

    about: str
    sampler: Sampler
    domain: Domain
    fit_size: int
    default_n: int
    manifold: Manifold | None = None
    simple: bool = False  # Whether the data has so little structure that models need fewer training steps.

    def draw(self, rng: np.random.Generator, count: int) -> Floats:
        """Draw independent points of the domain. A point that falls outside the domain is drawn again."""
        points = self.sampler(rng, count)
        while (outside := ~self.domain.contains(points)).any():
            points[outside] = self.sampler(rng, int(outside.sum()))
        return points

    def splits(
        self, n: int | None, seed: int, fit_rows: int | None = None, test_rows: int | None = None
    ) -> Splits:
        """Draw the fit, certificate and test rows.

        Each has its own random stream, so changing n does not change the fit rows.
        """
        n = n or self.default_n
        # The test split is larger than a small n, so that the true risk is steadier than the bound.
        sizes = (fit_rows or self.fit_size, n, test_rows or max(n, min(5 * n, self.default_n), 1000))
        fit, certificate, test = (
            self.draw(random_stream(seed, Stream.DATA, index), size) for index, size in enumerate(sizes)
        )
        columns = tuple(f"x{axis + 1}" for axis in range(fit.shape[1]))
        space = Space(columns=columns, domain=self.domain, manifold=self.manifold)
        return Splits(fit, certificate, test, space)


@dataclass(frozen=True)
class Embedded:
    """A dataset on a manifold, in a dimension that the user picks. Its points are never rescaled.

    The domain is a cube around the origin, or else unbounded.
    """

    about: str
    wave: Wave
    half_side: float | None
    simple: bool = True

    def in_dimension(self, ambient_dim: int) -> Synthetic:
        c = self.half_side
        domain = Everywhere() if c is None else Box(low=(-c,) * ambient_dim, high=(c,) * ambient_dim)
        sampler = partial(self.wave.draw, ambient_dim=ambient_dim)
        return Synthetic(self.about, sampler, domain, 20_000, 20_000, self.wave.manifold)


@dataclass(frozen=True)
class Packaged:
    """A table that comes with an installed package."""

    about: str
    load: Callable[[], Table]
