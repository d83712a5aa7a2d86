"""Comparing stored runs by what each measured on its own certificate split. No new samples are drawn.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.

The *certificate rows* are the real rows on which bounds are computed.
"""

import math
from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace

from pacviz.bounds.wording import yardstick_values
from pacviz.data.comparing.digests import file_sha256, input_record
from pacviz.distances.catalogue import DEFAULT_DISTANCE, DISTANCES
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.distances.comparing.examples import PICTURES, Examples
from pacviz.distances.comparing.findings import Findings, MeasuredModel, ReferenceSummary
from pacviz.distances.distance import Distance
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder


def comparable_by(run: RunFolder) -> Hashable | None:
    """Return a key that is equal for runs with the same data, columns, scaling and domain.

    Runs are compared by their lower and upper bounds on the distance from the data. Return None for a run to
    which those two bounds do not both apply.
    """
    applicable, _ = report.applicable(run)
    if not all(bound in applicable for bound in DEFAULT_DISTANCE.bounds):
        return None
    data = run.launch.data
    return data.sha256 or data.name, data.images_sha256, run.plan.space


def count_tried(runs: Collection[RunFolder]) -> int:
    """Count these runs and all the other runs of their sweeps, even those that failed or were deleted."""
    places = {run.launch.sweep for run in runs if run.launch.sweep}
    return len(runs) + sum({place.id: place.size for place in places}.values()) - len(places)


def measured_runs(runs: Mapping[str, RunFolder], among: int) -> Findings:
    """Gather the stored measurements of these runs, given as {name: run}, for a comparison.

    The yardsticks are taken from the first run. `among` is the number of comparable runs from which these
    were picked. δ is divided among all of those, so the bounds hold even if the best runs were picked.
    """
    reference = _summarise_reference(next(iter(runs.values())))
    models = [_as_model(name, run, reference) for name, run in runs.items()]
    for distance in DISTANCES.values():
        if why := _why_incomparable(distance, models):
            reference = replace(
                reference, notes=(*reference.notes, f"The {distance.title} is left out: {why}.")
            )
            for at, model in enumerate(models):
                others = {name: each for name, each in model.evidence.items() if name != distance.name}
                models[at] = replace(model, evidence=others)
    return Findings(reference, tuple(models), among)


def _why_incomparable(distance: Distance, models: list[MeasuredModel]) -> str | None:
    """Return why the runs that have measured this distance cannot all be compared by it, or None."""
    measured = [model.evidence[distance.name].measured for model in models if distance.name in model.evidence]
    if 0 < len(measured) < len(models):
        return "some of these runs were stored without its measurements"
    for name in distance.defined_by:
        if not all(math.isclose(each[name], measured[0][name]) for each in measured):
            return "it is defined by the fit rows, and these runs have different ones"
    return None


def _summarise_reference(run: RunFolder) -> ReferenceSummary:
    plan, data, warnings = run.plan, run.launch.data, run.launch.data.warnings
    scope, costs = plan.space.scope(plan.clipped_share), yardstick_values(report.last_certified(run).measured)
    return ReferenceSummary(
        columns=plan.space.columns,
        dimension=plan.space.dimension,
        units=plan.space.units,
        scaling=plan.space.scaling,
        scope=scope,
        left_out=scope,
        unmeasured=(),
        fit_rows=run.recipe.fit_rows,
        yardsticks={name: costs[name] for name in YARDSTICKS},
        yardstick_rows=plan.n,
        notes=warnings,
        warnings=warnings,
        options={},
        inputs={"real": input_record("run", data.name, data.sha256 or data.images_sha256), "fit": None},
    )


def _as_model(name: str, run: RunFolder, reference: ReferenceSummary) -> MeasuredModel:
    frame, plan, space = report.last_certified(run), run.plan, run.plan.space
    evidence, contrast, notes = report.evidence(run, frame), None, []
    shown, examples = (run.shown_data(), run.arrays(frame.index)["generated"]), None
    if space.is_image:
        side = math.isqrt(space.dimension)
        real, generated = (pictures[:PICTURES].reshape(-1, side, side, 1) for pictures in shown)
        examples = Examples(real, generated, (), by_witness=False)
    else:
        real, generated = map(space.to_own_units, shown)
        contrast = find_contrast(real, generated, space.columns)
    if plan.n != reference.yardstick_rows:
        notes.append(
            f"This run's matching cost U was taken on {plan.n:,} rows, and that of the simple baseline"
            f" models on {reference.yardstick_rows:,}, so the costs are not directly comparable."
        )
    return MeasuredModel(
        name=name,
        evidence={each.name: evidence for each in DISTANCES.values() if each.applies_to(evidence.measured)},
        n=plan.n,
        m=plan.n * int(evidence.measured["copies"]),
        diameter=space.domain.diameter,
        yardstick=yardstick_values(frame.measured)["model"],
        real_clipped_share=plan.clipped_share,
        clipped_share=0.0,
        input=input_record("run", run.id, file_sha256(run.weights_path)),
        contrast=contrast,
        examples=examples,
        notes=tuple(notes),
    )
