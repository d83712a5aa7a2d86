"""A bound in a newcomer's words: one sentence, and a few parts that add up to the total.

A *part* is one term of the bound, or the *safety margin*. The margin is the sum of the terms that pay only
for the rows being a random sample: the exponential moment, the confidence term and the allowance.
"""

from collections.abc import Iterable

from pacviz.bounds.catalogue.measured import UPPER
from pacviz.bounds.certificate import Curve
from pacviz.bounds.result import claim, percent_down, round_up
from pacviz.bounds.terms import TERMS
from pacviz.bounds.theorem import KlKind, Theorem
from pacviz.util.text import Json

MARGIN_TERMS = ("exponential_moment", "confidence", "allowance")
_MARGIN = {
    "name": "margin",
    "plain": "Safety margin",
    "label": "",
    "colour": TERMS["exponential_moment"].colour,
    "gist": "In case these rows make it look too good.",
    "meaning": "The rows are a random sample, and the terms below pay for that. More rows need less.",
    "pictures": {},
}
_GISTS = {
    "empirical": "The error measured on the rows at hand.",
    "kl": "What the model has learned, divided by λ.",
    "average_distance": "How much worse an unseen row may be.",
    "latent_gap": "Samples and rows have different codes.",
    "outside": "How far rows were moved into the domain.",
}
# How the value on the test rows errs, by its label. Two samples are further apart than their distributions,
# and a trained critic finds less than the best critic would.
_ERRS = {"test matching cost": "above", "test cell distance": "above", "test critic gap": "below"}


def parts_of(terms: Iterable[Json]) -> list[Json]:
    """Group the panel's descriptions of a bound's terms into parts. The margin lists its `terms`."""
    terms = list(terms)
    alone = [term | {"gist": _GISTS[term["name"]]} for term in terms if term["name"] not in MARGIN_TERMS]
    return [*alone, _MARGIN | {"terms": [term["name"] for term in terms if term["name"] in MARGIN_TERMS]}]


def words_of(theorem: Theorem) -> Json:
    """Return the words about a theorem that are the same in every frame."""
    return {
        "testErrs": _ERRS.get(theorem.quantity.on_test_rows, ""),
        "isOfOneDraw": theorem.kl_kind is KlKind.LOG_DENSITY_RATIO,
        "besideInterval": _beside_interval(theorem),
    }


def headline(theorem: Theorem, curve: Curve, scope: str) -> Json:
    """Return the `sentence` with the marker {total}, a `note` on its worth, and the note `ifVacuous`."""
    quantity = theorem.quantity.plain or theorem.quantity.text
    sentence = claim(quantity, "{total}", curve.confidence, None, curve.invalid_because, scope=scope)
    if curve.invalid_because:
        return {"sentence": sentence, "note": "", "ifVacuous": ""}
    worst = curve.ceiling and f"even the worst model stays within {round_up(curve.ceiling)}."
    if curve.estimate_because:
        note = f"This is no guarantee, since {curve.estimate_because}."
        return {
            "sentence": f"The bound on {quantity} is about {{total}}{scope and f', {scope}'}.",
            "note": note,
            "ifVacuous": worst and f"{note} It is also too large to say anything: {worst}",
        }
    chance = (
        f"With fresh rows each time, at least {percent_down(curve.confidence)} of such guarantees would hold."
    )
    covers = "It covers all data from the same source, seen or not."
    if quantity == UPPER.quantity.plain:
        covers = (
            "The distance is how far the samples must move, on average, to match all such data, seen or not."
        )
    return {
        "sentence": sentence,
        "note": f"{covers} Smaller is better. {chance}",
        "ifVacuous": worst and f"This is true but says nothing: {worst} {chance}",
    }


def _beside_interval(theorem: Theorem) -> str:
    """Say why the interval's upper end differs from this theorem's total."""
    if theorem is UPPER:
        return "Its upper end is this same bound at half of δ, because its lower end takes the other half."
    if theorem.quantity.plain != UPPER.quantity.plain:
        return f"{theorem.name} bounds another quantity, so the two upper limits cannot be compared."
    return (
        f"The two upper limits differ because they come from two theorems. {theorem.name} allows for the "
        "worst case, and the interval measures how much the samples really vary. "
        "Each holds alone; the smaller of the two, picked afterwards, does not."
    )
