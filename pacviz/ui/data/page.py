"""The Data page: a file or a drawing on the left; on the right, what training would see of it."""

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.data.page_words import in_the_pages_words
from pacviz.models.catalogue import Settings, VaeSettings, WganSettings, make_settings
from pacviz.runs.home.inspection import Inspection
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.data.declarations import show_signs
from pacviz.ui.data.drawing import choose_drawing, reopen_drawing
from pacviz.ui.data.held import ReopenedTable
from pacviz.ui.data.inspection import show_inspection
from pacviz.ui.data.offers import offer_draft, offer_for_good, show_offered
from pacviz.ui.data.state import BLURS, DataView
from pacviz.ui.data.upload import choose_table, held_table, keep_file, reopen_table, restore_file
from pacviz.ui.server.visitor import current_store
from pacviz.ui.server.workers import workers
from pacviz.ui.widgets.address import Address, ignored_in_link
from pacviz.ui.widgets.data_options import is_settled
from pacviz.ui.widgets.lab_links import lab_page
from pacviz.ui.widgets.text import escape_markdown, show_error
from pacviz.util.errors import InputError

_SOURCES = {"table": "A table", "drawing": "A drawing"}
_TRAIN: dict[str, type[Settings]] = {"Train a VAE": VaeSettings, "Train a GAN": WganSettings}
_INSPECTION, _SEEN = "data-inspection", "data-seen"


def show_data() -> None:
    store, address = current_store(), Address.current(DataView, "data", ["upload"])
    # Do not reopen an id that this session has already shown: the address may lag behind the drawing.
    seen: set[str] = st.session_state.setdefault(_SEEN, {""})
    seen.add(restore_file(store))
    if (linked := address.values.data) not in seen:
        try:
            _reopen(store, address, linked)
        except InputError as error:
            address.report(ignored_in_link(error))
            address.set(data="")
    faults = st.container()
    left, right = st.container(key="data-page").columns([3, 7], gap="medium")
    try:
        with left:
            inspection, origin = _choose(store, address)
        with right:
            _describe(store, address, inspection, origin)
        shown = inspection.data.reference.id
        address.set(data=shown if origin and store.data.offers(shown) else "")
        if origin == held_table().id:
            keep_file(shown)
    except InputError as error:
        if address.values.source == "table":
            keep_file("")
        with right:
            show_error(in_the_pages_words(str(error)))
            st.caption("Your runs and the data that you loaded before are unchanged.")
    with left:
        show_offered(store, lambda data_id: address.attempt(lambda: _reopen(store, address, data_id)))
    with faults:
        address.show_faults()
    seen.add(address.values.data)
    address.write()


def _reopen(store: Store, address: Address[DataView], data_id: str) -> None:
    """Open stored data again: a drawing on the canvas, and anything else as a table."""
    data = store.data.find(data_id)
    if isinstance(data.source, Drawing) and BLURS[0] <= data.source.blur <= BLURS[1]:
        reopen_drawing(address, data.name, data.source)
    else:
        reopen_table(address, data)


def _choose(store: Store, address: Address[DataView]) -> tuple[Inspection, str | None]:
    """Show the controls that choose a file or a drawing.

    Return a description of what training would see of the data, and the id of the upload or drawing. The id
    is None for an example.
    """
    address.choice(st.radio, "Source", "source", _SOURCES, horizontal=True, label_visibility="collapsed")
    if address.values.source == "table":
        data, origin = choose_table(store, address)
    else:
        data, origin = choose_drawing(address)
    inspection: Inspection | None = st.session_state.get(_INSPECTION)
    if inspection is None or inspection.data is not data:
        inspection = st.session_state[_INSPECTION] = Inspection(data)
    _ = inspection.splits
    return inspection, origin


def _describe(store: Store, address: Address[DataView], inspection: Inspection, origin: str | None) -> None:
    """Show the data's name, the buttons that train on it, its warnings and its inspection."""
    data, held = inspection.data, held_table()
    waits = not is_settled(store, data.reference)
    if origin:
        offer_draft(store, origin, data)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"#### {'' if origin else 'Example: '}{escape_markdown(data.name)}", width="stretch")
        pressed = [kind for label, kind in _TRAIN.items() if st.button(label, type="primary", disabled=waits)]
        to_sweep = st.button("Sweep", disabled=waits)
    with st.container():
        try:
            _train_or_sweep(store, data, pressed, to_sweep)
        except InputError as error:
            show_error(in_the_pages_words(str(error)))
        if data.reference.signs:
            show_signs(held, data.reference.signs, data.reference)

    show_inspection(address, inspection, is_example=origin is None, reopened=isinstance(held, ReopenedTable))


def _train_or_sweep(store: Store, data: UserData, models: list[type[Settings]], to_sweep: bool) -> None:
    """Start a run and go to its lab, or go to the Sweeps page, if one of these buttons was pressed."""
    if not (models or to_sweep):
        return
    offer_for_good(store, data.settled())
    for kind in models:
        run = store.submit(make_settings(kind.model, _within_limits(store, kind(), data)), data)
        workers().wake()
        st.switch_page(lab_page(run), query_params={"run": run.id})
    st.switch_page("pages/sweeps.py", query_params={"data": data.reference.id})


def _within_limits(store: Store, usual: Settings, data: UserData) -> dict[str, int]:
    """Return the settings that must be lowered for a run on this data to meet a classroom server's limits.

    For example, the result is {"n": 5000} if the default n is 8,000 and the server allows 5,000. Only `n` and
    `steps` are checked.
    """
    if store.limits is None:
        return {}
    sizes = {
        "n": (len(data.splits(usual).certificate), store.limits.max_n),
        "steps": (sum(stage.steps for stage in usual.stages()), store.limits.max_steps),
    }
    return {name: most for name, (size, most) in sizes.items() if size > most}
