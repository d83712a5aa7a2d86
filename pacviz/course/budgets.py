"""The stored results of lesson 12, in which a fixed budget of rows is spent in several ways.

`scripts/make_budgets.py` trains the runs. Only these few numbers of each ship, since the runs are large.
"""

from functools import cache

from pydantic import BaseModel, TypeAdapter

from pacviz.util.locations import ASSETS

PATH = ASSETS / "lessons" / "budgets.json"
BUDGETS, SEEDS = (400, 4000), (0, 1, 2)
SHARES = (0.025, 0.1, 0.25, 0.5, 0.975)  # Of the budget, for the learned prior.
BOUNDS = ("gan-3.1-ii", "w1-upper")
TEST_ROWS = 10_000


class Spending(BaseModel, frozen=True):
    """One run on `ring`: a network with a learned prior, or the mixture if there are no fit rows."""

    seed: int
    fit_rows: int
    n: int
    lam: float
    diameter: float
    matching_cost: float  # U on the certificate rows.
    log_density_ratio: float
    totals: dict[str, float]  # The certified total of each of `BOUNDS`.
    test_cost: float  # U on `TEST_ROWS` test rows, so that runs with different n compare.


SPENDINGS = TypeAdapter(list[Spending])


def fit_rows(budget: int, share: float) -> int:
    """Return the number of rows that the prior gets."""
    return round(share * budget)


@cache
def spending(budget: int, share: float, seed: int = SEEDS[0]) -> Spending:
    """Return the run whose prior got this share of the budget. A share of 0 gives the mixture."""
    rows = fit_rows(budget, share)
    stored = SPENDINGS.validate_json(PATH.read_bytes())
    return next(run for run in stored if (run.seed, run.fit_rows, run.n) == (seed, rows, budget - rows))
