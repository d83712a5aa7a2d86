"""The Certify page's three uploaders. Their files outlast a change of page and a reload."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from pacviz.distances.comparing.findings import Findings
from pacviz.runs.home.store import Store
from pacviz.ui.certify.state import MOST_MODELS
from pacviz.ui.data.held import FORMATS, HeldFile, hold_file, upload_limit
from pacviz.ui.server.kept_uploads import KEPT_MINUTES, drop_uploads, keep_uploads, kept_uploads
from pacviz.ui.widgets.text import escape_markdown

_PAGE, _UPLOADS = "certify", "certify-uploads"
_FORMATS = f"{FORMATS}. For pictures, a .zip of their files or a .npy array."
_SLOTS = {
    "real": ("Real rows that no model ever saw", "Such as a test set."),
    "generated": (
        "Generated rows, a file for each model",
        "Independent samples, none left out. Five for each real row are plenty.",
    ),
    "fit": (
        "Other real rows, if you have them",
        "Best of all, the training set. They give the scaling and the domain, and show whether a model "
        "copies them. Without them, a quarter of the real rows is set aside.",
    ),
}


@dataclass
class Uploads:
    """The files in each uploader, and two caches of what was computed from them.

    `columns` caches the files' columns, and `result` caches the measurements. Each cache is a pair of the
    options that were used and the value that they gave.
    """

    slots: dict[str, list[HeldFile]] = field(default_factory=lambda: {slot: [] for slot in _SLOTS})
    columns: tuple[Hashable, dict[str, bool]] | None = None
    result: tuple[Hashable, Findings] | None = None

    @property
    def files(self) -> list[HeldFile]:
        return [file for files in self.slots.values() for file in files]

    def unread_copy(self) -> "Uploads":
        """Return a copy that holds the files' bytes and choices, but not their parsed tables."""
        slots = {slot: [file.unread_copy() for file in files] for slot, files in self.slots.items()}
        return replace(self, slots=slots)

    def set_files(self, slot: str, files: list[HeldFile]) -> None:
        """Replace one uploader's files.

        If any file is new, the checkbox that declares the real rows independent is cleared.
        """
        if {file.id for file in files} - {file.id for file in self.slots[slot]}:
            for real in self.slots["real"]:
                real.choices.pop("independent", None)
        self.slots[slot], self.result = files, None
        drop_uploads(_PAGE)

    def keep(self) -> bool:
        """Keep the uploads in the server's memory, so that they survive a reload of the page.

        Return False if they are too large to be kept.
        """
        size = sum(len(file.content) for file in self.files)
        is_usable = len(self.slots["generated"]) <= MOST_MODELS
        return is_usable and keep_uploads(_PAGE, self.unread_copy(), size)


def show_uploaders(store: Store) -> Uploads:
    """Show the file uploaders, and return the files that they hold."""
    if _UPLOADS not in st.session_state:
        st.session_state[_UPLOADS] = (kept_uploads(_PAGE) or Uploads()).unread_copy()
    uploads: Uploads = st.session_state[_UPLOADS]
    for slot in _SLOTS:
        _uploader(store, uploads, slot)
    if not uploads.files:
        st.caption(_FORMATS)
    elif uploads.keep():
        st.caption(f"The server's memory keeps your files for {KEPT_MINUTES} minutes, for this browser only.")
    else:
        st.caption("These files are too large or too many to be kept if you reload the page.")
    return uploads


def _uploader(store: Store, uploads: Uploads, slot: str) -> None:
    """Show one uploader, and list below it the files from before a reload or a change of page.

    Streamlit empties the widget itself on either event.
    """
    key, many = f"certify-upload-{slot}", slot == "generated"
    label, about = _SLOTS[slot]

    def in_widget() -> dict[str, Any]:
        given = st.session_state[key]
        return {file.file_id: file for file in (given or [] if many else filter(None, [given]))}

    def hold() -> None:
        before, now = {file.id: file for file in uploads.slots[slot]}, in_widget()
        files = [file for file in before.values() if file.id in now or file.id not in shown]
        files += [hold_file(store, file) for file_id, file in now.items() if file_id not in before]
        uploads.set_files(slot, files if many else files[-1:])

    def close(file_id: str) -> None:
        uploads.set_files(slot, [file for file in uploads.slots[slot] if file.id != file_id])

    st.file_uploader(
        label,
        key=key,
        on_change=hold,
        accept_multiple_files=many,
        help=f"{about} {_FORMATS}",
        max_upload_size=upload_limit(store),
    )
    shown = set(in_widget())
    earlier = [file for file in uploads.slots[slot] if file.id not in shown]
    if earlier:
        row = st.container(horizontal=True, vertical_alignment="center", gap="xsmall")
        row.markdown("Still loaded:", width="content")
        for file in earlier:
            row.button(
                f"Close {escape_markdown(file.name)}",
                f"certify-close-{file.id}",
                on_click=close,
                args=(file.id,),
            )
