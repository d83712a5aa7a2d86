"""Choosing a file, and how it is read and prepared. Only its visitor's session holds the file."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import streamlit as st

from pacviz.data.drawing import Drawing
from pacviz.data.named.datasets import penguins_file
from pacviz.data.options import Preparation
from pacviz.data.reading import Upload
from pacviz.data.reading.limits import MOST_MEGABYTES, check_bytes
from pacviz.data.reading.rows import SEPARATORS
from pacviz.runs.home.sources import make_options
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.ui.data.state import DataView
from pacviz.ui.widgets.address import Address, ignored, unless_hidden
from pacviz.ui.widgets.text import plain
from pacviz.util.errors import InputError

_HELD, _EXAMPLE, _UPLOADS = "data-held", "data-example", "data-uploads"
_SCALINGS = {"column": "Per column", "common": "Common", "none": "None"}
_MARKS = {None: "Detect", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
_UNPACKED = 10  # On a classroom server, a workbook may unzip to so many times the upload limit.


@dataclass
class _Held:
    id: str
    name: str
    # Streamlit forgets widgets on another page.
    choices: dict[str, Any] = field(default_factory=dict, kw_only=True)

    def bind(self, name: str, default: Any) -> dict[str, Any]:
        key = f"data-{self.id}-{name}"
        if key not in st.session_state:
            st.session_state[key] = self.choices.get(name, default)
        self.choices[name] = st.session_state[key]
        return {"key": key}


@dataclass
class _Reopened(_Held):
    """The numbers that were chosen from a file. The rest of it was never stored."""

    prepared: UserData

    def data(self, **values: Any) -> UserData:
        before = self.prepared.preparation.model_dump(include=set(Preparation.model_fields))
        if (options := make_options(before | values)) != make_options(before):
            self.prepared = replace(self.prepared, preparation=options)
        return self.prepared


@dataclass
class HeldFile(_Held):
    content: bytes
    most_megabytes: int = MOST_MEGABYTES
    most_unpacked: int = MOST_MEGABYTES
    found: dict[Preparation, dict[str, bool]] = field(default_factory=dict)
    prepared: tuple[Preparation, UserData] | None = None

    @cached_property
    def upload(self) -> Upload:
        try:
            check_bytes(len(self.content), self.most_megabytes)
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        return Upload(self.content, self.name, self.most_unpacked)

    def columns(self, options: Preparation) -> dict[str, bool]:
        if options not in self.found:
            self.found[options] = self.upload.columns(options)
        return self.found[options]

    def data(self, **values: Any) -> UserData:
        options = make_options(values)
        if self.prepared is None or self.prepared[0] != options:
            self.prepared = options, UserData.fresh(self.name, self.upload.read(options), options)
        return self.prepared[1]


def reopen_table(address: Address[DataView], data: UserData) -> None:
    """Show stored data in place of any upload."""
    st.session_state[_UPLOADS] = count = st.session_state.get(_UPLOADS, 0) + 1  # Which empties the uploader.
    domain = ", ".join(f"{low!r}:{high!r}" for low, high in data.preparation.domain or ())
    choices = {"scaling": data.preparation.scaling, "domain": domain}
    st.session_state[_HELD] = _Reopened(f"reopened-{count}", data.name, data, choices=choices)
    address.set(source="table")


def is_reopened() -> bool:
    return isinstance(st.session_state.get(_HELD), _Reopened)


def choose_table(store: Store, address: Address[DataView]) -> tuple[UserData, str | None]:
    """The prepared data, and the id of its upload unless it is the example."""
    with unless_hidden("upload", address.hidden):
        own = _uploaded(store)
    if isinstance(own, _Reopened):
        if isinstance(own.prepared.source, Drawing):
            return own.prepared, own.id
        st.caption("Only the chosen columns were stored. To choose others, load the file again.")
        return own.data(**_scaling_widgets(own.bind, address.hidden)), own.id
    if own is None and _EXAMPLE not in st.session_state:
        st.session_state[_EXAMPLE] = HeldFile("example", "penguins.csv", penguins_file().read_bytes())
    held: HeldFile = own or st.session_state[_EXAMPLE]
    if held.upload.is_drawing:
        return held.data(), held.id

    def bind(name: str, default: Any) -> dict[str, Any]:
        return own.bind(name, default) if own else address.bind(name.partition(" ")[0])

    reading = reading_widgets(own) if own else {}
    found = held.columns(make_options(reading))
    if not own and (unknown := [name for name in address.values.columns if name not in found]):
        address.report(ignored(f"The example has no numeric column {unknown[0]!r}."))
        address.set(columns=[name for name in address.values.columns if name in found] or DataView().columns)
    if not any(found.values()):
        return held.data(**reading), held.id  # Which says why.
    return held.data(**reading, **preparing_widgets(found, bind, address.hidden)), own.id if own else None


def preparing_widgets(
    found: dict[str, bool], bind: Callable[[str, Any], dict[str, Any]], hidden: Collection[str] = ()
) -> dict[str, Any]:
    """The columns, the scaling and the domain. `found` says of each column whether it is read by default."""
    usual = [name for name, is_usual in found.items() if is_usual]
    with unless_hidden("columns", hidden):
        columns = st.multiselect("Columns", found, wrap=True, **bind(f"columns {hash(tuple(found))}", usual))
    scaled = _scaling_widgets(bind, hidden)
    if not columns:
        raise InputError("Choose at least one column.")
    chosen = None if columns == usual else columns  # The default says why it leaves a column out.
    return {"columns": chosen, **scaled}


def _scaling_widgets(bind: Callable[[str, Any], dict[str, Any]], hidden: Collection[str]) -> dict[str, Any]:
    with unless_hidden("scaling", hidden):
        scaling = st.radio(
            "Scaling",
            _SCALINGS,
            format_func=_SCALINGS.__getitem__,
            horizontal=True,
            help="**Per column** gives each column deviation 1. **Common** divides all by one number, which "
            "keeps shapes: use it for columns in one unit. **None** keeps your units in the bounds.",
            **bind("scaling", "column"),
        )
    with unless_hidden("domain", hidden):
        domain = st.text_input(
            "Domain",
            placeholder="around the fit rows, or 0:10, -5:5",
            help="If you know each column's range, give LOW:HIGH in your units: once for all columns, or "
            "once for each with commas between. Rows outside the domain are moved onto its edge.",
            **bind("domain", ""),
        )
    return {"scaling": scaling, "domain": domain}


def upload_limit(store: Store) -> int:
    """In megabytes. A widget's limit binds only the browser; the server stops at server.maxUploadSize."""
    allowed = store.limits.max_upload if store.limits else st.get_option("server.maxUploadSize")
    return int(min(MOST_MEGABYTES, allowed))


def hold_file(store: Store, file: Any) -> HeldFile:
    """From an uploader's file. Its size is checked when it is first read."""
    limit = upload_limit(store)
    most = min(MOST_MEGABYTES, _UNPACKED * limit) if store.limits else MOST_MEGABYTES
    return HeldFile(file.file_id, file.name, file.getvalue(), limit, most)


def _uploaded(store: Store) -> HeldFile | _Reopened | None:
    key = f"data-uploader-{st.session_state.get(_UPLOADS, 0)}"

    def hold() -> None:
        st.session_state.pop(_HELD, None)
        if file := st.session_state[key]:
            st.session_state[_HELD] = hold_file(store, file)

    label = "Your file: CSV or other text, XLSX, Parquet or .npy"
    file = st.file_uploader(label, key=key, on_change=hold, max_upload_size=upload_limit(store))
    held: HeldFile | _Reopened | None = st.session_state.get(_HELD)
    if held and not file:
        st.button(f"Close {plain(held.name)}", on_click=st.session_state.pop, args=(_HELD, None))
    return held


def reading_widgets(held: HeldFile) -> dict[str, Any]:
    reading: dict[str, Any] = {}
    if (book := held.upload.workbook) and len(book.sheets) > 1:
        reading["sheet"] = st.selectbox("Sheet", book.sheets, **held.bind("sheet", book.usual_sheet))
    left, right = st.columns(2)
    reading["decimal"] = left.selectbox(
        "Decimal mark",
        _MARKS,
        format_func=_MARKS.__getitem__,
        placeholder="Detect",
        **held.bind("decimal", None),
    )
    about = (
        "The line that names the columns, or 0 if none does. A change that adds or removes a row of data "
        "reshuffles the splits, so rows that you have seen may then certify."
    )
    reading["header"] = right.number_input(
        "Header line", 0, 300, None, placeholder="Detect", help=about, **held.bind("header", None)
    )
    about = "Numbers that stand for a gap, with commas between. Write age=99 for one column."
    reading["missing"] = st.text_input(
        "Missing-value codes", placeholder="none, or -999, 9999", help=about, **held.bind("missing", "")
    )
    if held.upload.is_text:
        reading["separator"] = st.selectbox(
            "Separator",
            [None, *SEPARATORS],
            format_func=lambda name: name or "Detect",
            placeholder="Detect",
            help="What stands between the columns; none for a file of one column.",
            **held.bind("separator", None),
        )
        about = (
            "If letters look wrong: utf-8, cp1252 (Western), cp1250 (Central European), cp932 (Japanese), …"
        )
        name = st.text_input("Encoding", placeholder="Guess", help=about, **held.bind("encoding", ""))
        reading["encoding"] = name.strip() or None
    return reading
