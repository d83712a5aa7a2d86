"""The `Result` that every bound returns, with a summary in words and the rounding of its numbers."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Literal

from pacviz.bounds.terms import TERMS
from pacviz.util.tables import Display, Table

Status = Literal["certified", "estimate", "invalid", "formula"]
Side = Literal["upper", "lower"]


@dataclass(frozen=True)
class Assumption:
    """One assumption on which a bound rests, and how far it is known to hold.

    Attributes
    ----------
    state : {"checked", "declared", "violated"}
        "checked" if pacviz tested it on these rows and this model, "declared" if it is taken on trust, and
        "violated" if it is known to fail. One violated assumption makes the bound invalid.
    text : str
        The assumption, as a sentence.

    Examples
    --------
    >>> import pacviz
    >>> result = pacviz.bound("held-out", n=1000, empirical=0.3, diameter=3)
    >>> result.assumptions[-3]
    Assumption(state='declared', text='The rows are independent draws from one distribution.')
    """

    state: Literal["checked", "declared", "violated"]
    text: str


@dataclass(frozen=True, repr=False)
class Result:
    """One bound, with its terms, its status and its assumptions.

    If `status` is "certified", then with probability `confidence` the `quantity` is at most `total`, or at
    least `total` for a lower bound.

    Attributes
    ----------
    id : str
        The bound's name, such as "vae-4.3" or "w1-upper".
    quantity : str
        What is bounded, in words.
    terms : dict of str to float
        The terms by their names. They sum to the total, except that a lower bound is never below 0.
    total : float
        The value of the bound.
    confidence : float
        The probability with which a certified bound holds.
    ceiling : float or None
        The largest value that the quantity can have at all, if there is one.
    status : {"certified", "estimate", "invalid", "formula"}
        Only "certified" is a guarantee. "formula" marks a bound computed from numbers that you typed.
    estimate_because, invalid_because : str or None
        The reason for the status "estimate", or for the status "invalid".
    assumptions : tuple of Assumption
        What the bound rests on.
    lam : float or None
        The λ in the formula, if it has one. For a K-Lipschitz critic, this is λ′ = Kλ.
    true_risk : float or None
        The empirical term, measured on a run's test split. For a loss, that estimates the quantity. For a
        distance, it is a cost between two samples, which overstates the true distance.
    side : {"upper", "lower"}
        The side from which the quantity is bounded.
    scope : str
        Which columns and rows of a table the quantity is about. It is empty for other data.
    vacuous : bool
        Whether the bound says no more than is known with no data.

    Examples
    --------
    >>> import pacviz
    >>> result = pacviz.bound("held-out", n=1000, empirical=0.3, diameter=3)
    >>> round(result.total, 3), result.status, result.vacuous
    (0.416, 'formula', False)
    >>> list(result.terms)
    ['empirical', 'confidence']
    """

    id: str
    quantity: str
    terms: dict[str, float]
    total: float
    confidence: float
    ceiling: float | None
    status: Status
    estimate_because: str | None
    assumptions: tuple[Assumption, ...]
    lam: float | None
    true_risk: float | None
    invalid_because: str | None = None
    side: Side = "upper"
    scope: str = ""

    @property
    def vacuous(self) -> bool:
        """Whether the bound says no more than is known with no data."""
        if self.side == "lower":
            return self.total <= 0
        return self.ceiling is not None and self.total >= self.ceiling

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain Python values, which can be written as JSON.

        Returns
        -------
        dict
            Every attribute by its name. Each assumption is a dict with a "state" and a "text".

        Examples
        --------
        >>> import pacviz
        >>> pacviz.bound("held-out", n=1000, empirical=0.3, diameter=3).to_dict()["terms"]["empirical"]
        0.3
        """
        return {**asdict(self), "assumptions": [asdict(a) for a in self.assumptions], "vacuous": self.vacuous}

    def __repr__(self) -> str:
        return f"<pacviz.Result {brief(self)}>"

    def __str__(self) -> str:
        return display(self).text()

    def _repr_html_(self) -> str:
        return display(self).html()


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


def term_label(name: str, results: Iterable[Result]) -> str:
    """Return the label of a term's row in a table of these results.

    A KL is never negative. One drawn generator pays a log density ratio in its place, which can be.
    """
    is_negative = any(result.side == "upper" and result.terms.get(name, 0) < 0 for result in results)
    return "log density ratio" if name == "kl" and is_negative else TERMS[name].label


def display(result: Result) -> Display:
    """Lay out a result for a terminal or a notebook: its terms, its meaning and its assumptions."""
    rows = [[term_label(name, [result]), f"{term:.4g}"] for name, term in result.terms.items()]
    assumed = [f"{assumption.state}: {assumption.text}" for assumption in result.assumptions]
    table = Table(["term", "value"], [*rows, ["total", total_text(result)]])
    return Display(brief(result), table, [sentence(result)], (f"{len(assumed)} assumptions", assumed))


def standing(result: Result) -> str:
    """Return the result's status, followed by ", vacuous" if the bound is vacuous."""
    if result.vacuous and not result.invalid_because:
        return f"{result.status}, vacuous"
    return result.status


def brief(result: Result, with_status: bool = True) -> str:
    """Write a result in short, as in "held-out ≤ 0.3912 (certified)". Only a guarantee gets a ≤ or a ≥."""
    sign = {"certified": "≥" if result.side == "lower" else "≤", "estimate": "≈"}.get(result.status, "gives")
    text = f"{result.id} {sign} {total_text(result)}"
    return f"{text} ({standing(result)})" if with_status else text


def total_text(result: Result) -> str:
    """Write a result's total, rounded in the direction in which the bound still holds."""
    return round_down(result.total) if result.side == "lower" else round_up(result.total)


def round_up(value: float, digits: int = 4) -> str:
    """Write an upper bound with this many significant digits, never below its value."""
    return _rounded(value, digits, ROUND_CEILING)


def round_down(value: float, digits: int = 4) -> str:
    """Write a lower bound with this many significant digits, never above its value."""
    return _rounded(value, digits, ROUND_FLOOR) if value else "0"


def _rounded(value: float, digits: int, rounding: str) -> str:
    exact = Decimal(repr(float(value)))
    rounded = exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), rounding=rounding)
    return f"{rounded:f}" if -5 < rounded.adjusted() < 7 else f"{rounded:e}"


def percent_down(probability: float) -> str:
    """Write a probability as a percentage, never above its value."""
    percent = Decimal(f"{probability:.15f}") * 100
    shown = min(percent.quantize(Decimal("1e-6"), rounding=ROUND_FLOOR), Decimal("99.999999"))
    return f"{shown.normalize():f}%"
