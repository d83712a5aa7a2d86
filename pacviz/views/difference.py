"""The figure of where a model's rows differ from the real ones: in one or two columns, or as pictures."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter

from pacviz.distances.comparing.contrast import JITTER, Contrast, jittered, quantiles
from pacviz.distances.comparing.examples import PICTURES, Examples
from pacviz.util.arrays import Floats
from pacviz.util.image_sheets import data_uri
from pacviz.util.text import Json
from pacviz.views.elements import BLUE, ORANGE, axis, line, trace
from pacviz.views.paper import as_label

_DOTS, _LONGEST_LABEL, _PIXELS = 400, 14, 64
_PICTURES_ACROSS, _BACKGROUND = 5, 150
_SCALE = [[0, "rgba(43,140,214,1)"], [0.5, "rgba(135,147,165,0)"], [1, "rgba(230,159,0,1)"]]


def difference_figure(contrast: Contrast) -> Json:
    """Draw where a model generates too few rows and where too many, compared with the real rows.

    In a plot of two columns, each category of a categorical column gets a band with jittered dots.
    """
    real, generated, names, labels = contrast.real, contrast.generated, contrast.names, contrast.labels
    if len(labels) == 1 and labels[0]:
        return _shares_figure(real[:, 0], generated[:, 0], names[0], labels[0])
    edges = [
        np.arange(len(own) + 1) - 0.5 if own else _pixel_edges(real[:, [at]], generated[:, [at]])
        for at, own in enumerate(labels)
    ]
    blurs = [0 if own else max(6 * len(real) ** (-1 / 6), 1) for own in labels]
    ours, theirs = (
        gaussian_filter(np.histogramdd(_complete(rows), edges)[0] / len(rows), blurs)
        for rows in (real, generated)
    )
    axes = [
        {"title": {"text": as_label(name), "standoff": 4}, "zeroline": False}
        | {"range": own[[0, -1]].tolist()}
        | _ticks(ticks)
        for name, own, ticks in zip(names, edges, labels, strict=True)
    ]
    if len(names) == 1:
        step = edges[0][1] - edges[0][0]
        centres = edges[0][:-1] + step / 2
        curves = [line("real", centres, ours / step, BLUE), line("generated", centres, theirs / step, ORANGE)]
        layout = {"xaxis": axes[0], "yaxis": axis("density")}
        return {"data": [curve | {"fill": "tozeroy"} for curve in curves], "layout": layout}
    # The denominator is padded by the weight of a few rows, so that mere noise stays pale.
    reach = np.prod([max(np.sqrt(2 * np.pi) * blur, 1) for blur in blurs])
    excess = (theirs - ours) / (theirs + ours + 4 / len(real) / reach + 0.1 * (ours**2).sum())
    for at in (at for at, own in enumerate(labels) if own):
        excess = _as_bands(excess, at)
    x, y = (
        np.linspace(own[0], own[-1], 2 * size + 1)[1::2]
        for own, size in zip(edges, excess.shape, strict=True)
    )
    heat = {
        "type": "heatmap",
        "name": "difference",
        "x": x.tolist(),
        "y": y.tolist(),
        "z": excess.T.round(2).tolist(),
        "zmin": -1,
        "zmax": 1,
        "zsmooth": "best",
        "colorscale": _SCALE,
        "showscale": False,
        "hoverinfo": "skip",
    }
    some = _complete(jittered(real, labels))[:_DOTS]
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


def gallery_figure(examples: Examples) -> Json:
    """Show real pictures of the kind that a model lacks, above its own pictures of the kind in excess."""
    height, width, channels = examples.missing.shape[1:]
    gap, rows = max(height // 14, 1), -(-PICTURES // _PICTURES_ACROSS)
    step, half = height + gap, rows * (height + gap) + 2 * gap
    sheet = np.full(
        (2 * half - 3 * gap, _PICTURES_ACROSS * (width + gap) - gap, channels), _BACKGROUND, np.uint8
    )
    for top, pictures in ((0, examples.missing), (half, examples.excess)):
        for index, picture in enumerate(pictures):
            row, column = divmod(index, _PICTURES_ACROSS)
            sheet[top + row * step :, column * (width + gap) :][:height, :width] = picture
    labels = ["real,<br>missing", "generated,<br>in excess"] if examples.by_witness else ["real", "generated"]
    plain = {
        "showgrid": False,
        "zeroline": False,
        "showline": False,
        "ticks": "",
        "fixedrange": True,
        "constrain": "domain",
    }
    ticks = {
        "tickvals": [rows * step / 2, half + rows * step / 2],
        "ticktext": labels,
        "ticklabelstandoff": 4,
    }
    source = data_uri(sheet if channels > 1 else sheet[..., 0])
    return {
        "data": [{"type": "image", "name": "pictures", "source": source, "hoverinfo": "skip"}],
        "layout": {"xaxis": plain | {"showticklabels": False}, "yaxis": plain | ticks},
    }


def _pixel_edges(real: Floats, generated: Floats) -> Floats:
    """Return the edges of the heat map's pixels along one column of the data.

    The range is based on the 0.5% and 99.5% quantiles, so that a few outliers do not squeeze the other points
    into one pixel.
    """
    ends = np.concatenate([quantiles(rows, [0.005, 0.995]) for rows in (real, generated)])
    low, high = np.nan_to_num([np.fmin.reduce(ends, axis=None), np.fmax.reduce(ends, axis=None)])
    width = high - low if high - low > 1e-9 * abs(low) else 1 + 1e-6 * abs(low)
    return np.linspace(low - 0.1 * width, high + 0.1 * width, _PIXELS + 1)


def _as_bands(values: Floats, along: int) -> Floats:
    """Stretch a heat map along its categorical axis `along`, so that each category is several pixels wide.

    The outermost pixels of each category are set to zero, which leaves a gap between categories.
    """
    count = values.shape[along]
    pixels = max(_PIXELS // count, 1)
    offsets = (np.arange(pixels) + 0.5) / pixels - 0.5
    is_inside = np.tile(abs(offsets) < JITTER + 0.12, count)
    return np.asarray(values.repeat(pixels, along) * np.expand_dims(is_inside, 1 - along))


def _complete(rows: Floats) -> Floats:
    return np.asarray(rows[~np.isnan(rows).any(axis=1)])


def _ticks(labels: Sequence[str]) -> Json:
    if not labels:
        return {}
    short = (label if len(label) <= _LONGEST_LABEL else f"{label[: _LONGEST_LABEL - 1]}…" for label in labels)
    return {"tickvals": list(range(len(labels))), "ticktext": [*map(as_label, short)], "automargin": True}


def _shares_figure(real: Floats, generated: Floats, name: str, labels: Sequence[str]) -> Json:
    """Draw a bar chart of one categorical column.

    Each category gets two bars: its share of the real rows, and its share of the generated rows.
    """
    places = np.arange(len(labels))
    bars = [
        trace(which, places, [np.mean(values == place) for place in places])
        | {"type": "bar", "marker": {"color": colour}}
        for which, values, colour in (("real", real, BLUE), ("generated", generated, ORANGE))
    ]
    layout = {"xaxis": axis(as_label(name)) | _ticks(labels), "yaxis": axis("share of the rows")}
    return {"data": bars, "layout": layout}
