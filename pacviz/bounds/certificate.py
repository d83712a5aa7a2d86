"""Applying a theorem to a model's evidence, and adding a penalty for choices made after seeing results.

A theorem holds for a λ and a model that are fixed before the data is seen. But a run lets its user choose
among |Λ| values of λ, and among T frames, the steps of training at which the model is measured. So δ is
shared out by a union bound (the VAE supplement, F.1 and F.2). Half goes to the pair of λ and frame that was
planned at launch, and the other half is divided equally among all pairs. If the run was itself picked among R
runs, δ is first divided by R. A smaller δ makes the bound larger, and that increase is called the
*allowance*.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pacviz.bounds.result import Assumption, Result, Status
from pacviz.bounds.theorem import FromEvidence, Inputs, Premise, Theorem, keywords
from pacviz.util.arrays import Floats
from pacviz.util.errors import DivergedError, InputError

_CHOSEN_BLIND = Assumption(
    "declared",
    "The settings and δ were chosen without seeing results on this certificate split, "
    "beyond the choices that the allowance pays for. "
    "The confidence holds for this bound alone, not for the smallest of several, unless they share δ.",
)


@dataclass(frozen=True)
class Evidence:
    """Everything that is known of a model at one moment. `distances/evidence.py` builds it."""

    measured: Inputs  # The model's measurements, with the facts about the model and its data.
    launch_lam: float  # The λ that was planned before training.
    lam_grid: tuple[float, ...]  # The values of λ among which a user may choose afterwards.
    lam_scale: float = 1.0  # The factor that turns λ into the λ′ of the formula.
    planned_frames: int = 1  # The number of moments at which the run could have been stopped.
    candidates: int = 1  # R, the number of runs among which this one was picked.
    doubt: str | None = None  # Why a total that would be certified is an estimate. It keeps its allowance.
    final: bool = True  # Whether this is the run's last frame, which is measured in full.
    as_planned: bool = True  # Whether the run reached its last planned frame, and was not stopped early.
    assumptions: tuple[Assumption, ...] = ()  # The assumptions that hold besides each theorem's own.
    estimate_because: str | None = None  # Why no bound may be certified. Such a bound pays no allowance.
    # Whether pacviz itself measured or verified these values. If not, no assumption counts as checked.
    first_hand: bool = False
    scope: str = ""  # Which columns and rows a bound is about, as in "for the columns 'a' and 'b'".
    # The fraction of δ that a user's own posterior gets from `draws.py`. It has no slider and no frames.
    share_of_draw: float | None = None


@dataclass(frozen=True)
class Curve:
    """A bound at several values of λ.

    The totals are certified unless `estimate_because` or `invalid_because` gives a reason why they are not.
    """

    inputs: Inputs
    terms: dict[str, Floats]
    total: Floats
    confidence: float
    ceiling: float | None
    true_risk: float | None
    estimate_because: str | None
    invalid_because: str | None

    @property
    def status(self) -> Status:
        if self.invalid_because:
            return "invalid"
        return "estimate" if self.estimate_because else "certified"

    @property
    def best(self) -> int | None:
        """The index of the λ with the smallest total.

        This is None unless the KL term and the confidence term have a positive sum. Without that sum, a
        smaller λ is always better, so no λ is best.
        """
        if "kl" not in self.terms or not (self.terms["kl"] + self.terms["confidence"] > 0).all():
            return None
        return int(self.total.argmin())


def curve(theorem: Theorem, evidence: Evidence, lams: Floats, delta: float) -> Curve:
    """Compute a bound at each of these values of λ.

    A total that can be certified includes the allowance, the penalty for choices made after seeing results.
    """
    if reason := theorem.unmet(evidence.measured):
        raise InputError(f"{theorem.id} does not apply to this run: {reason}.")
    sources = _from_evidence(theorem)
    inputs = {
        **dict.fromkeys(sources.optional),
        **evidence.measured,
        "lam": lams * evidence.lam_scale,
        "delta": delta,
        "candidates": evidence.candidates,
    }
    # If the empirical term is a sampled average, its error takes half of the share of δ.
    share = delta * _share_of_delta(theorem, evidence, lams) / (2 if sources.sampling_error else 1)
    if sources.own_lam:
        inputs["lam"] = _derived(sources.own_lam, inputs | {"delta": float(share)})
    for name in theorem.inputs:
        source = sources.reads.get(name, name)
        inputs[name] = inputs[source] if isinstance(source, str) else _derived(source, inputs)
    terms = theorem.terms(inputs)
    violated = (assumption.text for assumption in evidence.assumptions if assumption.state == "violated")
    invalid_because = theorem.violation(evidence.measured) or next(violated, "").removesuffix(".") or None
    estimate_because = None if invalid_because else _why_estimate(theorem, evidence, lams)
    with np.errstate(all="ignore"):
        if not (estimate_because or invalid_because):
            paid = sum(theorem.terms(inputs | {"delta": share}).values())
            if sources.sampling_error:
                paid = paid + sources.sampling_error(inputs, share)
            looser = np.minimum if theorem.side == "lower" else np.maximum
            terms["allowance"] = looser(paid - sum(terms.values()), 0)
        terms = {name: np.broadcast_to(term, lams.shape) for name, term in terms.items()}
        total = np.sum(list(terms.values()), axis=0)
    if not invalid_because:
        estimate_because = estimate_because or evidence.doubt
    if not np.isfinite(total).all():
        raise DivergedError(f"{theorem.id} is not a finite number at this λ and δ")
    true_risk = inputs[sources.true_risk]
    confidence = 1 - delta - evidence.candidates * theorem.further_failure(inputs)
    used = {name: inputs[name] for name in theorem.inputs if inputs[name] is not None}
    return Curve(
        used,
        terms,
        np.maximum(total, 0) if theorem.side == "lower" else total,
        confidence,
        theorem.quantity.ceiling(inputs),
        true_risk,
        estimate_because,
        invalid_because,
    )


def result(theorem: Theorem, evidence: Evidence, lam: float, delta: float) -> Result:
    """Compute a bound at one λ, with its status and its assumptions."""
    on_grid = np.flatnonzero(np.isclose(evidence.lam_grid, lam, rtol=1e-12, atol=0))
    lam = evidence.lam_grid[on_grid[0]] if len(on_grid) else lam
    point = curve(theorem, evidence, np.array([lam]), delta)
    return Result(
        id=theorem.id,
        quantity=theorem.quantity.text,
        terms={name: float(term[0]) for name, term in point.terms.items()},
        total=float(point.total[0]),
        confidence=point.confidence,
        ceiling=point.ceiling,
        status=point.status,
        estimate_because=point.estimate_because,
        assumptions=assumptions(theorem, evidence),
        lam=float(np.ravel(point.inputs["lam"])[0]) if "lam" in theorem.inputs else None,
        true_risk=point.true_risk,
        invalid_because=point.invalid_because,
        side=theorem.side,
        scope=evidence.scope,
    )


def assumptions(theorem: Theorem, evidence: Evidence) -> tuple[Assumption, ...]:
    """List what a bound rests on: the theorem's premises, and then the evidence's own assumptions."""
    picked = Assumption(
        "checked",
        f"The allowance pays for picking this run among {evidence.candidates} after seeing results.",
    )
    paid_for = (picked,) if evidence.candidates > 1 else ()
    own = (_assumption(premise, evidence.measured) for premise in theorem.premises)
    listed = (*own, *evidence.assumptions, *paid_for, _CHOSEN_BLIND)
    if evidence.first_hand:
        return listed
    return tuple(replace(one, state="declared") if one.state == "checked" else one for one in listed)


def _assumption(premise: Premise, facts: Inputs) -> Assumption:
    if reason := premise.violation(facts):
        return Assumption("violated", f"{premise.text} Here {reason}.")
    checked = premise.checked_by is not None and premise.checked_by in facts
    return Assumption("checked" if checked else "declared", premise.text)


def _derived(function: Callable[..., Any], inputs: Inputs) -> Any:
    return function(**{name: inputs[name] for name in keywords(function)})


def _from_evidence(theorem: Theorem) -> FromEvidence:
    assert theorem.from_evidence is not None, f"{theorem.id} is for typed inputs only"
    return theorem.from_evidence


def _why_estimate(theorem: Theorem, evidence: Evidence, lams: Floats) -> str | None:
    if evidence.estimate_because:
        return evidence.estimate_because
    if not evidence.final:
        return "only a run's last frame is measured in full and certified"
    if theorem.has_slider and not np.isin(lams, evidence.lam_grid).all():
        return "this λ is not on the grid that was fixed at launch"
    return _from_evidence(theorem).estimate_because


def _share_of_delta(theorem: Theorem, evidence: Evidence, lams: Floats) -> Floats:
    """Return the fraction of δ that the union bound gives to each λ at this frame."""
    if evidence.share_of_draw is not None:
        return np.array(evidence.share_of_draw / evidence.candidates)
    if theorem.has_slider:
        planned, choices = evidence.as_planned & (lams == evidence.launch_lam), len(evidence.lam_grid)
    else:
        # An estimate pays no allowance, and its own λ is that of the planned result.
        planned, choices = np.array(evidence.as_planned or not evidence.final), 1
    return np.where(planned, 1 / 2, 1 / (2 * choices * evidence.planned_frames)) / evidence.candidates
