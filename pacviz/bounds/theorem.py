"""How a theorem is described: what it bounds, its formula, and what it needs to know of a model."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any

import numpy as np

from pacviz.bounds.formulas import Number, Terms
from pacviz.bounds.result import Side
from pacviz.bounds.terms import TERMS
from pacviz.util.arrays import Floats

Inputs = Mapping[str, Any]
# Whoever asks for a bound chooses the first three, and the data gives the rest. No model has to supply them.
_NOT_FROM_A_MODEL = {"lam", "delta", "candidates", "n", "diameter", "latent", "dim", "k_star"}


@cache
def keywords(function: Callable[..., Any]) -> tuple[str, ...]:
    return tuple(inspect.signature(function).parameters)


@dataclass(frozen=True)
class Quantity:
    """What is bounded. Bounds with the same `ladder` can be set side by side.

    `on_test_rows` names the same measurement on the test split. For a distance, it is not the quantity.
    """

    text: str
    latex: str
    ladder: str
    on_test_rows: str = "test loss"
    ceiling: Callable[[Inputs], float | None] = lambda inputs: inputs.get("diameter")


@dataclass(frozen=True)
class Premise:
    """An assumption. It is `declared`, unless the evidence has `checked_by`, whose making checks it.

    Evidence that lacks a fact or a measurement that it `needs`, or for which `holds` is false, is told
    `otherwise` and gets no bound. Evidence for which `violation` gives a reason has the numbers, as invalid.
    """

    text: str
    needs: tuple[str, ...] = ()
    otherwise: str = ""
    holds: Callable[[Inputs], bool] = lambda known: True
    violation: Callable[[Inputs], str | None] = lambda known: None
    checked_by: str | None = None

    def is_met(self, known: Inputs) -> bool:
        lacking = (known.get(name) is None or known[name] is False for name in self.needs)
        return not any(lacking) and self.holds(known)


@dataclass(frozen=True)
class FromEvidence:
    """How a model's evidence gives a formula's inputs.

    An input is read under its own name, unless `reads` has another, or a function of names that derives it.
    """

    reads: Mapping[str, str | Callable[..., Number]]
    true_risk: str
    estimate_because: str | None = None
    # What the empirical term may be short of its mean, except with the given probability.
    sampling_error: Callable[[Inputs, Floats], Floats] | None = None
    # For a bound with a λ of its own, and so no slider: a function of names, `delta` being its share of δ.
    own_lam: Callable[..., float] | None = None
    optional: frozenset[str] = frozenset()  # Measurements that are read as None where a model has none.


class KlKind(Enum):
    """What a theorem's input `kl` measures."""

    SUM_OVER_ROWS = auto()  # Each row has a posterior over its code, so the sum grows with n.
    OF_WEIGHTS = auto()  # KL(ρ‖π) of one posterior over a generator's weights.
    LOG_DENSITY_RATIO = auto()  # ln(dρ/dπ) at one generator drawn from that posterior. It can be negative.


@dataclass(frozen=True)
class Paper:
    """The paper whose model and notation a theorem uses, even if the theorem is not printed there."""

    label: str
    pays_for_decoders: bool = (
        False  # Whether δ may be divided among several decoders, to pick one afterwards.
    )


@dataclass(frozen=True)
class Theorem:
    id: str
    name: str
    about: str
    quantity: Quantity
    formula: Callable[..., Terms]
    latex: Mapping[str, str]
    premises: tuple[Premise, ...]
    from_evidence: FromEvidence | None = None  # None: for typed inputs only.
    further_failure: Callable[[Inputs], float] = lambda inputs: 0.0  # Beyond δ.
    side: Side = "upper"
    paper: Paper | None = None  # None for a bound that serves any model.
    kl_kind: KlKind | None = None  # None for a bound without the input `kl`.

    @property
    def inputs(self) -> tuple[str, ...]:
        return keywords(self.formula)

    @cached_property
    def optional_inputs(self) -> tuple[str, ...]:
        """Without one, the formula has a term less."""
        return tuple(getattr(self.formula, "__kwdefaults__", None) or ())

    @property
    def has_slider(self) -> bool:
        """Whether a run's λ is this bound's, and may be moved over its grid."""
        return "lam" in self.inputs and not (self.from_evidence and self.from_evidence.own_lam)

    @cached_property
    def needs(self) -> frozenset[str]:
        """The measurements and facts that a model must supply, whatever it is called."""
        assert self.from_evidence is not None, f"{self.id} is for typed inputs only"
        names = {self.from_evidence.true_risk, *(name for premise in self.premises for name in premise.needs)}
        for source in (self.from_evidence.reads.get(name, name) for name in self.inputs):
            names.update([source] if isinstance(source, str) else keywords(source))
        names.update(keywords(self.from_evidence.own_lam) if self.from_evidence.own_lam else ())
        return frozenset(names - _NOT_FROM_A_MODEL - self.from_evidence.optional)

    def unmet(self, known: Inputs) -> str | None:
        """Why a model of which this is known cannot have this bound."""
        if self.from_evidence is None:
            return "it is for typed inputs only"
        reasons = [premise.otherwise for premise in self.premises if not premise.is_met(known)]
        lacking = sorted(self.needs - known.keys())
        reasons += [f"it needs the measurement {name}, which was not taken here" for name in lacking]
        return reasons[0] if reasons else None

    def violation(self, known: Inputs) -> str | None:
        """Why this bound is invalid for a model of which this is known."""
        return next(filter(None, (premise.violation(known) for premise in self.premises)), None)

    def terms(self, inputs: Inputs) -> dict[str, Floats]:
        """The terms in their order, in float64. An overflow shows as a value that is not finite."""
        given = (k for k in self.inputs if k not in self.optional_inputs or inputs.get(k) is not None)
        with np.errstate(all="ignore"):
            terms = self.formula(**{name: np.asarray(inputs[name], np.float64) for name in given})
        return {name: np.asarray(terms[name]) for name in TERMS if name in terms}
