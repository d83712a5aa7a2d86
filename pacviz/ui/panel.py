"""The live panel: one component that follows a run by itself, with no remount and no rerun."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from pacviz.locations import ASSETS
from pacviz.runs.folder import RunFolder
from pacviz.ui.server import route_prefix

_KEY = "panel"
_LOADER = """
export default async function (component) {
  // Calls that wait for the import may wake in any order, so each passes on the newest.
  component.parentElement.newest = component
  const { attach } = await import(`${location.origin}${component.data.base}/panel/panel.js`)
  return attach(component.parentElement.newest)
}
"""


@cache
def _markup() -> tuple[str, str]:
    html, css = ((ASSETS / "panel" / f"panel.{kind}").read_text(encoding="utf-8") for kind in ("html", "css"))
    return html, css


def show_panel(
    run: RunFolder,
    *,
    tag: str,
    title: str,
    delta: float,
    on_retrain: Callable[[str, float], None] | None = None,
) -> None:
    """`on_retrain` gets a run's id and a λ. The page reruns once when the run ends."""

    def retrain() -> None:
        if on_retrain and (wish := st.session_state[_KEY].get("retrain")):
            on_retrain(wish["run"], wish["lam"])

    html, css = _markup()
    # Plotly styles its charts from the page's head, which a shadow root would shut out.
    mount = st.components.v2.component("pacviz_panel", html=html, css=css, js=_LOADER, isolate_styles=False)
    data = {
        "base": route_prefix(),
        "run": run.id,
        "active": run.progress().active,
        "tag": tag,
        "title": title,
        "delta": delta,
        "canRetrain": on_retrain is not None,
    }
    mount(key=_KEY, data=data, on_retrain_change=retrain, on_ended_change=lambda: None)
