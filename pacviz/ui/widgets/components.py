"""Components that Streamlit lacks.

This module embeds pacviz's own JavaScript, draws charts and live sliders, and lays out a page's inputs beside
its results.
"""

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
  // Calls that wait for an import resume in any order, so keep only the newest data.
  const [data, since] = component.data
  const parent = component.parentElement
  if (since >= (parent.newest?.since ?? 0)) parent.newest = { ...component, data, since }
  const { attach } = await import(`${location.origin}${data.base}/panel/${data.script}.js`)
  return attach(parent.newest)
}
"""
T = TypeVar("T")
_SLIDER_HTML = (
    '<label class="pv-slider"><span></span><output></output><input type="range" min="0" step="1"></label>'
)


def route_prefix() -> str:
    """Return the path under which our own routes lie. `st.App` does not add the base path to them."""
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
    """Run a script from assets/panel on `html`, by calling its function `attach` with `data`.

    The script stays mounted while its data changes. When the script reports a value under a name, the
    function of that name in `events` receives the value.
    """

    def listener(name: str, report: Callable[[Any], None]) -> Callable[[], None]:
        return lambda: None if (value := st.session_state[key].get(name)) is None else report(value)

    listeners: dict[str, Any] = {
        f"on_{n}_change": listener(n, report) for n, report in (events or {}).items()
    }
    # Plotly styles its charts from the page's head, which a shadow root would shut out.
    component = st.components.v2.component(
        f"pacviz_{Path(script).name}", html=html, css=css, js=_LOADER, isolate_styles=False
    )
    # Wrap the data in a list: given a dictionary, Streamlit spends a second on importing pandas.
    wrapped = [{"base": route_prefix(), "script": script, **data}, _changed_at(key, data)]
    component(key=key, data=wrapped, height=height or "content", **listeners)


def _changed_at(key: str, data: Mapping[str, Any]) -> float:
    """Return the time at which a component's data last changed, so that its script can skip stale data.

    A counter would not do, because it would start again when the server restarts.
    """
    name, content = f"{key}-since", hash(repr(data))
    before, since = st.session_state.get(name, (None, 0.0))
    if content != before:
        since = max(time.time(), since + 1e-3)
        st.session_state[name] = content, since
    return float(since)


def show_chart(
    figure: Mapping[str, Any], *, key: str, alt: str, height: int = 300, min_width: int = 0
) -> None:
    """Show a Plotly chart that is redrawn in place. `st.plotly_chart` would blink and lose its zoom.

    `figure` has Plotly's "data" and "layout", with lists or NumPy arrays; NaN leaves a gap. The colour "ink"
    stands for the theme's text colour. `alt` says in words what the chart shows, and is the caption of a
    saved figure that has no other. `key` names the saved files. On a screen narrower than `min_width`, the
    chart scrolls sideways.
    """
    data = {"figure": figure_json(figure), "alt": alt, "name": key, "height": height, "minWidth": min_width}
    mount("chart", '<div class="pv-figure"><div></div></div>', data, f"chart-{key}", height=height)


def live_slider(
    label: str,
    options: Sequence[T],
    value: T,
    on_change: Callable[[T], None],
    *,
    key: str,
    format_func: Callable[[T], str],
) -> None:
    """Show a slider that reports while it is dragged. `st.slider` reports only on release.

    `value` must be among `options`. `on_change` is called before the page reruns.
    """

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
    mount("slider", _SLIDER_HTML, data, f"slider-{key}", {"moved": moved})


def inputs_and_results() -> tuple[Any, Any]:
    """Return two containers, for a page's inputs and its results.

    `assets/app.css` puts them side by side, or one above the other on a small screen. Streamlit's sidebar
    would cover the results on a phone.
    """
    with st.container(key="two-columns"):
        return st.container(key="inputs-column"), st.container(key="results-column")
