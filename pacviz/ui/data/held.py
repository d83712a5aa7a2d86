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
_UNPACKED = 10  # On a classroom server, a file may unpack to so many times the upload limit.

Bind = Callable[[str, Any], dict[str, Any]]  # From a choice's name and default to its widget's arguments.


@dataclass
class Held:
    id: str
    name: str
    # Streamlit forgets a widget's value on another page, so each is held here.
    choices: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def bind(self, name: str, default: Any, place: str = "data") -> dict[str, Any]:
        """The arguments that make a widget show and set a choice. Two for one choice differ in `place`."""
        value = self.choices.get(name, default)
        return bind_widget(f"{place}-{self.id}-{name}", value, partial(self.choices.__setitem__, name))


@dataclass
class ReopenedTable(Held):
    """The numbers that were chosen from a file. The rest of it was never stored."""

    prepared: UserData

    def data(self, **values: Any) -> UserData:
        before = self.prepared.preparation.model_dump(include=set(Preparation.model_fields))
        if (options := make_options(before | values)) != make_options(before):
            self.prepared = replace(self.prepared, preparation=options)
        return self.prepared


@dataclass
class HeldFile(Held):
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
        """The same bytes and choices, without the memory that reading the file took."""
        return replace(self, choices=dict(self.choices), found={}, prepared=None)

    def columns(self, options: Preparation) -> dict[str, bool]:
        if options not in self.found:
            self.found[options] = self.upload.columns(options)
        return self.found[options]

    def data(self, **values: Any) -> UserData:
        options = make_options(values)
        if self.prepared is None or self.prepared[0] != options:
            self.prepared = options, UserData.fresh(self.name, self.upload.read(options), options)
        return self.prepared[1]


def upload_limit(store: Store) -> int:
    """In megabytes. A widget's limit binds only the browser; the server stops at server.maxUploadSize."""
    allowed = store.limits.max_upload if store.limits else st.get_option("server.maxUploadSize")
    return int(min(MOST_MEGABYTES, allowed))


def hold_file(store: Store, file: Any) -> HeldFile:
    """From an uploader's file. Its size is checked when it is first read."""
    limit = upload_limit(store)
    most = min(MOST_MEGABYTES, _UNPACKED * limit) if store.limits else MOST_MEGABYTES
    return HeldFile(file.file_id, file.name, file.getvalue(), limit, most)
