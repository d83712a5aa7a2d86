"""The proofs of the VAE paper's Theorems 4.3 and 5.2, from its supplement, and of the bound `vae-matched`.

The symbols are defined with the VAE's formulas in `bounds/`. R′ is the loss when each row is reconstructed
from another row's latent code, and the paper's Lemma B.1 bounds R′. So a proof first writes its quantity as
R′ plus a remainder. It then bounds R′ by the lemma, and the remainder by Lipschitz continuity.
"""

import numpy as np

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.formulas.vae import plug_in_moment
from pacviz.bounds.result import Result
from pacviz.course.blocks import Formula
from pacviz.course.examples import ShownRun
from pacviz.course.proofs.chain import Chain, Step, before_allowance, chain, short
from pacviz.course.proofs.estimates import points_of

_SUPPLEMENT = "VAE paper's supplement"
_SEEN = {"empirical": r"\hat R", "kl": r"\frac{\mathrm{KL}}{\lambda}"}
_CONFIDENT = _SEEN | {"confidence": r"\frac{\ln(1/\delta)}{\lambda}"}
_LEMMA = _CONFIDENT | {"exponential_moment": r"\frac{\lambda\Delta^2}{8n}"}
_GENERATION, _SECOND_LEG = r"W_1(\mu,g\sharp p) \le", r"W_1(\hat\mu,g\sharp p)"


def _true_loss(result: Result) -> Step:
    assert result.true_risk is not None
    return Step(
        "The true loss",
        "R is what we want to know: on average, how far a new point lies from its own reconstruction.",
        Formula(r"R = \mathrm{E}_x\,\mathrm{E}_{q(z\vert x)}\,\ell(z,x)"),
        f"{_SUPPLEMENT}, the left side of (B.4)",
        "reconstructions",
        result.true_risk,
        f"On the test rows the mean loss is {short(result.true_risk)}.",
        "R is a mean over all possible points, and the test rows are only a sample of them",
    )


def _lemma_b_1(run: ShownRun, result: Result, start: str, rest: float, because: str) -> list[Step]:
    """Return the three proof steps of Lemma B.1, which bound R′.

    Each step's inequality ends in R′, or a bound on R′, plus a remainder. `start` is the LaTeX that comes
    before R′, and `rest` is the value of the remainder. `because` is the reason, shown to the reader, why the
    steps' values are only estimates.
    """
    terms, lam = result.terms, result.lam
    assert lam is not None
    seen = terms["empirical"] + terms["kl"]
    moment = float(plug_in_moment(run.measured["loss_shortfall"], np.array([lam]), run.plan.n)[0])
    luck = moment - points_of(run).luck_below_moment(lam / run.plan.n)
    return [
        Step(
            "Change of measure",
            "R′ is at most the loss that we saw, R̂, plus two prices: the KL, for using codes that depend on "
            "the rows in place of the prior's, and Y, which measures how far these rows happen to flatter "
            "the prior's codes.",
            Formula(start, _SEEN | {"exponential_moment": r"\frac{\ln Y}{\lambda}"}),
            f"{_SUPPLEMENT}, Proposition A.1, as used in Lemma B.1",
            "codes",
            rest + seen + luck,
            f"R′ becomes {short(terms['empirical'])} + {short(terms['kl'])} + {short(luck)}.",
            f"Y depends on the unknown distribution of the data, and {because}",
        ),
        Step(
            "Markov's inequality",
            "We cannot know our Y, but a positive number exceeds 1/δ times its mean with probability at "
            "most δ, so we put that in its place, and call the mean's part the exponential moment, M(λ).",
            Formula(start, _CONFIDENT | {"exponential_moment": r"M(\lambda)"}),
            f"{_SUPPLEMENT}, (B.2) and (B.3)",
            "markov",
            rest + seen + terms["confidence"] + moment,
            f"ln(Y)/λ ≈ {short(luck)} becomes {short(moment)} + {short(terms['confidence'])}. This is the "
            "one step that can fail, with probability at most δ.",
            f"M(λ) depends on the unknown distribution of the data, and {because}",
        ),
        Step(
            "The moment's bound",
            "We cannot know M(λ) either, but every loss lies between 0 and Δ, so it is at most what losses "
            "as spread out as that allows would give.",
            Formula(start, _LEMMA),
            f"{_SUPPLEMENT}, (C.6), by Hoeffding's lemma",
            "spread",
            rest + seen + terms["confidence"] + terms["exponential_moment"],
            f"M(λ) ≈ {short(moment)} becomes {short(terms['exponential_moment'])}.",
            f"the new term is exact, but {because}",
        ),
    ]


def theorem_4_3(run: ShownRun, lam: float | None = None) -> Chain:
    """Return the proof of Theorem 4.3, with its values on this run."""
    result, measured = run.bound("vae-4.3", lam), run.measured
    truth, borrowed = _true_loss(result), points_of(run).borrowed_loss
    gap, stretch = truth.value - borrowed, measured["k_encoder"] * measured["k_decoder"]
    distance, total = measured["mean_distance"], before_allowance(result)
    borrowing = Step(
        "Borrow the codes",
        "The rows that we saw say nothing about a new point's own code, so split R into R′, its loss with "
        "the code of a random seen row, and G, the difference that its own code makes.",
        Formula("R = G + R'"),
        f"{_SUPPLEMENT}, the left side of Lemma B.1",
        "borrowed",
        truth.value,
        f"R′ ≈ {short(borrowed)} and G ≈ {short(gap)}. A negative G means that a point's own code helps. "
        "This is an equality, so nothing is lost yet.",
        "R′ and G are means over all possible points",
    )
    lipschitz = Step(
        "The Lipschitz step",
        "Together the two networks stretch a distance at most Kφ·Kθ times, so G is at most that times D, the "
        "mean distance from a new point to every seen row, near or far.",
        Formula(r"R \le", _LEMMA | {"average_distance": r"K_\phi K_\theta D"}),
        f"{_SUPPLEMENT}, section B.1 and (C.1)",
        "all pairs",
        total - result.terms["average_distance"] + stretch * distance,
        f"G ≈ {short(gap)} becomes {short(stretch)} × {short(distance)} = {short(stretch * distance)}. The "
        "proof allows that a point's own code does all the harm it could, and more rows do not shrink D.",
        "D is a mean over all possible points",
    )
    diameter = Step(
        "The diameter",
        "We cannot know D, but no two points lie further apart than Δ, which gives Theorem 4.3.",
        Formula(r"R \le", _LEMMA | {"average_distance": r"K_\phi K_\theta\Delta"}),
        f"{_SUPPLEMENT}, (C.5)",
        "diameter",
        total,
        f"D ≈ {short(distance)} becomes Δ = {short(measured['diameter'])}, and the term "
        f"{short(result.terms['average_distance'])}.",
    )
    lemma = _lemma_b_1(run, result, r"R \le G +", gap, "the sum still holds the estimate of G")
    return chain(result, truth, borrowing, *lemma, lipschitz, diameter)


def theorem_5_2(run: ShownRun, lam: float | None = None) -> Chain:
    """Return the proof of Theorem 5.2, with its values on this run."""
    result, measured, points = run.bound("vae-5.2", lam), run.measured, points_of(run)
    first, gap = measured["test_regeneration"], points.regenerated_to_generated
    borrowed, start = points.borrowed_loss, f"{_GENERATION} {_SECOND_LEG} +"
    carried = "the sum still holds the estimate of the second leg"
    truth = Step(
        "The true distance",
        "W₁ is what we want to know: the least work that moves the data onto the generated points.",
        Formula(r"W_1(\mu,g\sharp p)"),
        f"{_SUPPLEMENT}, Definition A.2",
        "matching",
        measured["test_transport"],
        f"Matching the test rows with generated points costs {short(measured['test_transport'])}.",
        "a distance between two samples runs higher than that between their distributions",
    )
    detour = Step(
        "A detour",
        "Going from the data to the reconstructions, μ̂, and from those to the generated points, is never "
        "shorter than going directly.",
        Formula(rf"{_GENERATION} W_1(\mu,\hat\mu) + {_SECOND_LEG}"),
        f"{_SUPPLEMENT}, (D.1), the triangle inequality",
        "detour",
        first + gap,
        f"The first leg is about {short(first)}, and the second about {short(gap)}.",
        "both legs are measured between samples, the second between small ones, so they run high",
    )
    pairing = Step(
        "Pair at random",
        "The best matching costs no more than a random one, so the first leg is at most R′, the mean "
        "distance from a new point to the reconstruction of a random seen row.",
        Formula(f"{_GENERATION} R' + {_SECOND_LEG}"),
        f"{_SUPPLEMENT}, Lemma D.1",
        "borrowed",
        borrowed + gap,
        f"The first leg, about {short(first)}, becomes R′ ≈ {short(borrowed)}. Even a perfect VAE pays this.",
        f"R′ is a mean over all possible points, and {carried}",
    )
    lipschitz = Step(
        "The Lipschitz step",
        "The decoder stretches a distance at most Kθ times, so the second leg is at most Kθ times the mean "
        "distance from a row's cloud of codes to the prior, which gives Theorem 5.2.",
        Formula(_GENERATION, _LEMMA | {"latent_gap": THEOREMS["vae-5.2"].latex["latent_gap"]}),
        f"{_SUPPLEMENT}, Lemma D.2",
        "codes",
        before_allowance(result),
        f"The second leg, about {short(gap)}, becomes {short(measured['k_decoder'])} × "
        f"{short(measured['latent_gap'])} = {short(result.terms['latent_gap'])}.",
    )
    lemma = _lemma_b_1(run, result, start, gap, carried)
    return chain(result, truth, detour, pairing, *lemma, lipschitz)


def matched(run: ShownRun, lam: float | None = None) -> Chain:
    """Return the proof of `vae-matched`. This bound chooses its own λ, so `lam` has no effect."""
    theorem, result, measured = THEOREMS["vae-matched"], run.bound("vae-matched", lam), run.measured
    terms, stretch = result.terms, 1 + measured["k_encoder"] * measured["k_decoder"]
    partners = Step(
        "Lipschitz, by partners",
        "A point's loss changes by at most L = 1 + Kφ·Kθ for each unit that it moves, so R is at most the "
        "mean loss on n fit rows, plus L times the mean distance from a new point to its partner among them.",
        Formula(r"R \le", {"empirical": r"\bar\ell", "average_distance": r"L\,W_1"}),
        "Not in the paper, but from its (C.1): it replaces the Lipschitz step and the diameter",
        "partners",
        terms["empirical"] + terms["average_distance"],
        f"A partner is {short(measured['fit_transport'])} away, where all rows are D ≈ "
        f"{short(measured['mean_distance'])} away. The term is {short(stretch)} × "
        f"{short(measured['fit_transport'])} = {short(terms['average_distance'])}.",
        "W₁ from the data to those rows is unknown, and a matching's cost, U, stands in for it",
    )
    markov = Step(
        "Markov's inequality",
        "Except with probability δ, that W₁ exceeds the U that we measured by no more than a margin, which "
        "uses how spread out the rows really are in place of their worst case.",
        Formula(r"R \le", theorem.latex),
        "Not in the paper: the betting argument of Waudby-Smith and Ramdas (2024)",
        "markov",
        before_allowance(result),
        f"The margin adds {short(terms['exponential_moment'])} + {short(terms['confidence'])}.",
    )
    return chain(result, _true_loss(result), partners, markov)
