"""The sentences that say what a bound means."""

from collections.abc import Iterable, Mapping
from typing import Any

from pacviz.bounds.result import Result, Side, brief, percent_down, round_up, total_text
from pacviz.bounds.terms import TERMS
from pacviz.util.tables import Display, Table


def claim(
    quantity: str,
    total: str,
    confidence: float,
    estimate_because: str | None,
    invalid_because: str | None,
    side: Side = "upper",
    scope: str = "",
) -> str:
    """Say what a bound's total means. Only a certified bound is said to hold with a probability."""
    if invalid_because:
        return f"The formula gives {total}, which is no bound here: {invalid_because}."
    total += f", {scope}" if scope else ""
    if estimate_because is None:
        relation = "at least" if side == "lower" else "at most"
        return f"With probability {percent_down(confidence)}, {quantity} is {relation} {total}."
    bound = "lower bound" if side == "lower" else "bound"
    return f"The {bound} on {quantity} is about {total}: an estimate, since {estimate_because}."


def verdict(terms: Mapping[str, float], ceiling: float | None, true_risk: float | None = None) -> str:
    """Say which term of an upper bound is largest, and whether the bound is vacuous."""
    largest, total = max(terms, key=terms.__getitem__), sum(terms.values())
    share = terms[largest] / sum(max(term, 0) for term in terms.values())
    text = f"The {TERMS[largest].label} term dominates ({share:.0%})."
    if ceiling is not None and total >= ceiling:
        text += f" The bound is vacuous: {round_up(ceiling)} is known with no data."
    if true_risk is not None and true_risk > total:
        text += " The value on the test rows is larger, since it is noisy and samples overstate a distance."
    return text


_STAND_INS = {
    "mean": "for the mean alone",
    "gaussian": "for one fitted Gaussian",
    "real": "between two real samples",
}


def yardstick_values(measured: Mapping[str, Any]) -> dict[str, float]:
    """Return the matching cost U of the "model" and of its stand-ins "mean", "gaussian" and "real".

    The result is empty unless the model and at least one stand-in were measured.
    """
    own = measured.get("transport", measured.get("model_transport"))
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


def sentence(result: Result) -> str:
    """Say what a result guarantees and, for an upper bound, which term is largest."""
    meaning = claim(
        result.quantity,
        total_text(result),
        result.confidence,
        result.estimate_because,
        result.invalid_because,
        result.side,
        result.scope,
    )
    if result.status == "formula":
        meaning = f"If the inputs and assumptions hold, then {meaning[0].lower()}{meaning[1:]}"
    if result.invalid_because:
        return meaning
    if result.side == "lower":
        if result.vacuous:
            meaning += " The witness could not tell real from generated rows."
        return meaning
    return f"{meaning} {verdict(result.terms, result.ceiling, result.true_risk)}"


def each_alone(delta: float, results: Iterable[Result]) -> str:
    """Say with which probability each of these bounds holds, and name any that holds with less."""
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


def display(result: Result) -> Display:
    """Lay out a result for a terminal or a notebook: its terms, its meaning and its assumptions."""
    rows = [[TERMS[name].label, f"{term:.4g}"] for name, term in result.terms.items()]
    assumed = [f"{assumption.state}: {assumption.text}" for assumption in result.assumptions]
    table = Table(["term", "value"], [*rows, ["total", total_text(result)]])
    return Display(brief(result), table, [sentence(result)], (f"{len(assumed)} assumptions", assumed))
