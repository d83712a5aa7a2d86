"""Four bounds with a measured exponential moment. They are not the papers' results: see docs/mathematics.md.

The real points x₁ … xₙ are independent draws from P*, the fake ones y₁ … yₘ from Pᵍ, and all lie in a convex
domain X of diameter Δ. r(x) = ‖x − c‖ for a fixed centre c in X, and b is the largest r on X. ψ and the lemma
behind all four are in `moments`, which also computes the input `moment`.

Each has a λ of its own, below a limit. λ, the centres and the witness are fixed without the n + m points.
`kl` is ln (dρ/dπ)(g) for a generator drawn once from a posterior, and None for one that never saw the xᵢ.
The argument is that of Fan, Grama and Liu, "Exponential inequalities for martingales with applications",
2015, and of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", 2024.

A *witness* is a 1-Lipschitz function that tells real points from generated ones.
"""

import numpy as np

from pacviz.bounds.formulas import Number, Terms


def prices(lam: Number, delta: Number, moment: Number, kl: float | None = None) -> Terms:
    """Return the terms that a bound adds to its empirical term: the moment, ln(1/δ)/λ and, if given, kl/λ.

    `kl` is a log density ratio, so it may be negative. A value below ln δ is replaced by ln δ, which only
    loosens the bound.
    """
    terms = {"exponential_moment": moment, "confidence": -np.log(delta) / lam}
    return terms if kl is None else terms | {"kl": np.maximum(kl, np.log(delta)) / lam}


def w1_upper(
    *, lam: Number, delta: Number, empirical: float, moment: Number,
    kl: float | None = None, outside: float | None = None,
) -> Terms:  # fmt: skip
    """Bound the distance from the data to a generator from above.

        W₁(P*, Pᵍ) ≤ U + (kl + ln(1/δ))/λ + (1/λ)·[Σᵢ ψ(λ·r(xᵢ)/n) + Σⱼ ψ(λ·r(yⱼ)/m)]

    U is `empirical`, the cost of a matching of the m = k·n fake points with k copies of each real one.
    Premises: λ < n/b. If the generator was trained on the real points, `kl` must be given.

    Where the points were clipped to X, `outside` is added: the mean distance by which clipping moved a real
    point, plus the same for a fake one. By the triangle inequality, U + `outside` is at least the matching's
    cost before any clipping.

    >>> terms = w1_upper(lam=100, delta=0.05, empirical=0.1, moment=0.03, kl=1)
    >>> print(f"{sum(terms.values()):.3f}")
    0.170

    Reference: the lemma, for f(x) − f(c) and f(c) − f(y), with f the critic that attains W₁.
    """
    moved = {} if outside is None else {"outside": outside}
    return {"empirical": empirical} | moved | prices(lam, delta, moment, kl)


def w1_lower(
    *, lam: Number, delta: Number, empirical: float, moment: Number, kl: float | None = None
) -> Terms:
    """Bound the distance from the data to a generator from below. The later terms are subtracted.

        gap − (kl + ln(1/δ))/λ − (1/λ)·[Σᵢ ψ(λ(a − f(xᵢ))/n) + Σⱼ ψ(λ(f(yⱼ) − a′)/m)] ≤ W₁(P*, Pᵍ)

    The gap is `empirical`, mean f(xᵢ) − mean f(yⱼ), for a witness f with centres a and a′.
    Premises: f is 1-Lipschitz, and a and a′ lie in its range on X; λ < min(n, m)/Δ; `kl` as in `w1_upper`.

    >>> terms = w1_lower(lam=100, delta=0.05, empirical=0.5, moment=0.03)
    >>> print(f"{sum(terms.values()):.3f}")
    0.440

    Reference: the lemma, for a − f(x) and f(y) − a′; W₁ is at least the gap of any 1-Lipschitz f.
    """
    return {"empirical": empirical} | {name: -price for name, price in prices(lam, delta, moment, kl).items()}


def held_out_measured(*, lam: Number, delta: Number, empirical: float, moment: Number) -> Terms:
    """Bound a VAE's expected reconstruction loss R by its losses ℓᵢ on unseen points, at one z each.

        R ≤ mean ℓᵢ + ln(1/δ)/λ + (1/λ)·Σᵢ ψ(λ(ℓᵢ − a)/n)

    Premises: the VAE never saw the points; the centre a lies in [0, Δ); λ < n/(Δ − a).

    >>> terms = held_out_measured(lam=1000, delta=0.05, empirical=0.3, moment=0.003)
    >>> print(f"{sum(terms.values()):.3f}")
    0.306

    Reference: the lemma, for ℓ − a.
    """
    return {"empirical": empirical} | prices(lam, delta, moment)


def vae_matched(
    *, lam: Number, delta: Number, empirical: float, moment: Number,
    k_encoder: float, k_decoder: float, transport: float,
) -> Terms:  # fmt: skip
    """Bound the reconstruction loss as Theorem 4.3 does, but through a matching and with no KL.

        R ≤ R̂ + L·[U + ln(1/δ)/λ + (1/λ)·Σᵢ ψ(λ·r(xᵢ)/n)],   L = 1 + K_φ·K_θ

    R̂ is `empirical`, the mean of E_q ℓ(z, x) over n other points S. U is `transport`, the cost of a matching
    of S with the xᵢ. `moment` is the last term in the bracket, before L.
    Premises: S was chosen without the xᵢ; the encoder and the decoder are Lipschitz; λ < n/b.

    >>> terms = vae_matched(lam=1000, delta=0.05, empirical=0.3, moment=0.003,
    ...                     k_encoder=2, k_decoder=2, transport=0.02)
    >>> print(f"{sum(terms.values()):.3f}")
    0.430

    Reference: E_q ℓ(z, x) is L-Lipschitz in x, by Proposition 4.1; then `w1_upper`, with S as the generator.
    """
    distance = {"average_distance": transport} | prices(lam, delta, moment)
    return {"empirical": empirical} | {name: (1 + k_encoder * k_decoder) * t for name, t in distance.items()}
