"""The domain X: a convex set, so projecting onto it is 1-Lipschitz and keeps a network's constant."""

import math
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from pacviz.arrays import Floats

_EPSILON = float(np.finfo(np.float64).eps)


class Box(BaseModel, frozen=True):
    kind: Literal["box"] = "box"
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def diameter(self) -> float:
        """The diagonal, pushed past its rounding error."""
        return math.dist(self.low, self.high) * (1 + 4 * _EPSILON)

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def project(self, points: Floats) -> Floats:
        return np.asarray(np.clip(points, self.low, self.high))


class Ball(BaseModel, frozen=True):
    """Centred on the origin."""

    kind: Literal["ball"] = "ball"
    radius: float

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.linalg.norm(points, axis=1) <= self.radius)

    def project(self, points: Floats) -> Floats:
        inner = self.radius * (1 - 8 * _EPSILON)  # Rounding must not leave a point outside.
        norms = np.linalg.norm(points, axis=1, keepdims=True)
        return np.asarray(points * (inner / np.maximum(norms, inner)))


class Everywhere(BaseModel, frozen=True):
    """For unbounded data, which has no projection and no bound that uses Δ."""

    kind: Literal["everywhere"] = "everywhere"

    @property
    def diameter(self) -> None:
        return None

    def contains(self, points: Floats) -> NDArray[np.bool_]:
        return np.asarray(np.isfinite(points).all(axis=1))

    def project(self, points: Floats) -> Floats:
        return points


Domain = Annotated[Box | Ball | Everywhere, Field(discriminator="kind")]
