"""Lesson 3: how often a bound fails.

Lesson 1 picks the best of many coins, which are classifiers that guess at random. This lesson repeats that
experiment on a thousand fresh datasets, with valid bounds and with bounds that break the theorem's rules.
"""

import math
from functools import lru_cache

import numpy as np

from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.course import charts, classic
from pacviz.course.blocks import Block, Chart, Link
from pacviz.course.classic import DELTA
from pacviz.course.exercise import ChancePart, Exercise, Part, Random, in_calculator, pick
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.coins import RISK, N, winner_exceeds
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.util.tables import Table
from pacviz.views.elements import PINK, VIOLET, axis

REDRAWS = 1000
_COUNTS = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_ASKED = 100
METHODS = {
    "fixed": "Honest: a coin named in advance",
    "paid": "Honest: the winner, paid for",
    "model": "Cheat: the winner, not paid for",
    "prior": "Cheat: a prior chosen on the same quiz",
}
_HOW = {
    "fixed": "Prior and posterior both sit on the first coin",
    "paid": "The prior weighs all coins equally, and the posterior sits on the winner",
    "model": "We pretend that the winner had been named in advance",
    "prior": "After the quiz we move half of the prior onto the winner, then put the posterior there",
}


@lru_cache(64)
def _winner_errors(seed: int) -> dict[int, Floats]:
    """Return, for each number of coins, the best coin's training error in each redraw of the data."""
    mistakes = random_stream(seed, Stream.DATA, 1).binomial(N, RISK, (_COUNTS[-1], REDRAWS))
    return {coins: mistakes[:coins].min(axis=0) / N for coins in _COUNTS}


def _rivals(state: State) -> int:
    return 1 if state["method"] == "fixed" else int(state["coins"])


def _bound_at(error: float, state: State) -> Case:
    """Return the linear PAC-Bayes bound at this training error, by the method that the student chose.

    The posterior puts all its weight on the best coin. So the KL is −ln(w), where w is the prior weight that
    the chosen method gives to that coin.
    """
    even = 1 / state["coins"]
    weight = {"fixed": 1, "paid": even, "model": 1, "prior": (1 + even) / 2}[state["method"]]
    kl = math.log(1 / weight)
    return classic.linear(error, kl, N, classic.best_lam(kl, N, state["delta"]), state["delta"])


def claims(state: State) -> Floats:
    """Return the value of the bound in each redraw of the data."""
    return _winner_errors(state["seed"])[_rivals(state)] + _bound_at(0, state).total


def failures(state: State) -> int:
    return int((claims(state) < RISK).sum())


def failure_probability(state: State) -> float:
    """Return the exact probability that the bound fails, from the binomial distribution."""
    too_few = np.flatnonzero(np.arange(N + 1) / N + _bound_at(0, state).total < RISK)
    return float(1 - winner_exceeds(_rivals(state))[too_few[-1]]) if len(too_few) else 0.0


def _setting() -> list[Block]:
    return [
        "A bound is computed from a random sample, so it is random too, while a coin's true risk is not. "
        "A bound **fails** when it comes out below the true risk.",
        "In real life we get one sample and never learn whether its bound failed. With the coins of lesson "
        f"1 we know the true risk, {RISK}, so we can hold {REDRAWS:,} new quizzes of n = {N} questions and "
        "count. In each we compute the linear bound of lesson 2.",
    ]


def _prediction() -> Prediction:
    chance = failure_probability({"method": "model", "coins": _ASKED, "delta": DELTA})
    return Prediction(
        f"We pick the best of {_ASKED} coins, and bound its risk with δ = {DELTA} as if it had been the only "
        "one. How often does that bound fail?",
        {
            f"At most {DELTA:.0%} of the time": "That promise is for a coin named before the quiz.",
            f"About {2 * DELTA:.0%} of the time": f"It is worse: any of {_ASKED} coins may be lucky.",
            f"About {chance:.0%} of the time": "It fails as soon as any one of the coins is lucky enough.",
        },
        right=2,
    )


@experiment(
    "Try the honest methods with few coins and with many. Then cheat.",
    Control("method", "Method", METHODS, "paid"),
    Control("coins", "Number of coins", numbers(*_COUNTS), _ASKED),
    Control("delta", "δ", numbers(0.01, 0.02, 0.05, 0.1, 0.2, 0.5), DELTA),
)
def _cheating(state: State) -> list[Block]:
    values, counts = np.unique(claims(state), return_counts=True)
    failed, count = values < RISK, failures(state)
    first = _bound_at(float(_winner_errors(state["seed"])[_rivals(state)][0]), state)
    figure = charts.plot(
        [
            charts.bars("fails", values[failed], counts[failed], 0.8 / N, PINK, hatched=True),
            charts.bars("holds", values[~failed], counts[~failed], 0.8 / N, VIOLET),
        ],
        axis("the bound", range=[0.3, 0.85]),
        axis("quizzes", range=[0, 1.2 * int(counts.max())]),
        barmode="overlay",
        **charts.vertical_line(RISK, "true risk"),
    )
    return [
        f"{_HOW[state['method']]}, so the KL is {first.values['kl']:.2f}.",
        Chart(figure, f"Of {REDRAWS:,} bounds, {count} lie below the true risk of {RISK}."),
        {
            f"Failures in {REDRAWS:,} quizzes": str(count),
            "δ allows, on average": f"{state['delta'] * REDRAWS:g}",
            "The first quiz's bound": round_up(first.total),
        },
        in_calculator(first, "Open the first quiz in the calculator"),
    ]


def _answer(state: State) -> list[Block]:
    each = {label: {**state, "method": method} for method, label in METHODS.items()}
    rows = [[label, str(failures(one)), f"{failure_probability(one):.2%}"] for label, one in each.items()]
    return [
        "**It is a promise about the method: over many samples, at most a share δ give a bound that fails.** "
        "It does not say whether your one sample is among them.",
        Table(["Method", "Failures", "Exact chance"], rows),
        f"The honest methods stay well within δ = {state['delta']:.0%}, since the inequalities behind them "
        "are cautious. The cheats use the same formula, and their numbers look better. But the proof needs "
        "a prior that does not depend on the sample, and with enough coins they fail far more often than δ.",
        "So no formula can tell you that a number is a guarantee: that depends on what was fixed before the "
        "data was seen. The same goes for δ and λ.",
        "You *may* learn a model or a prior, from other data. So pacviz splits its rows of data in three: "
        "**fit** rows to learn from, **certificate** rows for the bound, and **test** rows to see how "
        "close the bound came. **Certified** means that it kept them apart, and paid for the λ slider "
        "and the Stop button. Each certificate holds alone: that you did not train several runs and keep "
        "the best is taken on trust.",
    ]


def _exercise(rng: Random) -> Exercise:
    view = {"coins": pick(rng, 50, 100, 200, 500), "seed": int(rng.integers(10_000))}
    honest, cheat = (LESSON.state(method=method, **view) for method in ("paid", "model"))
    alone = round(failure_probability({**honest, "method": "fixed"}), 9)
    check = Link("lesson 3", "learn", {"lesson": 3, **view, "hide": "guess"})
    return Exercise(
        f"Open lesson 3 with {view['coins']} coins and the seed {view['seed']}.",
        (
            Part(
                "How many bounds fail when the winner is paid for?",
                failures(honest),
                "The lesson counts them.",
                check,
            ),
            Part("How many when it is not?", failures(cheat), "Choose the first cheat.", check),
            ChancePart(
                f"One coin's bound fails with probability {alone}. What is the cheat's exact probability?",
                failure_probability(cheat),
                f"It fails if any coin's bound does: 1 − (1 − {alone}) to the power {view['coins']}.",
                check,
            ),
        ),
        link=Link("Open lesson 3", "learn", {"lesson": 3, **view, "hide": "answer"}),
    )


LESSON = Lesson(
    "With probability 1 − δ",
    "What does “with probability 1 − δ” promise, and what breaks the promise?",
    _setting,
    _prediction,
    (_cheating,),
    _answer,
    _exercise,
    seeded=True,
)
