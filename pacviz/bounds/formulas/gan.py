"""The theorems of Mbacke, Clerc and Germain, "PAC-Bayesian Generalization Bounds for Adversarial Generative
Models", ICML 2023: https://proceedings.mlr.press/v202/mbacke23a.html.

The n real points are independent draws from P*, and the m fake ones from Pᵍ, the distribution of a generator
g. P*ₙ and Pᵍₘ are the two samples' distributions. The prior π over generators is fixed without the n points,
and the posterior ρ has the same null sets. For a family F of critics that holds −f whenever it holds f,
d_F(P, Q) = sup_f (E_P f − E_Q f). With all 1-Lipschitz critics, d_F is W₁.

               form i: on average over ρ        form ii: one generator g, drawn once from ρ
    empirical  R̂ = E_ρ E_fake d_F(P*ₙ, Pᵍₘ)     U ≥ d_F(P*ₙ, Pᵍₘ), on one fake sample
    kl         KL = KL(ρ ‖ π)                   L = ln (dρ/dπ)(g), which may be negative

So the input `kl` is a KL divergence only in form i. In each `gan_*_ii` it is L.

Each theorem is stated here as its corollary is, for the full distributions. Two things go beyond the paper:

- Its form ii averages over fake samples. Its exponential moment (Proposition A.4) covers the fake sample too,
  so pacviz draws only one, and the probability is also over that draw.
- It puts min(m, n) for n in a remark on Theorem 3.1. pacviz does so in all three theorems. On a run, m = n.
"""

import numpy as np

from pacviz.bounds.formulas import Number, Terms, pac_bayes


def _one_draw(empirical: float, log_density_ratio: float, lam: Number, delta: Number) -> Terms:
    """Return the first terms of a bound on one drawn generator (form ii).

    A log ratio below ln δ is replaced by ln δ; otherwise the bound would tend to −∞ as λ shrinks.
    """
    return pac_bayes(empirical, np.maximum(log_density_ratio, np.log(delta)), lam, delta)


def gan_3_1_i(
    *, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float, diameter: float
) -> Terms:
    """Bound the posterior's average distance from the data, on a bounded domain.

        E_ρ d_F(P*, Pᵍ) ≤ R̂ + (KL + ln(1/δ))/λ + λΔ²/(4·min(m, n))

    Premises: real and fake points lie in a domain whose `diameter` is Δ; the critics are 1-Lipschitz.
    On the paper's ring, a disc of radius 3.2:

    >>> terms = gan_3_1_i(n=1000, m=1000, lam=50, delta=0.05, empirical=0.1, kl=2, diameter=6.4)
    >>> print(f"{sum(terms.values()):.3f}")
    0.712

    Reference: Theorem 3.1 (i), equation (7), and Corollary 3.2 (i).
    """
    moment = lam * diameter**2 / (4 * np.minimum(m, n))
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": moment}


def gan_3_1_ii(
    *, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float, diameter: float
) -> Terms:
    """Bound one drawn generator's W₁ from the data, on a bounded domain.

        W₁(P*, Pᵍ) ≤ U + (L + ln(1/δ))/λ + λΔ²/(4·min(m, n))

    F is all 1-Lipschitz critics, so the cost of any matching of the two samples serves as U.
    Premises: real and fake points lie in a domain whose `diameter` is Δ.

    >>> terms = gan_3_1_ii(n=1000, m=1000, lam=50, delta=0.05, empirical=0.1, kl=-10, diameter=6.4)
    >>> print(f"{terms['kl']:.3f} {sum(terms.values()):.3f}")
    -0.060 0.612

    Reference: Theorem 3.1 (ii), equation (8), and Corollary 3.2 (ii).
    In every form ii, pacviz raises an L below ln δ to ln δ, as in the example. That only loosens the bound.
    """
    moment = lam * diameter**2 / (4 * np.minimum(m, n))
    return _one_draw(empirical, kl, lam, delta) | {"exponential_moment": moment}


def gan_3_4_i(
    *, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float, k_star: float, dim: int
) -> Terms:
    """Bound the posterior's average distance on a manifold: Theorem 3.1 (i), with K√d in the place of Δ.

        E_ρ d_F(P*, Pᵍ) ≤ R̂ + (KL + ln(1/δ))/λ + λK²d/(4·min(m, n))

    K is `k_star` and d is `dim`. Real points are g*(w) and fake ones g(w), for a latent w in [0, 1]ᵈ.
    So `k_star` is not the data's K* alone, but max(K*, K_g), with K_g a constant of every generator.
    Premises: g* and every generator that can be drawn are K-Lipschitz; the critics are 1-Lipschitz.

    >>> terms = gan_3_4_i(n=1000, m=1000, lam=50, delta=0.05, empirical=0.1, kl=2, k_star=2, dim=3)
    >>> print(f"{sum(terms.values()):.3f}")
    0.350

    Reference: Theorem 3.4 (i), equation (9), and Corollary A.6, equation (17).
    The paper lets g* and g share any distribution of w; pacviz asks for the uniform one.
    """
    moment = lam * k_star**2 * dim / (4 * np.minimum(m, n))
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": moment}


def gan_3_4_ii(
    *, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float, k_star: float, dim: int
) -> Terms:
    """Bound one drawn generator's W₁ on a manifold: Theorem 3.1 (ii), with K√d in the place of Δ.

        W₁(P*, Pᵍ) ≤ U + (L + ln(1/δ))/λ + λK²d/(4·min(m, n))

    K is `k_star`, which is max(K*, K_g), and d is `dim`, as in `gan_3_4_i`. U is the cost of a matching.
    Premises: g* and every generator that can be drawn, not only this one, are K-Lipschitz on [0, 1]ᵈ.

    >>> terms = gan_3_4_ii(n=1000, m=1000, lam=50, delta=0.05, empirical=0.1, kl=-1, k_star=2, dim=3)
    >>> print(f"{sum(terms.values()):.3f}")
    0.290

    Reference: Theorem 3.4 (ii), equation (10), and Corollary A.6, equation (18).
    """
    moment = lam * k_star**2 * dim / (4 * np.minimum(m, n))
    return _one_draw(empirical, kl, lam, delta) | {"exponential_moment": moment}


def gan_3_5_i(*, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float) -> Terms:
    """Bound the posterior's average distance by bounded critics, which together give total variation.

        E_ρ d_F(P*, Pᵍ) ≤ R̂ + (KL + ln(1/δ))/λ + 4λ/min(m, n)

    Premises: the critics take values in [−1, 1], so d_F lies in [0, 2]. The domain may be unbounded.

    >>> terms = gan_3_5_i(n=1000, m=500, lam=50, delta=0.05, empirical=0.1, kl=2)
    >>> print(f"{sum(terms.values()):.3f}")
    0.600

    Reference: Theorem 3.5 (i), equation (11), and Corollary A.8, equation (19).
    Lemmas A.2 and A.7 give λ/n for the last term; pacviz keeps the published 4λ/n, which is looser.
    """
    return pac_bayes(empirical, kl, lam, delta) | {"exponential_moment": 4 * lam / np.minimum(m, n)}


def gan_3_5_ii(*, n: int, m: int, lam: Number, delta: Number, empirical: float, kl: float) -> Terms:
    """Bound the probability that one drawn generator misplaces among the cells c of a partition.

        Σ_c |P*(c) − Pᵍ(c)| ≤ U + (L + ln(1/δ))/λ + 4λ/min(m, n)

    U is the same sum for the two samples, Σ_c |P*ₙ(c) − Pᵍₘ(c)|.
    Premises: the cells cover the domain and are fixed without the n points.

    >>> terms = gan_3_5_ii(n=1000, m=1000, lam=50, delta=0.05, empirical=0.1, kl=-1)
    >>> print(f"{sum(terms.values()):.3f}")
    0.340

    Reference: Theorem 3.5 (ii), equation (12), and Corollary A.8, equation (20).
    pacviz takes for F the [−1, 1]-valued critics constant on each cell. This does not bound total variation.
    """
    return _one_draw(empirical, kl, lam, delta) | {"exponential_moment": 4 * lam / np.minimum(m, n)}
