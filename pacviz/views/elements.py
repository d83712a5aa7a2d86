"""The colours, lines, marks and axes that charts are made of. The terms' colours are in `TERMS`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pacviz.bounds.terms import TERMS
from pacviz.util.text import Json

GREY, PINK = "#8793A5", "#E5397A"  # Grey for data and references, pink for samples and highlights.
BLUE, ORANGE = "#2B8CD6", "#E69F00"  # The two ends of a colour scale.
VIOLET, BROWN, TEAL = "#6C63E0", "#A6824F", "#2AA9B8"  # For totals. No term uses these colours.

# Each term also has a pattern and a symbol, for readers who cannot tell the colours apart.
_PATTERNS = dict(zip(TERMS, ("", "/", ".", "\\", "-", "+", "x", "|"), strict=True))
_SYMBOLS = dict(
    zip(
        TERMS,
        ("square", "triangle-up", "cross", "triangle-down", "star", "pentagon", "x", "hourglass"),
        strict=True,
    )
)


def trace(name: str, x: ArrayLike, y: ArrayLike) -> Json:
    """Return a named Plotly trace with no style."""
    return {"name": name, "x": np.ravel(x).tolist(), "y": np.ravel(y).tolist()}


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, dash: str = "solid", **style: Any) -> Json:
    """Return a trace that is drawn as a line."""
    return trace(name, x, y) | {
        "mode": "lines",
        "line": {"color": colour, "dash": dash, "width": 2, **style},
    }


def marks(name: str, x: ArrayLike, y: ArrayLike, colour: str, symbol: str, size: int = 11) -> Json:
    """Return a trace that is drawn as separate markers."""
    return trace(name, x, y) | {
        "mode": "markers",
        "cliponaxis": False,
        "marker": {"color": colour, "symbol": symbol, "size": size},
    }


def axis(title: str, **options: Any) -> Json:
    """Return the layout of an axis with this title."""
    return {"title": {"text": title}, **options}


def bar_of(term: str) -> Json:
    """Return the colour and the fill pattern of a term's bars."""
    pattern = {"shape": _PATTERNS[term], "fillmode": "overlay", "fgopacity": 0.35, "solidity": 0.2}
    return {"color": TERMS[term].colour, "pattern": pattern}


def mark_of(term: str) -> Json:
    """Return the colour and the symbol of a term's markers."""
    return {"symbol": _SYMBOLS[term], "size": 8, "color": TERMS[term].colour}


def over_steps(traces: list[Json], title: str) -> Json:
    """Plot lines against the training step, on a log axis if the values differ more than tenfold."""
    values = np.concatenate([each["y"] for each in traces])
    spread = np.nanmax(values) / np.nanmin(values) if np.nanmin(values) > 0 else 1
    y = axis(title)
    if spread > 10:
        y |= {"type": "log", "dtick": 1 if spread > 300 else "D2", "minorloglabels": "complete"}
        y |= {"tickformat": "~g"}
    return {"data": traces, "layout": {"xaxis": axis("training step"), "yaxis": y, "showlegend": True}}


def log_line(
    name: str, x: ArrayLike, y: ArrayLike, colour: str, dash: str = "solid", width: float = 2.5
) -> Json:
    """Return a line for `log_chart`. Hovering over the line shows its values."""
    return line(name, x, y, colour, dash, width=width) | {"hovertemplate": "%{x:,.6~g}: %{y:.4g}"}


def log_mark(name: str, x: float, y: float, colour: str, symbol: str) -> Json:
    """Return one marked point for `log_chart`."""
    marker = {
        "symbol": symbol,
        "size": 10 if symbol == "star" else 14,
        "color": colour,
        "line": {"width": 1.5, "color": colour},
    }
    return log_line(name, x, y, colour) | {"mode": "markers", "marker": marker}


def log_chart(traces: list[Json], title: str, totals: Iterable[float], below: float, above: float) -> Json:
    """Plot traces on two log axes, with `title` on the x axis.

    The y axis runs from the smallest of `totals` divided by `below` to the largest multiplied by `above`.
    """
    named: set[str] = set()
    for trace in traces:
        trace.setdefault("showlegend", trace["name"] not in named)
        named.add(trace["name"])
    logs = [math.log10(total) for total in totals if total > 0] or [0]
    span = [min(logs) - math.log10(below), max(logs) + math.log10(above)]
    log = {"type": "log", "fixedrange": True}
    legend = {"orientation": "h", "x": -0.1, "y": 1, "yanchor": "bottom"}
    layout = {
        "margin": {"l": 40, "r": 12, "t": 26, "b": 36},
        "legend": legend | {"font": {"size": 12}},
        "xaxis": log | {"title": {"text": title, "standoff": 2}, "exponentformat": "power", "dtick": 1},
        "yaxis": log | {"range": span, "tickvals": log_ticks(*span), "tickformat": "~g"},
    }
    return {"data": traces, "layout": layout, "paper": {"yaxis": axis("the bound")}}


def log_ticks(low: float, high: float) -> list[float]:
    """Return a few round values between 10^low and 10^high."""
    steps = (1, 2, 5) if high - low < 2.5 else (1,)
    decades = range(math.floor(low), min(math.ceil(high), 308), math.ceil((high - low) / 6))
    return [float(f"{step}e{decade}") for decade in decades for step in steps]
