"""What every bound returns."""

from dataclasses import asdict, dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Any, Literal

Status = Literal["certified", "estimate", "invalid", "formula"]


@dataclass(frozen=True)
class Assumption:
    """`checked` by the code on this run, `declared` on trust, or `violated`."""

    state: Literal["checked", "declared", "violated"]
    text: str


@dataclass(frozen=True)
class Result:
    """With probability `confidence`, `quantity` is at most `total`, if `status` is "certified".

    `terms` sum to the total. `ceiling` is what is known with no data. `lam` is the λ in the formula
    (λ′ = Kλ for a K-Lipschitz critic). `true_risk` estimates `quantity` on a run's test split.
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

    @property
    def vacuous(self) -> bool:
        return self.ceiling is not None and self.total >= self.ceiling

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "assumptions": [asdict(a) for a in self.assumptions], "vacuous": self.vacuous}


def round_up(value: float, digits: int = 4) -> str:
    """A bound as text, never below its value."""
    exact = Decimal(repr(float(value)))
    rounded = exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits + 1), rounding=ROUND_CEILING)
    return f"{rounded:f}" if -5 < rounded.adjusted() < 7 else f"{rounded:e}"


def percent_down(probability: float) -> str:
    """A confidence as text, never above its value."""
    percent = Decimal(f"{probability:.15f}") * 100
    shown = min(percent.quantize(Decimal("1e-6"), rounding=ROUND_FLOOR), Decimal("99.999999"))
    return f"{shown.normalize():f}%"
