"""Mounting one of the scripts in assets/panel. It stays mounted while its data changes."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

_LOADER = """
export default async function (component) {
  // Calls that wait for the import may wake in any order, so each passes on the newest.
  const [data] = component.data
  component.parentElement.newest = { ...component, data }
  const { attach } = await import(`${location.origin}${data.base}/panel/${data.script}.js`)
  return attach(component.parentElement.newest)
}
"""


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
        f"pacviz_{script}", html=html, css=css, js=_LOADER, isolate_styles=False
    )
    # In a list, because Streamlit imports pandas to search a dictionary for tables, which takes a second.
    wrapped = [{"base": route_prefix(), "script": script, **data}]
    component(key=key, data=wrapped, height=height or "content", **listeners)
