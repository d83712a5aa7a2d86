"""One exercise for each lesson. A seed draws its numbers, and the library computes its answers."""

import math
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from pacviz.arrays import Stream, random_stream
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.calculator.samples import samples_needed
from pacviz.calculator.typed import make_case
from pacviz.course import classic
from pacviz.course.blocks import Link
from pacviz.course.lessons import LESSONS, confidence

T = TypeVar("T")
Random = np.random.Generator
DELTA = 0.05


@dataclass(frozen=True)
class Part:
    ask: str
    value: float
    working: str
    is_bound: bool = False

    @property
    def answer(self) -> str:
        if isinstance(self.value, int):
            return f"{self.value:,}"
        return round_up(self.value) if self.is_bound else f"{self.value:,.4g}"


@dataclass(frozen=True)
class Exercise:
    """`link` is where the student works, and `check` shows part of the answer."""

    given: str
    parts: tuple[Part, ...]
    check: Link | None = None
    link: Link | None = None


def _pick(rng: Random, *options: T) -> T:
    return options[rng.integers(len(options))]


def _between(rng: Random, low: float, high: float) -> float:
    return round(float(rng.uniform(low, high)), 2)


def _case(bound_id: str, **typed: Any) -> Case:
    return make_case(THEOREMS[bound_id], typed)


def _calculator(case: Case) -> Link:
    return Link("Check in the calculator", "calculator", {"bound": case.theorem.id, **case.values})


def _choosing(rng: Random) -> Exercise:
    n, models, error = _pick(rng, 200, 500, 1000), _pick(rng, 50, 300, 2000), _between(rng, 0.1, 0.3)
    alone = _case("held-out", n=n, empirical=error, diameter=1)
    paid, target = alone.with_values(decoders=models), round(error + 0.03, 2)
    return Exercise(
        f"A classifier has a training error of {error} on n = {n:,} rows.",
        (
            Part("Bound its risk, if it was named in advance.", alone.total, "R̂ + √(ln(1/δ)/(2n)).", True),
            Part(f"Bound it if it was the best of {models:,}.", paid.total, "Replace δ by δ/M.", True),
            Part(
                f"How many rows would bring that second bound to {target}, at the same training error?",
                samples_needed(paid, target).n or math.inf,
                f"n ≥ ln(M/δ)/(2 × {target - error:.2f}²), rounded up.",
            ),
        ),
        _calculator(paid),
    )


def _gibbs(rng: Random) -> Exercise:
    n, lam = _pick(rng, 100, 200, 400), _pick(rng, 30, 40, 50)
    errors = np.sort(rng.choice(np.arange(10, 21), 3, replace=False)) / 100
    log_prior = np.log(np.full(3, 1 / 3))
    log_weights = classic.gibbs(log_prior, errors, lam)
    error, kl = float(np.exp(log_weights) @ errors), classic.divergence(log_weights, log_prior)
    linear = classic.linear(error, kl, n, lam, DELTA)
    return Exercise(
        f"Three models have equal prior weight, and training errors of {', '.join(map(str, errors))} on "
        f"n = {n} rows. Take λ = {lam}.",
        (
            Part(
                "What weight does the Gibbs posterior give the best model?",
                math.exp(log_weights[0]),
                "Each weight is exp(−λR̂), divided by the sum of the three.",
            ),
            Part("What is that posterior's KL from the prior?", kl, "The sum of ρ ln(3ρ)."),
            Part(
                "What is its linear bound?",
                linear.total,
                f"R̂ + (KL + ln(1/δ))/λ + λ/(8n), with R̂ = {error:.4f}.",
                True,
            ),
            Part(
                "And McAllester's?",
                classic.mcallester(error, kl, n, DELTA),
                "R̂ + √((KL + ln(2√n/δ))/(2n)).",
                True,
            ),
        ),
        _calculator(linear),
    )


def _cheating(rng: Random) -> Exercise:
    view = {"coins": _pick(rng, 50, 100, 200, 500), "seed": int(rng.integers(10_000))}
    honest, cheat = (LESSONS[3].state(method=method, **view) for method in ("paid", "model"))
    alone = round(confidence.failure_probability({**honest, "method": "fixed"}), 9)
    return Exercise(
        f"Open lesson 3 with {view['coins']} coins and the seed {view['seed']}.",
        (
            Part(
                "How many bounds fail when the winner is paid for?",
                confidence.failures(honest),
                "The lesson counts them.",
            ),
            Part("How many when it is not?", confidence.failures(cheat), "Choose the first cheat."),
            Part(
                f"One coin's bound fails with probability {alone}. What is the cheat's exact probability?",
                confidence.failure_probability(cheat),
                f"It fails if any coin's bound does: 1 − (1 − {alone}) to the power {view['coins']}.",
            ),
        ),
        link=Link("Open lesson 3", "learn", {"lesson": 3, **view, "hide": "answer"}),
    )


def _best_lam(rng: Random) -> Exercise:
    n, diameter = _pick(rng, 5000, 10_000, 20_000), _pick(rng, 2, 2.5, 3)
    loss, kl = _between(rng, 0.15, 0.4), _between(rng, 0.4, 1.2)
    case = _case("vae-5.1", n=n, lam="n", empirical=loss, kl=round(kl * n), diameter=diameter)
    best = case.at_best_lam()
    return Exercise(
        f"A VAE has an empirical loss of {loss} and a KL of {kl} per point, on n = {n:,} rows with Δ = "
        f"{diameter}.",
        (
            Part(
                "What is Theorem 5.1 at λ = n?",
                case.total,
                "R̂ + (n × KL per point + ln(1/δ))/λ + λΔ²/(8n).",
                True,
            ),
            Part(
                "Which λ minimises it, to the nearest whole number?",
                round(best.values["lam"]),
                "λ = √(8n(KL + ln(1/δ)))/Δ, with the summed KL.",
            ),
            Part(
                "What is the formula there, and is it a guarantee?",
                best.total,
                "It is none: this λ depends on the measured KL, and nothing has paid for the choice.",
                True,
            ),
        ),
        _calculator(best),
    )


def _vacuous(rng: Random) -> Exercise:
    n, diameter, k = _pick(rng, 10_000, 20_000), _pick(rng, 2, 2.5, 3), _pick(rng, 1.5, 2, 3)
    loss, kl = _between(rng, 0.15, 0.3), _between(rng, 0.3, 0.7)
    known = {"n": n, "empirical": loss, "diameter": diameter}
    case = _case("vae-4.3", lam="n", kl=round(kl * n), k_encoder=k, k_decoder=k, **known)
    others = case.total - case.terms["average_distance"]
    return Exercise(
        f"A VAE with Kφ = Kθ = {k} has an empirical loss of {loss} and a KL of {kl} per point, on "
        f"n = {n:,} unseen rows with Δ = {diameter}. Take λ = n.",
        (
            Part(
                "What is Theorem 4.3?",
                case.total,
                "Theorem 5.1's terms plus KφKθΔ. It is above Δ: vacuous.",
                True,
            ),
            Part(
                "Below which product KφKθ would it say something, if the other terms stayed?",
                1 - others / diameter,
                f"The other terms sum to {others:.4f}, and the total must be below Δ.",
            ),
            Part(
                "What is the held-out bound?", _case("held-out", **known).total, "R̂ + Δ√(ln(1/δ)/(2n)).", True
            ),
        ),
        _calculator(case),
    )


def _moving(rng: Random) -> Exercise:
    real, fake = (rng.choice(20, 4, replace=False).astype(np.float64) for _ in range(2))
    mean, std, k = _between(rng, 0.5, 1.5), _between(rng, 0.2, 0.8), _pick(rng, 1.5, 2, 3)
    listed = [", ".join(f"{point:g}" for point in points) for points in (real, fake)]
    return Exercise(
        f"On a line, the data is {listed[0]}, and the generated points are {listed[1]}.",
        (
            Part(
                "What is U, if they are matched in the order given?",
                float(np.abs(real - fake).mean()),
                "The mean of the four distances.",
            ),
            Part(
                "What is W₁?",
                float(np.abs(np.sort(real) - np.sort(fake)).mean()),
                "On a line, matching in sorted order is best.",
            ),
            Part(
                f"Each point's cloud of codes has one dimension, a mean of ±{mean} and a standard deviation "
                f"of {std}, and Kθ = {k}. What is the latent gap term, Kθ√(μ² + (σ − 1)²)? What would make "
                "it zero?",
                k * math.hypot(mean, std - 1),
                "It is zero only if every cloud is the prior, and then the code says nothing about the "
                "point.",
            ),
        ),
    )


def _prior_width(rng: Random) -> Exercise:
    weights, shift, cost = _pick(rng, 10_000, 20_000, 40_000), _pick(rng, 1e-4, 2e-4), _between(rng, 0.1, 0.3)
    sigma0, lam, n, diameter = _pick(rng, 0.002, 0.004, 0.005), _pick(rng, 60, 80, 100), 30_000, 6.4
    kl = classic.kl_of_moving(shift * math.sqrt(weights), sigma0)
    case = _case("gan-3.1-ii", n=n, lam=lam, empirical=cost, kl=round(kl, 6), diameter=diameter)
    return Exercise(
        f"A GAN's posterior shifts each of {weights:,} weights by {shift} from the prior, and keeps its "
        f"width σ₀ = {sigma0}. Take n = {n:,}, λ = {lam} and Δ = {diameter}.",
        (
            Part("What is the KL? Each weight adds (shift/σ₀)²/2.", kl, "Sum over the weights."),
            Part(
                f"A drawn generator has U = {cost}, and its ln(ρ/π) equals the KL. What is Theorem 3.1?",
                case.total,
                "U + (ln(ρ/π) + ln(1/δ))/λ + λΔ²/(4n).",
                True,
            ),
            Part(
                f"What does the formula give with a trained critic's gap of {cost / 2:g} for U? Is that a "
                "guarantee?",
                case.with_values(empirical=cost / 2).total,
                "It is an estimate: a better critic may find a larger gap.",
                True,
            ),
        ),
        _calculator(case),
    )


def _dimension(rng: Random) -> Exercise:
    side, k, dim = _pick(rng, 16, 28, 32, 64), _pick(rng, 2, 3, 4), _pick(rng, 4, 8, 12)
    known = {"n": _pick(rng, 20_000, 50_000), "lam": _pick(rng, 50, 100, 200), "empirical": 0.5, "kl": 0}
    cube, manifold = (
        _case("gan-3.1-ii", diameter=side, **known),
        _case("gan-3.4-ii", k_star=k, dim=dim, **known),
    )
    moment = "exponential_moment"
    return Exercise(
        f"Images have {side} × {side} pixels, each between 0 and 1. Take n = {known['n']:,} and λ = "
        f"{known['lam']}.",
        (
            Part(
                "What is Theorem 3.1's exponential moment?",
                cube.terms[moment],
                f"λΔ²/(4n), with Δ = √D = {side}.",
            ),
            Part(f"And Theorem 3.4's, with K = {k} and d* = {dim}?", manifold.terms[moment], "λK²d*/(4n)."),
            Part(
                "And Theorem 3.5's? Does the smallest of the three make the best bound?",
                _case("gan-3.5-ii", **known).terms[moment],
                "4λ/n. Not by itself: this one bounds another distance, whose ceiling is 2.",
            ),
        ),
    )


def exercises(seed: int) -> dict[int, Exercise]:
    """By the number of their lesson."""
    makers = (_choosing, _gibbs, _cheating, _best_lam, _vacuous, _moving, _prior_width, _dimension)
    return {
        number: make(random_stream(seed, Stream.SAMPLING, number)) for number, make in enumerate(makers, 1)
    }
