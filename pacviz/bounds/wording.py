"""A bound in plain words."""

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
    """What the number means. Only a certified one is spoken of as holding with a probability."""
    if invalid_because:
        return f"The formula gives {total}, which is no bound here: {invalid_because}."
    total += f", {scope}" if scope else ""
    if estimate_because is None:
        relation = "at least" if side == "lower" else "at most"
        return f"With probability {percent_down(confidence)}, {quantity} is {relation} {total}."
    bound = "lower bound" if side == "lower" else "bound"
    return f"The {bound} on {quantity} is about {total}: an estimate, since {estimate_because}."


def verdict(terms: Mapping[str, float], ceiling: float | None, true_risk: float | None = None) -> str:
    """Which term dominates, and whether the total says anything."""
    largest, total = max(terms, key=terms.__getitem__), sum(terms.values())
    share = terms[largest] / sum(max(term, 0) for term in terms.values())
    text = f"The {TERMS[largest].label} term dominates ({share:.0%})."
    if ceiling is not None and total >= ceiling:
        text += f" The bound is vacuous: {round_up(ceiling)} is known with no data."
    if true_risk is not None and true_risk > total:
        text += " The value on the test rows is larger: it is noisy, and a distance runs high."
    return text


_STAND_INS = {
    "mean": "for the mean alone",
    "gaussian": "for one fitted Gaussian",
    "real": "between two real samples",
}


def yardstick_values(measured: Mapping[str, Any]) -> dict[str, float]:
    """U on equally many points for the `model`, and for `mean`, `gaussian` and `real`, if measured."""
    own = measured.get("transport", measured.get("model_transport"))
    others = {name: measured[key] for name in _STAND_INS if (key := f"{name}_transport") in measured}
    return {"model": own, **others} if own is not None and others else {}


def yardsticks(measured: Mapping[str, Any]) -> str | None:
    if not (values := yardstick_values(measured)):
        return None
    *first, last = (f"{values[name]:.3g} {text}" for name, text in _STAND_INS.items() if name in values)
    return (
        f"U is {values['model']:.3g} for this model, {', '.join(first)} and {last}. "
        "These are estimates, not floors: a distance between samples can favour blur."
    )


def sentence(result: Result) -> str:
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
        return meaning + " The witness could not tell the two apart." * result.vacuous
    return f"{meaning} {verdict(result.terms, result.ceiling, result.true_risk)}"


def each_alone(delta: float, results: Iterable[Result]) -> str:
    """The probability of these results. A theorem that can fail in one more way is named, with its own."""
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
    """Only bounds on the same quantity can be compared."""
    groups: dict[str, list[Result]] = {}
    for result in results:
        groups.setdefault(result.quantity, []).append(result)
    return groups


def display(result: Result) -> Display:
    rows = [[TERMS[name].label, f"{term:.4g}"] for name, term in result.terms.items()]
    assumed = [f"{assumption.state}: {assumption.text}" for assumption in result.assumptions]
    table = Table(["term", "value"], [*rows, ["total", total_text(result)]])
    return Display(brief(result), table, [sentence(result)], (f"{len(assumed)} assumptions", assumed))
