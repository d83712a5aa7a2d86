"""Carrying an explored model's matching costs over to the n rows on which a run would measure them.

The matching cost U between two samples is not 0 even if they come from one distribution. That *floor* falls
as the samples grow, so a U that was measured on a few thousand rows overstates a run's.
"""

import math
from collections.abc import Mapping
from typing import Any

from pacviz.data.splits import Space

_COSTS = ("transport", "repeated_transport", "test_transport", "real_transport", "gaussian_transport")
_GAPS = {"critic_gap": "transport", "test_critic_gap": "test_transport"}  # Equal, for an exact critic.


def costs_at_n(measured: Mapping[str, Any], n: int, space: Space) -> dict[str, float]:
    """Estimate the matching costs on n rows, from those that were measured on `matched_rows` rows.

    The floor is the measured cost between two samples of real rows. In d dimensions it falls as n^(−1/d),
    and no faster than n^(−1/2). A cost is taken as the root of the summed squares of the floor and of the
    model's own distance. This is a rule of thumb, and no certificate uses it.
    """
    if not {"real_transport", "matched_rows"} <= measured.keys():
        return {}
    dimension = space.manifold.dim if space.manifold else space.dimension
    left = min(measured["matched_rows"] / n, 1) ** (1 / max(dimension, 2))
    costs = {
        name: math.sqrt(cost**2 - (1 - left**2) * min(cost, measured["real_transport"]) ** 2)
        for name in _COSTS
        if (cost := measured.get(name)) is not None
    }
    return costs | {gap: costs[of] for gap, of in _GAPS.items() if measured.get(gap, -1) == measured.get(of)}
