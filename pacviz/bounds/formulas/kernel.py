"""The two bounds on the kernel distance. They are not the papers' results: see docs/mathematics.md.

φ is a fixed map from rows to unit vectors, and the kernel distance is d(P, Q) = ‖E φ(x) − E φ(y)‖. That is
the largest gap between the two means of a critic ⟨w, φ⟩ with ‖w‖ ≤ 1. The real points x₁ … xₙ are independent
draws from P*, and the generated ones y₁ … yₘ from Pᵍ. They need not lie in a bounded domain.

The centres c and c′ are the means of φ on other real and generated points. They and λ are fixed without the
n + m points. ψ and the lemma behind both bounds are in `moments`, and `kl` is as in `measured`.

The distance is the maximum mean discrepancy (Gretton and others, "A kernel two-sample test", 2012) in random
features (Rahimi and Recht, "Random features for large-scale kernel machines", 2007).
"""

import numpy as np

from pacviz.bounds.formulas import Number, Terms
from pacviz.bounds.formulas.measured import prices
from pacviz.bounds.formulas.moments import psi
from pacviz.util.arrays import Floats


def quadratic_moment(lam: Number, limit: float, variance: float) -> Floats:
    """Return κλ × `variance`, where κ = ψ(β)/β² and β = λ/`limit` < 1.

    ψ(u)/u² rises, so ψ(u) ≤ κu² for every u ≤ β. The result is therefore at least (1/λ) Σ ψ(λuᵢ) for any
    numbers uᵢ ≤ 1/`limit` whose squares add up to at most `variance`.

    >>> print(f"{quadratic_moment(100, limit=1000, variance=1e-4):.5f}")
    0.00536
    """
    beta = np.asarray(lam / limit)
    return np.asarray(psi(beta) / beta**2 * lam * variance)


def kernel_upper(
    *, lam: Number, delta: Number, empirical: float, moment: Number, kl: float | None = None
) -> Terms:
    """Bound the kernel distance from the data to a generator from above.

        d(P*, Pᵍ) ≤ ‖mean φ(xᵢ) − mean φ(yⱼ)‖ + (kl + ln(1/δ))/λ + κλ·s

    The norm is `empirical`, and κλ·s is `moment`, from `quadratic_moment`. s is at least the largest
    eigenvalue of S = Σᵢ (φ(xᵢ) − c)(φ(xᵢ) − c)ᵀ/n² + Σⱼ (φ(yⱼ) − c′)(φ(yⱼ) − c′)ᵀ/m².
    Premises: λ < min(n, m)/b, where b = 1 + max(‖c‖, ‖c′‖). If the generator was trained on the real points,
    `kl` must be given.

    >>> terms = kernel_upper(lam=300, delta=0.05, empirical=0.02, moment=0.01)
    >>> print(f"{sum(terms.values()):.3f}")
    0.040

    Reference: the lemma, for ⟨w, φ(x) − c⟩ and ⟨w, c′ − φ(y)⟩, with w the unit vector that attains d.
    """
    return {"empirical": empirical} | prices(lam, delta, moment, kl)


def kernel_lower(
    *, lam: Number, delta: Number, empirical: float, moment: Number, kl: float | None = None
) -> Terms:
    """Bound the kernel distance from the data to a generator from below. The later terms are subtracted.

        gap − (kl + ln(1/δ))/λ − (1/λ)·[Σᵢ ψ(λ(a − f(xᵢ))/n) + Σⱼ ψ(λ(f(yⱼ) − a′)/m)] ≤ d(P*, Pᵍ)

    The witness is f = ⟨w, φ⟩ for w = (c − c′)/‖c − c′‖, with the centres a = ⟨w, c⟩ and a′ = ⟨w, c′⟩. The gap
    is `empirical`, mean f(xᵢ) − mean f(yⱼ).
    Premises: λ < min(n, m)/2; `kl` as in `kernel_upper`.

    >>> terms = kernel_lower(lam=300, delta=0.05, empirical=0.2, moment=0.01)
    >>> print(f"{sum(terms.values()):.3f}")
    0.180

    Reference: the lemma, for a − f(x) and f(y) − a′; d is at least the gap of any such critic.
    """
    return {"empirical": empirical} | {name: -price for name, price in prices(lam, delta, moment, kl).items()}
