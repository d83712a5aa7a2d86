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
    domain, transport = samples.domain, samples.transport
    n, m, diameter = len(real), len(fakes), domain.diameter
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
    centre, witness = rows.mean(fit, domain), pick_witness(fit, pilots, domain, n, m)
    reach = rows.reach(centre, domain)
    if transport is None or m > n:
        transport = matching_cost(rows.repeated(real, m), fakes, domain)
    on_real, on_fakes = (rows.each(witness.function, sample, domain) for sample in (real, fakes))
    return {
        "copies": float(m // n),
        "reach": reach,
        "repeated_transport": transport,
        **{name: summarise(rows.radii(sample, centre, domain), reach) for name, sample in by_name.items()},
        "witness_gap": float(on_real.mean() - on_fakes.mean()),
        "witness": summarise(witness.real_centre - on_real, diameter),
        "fake_witness": summarise(on_fakes - witness.fake_centre, diameter),
        "fit_witness": witness.on_fit,
        "pilot_witness": witness.on_pilots,
    }
