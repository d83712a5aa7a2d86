"""Figures "on paper": on white, with a caption and a legend, so that a saved figure is understood alone."""

import html
import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic_core import to_json

from pacviz.util.text import Json, printable

_INK, _GRID, _WHITE = "#1B2130", "#DADEE9", "#FFFFFF"
_WIDTH, _LETTERS_A_LINE, _LINE_HEIGHT = 860, 132, 15.6


def as_label(text: str) -> str:
    """Escape text for a Plotly label, which would otherwise be read as HTML, or as LaTeX in a notebook."""
    return html.escape(printable(text), quote=False).replace("$", "&#36;")


def captioned(figure: Json, caption: Sequence[str], height: int = 340) -> Json:
    """Add the layout that a figure gets when it is saved, under the key "paper". The screen ignores it.

    The first paragraph of `caption` is the title. `height` is the height of the chart below the caption.
    """
    title, *others = caption
    lines = [f"<b>{line}</b>" for line in wrapped(title, _LETTERS_A_LINE - 14)]
    lines += [line for paragraph in others for line in wrapped(paragraph, _LETTERS_A_LINE)]
    top = round(_LINE_HEIGHT * len(lines)) + 44
    axis = {"automargin": True, "gridcolor": _GRID, "zerolinecolor": _GRID, "tickcolor": _GRID}
    paper = {
        "width": _WIDTH,
        "height": top + height,
        "margin": {"l": 70, "r": 20, "t": top, "b": 64},
        "paper_bgcolor": _WHITE,
        "plot_bgcolor": _WHITE,
        "font": {"family": "Helvetica, Arial, sans-serif", "color": _INK, "size": 12},
        "title": {"text": "<br>".join(lines), "font": {"size": 12}, "x": 0.015, "xanchor": "left"}
        | {"y": 1, "yanchor": "top", "pad": {"t": 22}},
        "showlegend": True,
        "legend": {"orientation": "v", "x": 1.02, "xanchor": "left", "y": 1, "yanchor": "top"},
        "xaxis": axis,
        "yaxis": axis,
    }
    return figure | {"paper": _merged(paper, figure.get("paper", {}))}


def on_paper(figure: Json) -> Json:
    """Restyle a figure from `captioned` for saving to a file, and return it as plain data for Plotly."""

    def inked(part: Json) -> Json:
        colours = {key: _INK for key, value in part.items() if key.endswith("color") and value == "ink"}
        return part | colours | ({"type": "scatter"} if part.get("type") == "scattergl" else {})

    whole = {"data": figure["data"], "layout": _merged(figure["layout"], figure["paper"])}
    return dict(json.loads(figure_json(whole), object_hook=inked))


def figure_json(figure: Any) -> str:
    """Return a figure as JSON. NumPy arrays become lists, and NaN becomes null, which leaves a gap."""
    return to_json(figure, inf_nan_mode="null", fallback=lambda value: np.asarray(value).tolist()).decode()


def wrapped(paragraph: str, letters: int) -> list[str]:
    """Wrap a paragraph into escaped lines of at most `letters` characters, never breaking `n = 100`."""
    lines = textwrap.wrap(re.sub(" ([=−]) ", "\xa0\\1\xa0", paragraph), letters, break_on_hyphens=False)
    return [as_label(line.replace("\xa0", " ")) for line in lines]


def _merged(layout: Json, changes: Json) -> Json:
    return layout | {
        key: layout.get(key, {}) | value if isinstance(value, dict) else value
        for key, value in changes.items()
    }
