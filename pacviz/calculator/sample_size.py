"""How many rows it takes to bring a bound in the calculator down to a target ε."""

from bisect import bisect_left
from dataclasses import dataclass

from pacviz.bounds.result import percent_down
from pacviz.bounds.terms import TERMS
from pacviz.calculator.case import Case
from pacviz.calculator.curves import why_no_curves
from pacviz.calculator.inputs import MOST_ROWS

_ENDLESS = 1e100  # An n so large that every term which falls with n has vanished.
_CONSTANT_TERMS = ("empirical", "average_distance", "latent_gap", "outside")


@dataclass(frozen=True)
class SampleSize:
    """The number of rows that reaches a target, with the λ and the confidence there, and `text` to show.

    If no number is enough, `n` is None, and `blocked_by` names the term that keeps the bound above the
    target.
    """

    text: str
    n: int | None = None
    lam: float | None = None
    confidence: float | None = None
    blocked_by: str | None = None


def samples_needed(case: Case, target: float) -> SampleSize:
    """Find the smallest n at which the bound is at most `target`.

    The best λ is used at each n. If the bound has no best λ, the λ that the user typed is used.
    """
    if reason := why_no_curves(case):
        return SampleSize(f"The number of rows needed cannot be computed: {reason}.")

    def at(n: float) -> Case:
        return case.at_n(n).at_best_lam()

    if (limit := at(_ENDLESS)).total >= target and at(MOST_ROWS).total >= target:
        return _blocked(limit, target)
    # The total never rises with n.
    n = 1 + bisect_left(range(1, MOST_ROWS + 1), True, key=lambda n: at(n).total <= target)
    if n > MOST_ROWS:
        return SampleSize(f"A bound of {target:g} needs more than {MOST_ROWS:.0e} rows.")
    found = at(n)
    if found.confidence <= 0:
        return SampleSize(
            f"No n is enough at a = {case.values['a']:g}: a bound of {target:g} needs {n:,} rows, "
            "and no confidence is left by then.",
            blocked_by="confidence",
        )
    lam = found.values.get("lam")
    at_lam = f", at {'the best' if found.best_lam else 'the typed'} λ = {lam:,.6g}" if lam else ""
    text = f"A bound of {target:g} needs {n:,} {'row' if n == 1 else 'rows'}{at_lam}."
    if "a" in case.values:
        text += f" The confidence is then {percent_down(found.confidence)}."
    return SampleSize(text, n, lam, found.confidence)


def _blocked(limit: Case, target: float) -> SampleSize:
    """Return the answer that no n is enough, naming the term that keeps the bound above `target`.

    `limit` is the bound at a very large n. If the terms that do not depend on n reach the target by
    themselves, the largest of them is named. Otherwise the largest of the other terms is named.
    """
    constant = {name: term for name, term in limit.terms.items() if name in _CONSTANT_TERMS}
    others = {name: term for name, term in limit.terms.items() if name not in _CONSTANT_TERMS}
    blamed = constant if sum(constant.values()) >= target else others
    term = max(blamed, key=blamed.__getitem__)
    text = (
        f"No n is enough: the bound never falls below about {limit.total:.4g}, "
        f"because of the {TERMS[term].label} term ({limit.terms[term]:.4g})."
    )
    if term not in _CONSTANT_TERMS:
        cause = "m stays as typed" if "m" in limit.values else "a VAE's KL grows with n"
        text += f" That term does not fall, because {cause}."
    return SampleSize(text, blocked_by=term)
