"""Figures 1 and 2 of the GAN paper: Theorem 3.1 at seven values of σ₀.

The theorem has two forms. Form i measures the generator with a critic, and form ii with a transport cost.
"""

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
    "The paper plots these results but prints no numbers, so we compare our results with its conclusions.",
    "The paper calls form i of Theorem 3.1, which uses a critic, a certificate. That needs the best possible "
    "critic. With a trained critic it is only an estimate, and it can lie below the transport cost. Form ii "
    "uses the transport cost itself, and is certified for each σ₀ separately. To pick the best of R values "
    "of σ₀, divide δ by R.",
    "The paper calls σ₀ both a covariance and a standard deviation; here it is a standard deviation. In the "
    "paper's λ = n/1024, n counts all training rows. Our n counts half of them, so the same λ is n/512 here.",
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
        f"The paper finds its bounds non-vacuous. Our smallest certified bound is {totals[0]}, where "
        f"{round_up(best['bounds'][FORM_II]['ceiling'])} is known with no data.",
        f"The largest certified bound is {totals[2]}, at {worst['label']}; the second largest is "
        f"{totals[1]}, at {second['label']}.",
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
