import numpy as np
import ot
import pytest
from scipy.spatial.distance import cdist, pdist
from scipy.stats import wasserstein_distance

from pacviz.data.named.datasets import DATASETS
from pacviz.distances.wasserstein import transport
from pacviz.distances.wasserstein.transport import optimal_critic, transport_cost
from pacviz.util.errors import DivergedError


def exact(x, y):
    return ot.emd2([], [], cdist(x, y), numItermax=10_000_000)


@pytest.mark.parametrize("dimension", [1, 2, 10])
@pytest.mark.parametrize(("cells", "polish"), [(1, False), (16, False), (16, True), (128, True)])
def test_u_is_never_below_exact_transport(dimension, cells, polish):
    rng = np.random.default_rng(dimension)
    for _ in range(5):
        x, y = rng.normal(size=(300, dimension)), rng.exponential(size=(300, dimension))
        assert transport_cost(x, y, cells, polish) >= exact(x, y) - 1e-12


@pytest.mark.parametrize("name", ["ring", "circle", "grid"])
def test_u_is_within_two_percent_of_exact_transport_in_the_plane(name):
    rng = np.random.default_rng(0)
    x, y = DATASETS[name].draw(rng, 2500), DATASETS[name].draw(rng, 2500) + rng.normal(0, 0.1, (2500, 2))
    assert 1 - 1e-12 <= transport_cost(x, y) / exact(x, y) <= 1.02


def test_u_is_exact_on_a_small_sample():
    x, y = np.random.default_rng(0).normal(size=(2, 500, 1))
    assert transport_cost(x, y) == pytest.approx(wasserstein_distance(x.ravel(), y.ravel()))


def test_a_collapsed_generator_costs_its_mean_distance():
    x = np.random.default_rng(0).normal(size=(3000, 2))
    assert transport_cost(x, np.full_like(x, 0.1)) == pytest.approx(np.linalg.norm(x - 0.1, axis=1).mean())


def test_a_nan_is_an_error_and_not_a_cost_of_zero():
    x = np.zeros((2000, 2))
    y = x.copy()
    y[7] = np.nan
    with pytest.raises(DivergedError):
        transport_cost(x, y)


def test_a_plan_with_wrong_marginals_is_refused(monkeypatch):
    monkeypatch.setattr(transport.ot, "emd", lambda a, b, cost, **_: np.zeros_like(cost))
    with pytest.raises(RuntimeError, match="marginals"):
        transport_cost(*np.random.default_rng(0).normal(size=(2, 100, 2)), cells=8)


def test_the_optimal_critic_is_1_lipschitz_and_attains_the_distance():
    rng = np.random.default_rng(0)
    real, fake = rng.normal(size=(80, 2)), rng.normal(1, 2, (80, 2))
    both = np.concatenate([real, fake])
    values = optimal_critic(real, fake, both)
    assert (pdist(values[:, None]) <= pdist(both) + 1e-9).all()
    assert values[:80].mean() - values[80:].mean() == pytest.approx(exact(real, fake))
