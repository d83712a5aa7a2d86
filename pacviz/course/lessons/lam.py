"""Lesson 4: λ in the bound, λ in training, and the rates in n."""

from functools import cache

import numpy as np

from pacviz.bounds.result import round_up
from pacviz.bounds.terms import TERMS
from pacviz.calculator import curves
from pacviz.course import charts, classic
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.examples import TRAINING_LAM, stated, vae_trained_at
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks

BOUND = "vae-5.1"
VAE_LATEX = classic.LINEAR_LATEX | {"exponential_moment": r"\frac{\lambda\Delta^2}{8n}"}
_GRID = vae_trained_at(1).plan.lam_grid


def _setting() -> list[Block]:
    run = vae_trained_at(1)
    return [
        "Now a real model, on data that forms two clusters in the plane. A **variational autoencoder** "
        "(VAE) is two networks. The **encoder** turns a data point into a small Gaussian cloud of "
        "**codes**, and the **decoder** turns a code back into a point. The **loss** is the distance from "
        "the original to this **reconstruction**.",
        "The codes play the part of lesson 2's models. The prior is the standard Gaussian, and each "
        f"point's cloud is a posterior of its own, so the KL is a *sum* over the n = {run.plan.n:,} "
        "certificate rows. Theorem 5.1 of the VAE paper bounds how far the reconstructions, as a whole, "
        "lie from the data (lesson 6 explains this distance, W₁):",
        Formula(r"W_1 \le", VAE_LATEX),
        "The **exponential moment** covers how much the loss may vary from sample to sample. It now "
        f"contains Δ = {round_up(run.measured['diameter'])}, the **diameter** of the box around the data: "
        "the largest loss there can be. So Δ is a **ceiling** that we know with no data at all. A bound at "
        "or above it is true and useless, or **vacuous**.",
    ]


def _prediction() -> Prediction:
    run = vae_trained_at(1)
    small, middle, large = (run.bound(BOUND, lam).total for lam in (_GRID[0], run.plan.lam, _GRID[-1]))
    return Prediction(
        f"We keep the trained VAE and raise λ from {_GRID[0]:,.0f} to {_GRID[-1]:,.0f}. What does the bound "
        "do?",
        {
            "It falls, then rises": f"It goes from {round_up(small)} through {round_up(middle)} "
            f"to {round_up(large)}.",
            "It falls all the way": "The KL term does, but the exponential moment grows with λ.",
            "It rises all the way": "The exponential moment does, but the KL is divided by λ.",
        },
        right=0,
    )


@experiment(
    "Find the λ with the smallest bound. The VAE stays as it is.",
    Control("lam", "λ in the bound", numbers(*_GRID), _GRID[7]),
)
def _in_the_bound(state: State) -> list[Block]:
    run, lam = vae_trained_at(state["trained"]), state["lam"]
    curve, result = run.curve(BOUND, _GRID), run.bound(BOUND, lam)
    parts = {"kl": "dash", "exponential_moment": "dot"}
    figure = charts.plot(
        [
            line("bound", _GRID, curve.total, VIOLET, width=3),
            *(line(TERMS[t].label, _GRID, curve.terms[t], TERMS[t].colour, parts[t]) for t in parts),
            marks("your λ", lam, result.total, PINK, "circle"),
        ],
        axis("λ", **charts.LOG),
        axis("the bound and its terms", type="log", dtick=1, range=[-2, 2.4]),
    )
    alt = (
        "Theorem 5.1, on the distance from two clusters of data to a VAE's reconstructions. Against λ the "
        "KL term falls and the exponential moment rises. The bound is lowest at λ = "
        f"{_GRID[curve.total.argmin()]:,.0f}."
    )
    kl, moment = result.terms["kl"], result.terms["exponential_moment"]
    return [
        Chart(figure, alt),
        stated(result) | {"KL term": f"{kl:.4g}", "Exponential moment": f"{moment:.4g}"},
    ]


@experiment(
    "λ has a second job: training weighs the KL per point by β = n/λ. Switch among VAEs trained "
    "with different λ. The chart above follows.",
    TRAINING_LAM,
)
def _in_training(state: State) -> list[Block]:
    run = vae_trained_at(state["trained"])
    loss, kl = run.measured["reconstruction"], run.measured["kl_sum"] / run.plan.n
    alt = f"Two clusters of data, and their reconstructions at a mean distance of {loss:.3f}."
    return [
        charts.scene(run.scenes["Reconstructions"], alt, 220),
        {"β": f"{run.plan.n / run.plan.lam:g}", "Empirical loss": f"{loss:.3f}", "KL per point": f"{kl:.3f}"},
        run.link(BOUND, "Reconstructions", state["lam"]),
        run.play_link("λ", BOUND, "Reconstructions", "lam"),
    ]


@cache
def _rates(trained: float) -> tuple[Chart, float]:
    """Plot the margin, which is the bound minus the empirical loss, against the sample size n.

    `trained` is the λ/n with which the example VAE was trained. Return the chart, and the margin at the
    largest n when the bound uses λ = n.
    """
    case = vae_trained_at(trained).case(BOUND)
    by_rule = curves.against_n(case)
    sizes = [point.values["n"] for point in by_rule["best λ"]]
    margins = {
        rule: [point.total - case.values["empirical"] for point in points] for rule, points in by_rule.items()
    }
    kl = case.values["kl"] / case.values["n"]
    one_kl = [case.with_values(n=n, kl=kl, lam=np.sqrt(n)).total - case.values["empirical"] for n in sizes]
    traces = [
        line("VAE, λ = n", sizes, margins["λ = n"], VIOLET),
        line("VAE, λ = √n", sizes, margins["λ = √n"], PINK, "dash"),
        line("one KL, λ = √n", sizes, one_kl, GREY, "dot"),
    ]
    figure = charts.plot(traces, axis("n", **charts.LOG), axis("margin", **charts.LOG | {"dtick": 2}))
    alt = (
        "The margin of Theorem 5.1's formula over the empirical loss. As n grows, a VAE's levels off at "
        "λ = n and grows at λ = √n. With one KL it falls to zero."
    )
    return Chart(figure, alt), margins["λ = n"][-1]


def _answer(state: State) -> list[Block]:
    run = vae_trained_at(state["trained"])
    best = _GRID[run.curve(BOUND, _GRID).total.argmin()]
    result, (rates, floor) = run.bound(BOUND, best), _rates(state["trained"])
    return [
        "**The λ at which the falling terms balance the rising exponential moment.** For this VAE the "
        f"slider's best stop is λ = {best:,.0f}, where the KL term is {result.terms['kl']:.3g} and the "
        f"exponential moment {result.terms['exponential_moment']:.3g}. The confidence term and part of the "
        "allowance fall too, and they decide for a VAE whose KL is tiny.",
        "But you found it by looking at the data, just as you found the winning coin. pacviz pays for that "
        f"with a union bound over the slider's {len(_GRID)} values, as part of a small extra term, the "
        f"**allowance** ({result.terms['allowance']:.3f} here). It does not pay for picking one of the "
        f"{len(TRAINING_LAM.stops)} trained VAEs: each bound holds alone, not the best of them.",
        "A **β-VAE** is trained to minimise squared error plus β times the KL per point. The bound's first "
        "two terms are error plus n/λ times the KL per point. So β = n/λ. A large λ gives sharp "
        "reconstructions and a large KL. A small one pushes every cloud onto the prior, until the code says "
        "nothing about the point.",
        "**More data.** The chart shows the formula's margin over the empirical loss as n grows. With one "
        "KL for the whole sample, as in lesson 2, λ = √n makes the margin fall like 1/√n. A VAE's KL grows "
        f"with n, so λ must keep pace. At λ = n the margin levels off at {floor:.3g}, however many rows "
        "there are.",
        rates,
    ]


def _exercise(rng: Random) -> Exercise:
    n, diameter = pick(rng, 5000, 10_000, 20_000), pick(rng, 2, 2.5, 3)
    loss, kl = between(rng, 0.15, 0.4), between(rng, 0.4, 1.2)
    case = typed_case("vae-5.1", n=n, lam="n", empirical=loss, kl=round(kl * n), diameter=diameter)
    best, check = case.at_best_lam(), in_calculator(case)
    return Exercise(
        f"A VAE has an empirical loss of {loss} and a KL of {kl} per point, on n = {n:,} rows with Δ = "
        f"{diameter}.",
        (
            BoundPart(
                "What is Theorem 5.1 at λ = n?",
                case.total,
                "R̂ + (n × KL per point + ln(1/δ))/λ + λΔ²/(8n).",
                check,
            ),
            Part(
                "Which λ minimises it, to the nearest whole number?",
                round(best.values["lam"]),
                "λ = √(8n(KL + ln(1/δ)))/Δ, with the summed KL.",
                check,
            ),
            BoundPart(
                "What is the formula there, and is it a guarantee?",
                best.total,
                "It is none: this λ depends on the measured KL, and nothing has paid for the choice.",
                check,
            ),
        ),
    )


LESSON = Lesson(
    "λ, the β-VAE and rates",
    "Which λ is best?",
    _setting,
    _prediction,
    (_in_the_bound, _in_training),
    _answer,
    _exercise,
)
