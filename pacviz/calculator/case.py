"""A case is a theorem together with a number for each of its inputs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

from pacviz.bounds.result import Assumption, Result
from pacviz.bounds.theorem import KlKind, Theorem

_TYPED = Assumption("declared", "Each typed number is exact, or an upper bound.")
_CHOSEN_BLIND = Assumption(
    "declared",
    "Nothing was chosen after seeing results on these rows, beyond the choices that the allowance pays for.",
)
_BEST_LAM = Assumption(
    "declared",
    "This λ was fixed in advance. The best λ depends on the measured KL, so picking it afterwards "
    "needs a grid of λ and its price.",
)


def required_inputs(theorem: Theorem) -> list[str]:
    """Return the names of the inputs that must be typed for this theorem."""
    return [name for name in theorem.inputs if name not in ("m", *theorem.optional_inputs)]


def inputs_of(theorem: Theorem) -> tuple[str, ...]:
    """Return the names of the inputs that the calculator takes for this theorem.

    These are the formula's parameters, followed by `grid_size` and `decoders` if δ can be divided among such
    choices.
    """
    names = list(theorem.inputs)
    if theorem.has_slider:
        names.append("grid_size")
    if theorem.paper and theorem.paper.pays_for_decoders:
        names.append("decoders")
    return tuple(names)


@dataclass(frozen=True)
class Case:
    """A theorem with values for its inputs. λ is a number here. If `m` is left out, it equals n."""

    theorem: Theorem
    values: Mapping[str, Any]
    lam_was_optimised: bool = False

    def with_values(self, **changes: Any) -> Self:
        return replace(self, values={**self.values, **changes})

    def at_n(self, n: float) -> Self:
        """Return this case as it would be for the same model on n rows.

        A KL that is a sum over the rows is rescaled, and λ stays as it is.
        """
        if self.theorem.kl_kind is KlKind.SUM_OVER_ROWS:
            return self.with_values(n=n, kl=self.values["kl"] * (n / self.values["n"]))
        return self.with_values(n=n)

    def at_best_lam(self) -> Self:
        """Return this case at its best λ, or unchanged if no λ is best."""
        return self.with_values(lam=self.best_lam) if self.best_lam else self

    @cached_property
    def terms(self) -> dict[str, float]:
        """The bound's terms by name.

        The term "allowance" is the penalty for picking λ or a decoder after seeing the data.
        """
        terms = self._terms_at(delta=self.values["delta"])
        if self.shared_delta < self.values["delta"]:
            paid = self._terms_at(delta=self.shared_delta)
            # Term by term, or a large total would swallow the digits of a small price.
            terms["allowance"] = max(sum(paid[name] - terms[name] for name in paid), 0.0)
        return terms

    @property
    def total(self) -> float:
        return sum(self.terms.values())

    @property
    def confidence(self) -> float:
        return float(1 - self.values["delta"] - self.theorem.further_failure(self.values))

    @property
    def ceiling(self) -> float | None:
        return self.theorem.quantity.ceiling(self.values)

    @property
    def no_best_lam_because(self) -> str | None:
        if "lam" not in self.theorem.inputs:
            return "this bound has no λ"
        if "moment" in self.theorem.inputs:
            return "the exponential moment is typed for one λ"
        if self.values["kl"] <= math.log(self.shared_delta):
            return "the log density ratio is at or below ln δ, so no term grows as λ shrinks"
        return None

    @cached_property
    def best_lam(self) -> float | None:
        """The λ with the smallest total, or None. The total is c + A/λ + Bλ, which is smallest at √(A/B)."""
        if self.no_best_lam_because:
            return None
        at_one = self._terms_at(lam=1.0, delta=self.shared_delta)
        falling, rising = at_one["kl"] + at_one["confidence"], at_one["exponential_moment"]
        best = math.sqrt(falling / rising) if falling > 0 and rising > 0 else 0.0
        return best if 0 < best < math.inf else None

    def result(self) -> Result:
        """Return the bound as a `Result`.

        Its status is "formula", not "certified", since no assumption can be checked on typed numbers.
        """
        premises = (Assumption("declared", premise.text) for premise in self.theorem.premises)
        return Result(
            id=self.theorem.id,
            quantity=self.theorem.quantity.text,
            terms=dict(self.terms),
            total=self.total,
            confidence=self.confidence,
            ceiling=self.ceiling,
            status="formula",
            estimate_because=None,
            assumptions=(*premises, _TYPED, _CHOSEN_BLIND, *([_BEST_LAM] if self.lam_was_optimised else [])),
            lam=self.values.get("lam"),
            true_risk=None,
        )

    @property
    def shared_delta(self) -> float:
        """The share of δ that is left after a union bound over the grid of λ and the set of decoders.

        See sections F.1 and F.2 of the VAE paper's supplement.
        """
        return float(self.values["delta"] / self.values.get("grid_size", 1) / self.values.get("decoders", 1))

    def _terms_at(self, **changes: float) -> dict[str, float]:
        terms = self.theorem.terms({"m": self.values.get("n"), **self.values, **changes})
        return {name: float(term) for name, term in terms.items()}
