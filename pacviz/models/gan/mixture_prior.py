"""The prior of the mixture generator, and the KL that its λ is planned for. This module needs no torch.

The mixture picks one of K centres with equal chance, and adds Gaussian noise with one standard deviation s.
Its parameters are the centres' coordinates and ln s. Everything here follows from the domain and the scaling
alone, so no certificate row can shape the prior or λ.

A stored run's prior and planned KL are computed again from this module, so changing them needs a new format.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from pacviz.data.domain import Ball, Box
from pacviz.data.splits import Space
from pacviz.util.arrays import Floats

_PLANNED_NATS_A_PARAMETER = 4
_NOISE_AS_SHARE_OF_SCALE = 1 / 20
_SHARE_OF_THE_RADIUS = 0.88  # The prior expects rows this far from the middle towards the domain's edge.


@dataclass(frozen=True)
class MixturePrior:
    """Where the prior expects the data. Each centre is N(middle, σ₀²I), and ln s is N(ln noise, 1)."""

    middle: Floats
    scale: float  # How far one coordinate of a row usually lies from the middle. It is the default σ₀.

    @classmethod
    def of(cls, space: Space) -> Self:
        """Return the prior for data in this space, whose domain must be bounded."""
        domain, dimension = space.domain, space.dimension
        assert domain.diameter is not None
        if space.scaling:  # A table is centred on the origin, which one outlier can put far from its middle.
            middle = np.zeros(dimension)
        elif isinstance(domain, Box):
            middle = np.add(domain.low, domain.high) / 2
        else:
            middle = np.full(dimension, 0.0 if isinstance(domain, Ball) else 0.5)
        if space.scaling and space.scaling.kind != "none":
            return cls(middle, 1.0)
        usual_distance = _SHARE_OF_THE_RADIUS * domain.diameter / 2
        return cls(middle, float(f"{usual_distance / math.sqrt(dimension):.2g}"))  # For one coordinate.

    @property
    def noise(self) -> float:
        """The standard deviation s that the prior finds most likely."""
        return self.scale * _NOISE_AS_SHARE_OF_SCALE


def parameter_count(components: int, dimension: int) -> int:
    """Count a mixture's parameters: each centre's coordinates, and ln s."""
    return components * dimension + 1


def planned_kl(components: int, dimension: int) -> float:
    """Return the KL, in nats, for which every λ of a mixture's run is chosen.

    The measured KL depends on the certificate rows, so a λ that was chosen for it would void the bound.
    """
    return float(_PLANNED_NATS_A_PARAMETER * parameter_count(components, dimension))
