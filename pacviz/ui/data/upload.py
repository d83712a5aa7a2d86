"""Choosing the Data page's table: a visitor's file, a stored table, or the example."""

from typing import Any

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.data.named.datasets import penguins_file
from pacviz.data.options import listed
from pacviz.runs.home.sources import make_options
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.data.controls import columns_widget, form_widgets, missing_widget, scaling_widgets
from pacviz.ui.data.held import FORMATS, HeldFile, ReopenedTable, hold_file, upload_limit
from pacviz.ui.data.state import DataView
from pacviz.ui.server.kept_uploads import drop_uploads, keep_uploads, kept_uploads
from pacviz.ui.widgets.address import Address, ignored_in_link, unless_hidden
from pacviz.ui.widgets.text import escape_markdown
from pacviz.util.errors import InputError

_HELD, _EXAMPLE, _UPLOADS = "data-held", "data-example", "data-uploads"
_PAGE = "data"


def restore_file(store: Store) -> str:
    """Bring back, after a reload of the page, the file that this browser last uploaded.

    Return the id of the data that was read from the file, or "" if there is no such data.
    """
    if _HELD in st.session_state:
        return ""
    file, data_id = kept_uploads(_PAGE) or (None, "")
    if data_id and not store.data.offers(data_id):  # Its owner has removed it since.
        drop_uploads(_PAGE)
        file, data_id = None, ""
    st.session_state[_HELD] = file and file.unread_copy()
    return str(data_id)


def keep_file(data_id: str) -> None:
    """Keep the visitor's uploaded file in the server's memory, so that it survives a reload of the page.

    `data_id` is the id of the data that was read from the file, or "" if the file was refused.
    """
    if isinstance(held := st.session_state[_HELD], HeldFile):
        keep_uploads(_PAGE, (held.unread_copy(), data_id), len(held.content))


def reopen_table(address: Address[DataView], data: UserData) -> None:
    """Show stored data in place of any upload."""
    # A new key empties the uploader.
    st.session_state[_UPLOADS] = count = st.session_state.get(_UPLOADS, 0) + 1
    options = data.preparation
    choices = {
        "scaling": options.scaling,
        "domain": ", ".join(f"{low!r}:{high!r}" for low, high in options.domain or ()),
        "missing": listed(options.missing or ()),
        "independent": options.independent,
    }
    st.session_state[_HELD] = ReopenedTable(f"reopened-{count}", data.name, data, choices=choices)
    address.set(source="table")


def held_table() -> HeldFile | ReopenedTable:
    """Return the visitor's table, or the example table if the visitor has loaded none."""
    if not st.session_state[_HELD] and _EXAMPLE not in st.session_state:
        st.session_state[_EXAMPLE] = HeldFile("example", "penguins.csv", penguins_file().read_bytes())
    held: HeldFile | ReopenedTable = st.session_state[_HELD] or st.session_state[_EXAMPLE]
    return held


def choose_table(store: Store, address: Address[DataView]) -> tuple[UserData, str | None]:
    """Show the uploader and the table's controls. Return the prepared data and the id of its upload.

    The id is None for the example.
    """
    with unless_hidden("upload", address.hidden):
        _uploader(store)
    held, is_own = held_table(), bool(st.session_state[_HELD])
    declared = {name: held.choices.get(name) for name in ("missing", "independent")}
    if isinstance(held, ReopenedTable):
        if isinstance(held.prepared.source, Drawing):
            return held.prepared, held.id
        st.caption("pacviz kept only the columns that you chose. To choose others, load the file again.")
        return held.data(**declared, **scaling_widgets(held.bind, address.hidden)), held.id
    if held.upload.is_drawing:
        return held.data(), held.id

    def bind(name: str, default: Any) -> dict[str, Any]:
        return held.bind(name, default) if is_own else address.bind(name.partition(" ")[0])

    reading = declared | (form_widgets(held) | {"missing": missing_widget(held)} if is_own else {})
    found = held.columns(make_options(reading))
    if not is_own and (unknown := [name for name in address.values.columns if name not in found]):
        address.report(ignored_in_link(f"The example has no numeric column {unknown[0]!r}."))
        address.set(columns=[name for name in address.values.columns if name in found] or DataView().columns)
    if not (usual := [name for name, is_usual in found.items() if is_usual]):
        return held.data(**reading), held.id  # Reading raises an error that says why no column fits.
    columns, scaling = columns_widget(found, bind, address.hidden), scaling_widgets(bind, address.hidden)
    if not columns:
        raise InputError("Choose at least one column.")
    chosen = None if columns == usual else columns  # With None, notes explain the omitted columns.
    return held.data(**reading, **scaling, columns=chosen), held.id if is_own else None


def _uploader(store: Store) -> None:
    key = f"data-uploader-{st.session_state.get(_UPLOADS, 0)}"

    def close() -> None:
        st.session_state[_HELD] = None
        drop_uploads(_PAGE)

    def hold() -> None:
        close()
        if file := st.session_state[key]:
            st.session_state[_HELD] = hold_file(store, file)

    label = f"Your file: {FORMATS}"
    file = st.file_uploader(label, key=key, on_change=hold, max_upload_size=upload_limit(store))
    if (held := st.session_state[_HELD]) and not file:
        st.button(f"Close {escape_markdown(held.name)}", on_click=close)
