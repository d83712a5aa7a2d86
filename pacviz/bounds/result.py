"""The `Result` that every bound returns, and how its numbers are rounded for display."""

from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pacviz.util.tables import Display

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
    >>> result.assumptions[0]
    Assumption(state='declared', text='No certificate row was trained on.')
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
        return self._display().text()

    def _repr_html_(self) -> str:
        return self._display().html()

    def _display(self) -> "Display":
        from pacviz.bounds.wording import display  # That module imports this one.

        return display(self)


def standing(result: Result) -> str:
    """Return the result's status, followed by ", vacuous" if it is."""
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
