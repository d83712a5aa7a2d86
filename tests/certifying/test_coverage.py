"""`certify` and `compare` on distributions whose distance is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.mixture import GaussianMixture

import pacviz

pytestmark = pytest.mark.filterwarnings("ignore:Column .* holds the outlier")
LAWS = {
    "uniform": stats.uniform(),
    "normal": stats.norm(),
    "cauchy": stats.cauchy(),
    "pareto": stats.pareto(1.2),
}


def true_distance(shift, found):
    """A shift moves any law by exactly its length, with no clipping."""
    return shift / found.to_dict()["scaling"]["spread"][0]


def trial(law, columns, shift, seed, delta, n=200):
    rng, offset = np.random.default_rng(seed), np.eye(columns)[0] * shift
    real, generated = (law.rvs((count, columns), random_state=rng) for count in (n, 3 * n))
    return pacviz.certify(real, generated + offset, delta=delta)


@pytest.mark.parametrize("trials", [3, pytest.param(100, marks=pytest.mark.slow)])
@pytest.mark.parametrize("columns", [1, 3, 12])
@pytest.mark.parametrize("name", LAWS)
def test_the_interval_holds_the_distance_between_a_law_and_its_shift(name, columns, trials):
    law, misses = LAWS[name], 0
    for seed in range(trials):
        shift = (0.3, 1, 3)[seed % 3] * (law.ppf(0.75) - law.ppf(0.25))
        found = trial(law, columns, shift, seed, 0.05)
        assert found.status == "certified"
        misses += not found.lower.total <= true_distance(shift, found) <= found.upper.total
    assert misses <= 0.05 * trials


def zero_or(law, chance):
    return lambda rng, count: law.rvs(count, random_state=rng) * (rng.random(count) > chance)


def rarely_times(factor, chance):
    return lambda rng, count: rng.normal(size=count) * np.where(rng.random(count) < chance, factor, 1)


ON_A_LINE = {
    "an atom at the edge": (zero_or(stats.expon(), 0.6), zero_or(stats.norm(0.4, 0.8), 0)),
    "atoms at both edges": (
        lambda rng, count: rng.normal(0.5, 1, count).clip(0, 1),
        zero_or(stats.norm(0.5), 0),
    ),
    "a heavy tail in the data": (zero_or(stats.pareto(1.5), 0), zero_or(stats.uniform(1, 2), 0)),
    "a heavy tail in the model": (zero_or(stats.norm(), 0), zero_or(stats.t(1.5), 0)),
    "rare huge rows in the model": (zero_or(stats.norm(), 0), rarely_times(1000, 0.01)),
}


@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", ON_A_LINE)
def test_the_interval_holds_the_unclipped_distance_on_a_line(name, trials):
    (real, generated), misses = ON_A_LINE[name], 0
    rng = np.random.default_rng(0)
    truth = stats.wasserstein_distance(real(rng, 10**6), generated(rng, 10**6))
    for _ in range(trials):
        found = pacviz.certify(real(rng, 600), generated(rng, 1000), scaling="none")
        assert found.status == "certified"
        misses += not found.lower.total <= truth <= found.upper.total
    assert misses <= 0.05 * trials


SIZES, KINDS = (0.0, 1.0, 4.0, np.nan), ("usual", "other", "rare", "never real")
# The chances of each size and of each kind, in the data and in the model.
MIXED = {
    "rare categories": ([0.5, 0.3, 0.2, 0], [0.7, 0.29, 0.01, 0], [0.5, 0.3, 0.2, 0], [0.2, 0.2, 0.3, 0.3]),
    "gaps in both": ([0.4, 0.3, 0.2, 0.1], [0.6, 0.4, 0, 0], [0.1, 0.1, 0.2, 0.6], [0.6, 0.4, 0, 0]),
    "gaps in the model": ([0.5, 0.3, 0.2, 0], [0.6, 0.4, 0, 0], [0.3, 0.2, 0.1, 0.4], [0.6, 0.4, 0, 0]),
    "equal laws": ([0.4, 0.3, 0.2, 0.1], [0.7, 0.29, 0.01, 0], [0.4, 0.3, 0.2, 0.1], [0.7, 0.29, 0.01, 0]),
}


def exact_distance(chances, centre, spread, kinds_in_fit):
    """By linear programming over all pairs of a size and a kind, placed as the manual says."""
    sizes = [[0, 1] if np.isnan(size) else [(size - centre) / spread, 0] for size in SIZES]
    kinds = [[kind == one for one in kinds_in_fit] + [kind not in kinds_in_fit] for kind in KINDS]
    points = np.array([size + kind for size in sizes for kind in kinds], float)
    masses = np.concatenate([np.outer(*chances[:2]).ravel(), np.outer(*chances[2:]).ravel()])
    each, every = np.eye(len(points)), np.ones(len(points))
    margins = np.vstack([np.kron(each, every), np.kron(every, each)])
    return optimize.linprog(cdist(points, points).ravel(), A_eq=margins, b_eq=masses).fun


@pytest.mark.parametrize("trials", [20, pytest.param(200, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", MIXED)
def test_the_interval_holds_the_distance_between_laws_with_categories_and_gaps(name, trials):
    rng, chances, misses = np.random.default_rng(0), MIXED[name], 0

    def table(count, sizes, kinds):
        return pd.DataFrame(
            {"size": rng.choice(SIZES, count, p=sizes), "kind": rng.choice(KINDS, count, p=kinds)}
        )

    for _ in range(trials):
        real, fit = table(500, *chances[:2]), table(100, *chances[:2])
        found = pacviz.certify(real, table(1000, *chances[2:]), fit)
        truth = exact_distance(chances, fit["size"].mean(), fit["size"].std(ddof=0), sorted(set(fit["kind"])))
        assert found.status == "certified" and (found.lower.total > 0 or name == "equal laws")
        misses += not found.lower.total <= truth + 1e-9 <= found.upper.total
    assert misses <= 0.05 * trials


def test_both_ends_come_near_the_truth_so_that_a_wrong_one_would_show():
    found = trial(LAWS["normal"], 1, 1.0, 0, 0.05, n=8000)
    truth = true_distance(1.0, found)
    assert 0.85 * truth < found.lower.total <= truth <= found.upper.total < 1.15 * truth


@pytest.mark.parametrize("trials", [2, pytest.param(60, marks=pytest.mark.slow)])
@pytest.mark.parametrize("columns", [1, 3, 12])
@pytest.mark.parametrize("name", ["normal", "cauchy"])
def test_equal_distributions_are_not_proved_apart(name, columns, trials):
    proved = 0
    for seed in range(trials):
        real, a, b = LAWS[name].rvs((3, 300, columns), random_state=seed)
        found = pacviz.compare(real, {"a": a, "b": b}, delta=0.2)
        assert {one.status for one in found.values()} == {"certified"}
        proved += bool(found.nearer) or any(one.lower.total > 0 for one in found.values())
    assert proved <= 0.2 * trials


def test_a_mixture_of_16_is_within_015_of_two_half_moons_and_proved_nearer_than_one_gaussian():
    fit, real = np.split(make_moons(15_000, noise=0.05, random_state=0)[0], [6000])
    models = {k: GaussianMixture(k, random_state=np.random.RandomState(0)).fit(fit) for k in (16, 1)}
    found = pacviz.compare(real, {k: lambda n, k=k: models[k].sample(n)[0] for k in models}, fit)
    assert tuple(found.table().loc["16", ["status", "n", "m"]]) == ("certified", 9000, 36_000)
    assert found["16"].upper.total <= 0.15
    assert (found.nearer, found.undecided) == ([("16", "1")], [])
    # The yardstick's Gaussian is clipped to the fit rows' box at no cost, so its U is the smaller.
    assert 1 < found["1"].yardsticks["model"] / found["1"].yardsticks["gaussian"] < 1.2
