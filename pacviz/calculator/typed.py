"""Turn what a user typed into a `Case`, or refuse it with the name of the missing or impossible input.

A *case* is a theorem together with a number for each of its inputs.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from pacviz.bounds.catalogue import THEOREMS, TYPED, find_theorem
from pacviz.bounds.lam import resolve_lam
from pacviz.bounds.result import Result
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import KlKind, Theorem
from pacviz.calculator.case import Case, inputs_of, required_inputs
from pacviz.calculator.inputs import BEST, input_name, read
from pacviz.util.errors import InputError


def bound(bound_id: str, /, **inputs: float | str | None) -> Result:
    """Compute a theorem's bound from numbers that you give, without training a model.

    Parameters
    ----------
    bound_id : str
        The theorem's id, such as "vae-5.1" or "gan-3.1-ii". `pacviz bound --help` lists the ids.
    **inputs
        The flags of `pacviz bound`, with `_` in place of `-`. `pacviz bound --help` lists them all. An input
        that this theorem does not use is checked and then ignored, so one set of inputs serves several
        theorems. The most used are:

        - `n`: the number of rows;
        - `lam`: λ, as a number, as text such as "n/2", or as "best" for the λ with the smallest total;
        - `delta`: the probability δ that the bound may fail, 0.05 by default;
        - `empirical`: the mean loss on the n rows;
        - `kl`: the KL divergence, before it is divided by λ;
        - `diameter`: the diameter Δ of the data's domain;
        - `k_encoder` and `k_decoder`: a VAE's Lipschitz constants.

    Returns
    -------
    Result
        The bound's total and terms. The status is "formula": nothing was measured, and every assumption is
        taken on trust.

    Raises
    ------
    InputError
        If there is no such theorem, or an input is missing or impossible.

    Examples
    --------
    >>> import pacviz
    >>> result = pacviz.bound("vae-5.1", n=20000, lam="n", empirical=0.2, kl=2000, diameter=2)
    >>> round(result.total, 2), result.status
    (0.8, 'formula')
    """
    return make_case(find_typed(bound_id), inputs).result()


def find_typed(bound_id: str) -> Theorem:
    """Return the theorem with this id, or raise an InputError if the calculator does not offer it."""
    if isinstance(bound_id, str) and bound_id in THEOREMS.keys() - TYPED.keys():
        raise InputError(
            f"{bound_id} cannot be computed from typed inputs: it needs samples. Certify a model's "
            "samples, or train a run.",
            in_a_terminal="See `pacviz certify --help`.",
        )
    return find_theorem(bound_id, TYPED.values())


def make_case(theorem: Theorem, typed: Mapping[str, Any]) -> Case:
    """Validate the typed inputs, each alone and then together, and return the theorem's case."""
    given = read(typed)
    values = {name: given[name] for name in inputs_of(theorem) if name in given}
    if missing := [name for name in required_inputs(theorem) if name not in values]:
        raise InputError(f"{theorem.id} also needs {', '.join(map(input_name, missing))}.")
    check_kl(theorem, values.get("kl", 0))
    case = Case(theorem, values)
    if case.shared_delta == 0:
        raise InputError(
            f"{input_name('delta')} is too small: divided by grid_size × decoders, it rounds to 0; "
            "raise δ, or lower grid_size or decoders."
        )
    if "lam" in values:
        case = _with_lam(case, values["lam"], given.get("n"))
    _check_possible(case)
    return case


def check_kl(theorem: Theorem, kl: float) -> None:
    """Raise an InputError if `kl` is negative and this theorem's KL cannot be."""
    if kl < 0 and "kl" in theorem.inputs and theorem.kl_kind is not KlKind.LOG_DENSITY_RATIO:
        raise InputError(
            f"{input_name('kl')} cannot be {kl:g} in {theorem.id}: "
            "it may be negative only in w1-upper and in the GAN bounds whose ids end in -ii."
        )


def _with_lam(case: Case, text: str, n: int | None) -> Case:
    if text == BEST:
        if case.best_lam is None:
            reason = case.no_best_lam_because or "it is not a finite number"
            raise InputError(f"{case.theorem.id} has no best λ here: {reason}.")
        return replace(case.at_best_lam(), lam_was_optimised=True)
    if n is None and "n" in text.lower():
        raise InputError(f"λ = {text} needs n; give n too, or give λ as a number.")
    return case.with_values(lam=resolve_lam(text, n or 1))


def _check_possible(case: Case) -> None:
    name, empirical = case.theorem.id, case.values["empirical"]
    if case.ceiling is not None and empirical > case.ceiling:
        raise InputError(
            f"{input_name('empirical')} cannot be {empirical:g}: "
            f"under the assumptions of {name} it is at most {case.ceiling:g}."
        )
    if case.confidence <= 0:
        n, dim, delta = (case.values[key] for key in ("n", "dim", "delta"))
        least = math.sqrt(2 * (math.log(n * dim) - math.log(2 * (1 - delta))))
        raise InputError(
            f"{name} has no confidence left: the probability that it holds, 1 − δ − (n·d*/2)·exp(−a²/2), "
            f"is {case.confidence:.3g}. "
            f"The input a must be above {math.ceil(least * 100) / 100:g}."
        )
    shown = {f"the {TERMS[term].label} term": value for term, value in case.terms.items()}
    for what, value in (shown | {"the total": case.total, "the ceiling": case.ceiling or 0}).items():
        if not math.isfinite(value):
            raise InputError(
                f"With these inputs, {what} of {name} is not a finite number; use less extreme values."
            )
