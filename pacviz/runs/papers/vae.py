"""Tables 1 and 2 of the VAE supplement: Theorem 4.3 at nine values of λ."""

from functools import partial

from pacviz.bounds.published import VAE_TABLES, VaeTable
from pacviz.bounds.result import round_up
from pacviz.bounds.terms import TERMS
from pacviz.runs.papers.experiment import Experiment
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.results import Cell
from pacviz.util import tables
from pacviz.util.text import Json

# The labs' default is tuned for watching. At λ = 2n it ends 9% above the published loss.
_STEPS = 1200
_COMPARED = ("true_risk", "empirical", "kl", "average_distance", "exponential_moment", "total")
_LABELS = {"true_risk": "true risk", "total": "total"} | {name: term.label for name, term in TERMS.items()}
_KL = (
    "Ours is the true KL; the published column is not. The authors' code passes σ where the formula expects "
    "ln σ². That adds 0.36 nats for each unused latent axis, and misses the cost of a narrow posterior, so "
    "it stays near 2 nats a point at every λ."
)
_KL_ON = {
    "two-gaussians": "Here one axis is used and the true KL stays below that, so our totals are the smaller.",
    "circle": "The circle uses two axes, which narrow as λ grows: from λ = 10n the true KL is above that, "
    "and our totals are the larger.",
}
_BOX = (
    "The supplement's text truncates at 4σ, but this table's average distance and exponential moment come "
    "from a box at 3σ. We use that box."
)
_PLAIN = (
    "As in the paper, these totals leave out the allowance, so they are estimates. A run's certified "
    "total is a little larger."
)


def _row(table: VaeTable, index: int, cell: Cell) -> Json:
    result = cell.bounds["vae-4.3"]
    terms = {name: term for name, term in result.terms.items() if name != "allowance"}
    ours: Json = {"true_risk": result.true_risk, **terms, "total": sum(terms.values())}
    printed = table.rows[index]._asdict() | {"average_distance": table.average_distance}
    published = {name: printed[name] for name in _COMPARED}
    return {
        "lam": result.lam,
        **ours,
        "ceiling": result.ceiling,
        "certified": result.total,
        "published": published,
        "difference": {name: ours[name] - value for name, value in published.items()},
    }


def _share(row: Json, name: str) -> float:
    return float(row["difference"][name] / row["published"][name])


def _table(rows: list[Json]) -> tables.Table:
    lines: list[list[tables.Cell]] = []
    for row in rows:
        ours = [round_up(row[name]) if name == "total" else f"{row[name]:.4g}" for name in _COMPARED]
        lines += [
            [row["label"].removeprefix("λ = "), "ours", *ours],
            ["", "published", *(f"{row['published'][name]:g}" for name in _COMPARED)],
            ["", "difference, %", *(f"{round(100 * _share(row, name), 1) or 0:+.1f}" for name in _COMPARED)],
        ]
    return tables.Table(["λ", "source", *(_LABELS[name] for name in _COMPARED)], lines)


def _findings(rows: list[Json]) -> list[str]:
    def furthest(*names: str) -> float:
        return max(abs(_share(row, name)) for row in rows for name in names)

    best, ceiling = min(rows, key=lambda row: row["total"]), rows[0]["ceiling"]
    at_n = min(rows, key=lambda row: row["lam"])
    return [
        f"Our reconstruction losses are within {furthest('true_risk', 'empirical'):.1%} of the published "
        "ones, and the average distance and the exponential moment within "
        f"{furthest('average_distance', 'exponential_moment'):.2%}.",
        f"At {at_n['label']} the published KL is {at_n['published']['kl'] / at_n['kl']:.2f} times ours; "
        f"ours is the larger in {sum(row['difference']['kl'] > 0 for row in rows)} of {len(rows)} rows.",
        f"Our smallest total is {round_up(best['total'])}, at {best['label']}; the paper's is "
        f"{min(row['published']['total'] for row in rows):g}. The domain's diameter is {round_up(ceiling)}, "
        f"so {sum(row['total'] >= ceiling for row in rows)} of these {len(rows)} bounds are vacuous.",
    ]


def _experiment(number: int, table: VaeTable) -> Experiment:
    lams = ",".join(f"n/{row.n_over_lam}" for row in table.rows)
    return Experiment(
        f"vae-table-{number}",
        f"VAE paper, {table.name}: Theorem 4.3 on {table.dataset}",
        make_design("vae", {"dataset": table.dataset, "lam": lams, "steps": str(_STEPS)}),
        partial(_row, table),
        _table,
        _findings,
        (f"{_KL} {_KL_ON[table.dataset]}", *([_BOX] if table.dataset == "two-gaussians" else []), _PLAIN),
        "vae-4.3",
    )


EXPERIMENTS = [_experiment(number, table) for number, table in enumerate(VAE_TABLES, 1)]
