"""Sentences about a model's yardsticks, and about several bounds together.

A *yardstick* is the distance from the data to a simple stand-in for a model, such as a Gaussian.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from pacviz.bounds.result import Result, percent_down

_STAND_INS = {
    "mean": "for the mean alone",
    "gaussian": "for one fitted Gaussian",
    "real": "between two real samples",
}


def yardstick_values(measured: Mapping[str, Any]) -> dict[str, float]:
    """Return the matching cost U of the "model" and of its stand-ins "mean", "gaussian" and "real".

    The result is empty unless the model and at least one stand-in were measured.
    """
    own = measured.get("model_transport", measured.get("transport"))
    others = {name: measured[key] for name in _STAND_INS if (key := f"{name}_transport") in measured}
    return {"model": own, **others} if own is not None and others else {}


def yardsticks(measured: Mapping[str, Any]) -> str | None:
    """Compare the model's matching cost with the yardsticks in a sentence, if they were measured."""
    if not (values := yardstick_values(measured)):
        return None
    *first, last = (f"{values[name]:.3g} {text}" for name, text in _STAND_INS.items() if name in values)
    return (
        f"U is {values['model']:.3g} for this model, {', '.join(first)} and {last}. "
        "These are estimates, not floors: a distance between samples can favour blur."
    )


def each_alone(delta: float, results: Iterable[Result]) -> str:
    """Say that each certified bound holds with probability 1 − δ, but that the smallest of several may not.

    The text also names each certified bound in `results` whose probability is below 1 − δ.
    """
    less = [
        f" {result.id} holds with only {percent_down(result.confidence)}."
        for result in results
        if result.status == "certified" and result.confidence < 1 - delta
    ]
    return (
        f"A certified bound holds with probability {percent_down(1 - delta)}: "
        f"each alone, and not the smallest of several.{''.join(less)}"
    )


def by_quantity(results: Iterable[Result]) -> dict[str, list[Result]]:
    """Group the results by the quantity that they bound, since only those of one group are comparable."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.quantity, []).append(result)
    return groups
