"""The tools with which every model measures itself, and prepares the arrays that a lab draws.

A *frame* is a run's measurements at one step of training.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from pacviz.data.domain import to_bytes
from pacviz.data.splits import Space
from pacviz.distances.wasserstein.transport import squared_distances, transport_cost
from pacviz.util.arrays import Bytes, Floats
from pacviz.util.errors import DivergedError

Pictures = Mapping[str, NDArray[Any]]
SHOWN_IMAGES = 24
_CHUNK = 2048


@dataclass(frozen=True)
class Measurement:
    """A model at one moment: the numbers from which bounds are computed, and the arrays that are drawn."""

    scalars: dict[str, Any]
    arrays: Pictures


def to_points(output: Tensor, space: Space) -> Floats:
    """Convert a network's outputs to float64, and project them onto the domain."""
    points = output.detach().cpu().double().numpy()
    if not np.isfinite(points).all():
        raise DivergedError("the samples are no longer finite")
    return space.domain.project(points)


def sample_distance(real: Floats, fake: Floats, final: bool, fast_in_the_plane: bool = False) -> float:
    """Return U, the cost of matching `real` with as many fake points.

    Unless `final`, a quick, coarse matching is used. `transport_cost` explains `fast_in_the_plane`.
    """
    cells = None if final else 64 + len(real) // 64
    return transport_cost(
        real, fake[: len(real)], cells, polish=final, fast_in_the_plane=final and fast_in_the_plane
    )


def shown_count(space: Space) -> int:
    """Return how many points a frame keeps for drawing: fewer in high dimension, to keep runs small."""
    return int(np.clip(4000 // space.dimension, 100, 800))


def with_nearest_images(space: Space, generated: Floats, trained_on: Sequence[Floats]) -> dict[str, Bytes]:
    """Return the generated images and the nearest image in `trained_on` to each, both as bytes."""
    nearest, least = np.empty_like(generated), np.full(len(generated), np.inf)
    for chunk in (space.points(chunk) for rows in trained_on for chunk in _chunks(rows)):
        squares = squared_distances(generated, chunk)
        nearer = squares.min(axis=1) < least
        nearest[nearer], least[nearer] = chunk[squares[nearer].argmin(axis=1)], squares[nearer].min(axis=1)
    return {"generated": to_bytes(generated), "nearest": to_bytes(nearest)}


def _chunks(rows: Floats) -> list[Floats]:
    return np.split(rows, range(_CHUNK, len(rows), _CHUNK))
