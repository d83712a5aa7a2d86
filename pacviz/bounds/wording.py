"""A bound in plain words."""

from collections.abc import Mapping
from typing import Any

from pacviz.bounds.result import Result, percent_down, round_up
from pacviz.bounds.terms import TERMS


def claim(
    quantity: str, total: str, confidence: float, estimate_because: str | None, invalid_because: str | None
) -> str:
    """What the number means. Only a certified one is spoken of as holding with a probability."""
    if invalid_because:
        return f"The formula gives {total}, which is no bound here: {invalid_because}."
    if estimate_because is None:
        return f"With probability {percent_down(confidence)}, {quantity} is at most {total}."
    return f"The bound on {quantity} is about {total}: an estimate, since {estimate_because}."


def verdict(terms: Mapping[str, float], ceiling: float | None, true_risk: float | None = None) -> str:
    """Which term dominates, and whether the total says anything."""
    largest, total = max(terms, key=terms.__getitem__), sum(terms.values())
    share = terms[largest] / sum(max(term, 0) for term in terms.values())
    text = f"The {TERMS[largest].label} term dominates ({share:.0%})."
    if ceiling is not None and total >= ceiling:
        text += f" The bound is vacuous: {round_up(ceiling)} is known with no data."
    if true_risk is not None and true_risk > total:
        text += " The true risk is only estimated, and a distance between few rows runs high."
    return text


def yardsticks(measured: Mapping[str, Any]) -> str | None:
    """What the same U is for two stand-ins of a model, where a run has measured that."""
    if "mean_transport" not in measured:
        return None
    return (
        "U is {transport:.2f} for this model, {real_transport:.2f} between two real samples and "
        "{mean_transport:.2f} for the mean image. These are references, not floors: "
        "pixel distance can favour blur."
    ).format(**measured)


def sentence(result: Result) -> str:
    meaning = claim(
        result.quantity,
        round_up(result.total),
        result.confidence,
        result.estimate_because,
        result.invalid_because,
    )
    if result.invalid_because:
        return meaning
    return f"{meaning} {verdict(result.terms, result.ceiling, result.true_risk)}"
