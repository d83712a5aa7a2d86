"""The table entries of the two bounds on the kernel distance. Their mathematics is in `formulas/kernel.py`.

`distances/kernel/measurements.py` describes the measurements. The functions that choose λ read only those
that were taken on rows that were set aside (the *fit rows* and the *pilots*).
"""

from dataclasses import replace

from pacviz.bounds import premises as p
from pacviz.bounds.catalogue.measured import CONFIDENCE_LATEX, RATIO_LATEX, WITNESS_LATEX
from pacviz.bounds.formulas.kernel import kernel_lower, kernel_upper, quadratic_moment
from pacviz.bounds.formulas.moments import Spread, best_lam, cheapest_lam, moment
from pacviz.bounds.theorem import FromEvidence, KlKind, Quantity, Theorem
from pacviz.util.arrays import Floats

LARGEST = 2.0  # Two means of unit vectors are at most this far apart, and so are two values of a critic.
_DISTANCE = Quantity(
    "the kernel distance between the data and the generated samples",
    r"d_F(P^*,P^g)",
    "kernel",
    "on test rows",
    ceiling=lambda inputs: LARGEST,
)
# Only a drawn generator has a density ratio and a KL that was planned for. No run measures the test rows.
_OPTIONAL = frozenset({"log_density_ratio", "planned_kl", "test_kernel_gap"})


def _upper_lam(
    delta: float,
    n: int,
    kernel_scored: float,
    kernel_reach: float,
    kernel_planned_variance: float,
    planned_kl: float | None,
) -> float:
    limit = min(n, kernel_scored) / kernel_reach
    return cheapest_lam(
        delta, limit, lambda lams: quadratic_moment(lams, limit, kernel_planned_variance / n), planned_kl
    )


def _upper_moment(
    lam: Floats, n: int, kernel_scored: float, kernel_reach: float, kernel_variance: float
) -> Floats:
    return quadratic_moment(lam, min(n, kernel_scored) / kernel_reach, kernel_variance / n)


def _lower_lam(
    delta: float,
    n: int,
    kernel_scored: float,
    kernel_fit_witness: Spread,
    kernel_pilot_witness: Spread,
    planned_kl: float | None,
) -> float:
    samples = (n, kernel_fit_witness), (kernel_scored, kernel_pilot_witness)
    return best_lam(delta, min(n, kernel_scored) / LARGEST, *samples, planned_kl=planned_kl)


def _lower_moment(
    lam: Floats, n: int, kernel_scored: float, kernel_witness: Spread, kernel_fake_witness: Spread
) -> Floats:
    return moment(lam, (n, kernel_witness), (kernel_scored, kernel_fake_witness))


UPPER = Theorem(
    "kernel-upper",
    "Kernel distance from above",
    "The gap of the best critic among smooth waves, which has a closed form.",
    _DISTANCE,
    kernel_upper,
    {
        "empirical": r"d_F(P_n^*,P_n^g)",
        **RATIO_LATEX,
        **CONFIDENCE_LATEX,
        "exponential_moment": r"M(\lambda)",
    },
    (p.UNSEEN_OR_DRAWN, p.FIXED_KERNEL, p.OWN_LAM, p.IID),
    FromEvidence(
        {"empirical": "kernel_gap", "kl": "log_density_ratio", "moment": _upper_moment},
        "test_kernel_gap",
        own_lam=_upper_lam,
        optional=_OPTIONAL,
    ),
    kl_kind=KlKind.LOG_DENSITY_RATIO,
)
LOWER = Theorem(
    "kernel-lower",
    "Kernel distance from below",
    "The gap of one critic among smooth waves, which was fixed on the fit rows.",
    replace(_DISTANCE, ceiling=lambda inputs: None),
    kernel_lower,
    WITNESS_LATEX,
    (p.UNSEEN_OR_DRAWN, p.FIXED_KERNEL, p.KERNEL_WITNESS, p.OWN_LAM, p.IID),
    FromEvidence(
        {"empirical": "kernel_witness_gap", "kl": "log_density_ratio", "moment": _lower_moment},
        "test_kernel_gap",
        own_lam=_lower_lam,
        optional=_OPTIONAL,
    ),
    side="lower",
    kl_kind=KlKind.LOG_DENSITY_RATIO,
)
THEOREMS = (UPPER, LOWER)
