"""The parts of a page that Streamlit lacks: our own scripts, a chart, a live slider and two columns."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import streamlit as st

from pacviz.course.markup import with_tooltips
from pacviz.ui.widgets.address import hold_address
from pacviz.views.paper import figure_json

_LOADER = """
export default async function (component) {
  // Calls that wait for an import, Streamlit's of this code or the one below, wake in any order.
  const [data, since] = component.data
  const parent = component.parentElement
  if (since >= (parent.newest?.since ?? 0)) parent.newest = { ...component, data, since }
  const { attach } = await import(`${location.origin}${data.base}/panel/${data.script}.js`)
  return attach(parent.newest)
}
"""
T = TypeVar("T")
_HTML = '<label class="pv-slider"><span></span><output></output><input type="range" min="0" step="1"></label>'


def route_prefix() -> str:
    """Where the scripts' routes are. They are private to them, and `st.App` does not prefix them itself."""
    return "/" + f"{st.get_option('server.baseUrlPath').strip('/')}/_pacviz".lstrip("/")


def mount(
    script: str,
    html: str,
    data: Mapping[str, Any],
    key: str,
    events: Mapping[str, Callable[[Any], None]] | None = None,
    height: int | None = None,
    css: str | None = None,
) -> None:
    """Calls the script's `attach`. Each of `events` gets the value that the script reports under its name."""

    def listener(name: str, report: Callable[[Any], None]) -> Callable[[], None]:
        return lambda: None if (value := st.session_state[key].get(name)) is None else report(value)

    listeners: dict[str, Any] = {
        f"on_{n}_change": listener(n, report) for n, report in (events or {}).items()
    }
    # Plotly styles its charts from the page's head, which a shadow root would shut out.
    component = st.components.v2.component(
        f"pacviz_{Path(script).name}", html=html, css=css, js=_LOADER, isolate_styles=False
    )
    # In a list, because Streamlit imports pandas to search a dictionary for tables, which takes a second.
    wrapped = [{"base": route_prefix(), "script": script, **data}, _since(key, data)]
    component(key=key, data=wrapped, height=height or "content", **listeners)


def _since(key: str, data: Mapping[str, Any]) -> float:
    """When the data last changed: a time, since a count would start again with a restarted server."""
    name, content = f"{key}-since", hash(repr(data))
    before, since = st.session_state.get(name, (None, 0.0))
    if content != before:
        since = max(time.time(), since + 1e-3)
        st.session_state[name] = content, since
    return float(since)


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


def live_slider(
    label: str,
    options: Sequence[T],
    value: T,
    on_change: Callable[[T], None],
    *,
    key: str,
    format_func: Callable[[T], str],
) -> None:
    """Shows `value`, which must be among `options`. `on_change` runs before the page does."""

    def moved(report: Mapping[str, Any]) -> None:
        if report["dragging"]:
            hold_address()
        if report["index"] in range(len(options)):
            on_change(options[report["index"]])

    data = {
        "label": label,
        "labelHtml": with_tooltips(label),
        "texts": [format_func(option) for option in options],
        "index": options.index(value),
    }
    mount("slider", _HTML, data, f"slider-{key}", {"moved": moved})


def inputs_and_results() -> tuple[Any, Any]:
    """Two columns, which `assets/app.css` lays side by side, or on a small screen one above the other."""
    with st.container(key="two-columns"):
        return st.container(key="inputs-column"), st.container(key="results-column")
