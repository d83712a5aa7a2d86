"""Captions for saved charts and tables. They name the model, the data, the settings and the bound.

A bound's *status* says whether it is certified, only an estimate, or invalid.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import Result, sentence, standing
from pacviz.calculator.case import Case
from pacviz.calculator.inputs import TypedInputs
from pacviz.calculator.wording import sentence as typed_sentence
from pacviz.models.catalogue import Settings
from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference
from pacviz.runs.papers.experiment import Experiment
from pacviz.runs.sweeps.design import Design

_MOST_COLUMNS = 8


def model_and_data(settings: Settings, data: DataReference | None) -> str:
    """Return a short name for a run, such as "VAE on ring"."""
    return f"{settings.label} on {data.name if data else settings.dataset}"


def of_recipe(recipe: Recipe, data: DataReference, **instead: float | None) -> str:
    """Describe a recipe, which is a run's settings with every default filled in.

    Keyword arguments override settings in the text. For example, `delta=0.01` shows that δ in place of the
    recipe's, and `delta=None` leaves δ out.
    """
    settings = recipe.settings
    values = dict(settings) | {"lam": recipe.lam} | instead
    used = {name: [value] for name, value in values.items() if settings.applies(name, dict(settings))}
    return f"{model_and_data(settings, data)}{_rows(data)}: {_settings(type(settings), used)}."


def run_name(run: RunFolder, name: str | None) -> str:
    """Return "Run", the `name` that the run's owner gave it if there is one, and the run's id."""
    return f"Run “{name}” ({run.id})" if name else f"Run {run.id}"


def of_run(run: RunFolder, step: int | None = None, name: str | None = None, **instead: float | None) -> str:
    """Describe a run by its id, model, data and settings, and give the `step` if it is not the last one.

    Only a run's owner may see its `name`, so get the name from `Store.name`.
    """
    early = f" Shown at step {step:,}." if step is not None and step != run.plan.steps else ""
    return f"{of_recipe(run.recipe, run.launch.data, **instead)} {run_name(run, name)}.{early}"


def of_result(run: RunFolder, result: Result) -> str:
    """Describe one bound of a run: its theorem, its λ, its status and what it claims."""
    theorem = THEOREMS[result.id]
    symbol = "its own λ" if not theorem.has_slider else "λ" if run.settings.lam_scale == 1 else "λ′"
    lam = f" at {symbol} = {_number(result.lam)}" if result.lam else ""
    return f"{theorem.name}{lam}, {standing(result)}. {sentence(result)} {units(run)}".rstrip()


def units(run: RunFolder) -> str:
    """Return a sentence that names the units of a run's distances, or "" if the data is not scaled."""
    return f"Distances are in {run.plan.space.units}." if run.plan.space.scaling else ""


def of_design(design: Design, recipes: Sequence[Recipe] = ()) -> str:
    """Describe a sweep's model and data, and list the values that each setting takes.

    `design` is the plan of the sweep. To list also the settings that were left at their defaults, pass
    `recipes`, which holds the complete settings of each run.
    """
    cells = [dict(cell) for cell in design.cells]
    for cell, recipe in zip(cells, recipes, strict=False):
        cell |= {name: value for name, value in recipe.settings if cell[name] is None}
    values = {
        name: list(dict.fromkeys(cell[name] for cell in cells if design.kind.applies(name, cell)))
        for name in design.kind.model_fields
    }
    data = design.data.name + _rows(design.data) if design.data else " and ".join(values["dataset"])
    return f"{design.kind.label} on {data}, {len(cells)} runs: {_settings(design.kind, values)}."


def of_experiment(experiment: Experiment) -> list[str]:
    """Describe a paper's experiment, its bound, and how our version differs from the paper's."""
    theorem = THEOREMS[experiment.bound_id]
    bounded = f"{theorem.name} bounds {theorem.quantity.text}."
    return [of_design(experiment.design), " ".join([bounded, *experiment.discrepancies])]


def of_case(case: Case) -> str:
    """Describe a theorem that the calculator evaluated on numbers from the user, and list those numbers."""
    fields = TypedInputs.model_fields
    typed = ", ".join(f"{fields[name].title} = {_number(value)}" for name, value in case.values.items())
    return f"{case.theorem.name} as a formula, on typed inputs: {typed}. {typed_sentence(case)}"


def _rows(data: DataReference) -> str:
    if not (data.rows and data.columns):
        return ""
    more = len(data.columns) - _MOST_COLUMNS
    names = ", ".join(data.columns[:_MOST_COLUMNS]) + (f" and {more:,} more columns" if more > 0 else "")
    return f" ({data.rows:,} rows of {names})"


def _settings(kind: type[Settings], values: Mapping[str, Sequence[Any]]) -> str:
    """List the settings that have values, as "n = 100" for one value and "σ₀ ∈ {0.1; 1}" for several."""
    listed = []
    for name, field in kind.model_fields.items():
        taken = [_number(value) for value in values.get(name, ()) if value is not None]
        if taken and name not in ("dataset", "device"):
            title = name if field.title == name.capitalize() else field.title
            listed.append(f"{title} ∈ {{{'; '.join(taken)}}}" if taken[1:] else f"{title} = {taken[0]}")
    return ", ".join(listed)


def _number(value: Any) -> str:
    return f"{value:.7g}" if isinstance(value, float) else str(value).removesuffix(".0")
