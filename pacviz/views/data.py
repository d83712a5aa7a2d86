"""What training would see of a user's data, for `pacviz data` and the Data page: words, tables, a figure.

The *fit rows* are the real rows set aside for training and other choices.
"""

from collections.abc import Sequence

import numpy as np

from pacviz.bounds.result import round_up
from pacviz.data.drawing import Drawing
from pacviz.runs.home.inspection import Inspection
from pacviz.util.arrays import Floats
from pacviz.util.tables import Table
from pacviz.util.text import Json, joined
from pacviz.views.elements import BLUE, PINK, axis, line
from pacviz.views.paper import as_label

_BINS = 40


def rows_sentence(inspection: Inspection, *, with_dropped: bool = True, bold: str = "") -> str:
    """Say how many rows are kept, and how they are split. `bold` is the markup around each count."""
    sizes = joined(f"{bold}{count:,}{bold} {name}" for name, count in inspection.sizes.items())
    if isinstance(inspection.data.source, Drawing):
        return f"A drawing can be sampled without limit. By default a run draws {sizes} points."
    kept = f"{bold}{inspection.data.reference.rows:,} rows{bold} are kept"
    dropped = f" and {inspection.dropped_count:,} dropped" if with_dropped else ""
    return f"{kept}{dropped}. The kept rows split into {sizes} rows."


def domain_sentence(inspection: Inspection) -> str:
    """Say how wide the domain is, and in which units the bounds are."""
    space = inspection.splits.space
    assert space.domain.diameter is not None
    return f"The domain has diameter Δ = {round_up(space.domain.diameter)}. Bounds are in {space.units}."


def preview_table(inspection: Inspection, fit_rows: int) -> Table:
    """Return a table with a row for each column of the data.

    A row gives the column's allowed range, its scaling, and its values in the first few fit rows. `fit_rows`
    is the number of values to show.
    """
    space, first = inspection.splits.space, inspection.fit_rows[:fit_rows]
    numbers: dict[str, Sequence[float]] = {
        "domain from": inspection.domain[:, 0].tolist(),
        "domain to": inspection.domain[:, 1].tolist(),
    }
    if space.scaling:
        numbers |= {"centred on": space.scaling.centre, "divided by": space.scaling.spread}
    numbers |= {f"fit row {number}": row for number, row in enumerate(first.tolist(), 1)}
    return Table(["column", *numbers], list(zip(space.columns, *numbers.values(), strict=True)))


def domain_figure(rows: Floats, domain: Floats, names: Sequence[str], square: bool = False) -> Json:
    """Plot the fit rows inside the outline of the domain, or a histogram if there is one column.

    `domain` holds the low and the high end of each column. `square` gives both axes the same scale.
    """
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
