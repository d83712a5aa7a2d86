"""A plane onto which the scaled data is projected.

Pictures show this plane, and a grid of cells on it partitions the space.
"""

import numpy as np
from pydantic import BaseModel

from pacviz.data.domain import Ball, Box, Domain, Pixels
from pacviz.util.arrays import Floats

CELLS_A_SIDE = 32
_GRID = 36
_MARGIN = 0.06


class Plane(BaseModel, frozen=True):
    """Coordinates along orthonormal `axes` (one if the data has one column), from `low` to `high`."""

    origin: tuple[float, ...]
    axes: tuple[tuple[float, ...], ...]
    columns: tuple[int, ...] | None  # The columns that the axes are, if they are not principal components.
    low: tuple[float, ...]
    high: tuple[float, ...]

    @staticmethod
    def of(domain: Domain, rows: Floats, columns: tuple[int, ...] | None = None) -> "Plane":
        """Return the plane of the given columns.

        The default is the data's one or two columns, or else its first two principal components.
        """
        if isinstance(domain, Pixels):  # Images are shown as they are, in no plane.
            return Plane(origin=(), axes=(), columns=None, low=(), high=())
        dimension = rows.shape[1]
        columns = tuple(range(dimension)) if dimension <= 2 and columns is None else columns
        if columns is None:
            origin = rows.mean(axis=0)
            axes = np.linalg.svd(rows[:2000] - origin, full_matrices=False)[2][:2]
            axes *= np.sign(axes[[0, 1], np.abs(axes).argmax(axis=1)])[:, None]
        else:
            origin, axes = np.zeros(dimension), np.eye(dimension)[list(columns)]
        if columns is not None and isinstance(domain, Box):
            low, high = axes @ domain.low, axes @ domain.high
        elif columns is not None and isinstance(domain, Ball):
            low, high = np.full(len(axes), -domain.radius), np.full(len(axes), domain.radius)
        else:
            placed = (rows - origin) @ axes.T
            low, high = placed.min(axis=0), placed.max(axis=0)
            pad = 0.15 * (high - low).max()
            low, high = low - [0, pad], high + np.array([0, pad])
        return Plane(
            origin=origin.tolist(), axes=axes.tolist(), columns=columns, low=low.tolist(), high=high.tolist()
        )

    @property
    def window(self) -> Floats:
        """The low and the high corner of the picture, as an array of shape (2, axes)."""
        margin = _MARGIN * np.subtract(self.high, self.low).max()
        return np.array([np.subtract(self.low, margin), np.add(self.high, margin)])

    def coordinates(self, points: Floats) -> Floats:
        """Project points onto the plane, and return their coordinates along its axes."""
        return np.asarray((points - self.origin) @ np.transpose(self.axes))

    def grid(self) -> Floats:
        """Return a grid of points that covers the picture, with the shape (rows, columns, dimension)."""
        lines = np.meshgrid(*(np.linspace(low, high, _GRID) for low, high in self.window.T))
        coordinates = np.stack([np.atleast_2d(line) for line in lines], axis=-1)
        return np.asarray(coordinates @ self.axes + self.origin)

    def cell_shares(self, points: Floats) -> Floats:
        """Return the share of the points in each of 32 × 32 cells.

        The outer cells extend to cover all space.
        """
        place = (self.coordinates(points) - self.low) / np.subtract(self.high, self.low) * CELLS_A_SIDE
        along_axes = np.clip(place, 0, CELLS_A_SIDE - 1).astype(np.intp)
        cell = along_axes @ CELLS_A_SIDE ** np.arange(len(self.axes))
        counts = np.bincount(cell, minlength=CELLS_A_SIDE ** len(self.axes))
        return counts.reshape(-1, CELLS_A_SIDE) / len(points)
