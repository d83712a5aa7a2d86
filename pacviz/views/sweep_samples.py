"""The samples of a sweep's runs, side by side in one figure."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pacviz.runs.thumbnail import SIDE
from pacviz.util.text import Json
from pacviz.views.elements import GREY, PINK

_MOST_POINTS = 30_000
_TILE_SPACING = 1.06 * SIDE
_LABEL_LINE = 0.17 * SIDE
_FRAME = {"color": GREY, "width": 0.5}


def pictures(labelled: Sequence[tuple[str, Json | None]]) -> tuple[Json, int]:
    """Lay the runs' thumbnails out in rows, each under its label. Return the figure and its pixel height."""
    columns = len(labelled) if len(labelled) <= 9 else 8
    label_height = _LABEL_LINE * (1 + max(label.count(", ") for label, _ in labelled))
    rows, kept = math.ceil(len(labelled) / columns), _MOST_POINTS // (2 * len(labelled))
    points: dict[str, list[Any]] = {"data": [np.empty((2, 0))], "generated": [np.empty((2, 0))]}
    labels, frames, sheets = [], [], []
    for index, (label, picture) in enumerate(labelled):
        left, top = index % columns * _TILE_SPACING, -(index // columns) * (_TILE_SPACING + label_height)
        right, bottom, text = left + SIDE, top - SIDE, label.replace(", ", "<br>")
        labels.append({"x": left + SIDE / 2, "y": top, "text": text, "yanchor": "bottom", "showarrow": False})
        frames.append({"x0": left, "x1": right, "y0": bottom, "y1": top, "line": _FRAME})
        if picture and "sheet" in picture:
            place = {"x": left, "y": top, "sizex": SIDE, "sizey": SIDE, "xref": "x", "yref": "y"}
            sheets.append({"source": picture["sheet"], **place})
            continue
        for name, placed in (picture or {}).items():
            points[name].append(np.array(placed)[:, :kept] + [[left], [bottom]])
    traces = [
        {"type": "scattergl", "mode": "markers", "name": name, "hoverinfo": "skip", "marker": marker}
        | dict(zip("xy", np.hstack(points[name]), strict=True))
        for name, marker in (
            ("data", {"color": GREY, "size": 5, "opacity": 0.3, "symbol": "square"}),
            ("generated", {"color": PINK, "size": 2.5}),
        )
    ]
    hidden = {"visible": False, "constrain": "domain"}
    layout = {
        "xaxis": hidden | {"range": [-10, columns * _TILE_SPACING]},
        "yaxis": hidden
        | {"range": [label_height - rows * (_TILE_SPACING + label_height), label_height], "scaleanchor": "x"},
        "annotations": labels,
        "shapes": frames,
        "images": sheets,
        "margin": {"l": 0, "r": 0, "t": 4, "b": 22},
        "legend": {"y": 0, "yanchor": "top", "x": 0.5, "xanchor": "center", "itemsizing": "constant"},
    }
    tile = min(150, 1040 / columns)
    return {"data": traces, "layout": layout}, round(rows * tile * (1 + label_height / _TILE_SPACING)) + 28
