"""Manage which of a visitor's data is offered, that is, listed in the labs and on the Sweeps page.

Data that has been loaded but not trained on is a draft. The next version of the same upload or drawing
replaces a draft.
"""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.widgets.data_options import trainable
from pacviz.ui.widgets.text import escape_markdown
from pacviz.util.errors import InputError

_DRAFTS = "data-drafts"


def _offer(store: Store, data: UserData) -> None:
    """Store the data if there is room, and list it in the labs."""
    if not store.data.path(data.reference).exists():
        store.check_room(0, sum(array.nbytes for array in data.arrays().values()))
    with store.writing():
        store.data.offer(data)


def offer_draft(store: Store, origin: str, data: UserData) -> None:
    """List data in the labs as a draft.

    `origin` is the id of the upload or drawing that the data came from. An earlier draft with the same
    `origin` is replaced.
    """
    drafts: dict[str, tuple[DataReference, bool]] = st.session_state.setdefault(_DRAFTS, {})
    last, is_draft = drafts.get(origin, (None, False))
    if last == (now := data.reference):  # The id alone would miss a new name or declaration.
        return
    is_new = is_draft if last and last.id == now.id else not store.data.offers(now.id)
    _offer(store, data)
    drafts[origin] = now, is_new
    if last and is_draft and last.id != now.id:
        with store.writing():
            store.data.withdraw(last.id)


def offer_for_good(store: Store, data: UserData) -> None:
    """Offer data that is about to be trained on. Unlike a draft, no later version replaces it."""
    _offer(store, data)
    drafts = st.session_state.get(_DRAFTS, {})
    drafts |= {origin: (last, False) for origin, (last, _) in drafts.items() if last.id == data.reference.id}


def show_offered(store: Store, reopen: Callable[[str], None]) -> None:
    """List the visitor's data, with buttons to open and to remove each item."""
    if offered := trainable(store):
        whom = (
            ", to you alone. Anyone with a run's link can see some of its training rows."
            if store.visitor
            else ""
        )
        st.caption(f"**Available in the labs and in sweeps**{whom}")
        _list(store, offered, reopen)
    if waiting := [reference for reference in store.data.offered() if reference not in offered]:
        st.caption("**Waiting for your answer** on whether a number in the data stands for a missing value")
        _list(store, waiting, reopen)


def _list(store: Store, references: list[DataReference], reopen: Callable[[str], None]) -> None:
    for reference in references:
        row, label = st.container(horizontal=True, gap="xsmall", wrap=False), escape_markdown(reference.label)
        row.button(
            f"Open {label}",
            key=f"open-{reference.id}",
            on_click=reopen,
            args=(reference.id,),
            type="tertiary",
            icon=":material/folder_open:",
        )
        if row.button(
            f"Remove {label}", key=f"remove-{reference.id}", type="tertiary", icon=":material/close:"
        ):
            _ask_to_remove(store, reference)


@st.dialog("Remove this data?")
def _ask_to_remove(store: Store, reference: DataReference) -> None:
    if reference.kind == "drawing":
        loss = "You cannot open this drawing again unless you download it first."
    else:
        loss = "To use this table again, you will have to load its file again."
    st.markdown(f"**{escape_markdown(reference.label)}**\n\n{loss} Runs that trained on it keep their data.")
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if reference.kind == "drawing":
            _download_button(store, reference)
        if st.button("Remove it", type="primary"):
            with suppress(OSError):  # If the removal fails, the data stays on the list.
                store.data.withdraw(reference.id)
            st.rerun()


def _download_button(store: Store, reference: DataReference) -> None:
    with suppress(InputError):  # A damaged drawing can still be removed.
        if isinstance(drawing := store.data.load(reference).source, Drawing):
            st.download_button("Download it", drawing.model_dump_json(), reference.name, on_click="ignore")
