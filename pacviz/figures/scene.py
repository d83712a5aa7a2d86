"""The pictures of a model: its samples over the data, its reconstructions, its latent space, its critic.

A scene is a Plotly figure that is sent once. Each frame then patches the traces that move, by name.
"""

import base64
import html
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.data.domain import Box
from pacviz.data.splits import Space
from pacviz.data.view import View

Json = dict[str, Any]
Array = NDArray[Any]

_DATA, _MODEL = "#8793A5", "#E5397A"
_CRITIC_SCALE = [[0, "rgba(230,159,0,0.5)"], [0.5, "rgba(135,147,165,0)"], [1, "rgba(43,140,214,0.5)"]]
_LINKED = 60
_BINS = 60


def _packed(values: Array) -> Json:
    """Plotly's typed-array form."""
    packed = {"dtype": "f4", "bdata": base64.b64encode(values.astype("<f4").tobytes()).decode()}
    return packed | ({"shape": ",".join(map(str, values.shape))} if values.ndim > 1 else {})


def _xy(points: Array) -> Json:
    return {"x": _packed(points[:, 0]), "y": _packed(points[:, 1])}


def _dots(name: str, colour: Any, size: float, opacity: float, **marker: Any) -> Json:
    style = {"color": colour, "size": size, "opacity": opacity, **marker}
    return {"type": "scattergl", "mode": "markers", "name": name, "marker": style}


def _line(name: str, colour: str, width: float = 1, dash: str = "solid") -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": name,
        "line": {"color": colour, "width": width, "dash": dash},
    }


def _circle(radius: float) -> Array:
    angles = np.linspace(0, 2 * np.pi, 91)
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles)])


class Scenes:
    def __init__(self, space: Space, data: Array) -> None:
        self.space, self.data, self.view = space, data.astype(np.float64), View.of(space)
        self.window = self._placed(np.array([self.view.low, self.view.high]))
        self.flat = self.view.dimension == 1

    def figures(self, arrays: Mapping[str, Array]) -> list[Json]:
        """The scenes that a model with these arrays has; the first is shown first."""
        samples = self._figure(
            [self._cloud("data", _DATA) | self._points(self.data), self._cloud("generated", _MODEL)]
        )
        scenes = {"Samples": samples}
        if "critic" in arrays:
            scenes = {"Samples and critic": self._with_critic(samples), **scenes}
        if "reconstructed" in arrays:
            rows = self.data[: len(arrays["reconstructed"])]
            links = [] if self.flat else [_line("links", "rgba(135,147,165,0.55)") | {"showlegend": False}]
            traces = [
                *links,
                self._cloud("data", _DATA, 5) | self._points(rows),
                self._cloud("reconstructed", _MODEL, 5),
            ]
            scenes["Reconstructions"] = self._figure(traces)
            scenes["Latent space"] = self._latent_figure(rows)
        return [{"name": name, **figure} for name, figure in scenes.items()]

    def patches(self, arrays: Mapping[str, Array]) -> Json:
        """One frame: new data for the traces of these names, and titles for the latent axes."""
        traces, titles = {"generated": self._points(arrays["generated"])}, {}
        if "critic" in arrays:
            traces["critic"] = {"z": _packed(arrays["critic"])}
        if "reconstructed" in arrays:
            traces["reconstructed"] = self._points(arrays["reconstructed"])
            if not self.flat:
                starts, ends = (
                    self._placed(self.data[:_LINKED]),
                    self._placed(arrays["reconstructed"][:_LINKED]),
                )
                traces["links"] = _xy(
                    np.stack([starts, ends, np.full_like(ends, np.nan)], axis=1).reshape(-1, 2)
                )
            mean, std = (arrays[name].astype(np.float64) for name in ("latent_mean", "latent_std"))
            used = np.sort(np.argsort(-mean.var(axis=0))[:2])
            noise = np.random.default_rng(0).standard_normal(mean.shape)
            traces |= {"means μ(x)": _xy(mean[:, used]), "codes z": _xy((mean + std * noise)[:, used])}
            titles["Latent space"] = [f"z{axis + 1}" for axis in used]
        return {"traces": traces, "titles": titles}

    def _placed(self, points: Array) -> Array:
        """The drawn columns, in the data's own units."""
        full = np.zeros((len(points), self.view.dimension))
        full[:, : points.shape[1]] = points
        return self.space.to_own_units(full)[:, :2]

    def _points(self, points: Array) -> Json:
        placed = self._placed(points)
        if not self.flat:
            return _xy(placed)
        counts, edges = np.histogram(placed, _BINS, range=(self.window[0, 0], self.window[1, 0]))
        return _xy(np.column_stack([(edges[1:] + edges[:-1]) / 2, counts / len(placed)]))

    def _cloud(self, name: str, colour: str, size: float = 3.5) -> Json:
        if self.flat:
            return _line(name, colour, 2) | {"fill": "tozeroy"}
        return _dots(name, colour, size, 0.45 if name == "data" and size < 5 else 0.85)

    def _figure(self, traces: list[Json]) -> Json:
        titles = [html.escape(name, quote=False) for name in self.space.columns[:2]]
        if self.view.dimension > 2:
            titles[0] += f" (2 of {self.view.dimension} columns shown)"
        x: Json = {"title": {"text": titles[0]}, "range": self.window[:, 0].tolist()}
        if self.flat:
            return {"data": traces, "layout": {"xaxis": x, "yaxis": {"title": {"text": "share of points"}}}}
        y: Json = {"title": {"text": titles[1]}, "range": self.window[:, 1].tolist()}
        if self.space.scaling is None:
            y["scaleanchor"] = "x"
            x["constrain"] = y["constrain"] = "domain"
        outline = (
            _line("domain", _DATA, dash="dot") | {"showlegend": False} | _xy(self._placed(self._outline()))
        )
        return {"data": [*traces, outline], "layout": {"xaxis": x, "yaxis": y}}

    def _outline(self) -> Array:
        domain = self.space.domain
        if not isinstance(domain, Box):
            return _circle(domain.radius)
        (left, bottom), (right, top) = domain.low[:2], domain.high[:2]
        return np.array([(left, bottom), (right, bottom), (right, top), (left, top), (left, bottom)])

    def _with_critic(self, samples: Json) -> Json:
        (rows, columns, _), (low, high) = self.view.grid().shape, self.window
        heat = {
            "type": "heatmap",
            "name": "critic",
            "x": np.linspace(low[0], high[0], columns).tolist(),
            "y": [-0.02, 0] if self.flat else np.linspace(low[1], high[1], rows).tolist(),
            "zmid": 0,
            "zsmooth": "best",
            "colorscale": _CRITIC_SCALE,
            "colorbar": {
                "title": {"text": "← fake · critic · real →", "side": "right"},
                "thickness": 8,
                "outlinewidth": 0,
                "showticklabels": False,
                "xpad": 4,
                "x": 1,
            },
        }
        return {**samples, "data": [heat, *samples["data"]]}

    def _latent_figure(self, rows: Array) -> Json:
        by_position = {"colorscale": [[0, "#2B8CD6"], [0.5, "#8793A5"], [1, "#E69F00"]]}
        rings = np.concatenate([_circle(1), [[np.nan, np.nan]], _circle(2)])
        axis = {"range": [-3.2, 3.2]}
        return {
            "data": [
                _dots("codes z", _packed(rows[:, 0]), 5, 0.5, symbol="circle-open", **by_position),
                _dots("means μ(x)", _packed(rows[:, 0]), 6, 0.9, **by_position),
                _line("prior, at 1 and 2 σ", _DATA, dash="dot") | _xy(rings),
            ],
            "layout": {"xaxis": axis, "yaxis": axis | {"scaleanchor": "x"}},
        }
