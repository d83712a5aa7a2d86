"""Parsing λ as users type it, such as n/2, and the fixed grid of values on the λ slider."""

import math
import re

from pacviz.util.errors import InputError
from pacviz.util.numbers import plain_number

LARGEST_LAM = 1e15
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"
_EXPRESSION = re.compile(
    rf"(?P<factor>[+-]?{_NUMBER})?(?:(?(factor)\*?)(?P<size>n|sqrt\(n\)|√n))?"
    rf"(?:\*(?P<times>{_NUMBER}))?(?:/(?P<divisor>{_NUMBER}))?"
)
_ROUND_STEPS = (1, 1.25, 1.6, 2, 2.5, 3.2, 4, 5, 6.4, 8)


def resolve_lam(text: str, n: int) -> float:
    """Return the value of a typed λ: a number, or a form such as `n`, `n/0.5`, `2*n` or `sqrt(n)`."""
    match = _EXPRESSION.fullmatch(re.sub(r"(?<!\d)\s+|\s+(?!\d)", "", plain_number(text, "λ").lower()))
    if match is None or not (match["factor"] or match["size"]):
        raise InputError(
            f"λ must be a positive number, or a form such as n, n/2, 2*n or sqrt(n), not {text!r}."
        )
    size = {None: 1, "n": n}.get(match["size"], math.sqrt(n))
    factor, times, divisor = (float(match[part] or 1) for part in ("factor", "times", "divisor"))
    value = factor * size * times / divisor if divisor else math.inf
    if not 0 < value <= LARGEST_LAM:
        raise InputError(f"λ must be above 0 and at most {LARGEST_LAM:g}, not {text.strip()}.")
    return value


def lam_text(value: object) -> str:
    """Check a typed λ, and return it as it is stored: without commas, which separate a sweep's values."""
    resolve_lam(str(value), n=1)
    return str(value).strip().replace(",", "")


def lam_grid(launch: float, low: float, high: float) -> tuple[float, ...]:
    """Return the values on the λ slider: round numbers from `low` to `high`, ten for each power of ten.

    The grid also includes `launch`, the λ with which the run was started.

    No measurement enters, so the grid is fixed before the data is seen.
    """
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    values = (float(f"{step}e{decade}") for decade in decades for step in _ROUND_STEPS)
    return tuple(sorted({launch, *(v for v in values if low <= v <= high and not math.isclose(v, launch))}))
