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
    """Return the names of a function's parameters."""
    return tuple(inspect.signature(function).parameters)


@dataclass(frozen=True)
class Quantity:
    """The quantity that a theorem bounds, such as a reconstruction loss.

    `ladder` names a group of quantities whose bounds can be compared side by side. `on_test_rows` is the
    label shown for the quantity's estimate on the test split, such as "test loss". For a distance, that
    estimate is only rough. `ceiling` gives the largest value that the quantity can have, above which a bound
    is vacuous. `plain` names the quantity for a newcomer, if `text` does not.
    """

    text: str
    latex: str
    ladder: str
    on_test_rows: str = "test loss"
    ceiling: Callable[[Inputs], float | None] = lambda inputs: inputs.get("diameter")
    plain: str = ""


PLAIN_DISTANCE = "the true distance between the model's samples and the data"


@dataclass(frozen=True)
class Premise:
    """An assumption of a theorem, and how to tell whether a model meets it.

    The theorem does not apply if a name in `needs` is missing or false, or if `holds` is false; `otherwise`
    then says why. If `violation` returns a reason, the bound is computed but marked invalid. The premise is
    listed as checked if the measurement `checked_by` was taken, and else as declared.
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
    """How a formula's inputs are read from a model's measurements.

    By default, an input is the measurement of the same name. `reads` can map the input to another
    measurement's name, or to a function. For example, `lambda n, kl: kl / n` would be called with the
    measurements "n" and "kl".
    """

    reads: Mapping[str, str | Callable[..., Number]]
    true_risk: str
    estimate_because: str | None = None
    # How far the sampled empirical term may fall below its mean, except with the given probability.
    sampling_error: Callable[[Inputs, Floats], Floats] | None = None
    # Computes λ for a bound that sets its own and has no slider. Its `delta` is the bound's share of δ.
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
    # Whether δ may be divided among several decoders, to pick one afterwards.
    pays_for_decoders: bool = False


@dataclass(frozen=True)
class Theorem:
    """A bound: its formula, its premises, and how to display it."""

    id: str
    name: str
    about: str
    quantity: Quantity
    formula: Callable[..., Terms]
    latex: Mapping[str, str]
    premises: tuple[Premise, ...]
    from_evidence: FromEvidence | None = None  # None if only the calculator can use the theorem.
    further_failure: Callable[[Inputs], float] = lambda inputs: 0.0  # A probability to add to δ.
    side: Side = "upper"
    paper: Paper | None = None  # None for a bound that serves any model.
    kl_kind: KlKind | None = None  # None for a bound without the input `kl`.

    @property
    def inputs(self) -> tuple[str, ...]:
        return keywords(self.formula)

    @cached_property
    def optional_inputs(self) -> tuple[str, ...]:
        """The inputs that may be left out. The formula then drops the term that uses them."""
        return tuple(getattr(self.formula, "__kwdefaults__", None) or ())

    @property
    def has_slider(self) -> bool:
        """Whether the bound uses the run's λ, which a user may move over the run's grid."""
        return "lam" in self.inputs and not (self.from_evidence and self.from_evidence.own_lam)

    @cached_property
    def needs(self) -> frozenset[str]:
        """The names of the measurements and facts that a model must supply for this bound."""
        assert self.from_evidence is not None, f"{self.id} is for typed inputs only"
        names = {self.from_evidence.true_risk, *(name for premise in self.premises for name in premise.needs)}
        for source in (self.from_evidence.reads.get(name, name) for name in self.inputs):
            names.update([source] if isinstance(source, str) else keywords(source))
        names.update(keywords(self.from_evidence.own_lam) if self.from_evidence.own_lam else ())
        return frozenset(names - _NOT_FROM_A_MODEL - self.from_evidence.optional)

    def unmet(self, known: Inputs) -> str | None:
        """Return why the theorem does not apply, given a model's facts and measurements, or else None."""
        if self.from_evidence is None:
            return "it is for typed inputs only"
        reasons = [premise.otherwise for premise in self.premises if not premise.is_met(known)]
        lacking = sorted(self.needs - known.keys())
        reasons += [f"it needs the measurement {name}, which was not taken here" for name in lacking]
        return reasons[0] if reasons else None

    def violation(self, known: Inputs) -> str | None:
        """Return why the bound is invalid, given a model's facts and measurements, or else None."""
        return next(filter(None, (premise.violation(known) for premise in self.premises)), None)

    def terms(self, inputs: Inputs) -> dict[str, Floats]:
        """Compute the bound's terms in float64, in their usual order.

        An overflow gives a value that is not finite.
        """
        given = (k for k in self.inputs if k not in self.optional_inputs or inputs.get(k) is not None)
        with np.errstate(all="ignore"):
            terms = self.formula(**{name: np.asarray(inputs[name], np.float64) for name in given})
        return {name: np.asarray(terms[name]) for name in TERMS if name in terms}
