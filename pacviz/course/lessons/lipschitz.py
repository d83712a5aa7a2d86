"""Lesson 5: Theorem 4.3 term by term, compared with the trivial bound and with a held-out bound."""

from pacviz.bounds.result import percent_down, round_up
from pacviz.calculator.presets import PRESETS
from pacviz.course import charts
from pacviz.course.blocks import Block, Formula
from pacviz.course.examples import ShownRun, example, stated
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.lam import VAE_LATEX
from pacviz.util.tables import Table

BOUND = "vae-4.3"
RUNS = {1: "vae-two-gaussians-k1", 2: "vae-two-gaussians", 4: "vae-two-gaussians-k4"}


def _run(k: float) -> ShownRun:
    return example(RUNS[int(k)])


def _setting() -> list[Block]:
    return [
        "We want to bound R, the VAE's reconstruction loss on a *new* point. That point gets a new cloud of "
        "codes, which the certificate rows say nothing about, unless nearby points behave alike.",
        "A network has **Lipschitz constant** K if it never stretches a distance by more than K times. With "
        "constants Kφ for the encoder and Kθ for the decoder, Theorem 4.3 adds one term to lesson 4's, the "
        "**average distance**:",
        Formula(r"R \le", VAE_LATEX | {"average_distance": r"K_\phi K_\theta\Delta"}),
        f"The ceiling is again Δ = {round_up(_run(2).measured['diameter'])}, so only a bound below that "
        "says anything.",
    ]


def _prediction() -> Prediction:
    before, after = _run(2).bound(BOUND), _run(1).bound(BOUND)
    return Prediction(
        f"With both constants at 2 the bound is {round_up(before.total)}. We retrain with both at 1. "
        "What happens to it?",
        {
            "It falls below the ceiling": "The average distance alone is then Δ, which is the ceiling.",
            "It falls, but stays vacuous": f"It falls to {round_up(after.total)}.",
            "It rises, since the VAE fits worse": "The fit does get worse, but by far less than we save.",
        },
        right=1,
    )


@experiment(
    "Switch among VAEs trained with different constants. Which bar moves, and which stay?",
    Control("k", "K, for both networks", numbers(*RUNS), 2),
)
def _constants(state: State) -> list[Block]:
    run = _run(state["k"])
    result = run.bound(BOUND)
    loss, on_test_rows = result.terms["empirical"], result.true_risk
    return [
        charts.terms(result, [_run(k).bound(BOUND) for k in RUNS]),
        stated(result) | {"Empirical loss": f"{loss:.3f}", "Loss on test rows": f"{on_test_rows:.3f}"},
        run.link(BOUND, "Reconstructions"),
        run.play_link("Kφ and Kθ", BOUND, "Reconstructions", "k_encoder", "k_decoder"),
    ]


def _answer(state: State) -> list[Block]:
    run = _run(state["k"])
    result, held_out = run.bound(BOUND), run.bound("held-out")
    stiff, supple = (_run(k).measured["reconstruction"] for k in (1, 2))
    published = min(p.published for name, p in PRESETS.items() if p.published and "two-gaussians" in name)
    names = {BOUND: "Theorem 4.3", "vae-4.2": "Theorem 4.2", "held-out": "Held-out"}
    rows = [[name, round_up((one := run.bound(key)).total), one.status] for key, name in names.items()]
    return [
        "**Because of the average distance**, which is "
        f"{result.terms['average_distance'] / result.total:.0%} of this bound. It supposes that a new point "
        "lies a whole diameter from each seen one, and that both networks stretch that distance as far as "
        "they can. More rows do not shrink it.",
        "Small constants buy a smaller term, and cost flexibility: from K = 2 to K = 1 the empirical loss "
        f"rises from {supple:.3f} to {stiff:.3f}. The bound is vacuous whenever Kφ times Kθ is 1 or more, "
        "and below that the reconstructions must lie closer together than the data. The paper uses K = 2, "
        f"and its best published bound on this data is {published:g}.",
        "Two other methods aim at the same loss. (Each certified number holds alone. Nothing here pays for "
        "picking the best method, or the best K.)",
        Table(["Method", "Bound", "Status"], rows),
        "Theorem 4.2 uses the real mean distance and moment in place of the worst case. We can only measure "
        "those approximately, so it gives an **estimate** and no guarantee.",
        "The **held-out** baseline is lesson 1's bound for a single coin. It is valid because the VAE "
        f"never trained on the certificate rows: with probability {percent_down(held_out.confidence)} the "
        f"loss is at most {round_up(held_out.total)}. For a tight number, use that. What the theorem adds "
        "is an account of how smoothness, the KL and λ each bear on new data.",
        run.proof_link("The proof, with this VAE's numbers", BOUND),
    ]


def _exercise(rng: Random) -> Exercise:
    n, diameter, k = pick(rng, 10_000, 20_000), pick(rng, 2, 2.5, 3), pick(rng, 1.5, 2, 3)
    loss, kl = between(rng, 0.15, 0.3), between(rng, 0.3, 0.7)
    known = {"n": n, "empirical": loss, "diameter": diameter}
    case = typed_case("vae-4.3", lam="n", kl=round(kl * n), k_encoder=k, k_decoder=k, **known)
    others = case.total - case.terms["average_distance"]
    check = in_calculator(case, beside="held-out")
    return Exercise(
        f"A VAE with Kφ = Kθ = {k} has an empirical loss of {loss} and a KL of {kl} per point, on "
        f"n = {n:,} unseen rows with Δ = {diameter}. Take λ = n.",
        (
            BoundPart(
                "What is Theorem 4.3?",
                case.total,
                "Theorem 5.1's terms plus KφKθΔ. It is above Δ: vacuous.",
                check,
            ),
            Part(
                "Below which product KφKθ would it say something, if the other terms stayed?",
                1 - others / diameter,
                f"The other terms sum to {others:.4f}, and the total must be below Δ.",
            ),
            BoundPart(
                "What is the held-out bound?",
                typed_case("held-out", **known).total,
                "R̂ + Δ√(ln(1/δ)/(2n)).",
                check,
            ),
        ),
    )


LESSON = Lesson(
    "The VAE bound, term by term",
    "Why is the published bound so far above the real loss?",
    _setting,
    _prediction,
    (_constants,),
    _answer,
    _exercise,
)
