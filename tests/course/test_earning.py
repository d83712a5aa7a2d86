"""What lessons 11 and 12 conclude from stored runs. These tests fail if new runs do not bear it out."""

import math
from itertools import product

import numpy as np
import pytest

import pacviz
from pacviz.course import budgets
from pacviz.course.budgets import BUDGETS, SEEDS, SHARES, spending
from pacviz.course.examples import example
from pacviz.course.lessons import earning, holding_out
from pacviz.data.named.datasets import DATASETS
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from scripts.make_budgets import spend

BOUND = "gan-3.1-ii"


def cloud_width(run):
    return run.arrays["centre_deviations"].mean()


def test_a_larger_lam_shrinks_the_clouds_of_the_sites_mixture_from_the_priors_width():
    runs = [example(f"wgan-ring-mixture{end}") for end in ("-lam-10", "-lam-30", "-lam-100", "", "-lam-3000")]
    widths = np.array([cloud_width(run) for run in runs])
    assert (widths[1:] < widths[:-1] / 2).all() and widths[0] == pytest.approx(2, rel=0.15)
    assert np.argmin([run.bound(BOUND).total for run in runs]) == 3


def test_the_kl_catches_the_mixture_that_memorises(store):
    runs = [earning.memoriser(lam) for lam in earning.LAMS]
    bounds = [earning.at_its_best(run) for run in runs]
    for run, bound in zip(runs, bounds, strict=True):
        assert np.array_equal(store.splits(run.run).certificate, earning.memorised_rows())
        assert bound.status == "certified" and bound.true_risk < bound.total
        assert bound.total == min(run.bound(BOUND, lam).total for lam in run.plan.lam_grid)
    assert (np.diff([bound.terms["empirical"] for bound in bounds]) < 0).all()
    assert (np.diff([cloud_width(run) for run in runs]) < 0).all()
    assert (np.diff([run.measured["kl"] for run in runs]) > 0).all()

    modest, cheat = bounds[0], bounds[-1]
    assert cheat.vacuous and not modest.vacuous and runs[0].measured["kl"] < 1
    assert cheat.terms["empirical"] < cheat.true_risk / 10 and cheat.true_risk < modest.true_risk
    apart = np.linalg.norm(runs[-1].arrays["centre_means"][:, None] - earning.memorised_rows(), axis=2)
    assert len(apart) == runs[-1].plan.n and apart.min(axis=0).max() < 0.05  # Every row has its centre.
    ignoring_the_kl = cheat.terms["empirical"] + cheat.terms["confidence"]
    assert ignoring_the_kl < cheat.true_risk


def test_the_bound_picks_the_k_that_the_test_rows_pick_and_shares_delta_as_the_sweep_does(store):
    bounds = {size: earning.of_size(size).bound(BOUND) for size in earning.SIZES}
    assert bounds[4].total < bounds[32].total and bounds[4].true_risk > bounds[32].true_risk
    assert earning.best_size() == 8 == min(bounds, key=lambda size: bounds[size].true_risk)
    for size, bound in bounds.items():
        alone = pacviz.open_run(f"example-wgan-ring-mixture-n4000-k{size}").bound(BOUND)
        assert bound.total == pytest.approx(alone.total + math.log(5) / alone.lam)
        assert bound.status == "certified" and bound.true_risk < bound.total
    assert bounds[4].terms["empirical"] > 4 * bounds[8].terms["empirical"]
    assert bounds[32].true_risk < bounds[4].true_risk and bounds[32].total > bounds[4].total

    cell, best = Results(Sweep.open(store, earning.SWEEP)).best(BOUND)
    assert (cell.settings.components, best.total) == (8, bounds[8].total)


def test_each_stored_total_of_a_budget_is_theorem_3_1_with_half_of_delta():
    for budget, share, seed in product(BUDGETS, (0, *SHARES), SEEDS):
        run = spending(budget, share, seed)
        margin = (run.log_density_ratio + math.log(40)) / run.lam + run.lam * run.diameter**2 / (4 * run.n)
        assert run.totals[BOUND] == pytest.approx(run.matching_cost + margin)
        assert holding_out.as_case(run).total == pytest.approx(run.totals[BOUND])
        assert run.test_cost < run.totals[BOUND]
        assert abs(run.log_density_ratio) < 0.3 if share else run.log_density_ratio > 20


def test_holding_out_wins_unless_the_split_is_bad():
    assert min(holding_out.ratios(BOUND)) > 1.5 and min(holding_out.ratios("w1-upper")) > 1.3
    for budget, seed, name in product(BUDGETS, SEEDS, budgets.BOUNDS):
        assert spending(budget, SHARES[-1], seed).totals[name] > spending(budget, 0, seed).totals[name]
    held, mixture = spending(BUDGETS[-1], holding_out.ASKED), spending(BUDGETS[-1], 0)
    assert held.test_cost < mixture.test_cost
    starved, usual, unchecked = (spending(BUDGETS[0], share) for share in (SHARES[0], 0, SHARES[-1]))
    lead = usual.totals[BOUND] - spending(BUDGETS[0], holding_out.ASKED).totals[BOUND]
    assert usual.totals[BOUND] - starved.totals[BOUND] < lead / 2 and starved.test_cost > 1
    assert unchecked.test_cost < usual.test_cost
    x, y = DATASETS["ring"].splits(starved.n, starved.seed, starved.fit_rows).fit.T
    assert len(set(np.round(np.arctan2(y, x) / (np.pi / 4)) % 8)) < 8  # The clusters that its prior sees.


def test_the_script_gives_the_stored_results_of_a_budget_again(store):
    """Another processor rounds differently, and may end a little elsewhere."""
    again, stored = spend(BUDGETS[0], 0, SEEDS[0]), spending(BUDGETS[0], 0)
    assert (again.n, again.fit_rows, again.lam) == (stored.n, stored.fit_rows, stored.lam)
    assert again.totals == pytest.approx(stored.totals, rel=0.05)
    assert again.test_cost == pytest.approx(stored.test_cost, rel=0.2)
