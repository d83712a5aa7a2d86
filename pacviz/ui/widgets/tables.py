"""A table, with its downloads."""

import re
from collections.abc import Sequence
from html import escape

import streamlit as st

from pacviz.util.locations import ASSETS
from pacviz.util.tables import Table


def show_table(table: Table, *, key: str, caption: str, about: Sequence[str] = ()) -> None:
    """Show a table, with buttons that download it as CSV and as LaTeX.

    Text is shown as it is. Floats are shown to six digits, so round a bound up first. `about` holds the lines
    that a download needs in order to be understood without the page.
    """
    # `st.dataframe` draws on a canvas, and its download does not escape spreadsheet formulas.
    st.html(ASSETS / "table.css")
    st.html(
        f'<div class="pv-table" tabindex="0" role="region" aria-label="{escape(caption)}">'
        f"{table.html(caption)}</div>"
    )
    name = re.sub(r"\W+", "-", key)
    downloads = [
        # Without a byte order mark, Excel misreads λ.
        ("CSV", "csv", "text/csv", table.csv([caption, *about]).encode("utf-8-sig", "replace")),
        ("LaTeX", "tex", "application/x-tex", table.latex([caption, *about]).encode()),
    ]
    with st.container(horizontal=True, key=key):
        for label, ending, mime, content in downloads:
            st.download_button(
                label,
                content,
                f"{name}.{ending}",
                mime,
                key=f"{key}-{ending}",
                on_click="ignore",
                type="tertiary",
                icon=":material/download:",
            )
