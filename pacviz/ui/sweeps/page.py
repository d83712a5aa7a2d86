"""The Sweeps page: a form on the left; on the right one sweep, or the papers' experiments."""

from functools import partial

import streamlit as st

from pacviz.course.static.lab import Page
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import Design, make_design
from pacviz.runs.sweeps.folder import EXAMPLE_SWEEPS, Sweep, example_sweeps, find_sweep, own_sweeps
from pacviz.runs.sweeps.results import Results
from pacviz.ui.server.visitor import current_store
from pacviz.ui.server.workers import workers
from pacviz.ui.sweeps.form import SweepsView, form_of, show_form
from pacviz.ui.sweeps.papers import show_papers
from pacviz.ui.sweeps.results import follow, show_results
from pacviz.ui.widgets.address import Address, ignored_in_link
from pacviz.ui.widgets.components import inputs_and_results
from pacviz.ui.widgets.data_options import check_settled
from pacviz.ui.widgets.download_buttons import PRIVATE, page_button
from pacviz.ui.widgets.text import escape_markdown
from pacviz.util.errors import InputError

_EXAMPLE = "example-sigma0"
_TABS = {"sweep": "Your sweeps", "papers": "The papers"}


def show_sweeps() -> None:
    _SweepsPage().show()


class _SweepsPage:
    def __init__(self) -> None:
        self.store = current_store()
        self.address = Address.current(SweepsView, "sweeps", controls=["train"])

    def show(self) -> None:
        address, own = self.address, own_sweeps(self.store)
        results = Results(self._chosen(own))
        if (bound_id := address.values.bound) not in results.theorems:
            if bound_id:
                address.report(ignored_in_link(f"This sweep has no bound {bound_id!r}."))
            address.set(bound=results.headline)
        address.choice(
            st.segmented_control, "View", "tab", _TABS, required=True, label_visibility="collapsed"
        )
        if address.values.tab == "papers":
            show_papers(address, self.store, lambda design: address.attempt(partial(self._start, design)))
        else:
            form, shown = inputs_and_results()
            with form:
                show_form(address, self.store, partial(address.attempt, self._start_from_form))
            with shown:
                address.show_faults()
                self._show_sweep(results, own)
        address.write()

    def _chosen(self, own: list[Sweep]) -> Sweep:
        """Return the sweep that the link names, or else the visitor's latest, or else the example.

        The form gets that sweep's settings, unless the link or the visitor has filled it in.
        """
        view = self.address.values
        if view.sweep:
            try:
                sweep = Sweep.open(self.store, view.sweep)
            except InputError as error:
                self.address.report(ignored_in_link(error))
            else:
                # Once the page has been shown, its address names every field of the form.
                if "sweep" in st.query_params and form_of(sweep.design).keys().isdisjoint(st.query_params):
                    self.address.set(**self._form_of(sweep))
                return sweep
        sweep = own[0] if own else Sweep.open(self.store, _EXAMPLE)
        if not view.data and not any(text for name, text in view.texts().items() if name != "dataset"):
            self.address.set(**self._form_of(sweep))
        self.address.set(sweep=sweep.id)
        return sweep

    def _show_sweep(self, results: Results, own: list[Sweep]) -> None:
        address, sweep, bound_id = self.address, results.sweep, self.address.values.bound
        labels = {each.id: _label(each) for each in (*own, *example_sweeps(self.store), sweep)}

        def reopen(sweep_id: str) -> None:
            address.move(sweep=sweep_id, bound="")
            address.attempt(lambda: self._refill_form(Sweep.open(self.store, sweep_id)))

        with st.container(horizontal=True, vertical_alignment="bottom"):
            address.choice(st.selectbox, "Sweep", "sweep", labels, reopen)
            names = {theorem.id: theorem.name for theorem in results.theorems.values()}
            address.choice(st.selectbox, "Bound", "bound", names, width=190)
            why_not = None if results.count("finished") else "You can save a page once a run has finished."
            why_not = PRIVATE if sweep.design.data and not sweep.is_own else why_not
            page_button(sweep.id, partial(Page.of_sweep, self.store, sweep), sweep.design.data, why_not)
            if sweep.is_own:
                self._actions(sweep, results)
        follow(results, partial(show_results, bound_id=bound_id))

    def _actions(self, sweep: Sweep, results: Results) -> None:
        """Show the buttons that stop, resume and delete a sweep."""
        if results.count("queued", "running"):
            st.button("Stop", on_click=self.address.attempt, args=[sweep.stop])
        elif results.state != "running" and results.count("finished") < len(results.cells):
            st.button("Resume", on_click=self.address.attempt, args=[partial(_resume, sweep)])
        with st.popover("Delete", key=f"delete-{sweep.id}"):
            names = [self.store.name(cell.run) for cell in results.cells if cell.run]
            named = [escape_markdown(name) for name in names if name]
            which = f"{len(names) - len(named)} of its runs" if named else "all its runs"
            st.write(f"Delete this sweep and {which}? This cannot be undone.")
            if named:
                st.write(f"The runs that you named stay on the Runs page: {', '.join(named)}.")
            delete = partial(self._delete, sweep)
            st.button("Yes, delete", type="primary", on_click=self.address.attempt, args=[delete])

    def _form_of(self, sweep: Sweep) -> dict[str, str]:
        """Return the form's values for a sweep, or {} if the sweep's data is no longer available."""
        data = sweep.design.data
        return form_of(sweep.design) if data is None or self.store.data.offers(data.id) else {}

    def _refill_form(self, sweep: Sweep) -> None:
        """Fill the form with a sweep's settings.

        A link can hide some of the form's fields. If a hidden field would have to change, the whole form is
        left as it is, because the visitor could not change that field back.
        """
        form = self._form_of(sweep)
        if all(self.address.shows(k) or getattr(self.address.values, k) == v for k, v in form.items()):
            self.address.set(**form)

    def _start_from_form(self) -> None:
        view = self.address.values
        data = self.store.data.find(view.data).reference if view.data else None
        self._start(make_design(view.model, view.texts(), data))

    def _start(self, design: Design) -> None:
        """Start a sweep.

        If an unfinished sweep has the same settings, resume that one. A second click on Train therefore makes
        no duplicate.
        """
        if design.data:
            check_settled(self.store, design.data)
        sweep = find_sweep(self.store, design)
        is_same = sweep and sweep.design.data == design.data  # The table's declarations may have changed.
        if sweep is None or not is_same or Results(sweep).state == "finished":
            data = self.store.data.load(design.data) if design.data else None
            sweep = Sweep.create(self.store, design, data)
        _resume(sweep)
        self.address.set(sweep=sweep.id)
        self.address.move(bound="")

    def _delete(self, sweep: Sweep) -> None:
        sweep.delete()
        self.address.set(sweep="")
        self.address.move(bound="")


def _resume(sweep: Sweep) -> None:
    """Queue a sweep's unfinished runs, and wake the workers."""
    try:
        local.queue_missing(sweep)
    finally:
        workers().wake()


def _label(sweep: Sweep) -> str:
    """Return the line that stands for a sweep in the list of sweeps."""
    design = sweep.design
    is_example = sweep.path.parent == EXAMPLE_SWEEPS
    origin = "Example" if is_example else f"{sweep.launch.created.astimezone():%d %b %H:%M:%S}"
    data = design.data.name if design.data else ", ".join(design.values["dataset"])
    swept = " × ".join(map(design.title, design.swept))
    parts = [origin, f"{design.kind.label} on {data}", swept, f"R = {len(design.cells)}"]
    return " · ".join(filter(None, parts))
