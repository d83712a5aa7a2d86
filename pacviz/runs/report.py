"""A run's bounds, computed on demand from its stored measurements.

A *frame* is a run's measurements at one step of training. *Evidence* is the measurements and facts from
which a model's bounds are computed.
"""

from dataclasses import replace
from typing import Any

from pacviz.bounds import certificate
from pacviz.bounds.certificate import Evidence
from pacviz.bounds.result import Result
from pacviz.bounds.theorem import Theorem
from pacviz.bounds.wording import yardstick_values
from pacviz.data.checks import Checks
from pacviz.data.named.datasets import why_only_estimates
from pacviz.distances.catalogue import intervals, json_by_distance
from pacviz.distances.evidence import build_evidence, join_reasons
from pacviz.models.catalogue import Settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.local_findings import origin
from pacviz.runs.disk.migration import has_tuned_defaults
from pacviz.runs.disk.record import Frame, Progress
from pacviz.runs.disk.tables import signs_of
from pacviz.util.errors import InputError
from pacviz.util.fields import ARCHITECTURE

_UNVERIFIED = (
    "The stored numbers follow from the weights. This is only assumed, since the run was "
    "imported, not verified."
)
_REFUTED = "Verifying the run showed that the stored numbers do not follow from the weights."


def facts(run: RunFolder) -> dict[str, Any]:
    """Return what is known of a run before its first step, such as n and the domain's diameter."""
    plan = run.plan
    return {
        "n": plan.n,
        "outside": plan.outside,
        **plan.space.facts(),
        **run.recipe.settings.facts(plan.space),
    }


def applicable(run: RunFolder) -> tuple[list[Theorem], dict[str, str]]:
    """Return the theorems that apply to this run, and for each of its model's other theorems, why not."""
    # Before the first frame, it is only known which measurements there will be.
    theorems, known = run.settings.final_theorems(), dict.fromkeys(run.recipe.measures, True) | facts(run)
    unmet = {theorem.id: reason for theorem in theorems if (reason := theorem.unmet(known))}
    return [theorem for theorem in theorems if theorem.id not in unmet], unmet


def headline(run: RunFolder) -> Theorem:
    """Return the theorem whose bound is shown as the run's main result.

    It is chosen without looking at any measurement, so δ need not be divided among the theorems.
    """
    return headline_among(applicable(run)[0], run.settings)


def headline_among(theorems: list[Theorem], settings: Settings) -> Theorem:
    """Pick the theorem to show as the main result: the first one that can give a certified bound.

    On a user's own data, the bound `held-out` is preferred if it applies, since the VAE paper's Theorem 4.3
    is usually vacuous there.
    """
    certifying = [t for t in theorems if t.from_evidence and t.from_evidence.estimate_because is None]
    held_out = [t for t in certifying if t.id == "held-out" and settings.dataset is None]
    return (held_out or certifying or theorems)[0]


def evidence(run: RunFolder, frame: Frame, as_best: bool = False) -> Evidence:
    """Return the evidence of one frame.

    Pass `as_best` if the run was picked as the best of its sweep. δ is then divided among all the runs of the
    sweep, so that the bound stays valid.
    """
    plan, imported = run.plan, origin(run)
    sweep_size = run.launch.sweep.size if run.launch.sweep else 1
    checks = [
        Checks(checked=tuple(plan.space.caveats(plan.clipped_share, plan.n))),
        replace(Checks.of_signs(signs_of(run), run.launch.data), doubt=why_not_certified(run)),
        Checks(declared=run.launch.data.warnings),
    ]
    if sweep_size > 1 and not as_best:
        text = (
            f"This run is, or is based on, one of a sweep's {sweep_size} runs. The bound assumes that "
            "the run was not picked by its result."
        )
        checks.append(Checks(declared=(text,)))
    if imported and not imported.verified:
        checks.append(
            Checks(declared=(_UNVERIFIED,)) if imported.verified is None else Checks(violated=_REFUTED)
        )
    return build_evidence(
        frame.measured,
        facts(run),
        checks,
        first_hand=not imported or bool(imported.verified),
        scope=plan.space.scope(plan.clipped_share),
        lam=plan.lam,
        lam_scale=run.settings.lam_scale,
        lam_grid=plan.lam_grid,
        planned_frames=len(plan.frame_steps),
        candidates=plan.candidates * (sweep_size if as_best else 1),
        final=frame.final,
        as_planned=frame.step == plan.steps,
    )


def why_not_certified(run: RunFolder) -> str | None:
    """Return the reason why this run's bounds cannot be certified, or None if there is no such reason.

    One reason is that the run was imported and not yet checked; `pacviz verify` can remove that one.
    """
    reasons = [why_data_gives_estimates(run)]
    if (imported := origin(run)) and not imported.verified:
        reasons.append("this import is not verified: verify it to get a certificate")
    return join_reasons(reasons)


def why_data_gives_estimates(run: RunFolder) -> str | None:
    """Return why this run's data allows only estimates, or None if it allows a certificate."""
    if run.launch.format > 1 and has_tuned_defaults(run.recipe):  # Format 1 had no defaults for tables.
        return (
            f"an earlier pacviz tuned this run's defaults on the certificate rows of {run.settings.dataset}; "
            "train a new run to get a certificate"
        )
    return why_only_estimates(run.settings.dataset) or signs_of(run).why_estimate(run.launch.data)


def why_invalid(run: RunFolder) -> str | None:
    """Return a sentence on why every bound of this run is invalid, or None."""
    return signs_of(run).why_invalid()


def certified_frame(progress: Progress, frames: list[Frame]) -> Frame | None:
    """Return the run's final frame, from which its certified bounds are computed.

    Return None if the run has not ended yet, or if it failed, even after writing a final frame.
    """
    if progress.state in ("finished", "stopped") and frames and frames[-1].final:
        return frames[-1]
    return None


def frames_with_bounds(run: RunFolder) -> list[Frame]:
    """Return the frames whose bounds may be shown.

    A failed run has no such frames. The final frame is included only once the run is `finished` or `stopped`.
    """
    progress, frames = run.progress(), run.frames()
    if progress.state == "failed":
        return []
    return frames if certified_frame(progress, frames) else [frame for frame in frames if not frame.final]


def has_samples(run: RunFolder) -> bool:
    return run.progress().state in ("finished", "stopped") and run.weights_path.exists()


def last_certified(run: RunFolder) -> Frame:
    """Return the final frame, which gives the certified bounds, or refuse a run with no usable one."""
    if frame := certified_frame(progress := run.progress(), run.frames()):
        stored_results(run, frame)
        return frame
    raise InputError(
        f"Run {run.id} has no final model: its state is {progress.state}. {progress.error or ''}".rstrip()
    )


def results(run: RunFolder, frame: Frame, lam: float, delta: float) -> dict[str, Result]:
    """Return {theorem id: bound} for one frame.

    Bounds that need slow measurements are included only for the run's final frame.
    """
    known = evidence(run, frame)
    measured = [t for t in applicable(run)[0] if frame.final or not t.unmet(known.measured)]
    return {t.id: certificate.result(t, known, lam, delta) for t in measured}


def advice_on(run: RunFolder, frame: Frame) -> list[str]:
    """Return sentences on what keeps this run's bound loose, and on what to change."""
    dimension = run.plan.space.dimension
    return run.settings.family.advice(run.recipe, dimension, evidence(run, frame), run.settings.delta)


def stored_results(run: RunFolder, frame: Frame) -> dict[str, Result]:
    """Compute a frame's bounds at the λ and δ that the run was launched with.

    A frame is stored only if its bounds can be computed, so any failure here means that the run is damaged.
    """
    try:
        return results(run, frame, run.plan.lam, run.settings.delta)
    except (LookupError, ValueError, TypeError, ArithmeticError):
        raise InputError(
            f"Run {run.id} is damaged: no bounds can be computed from its stored measurements; train or "
            "import the run again."
        ) from None


def overview(run: RunFolder, progress: Progress) -> dict[str, Any]:
    """Return this run's entry in `pacviz runs --json`."""
    return {
        "run": run.id,
        "state": progress.state,
        "model": run.launch.model,
        "data": run.launch.data.name,
        "created": run.launch.created.isoformat(timespec="seconds"),
        "n": run.plan.n,
        "lam": run.plan.lam,
        **({"error": progress.error} if progress.error else {}),
    }


def _numbers(run: RunFolder, frame: Frame) -> dict[str, float]:
    numbers = {name: value for name, value in frame.measured.items() if isinstance(value, float)}
    if dict(run.settings).get("critic") == "exact":  # No network is measured: its slope is K by definition.
        numbers["k_critic"] = run.settings.lam_scale
    return numbers


def summary(run: RunFolder) -> dict[str, Any]:
    """Return what `pacviz show --json` prints for this run."""
    progress, frames = run.progress(), run.frames()
    frame = certified_frame(progress, frames)
    bounds = stored_results(run, frame) if frame else {}
    found = intervals(evidence(run, frame), run.settings.delta) if frame else []
    by_name = {interval.distance.name: interval.to_dict() for interval in found}
    yardsticks = yardstick_values(frame.measured) if frame else {}
    return overview(run, progress) | {
        "diameter": run.plan.space.domain.diameter,
        "sigma0": dict(run.recipe.settings).get("sigma0"),
        "settings": run.settings.model_dump(),
        "architecture": run.recipe.settings.model_dump(include=set(ARCHITECTURE)),
        "columns": list(run.plan.space.columns),
        "notes": list(run.launch.data.notes),
        "warnings": [*signs_of(run).warnings(run.launch.data), *run.launch.data.warnings],
        "step": frames[-1].step if frames else 0,
        "steps": run.plan.steps,
        "measured": _numbers(run, frame) if frame else {},
        "bounds": {bound_id: result.to_dict() for bound_id, result in bounds.items()},
        **json_by_distance(lambda distance: {"interval": by_name.get(distance.name)}),
        "yardsticks": {"status": "estimate", **yardsticks} if yardsticks else None,
        "advice": advice_on(run, frame) if frame else [],
        "not_applicable": applicable(run)[1],
    }
