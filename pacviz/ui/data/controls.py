"""The controls that say how a file is read and prepared, on the Data page and the Certify page."""

from collections.abc import Collection
from functools import partial
from typing import Any

import streamlit as st

from pacviz.data.reading.rows import SEPARATORS
from pacviz.ui.data.held import Bind, Held, HeldFile
from pacviz.ui.widgets.address import unless_hidden

_SCALINGS = {"column": "Per column", "common": "Common", "none": "None"}
_MARKS = {None: "Detect", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}


def form_widgets(held: HeldFile, place: str = "data") -> dict[str, Any]:
    """Show the controls for a file's sheet, decimal mark, header line, separator and encoding.

    Returns the chosen values, by the name of their option.
    """
    bind = partial(held.bind, place=place)
    form: dict[str, Any] = {}
    if (book := held.upload.workbook) and len(book.sheets) > 1:
        form["sheet"] = st.selectbox("Sheet", book.sheets, **bind("sheet", book.usual_sheet))
    left, right = st.columns(2)
    form["decimal"] = left.selectbox(
        "Decimal mark",
        _MARKS,
        format_func=_MARKS.__getitem__,
        placeholder="Detect",
        **bind("decimal", None),
    )
    about = (
        "The line that names the columns, or 0 if none does. A change that adds or removes a row of data "
        "reshuffles the splits, so the bound may then be computed on rows that you have seen."
    )
    form["header"] = right.number_input(
        "Header line", 0, 300, None, placeholder="Detect", help=about, **bind("header", None)
    )
    if held.upload.is_text:
        form["separator"] = st.selectbox(
            "Separator",
            [None, *SEPARATORS],
            format_func=lambda name: name or "Detect",
            placeholder="Detect",
            help="What stands between the columns; none for a file of one column.",
            **bind("separator", None),
        )
        about = (
            "If letters look wrong: utf-8, cp1252 (Western), cp1250 (Central European), cp932 (Japanese), …"
        )
        name = st.text_input("Encoding", placeholder="Guess", help=about, **bind("encoding", ""))
        form["encoding"] = name.strip() or None
    return form


def missing_widget(held: Held) -> str:
    """Show the box for missing-value codes, and return its text."""
    about = (
        "Numbers that stand for a missing value, with commas between. Write age=99 for one column. Write "
        "none to say that every other number is a real value, even if it looks like a code."
    )
    bound = held.bind("missing", "")
    return str(st.text_input("Missing-value codes", placeholder="such as -999, 9999", help=about, **bound))


def columns_widget(found: dict[str, bool], bind: Bind, hidden: Collection[str] = ()) -> list[str]:
    """Show the menu of columns, and return the chosen names.

    `found` maps each column's name to whether the column is chosen by default.
    """
    usual = [name for name, is_usual in found.items() if is_usual]
    with unless_hidden("columns", hidden):
        return st.multiselect("Columns", found, wrap=True, **bind(f"columns {hash(tuple(found))}", usual))


def scaling_widgets(bind: Bind, hidden: Collection[str] = ()) -> dict[str, Any]:
    """Show the controls for the scaling and the domain, and return their values."""
    with unless_hidden("scaling", hidden):
        scaling = st.radio(
            "Scaling",
            _SCALINGS,
            format_func=_SCALINGS.__getitem__,
            horizontal=True,
            help="**Per column** gives each column a standard deviation of 1. **Common** divides all "
            "columns by one number, which keeps shapes: use it for columns in one unit. "
            "**None** keeps your units in the bounds.",
            **bind("scaling", "column"),
        )
    with unless_hidden("domain", hidden):
        domain = st.text_input(
            "Domain",
            placeholder="around the fit rows, or 0:10, -5:5",
            help="If you know each column's range, give LOW:HIGH in your units: once for all columns, or "
            "once for each with commas between. Rows outside the domain are moved onto its edge.",
            **bind("domain", ""),
        )
    return {"scaling": scaling, "domain": domain}
