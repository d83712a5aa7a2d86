"""Let a visitor choose how their files of real and generated rows are read, and measure the files."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import streamlit as st

from pacviz.data.comparing.matching import SourceWithForm
from pacviz.data.comparing.reference import measurable_columns
from pacviz.data.options import Preparation
from pacviz.data.reading.limits import check_bytes
from pacviz.data.reading.pictures import Pictures, pictures_in_upload
from pacviz.data.reading.source import errors_about
from pacviz.distances.comparing.findings import Findings
from pacviz.distances.comparing.scoring import score
from pacviz.models.catalogue import validated
from pacviz.runs.home.store import Store
from pacviz.ui.certify.state import MOST_MODELS
from pacviz.ui.certify.uploads import Uploads
from pacviz.ui.data.controls import columns_widget, form_widgets, missing_widget, scaling_widgets
from pacviz.ui.data.held import HeldFile
from pacviz.ui.widgets.text import escape_markdown
from pacviz.util.errors import InputError
from pacviz.util.text import printable

COMMON_CONTROLS = "Columns, scaling and missing values"
_one_visitor_at_a_time = threading.Lock()


@dataclass(frozen=True)
class Files:
    """The uploaded files, with the options for reading them.

    `forms` maps each file's id to the options that describe its format, such as the separator. `options`
    holds the real file's format options, and the options that apply to all files, such as the columns.
    """

    real: HeldFile
    generated: list[HeldFile]
    fit: HeldFile | None
    forms: dict[str, Preparation]
    options: Preparation
    are_pictures: bool = False

    def described(self, file: HeldFile | None) -> SourceWithForm | Pictures | None:
        """Open a file's pictures, or pair its table with its reading options. Return None for no file."""
        if file is None:
            return None
        if not self.are_pictures:
            return SourceWithForm(file.upload, self.forms[file.id])
        if not (pictures := pictures_of(file)):
            raise _mixed_files(self.real, file)
        return pictures


def pictures_of(file: HeldFile) -> Pictures | None:
    """Open a .npy file or a zip archive of pictures. Return None if the file holds something else."""
    with errors_about(file.name):
        check_bytes(len(file.content), file.most_megabytes)
    return pictures_in_upload(file.content, file.name, file.most_unpacked)


def choose_reading(store: Store, uploads: Uploads) -> Files | None:
    """Show the controls of the files. Return None until there are both real and generated rows."""
    real, generated, fit = (uploads.slots[slot] for slot in ("real", "generated", "fit"))
    if not (real and generated):
        if uploads.files:
            st.markdown(
                f"**Now add the {'generated' if real else 'real'} rows.** Until then, you see an example."
            )
        return None
    if len(generated) > MOST_MODELS:
        raise InputError(f"This page compares up to {MOST_MODELS} models; remove some of the files.")
    independent = real[0].choices.get("independent", False)
    if pictures := pictures_of(real[0]):
        _check_count(store, len(pictures))
        options = Preparation(independent=independent)
        return Files(real[0], generated, fit[0] if fit else None, {}, options, are_pictures=True)
    for file in (*generated, *fit):
        if pictures_of(file):
            raise _mixed_files(real[0], file)
    forms = {}
    tabs = st.expander("How each file is read").tabs([escape_markdown(file.name) for file in uploads.files])
    for tab, file in zip(tabs, uploads.files, strict=True):
        with tab:
            forms[file.id] = validated(Preparation, form_widgets(file))
    with st.expander(COMMON_CONTROLS):
        values = dict(forms[real[0].id]) | {"missing": missing_widget(real[0])}
        files = Files(real[0], generated, fit[0] if fit else None, forms, validated(Preparation, values))
        found = _columns(store, uploads, files)
        chosen = columns_widget(found, files.real.bind)
        values |= scaling_widgets(files.real.bind) | _column_options(found, chosen)
    values["independent"] = independent
    return replace(files, options=validated(Preparation, values))


def _mixed_files(real: HeldFile, other: HeldFile) -> InputError:
    return InputError(
        f"Only one of {real.name} and {other.name} holds pictures; give pictures in every file, or tables in "
        "every file."
    )


def _check_count(store: Store, count: int) -> None:
    if store.limits and count > store.limits.max_n:
        raise InputError(f"This server allows {store.limits.max_n:,} real rows, not {count:,}; upload fewer.")


def _columns(store: Store, uploads: Uploads, files: Files) -> dict[str, bool]:
    """Map each column that can be measured to whether it is chosen by default. The answer is cached."""
    key = files.real.id, files.options, files.fit and (files.fit.id, files.forms[files.fit.id])
    if uploads.columns is None or uploads.columns[0] != key:
        real = files.real.upload
        with st.spinner("Reading the rows"), _one_visitor_at_a_time:
            _check_count(store, len(real.grid(files.options).lines))
            uploads.columns = key, measurable_columns(real, files.described(files.fit), files.options)
    return uploads.columns[1]


def _column_options(found: dict[str, bool], chosen: list[str]) -> dict[str, Any]:
    """Return the reading option that selects the `chosen` columns.

    `found` maps each column to whether it is chosen by default. If the visitor only removed default columns,
    the option is `exclude`, so that the report can still explain why pacviz itself left other columns out. If
    the visitor added a column, the option is `columns`.
    """
    if not chosen:
        raise InputError("Choose at least one column.")
    if not all(found[name] for name in chosen):
        return {"columns": chosen}
    return {"exclude": [name for name, is_usual in found.items() if is_usual and name not in chosen]}


def measured_files(uploads: Uploads, files: Files) -> Findings:
    """Measure each model's rows against the real rows.

    The result is cached until an option changes. The server measures for one visitor at a time.
    """
    key: Hashable = tuple(files.forms.items()), files.options
    bar = st.empty()  # On every run, or the elements below would move, and an open expander would close.
    if uploads.result is None or uploads.result[0] != key:
        models = {}
        for index, file in enumerate(files.generated, 1):
            name = printable(file.name)
            models[f"{name} ({index})" if name in models else name] = files.described(file)
        real = files.described(files.real) if files.are_pictures else files.real.upload
        fit = files.described(files.fit)
        bar.progress(0, "waiting for another visitor's files to be measured")
        try:
            with _one_visitor_at_a_time:
                found = score(real, models, fit, files.options, lambda doing, done: bar.progress(done, doing))
            uploads.result = key, found
            uploads.keep()
        finally:
            bar.empty()
    return uploads.result[1]
