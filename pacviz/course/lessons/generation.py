"""Lesson 6: the Wasserstein distance as a matching, and the latent gap."""

import math

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pacviz.bounds.result import Result, round_up
from pacviz.course import charts
from pacviz.course.blocks import Block
from pacviz.course.examples import TRAINING_LAM, stated, vae_trained_at
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.util.arrays import Floats
from pacviz.util.tables import Table
from pacviz.views.elements import GREY, PINK, line, marks
from pacviz.views.panel.lines import segments

BOUND = "vae-5.2"


def pairs(state: State) -> tuple[Floats, Floats]:
    """Return data points, and the generated point that each is matched with."""
    run = vae_trained_at(state["trained"])
    real, fake = run.data[: state["points"]], run.arrays["generated"][: state["points"]].astype(np.float64)
    return real, fake[linear_sum_assignment(cdist(real, fake))[1]] if state["matching"] == "best" else fake


def _bound(trained: float) -> Result:
    """Return the bound of Theorem 5.2 for the example VAE that was trained with λ/n equal to `trained`.

    The bound itself always uses λ = n, so that the bounds of different VAEs can be compared.
    """
    run = vae_trained_at(trained)
    return run.bound(BOUND, run.plan.n)


def _setting() -> list[Block]:
    return [
        "To **generate**, a VAE draws a code from the prior and decodes it. There is no original to compare "
        "the result with, so we compare two whole distributions: the data and the generated points.",
        "Take equally many points of each, match them in pairs, and average the distances within the pairs. "
        "The lowest average that any matching achieves is the **Wasserstein distance** W₁: the least work "
        "that moves one pile onto the other.",
    ]


def _prediction() -> Prediction:
    sharp, other = (vae_trained_at(trained).measured for trained in (100, 10))
    found = (
        f"It reconstructs with a loss of {sharp['reconstruction']:.3f}, against "
        f"{other['reconstruction']:.3f} for the VAE with λ = 10n. Yet its samples are no nearer to the test "
        f"rows: {sharp['test_transport']:.3f} against {other['test_transport']:.3f}."
    )
    return Prediction(
        "Of lesson 4's VAEs, the one trained with λ = 100n reconstructs best. Does it also generate best?",
        {"Yes": f"{found} Reconstruction tests only the codes that the encoder uses.", "No": found},
        right=1,
    )


@experiment(
    "Compare a random matching with the best one. With few points, luck decides much of the cost.",
    Control("matching", "Matching", {"random": "Random", "best": "Best"}, "best"),
    Control("points", "Points on each side", numbers(5, 10, 20, 30, 50, 100, 200), 30),
)
def _transport(state: State) -> list[Block]:
    real, fake = pairs(state)
    cost = np.linalg.norm(real - fake, axis=1).mean()
    x, y = segments(real, fake).T
    axes = vae_trained_at(state["trained"]).scenes["Samples"]["layout"]
    traces = [
        line("pair", x, y, GREY, width=1),
        marks("data", real[:, 0], real[:, 1], "ink", "circle", 6),
        marks("generated", fake[:, 0], fake[:, 1], PINK, "x", 7),
    ]
    alt = f"{len(real)} data points, each joined to a generated point by a line of mean length {cost:.3f}."
    return [
        charts.scene({"data": traces, "layout": axes}, alt, 220),
        {"Mean length of the lines": f"{cost:.3f}"},
    ]


@experiment(
    "Theorem 5.2 bounds W₁ in two steps. Lesson 4's bound leads from the data to the "
    "reconstructions. A new term, the **latent gap**, leads on to the generated points. It is the "
    "mean distance from a point's cloud of codes to the prior, times Kθ, the most that the decoder "
    "can stretch it.\n\nBelow are the data's codes, coloured by cluster, over the prior's rings. "
    "Raise the training λ, and watch a hole open between them. The matching above follows.",
    TRAINING_LAM,
)
def _latent(state: State) -> list[Block]:
    run, result = vae_trained_at(state["trained"]), _bound(state["trained"])
    gap = result.terms["latent_gap"]
    alt = f"The codes of the data over the prior's rings. The latent gap term is {gap:.3f}."
    return [
        charts.scene(run.scenes["Latent space"], alt, 340),
        stated(result) | {"Latent gap term": f"{gap:.3f}", "Test matching cost": f"{result.true_risk:.3f}"},
        run.link(BOUND, "Latent space", run.plan.n),
    ]


def _answer(state: State) -> list[Block]:
    results = {text: _bound(trained) for trained, text in TRAINING_LAM.stops.items()}
    rows = []
    for text, one in results.items():
        loss, gap = one.terms["empirical"], one.terms["latent_gap"]
        rows.append([text, f"{loss:.3f}", f"{gap:.3f}", round_up(one.total), f"{one.true_risk:.3f}"])
    run = vae_trained_at(state["trained"])
    baseline = run.bound("transport")
    return [
        "**Only if its codes, taken together, also cover the prior.** The decoder learns from the codes of "
        "the data, but generates from the prior's. A code that falls in the hole is decoded to a point "
        "between the clusters, where there is no data.",
        "The latent gap charges for this. Here is Theorem 5.2 for your VAE, and then the four side by "
        "side. The λ in the bound is n for all.",
        charts.terms(_bound(state["trained"]), list(results.values())),
        Table(["Trained at λ", "Loss", "Gap", "Bound", "Test matching cost"], rows),
        "The gap is cautious: it wants *each* cloud near the prior, when it would do for the clouds to "
        "cover the prior together. So the VAE trained at n/4, which ignores its input, gets the smallest "
        "bound and makes the worst samples. A smaller bound does not always mean a better model.",
        "There is a direct way too. Any matching costs at least as much as the best one, so match all the "
        "certificate rows with generated points, call the cost U, and add a margin for sampling. "
        f"For this VAE that **transport** baseline certifies {round_up(baseline.total)}.",
        run.proof_link("The proof of Theorem 5.2, with this VAE's numbers", BOUND, run.plan.n),
    ]


def _exercise(rng: Random) -> Exercise:
    real, fake = (rng.choice(20, 4, replace=False).astype(np.float64) for _ in range(2))
    mean, std, k = between(rng, 0.5, 1.5), between(rng, 0.2, 0.8), pick(rng, 1.5, 2, 3)
    n, diameter, loss = pick(rng, 10_000, 20_000), pick(rng, 2.5, 3), between(rng, 0.15, 0.4)
    kl = round((mean**2 + std**2 - 1) / 2 - math.log(std), 2)
    known = {"n": n, "lam": n, "empirical": loss, "kl": round(kl * n), "diameter": diameter}
    case = typed_case(BOUND, k_decoder=k, latent_gap=math.hypot(mean, std - 1), **known)
    check = in_calculator(case)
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
                f"In a VAE, each point's cloud of codes has one dimension, a mean of ±{mean} and a standard "
                f"deviation of {std}, and Kθ = {k}. What is the latent gap term, Kθ√(μ² + (σ − 1)²)? "
                "What would make it zero?",
                case.terms["latent_gap"],
                "It is zero only if every cloud is the prior, and then the code says nothing about the "
                "point.",
                check,
            ),
            BoundPart(
                f"That VAE has an empirical loss of {loss} and a KL of {kl} per point, on n = {n:,} rows "
                f"with Δ = {diameter}. What is Theorem 5.2 at λ = n?",
                case.total,
                "R̂ + (n × KL per point + ln(1/δ))/λ + λΔ²/(8n), plus the latent gap term.",
                check,
            ),
        ),
    )


LESSON = Lesson(
    "From reconstruction to generation",
    "Does a VAE that reconstructs well also generate well?",
    _setting,
    _prediction,
    (_transport, _latent),
    _answer,
    _exercise,
)
