"""A sweep's results as a table and as sentences, for the terminal, a notebook and the Sweeps page.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Status, percent_down, sentence, standing, total_text
from pacviz.bounds.terms import TERMS
from pacviz.data.named.datasets import why_only_estimates
from pacviz.runs import report
from pacviz.runs.sweeps.results import Results
from pacviz.util.tables import Cell, Table, four_digits
from pacviz.views import captions
from pacviz.views.run_text import term_names


def results_table(results: Results, bound_id: str) -> Table:
    """Return a row for each run: its swept settings, and the terms, total and status of one bound.

    The rows are in the order of `Results.ordered`. A last column has the best run's bound at δ/R, if any.
    """
    design, found = results.design, [cell.bounds.get(bound_id) for cell in results.ordered]
    terms = term_names([result for result in found if result])
    header = [*map(design.title, design.swept), *(TERMS[name].label for name in terms)]
    header += ["total", THEOREMS[bound_id].quantity.on_test_rows, "status"]
    rows: list[list[Cell]] = []
    for cell, result in zip(results.ordered, found, strict=True):
        numbers: list[Cell] = [None] * (len(terms) + 2)
        if result:
            numbers = [*map(four_digits, (result.terms.get(name) for name in terms))]
            numbers += [total_text(result), four_digits(result.true_risk)]
        status = standing(result) if result else cell.state
        values = dict(cell.settings)
        swept = [values[name] if design.kind.applies(name, values) else None for name in design.swept]
        rows.append([*swept, *numbers, status])
    if len(rows) > 1 and (best := results.best(bound_id)):
        header.append("best, at δ/R")
        for cell, row in zip(results.ordered, rows, strict=True):
            row.append(total_text(best[1]) if cell is best[0] else None)
    return Table(header, rows)


def sweep_caption(results: Results, bound_id: str) -> list[str]:
    """Describe a sweep, one of its bounds and its best run, in a paragraph each."""
    found = [cell.bounds[bound_id] for cell in results.cells if bound_id in cell.bounds]
    statuses = [standing(result) for result in found]
    counts = "; ".join(f"{statuses.count(status)} {status}" for status in dict.fromkeys(statuses))
    reasons = dict.fromkeys(filter(None, (r.invalid_because or r.estimate_because for r in found)))
    runs = [cell.run for cell in results.cells if cell.run]
    theorem = THEOREMS[bound_id]
    side = "a lower" if theorem.side == "lower" else "an upper"
    probability = ""
    if certified := [result.confidence for result in found if result.status == "certified"]:
        probability = (
            f"A certificate holds with probability at least {percent_down(min(certified))} "
            "for its run alone; picking among R runs needs δ/R. "
        )
    recipes = [run.recipe for run in runs] if len(runs) == len(results.cells) else []
    paragraphs = [
        f"Sweep {results.sweep.id}. {captions.of_design(results.design, recipes)}",
        f"{theorem.name}: {side} bound on {theorem.quantity.text}. "
        f"Runs: {counts or 'none has a result yet'}{''.join(f' ({reason})' for reason in reasons)}. "
        f"{probability}{captions.units(runs[0]) if runs else ''}".rstrip(),
    ]
    if (best := results.best(bound_id)) and best[0].run:
        paragraphs.append(f"{best_sentence(results, bound_id)} This is run {best[0].run.id}.")
    elif why := results.why_incomparable(bound_id):
        paragraphs.append(why)
    return paragraphs


def best_sentence(results: Results, bound_id: str) -> str | None:
    """Say which run has the best certified bound and what it claims, or return None if no run has one."""
    if (best := results.best(bound_id)) is None:
        return None
    (cell, result), size = best, len(results.cells)
    said = sentence(result)
    if cell.run and cell.run.launch.data.sha256:
        said += f" Distances are in {cell.run.plan.space.units}."
    if size == 1:
        return said
    so_far = "" if results.state == "finished" else " so far"
    return f"Best{so_far} of R = {size} runs, certified at δ/R: {results.label(cell)}. {said}"


def invalid_sentence(results: Results, bound_id: str) -> str | None:
    """Say why the theorem is invalid on a run of the sweep, or return None if it is valid on all."""
    runs = (cell.run for cell in results.cells if cell.run)
    reasons = (THEOREMS[bound_id].violation(report.facts(run)) for run in runs)
    return next((f"These numbers are no bound on images: {reason}." for reason in reasons if reason), None)


def uncertified_sentences(results: Results) -> dict[str, Status]:
    """Return a sentence for each problem with the data that keeps the sweep's bounds from being certified.

    Each sentence also says which status the bounds get instead.
    """
    runs = [cell.run for cell in results.cells if cell.run]
    if reason := next(filter(None, map(report.why_invalid, runs)), None):
        return {f"No run on this data is certified. {reason}": "invalid"}
    reasons = [why_only_estimates(settings.dataset) for settings in results.design.cells]
    reasons += map(report.why_not_certified, runs)
    return {f"No run on this data is certified, since {reason}.": "estimate" for reason in reasons if reason}


def failures(results: Results) -> list[str]:
    """Return a line for each failed run, with its error."""
    return [
        f"{results.label(cell) or 'The run'} failed: {cell.progress.error}"
        for cell in results.cells
        if cell.progress and cell.state == "failed"
    ]
