"""The lessons' charts. Lines differ by dash and markers by shape, so that colour is never needed."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, standing, total_text
from pacviz.bounds.terms import TERMS
from pacviz.calculator.case import Case
from pacviz.course.blocks import Chart
from pacviz.util.text import Json
from pacviz.views.calculator import term_bars
from pacviz.views.elements import GREY, trace

EMPIRICAL = TERMS["empirical"].colour
HIGHLIGHT = "rgba(108,99,224,0.13)"
LOG = {"type": "log", "dtick": 1, "exponentformat": "power"}


def bars(name: str, x: ArrayLike, y: ArrayLike, width: float, colour: str, hatched: bool = False) -> Json:
    """Return a trace of upright bars."""
    marker = {"color": colour, "pattern": {"shape": "/" if hatched else "", "fillmode": "overlay"}}
    return trace(name, x, y) | {"type": "bar", "width": width, "marker": marker}


def vertical_line(x: float, text: str) -> Json:
    """Return the layout for a labelled line from the bottom of a chart to its top."""
    style = {"color": GREY, "dash": "dash", "width": 2}
    label = {"x": x, "y": 1, "yref": "paper", "yanchor": "top", "xanchor": "left", "showarrow": False}
    return {
        "shapes": [{"type": "line", "x0": x, "x1": x, "y0": 0, "y1": 1, "yref": "paper", "line": style}],
        "annotations": [label | {"text": text}],
    }


def plot(traces: list[Json], xaxis: Json, yaxis: Json, **layout: Any) -> Json:
    """Return a figure whose axes cannot be zoomed, so that a finger on the chart still scrolls the page."""
    fixed = {"fixedrange": True, "automargin": True}
    frame = {
        "xaxis": xaxis | fixed,
        "yaxis": yaxis | fixed,
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "margin": {"l": 45, "r": 10, "t": 30, "b": 40},
    }
    return {"data": traces, "layout": frame | layout}


def scene(figure: Json, alt: str, height: int, **axes: Any) -> Chart:
    """Wrap a lab page's scatter plot as a lesson's `Chart`. Axis titles appear only in a saved file."""
    paper = {name: {"title": figure["layout"][name].get("title")} for name in ("xaxis", "yaxis")}
    xaxis, yaxis = (figure["layout"][name] | {"title": None, **axes} for name in ("xaxis", "yaxis"))
    margin = {"l": 25, "r": 5, "t": 30, "b": 20}
    return Chart(plot(figure["data"], xaxis, yaxis, margin=margin) | {"paper": paper}, alt, height)


def terms(bound: Case | Result, reach: Sequence[Case | Result] = ()) -> Chart:
    """Draw a bound's terms as bars.

    `reach` lists the bounds at a slider's other positions. The axis is long enough for all of them, so it
    stays still while the slider moves.
    """
    figure = term_bars(bound, reach)
    listed = ", ".join(f"{TERMS[name].label} {term:.4g}" for name, term in bound.terms.items())
    result = bound.result() if isinstance(bound, Case) else bound
    total = f"Total {total_text(result)}: {standing(result)}."
    return Chart(figure, f"The terms of {THEOREMS[result.id].name}: {listed}. {total}", 200)
