"""Buttons that download a run's samples, or a run or a sweep as one HTML file."""

from collections.abc import Callable

import streamlit as st

from pacviz.course.static.lab import Page, disclosure
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference
from pacviz.runs.report import has_samples
from pacviz.ui.server.downloads import NO_SAMPLES, draw_samples, sample_file
from pacviz.ui.widgets.text import escape_markdown

PRIVATE = "The data is private to the visitor who loaded it."
_PAGE_HELP = (
    "One HTML file with the replay, the terms and the λ slider. It opens with no server and no network."
)


def samples_button(run: RunFolder, key: str) -> None:
    """Show a button that downloads samples from a run's final model."""
    ready, file = has_samples(run), sample_file(run)
    st.download_button(
        "Samples",
        lambda: draw_samples(file, run.stamp()),
        file.name,
        file.mime,
        key=key,
        help=file.about if ready else NO_SAMPLES,
        on_click="ignore",
        icon=":material/download:",
        disabled=not ready,
    )


def page_button(name: str, make: Callable[[], Page], data: DataReference | None, why_not: str | None) -> None:
    """Show a button that downloads the HTML page that `make` builds.

    If the page would contain a user's rows, the button warns first. `why_not` disables the button, and is its
    tooltip.
    """
    warning = None if why_not else disclosure(data)
    with (
        st.popover("Page", icon=":material/download:", help=_PAGE_HELP)
        if warning
        else st.container(width="content")
    ):
        if warning:
            st.markdown(escape_markdown(warning))
        st.download_button(
            "Save it with these rows" if warning else "Page",
            lambda: make().html(),
            f"{name}.html",
            "text/html",
            key=f"page-{name}",
            help=None if warning else why_not or _PAGE_HELP,
            on_click="ignore",
            icon=":material/download:",
            disabled=why_not is not None,
        )
