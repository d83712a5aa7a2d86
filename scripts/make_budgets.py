"""Train the runs of lesson 12, and store their results: `python scripts/make_budgets.py`."""

import os
import tempfile
from itertools import product

import pacviz
from pacviz.course import budgets
from pacviz.course.budgets import Spending
from pacviz.data.named.datasets import DATASETS
from pacviz.data.named.kinds import Synthetic
from pacviz.distances.wasserstein.transport import transport_cost


def spend(budget: int, share: float, seed: int) -> Spending:
    """Train one run with pacviz's defaults, and return its results. A share of 0 trains the mixture."""
    fit_rows, ring = budgets.fit_rows(budget, share), DATASETS["ring"]
    model = {"fit_rows": fit_rows} if fit_rows else {"generator": "mixture"}
    run = pacviz.train("wgan", dataset="ring", n=budget - fit_rows, seed=seed, **model)
    summary, bounds = run.summary(), {name: run.bound(name) for name in budgets.BOUNDS}
    assert isinstance(ring, Synthetic) and all(bound.status == "certified" for bound in bounds.values())
    test = ring.splits(summary["n"], seed, test_rows=budgets.TEST_ROWS).test
    return Spending(
        seed=seed,
        fit_rows=fit_rows,
        n=summary["n"],
        lam=summary["lam"],
        diameter=summary["diameter"],
        matching_cost=summary["measured"]["transport"],
        log_density_ratio=summary["measured"]["log_density_ratio"],
        totals={name: bound.total for name, bound in bounds.items()},
        test_cost=transport_cost(test, run.sample(budgets.TEST_ROWS).to_numpy()),
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["PACVIZ_HOME"] = home
        runs = []
        for seed, budget, share in product(budgets.SEEDS, budgets.BUDGETS, (0, *budgets.SHARES)):
            runs.append(spend(budget, share, seed))
            print(runs[-1], flush=True)
    budgets.PATH.write_bytes(budgets.SPENDINGS.dump_json(runs, indent=1) + b"\n")


if __name__ == "__main__":
    main()
