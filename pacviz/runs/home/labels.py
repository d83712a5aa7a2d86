"""How runs are named on screen."""

from functools import lru_cache

from pacviz.models.catalogue import Settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import origin
from pacviz.runs.home.listing import is_example
from pacviz.util.fields import ARCHITECTURE


def own_settings(run: RunFolder, changed_only: bool) -> list[str]:
    """Return a short text for each slider setting of the run, and for other choices that are not the default.

    With `changed_only`, sliders that are at their default are left out too.
    """
    settings, values, used = run.settings, run.settings.model_dump(), dict(run.recipe.settings)
    shown = []
    for name, field in type(settings).model_fields.items():
        changed = values[name] != field.default and values[name] is not None
        if not settings.applies(name, values):
            continue
        if settings.hint(name, "stops") and (changed or not changed_only):
            shown.append(f"{field.title} = {used[name]:g}")
        elif changed and name == "fit_rows":
            shown.append(f"{values[name]:,} fit rows")
        elif changed and name in ARCHITECTURE:
            shown.append(f"{name} {values[name]}")
        elif changed and name not in Settings.model_fields:
            shown.append(f"{values[name]} {name}")
    return shown


def run_tag(run: RunFolder, otherwise: str) -> str:
    """Return "Example", or "Imported" with the result of `verify`, or `otherwise` for any other run."""
    if imported := origin(run):
        return imported.text.capitalize()
    return "Example" if is_example(run) else otherwise


def run_title(run: RunFolder) -> str:
    """Return a title with the run's model, its data and every setting that affects the bound."""
    parts = [
        f"n = {run.plan.n:,}",
        f"λ = {run.plan.lam:,.7g}",
        *own_settings(run, changed_only=False),
    ]
    return f"{run.settings.label} on {run.launch.data.name} · {' · '.join(parts)}"


@lru_cache(maxsize=256)  # The examples are the same objects in every rerun.
def run_label(run: RunFolder, name: str | None, with_model: bool) -> str:
    """Return a short label that tells the run apart from the others in a list."""
    start = "Example" if is_example(run) else name or f"{run.launch.created.astimezone():%d %b %H:%M:%S}"
    ending = [] if is_example(run) else [f"seed {run.settings.seed}", run.id[-8:]]
    lam = [f"λ = {run.settings.lam}"] if run.settings.lam else []
    data = f"{run.settings.label} on {run.launch.data.name}" if with_model else run.launch.data.name
    return " · ".join([start, data, *lam, *own_settings(run, changed_only=True), *ending])
