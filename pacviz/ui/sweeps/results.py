"""One sweep's results, which fill in as its runs train."""

from collections.abc import Callable, Sequence
from typing import Any

import streamlit as st

from pacviz.bounds.catalogue import THEOREMS
from pacviz.runs.sweeps.results import Results
from pacviz.ui.server.workers import workers
from pacviz.ui.widgets.components import show_chart
from pacviz.ui.widgets.lab_links import lab_link
from pacviz.ui.widgets.tables import show_table
from pacviz.ui.widgets.text import escape_markdown, show_error, show_text
from pacviz.views.paper import captioned
from pacviz.views.sweep import charts
from pacviz.views.sweep_samples import pictures
from pacviz.views.sweep_text import (
    best_sentence,
    failures,
    invalid_sentence,
    results_table,
    sweep_caption,
    uncertified_sentences,
)

_TICK_SECONDS = 1.0
_PICTURE_AXES = "Points are placed by the data's columns or, beyond two, by its first principal components."
_FAILURES_SHOWN = 3


def follow(results: Results, draw: Callable[[Results], None]) -> None:
    """Show a sweep's progress and call `draw`, once a second while it runs. Rerun the page when it ends."""
    live, first = results.state == "running", [results]

    @st.fragment(run_every=_TICK_SECONDS if live else None)
    def tick() -> None:
        now = first.pop() if first else Results(results.sweep)
        if live and now.state != "running":
            st.rerun()
        show_progress(now)
        draw(now)

    tick()


def show_progress(results: Results) -> None:
    """Show an unfinished sweep's progress bar, and the errors of the first few failed runs."""
    size, ended = len(results.cells), results.count("finished", "failed")
    with st.container():
        if results.state != "finished":
            places = [workers().place(c.run.id) for c in results.cells if c.run and c.state == "queued"]
            place = min(filter(None, places), default=None)
            doing = "Stopped" if results.state == "stopped" else "Training"
            if place and not results.count("running"):
                doing = f"Waiting, at place {place} in line"
            st.progress(ended / size, f"{doing}: {ended} of {size} runs are done.")
        lines = failures(results)
        for line in lines[:_FAILURES_SHOWN]:
            show_error(line)
        if lines[_FAILURES_SHOWN:]:
            st.caption(f"{len(lines) - _FAILURES_SHOWN} more failed; the table marks them.")


def show_pictures(labelled: Sequence[tuple[str, Any]], key: str, about: str) -> None:
    """Show each run's samples side by side, given pairs of a label and a picture."""
    figure, height = pictures(labelled)
    figure = captioned(figure, ["Each run's samples", about, _PICTURE_AXES], height + 50)
    alt = f"Generated samples, for {'; '.join(label or 'the run' for label, _ in labelled)}."
    show_chart(figure, key=key, alt=alt, height=height, min_width=110 * min(len(labelled), 9))


def show_results(results: Results, bound_id: str) -> None:
    """Show one bound across a sweep: the best run, the charts, the samples and the table."""
    name = THEOREMS[bound_id].name
    with st.container(horizontal=True, vertical_alignment="center"):
        if best := results.best(bound_id):
            said = str(best_sentence(results, bound_id))
            if results.design.data:  # The sentence names the user's columns.
                st.markdown(f":green-badge[certified] {escape_markdown(said)}")
            else:
                show_text(":green-badge[certified] " + said.replace("*", r"\*"))
            run = best[0].run
            assert run is not None
            lab_link(run, "Open it in the lab", bound=bound_id, best="true")
        elif invalid := invalid_sentence(results, bound_id):
            show_text(f":red-badge[invalid] {invalid}")
        elif why := results.why_incomparable(bound_id):
            show_text(why)
        elif THEOREMS[bound_id].side == "lower":
            show_text(
                "A lower end picks no best run: it can show that a model is far from the data, but never "
                "that a model is near."
            )
        elif (from_evidence := THEOREMS[bound_id].from_evidence) and from_evidence.estimate_because:
            show_text(
                f":orange-badge[estimate] No best run is certified by {name}, since "
                f"{from_evidence.estimate_because}."
            )
        elif uncertified := uncertified_sentences(results):
            for line, status in uncertified.items():
                st.markdown(
                    f":{'red' if status == 'invalid' else 'orange'}-badge[{status}] {escape_markdown(line)}"
                )
        else:
            show_text(
                "The best run is certified at δ/R as soon as one has finished. Until then, the charts "
                "show estimates."
            )

    figures = charts(results, bound_id)
    for index, (column, what) in enumerate(zip(st.columns(len(figures)), figures, strict=True)):
        alt = f"{what}, for each swept setting. The table below has the values."
        with column:
            show_chart(figures[what], key=("sweep-terms", "sweep-each-term")[index], alt=alt, height=390)
    found = [cell.bounds[bound_id] for cell in results.cells if bound_id in cell.bounds]
    if any(result.side == "upper" and result.terms.get("kl", 0) < 0 for result in found):
        st.caption("For one drawn generator the KL term is a log density ratio, and can be negative.")
    if "seed" in results.design.swept and results.design.varied:
        st.caption("The charts show means over the seeds, with whiskers from the lowest to the highest.")
    about = sweep_caption(results, bound_id)
    pictured = [(results.label(cell), cell.picture) for cell in results.ordered]
    show_pictures(pictured, "sweep-samples", about[0])
    caption = f"{name}, for each run alone. A bound on the best of R runs must use δ/R."
    show_table(results_table(results, bound_id), key=f"sweep-{bound_id}", caption=caption, about=about)
    with st.expander("The command that repeats this sweep"):
        st.code(results.design.command(), language=None, wrap_lines=True)
