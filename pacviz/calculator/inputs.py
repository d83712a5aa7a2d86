"""The calculator's inputs. Each is declared once, which gives its validation, flag, slider and link key."""

import math
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, Field, ValidationInfo, field_validator

from pacviz.bounds.glossary import GLOSSARY
from pacviz.bounds.lam import lam_grid, lam_text
from pacviz.util.errors import InputError, described
from pacviz.util.fields import called, number_kind, validated

BEST = "best"  # Typed for λ, this asks for the λ that gives the smallest total.
MOST_ROWS = 10**15


def _log(low: float, high: float) -> list[float]:
    return list(lam_grid(low, low, high))


def _linear(low: float, high: float, step: float) -> list[float]:
    return [round(low + step * index, 9) for index in range(round((high - low) / step) + 1)]


def _input(symbol: str, help_text: str, stops: list[float], default: Any = None, **limits: Any) -> Any:
    """Declare an input.

    `help_text` is appended to the glossary's entry for `symbol`. The slider offers `stops`, but any value
    within the limits is valid.
    """
    help_text = f"{GLOSSARY.get(symbol, '')} {help_text}".strip()
    extra: dict[str, Any] = {"stops": stops}
    return Field(default, title=symbol, description=help_text, json_schema_extra=extra, **limits)


def _counts(high: float) -> list[float]:
    return sorted({round(stop) for stop in _log(1, high)})


_DISTANCES = [0, *_log(1e-3, 100)]
_CONSTANTS = _log(0.01, 100)


class TypedInputs(BaseModel, frozen=True, extra="forbid"):
    """Every input of every theorem, under its name in `Theorem.inputs`.

    An input that was not typed is None.
    """

    n: int | None = _input("n", "", _counts(1e9), ge=1, le=MOST_ROWS)
    m: int | None = _input("m", "The moment takes min(m, n). Default: n.", _counts(1e9), ge=1)
    lam: str | None = _input(
        "λ", "A number, n, n/2, 2*n or sqrt(n); or best, for the smallest total.", _log(0.01, 1e9)
    )
    delta: float = _input("δ", "", _log(1e-9, 0.5), 0.05, gt=0, lt=1)
    empirical: float | None = _input(
        "Empirical loss", "The mean loss on the n rows; or the critic's gap, or U.", _DISTANCES, ge=0
    )
    kl: float | None = _input(
        "KL",
        "Give it before it is divided by λ: for a VAE, the sum over the n rows. The paper's tables print "
        "KL/λ. "
        "In a GAN's form ii and in w1-upper, ln(dρ/dπ)(g), which may be negative.",
        [0, *_log(1e-3, 1e9)],
    )
    diameter: float | None = _input("Δ", "", _log(0.01, 1000), gt=0)
    k_encoder: float | None = _input("Kφ", "", _CONSTANTS, ge=0)
    k_decoder: float | None = _input("Kθ", "", _CONSTANTS, ge=0)
    k_star: float | None = _input(
        "K*",
        "In a GAN bound, give the larger of this and the Lipschitz constant of every drawn generator.",
        _CONSTANTS,
        gt=0,
    )
    dim: int | None = _input("d*", "", _counts(1000), ge=1, le=10**9)
    a: float | None = _input("a", "", _linear(0.1, 12, 0.1), gt=0)
    k_sigma: float | None = _input("Kσ", "", [0, *_CONSTANTS], ge=0)
    sigma1: float | None = _input("σ₁", "", _linear(0.01, 0.99, 0.01), gt=0, lt=1)
    latent_gap: float | None = _input(
        "Latent gap", "The mean of √(‖μ‖² + ‖σ − 1‖²) over the n rows, before Kθ.", _DISTANCES, ge=0
    )
    mean_distance: float | None = _input("D", "", _DISTANCES, ge=0)
    average_distance: float | None = _input(
        "KD", "Theorem 3.1's whole average-distance term.", _DISTANCES, ge=0
    )
    moment: float | None = _input(
        "M(λ)",
        "Give the whole term, at this n and this λ; in vae-matched, before its factor.",
        _DISTANCES,
        ge=0,
    )
    transport: float | None = _input(
        "U", "Here the certificate rows are matched with as many fit rows.", _DISTANCES, ge=0
    )
    outside: float | None = _input("O", "Leave it out if no row was clipped.", _DISTANCES, ge=0)
    grid_size: int = _input(
        "Values of λ",
        "The size of a grid from which λ is picked after seeing the data (supplement, F.1). It divides δ.",
        _counts(1e6),
        1,
        ge=1,
    )
    decoders: int = _input(
        "Decoders",
        "The size of a set from which the decoder is picked after seeing the data (F.2). It divides δ.",
        _counts(1e12),
        1,
        ge=1,
    )
    target: float | None = _input(
        "ε",
        "A target for the bound. pacviz tells how many rows would bring the bound down to it.",
        _log(1e-3, 100),
        gt=0,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed(cls, value: Any, info: ValidationInfo) -> Any:
        name = str(info.field_name)
        if name == "lam":
            return BEST if str(value).strip().lower() == BEST else lam_text(value)
        try:
            number = float(str(value))  # `validated` has already removed any commas.
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{input_name(name)} must be a finite number, not {described(value)}.")
        # A count may be typed as 1e6.
        return int(number) if number_kind(cls, name) is int and number.is_integer() else number


def input_name(name: str) -> str:
    """Return an input's name as error messages spell it, such as `δ (delta)`."""
    return called(TypedInputs, name)


def stops(name: str) -> list[float]:
    """Return the values that the slider of this input offers."""
    extra: Any = TypedInputs.model_fields[name].json_schema_extra
    return list(extra["stops"])


def read(values: Mapping[str, Any]) -> dict[str, Any]:
    """Validate each value by itself, and add the defaults. An InputError names the first bad value."""
    typed = {name: value for name, value in values.items() if value is not None}
    if unknown := [name for name in typed if name not in TypedInputs.model_fields]:
        raise InputError(
            f"{unknown[0]!r} is not an input; the inputs are {', '.join(TypedInputs.model_fields)}."
        )
    form = validated(TypedInputs, typed)
    return {name: value for name, value in form if value is not None}
