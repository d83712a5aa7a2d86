"""`pacviz runs` and `show`."""

from typing import Annotated, Any

import typer

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, percent_down, total_text
from pacviz.bounds.terms import TERMS
from pacviz.bounds.wording import by_quantity, sentence, yardsticks
from pacviz.cli.common.options import Json
from pacviz.cli.common.output import print_json, print_table, say
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import origin
from pacviz.runs.home.store import Store
from pacviz.util.text import printable
from pacviz.views import captions

RunId = Annotated[str, typer.Argument(metavar="RUN", help="An id from `pacviz runs`.")]


def runs(as_json: Json = False) -> None:
    """List the stored runs, newest first."""
    store = Store()
    folders, faults = store.readable_runs()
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
        print_table(["run", "state", "data", "n", "λ", "name"], rows)
    elif not faults:
        say("No runs yet. Try: pacviz train vae --dataset two-gaussians")


def _listed(store: Store, run: RunFolder) -> dict[str, Any]:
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
    summary = report.summary(run)
    if as_json:
        print_json(summary)
        return
    say("{run}: {model} on {data}, {state} at step {step:,} of {steps:,}".format(**summary))
    diameter = f", Δ = {summary['diameter']:g}" if summary["diameter"] else ", unbounded"
    say("n = {n:,}, λ = {lam:g}, δ = {settings[delta]:g}".format(**summary) + diameter)
    if run.settings.lam_scale != 1:
        say(f"The bounds use λ′ = Kλ = {run.plan.lam * run.settings.lam_scale:g}.")
    frame = report.certified_frame(run.progress(), run.frames())
    if frame is None:
        say(summary.get("error", "There is no certificate."))
        return
    if units := captions.units(run):
        say(units)
    results = report.stored_results(run, frame)
    groups = by_quantity(results.values())
    if len(groups) > 1:
        say(f"These bounds are on {len(groups)} different quantities. Compare only those in one table.")
    for quantity, group in groups.items():
        say("")
        say(f"Bounds on {quantity}")
        _print_bounds(group)
        for result in group:
            say(f"{result.id}{' is invalid.' if result.invalid_because else ':'} {sentence(result)}")
    say("")
    say("Assumptions")
    for assumption in dict.fromkeys(each for result in results.values() for each in result.assumptions):
        ids = [result.id for result in results.values() if assumption in result.assumptions]
        whose = "all" if len(ids) == len(results) else ", ".join(ids)
        say(f"  {assumption.state}: {assumption.text} ({whose})")
    say("")
    say("A distance on test rows is a cost between two samples. It runs high, and is not the true distance.")
    if summary["interval"]:
        say(summary["interval"]["sentence"])
    for line in filter(None, (yardsticks(frame.measured), *summary["advice"])):
        say(line)


def _print_bounds(results: list[Result]) -> None:
    own_lams = [f"{r.lam:.4g}" if r.lam and not THEOREMS[r.id].has_slider else "" for r in results]
    rows = [["its own λ", *own_lams]] if any(own_lams) else []
    rows += [
        [term.label, *(f"{r.terms[name]:.4g}" if name in r.terms else "" for r in results)]
        for name, term in TERMS.items()
        if any(name in r.terms for r in results)
    ]
    rows += [
        ["total", *(("≥ " if r.side == "lower" else "") + total_text(r) for r in results)],
        ["on test rows", *("" if r.true_risk is None else f"{r.true_risk:.4g}" for r in results)],
        ["holds with", *(percent_down(r.confidence) if r.status == "certified" else "" for r in results)],
        ["status", *(r.status for r in results)],
        ["vacuous", *("" if r.invalid_because else "yes" if r.vacuous else "no" for r in results)],
    ]
    print_table(["", *(r.id for r in results)], rows)
