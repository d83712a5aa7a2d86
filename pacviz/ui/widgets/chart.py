"""A Plotly chart that is redrawn in place, where `st.plotly_chart` would blink and lose its zoom."""

from collections.abc import Mapping
from typing import Any

from pacviz.ui.widgets.mount import mount
from pacviz.views.paper import figure_json


def show_chart(
    figure: Mapping[str, Any], *, key: str, alt: str, height: int = 300, min_width: int = 0
) -> None:
    """`figure` has Plotly's "data" and "layout", with lists or NumPy arrays; NaN leaves a gap.

    The colour "ink" stands for the theme's text colour. `alt` says in words what the chart shows, and `key`
    names its exported files. On a screen narrower than `min_width`, the chart scrolls sideways.
    A figure that is not `captioned` is saved under its `alt`.
    """
    data = {"figure": figure_json(figure), "alt": alt, "name": key, "height": height, "minWidth": min_width}
    mount("chart", '<div class="pv-figure"><div role="img"></div></div>', data, f"chart-{key}", height=height)
