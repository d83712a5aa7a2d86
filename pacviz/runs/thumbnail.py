"""A small picture of a run's samples over its data.

A *frame* is a run's measurements at one step of training.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.runs.disk.folder import RunFolder
from pacviz.util.image_sheets import data_uri, sheet

SIDE = 1000
_ACROSS = 4
_POINTS = {"data": 300, "generated": 500}


def thumbnail(run: RunFolder, frame: int) -> dict[str, Any]:
    """Return a small picture of one frame, as JSON.

    Points come under "data" and "generated", as lists of x and of y from 0 to `SIDE`. Images come as one
    picture under "sheet".
    """
    if run.plan.space.is_image:
        return {"sheet": data_uri(sheet(run.arrays(frame)["generated"][: _ACROSS**2], _ACROSS))}
    plane = run.plan.plane
    low, high = plane.window
    # Columns with units of their own each fill the square; otherwise distances keep their proportions.
    spans = high - low if run.plan.space.scaling else (high - low).max()

    def placed(points: NDArray[Any]) -> list[list[int]]:
        at = 0.5 + (plane.coordinates(points.astype(np.float64)) - (low + high) / 2) / spans
        if at.shape[1] == 1:
            at = np.column_stack([at, np.random.default_rng(0).uniform(0.3, 0.7, len(at))])
        return list(np.rint(np.clip(at, 0, 1) * SIDE).astype(int).T.tolist())

    points = {"data": run.shown_data(), "generated": run.arrays(frame)["generated"]}
    return {name: placed(points[name][:count]) for name, count in _POINTS.items()}
