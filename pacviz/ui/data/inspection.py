"""What training would see of a file or a drawing: its picture, its splits, and what was left out.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from itertools import islice

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.data.named.datasets import DATASETS
from pacviz.data.page_words import in_the_pages_words
from pacviz.runs.home.inspection import Inspection
from pacviz.ui.data.state import DataView
from pacviz.ui.widgets.address import Address
from pacviz.ui.widgets.components import show_chart
from pacviz.ui.widgets.tables import show_table
from pacviz.ui.widgets.text import escape_markdown, show_text, show_warning
from pacviz.util.tables import Table
from pacviz.views.data import domain_figure, domain_sentence, preview_table, rows_sentence
from pacviz.views.paper import captioned

_PREVIEW_ROWS, _PREVIEW_COLUMNS, _LISTED = 8, 12, 50
_SPLITS = (
    "A model first learns from the fit rows, and its bound is computed on the certificate rows. "
    "The picture and the table show fit rows only, so that your choices cannot depend on the other rows. "
    "Notes and warnings look at all rows."
)
_RESHUFFLE = "Changing Header line or Separator can reshuffle the splits, so settle those first."


def show_inspection(
    address: Address[DataView], inspection: Inspection, is_example: bool, reopened: bool
) -> None:
    """Show the data's picture, its splits, its warnings and a preview of its rows.

    A `reopened` table was stored without its dropped rows, so their count is not shown.
    """
    data = inspection.data
    drawn = isinstance(data.source, Drawing)
    picture, facts = st.columns([3, 2], gap="medium")
    with picture:
        _picture(address, inspection, drawn)
    with facts:
        show_text(rows_sentence(inspection, with_dropped=not reopened, bold="**"))
        show_text(domain_sentence(inspection))
        if not drawn:
            st.markdown(inspection.clipped_text)
            st.caption(_SPLITS if is_example or reopened else f"{_SPLITS} {_RESHUFFLE}")
        if is_example and not drawn:
            st.caption(DATASETS["penguins"].about)
    of_signs = data.reference.signs.warnings(data.reference) if data.reference.signs else []
    for warning in inspection.warnings:
        if warning not in of_signs:  # The warnings about signs are shown above, with their controls.
            show_warning(in_the_pages_words(warning))
    if not drawn:
        _left_out(inspection)
        _preview(inspection)


def _picture(address: Address[DataView], inspection: Inspection, drawn: bool) -> None:
    """Plot two columns of the fit rows inside the domain, and let the visitor choose the columns."""
    names, domain = inspection.splits.space.columns, inspection.domain
    wanted = [address.values.x, address.values.y][: len(names)]
    others = (name for name in names if name not in wanted)
    shown = [name if name in names else next(others) for name in wanted] if len(names) > 2 else list(names)
    at = [names.index(name) for name in shown]
    ranges = " and ".join(f"{names[i]} from {domain[i, 0]:g} to {domain[i, 1]:g}" for i in at)
    alt = f"{len(inspection.fit_rows):,} fit rows and the domain, which spans {ranges}."
    figure = domain_figure(inspection.fit_rows[:, at], domain[at], shown, square=drawn)
    figure = captioned(figure, [inspection.data.reference.label, alt], 460)
    show_chart(figure, key="fit-rows", alt=alt, height=430 if drawn else 310)
    if len(names) > 2:
        address.move(x=shown[0], y=shown[1])
        with st.container(horizontal=True):
            for axis in filter(address.shows, "xy"):
                st.selectbox(f"{axis} axis", names, label_visibility="collapsed", **address.bind(axis))


def _left_out(inspection: Inspection) -> None:
    """Show the notes on how the file was read, and list the rows that were dropped."""
    if notes := inspection.data.reference.notes:
        with st.container(height=200 if len(notes) > 8 else "content", border=False):
            st.markdown("\n".join(f"- {escape_markdown(in_the_pages_words(note))}" for note in notes))
    if not (count := inspection.dropped_count):
        return
    header = ["line", "reason"]
    with st.expander(f"Dropped rows ({count:,})"):
        caption = "Each dropped row" if count <= _LISTED else f"The first {_LISTED} dropped rows"
        show_table(
            Table(header, list(islice(inspection.dropped(), _LISTED))),
            key="dropped-rows",
            caption=caption,
            about=[f"From {inspection.data.reference.label}"],
        )
        if count > _LISTED:
            st.download_button(
                f"All {count:,} (CSV)",
                lambda: Table(header, list(inspection.dropped())).csv().encode("utf-8-sig"),
                "dropped-rows.csv",
                on_click="ignore",
            )


def _preview(inspection: Inspection) -> None:
    """Show a table of the domain, the scaling and the first fit rows."""
    header, rows = preview_table(inspection, _PREVIEW_ROWS)
    part = f", first {_PREVIEW_COLUMNS} of {len(rows):,} columns" if len(rows) > _PREVIEW_COLUMNS else ""
    show_table(
        Table(header, rows[:_PREVIEW_COLUMNS]).transposed(),
        key="preview",
        caption=f"In your own units{part}",
        about=[f"From {inspection.data.reference.label}"],
    )
