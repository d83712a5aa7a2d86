"""Showing text that users may have written, as text."""

import re

import streamlit as st


def plain(text: str) -> str:
    """Markdown that shows `text` as it is."""
    # Streamlit finds links, icons and emoji after it has removed the escapes; a word joiner hides them.
    text = re.sub(r"(:(?=\S)|www(?=\.)|@)", "\\1\u2060", " ".join(text.split()), flags=re.IGNORECASE)
    return re.sub(r"([\\`*_\[\]<>#$~|&!])", r"\\\1", text)


def show_error(message: str) -> None:
    st.error(plain(message), icon=":material/error:")
