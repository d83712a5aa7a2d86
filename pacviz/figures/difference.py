"""Where two samples differ. It is only a picture, so it may pick its columns by looking at them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy.ndimage import gaussian_filter

from pacviz.figures.elements import BLUE, ORANGE, axis, line, trace
from pacviz.figures.paper import as_label
from pacviz.util.arrays import Bytes, Floats
from pacviz.util.text import Json

_MOST_ROWS, _DOTS, _LONGEST_LABEL = 40_000, 400, 14
_PIXELS, _COARSE, _MOST_COLUMNS = 64, 8, 12
_JITTER = 0.3  # How far a row is drawn to either side of its category.
_SCALE = [[0, "rgba(43,140,214,1)"], [0.5, "rgba(135,147,165,0)"], [1, "rgba(230,159,0,1)"]]


def difference_figure(
    real: Floats, generated: Floats, names: Sequence[str], categories: Sequence[Sequence[str]] = ()
) -> Json:
    """Rows in their own units and in random order, drawn on the two columns where they differ most.

    A gap is NaN, and is not drawn. A column with `categories` holds each row's place among them.
    Rows are jittered along a category or a flag, so that they do not hide each other.
    """
    real, generated = (rows[:_MOST_ROWS].astype(float) for rows in (real, generated))
    labels = [
        _labels(np.concatenate([real[:, at], generated[:, at]]), categories[at] if categories else ())
        for at in range(real.shape[1])
    ]
    if len(labels) == 1 and labels[0]:
        return _shares_figure(real[:, 0], generated[:, 0], names[0], labels[0])
    random = np.random.default_rng(0)
    for rows in (real, generated):
        for at in (at for at, own in enumerate(labels) if own):
            rows[:, at] += random.uniform(-_JITTER, _JITTER, len(rows))
    shown = _most_unlike(real, generated)
    real, generated = real[:, shown], generated[:, shown]
    # Quantiles, so that a heavy tail does not squeeze the rest into one pixel.
    ends = np.concatenate([_quantiles(rows, [0.005, 0.995]) for rows in (real, generated)])
    ends = np.nan_to_num(np.where(np.isnan(ends), np.fmin.reduce(ends), ends))
    width = np.where(
        np.ptp(ends, axis=0) > 1e-9 * abs(ends[0]), np.ptp(ends, axis=0), 1 + 1e-6 * abs(ends[0])
    )
    edges = np.linspace(ends.min(axis=0) - 0.1 * width, ends.max(axis=0) + 0.1 * width, _PIXELS + 1).T
    for place, at in enumerate(shown):
        if labels[at]:
            edges[place] = np.linspace(-0.5, len(labels[at]) - 0.5, _PIXELS + 1)
    centres, blur = (edges[:, 1:] + edges[:, :-1]) / 2, max(6 * len(real) ** (-1 / 6), 1)
    # No category's rows are blurred into the next one's.
    blurs = [min(blur, _PIXELS / len(labels[at]) / 8) if labels[at] else blur for at in shown]
    ours, theirs = (
        gaussian_filter(np.histogramdd(_complete(rows), list(edges))[0] / len(rows), blurs)
        for rows in (real, generated)
    )
    axes = [
        {"title": {"text": as_label(names[at]), "standoff": 4}, "zeroline": False}
        | {"range": own[[0, -1]].tolist()}
        | _ticks(labels[at])
        for at, own in zip(shown, edges, strict=True)
    ]
    if len(shown) == 1:
        step = edges[0, 1] - edges[0, 0]
        curves = [line("real", centres, ours / step, BLUE), line("generated", centres, theirs / step, ORANGE)]
        layout = {"xaxis": axes[0], "yaxis": axis("density")}
        return {"data": [curve | {"fill": "tozeroy"} for curve in curves], "layout": layout}
    # What a few rows add to a pixel keeps noise pale.
    few = 4 / len(real) / (2 * np.pi * blurs[0] * blurs[1]) + 0.1 * (ours**2).sum()
    heat = {
        "type": "heatmap",
        "name": "difference",
        "x": centres[0].tolist(),
        "y": centres[1].tolist(),
        "z": ((theirs - ours) / (theirs + ours + few)).T.round(2).tolist(),
        "zmin": -1,
        "zmax": 1,
        "zsmooth": "best",
        "colorscale": _SCALE,
        "showscale": False,
        "hoverinfo": "skip",
    }
    some = _complete(real)[:_DOTS]
    dots = {"x": some[:, 0].tolist(), "y": some[:, 1].tolist(), "hoverinfo": "skip"}
    keys = [
        dots | {"name": "real rows", "marker": {"color": "ink", "size": 2.5, "opacity": 0.55}},
        *(
            {
                "name": name,
                "x": [None],
                "y": [None],
                "marker": {"color": colour, "symbol": "square", "size": 12},
            }
            for name, colour in (("too few generated", BLUE), ("too many", ORANGE))
        ),
    ]
    layout = {"xaxis": axes[0] | {"showgrid": False}, "yaxis": axes[1] | {"showgrid": False}}
    return {"data": [heat, *(key | {"mode": "markers"} for key in keys)], "layout": layout}


def _complete(rows: Floats) -> Floats:
    return np.asarray(rows[~np.isnan(rows).any(axis=1)])


def _quantiles(rows: Floats, shares: Sequence[float]) -> Floats:
    """Of each column without its gaps, or NaN for a column of nothing else."""
    columns = (column[~np.isnan(column)] for column in rows.T)
    return np.column_stack([np.quantile(own if len(own) else [np.nan], shares) for own in columns])


def _labels(values: Floats, categories: Sequence[str]) -> list[str]:
    """The name of each place of a category or a flag, or none for a column of numbers."""
    if categories:
        return [*categories, "other"] if (values == len(categories)).any() else list(categories)
    return ["0", "1"] if np.isin(values[~np.isnan(values)], [0, 1]).all() else []


def _ticks(labels: Sequence[str]) -> Json:
    if not labels:
        return {}
    short = (label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…" for label in labels)
    return {"tickvals": list(range(len(labels))), "ticktext": [*map(as_label, short)], "automargin": True}


def _shares_figure(real: Floats, generated: Floats, name: str, labels: Sequence[str]) -> Json:
    """For one category alone: the share of the rows that has each value."""
    places = np.arange(len(labels))
    bars = [
        trace(which, places, [np.mean(values == place) for place in places])
        | {"type": "bar", "marker": {"color": colour}}
        for which, values, colour in (("real", real, BLUE), ("generated", generated, ORANGE))
    ]
    layout = {"xaxis": axis(as_label(name)) | _ticks(labels), "yaxis": axis("share of the rows")}
    return {"data": bars, "layout": layout}


def _most_unlike(real: Floats, generated: Floats) -> list[int]:
    """The two columns whose shares in a coarse grid differ most, among those that differ most alone."""
    if real.shape[1] <= 2:
        return list(range(real.shape[1]))
    cuts = _quantiles(real, np.linspace(0, 1, _COARSE + 1)[1:-1].tolist()).T
    ours, theirs = (
        np.array(
            [np.searchsorted(own, column).astype(np.uint8) for own, column in zip(cuts, rows.T, strict=True)]
        )
        for rows in (real, generated)
    )

    def unlike(first: int, second: int) -> float:
        def shares(cells: Bytes) -> Floats:
            counts = np.bincount(_COARSE * cells[first] + cells[second], minlength=_COARSE**2)
            return np.asarray(counts / cells.shape[1])

        return float(np.abs(shares(ours) - shares(theirs)).sum())

    likely = sorted(range(len(cuts)), key=lambda at: -unlike(at, at))[:_MOST_COLUMNS]
    return list(max(combinations(sorted(likely), 2), key=lambda pair: unlike(*pair)))
