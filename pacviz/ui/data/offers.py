"""Which of a visitor's data the labs and the Sweeps page offer."""

from collections.abc import Callable
from contextlib import suppress

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.runs.disk.record import DataReference
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.widgets.text import plain
from pacviz.util.errors import InputError

_DRAFTS = "data-drafts"


def _offer(store: Store, data: UserData) -> None:
    if not store.data.path(data.reference).exists():
        store.check_room(0, sum(array.nbytes for array in data.arrays().values()))
    with store.writing():
        store.data.offer(data)


def offer_draft(store: Store, origin: str, data: UserData) -> None:
    """Offer loaded data in the labs, in place of the last unused draft of the same upload or sketch."""
    drafts: dict[str, tuple[str, str, bool]] = st.session_state.setdefault(_DRAFTS, {})
    last, name, is_draft = drafts.get(origin, ("", "", False))
    if (last, name) == (now := data.reference.id, data.name):
        return
    is_new = is_draft if last == now else not store.data.offers(now)
    _offer(store, data)
    drafts[origin] = now, data.name, is_new
    if is_draft and last != now:
        with store.writing():
            store.data.withdraw(last)


def offer_for_good(store: Store, data: UserData) -> None:
    """Offer data that has been trained on. Unlike a draft, no later change replaces it."""
    _offer(store, data)
    drafts = st.session_state.get(_DRAFTS, {})
    drafts |= {
        origin: (*draft[:2], False) for origin, draft in drafts.items() if draft[0] == data.reference.id
    }


def show_offered(store: Store, reopen: Callable[[str], None]) -> None:
    if offered := store.data.offered():
        whom = (
            ", to you alone. Anyone with a run's link can see some of its fit rows." if store.visitor else ""
        )
        st.caption(f"**Offered in the labs and in sweeps**{whom}")
    for reference in offered:
        row, label = st.container(horizontal=True, gap="xsmall", wrap=False), plain(reference.label)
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
    st.markdown(f"**{plain(reference.label)}**\n\n{loss} Runs that trained on it keep their data.")
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if reference.kind == "drawing":
            _download_button(store, reference)
        if st.button("Remove it", type="primary"):
            with suppress(OSError):  # It stays on the list, for all to see.
                store.data.withdraw(reference.id)
            st.rerun()


def _download_button(store: Store, reference: DataReference) -> None:
    with suppress(InputError):  # A damaged drawing can still be removed.
        if isinstance(drawing := store.data.load(reference).source, Drawing):
            st.download_button("Download it", drawing.model_dump_json(), reference.name, on_click="ignore")
