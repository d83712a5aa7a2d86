"""The papers' experiments: the results that come with pacviz, or the visitor's recomputed ones."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from pacviz.runs.home.store import Store
from pacviz.runs.papers import mnist
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.papers.experiment import Experiment
from pacviz.runs.sweeps.design import Design
from pacviz.runs.sweeps.folder import find_sweep
from pacviz.runs.sweeps.results import Results
from pacviz.ui.sweeps.form import SweepsAddress
from pacviz.ui.sweeps.results import follow, show_pictures, show_progress
from pacviz.ui.widgets.components import inputs_and_results, show_chart
from pacviz.ui.widgets.lab_links import lab_link
from pacviz.ui.widgets.tables import show_table
from pacviz.ui.widgets.text import show_text
from pacviz.util.text import Json
from pacviz.views import captions
from pacviz.views.experiments import CHARTS
from pacviz.views.paper import captioned

_MNIST_NOT_COMPUTED = (
    "These are the published scores. Ours have not been computed: that takes MNIST, Inception-v3 and a GPU. "
    "They appear here once the experiment has been run on this server."
)


def show_papers(address: SweepsAddress, store: Store, start: Callable[[Design], None]) -> None:
    """Show the list of experiments and the chosen one's results. `start` trains an experiment's sweep."""
    experiment = EXPERIMENTS[address.values.paper]
    sweep = find_sweep(store, experiment.design)
    results = Results(sweep) if sweep else None
    menu, shown = inputs_and_results()
    with menu:
        titles, subtitles = zip(*(each.title.split(": ") for each in EXPERIMENTS.values()), strict=True)
        labels = dict(zip(EXPERIMENTS, titles, strict=True))
        address.choice(st.radio, "Experiment", "paper", labels, captions=subtitles)
        if address.shows("train") and experiment.name != mnist.NAME:
            state = results.state if results else None
            label = "Resume" if state == "stopped" else f"Recompute its {len(experiment.design.cells)} runs"
            st.button(
                label, width="stretch", disabled=state == "running", on_click=start, args=[experiment.design]
            )
        if address.shows("train") and results and results.count("queued", "running"):
            st.button("Stop", width="stretch", on_click=address.attempt, args=[results.sweep.stop])
        with st.expander("The command that repeats this experiment"):
            st.code(experiment.command(), language=None, wrap_lines=True)

    with shown:
        address.show_faults()
        if experiment.name == mnist.NAME:
            _show_mnist(experiment, results)
        elif results:
            follow(results, partial(_show_recomputed, experiment))
        else:
            _show(experiment, experiment.shipped(), "Shipped")


def _show_recomputed(experiment: Experiment, results: Results) -> None:
    """Show the visitor's results if all their runs have finished, and until then the shipped results."""
    if results.count("finished") == len(results.cells):
        _show(experiment, experiment.document(results), "Recomputed here")
    else:
        st.caption(
            "Your runs appear under **Your sweeps**, and replace these results when all have finished."
        )
        _show(experiment, experiment.shipped(), "Shipped")


def _show_mnist(experiment: Experiment, results: Results | None) -> None:
    """Show the MNIST experiment. It needs a GPU, so no results are shipped and the page cannot start it."""
    document = experiment.document(results) if results else {"rows": [], "findings": []}
    about = captions.of_experiment(experiment)
    if results:
        show_progress(results)
    if rows := document["rows"]:
        show_text(f":gray-badge[Computed here] **{experiment.title}.** {' '.join(document['findings'])}")
        show_pictures([(row["label"], row["picture"]) for row in rows], "mnist-samples", about[0])
    else:
        show_text(f":orange-badge[Not computed] **{experiment.title}.** {_MNIST_NOT_COMPUTED}")
        lab_link(
            Store().open("example-wgan-fashion-mnist"), "A smaller DCGAN with its certificate, in the lab"
        )
    show_table(experiment.table(rows), key=experiment.name, caption=experiment.title, about=about)
    _show_discrepancies(experiment)


def _show(experiment: Experiment, document: Json, origin: str) -> None:
    """Show an experiment's findings, charts and table, under a badge that names their `origin`."""
    rows, name, about = document["rows"], experiment.name, captions.of_experiment(experiment)
    show_text(f":gray-badge[{origin}] **{experiment.title}.** {' '.join(document['findings'])}")
    charts = CHARTS[experiment.design.model](rows)
    columns = st.columns(len(charts))
    for index, (what, figure) in enumerate(charts.items()):
        alt = f"{what}. The table below has the values."
        with columns[index]:
            figure = captioned(figure, [f"{experiment.title}. {what}", *about])
            show_chart(figure, key=f"{name}-chart-{index + 1}", alt=alt, height=290)
    show_pictures([(row["label"], row["picture"]) for row in rows], f"{name}-samples", about[0])
    _show_discrepancies(experiment)
    show_table(experiment.table(rows), key=name, caption=experiment.title, about=about)


def _show_discrepancies(experiment: Experiment) -> None:
    show_text(
        "**Where we differ from the paper**\n" + "".join(f"\n- {line}" for line in experiment.discrepancies)
    )
