"""What every model of images shows."""

from collections.abc import Sequence

import numpy as np

from pacviz.data.domain import to_bytes
from pacviz.data.splits import Space
from pacviz.distances.wasserstein.transport import squared_distances
from pacviz.util.arrays import Bytes, Floats

SHOWN = 24
_CHUNK = 2048


def with_nearest(space: Space, generated: Floats, trained_on: Sequence[Floats]) -> dict[str, Bytes]:
    """A frame's pictures: the samples, and for each the nearest of all the rows of these splits."""
    nearest, least = np.empty_like(generated), np.full(len(generated), np.inf)
    for chunk in (space.points(chunk) for rows in trained_on for chunk in _chunks(rows)):
        squares = squared_distances(generated, chunk)
        nearer = squares.min(axis=1) < least
        nearest[nearer], least[nearer] = chunk[squares[nearer].argmin(axis=1)], squares[nearer].min(axis=1)
    return {"generated": to_bytes(generated), "nearest": to_bytes(nearest)}


def _chunks(rows: Floats) -> list[Floats]:
    return np.split(rows, range(_CHUNK, len(rows), _CHUNK))
