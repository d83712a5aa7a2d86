"""The Proofs page: a proof with one run's numbers, at the bound, λ, δ and frame that the link asks for.

A *frame* is a run's measurements at one step of training.
"""

from typing import Annotated

import streamlit as st
from pydantic import BaseModel

from pacviz.course.examples import ShownRun
from pacviz.course.lesson import Experiment
from pacviz.course.proofs.walk import TITLE, proofs_of, proofs_page
from pacviz.models.catalogue import Settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.labels import run_label
from pacviz.runs.home.listing import examples
from pacviz.runs.home.store import Store
from pacviz.ui.learn.page import show_blocks, show_control
from pacviz.ui.panel.view import VIEW_KEYS
from pacviz.ui.server.visitor import current_store
from pacviz.ui.widgets.address import Address, ignored_in_link
from pacviz.ui.widgets.text import escape_markdown, show_text
from pacviz.util.errors import InputError

_OPENS_ON, _RECENT = "example-vae-two-gaussians", 60
_READ_FOR_A_RUN = ("bound_lam", "frame", "best")  # Which values are valid depends on the run.


class ProofView(BaseModel, frozen=True):
    """The values in the page's link. They default to the run's first proof, its λ and δ, and last frame."""

    run: str = _OPENS_ON
    bound: str | None = None
    bound_lam: float | str | None = None
    delta: Annotated[float, *Settings.model_fields["delta"].metadata] | None = None
    frame: str | None = None
    best: str | None = None


class ProofAddress(Address[ProofView]):
    """The address of the Proofs page."""

    def link(self) -> dict[str, str]:
        return {name: text.removesuffix(".0") for name, text in super().link().items() if text}

    def open(self, run_id: str) -> None:
        """Switch to another run. Keep the hidden values, and the chosen theorem if that run has it."""
        bound = self.values.bound if self.values.bound in proofs_of(current_store().open(run_id)) else None
        self.move(**dict(ProofView(run=run_id, bound=bound)))

    def can_open(self, run: RunFolder, shown: ShownRun) -> bool:
        """Tell whether `run` can replace the `shown` run while every hidden control keeps its value."""
        view = self.values
        if not self.shows("bound") and view.bound not in proofs_of(run):
            return False
        if not self.shows("delta") and view.delta is None and run.settings.delta != shown.delta:
            return False
        try:
            for name in _READ_FOR_A_RUN:
                if not self.shows(name) and (value := getattr(view, name)) is not None:
                    VIEW_KEYS[name](run, str(value))
        except InputError:
            return False
        return True


def show_proof() -> None:
    """Show the proof that the link asks for, or the default proof if the link is unusable."""
    store, address = current_store(), ProofAddress.current(ProofView, "proof", ["links"])
    try:
        shown, page = _linked(store, address)
    except InputError as error:
        address.report(ignored_in_link(error))
        address.set(**dict(ProofView()))
        shown, page = _linked(store, address)
    with st.container(key="learn"):
        address.show_faults()
        st.header(TITLE, anchor=False)
        show_text(page.task)
        with st.container(key="learn-card-proof", border=True):
            labels = _labels(store, address, shown)
            address.choice(
                st.selectbox, "Run", "run", labels, lambda to: address.attempt(lambda: address.open(to))
            )
            st.caption(escape_markdown(shown.caption))
            for control in page.controls:
                show_control(control, page.controls, address)
        show_blocks(page.show(dict(address.values)), address, "steps")
    address.write()


def _linked(store: Store, address: ProofAddress) -> tuple[ShownRun, Experiment]:
    """Return the run and the proofs that the link asks for. A bad value is reported and ignored."""
    run, view = store.open(address.values.run), {}
    for name in _READ_FOR_A_RUN:
        try:
            asked = getattr(address.values, name)
            view[name] = None if asked is None else VIEW_KEYS[name](run, str(asked))
        except InputError as error:
            address.report(ignored_in_link(error))
            view[name] = None
    frames = report.frames_with_bounds(run)
    at = int(view["frame"] or len(frames) - 1)
    if at not in range(len(frames)):
        where = f"at frame {at}" if frames else "to show"
        raise InputError(f"Run {run.id} has no bounds {where}; choose another run or step of training.")
    shown = ShownRun(run, frames[at], address.values.delta, as_best=bool(view["best"]))
    page, names, bound = proofs_page(shown), proofs_of(run), address.values.bound
    if bound is not None and bound not in names:
        address.report(
            ignored_in_link(f"bound must be one of {', '.join(names)} for this run, not {bound!r}.")
        )
    lam = float(view["bound_lam"] or run.plan.lam)
    address.set(**{**view, "bound": bound if bound in names else next(iter(names)), "bound_lam": lam})
    return shown, page


def _labels(store: Store, address: ProofAddress, shown: ShownRun) -> dict[str, str]:
    """Return {id: label} for the menu of runs: recent runs and examples that have a proof."""
    offered = (*store.readable_runs(_RECENT)[0], *examples())
    walked = (run for run in offered if proofs_of(run) and run.progress().state not in ("queued", "failed"))
    kept = (run for run in walked if address.can_open(run, shown))
    return {run.id: run_label(run, store.name(run), with_model=True) for run in (*kept, shown.run)}
