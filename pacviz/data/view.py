"""The plane through the data that pictures show."""

import numpy as np
from pydantic import BaseModel

from pacviz.arrays import Floats
from pacviz.data.domain import Box
from pacviz.data.splits import Space

_GRID = 36
_MARGIN = 0.06


class View(BaseModel, frozen=True):
    """A window on the first two columns, in scaled units."""

    low: tuple[float, ...]
    high: tuple[float, ...]
    dimension: int

    @staticmethod
    def of(space: Space) -> "View":
        domain, dimension = space.domain, len(space.columns)
        if isinstance(domain, Box):
            low, high = np.array(domain.low[:2]), np.array(domain.high[:2])
        else:
            low, high = np.full(2, -domain.radius), np.full(2, domain.radius)
        margin = _MARGIN * (high - low).max()
        return View(low=(low - margin).tolist(), high=(high + margin).tolist(), dimension=dimension)

    def grid(self) -> Floats:
        """(rows, columns, dimension) points over the window, with every other column at zero."""
        axes = np.meshgrid(*(np.linspace(a, b, _GRID) for a, b in zip(self.low, self.high, strict=True)))
        points = np.zeros((*np.atleast_2d(axes[0]).shape, self.dimension))
        points[..., : len(axes)] = np.stack(axes, axis=-1)
        return points
