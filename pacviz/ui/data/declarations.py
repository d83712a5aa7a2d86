"""Show signs that a visitor's rows break a premise of the bounds, and let the visitor answer them."""

import streamlit as st

from pacviz.data.options import Preparation, listed
from pacviz.data.page_words import INDEPENDENT
from pacviz.data.signs import Codes, Signs
from pacviz.ui.data.held import Held, ReopenedTable
from pacviz.ui.widgets.text import escape_markdown, show_error, show_warning


def show_signs(held: Held, signs: Signs, options: Preparation) -> None:
    """Warn of each sign that a table breaks an assumption of the bounds.

    Where the visitor can settle the doubt, show a control too. For example, rows that look dependent get a
    checkbox that declares them independent.
    """
    if codes := signs.unsettled_codes(options):
        question = f"{codes.cause}. Is it one? This table cannot be trained on until you answer."
        ask_about_codes(held, codes, question)
    if invalid := signs.why_invalid():
        show_error(f"{invalid} Every bound on these rows is invalid.")
    elif signs.dependence and not options.independent:
        show_warning(f"The rows look dependent: {signs.dependence}. So every bound on them is an estimate.")
    if options.independent or (signs.dependence and not invalid):
        independence_tick(held)
    for declared in signs.declared(options):
        st.caption(escape_markdown(declared))


def ask_about_codes(held: Held, codes: Codes, question: str) -> None:
    """Ask whether a number is a code for a missing value, and add the answer to the declared codes."""

    def declare(*more: str) -> None:
        before = Preparation.model_validate({"missing": held.choices.get("missing")}).missing or ()
        held.choices["missing"] = listed([*before, *more])

    is_stored = isinstance(held, ReopenedTable)
    show_warning(question)
    with st.container(horizontal=True):
        st.button("Yes, read it as a gap", on_click=declare, args=codes.declarations, disabled=is_stored)
        st.button("No, read it as a number", on_click=declare, args=("none",))
    if is_stored:
        st.caption(
            "pacviz did not keep the original file. To treat this number as a missing value, load the "
            "file again."
        )


def independence_tick(held: Held) -> None:
    """Show the checkbox with which a visitor declares that the rows are independent."""
    about = (
        "Tick this only if you know how the rows were collected: each on its own, not as a series in time or "
        "as repeated measurements. Bounds are then certified on your word, which their assumptions list."
    )
    st.checkbox(INDEPENDENT, help=about, **held.bind("independent", False))
