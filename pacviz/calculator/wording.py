"""Sentences about a bound in the calculator. Typed numbers earn no certificate, so each is conditional."""

from pacviz.bounds.result import round_up
from pacviz.bounds.result import sentence as result_sentence
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import KlKind
from pacviz.calculator.case import Case

# Each of these terms has the name of an input but another value, so it gets its own label.
_SCALED_TERMS = {"kl": "KL/λ", "latent_gap": "Kθ × gap"}
_LEAST_KL_A_ROW = 0.005  # In nats. With less, a VAE's codes all but ignore its rows.


def term_label(name: str) -> str:
    """Return a term's label in the calculator.

    Some labels differ from the usual ones, so that a term such as KL/λ is not mistaken for the input KL.
    """
    return _SCALED_TERMS.get(name, TERMS[name].label)


def small_kl_warning(case: Case, n: int | None) -> str | None:
    """Return a warning if the typed KL is too small to be a sum over the rows.

    The user may have typed KL/λ by mistake, since that is what the VAE paper's tables print.
    """
    kl, lam = case.values.get("kl", 0), case.values.get("lam")
    if case.theorem.kl_kind is not KlKind.SUM_OVER_ROWS or case.values.get("average_distance") == 0:
        return None  # There is one posterior, and no sum.
    if not (n and lam) or not 0 < kl < _LEAST_KL_A_ROW * n:
        return None
    remedy = "multiply it by that table's λ" if case.lam_was_optimised else f"the sum is {kl * lam:,.6g}"
    return (
        f"The KL is read as the sum over all {n:,} rows, which is only {kl / n:.2g} a row. "
        f"If {kl:g} is KL/λ, as the paper's tables print it, {remedy}."
    )


def sentence(case: Case) -> str:
    """Return the sentence that states what the bound claims."""
    return result_sentence(case.result())


def best_lam_line(case: Case) -> str:
    """Return a sentence with the best λ and its total, or with the reason that no λ is best."""
    if case.best_lam is None:
        return f"There is no best λ: {case.no_best_lam_because or 'it is not a finite number'}."
    return f"The best λ is {case.best_lam:,.6g}, which gives {round_up(case.at_best_lam().total)}."
