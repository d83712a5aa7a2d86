"""The pictures of a model: its samples over the data, its reconstructions, its latent space, its critic.

A scene is a Plotly figure that is sent once. Each frame then patches the traces that move, by name.

A *frame* is a run's measurements at one step of training.
"""

import base64
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.bounds.terms import TERMS
from pacviz.data.domain import Ball, Box
from pacviz.data.plane import CELLS_A_SIDE, Plane
from pacviz.models.plan import Plan
from pacviz.util.text import Json
from pacviz.views.elements import BLUE, GREY, ORANGE, PINK
from pacviz.views.panel.about import ABOUT, ABOUT_ONE_COLUMN
from pacviz.views.panel.clouds import CLOUDS, PRICES, PRIOR, Clouds
from pacviz.views.panel.lens import Lens
from pacviz.views.panel.lines import MATCHED, all_pairs, circle, ellipses, matched, segments
from pacviz.views.paper import as_label

Array = NDArray[Any]

_CRITIC_SCALE = [[0, "rgba(230,159,0,0.5)"], [0.5, "rgba(135,147,165,0)"], [1, "rgba(43,140,214,0.5)"]]
_LOSS, _KL = TERMS["empirical"].colour, TERMS["kl"].colour
_LINKED = 100
_BINS = 60
_WIDER = 1.25
# The trace that draws each of a frame's arrays of points. Its name stands in the legend.
_TRACE_OF = {
    "generated": "generated",
    "other_draws": "other drawn generators",
    "prior": "the prior's generator",
    "reconstructed": "reconstructed",
}


def _packed(values: Array) -> Json:
    """Encode an array as a Plotly typed array of float32."""
    packed = {"dtype": "f4", "bdata": base64.b64encode(values.astype("<f4").tobytes()).decode()}
    return packed | ({"shape": ",".join(map(str, values.shape))} if values.ndim > 1 else {})


def _xy(points: Array) -> Json:
    return {"x": _packed(points[:, 0]), "y": _packed(points[:, 1])}


def _dots(name: str, colour: Any, size: float, opacity: float, **marker: Any) -> Json:
    style = {"color": colour, "size": size, "opacity": opacity, **marker}
    return {"type": "scattergl", "mode": "markers", "name": name, "marker": style}


def _tinted(colour: str, opacity: float) -> str:
    """Return a colour such as #2b8cd6 with this opacity."""
    return "rgba({},{},{},{})".format(*bytes.fromhex(colour[1:]), opacity)


def _line(name: str, colour: str, width: float = 1, dash: str = "solid") -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "line": {"color": colour, "width": width, "dash": dash},
    }


def filled_in(figures: list[Json], patches: Json) -> dict[str, Json]:
    """Return the figures by name, with one frame's patches applied as the panel applies them."""
    stills = {}
    for figure in figures:
        data = [trace | patches["traces"].get(trace["name"], {}) for trace in figure["data"]]
        layout = dict(figure["layout"])
        for side, title in zip(("xaxis", "yaxis"), patches["titles"].get(figure["name"], ()), strict=False):
            layout[side] = layout[side] | {"title": {"text": title}}
        stills[figure["name"]] = figure | {"data": data, "layout": layout}
    return stills


class Scenes:
    """The scenes of a model that generates points rather than images.

    By default the points are projected on `plan.plane`, a plane that was fixed before training. Pass
    `columns` to plot two columns of the data instead. Heat maps are then left out, because they were computed
    only on the default plane.
    """

    def __init__(self, plan: Plan, data: Array, columns: tuple[int, ...] | None = None) -> None:
        self.space, self.data, self.has_heat = plan.space, data.astype(np.float64), columns is None
        self.plane = plan.plane if columns is None else Plane.of(plan.space.domain, self.data, columns)
        self.window = self._in_own_units(self.plane.window)
        self.flat = len(self.plane.axes) == 1

    def figures(self, arrays: Mapping[str, Array]) -> list[Json]:
        """Return the figure of each scene that can be drawn from a frame's `arrays`.

        The panel shows the first scene when it opens. It makes a tab for each scene, except for scenes marked
        `extra`.
        """
        data, generated = self._cloud("data", "ink") | self._points(self.data), self._cloud("generated", PINK)
        others = [self._cloud(_TRACE_OF["other_draws"], PINK, opacity=0.3)] if "other_draws" in arrays else []
        samples = self._figure([data, *others, generated])
        scenes = {"Posterior": self._posterior_figure(data, generated)} if "centre_means" in arrays else {}
        scenes["Samples"] = samples
        if "critic" in arrays and self.has_heat:
            heat = self._heat("critic", arrays["critic"], self.window, "← fake · critic · real →")
            scenes["Samples and critic"] = samples | {"data": [heat | {"zsmooth": "best"}, *samples["data"]]}
        if "cells" in arrays and self.has_heat:
            scenes["Partition"] = self._partition(arrays["cells"])
        if "reconstructed" in arrays:
            rows = self.data[: len(arrays["reconstructed"])]
            links = [] if self.flat else [_line("links", _LOSS) | {"showlegend": False}]
            seen = self._cloud("data", "ink", 5) | self._points(rows)
            scenes["Reconstructions"] = self._figure([*links, seen, self._cloud("reconstructed", PINK, 5)])
        if "latent_mean" in arrays:
            scenes["Latent space"] = self._latent_figure(*arrays["latent_mean"].shape)

        extras = {}
        if "prior" in arrays:
            extras["Prior"] = [data, self._cloud(_TRACE_OF["prior"], _KL), generated]
        if not self.flat:
            extras["Matching"] = [data, _line("matching", _LOSS, 1.5), generated]
        if "reconstructed" in arrays and not self.flat:
            extras |= self._comparisons()
        if (ends := self._diameter()) is not None:
            extras["Diameter"] = [data, generated, _line("diameter Δ", "ink", 3) | _xy(ends)]
        scenes |= {name: self._figure(traces) | {"extra": True} for name, traces in extras.items()}
        abouts = ABOUT | (ABOUT_ONE_COLUMN if self.flat else {})
        return [{"name": name, "about": abouts[name], **figure} for name, figure in scenes.items()]

    def patches(self, arrays: Mapping[str, Array]) -> Json:
        """Return what changes in the scenes from one frame to the next.

        The result holds this frame's data for each changing trace, by trace name, the axis titles of the
        latent-space scene, and the lens over a mixture's cloud.
        """
        traces = {trace: self._points(arrays[name]) for name, trace in _TRACE_OF.items() if name in arrays}
        titles, lens = {}, None
        traces |= {name: {"z": _packed(arrays[name])} for name in ("critic", "cells") if name in arrays}
        if not self.flat:
            traces["matching"] = self._segments(*matched(self.data, arrays["generated"]))
        if "reconstructed" in arrays and not self.flat:
            traces["links"] = self._segments(self.data[:_LINKED], arrays["reconstructed"][:_LINKED])
        if "centre_means" in arrays:
            posterior = Clouds(arrays, self.plane, self._in_own_units)
            (middles, prices), outlines = posterior.prices(self._wide_window), posterior.centres()
            traces |= {PRIOR: _xy(posterior.prior()), CLOUDS: _xy(outlines.reshape(-1, 2))}
            traces[PRICES] = _xy(middles) | {"text": prices}
            if not self.flat:
                lens = self._lens.over(middles, outlines, self.placed(arrays["generated"]))
        if "latent_mean" in arrays:
            mean, std = (arrays[name].astype(np.float64) for name in ("latent_mean", "latent_std"))
            used = np.sort(np.argsort(-mean.var(axis=0))[:2])
            noise = np.random.default_rng(0).standard_normal(mean.shape)[:, used]
            mean, std, names = mean[:, used], std[:, used], [f"z{axis + 1}" for axis in used]
            if len(used) == 1:  # The second axis shows where each row lies, which has no spread.
                mean = np.column_stack([mean, self.placed(self.data[: len(mean)])[:, 0]])
                std, names = np.pad(std, ((0, 0), (0, 1))), [*names, self._titles[0]]
            traces |= {"means μ(x)": _xy(mean), "codes z": _xy(mean + std * noise)}
            traces["posteriors, at 1 σ"] = _xy(ellipses(mean, std))
            titles["Latent space"] = names
        return {"traces": traces, "titles": titles, "lens": lens}

    def stills(self, arrays: Mapping[str, Array]) -> dict[str, Json]:
        """Return the scenes by name, with one frame's data filled in."""
        return filled_in(self.figures(arrays), self.patches(arrays))

    def _posterior_figure(self, data: Json, generated: Json) -> Json:
        """Return the scene of a mixture: each centre's cloud and price, over the data and the samples."""
        prior, clouds = _line(PRIOR, _KL, 1.5, dash="dash"), _line(CLOUDS, _KL, 4 if self.flat else 1.5)
        if not self.flat:
            prior |= {"fill": "toself", "fillcolor": _tinted(_KL, 0.06)}
            clouds |= {"fill": "toself", "fillcolor": _tinted(_KL, 0.16)}
            generated = self._cloud("generated", PINK, 3, 0.8)
        prices = _dots(PRICES, _KL, 3, 1) | {"type": "scatter", "mode": "markers+text"}
        prices |= {"textposition": "top center", "textfont": {"color": "ink", "size": 12}}
        traces = [data, generated, prior, clouds, prices]
        layout = self._figure(traces)["layout"]
        for axis, ends in zip(layout.values(), self._wide_window.T, strict=False):
            axis["range"] = ends.tolist()
        return {"data": traces, "layout": layout, "hasLens": True}

    @property
    def _wide_window(self) -> Array:
        """The corners of a picture with room around the domain, beyond which a mixture's prior reaches."""
        middle = self.window.mean(axis=0)
        return np.asarray(middle + _WIDER * (self.window - middle))

    @cached_property
    def _lens(self) -> Lens:
        return Lens(self.placed(self.data), self._wide_window)

    def _comparisons(self) -> dict[str, list[Json]]:
        """Return two scenes that show which rows a proof compares.

        The proof of Theorem 4.3 compares each new row with every training row. The proof of the bound
        `vae-matched` compares each new row with just one. Both scenes take their "new" rows from the stored
        data, as an illustration.
        """
        count, scenes = min(MATCHED, len(self.data) // 2), {}
        seen, new = self.data[:count], self.data[count : 2 * count]
        for name, width, ends in (
            ("All pairs", 0.4, all_pairs(seen, new)),
            ("Partners", 2, matched(new, seen)),
        ):
            scenes[name] = [
                _line(name.lower(), TERMS["average_distance"].colour, width) | self._segments(*ends),
                self._cloud("seen rows", GREY, 4, 0.85) | self._points(seen),
                self._cloud("new rows", BLUE, 4) | self._points(np.unique(ends[0], axis=0)),
            ]
        return scenes

    def placed(self, points: Array) -> Array:
        """Return the coordinates at which the scenes draw these points."""
        return self._in_own_units(self.plane.coordinates(points.astype(np.float64)))

    def _in_own_units(self, coordinates: Array) -> Array:
        """Convert scaled coordinates back to the columns' original units.

        Principal components mix columns, so they stay scaled.
        """
        if self.plane.columns is None:
            return coordinates
        return self.space.to_own_units(coordinates @ np.array(self.plane.axes))[:, self.plane.columns]

    def _points(self, points: Array) -> Json:
        placed = self.placed(points)
        if not self.flat:
            return _xy(placed)
        counts, edges = np.histogram(placed, _BINS, range=(self.window[0, 0], self.window[1, 0]))
        return _xy(np.column_stack([(edges[1:] + edges[:-1]) / 2, counts / len(placed)]))

    def _segments(self, starts: Array, ends: Array) -> Json:
        return _xy(segments(self.placed(starts), self.placed(ends)))

    def _cloud(self, name: str, colour: str, size: float = 3.5, opacity: float | None = None) -> Json:
        if self.flat:
            return _line(name, colour, 2) | {"fill": "tozeroy"}
        return _dots(name, colour, size, opacity or (0.55 if name == "data" else 0.85))

    @property
    def _titles(self) -> list[str]:
        if self.plane.columns is None:
            return ["first principal component", "second component"]
        return [as_label(self.space.columns[column]) for column in self.plane.columns]

    def _figure(self, traces: list[Json]) -> Json:
        titles = self._titles
        x: Json = {"title": {"text": titles[0]}, "range": self.window[:, 0].tolist()}
        if self.flat:
            return {"data": traces, "layout": {"xaxis": x, "yaxis": {"title": {"text": "share of points"}}}}
        y: Json = {"title": {"text": titles[1]}, "range": self.window[:, 1].tolist()}
        if self.space.scaling is None:
            y["scaleanchor"] = "x"
            x["constrain"] = y["constrain"] = "domain"
        return {"data": [*traces, *self._outline()], "layout": {"xaxis": x, "yaxis": y}}

    def _outline(self) -> list[Json]:
        """Draw the domain's edge, if the picture's axes are columns of the data."""
        domain, (left, bottom), (right, top) = self.space.domain, self.plane.low, self.plane.high
        if self.plane.columns is None or not isinstance(domain, Ball | Box):
            return []
        corners = np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])
        edge = circle(domain.radius) if isinstance(domain, Ball) else corners
        return [_line("domain", GREY, dash="dot") | _xy(self._in_own_units(edge))]

    def _diameter(self) -> Array | None:
        """Return the plot coordinates of two points of the domain that are as far apart as possible."""
        domain = self.space.domain
        if self.flat or not isinstance(domain, Ball | Box):
            return None
        if isinstance(domain, Box):
            return self.placed(np.array([domain.low, domain.high]))
        return self.placed(np.outer([-domain.radius, domain.radius], self.plane.axes[0]))

    def _heat(self, name: str, values: Array, centres: Array, legend: str) -> Json:
        """Return a heat map of `values`. `centres` holds the centres of its first and its last cell."""
        (rows, columns), (low, high) = values.shape, centres
        return {
            "type": "heatmap",
            "name": name,
            "x": np.linspace(low[0], high[0], columns).tolist(),
            "y": [-0.02, 0] if self.flat else np.linspace(low[1], high[1], rows).tolist(),
            "zmid": 0,
            "colorscale": _CRITIC_SCALE,
            "colorbar": {
                "title": {"text": legend, "side": "right"},
                "thickness": 8,
                "outlinewidth": 0,
                "showticklabels": False,
                "xpad": 4,
                "x": 1,
            },
        }

    def _partition(self, cells: Array) -> Json:
        """Draw the grid of cells into which Theorem 3.5 (ii) divides the domain.

        A cell's colour shows whether the generator puts too many samples in the cell or too few, compared
        with the data.
        """
        corners = self._in_own_units(np.array([self.plane.low, self.plane.high]))
        edges = np.linspace(corners[0], corners[1], CELLS_A_SIDE + 1)
        heat = self._heat(
            "cells", cells, (edges[[0, -2]] + edges[[1, -1]]) / 2, "← too many · samples · too few →"
        )
        heat["colorscale"] = [[0, ORANGE], [0.5, "rgba(135,147,165,0.22)"], [1, BLUE]]
        generated = self._cloud("generated", PINK, 2)
        return self._figure([heat | {"xgap": 1, "ygap": 1}, generated])

    def _latent_figure(self, count: int, latent: int) -> Json:
        """Plot the codes of the first `count` rows. Codes of one number are plotted against their rows."""
        rows, by_position = self.data[:count], {"colorscale": [[0, BLUE], [0.5, GREY], [1, ORANGE]]}
        across: Json = {"range": [-3.2, 3.2], "constrain": "domain"}
        up, rings = across | {"scaleanchor": "x"}, np.concatenate([circle(1), circle(2)])
        if latent == 1:
            up, ends = {"range": self._wide_window[:, 0].tolist()}, self.window[:, 0]
            rings = segments(*(np.array([[z, end] for z in (-2, -1, 1, 2)], float) for end in ends))
        return {
            "ownAxes": True,
            "data": [
                _dots("codes z", _packed(rows[:, 0]), 5, 0.5, symbol="circle-open", **by_position),
                _dots("means μ(x)", _packed(rows[:, 0]), 6, 0.9, **by_position),
                _line("posteriors, at 1 σ", _KL),
                _line("prior, at 1 and 2 σ", "ink", 1.5, dash="dot") | _xy(rings),
            ],
            "layout": {"xaxis": across, "yaxis": up},
        }
