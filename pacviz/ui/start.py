"""The start page's example, whose view is a link like a lab's."""

import streamlit as st

from pacviz.runs.store import Store
from pacviz.ui import panel_view
from pacviz.ui.address import HIDE, ignored, read_hidden, write_address
from pacviz.ui.labels import run_title
from pacviz.ui.panel import set_view, show_panel
from pacviz.ui.text import show_error


def show_example(name: str) -> None:
    run, link = Store().open(name), st.query_params.to_dict()
    hidden, faults = read_hidden(link, panel_view.CONTROLS)
    if "panel" not in st.session_state:  # The visitor has just come.
        faults += set_view(run, link)
        faults += [ignored(f"{key!r} means nothing here.") for key in link.keys() - {HIDE, *panel_view.KEYS}]
    with st.container():
        for fault in faults:
            show_error(fault)
    with st.container(key="start"):
        view = show_panel(run, tag="Example", title=run_title(run), delta=run.settings.delta, hidden=hidden)
    write_address(view, hidden)
