"""Results as the terminal shows them. Users' text is never read as markup."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn
from rich.table import Table

from pacviz.bounds.result import percent_down, round_up
from pacviz.bounds.terms import TERMS
from pacviz.bounds.wording import sentence, yardsticks
from pacviz.errors import InputError
from pacviz.runs import report
from pacviz.runs.files import scratch_beside
from pacviz.runs.folder import RunFolder
from pacviz.text import printable


def console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False)


def progress_bar() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    return Progress(*columns, console=console(stderr=True))


def say(line: str, stderr: bool = False) -> None:
    console(stderr).print(printable(line), soft_wrap=True)


@contextmanager
def writing_out(out: Path) -> Iterator[Path]:
    """Where to write a file that the user named. If that fails, any earlier one stays as it was."""
    try:
        if out.is_symlink() or (out.exists() and not out.is_file()):  # Such as /dev/stdout.
            yield out
            return
        with scratch_beside(out) as scratch:
            yield scratch
            scratch.replace(out)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror or error}.") from None


def print_json(document: Any) -> None:
    print(json.dumps(document, allow_nan=False))


def print_table(header: list[str], rows: list[list[str]]) -> None:
    table = Table(*header, box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    for row in rows:
        table.add_row(*row)
    out = console()
    # A cut number or run name is a wrong one, so a narrow terminal gets long lines.
    out.width = max(out.width, out.measure(table, options=out.options.update_width(1000)).maximum)
    out.print(table)


def print_run(run: RunFolder, as_json: bool) -> None:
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
    results = report.stored_results(run, frame)
    rows = [
        [term.label, *(f"{r.terms[name]:.4g}" if name in r.terms else "" for r in results.values())]
        for name, term in TERMS.items()
        if any(name in r.terms for r in results.values())
    ]
    rows += [
        ["total", *(round_up(r.total) for r in results.values())],
        ["true risk", *(f"{r.true_risk:.4g}" for r in results.values())],
        [
            "holds with",
            *(percent_down(r.confidence) if r.status == "certified" else "" for r in results.values()),
        ],
        ["status", *(r.status for r in results.values())],
        ["vacuous", *("" if r.invalid_because else "yes" if r.vacuous else "no" for r in results.values())],
    ]
    print_table(["", *results], rows)
    first = next(iter(results.values()))
    say(f"{first.id}: {sentence(first)}")
    for assumption in first.assumptions:
        say(f"  {assumption.state}: {assumption.text}")
    for result in results.values():
        if result.invalid_because:
            say(f"{result.id} is invalid. {sentence(result)}")
    if line := yardsticks(frame.measured):
        say(line)
