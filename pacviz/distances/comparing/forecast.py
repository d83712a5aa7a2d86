"""Estimating how many rows would decide between two models. No bound depends on the estimate."""

import math

import numpy as np

from pacviz.bounds.theorem import Inputs
from pacviz.distances.distance import Interval

MOST_GROWTH = 100  # A difference that needs more is within the noise of the present rows.
_GROWTHS = np.geomspace(1.2, MOST_GROWTH, 91)


def growth_to_decide(models: list[tuple[Interval, Inputs]], dimension: int) -> float | None:
    """Return the factor by which every sample would have to grow for two overlapping intervals to part.

    `models` has each model's interval and measurements. Return None if `MOST_GROWTH` would not do.
    """
    for growth in _GROWTHS:
        (low, high), (other_low, other_high) = (_ends(*model, growth, dimension) for model in models)
        if high < other_low or other_high < low:
            return float(growth)
    return None


def _ends(interval: Interval, measured: Inputs, growth: float, dimension: int) -> list[float]:
    """Predict both ends. The terms that pay for chance fall as 1/√n, and the cost of clipping stays."""
    assert interval.distance.forecast is not None
    ends = []
    for end, empirical in zip(
        (interval.lower, interval.upper), interval.distance.forecast(measured, growth, dimension), strict=True
    ):
        outside = end.terms.get("outside", 0)
        margin = sum(end.terms.values()) - end.terms["empirical"] - outside
        ends.append(empirical + outside + margin / math.sqrt(growth))
    return ends
