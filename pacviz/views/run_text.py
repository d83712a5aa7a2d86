"""A run's bounds as tables and sentences, for the terminal, a notebook and the Runs page.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, brief, percent_down, sentence, standing, term_label, total_text
from pacviz.bounds.terms import TERMS
from pacviz.bounds.wording import by_quantity, each_alone, yardsticks
from pacviz.distances.catalogue import DISTANCES
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.labels import own_settings
from pacviz.util.tables import Cell, Display, Table, four_digits
from pacviz.util.text import Json
from pacviz.views import captions

_NO_CERTIFICATE = "This run has no certificate."


def bounds_table(results: Mapping[str, Result]) -> Table:
    """Return a table with a column for each result, headed by the result's key in `results`.

    The rows give the bound's terms, its total, the probability that it holds, and its status.
    """
    found = list(results.values())

    def row(label: str, cell: Callable[[Result], Cell]) -> list[Cell]:
        return [label, *map(cell, found)]

    rows = [] if list(results) == [r.id for r in found] else [row("bound", lambda r: r.id)]
    if any(r.side == "lower" for r in found):
        rows.append(row("side", lambda r: r.side))
    if any(map(_fixed_lam, found)):
        rows.append(row("its own λ", _fixed_lam))
    for name in term_names(found):
        rows.append([term_label(name, found), *(four_digits(r.terms.get(name)) for r in found)])
    rows.append(row("total", total_text))
    if any(r.true_risk is not None for r in found):
        rows.append(row(test_label(found), lambda r: four_digits(r.true_risk)))
    if any(map(_probability, found)):
        rows.append(row("holds with", _probability))
    return Table(["", *results], [*rows, row("status", standing)])


def term_names(results: Sequence[Result]) -> list[str]:
    """Return the names of the terms that any of the results has, in the order of `TERMS`."""
    return [name for name in TERMS if any(name in result.terms for result in results)]


def test_label(results: Sequence[Result]) -> str:
    """Return the label of the table row that shows each bounded quantity as measured on test data.

    Each theorem has a label for that measurement. If the results' labels differ, return the general label "on
    test rows".
    """
    labels = {THEOREMS[result.id].quantity.on_test_rows for result in results}
    return labels.pop() if len(labels) == 1 else "on test rows"


def why_uncertified(name: str, result: Result) -> str | None:
    """Return a sentence on why the result called `name` is invalid or an estimate, or None if neither."""
    if result.invalid_because:
        return f"{name} is invalid. {sentence(result)}"
    if result.estimate_because:
        return f"{name} is an estimate, since {result.estimate_because}."
    return None


def full_report(run: RunFolder, name: str | None) -> Iterator[str | Table]:
    """Yield the lines and tables of `pacviz show`: the settings, each bound, and the assumptions.

    `name` is the name that the run's owner gave it.
    """
    summary = report.summary(run)
    yield "{run}: {model} on {data}, {state} at step {step:,} of {steps:,}".format(**summary)
    if name:
        yield f"Its name is “{name}”."
    diameter = f", Δ = {summary['diameter']:g}" if summary["diameter"] else ", unbounded"
    yield "n = {n:,}, λ = {lam:g}, δ = {settings[delta]:g}".format(**summary) + diameter
    yield ", ".join(own_settings(run, changed_only=False))
    if run.settings.lam_scale != 1:
        yield f"The bounds use λ′ = Kλ = {run.plan.lam * run.settings.lam_scale:g}."
    frame = report.certified_frame(run.progress(), run.frames())
    if frame is None:
        yield summary.get("error", _NO_CERTIFICATE)
        return
    if units := captions.units(run):
        yield units
    results = report.stored_results(run, frame)
    groups = by_quantity(results.values())
    if len(groups) > 1:
        yield f"These bounds are on {len(groups)} different quantities. Compare only bounds in one table."
    for quantity, group in groups.items():
        yield from ("", f"Bounds on {quantity}", bounds_table({result.id: result for result in group}))
        for result in group:
            if result.invalid_because:
                yield str(why_uncertified(result.id, result))
            else:
                yield f"{result.id}: {sentence(result)}"
    yield from ("", "Assumptions")
    for assumption in dict.fromkeys(each for result in results.values() for each in result.assumptions):
        ids = [result.id for result in results.values() if assumption in result.assumptions]
        whose = "all" if len(ids) == len(results) else ", ".join(ids)
        yield f"  {assumption.state}: {assumption.text} ({whose})"
    yield ""
    yield "A distance on test rows is a cost between two samples. It runs high, and is not the true distance."
    yield from _interval_sentences(summary)
    yield from filter(None, (yardsticks(frame.measured), *summary["advice"]))


def short_report(run: RunFolder, name: str | None, reword: Callable[[str], str]) -> Display:
    """Return what a notebook shows of a run: one line for each bound, and notes.

    The warnings and notes about the data mention command-line flags. Each is passed through the function
    `reword`, so that the caller can name Python arguments instead.
    """
    summary = report.summary(run)
    title, about = (
        f"{captions.run_name(run, name)}, {summary['state']}",
        captions.of_run(run, summary["step"]),
    )
    frame = report.certified_frame(run.progress(), run.frames())
    if frame is None or not summary["bounds"]:
        return Display(title, notes=[summary.get("error", _NO_CERTIFICATE), about])
    results = list(report.stored_results(run, frame).values())
    rows, uncertified = [], defaultdict(list)
    for result in chain(*by_quantity(results).values()):
        rows.append([brief(result, with_status=False), standing(result), result.quantity])
        if reason := result.invalid_because or result.estimate_because:
            uncertified[reason].append(result.id)
    notes = [f"{each_alone(run.settings.delta, results)} {captions.units(run)}"]
    notes += [f"No guarantee from {', '.join(ids)}: {reason}." for reason, ids in uncertified.items()]
    notes += [*_interval_sentences(summary), about, *summary["advice"]]
    notes += map(reword, summary["warnings"] + summary["notes"])
    return Display(title, Table(["bound", "status", "on"], rows), notes)


def _interval_sentences(summary: Json) -> list[str]:
    by_distance = [summary, *(summary[name] for name in DISTANCES if name in summary)]
    return [own["interval"]["sentence"] for own in by_distance if own["interval"]]


def _fixed_lam(result: Result) -> float | None:
    """Return λ if the bound chooses it automatically, or None if the user chooses it."""
    return four_digits(result.lam) if result.lam and not THEOREMS[result.id].has_slider else None


def _probability(result: Result) -> str | None:
    return percent_down(result.confidence) if result.status == "certified" else None
