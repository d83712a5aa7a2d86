"""Two classical bounds against which the VAE theorems are compared. They are not the papers' results.

Both are for a model fixed without the n points, which are independent draws from μ. So they hold for a VAE,
and never for a GAN's posterior. Δ is `diameter`, that of a domain which holds the data and the model's
outputs. The rest of the notation is that of `vae`.
"""

import numpy as np

from pacviz.bounds.formulas import Number, Terms


def held_out(*, n: int, delta: Number, empirical: float, diameter: float) -> Terms:
    """Bound the reconstruction loss by the mean loss on unseen points.

        R ≤ R̂ + Δ·√(ln(1/δ)/(2n))

    R̂ is `empirical`, (1/n) Σᵢ ℓ(zᵢ, xᵢ), with one zᵢ drawn from each q(z|xᵢ).
    Premises: neither the encoder nor the decoder saw the points, so the n losses are independent, in [0, Δ].

    >>> terms = held_out(n=1000, delta=0.05, empirical=0.3, diameter=3)
    >>> print(f"{sum(terms.values()):.3f}")
    0.416

    Reference: Hoeffding, "Probability Inequalities for Sums of Bounded Random Variables", 1963.
    """
    return {"empirical": empirical, "confidence": diameter * np.sqrt(-np.log(delta) / (2 * n))}


def transport(*, n: int, delta: Number, empirical: float, diameter: float) -> Terms:
    """Bound the generator's W₁ by a matching of n unseen points with n generated ones.

        W₁(μ, g♯p) ≤ U + Δ·√(ln(1/δ)/n)

    U is `empirical`, the matching's mean cost, so at least the W₁ of the two samples. Each of the 2n points
    moves that W₁ by at most Δ/n, and its expectation is at least the left side.
    Premises: the decoder did not see the points; the generated ones are drawn once, independently.

    >>> terms = transport(n=1000, delta=0.05, empirical=0.3, diameter=3)
    >>> print(f"{sum(terms.values()):.3f}")
    0.464

    Reference: McDiarmid, "On the Method of Bounded Differences", 1989. Δ/n is the GAN paper's Lemma A.3.
    """
    return {"empirical": empirical, "confidence": diameter * np.sqrt(-np.log(delta) / n)}
