"""What every bound returns."""

from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from pacviz.util.tables import Display

Status = Literal["certified", "estimate", "invalid", "formula"]
Side = Literal["upper", "lower"]


@dataclass(frozen=True)
class Assumption:
    """`checked` by the code on this run, `declared` on trust, or `violated`."""

    state: Literal["checked", "declared", "violated"]
    text: str


@dataclass(frozen=True, repr=False)
class Result:
    """With probability `confidence`, `quantity` is at most `total`, if `status` is "certified".

    `terms` sum to the total. `ceiling` is what is known with no data. `lam` is the λ in the formula
    (λ′ = Kλ for a K-Lipschitz critic). `true_risk` is the empirical term on a run's test split: for a loss an
    estimate of `quantity`, and for a distance a cost between two samples, which runs high.

    If `side` is "lower", `quantity` is at least `total`, which is 0 where the terms sum to less.
    On a table, `scope` says which columns and rows the quantity is about.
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
        """Whether it says no more than is known with no data."""
        return (
            self.total <= 0
            if self.side == "lower"
            else self.ceiling is not None and self.total >= self.ceiling
        )

    def to_dict(self) -> dict[str, Any]:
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
    """Its status, and whether it is vacuous."""
    return result.status + ", vacuous" * (result.vacuous and not result.invalid_because)


def brief(result: Result, with_status: bool = True) -> str:
    """Such as "held-out ≤ 0.3912 (certified)". Only a guarantee gets an inequality."""
    sign = {"certified": "≥" if result.side == "lower" else "≤", "estimate": "≈"}.get(result.status, "gives")
    return f"{result.id} {sign} {total_text(result)}" + f" ({standing(result)})" * with_status


def total_text(result: Result) -> str:
    """Rounded so that it still holds."""
    return round_down(result.total) if result.side == "lower" else round_up(result.total)


def round_up(value: float, digits: int = 4) -> str:
    """An upper bound as text, never below its value."""
    return _rounded(value, digits, ROUND_CEILING)


def round_down(value: float, digits: int = 4) -> str:
    """A lower bound as text, never above its value."""
    return _rounded(value, digits, ROUND_FLOOR) if value else "0"


def _rounded(value: float, digits: int, rounding: str) -> str:
    exact = Decimal(repr(float(value)))
    rounded = exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), rounding=rounding)
    return f"{rounded:f}" if -5 < rounded.adjusted() < 7 else f"{rounded:e}"


def percent_down(probability: float) -> str:
    """A confidence as text, never above its value."""
    percent = Decimal(f"{probability:.15f}") * 100
    shown = min(percent.quantize(Decimal("1e-6"), rounding=ROUND_FLOOR), Decimal("99.999999"))
    return f"{shown.normalize():f}%"
