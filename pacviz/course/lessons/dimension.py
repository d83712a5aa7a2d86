"""Lesson 8: two ways to free a bound from the domain's diameter: a manifold, and total variation."""

import math

from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.course import charts
from pacviz.course.blocks import Block, Chart, Formula, Link
from pacviz.course.examples import ShownRun, example, stated
from pacviz.course.exercise import Exercise, Part, Random, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.data.plane import CELLS_A_SIDE
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks

BY_DIAMETER, BY_MANIFOLD, BY_CELLS = "gan-3.1-ii", "gan-3.4-ii", "gan-3.5-ii"
EBGANS = {"lipschitz": "ebgan-ring", "plain": "ebgan-ring-plain"}
_DIMENSIONS = (2, 3, 5, 10, 20, 50, 100, 200, 500, 1000)


def _wave() -> ShownRun:
    return example("wgan-uniform-manifold")


def _own_dimension() -> int:
    return len(_wave().plan.space.columns)


def cases(dimension: int) -> tuple[Case, Case]:
    """Return two bounds for the lesson's example run: one uses the domain's diameter, and one the manifold.

    The run's domain is a cube. Its diameter is rescaled as if the cube had `dimension` dimensions. The
    manifold bound does not depend on `dimension`.
    """
    by_diameter = _wave().case(BY_DIAMETER)
    diameter = by_diameter.values["diameter"] * math.sqrt(dimension / _own_dimension())
    return by_diameter.with_values(diameter=diameter), _wave().case(BY_MANIFOLD)


def _setting() -> list[Block]:
    return [
        "Every theorem since lesson 4 has Δ² in its exponential moment. A cube in D dimensions has a "
        "diameter that grows like √D, and an image has one dimension for each pixel.",
        "But data often lies on a **manifold**: a curve or a surface of few dimensions, bent into the "
        "large space. Suppose that it is made from d* uniform random numbers, by a map with Lipschitz "
        "constant K, and that our generators are such maps too. Then Theorem 3.4 of the GAN paper replaces "
        "the diameter:",
        Formula(r"\frac{\lambda\Delta^2}{4n} \quad\longrightarrow\quad \frac{\lambda K^2 d^*}{4n}"),
        f"Our GAN learned a wavy curve (d* = {_wave().measured['dim']}) in a cube with D = "
        f"{_own_dimension()}.",
    ]


def _prediction() -> Prediction:
    growth = _DIMENSIONS[-1] // _own_dimension()
    return Prediction(
        f"We lay the same curve in a cube with D = {_DIMENSIONS[-1]:,}. What happens to Theorem 3.4's "
        "exponential moment?",
        {
            "It stays the same": "The curve is as long as before, and D is not in the formula.",
            f"It grows {math.sqrt(growth):g} times": "The diameter does, but this theorem does not use it.",
            f"It grows {growth} times": "Theorem 3.1's does, through Δ². This theorem does not use Δ.",
        },
        right=0,
    )


@experiment(
    "Change the dimension. Nothing is retrained: these are the two formulas with our run's other "
    "inputs held fixed, not new certificates.",
    Control("dimension", "Dimension D", numbers(*_DIMENSIONS), 10),
)
def _manifold(state: State) -> list[Block]:
    by_diameter, by_manifold = cases(state["dimension"])
    scale = [math.sqrt(dimension / state["dimension"]) for dimension in _DIMENSIONS]
    totals = [by_diameter.with_values(diameter=by_diameter.values["diameter"] * by).total for by in scale]
    here = [by_diameter.total, by_manifold.total]
    figure = charts.plot(
        [
            line("by diameter (3.1)", _DIMENSIONS, totals, VIOLET),
            line("by manifold (3.4)", _DIMENSIONS, here[1:] * len(totals), GREY, "dash"),
            marks("your D", [state["dimension"]] * 2, here, PINK, "circle"),
        ],
        axis("dimension D", type="log", dtick=1),
        axis("formula's total", rangemode="tozero"),
    )
    inputs = {"bound": BY_DIAMETER, "beside": BY_MANIFOLD, **by_diameter.values, **by_manifold.values}
    return [
        Chart(figure, "The total by diameter grows with the dimension, and the total by manifold is flat."),
        {
            "Diameter Δ": f"{by_diameter.values['diameter']:.3g}",
            "Formula by diameter": round_up(by_diameter.total),
            "Formula by manifold": round_up(by_manifold.total),
        },
        Link("Open both in the calculator", "calculator", inputs),
    ]


@experiment(
    "Another way is to change the distance. **Total variation** adds up how much probability is in "
    "the wrong place, from 0 (none) to 2 (all). An **energy-based GAN** (EBGAN) trains against it, "
    f"with a critic whose scores are bounded. To measure it we cut the plane into {CELLS_A_SIDE} × "
    f"{CELLS_A_SIDE} cells, and sum the differences between each cell's shares of real and of "
    "generated points. Compare two EBGANs on lesson 7's ring: one whose critic has a small "
    "Lipschitz constant, and one whose critic may be as steep as it likes.",
    Control("energy", "Critic", {"lipschitz": "Limited slope", "plain": "Any slope"}, "lipschitz"),
)
def _variation(state: State) -> list[Block]:
    run = example(EBGANS[state["energy"]])
    result = run.bound(BY_CELLS)
    low, high = run.plan.plane.low[0], run.plan.plane.high[0]
    cell_edges = {"tick0": low, "dtick": (high - low) / CELLS_A_SIDE, "showticklabels": False}
    misplaced = f"{result.terms['empirical']:.3f}"
    alt = f"A grid over the ring. The cells' real and generated shares differ by {misplaced} in all."
    return [
        charts.scene(run.scenes["Samples"], alt, 360, **cell_edges),
        stated(result) | {"Sum of differences": misplaced, "Ceiling": f"{result.ceiling:g}"},
        run.link(BY_CELLS, "Partition"),
    ]


def _answer(state: State) -> list[Block]:
    by_diameter, by_manifold = (_wave().bound(bound).total for bound in (BY_DIAMETER, BY_MANIFOLD))
    good, bad = (example(name).bound(BY_CELLS).total for name in EBGANS.values())
    unbounded = example("vae-gaussian-manifold").bound("vae-5.4").total
    return [
        "**Not always: there are two ways around the diameter, and each has a price.**",
        "**A manifold** makes the exponential moment independent of D. With its allowance, our run "
        f"certifies {round_up(by_manifold)} that way, against {round_up(by_diameter)} by diameter. The VAE "
        "paper does likewise, even where there is no diameter: on an endless curve its Theorem 5.4 "
        f"certifies {round_up(unbounded)}. The price is an assumption. K must cover both the generator and "
        "the map that makes the data. We know that map because we made this data; for real data nobody does.",
        "**Total variation** needs no such assumption. Its critics lie between −1 and 1, so Theorem 3.5's "
        "exponential moment is 4λ/n in any dimension. The price is that it is blind to distance: a near "
        "miss counts as much as a far one. A critic that is free to be steep can tell real from fake and "
        f"still not show the generator where to go. Here that gives a bound of {round_up(bad)}, against "
        f"{round_up(good)} with a limited slope.",
        "These two numbers bound the differences between *cells*. Total variation itself also sees "
        "differences within a cell, and may be larger. And a grid is practical only in few dimensions.",
    ]


def _exercise(rng: Random) -> Exercise:
    side, k, dim = pick(rng, 16, 28, 32, 64), pick(rng, 2, 3, 4), pick(rng, 4, 8, 12)
    known = {"n": pick(rng, 20_000, 50_000), "lam": pick(rng, 50, 100, 200), "empirical": 0, "kl": 0}
    cube = typed_case(BY_DIAMETER, diameter=side, **known)
    manifold = typed_case(BY_MANIFOLD, k_star=k, dim=dim, **known)
    cells, moment = typed_case(BY_CELLS, **known), "exponential_moment"
    return Exercise(
        f"Images have {side} × {side} pixels, each between 0 and 1. Take n = {known['n']:,} and λ = "
        f"{known['lam']}.",
        (
            Part(
                "What is Theorem 3.1's exponential moment?",
                cube.terms[moment],
                f"λΔ²/(4n), with Δ = √D = {side}.",
                in_calculator(cube),
            ),
            Part(
                f"And Theorem 3.4's, with K = {k} and d* = {dim}?",
                manifold.terms[moment],
                "λK²d*/(4n).",
                in_calculator(manifold),
            ),
            Part(
                "And Theorem 3.5's? Does the smallest of the three make the best bound?",
                cells.terms[moment],
                "4λ/n. Not by itself: this one bounds another distance, whose ceiling is 2.",
                in_calculator(cells),
            ),
        ),
    )


LESSON = Lesson(
    "Dimension and total variation",
    "Must a bound grow with the dimension of the data?",
    _setting,
    _prediction,
    (_manifold, _variation),
    _answer,
    _exercise,
)
