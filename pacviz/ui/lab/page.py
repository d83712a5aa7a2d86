"""A lab's page. It only mounts the panel, which then talks to its `Lab` over a websocket.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""

from functools import cache

import streamlit as st

from pacviz.bounds.glossary import MEANINGS
from pacviz.runs.home.listing import examples
from pacviz.ui.server.visitor import stand_in_secret
from pacviz.ui.widgets.components import mount
from pacviz.util.locations import ASSETS
from pacviz.views.panel.feed import FRONT_EXAMPLE, ViewOptions, snapshot


def show_lab(page: str) -> None:
    """Show the lab whose key in `PAGES` is `page`."""
    data = {
        "page": page,
        "link": st.query_params.to_dict(),
        "secret": stand_in_secret(),
        "glossary": MEANINGS,
    }
    mount("lab/panel", _asset("html"), data, f"lab-{page}", css=_asset("css"))


def prepare_start_page() -> None:
    """Cache the measurements of the start page's example run before the first visitor comes."""
    run = next(run for run in examples() if run.id == FRONT_EXAMPLE)
    snapshot(run, ViewOptions(run.settings.delta))


@cache
def _asset(kind: str) -> str:
    return (ASSETS / "panel" / "lab" / f"panel.{kind}").read_text(encoding="utf-8")
