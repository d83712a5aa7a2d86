"""The measurements of `w1-upper` and `w1-lower`, and the evidence that holds them.

real    the n certificate rows
fit     other real rows, in random order, which give the centre, the witness and each λ
fakes   the m = k·n scored points of the generator
pilots  other points of it, which serve as the fit rows do
"""

from typing import Any

import numpy as np

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.formulas.moments import summarise
from pacviz.bounds.result import Assumption
from pacviz.data.domain import Domain, Pixels
from pacviz.distances.wasserstein import rows
from pacviz.distances.wasserstein.rows import Rows
from pacviz.distances.wasserstein.witness import pick_witness
from pacviz.util.errors import InputError

_WANTED_FAKES, _MOST_VALUES = 20_000, 20_000_000
_APART = Assumption(
    "declared",
    "The generated points are independent and unselected, and no row is in two of the four samples.",
)


def copies(n: int, columns: int, domain: Domain) -> int:
    """k: 4, or more for a small n. It is 1 on images, and less than 4 where memory would run short."""
    if isinstance(domain, Pixels):
        return 1
    return max(min(max(_WANTED_FAKES // n, 4), 64, _MOST_VALUES // (n * columns)), 1)


def measure(
    real: Rows, fit: Rows, fakes: Rows, pilots: Rows, domain: Domain, transport: float | None = None
) -> dict[str, Any]:
    """`transport` is U between the real rows and the first n fakes, if known. It serves when k is 1."""
    n, m, diameter = len(real), len(fakes), domain.diameter
    if diameter is None:
        raise InputError("An interval needs a domain of finite diameter.")
    if not 0 < n <= m or m % n or min(len(fit), len(pilots)) < 2:
        raise InputError(
            f"An interval needs a whole number of generated points for each of the {n:,} real rows, not "
            f"{m:,} in all, and two or more fit rows and pilot points."
        )
    samples = {"radii": real, "fit_radii": fit, "fake_radii": fakes, "pilot_radii": pilots}
    if not all(np.isfinite(sample).all() for sample in samples.values()):
        raise InputError("The samples must hold finite numbers only.")
    centre, witness = rows.mean(fit, domain), pick_witness(fit, pilots, domain, n, m)
    reach = rows.reach(centre, domain)
    if transport is None or m > n:
        transport = rows.matching_cost(rows.repeated(real, m), fakes, domain)
    on_real, on_fakes = (rows.each(witness.function, sample, domain) for sample in (real, fakes))
    return {
        "copies": float(m // n),
        "reach": reach,
        "repeated_transport": transport,
        **{name: summarise(rows.radii(sample, centre, domain), reach) for name, sample in samples.items()},
        "witness_gap": float(on_real.mean() - on_fakes.mean()),
        "witness": summarise(witness.real_centre - on_real, diameter),
        "fake_witness": summarise(on_fakes - witness.fake_centre, diameter),
        "fit_witness": witness.on_fit,
        "pilot_witness": witness.on_pilots,
    }


def evidence(real: Rows, fit: Rows, fakes: Rows, pilots: Rows, domain: Domain) -> Evidence:
    """For a generator that never saw the real rows. It is about both distributions as projected."""
    facts = {"n": len(real), "diameter": domain.diameter, "model_unseen": True}
    measured = facts | measure(real, fit, fakes, pilots, domain)
    return Evidence(measured, 1.0, (1.0,), assumptions=(_APART,), first_hand=True)
