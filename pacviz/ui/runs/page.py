"""The Runs page: a list on the left, and on the right the ticked runs side by side."""

import math
from typing import IO, Annotated, Any, Literal, get_args

import streamlit as st
from pydantic import AfterValidator, BaseModel, Field

from pacviz.bounds.catalogue import find_theorem
from pacviz.models.catalogue import MODELS
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import State
from pacviz.runs.home.listing import is_example
from pacviz.runs.sharing.archive import import_run
from pacviz.ui.runs.actions import delete_button
from pacviz.ui.runs.comparison import show_side_by_side
from pacviz.ui.runs.entries import RunEntry, all_entries, entry_of
from pacviz.ui.server.visitor import current_store
from pacviz.ui.widgets.address import Address
from pacviz.ui.widgets.lab_links import lab_link
from pacviz.ui.widgets.text import escape_markdown
from pacviz.util.errors import InputError
from pacviz.views.side_by_side import LETTERS

_RUNS_PER_PAGE = 9
_FIRST_EXAMPLES = ("example-wgan-ring", "example-wgan-ring-sigma-0.1")
_KINDS = ("own", "imported", "example", *get_args(State))


def _few_enough(runs: tuple[str, ...]) -> tuple[str, ...]:
    """Drop repeated ids, and refuse more runs than can be compared."""
    if len(runs := tuple(dict.fromkeys(runs))) > len(LETTERS):
        raise InputError(f"At most {len(LETTERS)} runs can be compared; untick one first.")
    return runs


class RunsView(BaseModel, frozen=True):
    """The state that a link to the Runs page holds."""

    runs: Annotated[tuple[str, ...], AfterValidator(_few_enough)] = ()
    bound: Annotated[str, AfterValidator(lambda name: name and find_theorem(name).id)] = ""
    search: str = ""
    model: Literal[("all", *MODELS)] = "all"  # type: ignore[valid-type]
    show: Literal[("all", *_KINDS)] = "all"  # type: ignore[valid-type]
    page: int = Field(default=1, ge=1)


def show_runs() -> None:
    arriving = "address-runs" not in st.session_state and not st.query_params
    _RunsPage().show(arriving)


class _RunsPage:
    def __init__(self) -> None:
        self.store, self.address = current_store(), Address.current(RunsView, "runs", ["list", "import"])

    def show(self, arriving: bool) -> None:
        """Show the page.

        `arriving` means that the visitor has just opened the page with no link to particular runs. Their
        newest run is then selected, or two example runs if they have no runs.
        """
        address = self.address
        entries, damaged = all_entries(self.store)
        entries.sort(key=lambda entry: is_example(entry.run) and entry.run.id not in _FIRST_EXAMPLES)
        if arriving:
            address.set(runs=_FIRST_EXAMPLES if is_example(entries[0].run) else (entries[0].run.id,))
        chosen = self._chosen()
        address.show_faults()
        if address.shows("list"):
            left, right = st.columns([2, 3], gap="medium")
            with left:
                listed = self._list(entries)
                self._damaged(damaged)
        else:
            listed, right = [], st.container()
        with right:
            show_side_by_side(self.store, address, chosen)
        address.write()
        if active := [entry for entry in (*listed, *chosen.values()) if entry.progress.active]:
            _rerun_on_change(active)

    def _chosen(self) -> dict[str, RunEntry]:
        """Return the ticked runs that can be opened, each under its letter."""
        deleted, found = st.session_state.pop("runs-deleted", None), []
        for run_id in self.address.values.runs:
            try:
                found.append(entry_of(self.store.open(run_id)))
            except InputError as error:
                if run_id != deleted:
                    self.address.report(str(error))
        self.address.set(runs=tuple(entry.run.id for entry in found))
        return dict(zip(LETTERS, found, strict=False))

    def _list(self, entries: list[RunEntry]) -> list[RunEntry]:
        """Show the filters and one page of the matching runs, and return the runs that are shown."""
        address = self.address
        self._filters()
        view, words = address.values, address.values.search.casefold().split()
        matching = [
            entry
            for entry in entries
            if view.model in ("all", entry.run.launch.model)
            and view.show in _kinds(entry)
            and entry.matches(words)
        ]
        pages = max(1, math.ceil(len(matching) / _RUNS_PER_PAGE))
        address.set(page=(page := min(view.page, pages)))
        listed = matching[(page - 1) * _RUNS_PER_PAGE : page * _RUNS_PER_PAGE]
        for entry in listed:
            self._row(entry)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Previous", disabled=page == 1, on_click=address.set, kwargs={"page": page - 1})
            st.button("Next", disabled=page == pages, on_click=address.set, kwargs={"page": page + 1})
            st.caption(f"Page {page} of {pages} · {len(matching):,} of {len(entries):,} runs")
        return listed

    def _filters(self) -> None:
        address = self.address

        def bind_filter(name: str) -> dict[str, Any]:
            return address.bind(name, lambda chosen: address.set(**{name: chosen}, page=1))

        with st.container(horizontal=True, vertical_alignment="bottom"):
            if address.shows("search"):
                st.text_input("Search", placeholder="name, data or id", **bind_filter("search"))
            if address.shows("model"):
                labels = {"all": "all"} | {name: kind.label for name, kind in MODELS.items()}
                st.selectbox(
                    "Model", labels, format_func=labels.__getitem__, width=100, **bind_filter("model")
                )
            if address.shows("show"):
                st.selectbox("Show", ("all", *_KINDS), width=115, **bind_filter("show"))
            if address.shows("import"):
                with st.popover("Import"):
                    # A new key empties the uploader.
                    key = f"archive-{st.session_state.get('runs-uploads', 0)}"
                    st.file_uploader("An exported run", "zip", key=key, on_change=self._import, args=(key,))

    def _import(self, key: str) -> None:
        if (file := st.session_state[key]) is None:
            return
        st.session_state["runs-uploads"] = st.session_state.get("runs-uploads", 0) + 1
        self.address.attempt(lambda: self._open_archive(file))

    def _open_archive(self, file: IO[bytes]) -> None:
        before = self.store.run_ids()
        run = import_run(self.store, file)
        self.address.move(**dict(RunsView()))
        self.address.set(runs=(run.id,))
        st.toast("You have imported this run before." if run.id in before else "Imported.")

    def _row(self, entry: RunEntry) -> None:
        runs, run_id = self.address.values.runs, entry.run.id
        toggled = tuple(other for other in runs if other != run_id) if run_id in runs else (*runs, run_id)
        st.session_state[key := f"tick-{run_id}"] = run_id in runs
        facts = " · ".join(filter(None, [entry.name and entry.title, entry.facts, entry.headline]))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key=f"row-{run_id}"):
            st.checkbox(
                f"**{escape_markdown(entry.name or entry.title)}**  \n{escape_markdown(facts)}",
                key=key,
                width="stretch",
                wrap=True,
                disabled=not self.address.shows("runs"),
                on_change=self.address.set,
                kwargs={"runs": toggled},
            )
            lab_link(entry.run, "Open")

    def _damaged(self, damaged: dict[str, str]) -> None:
        """List the run folders that cannot be opened, each with its error and a button to delete it."""
        if damaged:
            with st.expander(f"Folders that cannot be opened: {len(damaged)}", expanded=True):
                for run_id, fault in list(damaged.items())[:_RUNS_PER_PAGE]:
                    st.markdown(escape_markdown(fault))
                    if self.store.owns(run := RunFolder(self.store.runs_path / run_id)):
                        delete_button(self.store, run, run_id)


def _kinds(entry: RunEntry) -> tuple[str, ...]:
    """Return the options of the page's "Show" filter under which this run is listed.

    For a finished run from an archive, they are ("all", "imported", "finished").
    """
    source = "example" if is_example(entry.run) else "imported" if entry.origin else "own"
    return "all", source, entry.progress.state


@st.fragment(run_every=1.5)
def _rerun_on_change(active: list[RunEntry]) -> None:
    """Rerun the page as soon as one of these queued or running runs changes its state."""
    try:
        changed = any(entry.run.progress() != entry.progress for entry in active)
    except InputError:
        changed = True
    if changed:
        st.rerun()
