"""Lesson 7: the WGAN's bound against σ₀, the learned prior, and the critic."""

import math
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.result import round_up
from pacviz.course import charts, classic
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.examples import ShownRun, example, stated
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line

BOUND, BY_CRITIC = "gan-3.1-ii", "gan-3.1-i"
RUNS = {1e-7: "-sigma-1e-7", 0.001: "", 0.01: "-sigma-0.01", 0.03: "-sigma-0.03", 0.1: "-sigma-0.1"}
USUAL, _NUDGE = 0.001, 0.001
SIGMA0 = Control("sigma0", "σ₀, the prior's width", {s: np.format_float_positional(s) for s in RUNS}, USUAL)
ONE_DRAW_BOUND = Formula(r"W_1 \le", {**THEOREMS[BOUND].latex, "kl": r"\frac{\ln(\rho(g)/\pi(g))}{\lambda}"})


def gan_with(sigma0: float) -> ShownRun:
    return example(f"wgan-ring{RUNS[sigma0]}")


@cache
def _prior_mean() -> tuple[int, float]:
    """Return the number of the generator's weights, and the norm of their prior mean."""
    mean = load_file(gan_with(USUAL).run.weights_path)["generator.prior_mean"]
    return mean.size, float(np.linalg.norm(mean))


def _setting() -> list[Block]:
    return [
        "A **generative adversarial network** (GAN) has no encoder. Its **generator** turns noise into "
        "points. Its **critic**, a network with Lipschitz constant 1, tries to score real points above "
        "generated ones. The gap between the two mean scores is at most W₁, and the best possible critic "
        "reaches W₁.",
        f"A model is now a setting of the generator's {_prior_mean()[0]:,} weights. The prior π is a "
        "Gaussian over them, with standard deviation σ₀, centred on a generator trained on the fit rows. "
        "The posterior ρ starts there and trains on the certificate rows too. We draw one generator *g* "
        "from ρ and use lesson 2's single-draw bound, with U, the cost of a matching as in lesson 6, for "
        "the training error (Theorem 3.1 of the GAN paper):",
        ONE_DRAW_BOUND,
    ]


def _prediction() -> Prediction:
    narrow, wide = gan_with(USUAL).bound(BOUND), gan_with(max(RUNS)).bound(BOUND)
    moved = {name: wide.terms[name] - narrow.terms[name] for name in ("empirical", "kl")}
    found = f"U rises by {moved['empirical']:.3f}, and the KL term by {moved['kl']:.3f}."
    return Prediction(
        f"We widen the prior from σ₀ = {USUAL} to {max(RUNS)}. What happens to the bound?",
        {
            "It falls: the posterior has more room": f"It has, but its draws are also noisier. {found}",
            "It rises, mostly through the KL term": found,
            "It rises, mostly through U": found,
        },
        right=2,
    )


@experiment(
    "The data is a ring of eight tight clusters. Switch among GANs trained with different σ₀, and "
    "watch the generated points.",
    SIGMA0,
)
def _prior_widths(state: State) -> list[Block]:
    run = gan_with(state["sigma0"])
    result = run.bound(BOUND)
    cost, gap = result.terms["empirical"], run.measured["critic_gap"]
    alt = f"Generated points over a ring of eight clusters, with U = {cost:.3f}."
    return [
        charts.scene(run.scenes["Samples"], alt, 360),
        stated(result) | {"Matching cost U": f"{cost:.3f}", "Critic's gap": f"{gap:.3f}"},
        run.link(BOUND, "Samples"),
        run.play_link("σ₀", BOUND, "Samples", "sigma0"),
    ]


@cache
def _against_sigma0() -> Chart:
    drawn, by_critic = ([gan_with(sigma0).bound(bound) for sigma0 in RUNS] for bound in (BOUND, BY_CRITIC))
    labels = list(SIGMA0.stops.values())
    traces = [
        line("certified bound", labels, [one.total for one in drawn], VIOLET),
        line("matching cost on test rows", labels, np.array([one.true_risk for one in drawn]), GREY, "dash"),
        line("estimate by critic", labels, [one.total for one in by_critic], PINK, "dot"),
    ]
    figure = charts.plot(
        [trace | {"mode": "lines+markers"} for trace in traces],
        axis("σ₀", type="category"),
        axis("distance", rangemode="tozero"),
    )
    return Chart(
        figure,
        "The Wasserstein distance from a WGAN to the data on ring. As σ₀ grows, the certified bound stays "
        "above the test matching cost, and the estimate falls below it.",
    )


def _answer(state: State) -> list[Block]:
    usual, wide, tiny = gan_with(USUAL), gan_with(max(RUNS)), SIGMA0.stops[min(RUNS)]
    from_zero = classic.kl_of_moving(_prior_mean()[1], USUAL) / usual.plan.lam
    return [
        "**Narrow, and centred on a generator that is already good.**",
        "**Too wide**, and every weight of the drawn generator is noisy, so its samples smear. The posterior "
        "could narrow, but it would pay KL on every weight.",
        f"**Too narrow**, and the posterior cannot move. At σ₀ = {tiny}, shifting one weight by {_NUDGE} "
        f"costs a KL of {classic.kl_of_moving(_NUDGE, min(RUNS)):,.0f}. The bound, "
        f"{round_up(gan_with(min(RUNS)).bound(BOUND).total)}, is still good here, but only because the prior "
        "was: the certificate rows taught the generator nothing.",
        f"**That is why the prior is learned.** From a prior centred on zero with σ₀ = {USUAL}, reaching "
        f"these weights would make the KL term about {from_zero / 1e6:.1f} million, against a ceiling of "
        f"{usual.measured['diameter']:g}. Learning the prior is not lesson 3's cheat, since it never sees a "
        "certificate row. Picking σ₀ by these bounds would be, unless you share δ among the runs.",
        f"**So the KL is almost zero here**: {usual.measured['kl']:.2g} nats at σ₀ = {USUAL}. This is in "
        "effect a held-out bound. In lesson 11 the posterior does all the learning, and lesson 12 compares "
        "the two.",
        "**A critic gives only an estimate.** The paper's plots use the trained critic's gap where we use "
        "U. The theorem asks for the *best* critic, and a trained one finds less, while a matching can "
        f"only err on the safe side. At σ₀ = {max(RUNS)} the total with the critic's gap is "
        f"{round_up(wide.bound(BY_CRITIC).total)}, yet a nearly best matching of the drawn generator's "
        f"points with the test rows costs {wide.bound(BOUND).true_risk:.3f}.",
        _against_sigma0(),
        gan_with(state["sigma0"]).proof_link("The proof of Theorem 3.1, with this GAN's numbers", BOUND),
    ]


def _exercise(rng: Random) -> Exercise:
    weights, shift, cost = pick(rng, 10_000, 20_000, 40_000), pick(rng, 1e-4, 2e-4), between(rng, 0.1, 0.3)
    sigma0, lam, n, diameter = pick(rng, 0.002, 0.004, 0.005), pick(rng, 60, 80, 100), 30_000, 6.4
    kl = classic.kl_of_moving(shift * math.sqrt(weights), sigma0)
    case = typed_case("gan-3.1-ii", n=n, lam=lam, empirical=cost, kl=round(kl, 6), diameter=diameter)
    by_critic = typed_case(BY_CRITIC, **{**case.values, "empirical": cost / 2})
    return Exercise(
        f"A GAN's posterior shifts each of {weights:,} weights by {shift} from the prior, and keeps its "
        f"width σ₀ = {sigma0}. Take n = {n:,}, λ = {lam} and Δ = {diameter}.",
        (
            Part("What is the KL? Each weight adds (shift/σ₀)²/2.", kl, "Sum over the weights."),
            BoundPart(
                f"A drawn generator has U = {cost}, and its ln(ρ/π) equals the KL. What is Theorem 3.1?",
                case.total,
                "U + (ln(ρ/π) + ln(1/δ))/λ + λΔ²/(4n).",
                in_calculator(case),
            ),
            BoundPart(
                f"What does the formula give with a trained critic's gap of {cost / 2:g} for U? Is that a "
                "guarantee?",
                by_critic.total,
                "It is an estimate: a better critic may find a larger gap.",
                in_calculator(by_critic),
            ),
        ),
    )


LESSON = Lesson(
    "The GAN bound",
    "What makes a good prior for a GAN?",
    _setting,
    _prediction,
    (_prior_widths,),
    _answer,
    _exercise,
)
