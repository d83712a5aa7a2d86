"""The domain X in which the data lies, and the manifold on which it may be known to lie.

Every domain is convex, so projecting onto it is 1-Lipschitz and keeps a network's Lipschitz constant.
"""

import math
from typing import Annotated, Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, Field

from pacviz.util.arrays import Bytes, Floats, Mask

STORED_SIDE = 28
_EPSILON = float(np.finfo(np.float64).eps)


class Box(BaseModel, frozen=True):
    """A box with the corners `low` and `high`."""

    kind: Literal["box"] = "box"
    low: tuple[float, ...]
    high: tuple[float, ...]

    @property
    def diameter(self) -> float:
        """The length of the diagonal, enlarged slightly so that rounding cannot make it too small."""
        return math.dist(self.low, self.high) * (1 + 4 * _EPSILON)

    def contains(self, points: Floats) -> Mask:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(axis=1))

    def project(self, points: Floats) -> Floats:
        return np.asarray(np.clip(points, self.low, self.high))


class Ball(BaseModel, frozen=True):
    """A ball centred on the origin."""

    kind: Literal["ball"] = "ball"
    radius: float

    @property
    def diameter(self) -> float:
        return 2 * self.radius

    def contains(self, points: Floats) -> Mask:
        return np.asarray(np.linalg.norm(points, axis=1) <= self.radius)

    def project(self, points: Floats) -> Floats:
        inner = self.radius * (1 - 8 * _EPSILON)  # Rounding must not leave a point outside.
        norms = np.linalg.norm(points, axis=1, keepdims=True)
        return np.asarray(points * (inner / np.maximum(norms, inner)))


class Everywhere(BaseModel, frozen=True):
    """The whole space, as the domain of unbounded data. No bound that needs a diameter applies to it."""

    kind: Literal["everywhere"] = "everywhere"
    diameter: ClassVar[None] = None

    def contains(self, points: Floats) -> Mask:
        return np.asarray(np.isfinite(points).all(axis=1))

    def project(self, points: Floats) -> Floats:
        return points


class Pixels(BaseModel, frozen=True):
    """The cube [0, 1]ᴰ of grey images with D = side² pixels."""

    kind: Literal["pixels"] = "pixels"
    side: int = Field(ge=1, le=64)

    @property
    def diameter(self) -> float:
        return float(self.side)

    def contains(self, points: Floats) -> Mask:
        return np.asarray(((points >= 0) & (points <= 1)).all(axis=1))

    def project(self, points: Floats) -> Floats:
        return np.clip(points, 0, 1)

    def from_bytes(self, rows: NDArray[Any]) -> Floats:
        """Convert stored 28 × 28 images to points of the cube, resizing them bilinearly if needed."""
        if self.side == STORED_SIDE:
            return np.asarray(rows / 255)
        centres = (np.arange(self.side) + 0.5) * STORED_SIDE / self.side - 0.5
        shares = np.maximum(1 - np.abs(np.clip(centres, 0, STORED_SIDE - 1)[:, None] - range(STORED_SIDE)), 0)
        enlarged = shares @ (rows.reshape(-1, STORED_SIDE, STORED_SIDE) / 255) @ shares.T
        return self.project(enlarged.reshape(len(rows), -1))


class Manifold(BaseModel, frozen=True):
    """The known manifold of a dataset whose points are g*(w), for a map g* with Lipschitz constant `k_star`.

    The latent w is standard normal, or uniform on [0, 1], in `dim` dimensions.
    """

    latent: Literal["gaussian", "uniform"]
    dim: int
    k_star: float


def to_bytes(points: Floats) -> Bytes:
    """Convert pixel values from [0, 1] to bytes, for pictures."""
    return np.rint(points * 255).astype(np.uint8)


Domain = Annotated[Box | Ball | Everywhere | Pixels, Field(discriminator="kind")]
