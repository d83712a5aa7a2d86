"""Taking the measurements that the bounds `w1-upper` and `w1-lower` read.

A *witness* is a 1-Lipschitz function that tells real points from generated ones.
"""

from typing import Any

import numpy as np

from pacviz.bounds.formulas.moments import summarise
from pacviz.data.domain import Domain, Pixels
from pacviz.distances import rows
from pacviz.distances.distance import Samples
from pacviz.distances.wasserstein.transport import matching_cost
from pacviz.distances.wasserstein.witness import pick_witness
from pacviz.util.errors import InputError
from pacviz.util.threads import side_by_side

_WANTED_FAKES, _MOST_VALUES = 20_000, 20_000_000


def copies(n: int, columns: int, domain: Domain) -> int:
    """Return how many generated points the bounds use for each of the n real rows.

    That is usually 4, and more for a small n. It is 1 on images, and less than 4 where memory would run
    short.
    """
    if isinstance(domain, Pixels):
        return 1
    return max(min(max(_WANTED_FAKES // n, 4), 64, _MOST_VALUES // (n * columns)), 1)


def measure(samples: Samples) -> dict[str, Any]:
    """Match the samples for the upper bound, and evaluate a witness on them for the lower bound."""
    real, fit, fakes, pilots = samples.real, samples.fit, samples.fakes, samples.pilots
    n, m, domain, diameter = len(real), len(fakes), samples.domain, samples.domain.diameter
    if diameter is None:
        raise InputError("An interval on W₁ needs a domain of finite diameter; declare one with --domain.")
    if not 0 < n <= m or m % n or min(len(fit), len(pilots)) < 2:
        raise InputError(
            f"With {n:,} real rows, an interval needs a multiple of {n:,} generated points, not {m:,}. "
            "Besides those, two or more real rows and two or more generated points must be set aside."
        )
    by_name = {"radii": real, "fit_radii": fit, "fake_radii": fakes, "pilot_radii": pilots}
    if not all(np.isfinite(sample).all() for sample in by_name.values()):
        raise InputError("A sample holds NaN or infinity; an interval needs finite numbers in every row.")
    centre = rows.mean(fit, domain)
    reach = rows.reach(centre, domain)
    return {
        "copies": float(m // n),
        "reach": reach,
        **{name: summarise(rows.radii(sample, centre, domain), reach) for name, sample in by_name.items()},
        **side_by_side([lambda: _matched(samples), lambda: _witnessed(samples, diameter)], fakes.size),
    }


def _matched(samples: Samples) -> dict[str, Any]:
    m, cost = len(samples.fakes), samples.transport
    if cost is None or m > len(samples.real):
        cost = matching_cost(rows.repeated(samples.real, m), samples.fakes, samples.domain)
    return {"repeated_transport": cost}


def _witnessed(samples: Samples, diameter: float) -> dict[str, Any]:
    real, fakes, domain = samples.real, samples.fakes, samples.domain
    witness = pick_witness(
        samples.fit, samples.pilots, domain, len(real), len(fakes), samples.careful_witness
    )
    on_real, on_fakes = (rows.each(witness.function, sample, domain) for sample in (real, fakes))
    return {
        "witness_gap": float(on_real.mean() - on_fakes.mean()),
        "witness": summarise(witness.real_centre - on_real, diameter),
        "fake_witness": summarise(on_fakes - witness.fake_centre, diameter),
        "fit_witness": witness.on_fit,
        "pilot_witness": witness.on_pilots,
    }
