"""Stored runs as a comparison, from what each measured on its own certificate split. Nothing is drawn."""

from collections.abc import Collection, Hashable, Mapping

from pacviz.bounds.catalogue.measured import LOWER, UPPER
from pacviz.bounds.wording import yardstick_values
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.distances.comparing.findings import Ground, Measured, Model
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder


def comparable_by(run: RunFolder) -> Hashable | None:
    """Equal for runs with the same data, columns, scaling and domain. None if a run has no interval."""
    if not {LOWER.id, UPPER.id} <= {theorem.id for theorem in report.applicable(run)[0]}:
        return None
    data = run.launch.data
    return data.sha256 or data.name, data.images_sha256, run.plan.space


def tried(runs: Collection[RunFolder]) -> int:
    """R: these runs, and the rest of each sweep that one is from, even if they failed or were deleted."""
    places = {run.launch.sweep for run in runs if run.launch.sweep}
    return len(runs) + sum({place.id: place.size for place in places}.values()) - len(places)


def measured_runs(runs: Mapping[str, RunFolder], among: int) -> Measured:
    """They were picked, perhaps by their results, `among` so many comparable runs, which all share δ.

    The yardsticks are those of the first.
    """
    models, grounds = [], []
    for name, run in runs.items():
        frame, plan = report.last_certified(run), run.plan
        values, contrast = yardstick_values(frame.measured), None
        space, warnings, evidence = plan.space, run.launch.data.warnings, report.evidence(run, frame)
        grounds.append(
            Ground(
                columns=space.columns,
                units=space.units,
                scaling=space.scaling,
                scope=evidence.scope,
                limits=evidence.scope,
                unmeasured=(),
                fit_rows=run.recipe.fit_rows,
                yardsticks={key: values[key] for key in YARDSTICKS},
                yardstick_rows=plan.n,
                notes=warnings,
                warnings=warnings,
            )
        )
        if not space.is_image:
            real, generated = map(
                space.to_own_units, (run.shown_data(), run.arrays(frame.index)["generated"])
            )
            contrast = find_contrast(real, generated, space.columns)
        notes = (f"Its U is on {plan.n:,} rows.",) * (plan.n != grounds[0].yardstick_rows)
        models.append(Model(name, evidence, values["model"], plan.clipped_share, 0.0, contrast, notes))
    return Measured(grounds[0], tuple(models), among)
