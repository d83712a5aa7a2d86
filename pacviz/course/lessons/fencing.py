"""Lesson 10: a witness bounds W₁ from below, and two intervals that do not meet rank their models."""

import math
from functools import cache

import numpy as np

from pacviz.bounds.result import percent_down, round_down, round_up
from pacviz.course import charts
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.classic import DELTA
from pacviz.course.exercise import (
    BoundPart,
    Exercise,
    LowerBoundPart,
    Part,
    Random,
    between,
    in_calculator,
    pick,
    typed_case,
)
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.gan import BOUND, SIGMA0, USUAL, gan_with
from pacviz.distances.distance import Interval
from pacviz.distances.wasserstein import W1
from pacviz.util.arrays import Floats
from pacviz.util.tables import Table
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks

REAL, FAKE = np.array([1.0, 2, 7, 8, 9]), np.array([3.0, 4, 5, 6, 8])
_ASKED = 0.01
_RIVALS = {sigma0: text for sigma0, text in SIGMA0.stops.items() if sigma0 != USUAL}


def witness_gap(real: Floats, fake: Floats, corner: float) -> float:
    """Return mean f(real) − mean f(fake) for the witness function f(x) = |x − corner|."""
    return float(np.abs(real - corner).mean() - np.abs(fake - corner).mean())


@cache
def fence(sigma0: float, among: int = len(SIGMA0.stops)) -> Interval:
    """Return the interval on W₁ between the data and the GAN with this σ₀.

    The interval uses δ/`among`, so that `among` such intervals all hold at once.
    """
    found = W1.interval(gan_with(sigma0).evidence, DELTA / among)
    assert found is not None
    return found


def _ends(found: Interval) -> str:
    return f"{round_down(found.lower.total)} to {round_up(found.upper.total)}"


def verdict(sigma0: float) -> str:
    """Say whether the GAN with this σ₀ is provably nearer to the data than the default GAN, or further."""
    usual, rival = fence(USUAL), fence(sigma0)
    if usual.upper.total < rival.lower.total:
        return "further from the data"
    return "nearer to the data" if rival.upper.total < usual.lower.total else "cannot be told apart"


def _setting() -> list[Block]:
    return [
        "Every bound so far has said “at most”. A small one shows that a model is good. A large one shows "
        "nothing: the model may be bad, or the proof may be loose, as in lesson 9. To show that a model is "
        "bad we need an “at least”.",
        "Take any function *f* whose slope is at most 1, and call it a **witness**. Moving a point some "
        "distance changes *f* by no more than that distance. So if the mean of *f* is higher on the data "
        "than on the generated points, moving one pile onto the other must cost at least that gap:",
        Formula(r"\mathrm{E}_{P^*} f - \mathrm{E}_{P^g} f \;\le\; W_1(P^*,P^g)"),
        "Any witness gives a floor under W₁, just as any matching (lesson 6) gives a roof over it. We have "
        "only samples, so each end moves outwards by a margin, and δ is split between the two.",
    ]


def _prediction() -> Prediction:
    usual, rival = fence(USUAL), fence(_ASKED)
    found = f"Here their intervals are {_ends(usual)} and {_ends(rival)}."
    return Prediction(
        f"Of lesson 7's GANs, the one with σ₀ = {USUAL} has W₁ at most "
        f"{round_up(usual.upper.total)}, and the "
        f"one with σ₀ = {_ASKED} at most {round_up(rival.upper.total)}. Does that show that the first is "
        "nearer to the data?",
        {
            "Yes: its bound is smaller": f"Both could be 0, for all that “at most” says. {found}",
            "No: that needs a lower bound on the second, above the first's upper bound": found,
            "No: samples can never show such a thing": "They can, with probability 1 − δ, once two "
            f"intervals do not meet. {found}",
        },
        right=1,
    )


@experiment(
    "First with five points on each side, on a line, and no margins. The witness is the distance to its "
    "corner. Move the corner until the floor meets the roof.",
    Control("corner", "The witness's corner", numbers(*range(11)), 8),
)
def _witness(state: State) -> list[Block]:
    corner, cost = state["corner"], float(np.abs(REAL - FAKE).mean())
    gap, bends = witness_gap(REAL, FAKE, corner), np.array([0, corner, 10])
    traces = [line("witness f", bends, np.abs(bends - corner), GREY)]
    for name, points, colour, symbol in (("data", REAL, "ink", "circle"), ("generated", FAKE, PINK, "x")):
        heights = np.abs(points - corner)
        mean = line(f"mean on {name}", [0, 10], [heights.mean()] * 2, colour, "dash", width=1.5)
        traces += [marks(name, points, heights, colour, symbol, 11), mean | {"showlegend": False}]
    figure = charts.plot(traces, axis("x", range=[-0.3, 10.3], dtick=1), axis("f(x)", range=[-0.5, 10]))
    closed = math.isclose(gap, cost)
    return [
        Chart(figure, f"The witness is higher on the data than on the generated points by {gap:.1f}.", 260),
        {
            "Floor: the gap between the dashed means": f"{gap:.1f}",
            "Roof: the matching's cost U": f"{cost:.1f}",
        },
        f"**They meet, so W₁ is exactly {cost:.1f}.** No witness or matching could do better."
        if closed
        else f"So W₁ lies between {max(gap, 0):.1f} and {cost:.1f}.",
    ]


def _fences(rival: float) -> Chart:
    usual, traces = fence(USUAL), []
    for sigma0, text in SIGMA0.stops.items():
        ends = [fence(sigma0).lower.total, fence(sigma0).upper.total]
        colour = {USUAL: VIOLET, rival: PINK}.get(sigma0, GREY)
        posts = {"symbol": "line-ns", "size": 14, "line": {"width": 3, "color": colour}}
        style = {"mode": "lines+markers", "marker": posts, "y": [text, text]}
        traces.append(line(text, ends, [], colour, width=2 if colour == GREY else 6) | style)
    band = {"type": "rect", "x0": usual.lower.total, "x1": usual.upper.total, "y0": 0, "y1": 1}
    band |= {"yref": "paper", "layer": "below", "fillcolor": charts.HIGHLIGHT, "line": {"width": 0}}
    figure = charts.plot(
        traces,
        axis("W₁ lies in here", rangemode="tozero"),
        axis("σ₀", type="category", autorange="reversed"),
        showlegend=False,
        shapes=[band],
    )
    listed = "; ".join(f"σ₀ = {text}: {_ends(fence(sigma0))}" for sigma0, text in SIGMA0.stops.items())
    return Chart(figure, f"An interval for each GAN. {listed}.", 250)


@experiment(
    f"Now the GANs of lesson 7, with the margins. There are {len(SIGMA0.stops)}, and they "
    "share δ equally, so "
    f"with probability {percent_down(1 - DELTA)} all these intervals hold at once. Which rivals do they show "
    f"to be worse than σ₀ = {USUAL}?",
    Control("rival", "The rival's σ₀", _RIVALS, _ASKED),
)
def _ranking(state: State) -> list[Block]:
    rival = state["rival"]
    status = fence(rival).status
    return [
        _fences(rival),
        {f"σ₀ = {USUAL} ({status})": _ends(fence(USUAL)), f"The rival ({status})": _ends(fence(rival))},
        "The intervals overlap, so **the two cannot be told apart**."
        if verdict(rival) == "cannot be told apart"
        else f"The intervals do not meet, so **the rival is {verdict(rival)}**.",
        f"Alone, with all of δ, the rival's interval is a little narrower: {_ends(fence(rival, 1))}.",
        gan_with(rival).link(BOUND, "Samples"),
    ]


def _answer(state: State) -> list[Block]:
    usual = fence(USUAL)
    floor, roof = (end.terms["empirical"] for end in (usual.lower, usual.upper))
    rows = [[text, _ends(fence(sigma0)), verdict(sigma0)] for sigma0, text in _RIVALS.items()]
    return [
        "**Fence each one in from both sides.** If one model's upper end is below the other's lower end, it "
        f"is nearer to the data, except with probability δ. Against σ₀ = {USUAL}, at {_ends(usual)}:",
        Table(["σ₀", "Interval", "Verdict"], rows),
        "An overlap does not say that two models are equal, only that these samples cannot rank them. The "
        f"usual GAN's witness finds a gap of {floor:.3f} and its matching costs {roof:.3f}. The rest of its "
        "interval is margin, which more rows would shrink.",
        "**What keeps it honest** is lesson 3's rule. The witness is chosen on the fit rows, and only then "
        "scored on the certificate rows: one chosen on those would find gaps that are mere luck. These GANs "
        "did train on the certificate rows, so each margin also holds the price for that, as in lesson 7. "
        "Their settings are fixed beforehand, and they share δ by lesson 1's union bound. A poor witness or "
        "a poor matching only widens the interval, and never makes it false.",
        "The verdict is about these generators, in this distance. Another seed might rank their settings "
        "otherwise.",
    ]


def _exercise(rng: Random) -> Exercise:
    corner, lam, moment = pick(rng, 9, 10, 11), pick(rng, 100, 150, 200), pick(rng, 0.02, 0.03)
    real = np.concatenate([rng.choice(5, 2, replace=False), 16 + rng.choice(5, 2, replace=False)])
    fake = 5 + rng.choice(11, 4, replace=False)
    cost, gap, share = between(rng, 0.08, 0.15), between(rng, 0.2, 0.3), DELTA / 4
    known = {"n": 30_000, "diameter": 6.4, "lam": lam, "moment": moment, "kl": 0, "delta": share}
    upper = typed_case("w1-upper", empirical=cost, **known)
    lower = gap - (upper.total - cost)
    ranked = "Yes: it is above" if lower > upper.total else "No: it is not above"
    return Exercise(
        f"Two generators are fixed in advance, and scored on n = {known['n']:,} rows with Δ = "
        f"{known['diameter']}. Each end of each interval has the margin M(λ) + ln(1/δ′)/λ, with λ = {lam}, "
        f"M(λ) = {moment}, and δ′ its equal share of δ.",
        (
            BoundPart(
                f"The first generator's matching costs U = {cost}. What is its upper end?",
                upper.total,
                f"U plus the margin. There are four ends, so δ′ = {share}.",
                in_calculator(upper),
            ),
            LowerBoundPart(
                f"The second's witness has a gap of {gap}. What is its lower end? Does that rank the two?",
                lower,
                f"The gap minus the margin. {ranked} the first's upper end.",
            ),
            Part(
                f"On a line, some data is {', '.join(map(str, real))}, and the generated points are "
                f"{', '.join(map(str, fake))}. Which floor under their W₁ does f(x) = |x − {corner}| give?",
                witness_gap(real.astype(np.float64), fake.astype(np.float64), corner),
                "The mean of f on the data, minus its mean on the generated points.",
            ),
        ),
    )


LESSON = Lesson(
    "Fencing the truth from both sides",
    "How can we know that one model is better than another?",
    _setting,
    _prediction,
    (_witness, _ranking),
    _answer,
    _exercise,
)
