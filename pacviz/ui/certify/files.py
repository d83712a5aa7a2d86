"""A visitor's files of real and generated rows. Only their session holds the files and the result."""

import threading
from dataclasses import dataclass
from typing import Any

import streamlit as st

from pacviz.certifying.findings import Measured
from pacviz.certifying.scoring import score
from pacviz.data.options import Preparation
from pacviz.runs.home.store import Store
from pacviz.settings import validated
from pacviz.ui.certify.state import MOST_MODELS
from pacviz.ui.data.upload import HeldFile, hold_file, preparing_widgets, reading_widgets, upload_limit
from pacviz.ui.widgets.text import plain
from pacviz.util.errors import InputError
from pacviz.util.text import printable

_RESULT = "certify-result"
_turn = threading.Lock()


@dataclass(frozen=True)
class Files:
    real: HeldFile
    generated: list[HeldFile]
    fit: HeldFile | None
    options: Preparation


def choose_files(store: Store) -> Files | None:
    """None until there are both real and generated rows."""
    about = "CSV or other text, XLSX, Parquet or .npy."
    real = _uploaded(store, "real", "Real rows that no model ever saw", about)
    about = "Independent samples, none left out. Five for each real row are plenty."
    generated = _uploaded(store, "generated", "Generated rows, a file for each model", about, many=True)
    about = (
        "Such as the training set. They give the scaling and the domain. Without them, a quarter of the real "
        "rows is set aside for that."
    )
    fit = _uploaded(store, "fit", "Other real rows, if you have them", about)
    if not (real and generated):
        st.session_state.pop(_RESULT, None)
        if real or generated or fit:
            st.markdown(
                f"**Now add the {'generated' if real else 'real'} rows.** Until then the example stays."
            )
        return None
    if len(generated) > MOST_MODELS:
        raise InputError(f"This page compares up to {MOST_MODELS} models; `pacviz certify` takes any number.")
    with st.expander("Columns, scaling and reading"):
        reading = reading_widgets(real[0])
        found = real[0].columns(validated(Preparation, reading))
        chosen = preparing_widgets(found, real[0].bind) if any(found.values()) else {}
    return Files(real[0], generated, fit[0] if fit else None, validated(Preparation, reading | chosen))


def _uploaded(store: Store, slot: str, label: str, about: str, many: bool = False) -> list[HeldFile]:
    """The files outlast a visit to another page, which empties the widget."""
    widget, kept = f"certify-upload-{slot}", f"certify-held-{slot}"

    def hold() -> None:
        given, before = st.session_state[widget], {one.id: one for one in st.session_state.get(kept, [])}
        files = given if many else filter(None, [given])
        st.session_state[kept] = [before.get(file.file_id) or hold_file(store, file) for file in files]

    shown: Any = st.file_uploader(
        label,
        key=widget,
        on_change=hold,
        accept_multiple_files=many,
        help=about,
        max_upload_size=upload_limit(store),
    )
    held: list[HeldFile] = st.session_state.get(kept, [])
    if held and not shown:
        names = plain(", ".join(file.name for file in held))
        st.button(f"Close {names}", key=f"certify-close-{slot}", on_click=st.session_state.pop, args=(kept,))
    return held


def measured_files(store: Store, files: Files) -> Measured:
    """Computed once for each choice, and for one visitor at a time."""
    key = [file and file.id for file in (files.real, files.fit, *files.generated)], files.options
    if st.session_state.get(_RESULT, [None])[0] != key:
        bar = st.progress(0, "reading the rows")
        try:
            real = files.real.upload
            if store.limits and (count := len(real.grid(files.options).lines)) > store.limits.max_n:
                raise InputError(f"This server allows {store.limits.max_n:,} real rows, not {count:,}.")
            models = {}
            for index, file in enumerate(files.generated, 1):
                name = printable(file.name)
                models[f"{name} ({index})" if name in models else name] = file.upload
            fit = files.fit and files.fit.upload
            bar.progress(0, "waiting for a turn")
            with _turn:
                found = score(real, models, fit, files.options, lambda doing, done: bar.progress(done, doing))
        finally:
            bar.empty()
        st.session_state[_RESULT] = key, found
    result: Measured = st.session_state[_RESULT][1]
    return result
