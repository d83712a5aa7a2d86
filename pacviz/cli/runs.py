"""`pacviz runs`, which lists the stored runs, and `pacviz show`, which prints one run's bounds."""

from typing import Annotated, Any

import typer

from pacviz.cli.common.options import Json
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import origin
from pacviz.runs.home.store import Store
from pacviz.util.tables import Table
from pacviz.util.text import printable
from pacviz.views.run_text import full_report

RunId = Annotated[str, typer.Argument(metavar="RUN", help="An id from `pacviz runs`.")]


def runs(as_json: Json = False) -> None:
    """List the stored runs, newest first."""
    store = Store()
    folders, faults = store.readable_runs(with_advice=True)
    for fault in faults:
        say(fault, stderr=True)
    listed = [_listed(store, run) for run in folders]
    if as_json:
        print_json(listed)
    elif listed:
        rows = [
            [
                run["run"],
                ", ".join(filter(None, (run["state"], run["origin"]))),
                printable(run["data"]),
                f"{run['n']:,}",
                f"{run['lam']:g}",
                run["name"] or "",
            ]
            for run in listed
        ]
        print_table(Table(["run", "state", "data", "n", "λ", "name"], rows))
    elif not faults:
        say("No runs yet. Try: pacviz train vae --dataset two-gaussians")


def _listed(store: Store, run: RunFolder) -> dict[str, Any]:
    """Return a run's entry in `pacviz runs --json`."""
    source = origin(run)
    in_this_home = {"name": store.name(run), "origin": source.text if source else None}
    return report.overview(run, run.progress()) | in_this_home


def show(run: RunId, as_json: Json = False) -> int:
    """Print a run's bounds."""
    folder = Store().open(run)
    print_run(folder, as_json)
    if source := origin(folder):
        say(f"This run is {source.text}.", stderr=True)
    return int(folder.progress().state == "failed")


def print_run(run: RunFolder, as_json: bool) -> None:
    """Print a run and its bounds, for `train`, `resume` and `show`."""
    if as_json:
        print_json(report.summary(run))
        return
    for part in full_report(run, Store().name(run)):
        if isinstance(part, Table):
            print_table(part)
        else:
            say(part)
