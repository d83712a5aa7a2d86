"""Show text on a page. pacviz's own text gets a tooltip on each symbol, and users' text is escaped."""

import re
from collections.abc import Mapping

import streamlit as st

from pacviz.bounds.terms import TERMS
from pacviz.course.markup import symbols_html, text_style, with_tooltips
from pacviz.data.page_words import pointing_to_the_data_page


def escape_markdown(text: str) -> str:
    """Escape `text`, so that Streamlit's Markdown shows it as it is."""
    # Streamlit finds links, icons and emoji after it has removed the escapes; a word joiner hides them.
    text = re.sub(r"(:(?=\S)|www(?=\.)|@)", "\\1\u2060", " ".join(text.split()), flags=re.IGNORECASE)
    return re.sub(r"([\\`*_\[\]<>#$~|&!])", r"\\\1", text)


def show_error(message: str) -> None:
    """Show a message as plain text, with the names of controls in place of any command-line flags."""
    st.error(escape_markdown(pointing_to_the_data_page(message)), icon=":material/error:")


def show_warning(message: str) -> None:
    st.warning(escape_markdown(pointing_to_the_data_page(message)), icon=":material/warning:")


def show_text(markdown: str) -> None:
    """Show Markdown with a tooltip on each symbol and technical word.

    Never pass users' text: HTML is allowed.
    """
    st.markdown(with_tooltips(markdown), unsafe_allow_html=True)


def show_formula(start: str, terms: Mapping[str, str]) -> None:
    """Show the LaTeX `start` and the sum of `terms` in their colours, above a tooltip for each symbol."""
    coloured = [
        rf'<span style="{text_style(term.colour)}">$\displaystyle {terms[name]}{{}}$</span>'
        for name, term in TERMS.items()
        if name in terms
    ]
    st.markdown(rf"$\displaystyle {start}{{}}$ {' $+$ '.join(coloured)}", unsafe_allow_html=True)
    st.html(symbols_html(start, *terms.values()))
