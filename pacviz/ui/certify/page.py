"""The Certify page: files of samples or stored runs on the left, and their intervals on the right."""

from contextlib import AbstractContextManager, suppress

import streamlit as st

from pacviz.course.half_moons import worked_example
from pacviz.data.comparing.samples import FIT
from pacviz.data.page_words import in_the_pages_words, pointing_to_the_data_page
from pacviz.data.signs import UnsettledCodeError
from pacviz.distances.comparing.findings import Findings
from pacviz.runs.home.store import Store
from pacviz.ui.certify.files import COMMON_CONTROLS, choose_reading, measured_files, pictures_of
from pacviz.ui.certify.results import show_findings
from pacviz.ui.certify.runs import choose_runs
from pacviz.ui.certify.state import CertifyView
from pacviz.ui.certify.uploads import Uploads, show_uploaders
from pacviz.ui.data.controls import form_widgets
from pacviz.ui.data.declarations import ask_about_codes
from pacviz.ui.data.held import HeldFile
from pacviz.ui.server.visitor import current_store
from pacviz.ui.widgets.address import Address, unless_hidden
from pacviz.ui.widgets.text import escape_markdown, show_error
from pacviz.util.errors import InputError

_SOURCES = {"samples": "Files of samples", "runs": "Stored runs"}
_CONFIDENCES = {"0.1": "90%", "0.05": "95%", "0.01": "99%"}
_ROWS = {"500": "500", "4000": "4,000", "16000": "16,000"}
_HOW_TO_READ = (
    "A bar holds a model's true distance from the data. Where two bars of a chart do not meet, one model is "
    "proved nearer. The dashed lines are for scale: U is only an estimate of W₁, here for three simple "
    "stand-ins for a model."
)
# Computed once, even if a whole class opens the page at the same moment.
_example = st.cache_resource(show_spinner="Matching the rows")(worked_example)


def show_certify() -> None:
    store, address = current_store(), Address.current(CertifyView, "certify", ["upload"])
    faults = st.container()
    left, right = st.container(key="certify-page").columns([3, 8], gap="medium")
    with left:
        st.markdown("**How far is a generator from the data?** Its samples give a lower and an upper bound.")
        address.choice(st.radio, "Source", "source", _SOURCES, horizontal=True, label_visibility="collapsed")
        inputs = st.container()
        address.choice(st.radio, "Confidence", "delta", _CONFIDENCES, horizontal=True)
        st.caption(_HOW_TO_READ)
    with inputs:
        if address.values.source == "runs":
            _from_runs(store, address, right)
        else:
            _from_samples(store, address, right)
    with faults:
        address.show_faults()
    address.write()


def _from_runs(store: Store, address: Address[CertifyView], right: AbstractContextManager[None]) -> None:
    """Let the visitor pick stored runs, and show their intervals in the column `right`."""
    try:
        data, measured = choose_runs(store, address)
        with right:
            st.markdown(f"#### Runs on {escape_markdown(data)}")
            show_findings(measured.at(float(address.values.delta)), pointing_to_the_data_page)
    except InputError as error:
        with right:
            show_error(str(error))


def _from_samples(store: Store, address: Address[CertifyView], right: AbstractContextManager[None]) -> None:
    """Let the visitor upload files, and show their intervals, or the example's, in the column `right`."""
    with unless_hidden("upload", address.hidden):
        uploads = show_uploaders(store)
        try:
            files = choose_reading(store, uploads)
            with right:
                if files:
                    st.markdown(f"#### Against {escape_markdown(files.real.name)}")
                measured = measured_files(uploads, files) if files else _from_example(address)
                found = measured.at(float(address.values.delta))
                show_findings(found, in_the_pages_words, files.real if files else None)
        except UnsettledCodeError as error:
            with right:
                _ask_about_codes(error, uploads)
        except InputError as error:
            with right:
                _show_refusal(str(error), uploads.files)


def _from_example(address: Address[CertifyView]) -> Findings:
    """Show the built-in example's heading and its buttons for the number of real rows.

    Return the example's measurements for the chosen number.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("#### Example: three mixtures, fitted to two half-moons", width="stretch")
        about = "More real rows narrow the intervals, and so tell more models apart."
        address.choice(st.radio, "Real rows", "n", _ROWS, horizontal=True, help=about)
    return _example(int(address.values.n))


def _ask_about_codes(error: UnsettledCodeError, uploads: Uploads) -> None:
    """Ask whether a suspicious number in an uploaded file is a code for a missing value."""
    (file,) = uploads.slots["fit" if str(error).startswith(FIT) else "real"]
    question = f"In {file.name}, {error.codes.cause}. Is it one? Nothing is measured until you answer."
    ask_about_codes(uploads.slots["real"][0], error.codes, question)


def _show_refusal(message: str, files: list[HeldFile]) -> None:
    """Show why the files were refused, with the controls that can mend the file that is named."""
    show_error(in_the_pages_words(message))
    lacks_a_column = "--columns" in message  # The file's header or separator may have been misread.
    if not lacks_a_column and any(flag in message for flag in ("--missing", "--domain", "--exclude")):
        st.caption(f"To fix this error, change the settings under “{COMMON_CONTROLS}”.")
        return
    for file in (file for file in files if message.startswith(f"{file.name}: ")):
        with suppress(InputError):  # No control helps pictures, or a file that cannot be opened.
            if pictures_of(file):
                return
            _ = file.upload.workbook
            with st.container(border=True, width=480):
                st.markdown(f"**How {escape_markdown(file.name)} is read**")
                form_widgets(file, place="refused")
