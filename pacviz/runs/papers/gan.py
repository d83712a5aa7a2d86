"""Figures 1 and 2 of the GAN paper: Theorem 3.1 at seven values of σ₀."""

from pacviz.bounds.published import GAN_SIGMA0
from pacviz.bounds.result import round_up
from pacviz.runs.papers.experiment import Experiment
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.results import Cell
from pacviz.util.tables import Table
from pacviz.util.text import Json

FORM_I, FORM_II = "gan-3.1-i", "gan-3.1-ii"
PAPERS_LAM = "n/512"  # Its n/1024 counts the fit rows too.
_DISCREPANCIES = (
    "The paper plots these results and prints no values, so there is no difference to take: its findings "
    "stand beside ours instead.",
    "The paper calls form i a certificate. With one trained critic in place of the best one it is an "
    "estimate, and it can lie below the transport cost. Form ii is certified, each for its own σ₀; a pick "
    "among them needs δ/R.",
    "The paper calls σ₀ both a covariance and a standard deviation; here it is the latter. Its λ = n/1024 "
    "counts all training rows, which is n/512 here.",
)


def _row(_: int, cell: Cell) -> Json:
    by_critic = cell.bounds[FORM_I]
    return {
        "sigma0": cell.settings.model_dump()["sigma0"],
        "train_risk": by_critic.terms["empirical"],
        "test_risk": by_critic.true_risk,
        "bounds": {name: cell.bounds[name].to_dict() for name in (FORM_I, FORM_II)},
    }


def _table(rows: list[Json]) -> Table:
    header = ["σ₀", "train risk", "test risk", "form i (estimate)", "test U", "form ii (certified)"]
    lines = [
        [
            f"{row['sigma0']:g}",
            f"{row['train_risk']:.4g}",
            f"{row['test_risk']:.4g}",
            round_up(row["bounds"][FORM_I]["total"]),
            f"{row['bounds'][FORM_II]['true_risk']:.4g}",
            round_up(row["bounds"][FORM_II]["total"]),
        ]
        for row in rows
    ]
    return Table(header, lines)


def _findings(rows: list[Json]) -> list[str]:
    gap = max(abs(row["train_risk"] - row["test_risk"]) for row in rows)
    best, *_, second, worst = sorted(rows, key=lambda row: row["bounds"][FORM_II]["total"])
    totals = [round_up(row["bounds"][FORM_II]["total"]) for row in (best, second, worst)]
    return [
        f"The paper finds the train and the test risk close. Ours differ by at most {gap:.2g}.",
        f"The paper finds its bounds non-vacuous. Our form ii starts at {totals[0]}, where "
        f"{round_up(best['bounds'][FORM_II]['ceiling'])} is known with no data.",
        f"The worst is {worst['label']}, with form ii at {totals[2]}; the next is {second['label']}, at "
        f"{totals[1]}.",
    ]


EXPERIMENTS = [
    Experiment(
        f"gan-figure-{number}",
        f"GAN paper, Figure {number}: Theorem 3.1 on {dataset}",
        make_design(
            "wgan",
            {"dataset": dataset, "latent": "2", "lam": PAPERS_LAM, "sigma0": ",".join(map(str, GAN_SIGMA0))},
        ),
        _row,
        _table,
        _findings,
        _DISCREPANCIES,
        FORM_II,
    )
    for number, dataset in enumerate(("ring", "grid"), 1)
]
