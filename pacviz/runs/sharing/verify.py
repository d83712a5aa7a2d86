"""Checking that a run's stored bounds follow from its recipe, its data and its weights (docs/runs.md).

The planned λ values and frames are recomputed from the recipe, and the measurements from the weights. The
data splits, and the generator that a GAN samples from its posterior, are recomputed from the seed. The stored
recipe is used throughout, so a run still passes after pacviz's defaults have changed.

A *frame* is a run's measurements at one step of training. A *recipe* is a run's settings with every default
filled in. The *allowance* is the term that a bound adds because λ and the step may be chosen after seeing
results.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Any

import torch

from pacviz.bounds.certificate import result
from pacviz.data.named.images import NoImagesError
from pacviz.data.screening import screened
from pacviz.data.signs import Signs
from pacviz.data.splits import Splits
from pacviz.data.table import Table
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.distance import EXACT, MATCHED, SAMPLED, Tolerance
from pacviz.distances.wasserstein import YARDSTICK_MEASUREMENTS
from pacviz.models.plan import Plan, make_plan
from pacviz.models.trainer import as_tensors, make_trainer
from pacviz.runs import report
from pacviz.runs.disk.digests import changed_parts
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference, Frame, library_versions
from pacviz.runs.home.sources import packaged
from pacviz.runs.home.store import Store
from pacviz.runs.sharing.planning import planning_differences
from pacviz.runs.sharing.trust import taken_on_trust
from pacviz.runs.training.execute import one_thread
from pacviz.util.errors import DivergedError, InputError

# The tolerances of the measurements that belong to no `Distance`. Any that is not listed must be `EXACT`.
_TOLERANCES = {
    **YARDSTICK_MEASUREMENTS,
    "transport": MATCHED,
    "test_transport": MATCHED,
    "test_regeneration": MATCHED,
    "fit_transport": MATCHED,
    "model_transport": MATCHED,
    "critic_gap": SAMPLED,
    "test_critic_gap": SAMPLED,
    "cell_distance": SAMPLED,
    "test_cell_distance": SAMPLED,
}
_MOST_UNDERSTATED = 1e-3  # The share by which a stored bound may be stronger than the recomputed one.


@dataclass(frozen=True)
class Verdict:
    """What `verify` found. A run is verified if there are no differences."""

    differences: list[str]
    notes: list[str]  # Remarks that fail nothing, including all that is taken on trust.

    @property
    def verified(self) -> bool:
        return not self.differences


def verify(store: Store, run: RunFolder) -> Verdict:
    """Recompute a run's plan and final measurements, and list where they differ from the stored ones."""
    differences: list[str] = []
    notes: list[str] = []
    try:
        notes += taken_on_trust(run.launch)
        progress, frames = run.progress(), run.frames()
        if not (frame := report.certified_frame(progress, frames)):
            raise InputError(
                f"There is no certificate: the run is {progress.state}, and has no final measurements to "
                "verify."
            )
        with one_thread():
            splits = store.splits(run)
            differences += _check_plan(run, splits, frame)
            differences += _check_data(store, run)
            differences += _check_frames(run.plan, frames, progress.state)
            if not differences:
                differences += _check_measurements(run, splits, frame)
        if (changed := changed_parts(run)) is None:
            notes.append(
                "This run has no digests (checksums of its files), so an edit is detected only if it "
                "changes a final measurement."
            )
        differences += [f"{part}: changed since the run's digests were taken." for part in changed or ()]
        notes += _notes(run, bool(differences))
    except NoImagesError:  # Images that are missing on this machine say nothing about the run.
        raise
    except InputError as error:
        differences.append(str(error))
    except DivergedError as error:
        differences.append(f"Nothing can be recomputed from the stored weights: {error}.")
    return Verdict(differences, notes)


def _check_plan(run: RunFolder, splits: Splits, frame: Frame) -> Iterator[str]:
    plan, recipe = run.plan, run.recipe
    wanted: dict[str, Any] = {"n": len(splits.certificate), "lam": recipe.lam}
    wanted |= {"space": splits.space.model_dump(), "clipped_share": splits.clipped_share}
    if run.launch.format >= 3 or plan.outside is not None:  # Earlier formats did not pay for clipping.
        wanted |= {"outside": splits.outside}
    if "cell_distance" in frame.measured:  # The plane is only for pictures, unless a partition divides it.
        wanted |= {"plane": splits.plane.model_dump()}
    yield from _compare("plan", plan.model_dump(include=set(wanted)), wanted)
    yield from _compare("recipe.fit_rows", recipe.fit_rows, len(splits.fit))
    yield from _compare("recipe.test_rows", recipe.test_rows, len(splits.test))
    yield from planning_differences(run.launch, make_plan(recipe, splits))
    if plan.lam not in plan.lam_grid or not _rises((0, *plan.lam_grid, math.inf)):
        yield (
            "plan.lam_grid: not a rising list of positive numbers that includes the λ with which the "
            "run was trained."
        )
    if (sweep := run.launch.sweep) and sweep.index not in range(sweep.size):
        yield f"sweep.size: a sweep of {sweep.size} runs has no run with the index {sweep.index}."


def _rises(values: tuple[float, ...]) -> bool:
    return all(one < other for one, other in pairwise(values))


def _check_data(store: Store, run: RunFolder) -> Iterator[str]:
    """Yield a message wherever run.json describes the data differently from the stored table.

    Older runs did not record every detail, such as the number of rows. Missing details are not checked.
    """
    stored, data = run.launch.data, store.user_data(run)
    if run.settings.dataset:
        yield from _compare("the data's name", stored.name, run.settings.dataset)
    if data and isinstance(table := data.source, Table):
        if stored.rows is not None:
            yield from _compare("data.rows", stored.rows, len(table.values))
        if stored.columns is not None:
            yield from _compare("data.columns", stored.columns, table.columns)
        if stored.signs is not None and not run.settings.dataset:  # A named dataset has no signs to check.
            yield from _check_warnings(stored, stored.signs, table)


def _check_warnings(stored: DataReference, signs: Signs, table: Table) -> Iterator[str]:
    """Yield a message if the stored table raises a warning that the run's record omits.

    Extra warnings in the record are fine. They may concern dates or empty cells in the original file, which
    the stored table no longer has.
    """
    found = screened(table, stored.domain)
    for name, seen in found.signs:
        if seen and not getattr(signs, name):
            yield f"data.signs.{name}: the stored table shows this fault, but the run's record omits it."
    if len(stored.warnings) < len(found.warnings):
        yield f"data.warnings: {len(stored.warnings)} stored, but the table gives {len(found.warnings)}."


def _check_frames(plan: Plan, frames: list[Frame], state: str) -> Iterator[str]:
    """Yield a message for each way in which the stored frames differ from the plan.

    Which frame is last matters: it affects the allowance, and which generator a GAN draws from its posterior.
    """
    if len(frames) > len(plan.frame_steps):
        yield f"frames: {len(frames)} stored, but only {len(plan.frame_steps)} planned."
    for index, (frame, step) in enumerate(zip(frames, plan.frame_steps, strict=False)):
        planned = {"index": index, "step": step, "final": index == len(frames) - 1}
        yield from _compare(f"frame {index}", frame.model_dump(include=set(planned)), planned)
    if (state == "finished") != (frames[-1].step == plan.steps):
        yield f"state: {state}, though the last frame is at step {frames[-1].step} of {plan.steps}."


def _check_measurements(run: RunFolder, splits: Splits, frame: Frame) -> Iterator[str]:
    on_cpu = run.recipe.settings.model_copy(update={"device": "cpu"})
    trainer = make_trainer(splits, run.recipe.model_copy(update={"settings": on_cpu}))
    stored, initial = as_tensors(run.tensors(run.weights_path)), trainer.weights()
    if misfits := [name for name, like in initial.items() if not _fits(stored.get(name), like)]:
        yield f"weights {', '.join(misfits)}: missing, not finite, or not of this model's shape and type."
        return
    for name in () if run.recipe.prior_steps else trainer.prior_weights():
        # Rounding may differ between processors. Tiny weights, as on tiny unscaled data, get less leeway.
        leeway = 2e-6 * min(1, 10 * float(initial[name].abs().max()))
        if not (
            name.startswith("critic.") or torch.allclose(stored[name], initial[name], rtol=0, atol=leeway)
        ):
            yield (
                f"weights {name}: not the seed's initial ones. This run's prior is never trained, so its "
                "weights must equal those with which training starts."
            )
    trainer.nets.load_state_dict({name: stored[name] for name in initial})
    measured = trainer.measure(frame.index, final=True).scalars

    # Measuring a GAN draws its generator afresh, from the seed and the posterior.
    final = trainer.final_weights()
    for name in sorted((stored.keys() | final.keys()) - initial.keys()):
        if name not in final:
            yield f"weights {name}: stored, though this model has no such weights."
        elif not _fits(stored.get(name), final[name]) or not torch.allclose(
            stored[name], final[name], rtol=2e-7, atol=1e-12
        ):
            yield (
                f"weights {name}: not the seed's draw from the stored posterior. Sampling a generator from"
                " that posterior with the run's seed gives other weights."
            )
    lines: list[str] = []
    for name in sorted(frame.measured.keys() | (measured.keys() & set(run.recipe.measures))):
        lines += _compare_measurement(
            name, frame.measured.get(name), measured.get(name), _tolerance(run, name)
        )
    yield from lines or _check_bounds(run, frame, frame.model_copy(update={"measured": measured}))


def _tolerance(run: RunFolder, name: str) -> Tolerance:
    """Return how far the run's stored measurement of this name may lie from the recomputed one."""
    for distance in DISTANCES.values():
        if name in distance.measurements:
            return distance.measurements[name]
    if name in ("critic_gap", "test_critic_gap") and dict(run.settings).get("critic") == "exact":
        return MATCHED  # The exact critic's gap is the cost of a matching.
    tolerance = _TOLERANCES.get(name, EXACT)
    if rows := {"cell_distance": run.plan.n, "test_cell_distance": run.recipe.test_rows}.get(name):
        # Rounding may move one point across the edge of a cell.
        return replace(tolerance, absolute=tolerance.absolute + 2 / rows)
    return tolerance


def _compare_measurement(name: str, stored: Any, recomputed: Any, tolerance: Tolerance) -> Iterator[str]:
    is_looser = isinstance(stored, float) and isinstance(recomputed, float) and stored > recomputed
    if not (tolerance.may_be_larger and is_looser):
        yield from _compare(name, stored, recomputed, tolerance)


def _check_bounds(run: RunFolder, stored: Frame, recomputed: Frame) -> Iterator[str]:
    """Yield a message if the stored measurements give a tighter bound than the recomputed ones.

    Each measurement may differ a little from its recomputed value, and such differences could add up.
    """
    both = [report.evidence(run, frame) for frame in (stored, recomputed)]
    for theorem in run.settings.final_theorems():
        if not theorem.unmet(both[0].measured):
            claim, total = (result(theorem, each, run.plan.lam, run.settings.delta).total for each in both)
            allowed = _MOST_UNDERSTATED * abs(total)
            if theorem.side == "lower":
                # A lower bound is often 0, where a relative tolerance allows nothing.
                gain, way, allowed = claim - total, "above", allowed + SAMPLED.absolute
            else:
                gain, way = total - claim, "below"
            if gain > allowed:
                yield f"{theorem.id}: the stored numbers give {claim:.6g}, {way} the recomputed {total:.6g}."


def _fits(tensor: torch.Tensor | None, like: torch.Tensor) -> bool:
    same_form = tensor is not None and (tensor.shape, tensor.dtype) == (like.shape, like.dtype)
    return tensor is not None and same_form and bool(tensor.isfinite().all())


def _compare(name: str, stored: Any, wanted: Any, tolerance: Tolerance = EXACT) -> Iterator[str]:
    """Yield a line for each value that differs. A list gets a line only for its first difference."""
    if isinstance(stored, dict) and isinstance(wanted, dict):
        for key in stored | wanted:
            yield from _compare(f"{name}.{key}", stored.get(key), wanted.get(key), tolerance)
    elif isinstance(stored, list | tuple) and isinstance(wanted, list | tuple):
        if len(stored) != len(wanted):
            yield f"{name}: stored with {len(stored)} entries, recomputed with {len(wanted)}."
        else:
            pairs = enumerate(zip(stored, wanted, strict=True))
            lines = (line for at, pair in pairs for line in _compare(f"{name}[{at}]", *pair, tolerance))
            yield from islice(lines, 1)
    elif isinstance(stored, float) and isinstance(wanted, float):
        if not math.isclose(stored, wanted, rel_tol=tolerance.relative, abs_tol=tolerance.absolute):
            yield f"{name}: stored {stored:.11g}, recomputed {wanted:.11g}."
    elif stored != wanted:
        shown = ("nothing" if value is None else f"{value!r:.60}" for value in (stored, wanted))
        yield "{}: stored {}, recomputed {}.".format(name, *shown)


def _notes(run: RunFolder, failed: bool) -> Iterator[str]:
    name, theirs = str(run.settings.dataset), run.launch.versions
    if (installed := packaged(run.settings)) and installed.reference.sha256 != run.launch.data.sha256:
        yield f"The run's table is not the {name} data installed here, but another version or other data."
    others = [
        f"{key} {theirs.get(key)}" for key, ours in library_versions().items() if theirs.get(key) != ours
    ]
    if failed and others:
        yield f"The run was made with other library versions than those installed here: {', '.join(others)}."
