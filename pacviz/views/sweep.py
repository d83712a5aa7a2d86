"""A sweep's charts: each term against the swept settings, and the samples of each run."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.runs.sweeps.results import Results
from pacviz.runs.thumbnail import SIDE
from pacviz.util.text import Json
from pacviz.views import captions
from pacviz.views.elements import GREY, PINK, axis, line, mark_of, trace
from pacviz.views.paper import captioned
from pacviz.views.term_bars import stacks

_MOST_POINTS = 30_000
_MOST_DECADES = 5  # On the log axis. With more, one tiny term would flatten the others.
_TILE_SPACING = 1.06 * SIDE
_LABEL_LINE = 0.17 * SIDE
_FRAME = {"color": GREY, "width": 0.5}


def _by_setting(results: Results, bound_id: str) -> tuple[str, dict[str, list[Result]]]:
    """Group a sweep's results for a chart. Return the title of the x axis, and {tick label: results}.

    Runs that differ only in their seed share a tick, unless the seed is the only swept setting. A run with no
    result for this bound is left out.
    """
    titles = [results.design.title(name) for name in results.design.swept if name != "seed"]
    groups: dict[str, list[Result]] = defaultdict(list)
    for cell in results.cells:
        tick = results.label(cell, with_seed=not titles).replace(", ", "<br>") or "one run"
        tick = tick.partition(" = ")[2] if len(titles) == 1 else tick
        groups[tick] += [cell.bounds[bound_id]] if bound_id in cell.bounds else []
    return " and ".join(titles) or "run", groups


def _mean(values: Sequence[float | None]) -> float:
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else math.nan


def _term_means(groups: Mapping[str, list[Result]]) -> dict[str, list[float]]:
    means = {name: [_mean([r.terms.get(name) for r in group]) for group in groups.values()] for name in TERMS}
    return {name: values for name, values in means.items() if not np.isnan(values).all()}


def _over_seeds(groups: Mapping[str, list[Result]], read: str, name: str, symbol: str) -> Json:
    """Return a trace with each group's mean and an error bar from its minimum to its maximum.

    `read` names the attribute of a `Result` that is plotted.
    """
    values = [
        np.array([getattr(result, read) for result in group] or [None], float) for group in groups.values()
    ]
    mean, low, high = (np.array([reduce(each) for each in values]) for reduce in (np.mean, np.min, np.max))
    spread = {
        "array": high - mean,
        "arrayminus": mean - low,
        "color": "ink",
        "visible": bool((high > low).any()),
    }
    marker = {"symbol": symbol, "color": "ink", "size": 9}
    return trace(name, list(groups), mean) | {"mode": "markers", "marker": marker, "error_y": spread}


def _figure(
    bound_id: str, title: str, groups: Mapping[str, list[Result]], traces: list[Json], y: Json, joined: bool
) -> Json:
    """Add the total and the value on test rows to the terms' `traces`, and lay the figure out."""
    marks = [
        _over_seeds(groups, "total", "total", "circle"),
        _over_seeds(groups, "true_risk", THEOREMS[bound_id].quantity.on_test_rows, "diamond-open"),
    ]
    if joined:
        marks[0] |= {"mode": "lines+markers", "line": {"color": "ink", "width": 2.5}}
        marks[1] |= {"mode": "lines+markers", "line": {"color": "ink", "width": 1.5, "dash": "dot"}}
    legend = {
        "traceorder": "reversed",
        "orientation": "v",
        "x": 1.01,
        "y": 1,
        "yanchor": "top",
        "font": {"size": 12},
    }
    ticks = {"type": "category", "categoryarray": list(groups), "range": [-0.5, len(groups) - 0.5]}
    layout = {"barmode": "relative", "xaxis": axis(title, showgrid=False) | ticks, "yaxis": y}
    return {"data": [*traces, *marks], "layout": layout | {"legend": legend}}


def stacked_terms(results: Results, bound_id: str) -> Json:
    """Draw a bar for each combination of the swept settings, split into the bound's terms."""
    title, groups = _by_setting(results, bound_id)
    means = _term_means(groups)
    terms = {tick: {name: values[at] for name, values in means.items()} for at, tick in enumerate(groups)}
    y = axis("the bound, by its terms", rangemode="tozero")
    figure = _figure(bound_id, title, groups, stacks(terms, upright=True), y, joined=False)
    found = [result for group in groups.values() for result in group]
    ceilings = [_mean([result.ceiling for result in group]) for group in groups.values()]
    if any(result.vacuous and result.ceiling for result in found):
        figure["data"].append(line("ceiling", list(groups), ceilings, "ink", "dash", width=1.5, shape="hvh"))
    return _captioned(figure, results, bound_id)


def _captioned(figure: Json, results: Results, bound_id: str) -> Json:
    means = ""
    if "seed" in results.design.swept and len(results.design.swept) > 1:
        means = "Values are means over the seeds, and the whiskers span them."
    title = f"The terms of {THEOREMS[bound_id].name} over a sweep"
    return captioned(figure, [title, *captions.of_sweep(results, bound_id), means], 380)


def each_term(results: Results, bound_id: str) -> Json:
    """Plot each term on a log axis, where small terms are visible too. A negative value leaves a gap."""
    title, groups = _by_setting(results, bound_id)
    # Lines join the points only if one setting is swept. Otherwise neighbours on the axis are unrelated.
    joined = len(set(results.design.swept) - {"seed"}) == 1
    lines = []
    for name, means in _term_means(groups).items():
        positive = [mean if mean > 0 else math.nan for mean in means]
        term = line(TERMS[name].label, list(groups), positive, TERMS[name].colour, width=1.5)
        lines.append(term | {"mode": "lines+markers" if joined else "markers", "marker": mark_of(name)})
    figure = _figure(
        bound_id,
        title,
        groups,
        lines,
        axis("each term, on a log scale", type="log", dtick=1, tickformat="~g"),
        joined,
    )
    if shown := [math.log10(value) for each in figure["data"] for value in each["y"] if value > 0]:
        low, high = max(min(shown), max(shown) - _MOST_DECADES), max(shown)
        figure["layout"]["yaxis"]["range"] = [low - 0.2, high + 0.2]
    return _captioned(figure, results, bound_id)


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
