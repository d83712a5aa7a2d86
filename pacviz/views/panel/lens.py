"""A lens that enlarges one of a mixture's clouds, which at a usual λ is only a few pixels wide.

Positions and lengths here are shares of the picture: (0, 0) is its lower left corner, and (1, 1) its upper
right one.
"""

import numpy as np

from pacviz.util.arrays import Floats
from pacviz.util.text import Json

_POWER = 6
_LEAST_RADIUS, _MOST_RADIUS = 0.13, 0.19
_BORDER = 0.04  # The room that the lens keeps free around it, for its labels.
_MOST_COVERED = 0.01  # The share of the samples that the lens may hide.
_ROWS = 300


class Lens:
    """A lens in the emptiest place among the data. `window` holds the picture's two corners."""

    def __init__(self, data: Floats, window: Floats) -> None:
        self._corner, self._size = window[0], window[1] - window[0]
        steps = np.linspace(0, 1, 21)
        places = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        to_data = np.linalg.norm(places[:, None] - self._shares(data[:_ROWS]), axis=-1).min(axis=1)
        room = np.minimum(to_data, np.minimum(places, 1 - places).min(axis=1)) - _BORDER
        self._place, self._radius = places[room.argmax()], min(room.max(), _MOST_RADIUS)

    def over(self, middles: Floats, outlines: Floats, samples: Floats) -> Json | None:
        """Return where the lens stands and which cloud it enlarges, in the picture's own units.

        `outlines` has the points of each cloud's edge. Return None if the lens would hide data or samples,
        or if the cloud is too large for it.
        """
        chosen = int((self._shares(middles) @ [1, 0.5]).argmax())
        outline = outlines[chosen]
        reach = np.nanmax(np.abs(outline - middles[chosen]) / self._size)
        covered = np.linalg.norm(self._shares(samples) - self._place, axis=1) < self._radius
        if self._radius < _LEAST_RADIUS or _POWER * reach > self._radius or covered.mean() > _MOST_COVERED:
            return None
        return {
            "at": (self._corner + self._place * self._size).tolist(),
            "radii": (self._radius * self._size).tolist(),
            "power": _POWER,
            "of": middles[chosen].tolist(),
            "foot": outline[np.nanargmin(outline[:, 1])].tolist(),
        }

    def _shares(self, points: Floats) -> Floats:
        return np.asarray((points - self._corner) / self._size)
