"""The Wasserstein distance W₁ between real rows and any generator's points (docs/mathematics.md).

The upper bound rests on U, the mean cost of a matching of real with generated points (`transport.py`). The
lower bound rests on a witness, a 1-Lipschitz function that tells the two apart (`witness.py`). Every row is
projected onto the domain, and none is dropped.
"""

from typing import Any

from pacviz.bounds.catalogue.measured import LOWER, UPPER
from pacviz.bounds.theorem import Inputs
from pacviz.distances.distance import EXACT, MATCHED, SAMPLED, SUMMARISED, Distance, Samples

_FOR_THE_MATCHING = {
    "repeated_transport": MATCHED,
    "copies": EXACT,
    "reach": EXACT,
    "radii": EXACT,
    "fit_radii": EXACT,
    "fake_radii": SUMMARISED,
    "pilot_radii": SUMMARISED,
}
WITNESS_MEASUREMENTS = {
    "witness_gap": SAMPLED,
    "witness": SUMMARISED,
    "fit_witness": SUMMARISED,
    "fake_witness": SUMMARISED,
    "pilot_witness": SUMMARISED,
}
YARDSTICK_MEASUREMENTS = {"mean_transport": SAMPLED, "gaussian_transport": MATCHED, "real_transport": MATCHED}


def _measure(samples: Samples) -> dict[str, Any]:
    from pacviz.distances.wasserstein.measurements import measure  # SciPy and POT are slow to import.

    return measure(samples)


def _forecast(measured: Inputs, growth: float, dimension: int) -> tuple[float, float]:
    """Predict the `empirical` terms of the lower and the upper bound on `growth` times as many rows.

    The witness's gap stands in for the true distance. A matching's cost approaches that distance as
    n^(−1/dimension), and no faster than 1/√n.
    """
    gap = max(measured["witness_gap"], 0)
    return gap, gap + (measured["repeated_transport"] - gap) * growth ** (-1 / max(dimension, 2))


W1 = Distance(
    name="w1",
    title="Wasserstein distance W₁",
    symbol="W₁",
    in_a_sentence="the Wasserstein distance",
    meaning="The Wasserstein distance W₁ is how far the model's rows must move, on average, to become the "
    "data.",
    unit=None,
    lower=LOWER,
    upper=UPPER,
    measure=_measure,
    measurements=_FOR_THE_MATCHING | WITNESS_MEASUREMENTS,
    needs_bounded_domain=True,
    has_yardsticks=True,
    leads_from=1,
    forecast=_forecast,
)
