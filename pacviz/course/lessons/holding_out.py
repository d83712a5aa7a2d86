"""Lesson 12: a budget of rows, shared between a learned prior and the certificate, against the mixture."""

import math
from collections.abc import Callable

from pacviz.bounds.result import round_up
from pacviz.calculator.case import Case
from pacviz.course import charts
from pacviz.course.blocks import Block, Chart, Formula
from pacviz.course.budgets import BUDGETS, SEEDS, SHARES, TEST_ROWS, Spending, spending
from pacviz.course.classic import DELTA
from pacviz.course.exercise import BoundPart, Exercise, Part, Random, between, in_calculator, pick, typed_case
from pacviz.course.lesson import Control, Lesson, Prediction, State, experiment, numbers
from pacviz.course.lessons.gan import BOUND
from pacviz.util.tables import Table
from pacviz.views.elements import GREY, PINK, VIOLET, axis, line, marks

TIGHTER, ASKED = "w1-upper", 0.25
SENSIBLE = SHARES[1:-1]
_SHARES = {share: f"{100 * share:g}%" for share in SHARES}
_ROWS: dict[str, Callable[[Spending], str]] = {
    "Rows that certify": lambda run: f"{run.n:,}",
    "U on those rows": lambda run: f"{run.matching_cost:.3f}",
    "ln(ρ/π) in nats": lambda run: f"{round(run.log_density_ratio, 1) + 0:.1f}".replace("-", "−"),
    "A tighter bound, `w1-upper`": lambda run: round_up(run.totals[TIGHTER]),
    f"U on {TEST_ROWS:,} test rows": lambda run: f"{run.test_cost:.3f}",
}


def as_case(run: Spending) -> Case:
    """Return Theorem 3.1 with a run's numbers. A run's planned bound gets half of δ, and so does this one."""
    measured = {"empirical": run.matching_cost, "kl": run.log_density_ratio, "diameter": run.diameter}
    return typed_case(BOUND, n=run.n, lam=run.lam, delta=DELTA / 2, **measured)


def ratios(bound_id: str) -> list[float]:
    """Return the mixture's bound over the held-out bound, for each budget, sensible share and seed."""
    return [
        spending(budget, 0, seed).totals[bound_id] / spending(budget, share, seed).totals[bound_id]
        for budget in BUDGETS
        for share in SENSIBLE
        for seed in SEEDS
    ]


def _setting() -> list[Block]:
    return [
        "You have a fixed number of rows from the ring, and want the smallest guarantee. There are two ways "
        "to spend them.",
        "**Hold out**, as in lesson 7. A share of the rows trains a network, which becomes the prior, and "
        "the rest certify it. The KL is then almost zero. Or **train by the bound**, as in lesson 11. "
        "A mixture with one centre for each cluster trains on all the rows, all of them certify it, and it "
        "pays in KL.",
        "Both get Theorem 3.1, with λ fixed beforehand. If λ was guessed well, the bound comes close to the "
        "value below, which is no guarantee itself. Here n counts only the rows that certify:",
        Formula(r"U + \Delta\sqrt{\frac{\ln(\rho(g)/\pi(g)) + \ln(2/\delta)}{n}}"),
    ]


def _prediction() -> Prediction:
    held, mixture = spending(BUDGETS[-1], ASKED), spending(BUDGETS[-1], 0)
    found = (
        f"Holding out certifies {round_up(held.totals[BOUND])}, and the mixture "
        f"{round_up(mixture.totals[BOUND])}."
    )
    return Prediction(
        f"Of {mixture.n:,} rows, holding out gives {held.fit_rows:,} to the prior and certifies on "
        f"{held.n:,}. The mixture uses all {mixture.n:,} for both. Whose bound is smaller?",
        {
            "The mixture's: it wastes no row": f"It wastes none, but pays for all that it learns. {found}",
            "They are about the same": found,
            "The held-out one, by far": found,
        },
        right=2,
    )


def _against_share(budget: int, share: float) -> Chart:
    labels, mixture = [*_SHARES.values()], spending(budget, 0).totals[BOUND]
    held, *others = ([spending(budget, each, seed).totals[BOUND] for each in SHARES] for seed in SEEDS)
    traces = [
        line("held out", labels, held, VIOLET) | {"mode": "lines+markers"},
        marks("at other seeds", labels * len(others), others, VIOLET, "circle-open", 6),
        line("mixture", labels, [mixture] * len(labels), GREY, "dash"),
        marks("yours", [_SHARES[share]], held[SHARES.index(share)], PINK, "diamond", 13),
    ]
    figure = charts.plot(
        traces, axis("the prior's share of the rows", type="category"), axis("bound", rangemode="tozero")
    )
    listed = ", ".join(f"{round_up(total)} at {label}" for label, total in zip(labels, held, strict=True))
    return Chart(figure, f"The held-out bound is {listed}. The mixture's is {round_up(mixture)}.")


@experiment(
    "Move rows from the certificate to the prior. Where is holding out best? Can you make it lose?",
    Control("share", "The prior's share", _SHARES, SHARES[0]),
    Control("budget", "Rows in all", numbers(*BUDGETS), BUDGETS[-1]),
)
def _sharing(state: State) -> list[Block]:
    budget, share = state["budget"], state["share"]
    held, mixture = spending(budget, share), spending(budget, 0)
    return [
        _against_share(budget, share),
        {
            "Held out (certified)": round_up(held.totals[BOUND]),
            "Mixture (certified)": round_up(mixture.totals[BOUND]),
        },
        Table(["Run", "Held out", "Mixture"], [[name, of(held), of(mixture)] for name, of in _ROWS.items()]),
        in_calculator(as_case(held), "Open the held-out bound in the calculator"),
        in_calculator(as_case(mixture), "Open the mixture's bound in the calculator"),
    ]


def _answer(state: State) -> list[Block]:
    held, mixture = spending(BUDGETS[-1], ASKED), spending(BUDGETS[-1], 0)
    starved, unchecked = spending(BUDGETS[0], SHARES[0]), spending(BUDGETS[0], SHARES[-1])
    usual, tighter, confidence = ratios(BOUND), ratios(TIGHTER), math.log(2 / DELTA)
    dearer = (mixture.log_density_ratio + confidence) / confidence
    return [
        f"**For the smallest number, hold out.** With {_SHARES[SENSIBLE[0]]} to {_SHARES[SENSIBLE[-1]]} of "
        f"the rows for the prior, it won at both budgets and at all {len(SEEDS)} seeds. The mixture's bound "
        f"was {min(usual):.1f} to {max(usual):.1f} times as large. Lesson 10's `w1-upper` uses the points' "
        f"measured spread in place of Δ. With it the ratio was {min(tighter):.1f} to {max(tighter):.1f}, "
        "although further rows chose the mixture's λ.",
        f"Look at the fraction under the square root. Giving up {_SHARES[ASKED]} of the rows multiplies "
        f"it by {1 / (1 - ASKED):.2f}. The mixture's {mixture.log_density_ratio:.0f} nats multiply it by "
        f"{dearer:.0f}. Nor need its extra rows give a better generator. Its clouds stay wide to "
        f"save KL, so on test rows it costs {mixture.test_cost:.3f}, against {held.test_cost:.3f}. Those "
        "costs stand in for the truth, and run high.",
        f"**Holding out lost only with a bad split.** Of {BUDGETS[0]} rows, leave {unchecked.n} for the "
        f"certificate, and a good generator gets the bound {round_up(unchecked.totals[BOUND])}. Leave "
        f"{starved.fit_rows} for the prior, and it never sees some clusters, so the bound is "
        f"{round_up(starved.totals[BOUND])} and most of the lead is gone. Fix the split beforehand: "
        "each bound here holds alone, and to keep the best of several you must share δ.",
        "**What the bound buys instead** is a guarantee on the very rows that trained the model, with no "
        "split to choose. It is also an objective to train by, and says what each thing learned has cost. A "
        "held-out score can only judge a model that some other rule has made.",
        "This is one dataset, and the two generators differ too. But Foong, Bruinsma, Burt and Turner also "
        "found the sharpest held-out bounds ahead, for classifiers, in *How Tight Can PAC-Bayes be in the "
        "Small Data Regime?* (2021).",
    ]


def _exercise(rng: Random) -> Exercise:
    rows, kl, diameter = pick(rng, 2000, 4000, 8000), pick(rng, 30, 45, 60), 6.4
    kept, cost, nats = round(rows * pick(rng, 0.5, 0.6, 0.8)), between(rng, 0.15, 0.25), -math.log(DELTA)

    def at_best_lam(n: int, kl: float) -> Case:
        lam = 2 * math.sqrt(n * (kl + nats)) / diameter
        return typed_case(BOUND, n=n, lam=lam, empirical=cost, kl=kl, diameter=diameter)

    held, trained = at_best_lam(kept, 0), at_best_lam(rows, kl)
    return Exercise(
        f"You have {rows:,} rows, and Δ = {diameter}. Every generator here reaches U = {cost}, and every λ "
        "was fixed beforehand and turns out to be the best.",
        (
            BoundPart(
                f"A learned prior leaves {kept:,} certificate rows, and has no KL. What is the bound?",
                held.total,
                "U + Δ√(ln(1/δ)/n).",
                in_calculator(held),
            ),
            BoundPart(
                f"A mixture trains on all the rows, and its ln(ρ/π) is {kl}. What is its bound?",
                trained.total,
                "U + Δ√((ln(ρ/π) + ln(1/δ))/n), with all the rows for n.",
                in_calculator(trained),
            ),
            Part(
                "At which ln(ρ/π) would the two be equal?",
                nats * (rows / kept - 1),
                f"The two roots are equal at ln(1/δ) × ({rows:,}/{kept:,} − 1).",
            ),
        ),
    )


LESSON = Lesson(
    "Why not just hold out?",
    "Is it better to set rows aside, or to train on them all and pay?",
    _setting,
    _prediction,
    (_sharing,),
    _answer,
    _exercise,
)
