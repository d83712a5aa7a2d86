"""Lesson 13: the papers' form of the bound beside Catoni's and the inverted kl, on lesson 1's coins."""

import math
from collections.abc import Sequence

import numpy as np

from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.course import charts, classic
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.classic import DELTA
from pacviz.course.exercise import BoundPart, Exercise, Random, in_calculator, pick
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.util.text import Json
from pacviz.views.elements import PINK, VIOLET, axis, line, marks

COINS = 1000
KL = math.log(COINS)
LENGTHS = (100, 1000, 10_000, 100_000, 1_000_000)
SHORT, LONG = 1000, 100_000  # The two quizzes of the prediction. The second experiment has the short one.
_ERRORS = np.arange(SHORT // 2 + 1) / SHORT  # Each training error that the short quiz can give, up to a half.
_PAPERS, _INVERTED, _CATONI = "papers' form", "inverted kl", "Catoni"
_STYLES = {_PAPERS: (VIOLET, "solid"), _INVERTED: ("ink", "dot"), _CATONI: (PINK, "dash")}


def papers_form(error: float, n: int, kl: float = KL) -> Case:
    """Return the linear bound at its best λ. The KL is known beforehand, so that λ is too."""
    return classic.linear(error, kl, n, classic.best_lam(kl, n, DELTA), DELTA)


def bounds(error: float, n: int, lam_over_n: float = 1) -> dict[str, float]:
    """Return the three bounds on the winner's true risk, by name."""
    return {
        _PAPERS: papers_form(error, n).total,
        _INVERTED: classic.inverted_kl(error, KL, n, DELTA),
        _CATONI: classic.catoni(error, KL, n, lam_over_n * n, DELTA),
    }


def fall(name: str, error: float) -> float:
    """Return by what factor a bound's margin falls from the short quiz to the long one."""
    return (bounds(error, SHORT)[name] - error) / (bounds(error, LONG)[name] - error)


def where_catoni_wins(lam_over_n: float) -> tuple[float, float]:
    """Return the least and the greatest training error at which Catoni's bound is below the inverted kl."""
    wins = [
        error
        for error in _ERRORS
        if classic.catoni(error, KL, SHORT, lam_over_n * SHORT, DELTA)
        < classic.inverted_kl(error, KL, SHORT, DELTA)
    ]
    return wins[0], wins[-1]


def _margins(x: Sequence[float], errors: Sequence[float], found: list[dict[str, float]]) -> list[Json]:
    """Return a line for each bound, of its margin over the training error."""
    return [
        line(name, x, [each[name] - error for each, error in zip(found, errors, strict=True)], *style)
        for name, style in _STYLES.items()
    ]


def _setting() -> list[Block]:
    return [
        f"Back to lesson 1's quiz, with M = {COINS:,} coins. But now some are weighted towards the right "
        "answers, so the winner may really be good. The prior is even and the posterior picks the winner, so "
        "the KL is ln M.",
        "The papers' bounds all have lesson 2's linear form. For a fixed KL and the best λ its **margin**, "
        "what it adds to the training error, falls like 1/√n: one more decimal takes 100 times the rows.",
        Formula(r"R \le \hat R + \sqrt{\frac{\mathrm{KL} + \ln(1/\delta)}{2n}}"),
        "Lesson 2's **inverted kl** is the largest R that keeps the KL between two coins within "
        "B = (KL + ln(2√n/δ))/n:",
        Formula(r"\hat R\ln\frac{\hat R}{R} + (1-\hat R)\ln\frac{1-\hat R}{1-R} \le B"),
        "**Catoni's bound** has no ln(2√n). It has a λ instead, which must be fixed before the quiz:",
        Formula(
            r"R \le \frac{1-\exp\left(-\frac{\lambda\hat R+\mathrm{KL}+\ln(1/\delta)}{n}\right)}"
            r"{1-\exp(-\lambda/n)}"
        ),
    ]


def _prediction() -> Prediction:
    short, long = (round_up(bounds(0, n)[_INVERTED]) for n in (SHORT, LONG))
    found = f"It goes from {short} to {long}, which is {fall(_INVERTED, 0):.0f} times smaller."
    return Prediction(
        f"The winner makes no mistake in {SHORT:,} questions, and none in a quiz of {LONG:,} either. The "
        f"papers' form gets {fall(_PAPERS, 0):.0f} times smaller. What about the inverted kl?",
        {
            "It hardly moves: there were no mistakes to lose": f"The margin still shrinks. {found}",
            f"Also about {fall(_PAPERS, 0):.0f} times: no average settles faster": "An average of rare "
            f"mistakes does. {found}",
            f"Nearly {LONG // SHORT} times": f"{found} Only its ln(2√n) holds it back.",
        },
        right=2,
    )


@experiment(
    "Both axes are logarithmic, so 1/n is a line twice as steep as 1/√n. Give the winner some mistakes, and "
    "see where the steep part ends. Catoni's λ is n here.",
    Control("error", "The winner's training error", numbers(0, 0.01, 0.03, 0.1, 0.3), 0),
    Control("questions", "n, the number of questions", numbers(*LENGTHS), SHORT),
)
def _against_n(state: State) -> list[Block]:
    error, n = state["error"], state["questions"]
    lengths, found = np.geomspace(LENGTHS[0], LENGTHS[-1], 17).round().astype(int).tolist(), bounds(error, n)
    traces = _margins(lengths, [error] * len(lengths), [bounds(error, each) for each in lengths])
    here = marks("your n", [n] * len(found), np.subtract([*found.values()], error), "ink", "circle-open")
    figure = charts.plot(
        [*traces, here | {"showlegend": False}],
        axis("n", **charts.LOG),
        axis("margin", range=[-5.1, 0], **charts.LOG),
    )
    falls = ", ".join(f"{name} {fall(name, error):.3g}" for name in found)
    alt = f"From n = {SHORT:,} to {LONG:,}, each margin falls by this factor: {falls}."
    return [
        Chart(figure, alt, 300),
        {name[0].upper() + name[1:]: round_up(total) for name, total in found.items()},
        in_calculator(papers_form(error, n), "Open the papers' form in the calculator"),
    ]


@experiment(
    f"Now n = {SHORT:,}, and the quiz has not begun. Catoni's λ is a bet on the training error. Which λ "
    "would you fix if you expected a nearly perfect winner, and what does it cost if you are wrong?",
    Control("bet", "Catoni's λ", {0.25: "n/4", 0.5: "n/2", 1: "n", 2: "2n", 4: "4n"}, 0.5),
)
def _betting(state: State) -> list[Block]:
    bet, errors = state["bet"], (np.linspace(0, 1, 26) ** 2 / 2).tolist()
    figure = charts.plot(
        _margins(errors, errors, [bounds(error, SHORT, bet) for error in errors]),
        axis("the winner's training error"),
        axis("margin", range=[0, 0.15]),
    )
    least, greatest = where_catoni_wins(bet)
    wins = f"Here Catoni is below the inverted kl for training errors from {least:g} to {greatest:g}."
    return [
        Chart(figure, wins, 260),
        {f"Catoni at R̂ = {error}": round_up(bounds(error, SHORT, bet)[_CATONI]) for error in (0, 0.3)},
        wins,
    ]


def _answer(state: State) -> list[Block]:
    mistakes = 2 * (KL + math.log(2 * math.sqrt(SHORT) / DELTA))
    fair = bounds(0.5, SHORT)
    return [
        "**When the model makes almost no mistakes.** The papers' form allows for the noisiest coin there "
        "is, the fair one. But a coin that is seldom wrong varies little from quiz to quiz, and the other "
        "two forms use that. The inverted kl is never more than this:",
        Formula(r"R \le \hat R + \sqrt{2\hat R B} + 2B"),
        "The last term falls nearly like 1/n, and the middle one like 1/√n. The fast term is the larger "
        f"while R̂ < 2B, which at n = {SHORT:,} means at most {math.floor(mistakes)} mistakes. So a fixed "
        "training error above 0 always ends on the slow rate. With many mistakes, ln(2√n) even makes "
        f"the inverted kl the looser bound: at R̂ = 0.5 the papers' form gives {round_up(fair[_PAPERS])}, and "
        f"the inverted kl {round_up(fair[_INVERTED])}.",
        "**Catoni's bound is tightest if you bet well.** With no mistakes and λ in proportion to n, it falls "
        "like 1/n. But with mistakes that same λ leaves a margin that no n removes. His theorem does not let "
        "you pick λ after the quiz, unless the values that you try share δ. The inverted kl is exactly "
        "Catoni's bound at the best λ for each R̂, with ln(2√n) added to the KL as the price of that choice.",
        "Both forms need a mean of independent losses between 0 and 1. A GAN's W₁ comes from matching whole "
        "samples, and is no such mean, so they do not carry over to Theorem 3.1.",
        "The ln(2√n) is from Maurer's *A Note on the PAC Bayesian Theorem* (2004), and the other bound from "
        "Catoni's *PAC-Bayesian Supervised Classification* (2007). To read on, start with Alquier's "
        "*User-friendly introduction to PAC-Bayes bounds* (arXiv:2110.11216).",
    ]


def _exercise(rng: Random) -> Exercise:
    models, n, error = pick(rng, 50, 300, 2000), pick(rng, 500, 2000, 5000), pick(rng, 0.1, 0.15, 0.2)
    kl, lam = math.log(models), pick(rng, 2, 3) * n
    linear = papers_form(0, n, kl)
    return Exercise(
        f"The best of {models:,} classifiers, under an even prior, makes no mistake on n = {n:,} rows.",
        (
            BoundPart(
                "What is the linear bound at its best λ?",
                linear.total,
                "√((KL + ln(1/δ))/(2n)), with KL = ln M.",
                in_calculator(linear),
            ),
            BoundPart(
                "What is the inverted kl? With no mistakes it has a closed form.",
                classic.inverted_kl(0, kl, n, DELTA),
                "−ln(1 − R) = B gives R = 1 − exp(−B), with B = (KL + ln(2√n/δ))/n.",
            ),
            BoundPart(
                f"What is Catoni's bound, if λ = {lam:,} was fixed beforehand?",
                classic.catoni(0, kl, n, lam, DELTA),
                "(1 − exp(−(λR̂ + KL + ln(1/δ))/n))/(1 − exp(−λ/n)).",
            ),
            BoundPart(
                f"What would it have been at a training error of {error}? Was that λ a good bet then?",
                classic.catoni(error, kl, n, lam, DELTA),
                f"No: the linear bound would give {round_up(papers_form(error, n, kl).total)}.",
            ),
        ),
    )


LESSON = Lesson(
    "Fast rates",
    "When does a bound shrink like 1/n, and not like 1/√n?",
    _setting,
    _prediction,
    (_against_n, _betting),
    _answer,
    _exercise,
)
