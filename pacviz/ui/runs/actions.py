"""The buttons for one run: rename, open, export, save as a page, verify, stop and delete."""

import io
import json
from collections.abc import Callable

import streamlit as st

from pacviz.course.static.lab import Page, own_data, why_no_page
from pacviz.data.page_words import pointing_to_the_data_page
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.listing import is_example
from pacviz.runs.home.store import Store
from pacviz.runs.sharing.archive import export_run
from pacviz.runs.sharing.repeat import repeat_caveats, repeat_command
from pacviz.runs.sweeps.folder import sweep_with
from pacviz.ui.runs.entries import RunEntry
from pacviz.ui.server.workers import run_command
from pacviz.ui.widgets.download_buttons import PRIVATE, page_button, samples_button
from pacviz.ui.widgets.lab_links import lab_link
from pacviz.ui.widgets.text import escape_markdown, show_error

_MOST_DIFFERENCES = 8


def show_actions(store: Store, entry: RunEntry, attempt: Callable[[Callable[[], None]], None]) -> None:
    """Show the buttons that this visitor may use on a run. `attempt` runs an action and shows its error."""
    run, progress, owned = entry.run, entry.progress, store.owns(entry.run)
    if progress.error:
        show_error(progress.error)
    if owned:
        key = f"name-{run.id}"
        st.text_input(
            "Name",
            entry.name or "",
            key=key,
            on_change=lambda: attempt(lambda: store.rename(run, st.session_state[key])),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        lab_link(run, "Open in the lab")
        samples_button(run, f"samples-{run.id}")
        _export_button(store, entry)
        why_not = why_no_page(run) or (None if run.settings.dataset or owned else PRIVATE)
        page_button(run.id, lambda: Page.of_run(store, run), own_data(run), why_not)
        checkable = (owned or is_example(run)) and entry.headline is not None
        about = "Recompute the certificate from the weights and the data."
        if checkable and st.button("Verify", key=f"verify-{run.id}", help=about):
            with st.spinner("Recomputing"):
                attempt(lambda: _verify(store, run))
            st.rerun()
        if owned and progress.active:
            label = "Stopping" if run.stop_requested else "Stop"
            st.button(label, key=f"stop-{run.id}", on_click=lambda: attempt(lambda: store.stop(run)))
        if owned:
            delete_button(store, run, entry.name or entry.title)
    _show_verdict(run)
    st.caption(escape_markdown(" ".join([f"To repeat run {run.id}:", *repeat_caveats(run)])))
    st.code(repeat_command(run), language=None, wrap_lines=True)


def delete_button(store: Store, run: RunFolder, title: str) -> None:
    """Show a button that deletes a run after asking. The question names the run by `title`."""
    if st.button("Delete", key=f"delete-{run.id}"):
        _ask_to_delete(store, run, title)


@st.dialog("Delete this run?")
def _ask_to_delete(store: Store, run: RunFolder, title: str) -> None:
    st.markdown(f"**{escape_markdown(title)}**\n\nIts measurements and weights will be gone for good.")
    if sweep := sweep_with(store, run):
        size = len(sweep.design.cells)
        st.markdown(
            f"It is one of the {size} runs of the sweep **{escape_markdown(sweep.id)}**. "
            "The sweep's best bound will be the best of the remaining runs, and will still "
            f"pay for all {size}. Resuming the sweep trains this run again."
        )
    with st.container(horizontal=True):
        if st.button("Keep it"):
            st.rerun()
        if st.button("Delete it", type="primary"):
            store.delete(run)
            st.session_state["runs-deleted"] = run.id
            st.rerun()


def _export_button(store: Store, entry: RunEntry) -> None:
    def archive() -> bytes:
        export_run(store, entry.run, file := io.BytesIO())
        return file.getvalue()

    run, why_not = entry.run, None
    if entry.progress.active:
        why_not = "A run can be exported once it has ended."
    elif not (run.settings.dataset or store.owns(run)):
        why_not = PRIVATE
    data = "without the images" if run.plan.space.is_image else "with all the data"
    st.download_button(
        "Export",
        archive,
        f"{run.id}.zip",
        "application/zip",
        key=f"export-{run.id}",
        help=why_not or f"The run as one zip file, {data} that it trained on.",
        on_click="ignore",
        icon=":material/download:",
        disabled=why_not is not None,
    )


def _verify(store: Store, run: RunFolder) -> None:
    """Verify a run in another process, and keep the verdict in the session."""
    if store.limits and not is_example(run):  # An imported run has not been checked against the limits.
        store.limits.check_size(run.recipe)
    st.session_state[f"verdict-{run.id}"] = json.loads(run_command("verify", run.id, "--json"))


def _show_verdict(run: RunFolder) -> None:
    """Show the outcome of the run's last verification in this session, if there was one."""
    if (verdict := st.session_state.get(f"verdict-{run.id}")) is None:
        return
    lines = "".join(f"\n- {escape_markdown(line)}" for line in verdict["differences"][:_MOST_DIFFERENCES])
    notes = "".join(f"\n- {escape_markdown(pointing_to_the_data_page(line))}" for line in verdict["notes"])
    if verdict["verified"]:
        st.success(
            f"Verified: the numbers follow from the settings, the data and the weights.{notes}",
            icon=":material/check:",
        )
    else:
        st.error(
            f"The stored numbers do not follow from the settings, the data and the weights:{lines}",
            icon=":material/error:",
        )
        st.caption(notes)
