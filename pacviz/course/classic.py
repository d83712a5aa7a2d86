"""The classic PAC-Bayes bounds for a loss in [0, 1], derived from Theorem 2.1 of the GAN paper.

That theorem compares the empirical risk R̂ with the true risk R through a convex function D, and needs an
upper bound on ln E[exp(D)].

The choice D = λ(R − R̂) gives the linear bound, where ln E[exp(D)] ≤ λ²/(8n) by Hoeffding's lemma. The choice
D = n·kl(R̂‖R) gives the kl bound, where ln E[exp(D)] ≤ ln(2√n) (Maurer, 2004). Applying Pinsker's inequality
to the kl bound gives McAllester's looser bound. The choice D = −n·ln(1 − R·(1 − exp(−λ/n))) − λR̂ gives
Catoni's bound (2007), where ln E[exp(D)] ≤ 0.
"""

import math

import numpy as np
from scipy.special import log_softmax, rel_entr

from pacviz.bounds.formulas import vae as formulas
from pacviz.calculator.case import Case
from pacviz.course.exercise import typed_case
from pacviz.util.arrays import Floats

DELTA = 0.05  # Throughout the course.
LINEAR_LATEX = {
    "empirical": r"\hat R",
    "kl": r"\frac{\mathrm{KL}}{\lambda}",
    "exponential_moment": r"\frac{\lambda}{8n}",
    "confidence": r"\frac{\ln(1/\delta)}{\lambda}",
}


def linear(empirical: float, kl: float, n: int, lam: float, delta: float) -> Case:
    """Return the linear bound R̂ + (KL + ln(1/δ))/λ + λ/(8n), as a `Case`: a theorem with its inputs.

    The theorem used is Theorem 3.1 of the VAE paper, which equals the linear bound when its "average
    distance" term is zero.
    """
    typed = {"empirical": empirical, "kl": kl, "n": n, "lam": lam, "delta": delta}
    return typed_case("vae-3.1", **typed, average_distance=0, moment=lam / (8 * n))


def best_lam(kl: float, n: int, delta: float) -> float:
    """Return the λ that minimises the linear bound. The KL must be known before the data is seen."""
    return math.sqrt(8 * n * (kl - math.log(delta)))


def single_draw(empirical: float, log_density_ratio: float, n: int, lam: float, delta: float) -> float:
    """Return the linear bound for one drawn hypothesis h, with ln(ρ(h)/π(h)) in place of the KL.

    This is Theorem 2.2 of the GAN paper with f = λ(R − R̂).
    """
    terms = formulas.vae_b_1(
        lam=lam, delta=delta, empirical=empirical, kl=log_density_ratio, moment=lam / (8 * n)
    )
    return float(sum(terms.values()))


def mcallester(empirical: float, kl: float, n: int, delta: float) -> float:
    """Return McAllester's bound, R̂ + √((KL + ln(2√n/δ))/(2n))."""
    return empirical + math.sqrt(_budget(kl, n, delta) / 2)


def inverted_kl(empirical: float, kl: float, n: int, delta: float) -> float:
    """Return the largest R with kl(R̂‖R) ≤ (KL + ln(2√n/δ))/n.

    R is found by bisection. The upper end of the last interval is returned, so that the result is still an
    upper bound.
    """
    budget, low, high = _budget(kl, n, delta), empirical, 1.0
    for _ in range(50):
        middle = (low + high) / 2
        within = rel_entr(empirical, middle) + rel_entr(1 - empirical, 1 - middle) <= budget
        low, high = (middle, high) if within else (low, middle)
    return high


def catoni(empirical: float, kl: float, n: int, lam: float, delta: float) -> float:
    """Return Catoni's bound, (1 − exp(−(λR̂ + KL + ln(1/δ))/n))/(1 − exp(−λ/n)), or 1 if that is less.

    λ must be fixed before the data is seen.
    """
    return min(math.expm1(-(lam * empirical + kl - math.log(delta)) / n) / math.expm1(-lam / n), 1.0)


def _budget(kl: float, n: int, delta: float) -> float:
    return (kl + math.log(2 * math.sqrt(n) / delta)) / n


def kl_of_moving(distance: float, std: float) -> float:
    """Return the KL between two Gaussians with the same `std`, whose means are `distance` apart."""
    return (distance / std) ** 2 / 2


# Distributions over a finite set are held as logarithms, so that no weight underflows to zero.


def divergence(log_posterior: Floats, log_prior: Floats) -> float:
    """Return KL(posterior‖prior) over a finite set, from the logarithms of the weights."""
    return max(float(np.exp(log_posterior) @ (log_posterior - log_prior)), 0.0)


def gibbs(log_prior: Floats, errors: Floats, lam: float) -> Floats:
    """Return the log weights of the Gibbs posterior ρ(h) ∝ π(h)·exp(−λR̂(h)).

    No other posterior has a smaller linear bound.
    """
    return np.asarray(log_softmax(log_prior - lam * errors))
