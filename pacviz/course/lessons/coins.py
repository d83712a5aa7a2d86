"""Lesson 1: the best of many fair coins, and the union bound."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import bdtrc

from pacviz.bounds.result import round_up
from pacviz.calculator.sample_size import samples_needed
from pacviz.calculator.typed import bound
from pacviz.course import charts
from pacviz.course.blocks import Block, Chart, Formula, Link
from pacviz.course.classic import DELTA
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.views.elements import PINK, axis, marks

N, RISK = 100, 0.5
_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000)
_ASKED = 1000


@lru_cache(64)
def training_errors(seed: int) -> Floats:
    """Return the training error of each coin, for the largest number of coins that the slider allows.

    A coin is a classifier that guesses at random. When the slider is set to k coins, the lesson uses the
    first k entries of this array.
    """
    return random_stream(seed, Stream.DATA).binomial(N, RISK, _COUNTS[-1]) / N


def winner_error(seed: int, coins: int) -> float:
    return float(training_errors(seed)[:coins].min())


def winner_exceeds(coins: int) -> Floats:
    """Return, for k = 0 … n, the probability that even the best coin makes more than k mistakes."""
    return np.asarray(bdtrc(np.arange(N + 1), N, RISK) ** coins)


def expected_winner_error(coins: int) -> float:
    return float(winner_exceeds(coins).sum() / N)


def _typed(error: float, coins: int) -> dict[str, float]:
    return {"n": N, "delta": DELTA, "empirical": error, "diameter": 1, "decoders": coins}


def union_bound(error: float, coins: int) -> float:
    return bound("held-out", **_typed(error, coins)).total


def _setting() -> list[Block]:
    return [
        f"A quiz has n = {N} yes-or-no questions, and each contestant answers by tossing a fair coin. "
        "Think of a coin as a model and of the quiz as its training data.",
        "A model's **training error** R̂ is the share of the quiz that it gets wrong. Its **true risk** R "
        f"is the chance that it gets a new question wrong. Every coin's true risk is {RISK}. We keep the "
        "coin with the lowest training error, and call it the winner.",
        "Since R is unknown in real life, we want a **bound**: the training error plus a margin, so that "
        f"the sum is at least R except with a small probability δ. Here δ = {DELTA}.",
    ]


def _prediction() -> Prediction:
    usual = expected_winner_error(_ASKED)
    return Prediction(
        f"{_ASKED:,} coins take the quiz. What training error do you expect of the winner?",
        {
            f"About {RISK:.2f}": "That is a typical coin, but the winner is the luckiest of all.",
            f"About {usual:.2f}": f"On average it is {usual:.3f}, although the winner knows nothing.",
            "Almost none": f"One coin in 2 to the power {N} is perfect, and we have far fewer.",
        },
        right=1,
    )


@experiment(
    "Add coins, and watch the winner drift away from its true risk. Which of the two bounds stays "
    "above that risk?",
    Control("coins", "Number of coins", numbers(*_COUNTS), 20),
)
def _choosing(state: State) -> list[Block]:
    coins, best = state["coins"], winner_error(state["seed"], state["coins"])
    errors, counts = np.unique(training_errors(state["seed"])[:coins], return_counts=True)
    figure = charts.plot(
        [
            charts.bars("coins", errors, counts, 0.8 / N, charts.EMPIRICAL),
            marks("winner", best, counts[0], PINK, "star", 15),
        ],
        axis("training error", range=[0.25, 0.75]),
        axis("coins", range=[0, 1.25 * int(counts.max())]),
        **charts.vertical_line(RISK, "true risk"),
    )
    alt = f"The training errors of {coins:,} coins spread around {RISK}. The lowest is {best:.2f}."
    return [
        Chart(figure, alt),
        {
            "Winner's training error": f"{best:.2f}",
            "Winner's true risk": f"{RISK:.2f}",
            "Bound that ignores the choice": round_up(union_bound(best, 1)),
            "Bound that pays for the choice": round_up(union_bound(best, coins)),
        },
        Link("Open this in the calculator", "calculator", {"bound": "held-out", **_typed(best, coins)}),
    ]


def _answer(state: State) -> list[Block]:
    coins, best = state["coins"], winner_error(state["seed"], state["coins"])
    naive = union_bound(best, 1)
    verdict = "which is **false**" if naive < RISK else "which this time is true"
    return [
        "**Not necessarily. Choosing a model on the data also chooses its luck**, so its training error "
        "runs low. For one coin, named *before* the quiz, Hoeffding's inequality gives a bound:",
        Formula(r"R \le \hat R + \sqrt{\frac{\ln(1/\delta)}{2n}}"),
        f"Used on your winner it claims a risk of at most {round_up(naive)}, {verdict}. "
        "To cover whichever of M coins wins, let each coin's bound fail with probability only δ/M. "
        "The M chances then add up to δ. This is the **union bound**:",
        Formula(r"R \le \hat R + \sqrt{\frac{\ln M + \ln(1/\delta)}{2n}}"),
        f"With M = {coins:,} it gives {round_up(union_bound(best, coins))}. M counts every coin that you "
        "looked at, kept or not. (The calculator calls it “Decoders”.)",
        "The price of choosing is ln M, which grows slowly. But a neural network is a choice among "
        "endlessly many models, so we need something better than counting.",
    ]


def _exercise(rng: Random) -> Exercise:
    n, models, error = pick(rng, 200, 500, 1000), pick(rng, 50, 300, 2000), between(rng, 0.1, 0.3)
    alone = typed_case("held-out", n=n, empirical=error, diameter=1)
    paid, target = alone.with_values(decoders=models), round(error + 0.03, 2)
    check = in_calculator(paid, target=target)
    return Exercise(
        f"A classifier has a training error of {error} on n = {n:,} rows.",
        (
            BoundPart(
                "Bound its risk, if it was named in advance.",
                alone.total,
                "R̂ + √(ln(1/δ)/(2n)).",
                in_calculator(alone),
            ),
            BoundPart(f"Bound it if it was the best of {models:,}.", paid.total, "Replace δ by δ/M.", check),
            Part(
                f"How many rows would bring that second bound to {target}, at the same training error?",
                samples_needed(paid, target).n or math.inf,
                f"n ≥ ln(M/δ)/(2 × {target - error:.2f}²), rounded up.",
                check,
            ),
        ),
    )


LESSON = Lesson(
    "Why training error misleads",
    "If a model does well on its training data, is it a good model?",
    _setting,
    _prediction,
    (_choosing,),
    _answer,
    _exercise,
    seeded=True,
)
