"""A side-by-side comparison of the runs that the user selected on the Runs page."""

from typing import Any

import streamlit as st

from pacviz.bounds.catalogue import THEOREMS
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.listing import is_example
from pacviz.runs.home.store import Store
from pacviz.ui.runs.actions import show_actions
from pacviz.ui.runs.entries import RunEntry
from pacviz.ui.widgets.address import Address
from pacviz.ui.widgets.components import show_chart
from pacviz.ui.widgets.tables import show_table
from pacviz.ui.widgets.text import escape_markdown, show_error, show_warning
from pacviz.util.errors import InputError
from pacviz.views import captions
from pacviz.views import side_by_side as compare
from pacviz.views.run_text import why_uncertified
from pacviz.views.side_by_side import ComparedRun


def show_side_by_side(store: Store, address: Address[Any], chosen: dict[str, RunEntry]) -> None:
    """Show the ticked runs' buttons, warnings, charts and tables. `chosen` maps a letter to each run."""
    if not chosen:
        st.info("Tick a run to name, export or verify it, and up to four to compare them.")
        return
    names = {letter: store.name(entry.run) for letter, entry in chosen.items()}
    for letter, entry in chosen.items():
        owned = store.owns(entry.run)
        title = " · ".join(filter(None, [names[letter], entry.title]))
        whose = "" if owned or is_example(entry.run) else " · another visitor's"
        # The key keeps the expander open while its label changes.
        with st.expander(
            f"**{letter}** · {escape_markdown(f'{title} · {entry.facts}{whose}')}",
            expanded=len(chosen) == 1,
            key=f"actions-{entry.run.id}-{len(chosen) == 1}",
        ):
            show_actions(store, entry, address.attempt)
    for letter, entry in chosen.items():
        if entry.origin and not entry.origin.verified:
            warning = f"{letter} is {entry.origin.text}: its numbers are only its author's claim."
            if entry.origin.verified is None:
                warning += " They are estimates until it passes Verify."
            st.warning(warning)
        if invalid := report.why_invalid(entry.run):
            st.warning(f"The bounds of run {letter} are invalid. {invalid}")
        elif because := report.why_data_gives_estimates(entry.run):
            st.warning(escape_markdown(f"The bounds of run {letter} are estimates, since {because}."))
    if compared := _runs_with_the_bound(address, chosen, names):
        try:
            _charts(compared)
        except InputError as error:  # Show the tables even if a run's pictures are damaged.
            show_error(str(error))
    _tables(compared, {letter: entry.run for letter, entry in chosen.items()}, names)


def _runs_with_the_bound(
    address: Address[Any], chosen: dict[str, RunEntry], names: dict[str, str | None]
) -> list[ComparedRun]:
    """Let the visitor choose a bound, and return the runs that have it. Say why the others do not."""
    applicable = {letter: report.applicable(entry.run)[0] for letter, entry in chosen.items()}
    labels = {"": "each run's main bound"} | {
        t.id: f"{t.name} ({t.id})" for own in applicable.values() for t in own
    }
    if address.values.bound not in labels:
        address.set(bound="")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        address.choice(st.selectbox, "Bound", "bound", labels)
        if address.shows("list") and address.shows("runs"):
            st.button("Untick all", on_click=address.set, kwargs={"runs": ()})
    compared = []
    for letter, entry in chosen.items():
        theorem = THEOREMS.get(address.values.bound) or report.headline(entry.run)
        try:
            frames = entry.run.frames()
        except InputError as error:
            show_error(str(error))
            continue
        if theorem not in applicable[letter]:
            st.caption(f"{theorem.name} does not apply to run {letter}.")
        elif report.certified_frame(entry.progress, frames):
            compared.append(ComparedRun(letter, entry.run, theorem, frames, names[letter]))
        else:
            st.caption(f"Run {letter} is {entry.progress.state}, and has no certificate to show.")
    return compared


def _charts(compared: list[ComparedRun]) -> None:
    """Chart the runs' terms, their bounds over training and against λ, and their samples."""
    letters = ", ".join(one.letter for one in compared)
    alt = f"The terms of the bound for {letters}, stacked. The table of results has the numbers."
    show_chart(
        compare.stacked_terms(compared), key="terms", alt=alt, height=150 + 30 * len(compared), min_width=560
    )
    if len(compared) > 1:
        kinds = {(one.theorem.quantity.text, one.run.plan.space.units) for one in compared}
        caption = compare.EACH_RUN_ALONE
        if len(kinds) > 1:
            caption += " These bounds are on different quantities, or in different units."
        st.caption(caption)
    for one in compared:
        if reason := why_uncertified(one.letter, one.result):
            show = show_error if one.result.invalid_because else show_warning
            show(reason)
    left, right = st.columns(2)
    with left:
        alt = f"The bound of {letters}, as estimated at each step of training."
        show_chart(compare.over_training(compared), key="training", alt=alt, height=240)
    with right:
        if figure := compare.against_lam(compared):
            alt = f"The bound of {letters} against λ, with marks at the λ of training and the best one."
            show_chart(figure, key="lambda", alt=alt, height=240)
            st.caption(
                "If the training λ was fixed in advance, its mark lies below the curve: its bound is tighter "
                "than the bound at a λ that is picked after seeing the results."
            )
    places = [place for _ in compared[::2] for place in st.columns(2)]
    pictures = zip(places, compared, compare.samples(compared), strict=False)
    for column, one, figure in pictures:
        with column:
            how = "as a grid of images" if one.run.plan.space.is_image else "in pink, over its data, in grey"
            alt = f"The samples of {one.letter}, {how}."
            show_chart(figure, key=f"samples-{one.letter}", alt=alt, height=240)
            st.caption(alt)


def _tables(compared: list[ComparedRun], runs: dict[str, RunFolder], names: dict[str, str | None]) -> None:
    """Show a table of the runs' settings and a table of their results."""
    left, right = st.columns(2) if len(runs) <= 2 else (st.container(), st.container())
    with left:
        settings = compare.settings_table(runs, names)
        if settings.rows:
            about = [f"{letter}: {captions.of_run(run, name=names[letter])}" for letter, run in runs.items()]
            caption = "Settings that differ" if len(runs) > 1 else "Settings"
            show_table(settings, key="settings", caption=caption, about=about)
        else:
            st.caption("These runs have the same settings.")
    with right:
        if compared:
            show_table(
                compare.results_table(compared),
                key="results",
                caption="Results",
                about=compare.caption(compared),
            )
