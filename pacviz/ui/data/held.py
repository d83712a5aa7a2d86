"""A visitor's uploaded file or reopened table, with what they have chosen for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import streamlit as st

from pacviz.data.options import Preparation
from pacviz.data.reading import Upload
from pacviz.data.reading.limits import MOST_MEGABYTES, check_bytes
from pacviz.data.reading.source import errors_about
from pacviz.runs.home.sources import make_options
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.widgets.address import bind_widget

FORMATS = "CSV or other text, XLSX, Parquet or .npy, also packed as .zip, .gz, .bz2 or .xz"
_UNPACKED = 10  # On a classroom server, a file may unpack to this multiple of the upload limit.

Bind = Callable[[str, Any], dict[str, Any]]  # From a choice's name and default to its widget's arguments.


@dataclass
class Held:
    """A table that a session holds in memory, with the choices that the visitor has made for it."""

    id: str
    name: str
    # Streamlit forgets a widget's value on another page, so each is held here.
    choices: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def bind(self, name: str, default: Any, place: str = "data") -> dict[str, Any]:
        """Return the arguments that tie a Streamlit widget to `self.choices[name]`.

        The widget shows that value, or `default`, and stores any change. `place` is part of the widget's key,
        so two widgets for the same choice need different values of `place`.
        """
        value = self.choices.get(name, default)
        return bind_widget(f"{place}-{self.id}-{name}", value, partial(self.choices.__setitem__, name))


@dataclass
class ReopenedTable(Held):
    """A stored table that was opened again. It has only the columns that were chosen from its file."""

    prepared: UserData

    def data(self, **values: Any) -> UserData:
        """Return the table with these options in place of its stored ones."""
        before = self.prepared.preparation.model_dump(include=set(Preparation.model_fields))
        if (options := make_options(before | values)) != make_options(before):
            self.prepared = replace(self.prepared, preparation=options)
        return self.prepared


@dataclass
class HeldFile(Held):
    """An uploaded file's bytes, with caches of what has been read from them."""

    content: bytes
    most_megabytes: int = MOST_MEGABYTES
    most_unpacked: int = MOST_MEGABYTES
    found: dict[Preparation, dict[str, bool]] = field(default_factory=dict)
    prepared: tuple[Preparation, UserData] | None = None

    @cached_property
    def upload(self) -> Upload:
        with errors_about(self.name):
            check_bytes(len(self.content), self.most_megabytes)
        return Upload(self.content, self.name, self.most_unpacked)

    def unread_copy(self) -> "HeldFile":
        """Return a copy with the same bytes and choices, but with empty caches."""
        return replace(self, choices=dict(self.choices), found={}, prepared=None)

    def columns(self, options: Preparation) -> dict[str, bool]:
        """Map each numeric column to whether it is chosen by default."""
        if options not in self.found:
            self.found[options] = self.upload.columns(options)
        return self.found[options]

    def data(self, **values: Any) -> UserData:
        """Read the file with these options. The last result is cached."""
        options = make_options(values)
        if self.prepared is None or self.prepared[0] != options:
            self.prepared = options, UserData.fresh(self.name, self.upload.read(options), options)
        return self.prepared[1]


def upload_limit(store: Store) -> int:
    """Return the largest upload allowed, in megabytes.

    A widget's limit is enforced only by the browser. The server itself stops at `server.maxUploadSize`.
    """
    allowed = store.limits.max_upload if store.limits else st.get_option("server.maxUploadSize")
    return int(min(MOST_MEGABYTES, allowed))


def hold_file(store: Store, file: Any) -> HeldFile:
    """Wrap a file from `st.file_uploader`. The file's size is checked when it is first read."""
    limit = upload_limit(store)
    most = min(MOST_MEGABYTES, _UNPACKED * limit) if store.limits else MOST_MEGABYTES
    return HeldFile(file.file_id, file.name, file.getvalue(), limit, most)
