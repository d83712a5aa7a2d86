"""The kernel distance between real rows and any generator's points (docs/mathematics.md).

Each row is mapped to a unit vector of waves (`waves.py`), and the distance is that between the two mean
vectors. It needs no domain, and its interval narrows as 1/√n in any number of dimensions.
"""

import math
from typing import Any

from pacviz.bounds.catalogue.kernel import LOWER, UPPER
from pacviz.bounds.theorem import Inputs
from pacviz.distances.distance import EXACT, SAMPLED, SUMMARISED, Distance, Samples, Tolerance

_NEAR_ZERO = Tolerance(1e-3, 1e-5)  # For a small difference between two means of single-precision numbers.


def _measure(samples: Samples) -> dict[str, Any]:
    from pacviz.distances.kernel.measurements import measure  # SciPy is slow to import.

    return measure(samples)


def _forecast(measured: Inputs, growth: float, dimension: int) -> tuple[float, float]:
    """Predict the `empirical` terms of the lower and the upper bound on `growth` times as many rows.

    Sampling noise adds to the square of the gap between two mean vectors. It also turns the witness away from
    the best direction. Both noises fall in proportion to the rows.
    """
    noise, witness_noise = measured["kernel_noise"], measured["kernel_witness_noise"]
    square = max(measured["kernel_gap"] ** 2 - noise, 0)
    lower = square / math.sqrt(square + witness_noise / growth) if square else 0.0
    return lower, math.sqrt(square + noise / growth)


KERNEL = Distance(
    name="kernel",
    title="kernel distance",
    symbol="kernel",
    in_a_sentence="the kernel distance",
    meaning="The kernel distance is how differently the model and the data fill each region; a far-off row "
    "counts no more than any other misplaced row.",
    unit="",
    lower=LOWER,
    upper=UPPER,
    measure=_measure,
    measurements={
        "kernel_bandwidth": EXACT,
        "kernel_scored": EXACT,
        "kernel_reach": SAMPLED,
        "kernel_gap": _NEAR_ZERO,
        "kernel_variance": SAMPLED,
        "kernel_planned_variance": SAMPLED,
        "kernel_witness_gap": _NEAR_ZERO,
        "kernel_witness": SUMMARISED,
        "kernel_fake_witness": SUMMARISED,
        "kernel_fit_witness": SUMMARISED,
        "kernel_pilot_witness": SUMMARISED,
        "kernel_noise": SAMPLED,
        "kernel_witness_noise": SAMPLED,
    },
    defined_by=("kernel_bandwidth",),
    leads_from=3,
    forecast=_forecast,
)
