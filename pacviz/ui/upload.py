"""Choosing a file of one's own in a lab."""

import streamlit as st

from pacviz.data.reading import read_table
from pacviz.runs.shelf import UserData
from pacviz.ui.text import plain

_MARKS = {"auto": None, "point": ".", "comma": ","}


def upload_widgets(stored_name: str | None) -> None:
    """`stored_name` is the file of the run on show, which serves until another is uploaded."""
    if st.file_uploader("CSV file", key="upload", label_visibility="collapsed") is not None:
        left, right = st.columns(2)
        left.text_input("Columns", key="columns", placeholder="numeric", help="Names, with commas between.")
        right.selectbox("Decimal mark", _MARKS, key="decimal")
    elif stored_name:
        st.caption(f"Using {plain(stored_name)}")


def uploaded_data() -> UserData | None:
    if (file := st.session_state.get("upload")) is None:
        return None
    columns = st.session_state.get("columns", "").strip()
    table = read_table(
        file.getvalue(),
        file.name,
        columns.split(",") if columns else None,
        _MARKS[st.session_state.get("decimal", "auto")],
    )
    return UserData(file.name, table)
