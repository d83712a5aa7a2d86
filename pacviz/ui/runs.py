"""The Runs page: a list on the left, and on the right the ticked runs side by side."""

import math
from typing import Annotated, Any, Literal, get_args

import streamlit as st
from pydantic import AfterValidator, BaseModel, Field

from pacviz.bounds.catalogue import THEOREMS, find_theorem
from pacviz.bounds.wording import sentence
from pacviz.errors import InputError
from pacviz.figures import compare
from pacviz.figures.compare import LETTERS, Compared
from pacviz.runs import report
from pacviz.runs.archive import import_run
from pacviz.runs.folder import RunFolder
from pacviz.runs.record import State
from pacviz.runs.store import Store, is_example
from pacviz.settings import MODELS
from pacviz.ui.address import Address
from pacviz.ui.chart import show_chart
from pacviz.ui.runs_actions import delete_button, lab_link, show_actions
from pacviz.ui.runs_list import Entry, all_entries, entry_of, main_theorem
from pacviz.ui.table import show_table
from pacviz.ui.text import plain, show_error
from pacviz.ui.visitor import current_store

_PAGE = 9
_FIRST_EXAMPLES = ("example-wgan-ring", "example-wgan-ring-sigma-0.1")
_KINDS = ("own", "imported", "example", *get_args(State))


def _few(runs: tuple[str, ...]) -> tuple[str, ...]:
    if len(runs := tuple(dict.fromkeys(runs))) > len(LETTERS):
        raise InputError(f"At most {len(LETTERS)} runs can be compared; untick one first.")
    return runs


class _View(BaseModel, frozen=True):
    runs: Annotated[tuple[str, ...], AfterValidator(_few)] = ()
    bound: Annotated[str, AfterValidator(lambda name: name and find_theorem(name).id)] = ""
    search: str = ""
    model: Literal[("all", *MODELS)] = "all"  # type: ignore[valid-type]
    show: Literal[("all", *_KINDS)] = "all"  # type: ignore[valid-type]
    page: int = Field(default=1, ge=1)


def show_runs() -> None:
    arriving = "address-runs" not in st.session_state and not st.query_params
    page = _Page(current_store(), Address(_View, "runs", ["list", "import"]))
    page.show(arriving)


class _Page:
    def __init__(self, store: Store, address: Address[_View]) -> None:
        self.store, self.address = store, address

    def show(self, arriving: bool) -> None:
        address = self.address
        entries, damaged = all_entries(self.store)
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
            self._side_by_side(chosen)
        address.write()
        if active := [entry for entry in (*listed, *chosen.values()) if entry.progress.active]:
            _rerun_on_change(active)

    def _chosen(self) -> dict[str, Entry]:
        deleted, found = st.session_state.pop("runs-deleted", None), []
        for run_id in self.address.values.runs:
            try:
                found.append(entry_of(self.store.open(run_id)))
            except InputError as error:
                if run_id != deleted:
                    self.address.report(str(error))
        self.address.set(runs=tuple(entry.run.id for entry in found))
        return dict(zip(LETTERS, found, strict=False))

    def _list(self, entries: list[Entry]) -> list[Entry]:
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
        pages = max(1, math.ceil(len(matching) / _PAGE))
        address.set(page=(page := min(view.page, pages)))
        listed = matching[(page - 1) * _PAGE : page * _PAGE]
        for entry in listed:
            self._row(entry)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.button("Previous", disabled=page == 1, on_click=address.set, kwargs={"page": page - 1})
            st.button("Next", disabled=page == pages, on_click=address.set, kwargs={"page": page + 1})
            st.caption(f"Page {page} of {pages} · {len(matching):,} of {len(entries):,} runs")
        return listed

    def _filters(self) -> None:
        address = self.address

        def bound(name: str) -> dict[str, Any]:
            return address.bind(name, lambda chosen: address.set(**{name: chosen}, page=1))

        with st.container(horizontal=True, vertical_alignment="bottom"):
            if address.shows("search"):
                st.text_input("Search", placeholder="name, data or id", **bound("search"))
            if address.shows("model"):
                labels = {"all": "all"} | {name: kind.label for name, kind in MODELS.items()}
                st.selectbox("Model", labels, format_func=labels.__getitem__, width=100, **bound("model"))
            if address.shows("show"):
                st.selectbox("Show", ("all", *_KINDS), width=115, **bound("show"))
            if address.shows("import"):
                with st.popover("Import"):
                    # A new key empties the uploader.
                    key = f"archive-{st.session_state.get('runs-uploads', 0)}"
                    st.file_uploader("An exported run", "zip", key=key, on_change=self._import, args=(key,))

    def _import(self, key: str) -> None:
        if (file := st.session_state[key]) is None:
            return
        st.session_state["runs-uploads"] = st.session_state.get("runs-uploads", 0) + 1
        before = self.store.run_ids()
        try:
            run = import_run(self.store, file)
        except InputError as error:
            self.address.report(str(error))
            return
        self.address.set(**dict(_View(runs=(run.id,))))
        st.toast("You have imported this run before." if run.id in before else "Imported.")

    def _row(self, entry: Entry) -> None:
        runs, run_id = self.address.values.runs, entry.run.id
        toggled = tuple(other for other in runs if other != run_id) if run_id in runs else (*runs, run_id)
        st.session_state[key := f"tick-{run_id}"] = run_id in runs
        facts = " · ".join(filter(None, [entry.name and entry.title, entry.facts, entry.headline]))
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key=f"row-{run_id}"):
            st.checkbox(
                f"**{plain(entry.name or entry.title)}**  \n{plain(facts)}",
                key=key,
                width="stretch",
                wrap=True,
                on_change=self.address.set,
                kwargs={"runs": toggled},
            )
            lab_link(entry.run, "Open")

    def _damaged(self, damaged: dict[str, str]) -> None:
        if damaged:
            with st.expander(f"Folders that cannot be opened: {len(damaged)}", expanded=True):
                for run_id, fault in list(damaged.items())[:_PAGE]:
                    st.markdown(plain(fault))
                    if self.store.owns(run := RunFolder(self.store.runs_path / run_id)):
                        delete_button(self.store, run, run_id)

    def _side_by_side(self, chosen: dict[str, Entry]) -> None:
        if not chosen:
            st.info("Tick a run to name, export or verify it, and up to four to compare them.")
            return
        for letter, entry in chosen.items():
            owned = self.store.owns(entry.run)
            called = " · ".join(filter(None, [entry.name if owned else None, entry.title]))
            whose = "" if owned or is_example(entry.run) else " · another visitor's"
            # The key keeps it open while its label changes.
            with st.expander(
                f"**{letter}** · {plain(f'{called} · {entry.facts}{whose}')}",
                expanded=len(chosen) == 1,
                key=f"actions-{entry.run.id}-{len(chosen) == 1}",
            ):
                show_actions(self.store, entry, self.address.report)
        for letter, entry in chosen.items():
            if entry.origin and not entry.origin.verified:
                st.warning(f"{letter} is {entry.origin.text}: its numbers are only its author's claim.")
        if compared := self._compared(chosen):
            _charts(compared)
        _tables(compared, {letter: entry.run for letter, entry in chosen.items()})

    def _compared(self, chosen: dict[str, Entry]) -> list[Compared]:
        met = {letter: report.applicable(entry.run)[0] for letter, entry in chosen.items()}
        labels = {"": "each run's main bound"} | {
            t.id: f"{t.name} ({t.id})" for own in met.values() for t in own
        }
        if self.address.values.bound not in labels:
            self.address.set(bound="")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            if self.address.shows("bound"):
                st.selectbox("Bound", labels, format_func=labels.__getitem__, **self.address.bind("bound"))
            if self.address.shows("list"):
                st.button("Untick all", on_click=self.address.set, kwargs={"runs": ()})
        compared = []
        for letter, entry in chosen.items():
            theorem = THEOREMS.get(self.address.values.bound) or main_theorem(entry.run)
            try:
                frames = entry.run.frames()
            except InputError as error:
                show_error(str(error))
                continue
            if theorem not in met[letter]:
                st.caption(f"{theorem.name} does not apply to {letter}.")
            elif report.certified_frame(entry.progress, frames):
                compared.append(Compared(letter, entry.run, theorem, frames))
            else:
                st.caption(f"{letter} is {entry.progress.state}, and has no certificate to show.")
        return compared


def _kinds(entry: Entry) -> tuple[str, ...]:
    source = "example" if is_example(entry.run) else "imported" if entry.origin else "own"
    return "all", source, entry.progress.state


def _charts(compared: list[Compared]) -> None:
    letters = ", ".join(one.letter for one in compared)
    alt = f"The terms of the bound for {letters}, stacked. The table of results has the numbers."
    show_chart(
        compare.stacked_terms(compared), key="terms", alt=alt, height=150 + 30 * len(compared), min_width=560
    )
    if len(compared) > 1:
        kinds = {(one.theorem.quantity.text, one.run.plan.space.units) for one in compared}
        unlike = " These bounds are on different quantities, or in different units." * (len(kinds) > 1)
        st.caption(f"Each confidence holds for its run alone, not for the best of them.{unlike}")
    for one in compared:
        if one.result.invalid_because:
            st.warning(f"{one.letter} is invalid. {sentence(one.result)}")
    left, right = st.columns(2)
    with left:
        alt = f"The bound of {letters}, as estimated at each step of training."
        show_chart(compare.over_training(compared), key="training", alt=alt, height=240)
    with right:
        if figure := compare.against_lam(compared):
            alt = f"The bound of {letters} against λ, with a dot at the λ of training."
            show_chart(figure, key="lambda", alt=alt, height=240)
    places = [place for _ in compared[::2] for place in st.columns(2)]
    pictures = zip(places, compared, compare.samples(compared), strict=False)
    for column, one, figure in pictures:
        with column:
            how = "as a grid of images" if one.run.plan.space.side else "in pink, over its data, in grey"
            alt = f"The samples of {one.letter}, {how}."
            show_chart(figure, key=f"samples-{one.letter}", alt=alt, height=240)


def _tables(compared: list[Compared], runs: dict[str, RunFolder]) -> None:
    left, right = st.columns(2) if len(runs) <= 2 else (st.container(), st.container())
    with left:
        header, rows = compare.settings_table(runs)
        if rows:
            show_table(header, rows, key="settings", caption="Settings" + " that differ" * (len(runs) > 1))
        else:
            st.caption("These runs have the same settings.")
    with right:
        if compared:
            show_table(*compare.results_table(compared), key="results", caption="Results")


@st.fragment(run_every=1.5)
def _rerun_on_change(active: list[Entry]) -> None:
    try:
        changed = any(entry.run.progress() != entry.progress for entry in active)
    except InputError:
        changed = True
    if changed:
        st.rerun()
