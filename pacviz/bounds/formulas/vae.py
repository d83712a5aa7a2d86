"""The theorems of Mbacke, Clerc and Germain, "Statistical Guarantees for Variational Autoencoders using
PAC-Bayesian Theory", NeurIPS 2023: https://arxiv.org/abs/2310.04935. Letters A to F mark its supplement.

The points x₁ … xₙ are independent draws from μ. The encoder gives q(z|x) = N(μ_φ(x), diag σ_φ²(x)), the prior
is p = N(0, I), the decoder is g, and the loss is ℓ(z, x) = ‖x − g(z)‖. The decoder is fixed without the n
points; pacviz fixes the encoder without them too, which the paper does not require.

    R̂    empirical   (1/n) Σᵢ E_q(z|xᵢ) ℓ(z, xᵢ)
    KL   kl          Σᵢ KL(q(z|xᵢ) ‖ p): a sum over the points, not a mean
    Δ    diameter    of a domain that holds the data and the decoder's outputs
    K_φ  k_encoder   a Lipschitz constant of x ↦ (μ_φ(x), σ_φ(x))
    K_θ  k_decoder   a Lipschitz constant of g
    K*   k_star      a Lipschitz constant of g*, for data on a manifold: x = g*(w)
    d*   dim         the dimension of w
    R                E_x E_q(z|x) ℓ(z, x), the expected reconstruction loss
    μ̂                (1/n) Σᵢ g♯q(z|xᵢ), the regenerated distribution; g♯p is the generated one
"""

import numpy as np

from pacviz.bounds.formulas import Number, Terms, pac_bayes
from pacviz.util.arrays import Floats


def vae_3_1(
    *, lam: Number, delta: Number, empirical: float, kl: float, average_distance: float, moment: Number
) -> Terms:
    """Bound any loss ℓ(h, x), for any posterior q(h|x) that depends on the point.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K·D + M(λ)

    K·D is `average_distance`, with D = (1/n) Σᵢ E_x d(x, xᵢ).
    M(λ) is `moment`: (n/λ) ln E_h∼p E_x exp((λ/n)(E_x′ ℓ(h, x′) − ℓ(h, x))).
    Premises: p and ℓ are fixed without the points; x ↦ E_q(h|x) ℓ(h, x′) is K-Lipschitz for every x′.

    >>> terms = vae_3_1(lam=100, delta=0.05, empirical=0.3, kl=50, average_distance=1, moment=0.1)
    >>> print(f"{sum(terms.values()):.3f}")
    1.930

    Reference: Theorem 3.1, equation (B.4). The Lipschitz premise is Assumption 1, as Remark F.1 puts it.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": average_distance,
        "exponential_moment": moment,
    }


def vae_4_2(
    *, lam: Number, delta: Number, empirical: float, kl: float,
    k_encoder: float, k_decoder: float, mean_distance: float, moment: Number,
) -> Terms:  # fmt: skip
    """Bound the reconstruction loss for any data: Theorem 3.1 with K = K_φ·K_θ.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·K_θ·D + M(λ)

    D is `mean_distance`, (1/n) Σᵢ E_x ‖x − xᵢ‖, and M(λ) is `moment`, as in `vae_3_1`.
    Premises: the encoder and the decoder are Lipschitz.

    >>> terms = vae_4_2(lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 k_encoder=2, k_decoder=3, mean_distance=0.5, moment=0.1)
    >>> print(f"{sum(terms.values()):.3f}")
    3.930

    Reference: Theorem 4.2. Its K comes from Proposition 4.1, equation (C.1).
    D and M(λ) depend on the unknown μ, so on a run pacviz can only estimate them.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_decoder * mean_distance,
        "exponential_moment": moment,
    }


def plug_in_moment(loss_shortfall: list[list[float]], lam: Floats, n: int) -> Floats:
    """Return M(λ) = (n/λ) ln E exp((λ/n) s), over (value, weight) pairs of s = E ℓ(z, x′) − ℓ(z, x).

    >>> plug_in_moment([[-1, 0.5], [1, 0.5]], lam=np.array([100.0]), n=100).round(4)  # ln cosh 1
    array([0.4338])
    """
    values, weights = np.transpose(loss_shortfall)
    rate = lam / n
    exponents = np.multiply.outer(rate, values)
    # ln(1 + E[eˣ − 1]) keeps its digits when λ is tiny; shifting keeps eˣ finite when λ is huge.
    shift = np.maximum(exponents.max(axis=-1) - 1, 0)
    log_mean = shift + np.log1p(np.expm1(exponents - shift[..., None]) @ weights)
    return np.asarray(np.maximum(log_mean / rate, 0))


def vae_4_3(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    diameter: float, k_encoder: float, k_decoder: float,
) -> Terms:  # fmt: skip
    """Bound the reconstruction loss on a bounded domain.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·K_θ·Δ + λΔ²/(8n)

    Premises: the domain has diameter Δ; the encoder and the decoder are Lipschitz.
    The last row of Table 1, whose KL column is already divided by λ:

    >>> terms = vae_4_3(n=20_000, lam=20_000, delta=0.05, empirical=0.3596, kl=1.8593 * 20_000,
    ...                 diameter=7.12**0.5, k_encoder=2, k_decoder=2)
    >>> print(f"{terms['average_distance']:.2f} {sum(terms.values()):.2f}")
    10.67 13.78

    Reference: Theorem 4.3, equation (E.1); proved in section C.2.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_decoder * diameter,
        "exponential_moment": lam * diameter**2 / (8 * n),
    }


def vae_4_4(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    k_encoder: float, k_decoder: float, k_star: float, dim: int, a: float,
) -> Terms:  # fmt: skip
    """Bound the reconstruction loss on a manifold with a Gaussian latent.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·K_θ·K*·√((1 + a²)d*) + λK*²/(2n)

    The probability is only 1 − δ − (n·d*/2)·exp(−a²/2), for an `a` > 0 of one's choice: see `latent_escapes`.
    Premises: x = g*(w) with w ∼ N(0, I); g*, the encoder and the decoder are Lipschitz.

    >>> terms = vae_4_4(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 k_encoder=2, k_decoder=3, k_star=0.5, dim=2, a=7)
    >>> print(f"{sum(terms.values()):.3f}")
    30.842

    Reference: Theorem 4.4; section C.3, equations (C.7) and (C.8).
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_decoder * k_star * np.sqrt((1 + a**2) * dim),
        "exponential_moment": lam * k_star**2 / (2 * n),
    }


def latent_escapes(n: int, dim: int, a: float) -> float:
    """Return Theorem 4.4's further chance of failure (C.9), that a latent coordinate leaves [−a, a].

    The proof uses Bernoulli's inequality, which needs n·d* ≥ 2; a single coordinate counts as two.

    >>> round(latent_escapes(n=1000, dim=2, a=5), 4)
    0.0037
    """
    return float(np.maximum(n * dim, 2) / 2 * np.exp(-a * a / 2))


def vae_5_1(*, n: int, lam: Number, delta: Number, empirical: float, kl: float, diameter: float) -> Terms:
    """Bound the regenerations' W₁ on a bounded domain.

        W₁(μ, μ̂) ≤ R̂ + (KL + ln(1/δ))/λ + λΔ²/(8n)

    Premises: the domain has diameter Δ. No Lipschitz constant enters.
    With the measurements in the last row of Table 1:

    >>> terms = vae_5_1(n=20_000, lam=20_000, delta=0.05, empirical=0.3596, kl=1.8593 * 20_000,
    ...                 diameter=7.12**0.5)
    >>> print(f"{sum(terms.values()):.2f}")
    3.11

    Reference: Theorem 5.1; section D.1.
    """
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": lam * diameter**2 / (8 * n)}


def vae_5_2(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    diameter: float, k_decoder: float, latent_gap: float,
) -> Terms:  # fmt: skip
    """Bound the generator's W₁ on a bounded domain: Theorem 5.1, plus a bound on W₁(μ̂, g♯p).

        W₁(μ, g♯p) ≤ R̂ + (KL + ln(1/δ))/λ + λΔ²/(8n) + K_θ·G

    G is `latent_gap`: the mean over i of W₂(q(z|xᵢ), p) = √(‖μ_φ(xᵢ)‖² + ‖σ_φ(xᵢ) − 1‖²).
    The input of that name is G; the term of that name is K_θ·G.
    Premises: the domain has diameter Δ; the decoder is Lipschitz.

    >>> terms = vae_5_2(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 diameter=3, k_decoder=2, latent_gap=0.4)
    >>> print(f"{sum(terms.values()):.3f}")
    1.742

    Reference: Theorem 5.2; section D.2, from equation (D.1) and Lemma D.2.
    Equation (A.2) prints W₂ without this square root; pacviz follows Lemma D.2, which has it.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "exponential_moment": lam * diameter**2 / (8 * n),
        "latent_gap": k_decoder * latent_gap,
    }


def vae_5_3(*, n: int, lam: Number, delta: Number, empirical: float, kl: float, k_star: float) -> Terms:
    """Bound the regenerations' W₁ on a manifold with a Gaussian latent.

        W₁(μ, μ̂) ≤ R̂ + (KL + ln(1/δ))/λ + λK*²/(2n)

    Premises: x = g*(w) with w ∼ N(0, I); g* is Lipschitz. Unlike Theorem 4.4, it keeps the full 1 − δ.

    >>> terms = vae_5_3(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50, k_star=0.5)
    >>> print(f"{sum(terms.values()):.3f}")
    0.842

    Reference: Theorem 5.3; section D.3.
    """
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": lam * k_star**2 / (2 * n)}


def vae_5_4(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    k_star: float, k_decoder: float, latent_gap: float,
) -> Terms:  # fmt: skip
    """Bound the generator's W₁ on a manifold with a Gaussian latent: Theorem 5.3, plus a latent gap.

        W₁(μ, g♯p) ≤ R̂ + (KL + ln(1/δ))/λ + λK*²/(2n) + K_θ·G

    G is `latent_gap`, as in `vae_5_2`.
    Premises: x = g*(w) with w ∼ N(0, I); g* and the decoder are Lipschitz.

    >>> terms = vae_5_4(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 k_star=0.5, k_decoder=2, latent_gap=0.4)
    >>> print(f"{sum(terms.values()):.3f}")
    1.642

    Reference: Theorem 5.4; section D.4, from equation (D.1) and Lemma D.2.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "exponential_moment": lam * k_star**2 / (2 * n),
        "latent_gap": k_decoder * latent_gap,
    }


def vae_b_1(*, lam: Number, delta: Number, empirical: float, kl: float, moment: Number) -> Terms:
    """Bound the loss on a new point under the n seen points' posteriors: the step before Theorem 3.1.

        (1/n) Σᵢ E_q(h|xᵢ) E_x ℓ(h, x) ≤ R̂ + (KL + ln(1/δ))/λ + M(λ)

    M(λ) is `moment`, as in `vae_3_1`.
    Premises: p and ℓ are fixed without the points. Assumption 1 is not needed.

    >>> terms = vae_b_1(lam=100, delta=0.05, empirical=0.3, kl=50, moment=0.1)
    >>> print(f"{sum(terms.values()):.3f}")
    0.930

    Reference: Lemma B.1, equation (B.1).
    """
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": moment}


def vae_c_4(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    k_encoder: float, k_decoder: float, k_star: float, dim: int,
) -> Terms:  # fmt: skip
    """Bound the reconstruction loss on a manifold with a uniform latent, with the full probability 1 − δ.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·K_θ·K*·√d* + λK*²/(2n)

    Premises: x = g*(w) with w uniform on [0, 1]^d*; g*, the encoder and the decoder are Lipschitz.

    >>> terms = vae_c_4(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 k_encoder=2, k_decoder=3, k_star=0.5, dim=4)
    >>> print(f"{sum(terms.values()):.3f}")
    6.842

    Reference: Proposition C.4, in section C.3. Footnote 3 allows any distribution on the cube. The last
    term can then fail, so pacviz requires the uniform one.
    """
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_decoder * k_star * np.sqrt(dim),
        "exponential_moment": lam * k_star**2 / (2 * n),
    }


def vae_f_1(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    diameter: float, k_encoder: float, k_decoder: float, k_sigma: float, sigma1: float,
) -> Terms:  # fmt: skip
    """Bound the loss ℓ/σ_θ(z) of a decoder with a learned deviation σ_θ(z). R and R̂ are in that loss.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·(K_σ·Δ/σ₁² + K_θ/σ₁)·Δ + λΔ²/(8nσ₁²)

    K_σ is `k_sigma` and σ₁ is `sigma1`.
    Premises: those of Theorem 4.3; σ_θ is K_σ-Lipschitz and above σ₁, with 0 < σ₁ < 1.

    >>> terms = vae_f_1(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50,
    ...                 diameter=3, k_encoder=2, k_decoder=3, k_sigma=0.25, sigma1=0.5)
    >>> print(f"{sum(terms.values()):.3f}")
    55.280

    Reference: Proposition F.1 and the rest of section F.1, put into Theorem 4.3.
    The paper bounds ‖x − g(z)‖ by a constant M of its own; pacviz takes M = Δ.
    """
    k_loss = k_sigma * diameter / sigma1**2 + k_decoder / sigma1
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_loss * diameter,
        "exponential_moment": lam * diameter**2 / (8 * n * sigma1**2),
    }


def vae_f_1_manifold(
    *, n: int, lam: Number, delta: Number, empirical: float, kl: float,
    diameter: float, k_encoder: float, k_decoder: float, k_sigma: float, sigma1: float, k_star: float,
) -> Terms:  # fmt: skip
    """Bound the same loss as `vae_f_1`, with the exponential moment of a Gaussian manifold.

        R ≤ R̂ + (KL + ln(1/δ))/λ + K_φ·(K_σ·Δ/σ₁² + K_θ/σ₁)·Δ + λK*²/(2nσ₁²)

    Premises: those of `vae_f_1`; x = g*(w) with w ∼ N(0, I); g* is Lipschitz.

    >>> terms = vae_f_1_manifold(n=1000, lam=100, delta=0.05, empirical=0.3, kl=50, diameter=3,
    ...                          k_encoder=2, k_decoder=3, k_sigma=0.25, sigma1=0.5, k_star=0.5)
    >>> print(f"{sum(terms.values()):.3f}")
    54.880

    Reference: Proposition F.1 and the rest of section F.1.
    The paper pairs this moment with Theorem 4.4's average distance; pacviz keeps Δ, and so the full 1 − δ.
    """
    k_loss = k_sigma * diameter / sigma1**2 + k_decoder / sigma1
    return pac_bayes(empirical, kl, lam, delta) | {
        "average_distance": k_encoder * k_loss * diameter,
        "exponential_moment": lam * k_star**2 / (2 * n * sigma1**2),
    }
