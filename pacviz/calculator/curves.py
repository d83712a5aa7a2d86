"""Curves of a calculator's bound against λ and against n. The model's measurements stay as they were typed.

A *case* is a theorem together with a number for each of its inputs.
"""

import math

import numpy as np

from pacviz.calculator.case import Case

_POINTS = 71


def why_no_curves(case: Case) -> str | None:
    """Return why neither λ nor n can be varied for this case, or None if they can."""
    return "the exponential moment is typed for one n and one λ" if "moment" in case.values else None


def against_lam(case: Case) -> list[Case]:
    """Return copies of the case that differ only in λ, for plotting the bound against λ.

    The values of λ extend 30 times below and above both the λ that the user typed and the best λ.
    """
    if "lam" not in case.values or why_no_curves(case):
        return []
    marked = [case.values["lam"], case.best_lam or case.values["lam"]]
    lams = np.geomspace(max(min(marked) / 30, 1e-320), max(marked) * 30, _POINTS).tolist()
    return _usable([case.with_values(lam=lam) for lam in sorted({*lams, *marked})])


def against_n(case: Case) -> dict[str, list[Case]]:
    """Return curves of the bound against n, one for each way to choose λ: "λ = n", "λ = √n" and "best λ".

    Each curve is a list of copies of the case, at growing n.

    A curve ends at the n where the probability that the bound holds falls to zero.
    """
    if why_no_curves(case):
        return {}
    n = case.values["n"]
    sizes = np.geomspace(min(10, n), max(1e8, 100 * n), _POINTS).round().tolist()
    grown = [case.at_n(size) for size in sorted({*sizes, n})]
    if "lam" not in case.values:
        return {"no λ": _usable(grown)}
    curves = {
        "λ = n": [point.with_values(lam=point.values["n"]) for point in grown],
        "λ = √n": [point.with_values(lam=math.sqrt(point.values["n"])) for point in grown],
    }
    if case.best_lam:
        curves["best λ"] = [point.at_best_lam() for point in grown]
    return {rule: _usable(points) for rule, points in curves.items()}


def _usable(points: list[Case]) -> list[Case]:
    return [point for point in points if math.isfinite(point.total) and point.confidence > 0]
