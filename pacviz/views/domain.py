"""Fit rows in their own units, with the domain around them."""

from collections.abc import Sequence

import numpy as np

from pacviz.util.arrays import Floats
from pacviz.util.text import Json
from pacviz.views.elements import BLUE, PINK, axis, line
from pacviz.views.paper import as_label

_BINS = 40


def domain_figure(rows: Floats, domain: Floats, names: Sequence[str], square: bool = False) -> Json:
    """`rows` has two columns, or one for a histogram. `domain` has the two ends of each."""
    titles = [as_label(name) for name in names]
    left, right = domain[0]
    traces: list[Json] = []
    if len(names) == 1:
        counts, edges = np.histogram(rows, _BINS)
        x = (edges[1:] + edges[:-1]) / 2
        traces.append({"type": "bar", "name": "fit rows", "x": x, "y": counts, "marker": {"color": BLUE}})
        bottom, top = 0, 1.05 * counts.max()
        titles.append("rows")
    else:
        bottom, top = domain[1]
        outside = ((rows < domain[:, 0]) | (rows > domain[:, 1])).any(axis=1)
        size = 6 if len(rows) < 500 else 3.5
        for name, part, marker in (
            ("fit rows", rows[~outside], {"color": BLUE, "size": size, "opacity": 0.65}),
            ("clipped", rows[outside], {"color": PINK, "size": size + 2, "symbol": "x"}),
        ):
            dots = {"type": "scattergl", "mode": "markers", "name": name, "marker": marker}
            traces += [dots | {"x": part[:, 0], "y": part[:, 1]}] if len(part) else []
    outline = [left, right, right, left, left], [bottom, bottom, top, top, bottom]
    traces.append(line("domain", *outline, "ink", "dot", width=1.5))
    x_axis, y_axis = (axis(title, zeroline=False) for title in titles)
    # A new domain or other columns reset the zoom.
    layout = {"xaxis": x_axis, "yaxis": y_axis, "uirevision": str((titles, domain.tolist()))}
    if square:
        x_axis["constrain"] = y_axis["constrain"] = "domain"
        y_axis["scaleanchor"] = "x"
    return {"data": traces, "layout": layout}
