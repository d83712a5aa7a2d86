"""A sweep's results as a table and as sentences, for the terminal, a notebook and the Sweeps page.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Status, sentence, standing, total_text
from pacviz.bounds.terms import TERMS
from pacviz.data.named.datasets import why_only_estimates
from pacviz.runs import report
from pacviz.runs.sweeps.results import Results
from pacviz.util.tables import Cell, Table, four_digits
from pacviz.views.run_text import term_names


def results_table(results: Results, bound_id: str) -> Table:
    """Return a row for each run: its swept settings, and the terms, total and status of one bound."""
    design, found = results.design, [cell.bounds.get(bound_id) for cell in results.cells]
    terms = term_names([result for result in found if result])
    header = [*map(design.title, design.swept), *(TERMS[name].label for name in terms)]
    rows: list[list[Cell]] = []
    for cell, result in zip(results.cells, found, strict=True):
        numbers: list[Cell] = [None] * (len(terms) + 2)
        if result:
            numbers = [*map(four_digits, (result.terms.get(name) for name in terms))]
            numbers += [total_text(result), four_digits(result.true_risk)]
        status = standing(result) if result else cell.state
        rows.append([*design.swept_values(cell.settings).values(), *numbers, status])
    return Table([*header, "total", THEOREMS[bound_id].quantity.on_test_rows, "status"], rows)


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
