"""A case in plain words. Typed numbers earn no certificate, so every claim is conditional."""

from pacviz.bounds import wording
from pacviz.bounds.result import round_up
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import KlKind
from pacviz.calculator.case import Case

# These terms share a name with an input, and are another number.
_SCALED_TERMS = {"kl": "KL/λ", "latent_gap": "Kθ × gap"}
_LEAST_KL_A_ROW = 0.005  # In nats. With less, a VAE's codes all but ignore its rows.


def term_label(name: str) -> str:
    """A term's name, wherever the inputs are in sight too."""
    return _SCALED_TERMS.get(name, TERMS[name].label)


def kl_reading(case: Case, n: int | None) -> str | None:
    """A warning for a VAE's KL that is too small for a sum over its rows, as the paper's KL/λ would be."""
    kl, lam = case.values.get("kl", 0), case.values.get("lam")
    if case.theorem.kl_kind is not KlKind.SUM_OVER_ROWS or case.values.get("average_distance") == 0:
        return None  # There is one posterior, and no sum.
    if not (n and lam) or not 0 < kl < _LEAST_KL_A_ROW * n:
        return None
    return (
        f"The KL is read as the sum over all {n:,} rows, which is only {kl / n:.2g} a row. "
        f"If {kl:g} is KL/λ, "
        "as the paper's tables print it, "
        + ("multiply it by that table's λ." if case.lam_was_optimised else f"the sum is {kl * lam:,.6g}.")
    )


def sentence(case: Case) -> str:
    return wording.sentence(case.result())


def best_lam_line(case: Case) -> str:
    if case.best_lam is None:
        return f"There is no best λ: {case.no_best_lam_because or 'it is not a finite number'}."
    return f"The best λ is {case.best_lam:,.6g}, which gives {round_up(case.at_best_lam().total)}."
