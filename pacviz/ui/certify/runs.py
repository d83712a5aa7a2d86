"""Let a visitor pick stored runs to compare. The runs must share their data, units and domain."""

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress

import streamlit as st

from pacviz.distances.comparing.findings import Findings
from pacviz.runs.comparing import comparable_by, count_tried, measured_runs
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.labels import run_label
from pacviz.runs.home.store import Store
from pacviz.ui.certify.state import MOST_MODELS, CertifyView
from pacviz.ui.runs.entries import all_entries
from pacviz.ui.widgets.address import Address, ignored_in_link
from pacviz.util.errors import InputError


def choose_runs(store: Store, address: Address[CertifyView]) -> tuple[str, Findings]:
    """Show the controls that pick runs. Return the name of the runs' data, and their measurements."""
    groups, names = _comparable_groups(store)
    group_of = {run_id: index for index, group in enumerate(groups) for run_id in group}
    wanted = list(dict.fromkeys(address.values.runs))
    at = next((group_of[run_id] for run_id in wanted if run_id in group_of), 0)
    if incomparable := [run_id for run_id in wanted if group_of.get(run_id) != at]:
        address.report(
            ignored_in_link(f"Run {incomparable[0]!r} has no interval on the same data, scaling and domain.")
        )
    group = groups[at]
    address.set(runs=[run_id for run_id in wanted if run_id in group][:MOST_MODELS] or list(group)[:1])
    titles = [_title(each) for each in groups]

    def distinct_title(index: int) -> str:
        title = titles[index]
        return f"{title} ({index + 1})" if titles.count(title) > 1 else title

    if address.shows("runs"):
        st.session_state["certify-data"] = at
        st.selectbox(
            "Data",
            range(len(groups)),
            format_func=distinct_title,
            key="certify-data",
            on_change=lambda: address.set(runs=list(groups[st.session_state["certify-data"]])[:3]),
        )
        st.multiselect(
            "Runs", group, format_func=names.__getitem__, max_selections=MOST_MODELS, wrap=True,
            **address.bind("runs", lambda runs: address.set(runs=runs or address.values.runs)),
        )  # fmt: skip
    among = count_tried(group.values())
    st.caption(
        f"Each run is measured on its own certificate split. δ is shared among {among}: every run listed "
        "for this data, and the other runs of their sweeps. So you may pick runs after seeing their "
        "results, unless you set up or deleted a run because of a result."
        if len(group) > 1
        else "Train another run on this data, with the same scaling and domain, to compare the two."
    )
    chosen = {names[run_id]: group[run_id] for run_id in address.values.runs}
    return titles[at], measured_runs(chosen, among)


def _comparable_groups(store: Store) -> tuple[list[dict[str, RunFolder]], dict[str, str]]:
    """Sort the stored runs into groups whose members can be compared with each other.

    Return the list of groups, each as {run id: run}, and {run id: name to display} for all these runs.
    """
    groups, names = defaultdict[Hashable, dict[str, RunFolder]](dict), {}
    for entry in all_entries(store)[0]:
        run = entry.run
        with suppress(InputError):
            if entry.headline and (key := comparable_by(run)):
                groups[key][run.id] = run
                names[run.id] = run_label(run, entry.name, with_model=True)
    return list(groups.values()), names


def _title(group: dict[str, RunFolder]) -> str:
    return next(iter(group.values())).launch.data.name
