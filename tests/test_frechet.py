import numpy as np
import pytest
from scipy.linalg import hadamard, sqrtm

from pacviz.distances.frechet import frechet_distance

RNG = np.random.default_rng(0)


def test_diagonal_gaussians_have_the_closed_form():
    # Orthogonal columns of ±1: their sample mean is 0, and their sample covariance exactly I.
    unit = hadamard(8)[:, 1:4] * np.sqrt(7 / 8)
    x, y = unit * [1, 2, 3], unit * [2, 2, 0.5] + [3, 0, 4]
    assert frechet_distance(x, y) == pytest.approx(5**2 + 1**2 + 2.5**2, rel=1e-12)


def test_it_agrees_with_scipys_matrix_square_root():
    x, y = (RNG.normal(size=(rows, 40)) @ RNG.normal(size=(40, 40)) + RNG.normal() for rows in (300, 200))
    one, other = np.cov(x.T), np.cov(y.T)
    expected = np.sum((x.mean(0) - y.mean(0)) ** 2) + np.trace(one + other - 2 * sqrtm(one @ other).real)
    assert frechet_distance(x, y) == pytest.approx(expected, rel=1e-8)


def test_it_is_exact_with_fewer_rows_than_features():
    x = RNG.normal(size=(20, 100))
    assert frechet_distance(x, x + 0.5) == pytest.approx(25, rel=1e-10)
