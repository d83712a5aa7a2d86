"""Lesson 2: classifying points on a line by one of finitely many thresholds, so that every risk is exact."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import log_softmax

from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.course import charts, classic
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.classic import DELTA
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, in_calculator, pick
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.util.tables import Table
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks

N = 200
_LAMS = (10, 20, 30, 50, 70, 100, 150, 200, 300, 500)
BOUNDARY, NOISE = 0.6, 0.1
THRESHOLDS = np.arange(201) / 200
RISKS = NOISE + (1 - 2 * NOISE) * np.abs(THRESHOLDS - BOUNDARY)
LOG_PRIOR = np.full(len(THRESHOLDS), -np.log(len(THRESHOLDS)))
_BELL = {"posterior": "bell"}
_STATIC_CENTRES = (0, 0.2, 0.35, 0.45, 0.5, 0.54, 0.56, 0.58, 0.59, 0.6, 0.61, 0.62, 0.64, 0.66, 0.7, 0.8, 1)


def sample(seed: int) -> tuple[Floats, Floats]:
    """Draw n points on [0, 1], and their noisy labels as 0 or 1."""
    rng = random_stream(seed, Stream.DATA)
    points = rng.random(N)
    return points, ((points > BOUNDARY) ^ (rng.random(N) < NOISE)).astype(np.float64)


@lru_cache(64)
def training_errors(seed: int) -> Floats:
    points, labels = sample(seed)
    return np.asarray(((points > THRESHOLDS[:, None]) != labels).mean(axis=1))


@dataclass(frozen=True)
class Posterior:
    log_weights: Floats
    seed: int
    lam: float

    @staticmethod
    def of(state: State) -> "Posterior":
        bell = None if state["posterior"] == "gibbs" else (state["centre"], state["width"])
        return _posterior(bell, state["seed"], state["lam"])

    @property
    def weights(self) -> Floats:
        return np.exp(self.log_weights)

    @property
    def risk(self) -> float:
        return float(self.weights @ RISKS)

    @cached_property
    def linear(self) -> Case:
        error = float(self.weights @ training_errors(self.seed))
        return classic.linear(error, classic.divergence(self.log_weights, LOG_PRIOR), N, self.lam, DELTA)

    def draw(self) -> tuple[int, float]:
        """Draw one threshold from the posterior. Return its index, and the bound on its own risk."""
        drawn = int(random_stream(self.seed, Stream.POSTERIOR).choice(len(THRESHOLDS), p=self.weights))
        ratio = self.log_weights[drawn] - LOG_PRIOR[drawn]
        return drawn, classic.single_draw(training_errors(self.seed)[drawn], ratio, N, self.lam, DELTA)


@lru_cache(2048)  # Several parts of the page need the same posterior.
def _posterior(bell: tuple[float, float] | None, seed: int, lam: float) -> Posterior:
    """Return a posterior over the thresholds.

    If `bell` is a pair (centre, width), the posterior is bell-shaped. If `bell` is None, it is the Gibbs
    posterior at this λ.
    """
    if bell is None:
        return Posterior(classic.gibbs(LOG_PRIOR, training_errors(seed), lam), seed, lam)
    centre, width = bell
    return Posterior(log_softmax(-(((THRESHOLDS - centre) / width) ** 2) / 2), seed, lam)


def _setting() -> list[Block]:
    return [
        f"We have n = {N} random points between 0 and 1. Those above {BOUNDARY} are labelled yes and the "
        f"rest no, but each label is flipped with probability {NOISE}. A model is one of {len(THRESHOLDS)} "
        "thresholds *h*: it says yes above *h*.",
        "A **PAC-Bayes** bound spreads its bet over the models. The **prior** π is a distribution over "
        "them, fixed before the data is seen; here all are equally likely. The **posterior** ρ is any "
        "distribution that we choose afterwards. To predict, we draw a model from ρ, so R and R̂ are now "
        "averages over ρ.",
        "The **KL divergence** says how far ρ is from π: it is the average of ln(ρ/π) under ρ. It is zero if "
        "they are equal, and ln M if ρ picks one of M equally likely models: the price from lesson 1. "
        "The **linear bound** says that with probability 1 − δ, for every ρ at once,",
        Formula(r"R \le", classic.LINEAR_LATEX),
        "“Empirical loss” is another name for the training error. The last two terms are the margin for an "
        f"unlucky sample, with δ = {DELTA}. λ is a positive number, fixed in advance, that balances the "
        "terms.",
    ]


def _prediction() -> Prediction:
    return Prediction(
        "Which posterior gives the smallest bound?",
        {
            "All weight on the threshold with the lowest training error": (
                f"That pays the largest KL, {-LOG_PRIOR[0]:.2f}, though its neighbours are nearly as good."
            ),
            "The prior itself": "Its KL is zero, but it gives bad thresholds as much weight as good ones.",
            "Weight spread over the good thresholds": "A little more training error buys a smaller KL.",
        },
        right=2,
    )


@experiment(
    "Move the posterior to make the bound as small as you can. Then compare it with the Gibbs "
    "posterior, the best there is.",
    Control("posterior", "Posterior", {"bell": "Your bell curve", "gibbs": "Gibbs"}, "bell"),
    Control("centre", "Centre", numbers(*(step / 100 for step in range(101))), 0.35, _BELL, _STATIC_CENTRES),
    Control(
        "width",
        "Width",
        numbers(0.001, 0.003, 0.005, 0.0075, 0.01, 0.015, 0.02, 0.03, 0.05, 0.1, 0.2, 0.5, 1),
        0.1,
        _BELL,
        (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.5),
    ),
)
def _moving(state: State) -> list[Block]:
    chosen, best = Posterior.of(state), Posterior.of({**state, "posterior": "gibbs"})
    errors, linear = training_errors(state["seed"]), chosen.linear
    above = [
        line("training error", THRESHOLDS, errors, charts.EMPIRICAL),
        line("true risk", THRESHOLDS, RISKS, GREY, "dash"),
    ]
    below = [
        line("prior π", THRESHOLDS, np.exp(LOG_PRIOR), GREY, "dot"),
        line("posterior ρ", THRESHOLDS, chosen.weights, VIOLET) | {"fill": "tozeroy"},
    ]
    figure = charts.plot(
        [*(trace | {"yaxis": "y2"} for trace in above), *below],
        axis("threshold h"),
        axis("weight", domain=[0, 0.42], range=[0, 1.1 * max(float(chosen.weights.max()), 0.05)]),
        yaxis2=axis("error", domain=[0.5, 1], rangemode="tozero", fixedrange=True),
    )
    alt = (
        f"The training error is lowest at the threshold {THRESHOLDS[errors.argmin()]:g}. "
        f"The posterior peaks at {THRESHOLDS[chosen.weights.argmax()]:g}, and the prior is flat."
    )
    return [
        Chart(figure, alt, 320),
        {
            "Linear bound": round_up(linear.total),
            "With Gibbs": round_up(best.linear.total),
            "True risk": f"{chosen.risk:.4f}",
            "KL": f"{linear.values['kl']:.2f}",
        },
        in_calculator(linear, "Open this in the calculator"),
    ]


@experiment(
    "The linear bound is one of a family. Here are three more forms, for the same posterior:\n\n"
    "- **McAllester's form** needs no λ. It is R̂ + √(B/2), where B = (KL + ln(2√n/δ))/n.\n"
    "- **The inverted kl** needs none either. It is the largest R for which the KL between "
    "two coins, with chances of heads R̂ and R, is at most B.\n"
    "- **The single draw** is about one model drawn from ρ. It is the linear form with that "
    "model's own training error, and its own ln(ρ/π) for the KL.\n\n"
    "Move λ. Can the linear form beat the two that have no λ?",
    Control("lam", "λ", numbers(*_LAMS), 100),
)
def _compare(state: State) -> list[Block]:
    chosen = Posterior.of(state)
    linear, (drawn, drawn_bound) = chosen.linear, chosen.draw()
    error, kl = linear.values["empirical"], linear.values["kl"]
    mcallester, inverted = (form(error, kl, N, DELTA) for form in (classic.mcallester, classic.inverted_kl))
    totals = [linear.with_values(lam=lam, moment=lam / (8 * N)).total for lam in _LAMS]
    ends = _LAMS[0], _LAMS[-1]
    figure = charts.plot(
        [
            line("linear", _LAMS, totals, VIOLET),
            line("McAllester", ends, [mcallester] * 2, GREY, "dash"),
            line("inverted kl", ends, [inverted] * 2, "ink", "dot"),
            marks("your λ", chosen.lam, linear.total, PINK, "circle"),
        ],
        axis("λ", type="log", tickvals=[10, 30, 100, 300]),
        axis("bound"),
    )
    forms = [
        ["Linear", round_up(linear.total), f"{chosen.risk:.4f}"],
        ["McAllester", round_up(mcallester), f"{chosen.risk:.4f}"],
        ["Inverted kl", round_up(inverted), f"{chosen.risk:.4f}"],
        [f"Single draw, at {THRESHOLDS[drawn]:g}", round_up(drawn_bound), f"{RISKS[drawn]:.4f}"],
    ]
    alt = f"The linear form is lowest at λ = {_LAMS[np.argmin(totals)]}. The other two do not depend on λ."
    return [Chart(figure, alt, 240), Table(["Form", "Bound", "True risk"], forms)]


def _answer(state: State) -> list[Block]:
    chosen, best = (Posterior.of({**state, "posterior": kind}) for kind in ("bell", "gibbs"))
    return [
        "**By how far the posterior has moved from the prior.** A narrow posterior can fit the data, and "
        "pays a large KL. A wide one pays little, and fits badly. The best trade is the **Gibbs "
        "posterior**, which keeps less of a model's prior weight the more mistakes it makes:",
        Formula(r"\rho(h) \propto \pi(h)\exp(-\lambda \hat R(h))"),
        "Any other ρ has a linear bound that is higher by exactly its KL from the Gibbs posterior, divided "
        f"by λ. For your bell curve that is {chosen.linear.total - best.linear.total:.4f}.",
        "Your search for ρ was free, because the bound holds for every ρ at once. A search for λ is not: "
        "it is a choice made on the data, like the winning coin. The linear form can beat the others only "
        "with a well-guessed λ; their ln(2√n) pays for doing without one. Of those two, the inverted kl is "
        "never the larger, and gains most when errors are rare.",
        "Picking the smallest of the forms is a choice too, and so is dragging ρ until the single draw "
        "looks good. Settle on the form and on ρ, then draw once.",
        "The first three forms are cases of Theorem 2.1, and the single draw of Theorem 2.2, in the paper "
        "on GANs by Mbacke, Clerc and Germain (2023). We return to it, and to their paper on VAEs, from "
        "lesson 4 on.",
    ]


def _exercise(rng: Random) -> Exercise:
    n, lam = pick(rng, 100, 200, 400), pick(rng, 30, 40, 50)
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
            BoundPart(
                "What is its linear bound?",
                linear.total,
                f"R̂ + (KL + ln(1/δ))/λ + λ/(8n), with R̂ = {error:.4f}.",
                in_calculator(linear),
            ),
            BoundPart(
                "And McAllester's?", classic.mcallester(error, kl, n, DELTA), "R̂ + √((KL + ln(2√n/δ))/(2n))."
            ),
        ),
    )


LESSON = Lesson(
    "Prior, posterior and KL",
    "How can we price a choice without counting the models?",
    _setting,
    _prediction,
    (_moving, _compare),
    _answer,
    _exercise,
    seeded=True,
)
