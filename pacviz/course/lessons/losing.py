"""Lesson 9: the proof of Theorem 4.3 step by step, and three other proofs beside it."""

import math
from functools import cache

from pacviz.bounds.result import round_up
from pacviz.course.blocks import Block
from pacviz.course.classic import DELTA
from pacviz.course.examples import ShownRun, example, stated
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.lipschitz import BOUND, RUNS
from pacviz.course.proofs.chain import Chain, short
from pacviz.course.proofs.pictures import staircase
from pacviz.course.proofs.walk import HOW_TO_READ, PROOFS, step_blocks, where_it_loses
from pacviz.util.tables import Table

_USUAL_K = 2
_OTHERS = {
    "vae-matched": "Theorem 4.3 with partners",
    "vae-5.2": "Theorem 5.2 (lesson 6)",
    "gan-3.1-ii": "Theorem 3.1 (lesson 7)",
}


def _run(bound_id: str, k: int = _USUAL_K) -> ShownRun:
    return example("wgan-ring" if bound_id == "gan-3.1-ii" else RUNS[k])


@cache
def chain_of(bound_id: str, k: int = _USUAL_K) -> Chain:
    return PROOFS[bound_id](_run(bound_id, k), None)


def _setting() -> list[Block]:
    chain = chain_of(BOUND)
    return [
        f"Lesson 5's VAE has a true loss R of about {short(chain.steps[0].value)}, and Theorem 4.3 bounds it "
        f"by {round_up(chain.result.total)}. That is vacuous: no loss can exceed the ceiling, Δ = "
        f"{round_up(chain.result.ceiling or 0)}.",
        chain.steps[-2].formula,
        "A proof is a **chain** of inequalities. It starts from R, which nobody can compute. Each step "
        "swaps something unknown for something at least as large, until all that is left can be computed. "
        "What a step adds, it **gives away**: no later step gets it back.",
        "We can put a number on every link. The early ones depend on the data's unknown distribution, so "
        "their numbers are estimates, made from samples.",
    ]


def _prediction() -> Prediction:
    chain = chain_of(BOUND)
    offered = {
        "Change of measure": "pay the KL, for codes that depend on the rows",
        "Markov's inequality": "allow for an unlucky sample",
        "The moment's bound": "suppose that the losses vary as much as they can",
        "The Lipschitz step": "go from the seen rows' codes to a new point's own",
        "The diameter": "suppose that all points lie as far apart as they can",
    }
    places = [[step.name for step in chain.steps].index(name) for name in offered]
    choices = {
        f"{name}: {what}": f"It takes the chain from {chain.steps[place - 1].value_text} to "
        f"{chain.steps[place].value_text}, and the ceiling is {round_up(chain.result.ceiling or 0)}."
        for place, (name, what) in zip(places, offered.items(), strict=True)
    }
    prompt = (
        "These are the main steps, in their order. Which is the first to lift the chain above the ceiling?"
    )
    return Prediction(prompt, choices, right=places.index(chain.crossing or 0))


@experiment(
    f"Walk down the staircase, one step at a time. Then change K. {HOW_TO_READ}",
    Control("k", "K, for both networks", numbers(*RUNS), _USUAL_K),
    Control("step", "Step", {i: chain_of(BOUND).label(i) for i in range(len(chain_of(BOUND).steps))}, 0),
)
def _walking(state: State) -> list[Block]:
    run, chain, at = _run(BOUND, state["k"]), chain_of(BOUND, state["k"]), state["step"]
    return [
        staircase(chain, at),
        f"#### {chain.label(at)}",
        *step_blocks(run, chain, at),
        run.proof_link("All the steps on one page, at any λ", BOUND),
    ]


@experiment(
    "Other proofs lose elsewhere. The first of these bounds the same loss of the same VAE, with K = "
    f"{_USUAL_K}. Which steps has it done without?",
    Control("proof", "Proof", _OTHERS, "vae-matched"),
)
def _others(state: State) -> list[Block]:
    chain = chain_of(state["proof"])
    return [
        staircase(chain),
        where_it_loses(chain),
        stated(chain.result),
        _run(state["proof"]).proof_link("This proof, step by step", state["proof"]),
    ]


def _answer(state: State) -> list[Block]:
    run, chain, matched = _run(BOUND), chain_of(BOUND), chain_of("vae-matched").result
    before, after = chain.steps[(chain.crossing or 0) - 1 :][:2]
    distance, stretch = run.measured["mean_distance"], run.measured["k_encoder"] * run.measured["k_decoder"]
    rows = [
        [str(k), one.label(one.crossing) if one.crossing else "never", round_up(one.result.total)]
        for k, one in ((k, chain_of(BOUND, k)) for k in RUNS)
    ]
    return [
        f"**{after.name}.** With K = {_USUAL_K}, the three steps that deal with chance bring "
        "the chain only to "
        f"{before.value_text}. This one takes it to {after.value_text}, past the ceiling of "
        f"{round_up(chain.result.ceiling or 0)}. The diameter gives away even more, but by then the bound "
        "already says nothing.",
        "**Why.** The rows that we saw tell us only about their own codes. To reach a new point's code, the "
        "proof compares that point with *every* seen row, and half of those lie in the other cluster. Their "
        f"mean distance is D ≈ {short(distance)}, and the networks may stretch it {short(stretch)} times. So "
        "the proof charges for the harm that a point's own code might do, when in truth that code *helps*. "
        "More rows do not shrink D.",
        Table(["K", "Turns vacuous at (estimated)", "Bound"], rows),
        "**The cure** is to compare each new point with one near **partner**, from a matching as in lesson "
        f"6. A partner is only {short(run.measured['fit_transport'])} away, and more rows bring it closer. "
        f"That bound, `vae-matched`, certifies {round_up(matched.total)} for the same VAE.",
        "All this is at λ = n. With a much smaller λ the change of measure crosses first, and with a much "
        "larger one the moment's bound does.",
        "So a vacuous bound need not mean a bad model. To tighten one, find the steps that give away the "
        "most, and replace them.",
    ]


def _exercise(rng: Random) -> Exercise:
    n, diameter, k = pick(rng, 10_000, 20_000), pick(rng, 2.5, 3), pick(rng, 1, 1.5, 2)
    loss, kl, helps = between(rng, 0.2, 0.35), between(rng, 0.3, 0.5), between(rng, 0.4, 0.7)
    distance, cost = between(rng, 0.6, 1.1), pick(rng, 0.01, 0.02, 0.03)
    known = {"n": n, "lam": n, "empirical": loss, "kl": round(kl * n), "diameter": diameter}
    known |= {"k_encoder": k, "k_decoder": k}
    stretched = typed_case("vae-4.2", **known, mean_distance=distance, moment=diameter**2 / 8)
    theorem = typed_case(BOUND, **known)
    crossing = "the Lipschitz step" if stretched.total >= diameter else "the diameter"
    return Exercise(
        f"A VAE with Kφ = Kθ = {k} has an empirical loss of {loss} and a KL of {kl} per point, on n = {n:,} "
        f"rows with Δ = {diameter}. Take λ = n. A new point's own code lowers its loss by {helps}, so G is "
        f"minus that, and two points lie D = {distance} apart on average.",
        (
            Part(
                "After the moment's bound, the chain stands at G + R̂ + (KL + ln(1/δ))/λ + "
                "λΔ²/(8n). What is that?",
                loss + kl - helps - math.log(DELTA) / n + diameter**2 / 8,
                "The KL is n times that per point. The chain is still below Δ.",
            ),
            BoundPart(
                "Where does it stand after the Lipschitz step?",
                stretched.total,
                "G becomes KφKθD.",
                in_calculator(stretched),
            ),
            BoundPart(
                "And after the diameter? Which step made it vacuous?",
                theorem.total,
                f"D becomes Δ. The first value at or above Δ comes with {crossing}.",
                in_calculator(theorem),
            ),
            Part(
                f"With partners U = {cost} away, the term KφKθΔ gives way to (1 + KφKθ)U. What is that?",
                (1 + k * k) * cost,
                f"It was {k * k * diameter:g}.",
            ),
        ),
    )


LESSON = Lesson(
    "Where a proof loses",
    "Which step of its proof makes Theorem 4.3 vacuous?",
    _setting,
    _prediction,
    (_walking, _others),
    _answer,
    _exercise,
)
