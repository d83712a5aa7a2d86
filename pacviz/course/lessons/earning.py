"""Lesson 11: a mixture that trains by its bound, is caught when it memorises, and chooses its own size."""

import math
from functools import cache

import numpy as np

from pacviz.bounds.result import Result, round_up, standing
from pacviz.course import charts
from pacviz.course.blocks import Block, Chart, Link
from pacviz.course.classic import DELTA
from pacviz.course.examples import ShownRun, example, stated
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.gan import BOUND, ONE_DRAW_BOUND
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Synthetic
from pacviz.util.arrays import Floats
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks
from pacviz.views.panel.clouds import CLOUDS, PRICES, PRIOR

LAMS, SIZES = (10, 300, 1000, 10_000), (2, 4, 8, 16, 32)
SWEEP = "example-components"
_SCENE = "Posterior"


def memoriser(lam: float) -> ShownRun:
    """Return the mixture on `circle` that has a centre for each of its rows, and trained with this λ."""
    return example(f"wgan-circle-mixture-lam-{lam:g}")


def of_size(components: int, as_best: bool = True) -> ShownRun:
    """Return the sweep's mixture on `ring` with this K. With `as_best`, it shares δ with the others."""
    return example(f"wgan-ring-mixture-n4000-k{components}", as_best)


def at_its_best(run: ShownRun) -> Result:
    """Return the run's smallest bound over its grid of λ. The allowance pays for that choice."""
    grid = run.plan.lam_grid
    return run.bound(BOUND, grid[run.curve(BOUND, grid).total.argmin()])


@cache
def memorised_rows() -> Floats:
    """Return the memorising runs' certificate rows. Runs do not store them, so they are drawn again."""
    run, circle = memoriser(LAMS[0]), DATASETS["circle"]
    assert isinstance(circle, Synthetic)
    return circle.splits(run.plan.n, run.run.settings.seed).certificate


def _clouds(run: ShownRun, alt: str, rows: Floats | None = None) -> Chart:
    """Draw a mixture's posterior. `rows` are marked, and the rest of the data is then drawn faintly."""
    scene = run.scenes[_SCENE]
    traces = {trace["name"]: trace for trace in scene["data"]}
    shown = [traces[PRIOR], traces[CLOUDS]]
    if rows is None:
        shown += [traces["data"], traces["generated"], traces[PRICES]]
    else:
        faint = {"name": "new data", "marker": {"color": GREY, "size": 3, "opacity": 0.5}, "zorder": 0}
        x, y = run.placed(rows).T
        seen = marks(f"the {len(rows)} rows", x, y, "ink", "circle-open", 9)
        shown += [traces["data"] | faint, traces["generated"], seen]
    return charts.scene(scene | {"data": shown}, alt, 400)


def _setting() -> list[Block]:
    return [
        "In lesson 7 the prior did all the learning, on rows of its own, and the KL was almost zero. Now no "
        "row is set aside. To afford that, we take a generator with few parameters: a **mixture**, which "
        "picks one of K centres at random and adds a little noise.",
        "The prior sees no row, and knows only that each centre lies somewhere around the middle. The "
        "posterior gives each centre a **cloud** of places where it may be. A smaller cloud fits the rows "
        "better, and costs more KL. Training minimises U + KL/λ, the part of Theorem 3.1 that it can change. "
        "Then we draw one generator, and certify it on the very rows that trained it:",
        ONE_DRAW_BOUND,
    ]


def _prediction() -> Prediction:
    run = memoriser(LAMS[-1])
    bound, cost, n = at_its_best(run), run.measured["transport"], run.plan.n
    found = (
        f"The KL is {run.measured['kl']:.0f} nats, and even at its best λ the bound is "
        f"{round_up(bound.total)}, above the ceiling of {bound.ceiling:g}."
    )
    return Prediction(
        f"We give a mixture {n} centres for {n} rows, and train with λ = {LAMS[-1]:,}, so that the KL is "
        f"almost free. Each centre sits down on a row, and U falls to {cost:.3f}. What does the bound say?",
        {
            "That the model is nearly perfect, which is true": "On new rows the matching costs "
            f"{bound.true_risk:.3f}. {found}",
            "That the model is nearly perfect, which is false": f"U alone would say that. {found}",
            "Nothing: the KL makes it vacuous": found,
        },
        right=2,
    )


@experiment(
    "The data is a circle, of which the model sees only the ringed rows. Raise λ, and watch the clouds "
    "shrink onto them. How far do the test rows follow U down, and what does the KL do?",
    Control("trained", "λ in training", numbers(*LAMS), LAMS[0]),
)
def _memorising(state: State) -> list[Block]:
    run = memoriser(state["trained"])
    bound, width = at_its_best(run), run.arrays["centre_deviations"].astype(np.float64).mean()
    alt = f"The centres' clouds over the rows of a circle. Their standard deviation is about {width:.2g}."
    return [
        _clouds(run, alt, memorised_rows()),
        {
            "U on its own rows": f"{bound.terms['empirical']:.3f}",
            "U on test rows": f"{bound.true_risk:.3f}",
            "KL in nats": f"{run.measured['kl']:.1f}",
        }
        | stated(bound),
        f"The bound has its own best λ here, {bound.lam:g}. Its allowance pays for that choice.",
        run.link(BOUND, _SCENE, bound.lam),
    ]


@experiment(
    "Now the ring, with many more rows and no test rows to peek at. Choose K by the bound alone. The number "
    f"at a cloud is the KL that is paid there. You choose among {len(SIZES)} runs, so they share δ, like "
    "lesson 1's coins.",
    Control("components", "K, the number of centres", numbers(*SIZES), SIZES[0]),
)
def _choosing(state: State) -> list[Block]:
    size = state["components"]
    shared, alone = of_size(size).bound(BOUND), of_size(size, as_best=False)
    return [
        _clouds(alone, f"The clouds of {size} centres over a ring of eight clusters."),
        charts.terms(shared, [of_size(other).bound(BOUND) for other in SIZES]),
        {
            f"Bound at δ/{len(SIZES)} ({standing(shared)})": round_up(shared.total),
            "Had K been fixed beforehand": round_up(alone.bound(BOUND).total),
            "KL in nats": f"{alone.measured['kl']:.1f}",
        },
        alone.link(BOUND, _SCENE),
    ]


def best_size() -> int:
    """Return the K with the smallest bound."""
    return min(SIZES, key=lambda size: of_size(size).bound(BOUND).total)


@cache
def _against_size() -> Chart:
    bounds, labels = [of_size(size).bound(BOUND) for size in SIZES], [str(size) for size in SIZES]
    traces = [
        line("certified bound", labels, [one.total for one in bounds], VIOLET),
        line("U on test rows", labels, np.array([one.true_risk for one in bounds]), GREY, "dash"),
    ]
    best = marks("chosen", [str(best_size())], min(one.total for one in bounds), PINK, "star", 15)
    figure = charts.plot(
        [*(trace | {"mode": "lines+markers"} for trace in traces), best],
        axis("K", type="category"),
        axis("distance", rangemode="tozero"),
    )
    return Chart(figure, f"The bound and the cost on test rows, against K. Both are lowest at {best_size()}.")


def _answer(state: State) -> list[Block]:
    cheat, modest = (at_its_best(memoriser(lam)) for lam in (LAMS[-1], LAMS[0]))
    chosen, small, largest = (of_size(size).bound(BOUND) for size in (best_size(), SIZES[1], SIZES[-1]))
    return [
        "**Yes, if it pays in KL for all that it took from them.** The memorising mixture claims "
        f"U = {cheat.terms['empirical']:.3f}, where test rows give {cheat.true_risk:.3f}. To pin a centre to "
        "a row it had to shrink that centre's cloud, and the KL counted every nat. The bound does not say "
        "that this model is bad, only that these rows cannot vouch for it. On test rows it even beats "
        f"the mixture that learned nothing, but that one has the smaller bound, {round_up(modest.total)}.",
        f"**The bound can also choose.** It picks K = {best_size()}, one centre for each cluster. Fewer "
        "centres leave U large, and more pay KL for nothing. Here are the test rows that you could not see. "
        "They stand in for the truth, and run high, since two samples differ even if the model is perfect:",
        _against_size(),
        f"They agree on K, but the bound is loose: it is {round_up(chosen.total)}, where the test rows "
        f"give {chosen.true_risk:.3f}. The bound also prefers K = {SIZES[1]} to K = {SIZES[-1]}, although "
        f"their test rows give {small.true_risk:.3f} and {largest.true_risk:.3f}. "
        "A bound prefers the model that is cheap to prove good, "
        "which need not be the best one.",
        "Each of these runs fixed its λ before it saw a row, for a KL that was guessed from K. A λ that was "
        "fitted to the measured KL would be lesson 3's cheat, unless an allowance paid for it.",
        example("wgan-ring-mixture").play_link("λ and K", BOUND, _SCENE, "lam", "components"),
        of_size(state["components"], as_best=False).proof_link(
            "The proof, with this mixture's numbers", BOUND
        ),
        Link("Open the sweep over K", "sweeps", {"sweep": SWEEP}),
    ]


def _exercise(rng: Random) -> Exercise:
    centres, away, width = pick(rng, 4, 6, 8), pick(rng, 2, 3), pick(rng, 0.05, 0.1, 0.2)
    sigma0, lam, n, diameter = 2, pick(rng, 120, 160, 200), 4000, 6.4
    cost, runs = between(rng, 0.15, 0.3), pick(rng, 5, 10, 20)
    each = 2 * math.log(sigma0 / width) + (2 * width**2 + away**2) / (2 * sigma0**2) - 1
    alone = typed_case(BOUND, n=n, lam=lam, empirical=cost, kl=round(centres * each, 6), diameter=diameter)
    shared = alone.with_values(delta=DELTA / runs)
    return Exercise(
        f"A mixture in the plane has {centres} centres, and its noise is fixed. Each centre's cloud is a "
        f"Gaussian with standard deviation σ = {width}, whose mean lies {away} away from the middle. The "
        f"prior is a Gaussian at the middle, with σ₀ = {sigma0}. "
        f"Take n = {n:,}, λ = {lam} and Δ = {diameter}.",
        (
            Part(
                "What is the KL? A coordinate whose mean is shifted by m adds "
                "ln(σ₀/σ) + (σ² + m²)/(2σ₀²) − ½.",
                centres * each,
                f"A centre has two coordinates, whose m² add up to {away**2}. So it pays {each:.3f}.",
            ),
            BoundPart(
                f"A drawn generator has U = {cost}, and its ln(ρ/π) equals the KL. What is Theorem 3.1?",
                alone.total,
                "U + (ln(ρ/π) + ln(1/δ))/λ + λΔ²/(4n).",
                in_calculator(alone),
            ),
            BoundPart(
                f"What can you certify if this K was picked as the best of {runs}?",
                shared.total,
                f"Replace δ by δ/{runs}, which adds only ln({runs})/λ.",
                in_calculator(shared),
            ),
        ),
    )


LESSON = Lesson(
    "Train by the bound",
    "Can the rows that trained a model also certify it?",
    _setting,
    _prediction,
    (_memorising, _choosing),
    _answer,
    _exercise,
)
