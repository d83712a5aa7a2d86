import itertools
import math

import mpmath
import numpy as np
import pytest
from scipy import optimize, special, stats

from pacviz.course import classic
from pacviz.course.lessons import LESSONS, posterior

CASES = list(itertools.product((0.0, 0.02, 0.3, 0.9), (0.0, 5.3), (10, 200, 10**6)))


@pytest.mark.parametrize(("error", "kl", "n"), CASES)
def test_the_inverted_kl_is_mpmaths_root_and_never_above_mcallester(error, kl, n):
    with mpmath.workdps(40):
        budget, p = (kl + mpmath.log(2 * mpmath.sqrt(n) / 0.05)) / n, mpmath.mpf(error)

        def excess(q):
            return (p * mpmath.log(p / q) if p else 0) + (1 - p) * mpmath.log((1 - p) / (1 - q)) - budget

        root = mpmath.findroot(excess, (p + 1e-30, 1 - mpmath.mpf("1e-30")), solver="bisect", maxsteps=200)
        assert classic.mcallester(error, kl, n, 0.05) == pytest.approx(float(p + mpmath.sqrt(budget / 2)))
    assert classic.inverted_kl(error, kl, n, 0.05) == pytest.approx(float(root), abs=1e-12)
    assert classic.inverted_kl(error, kl, n, 0.05) <= classic.mcallester(error, kl, n, 0.05)


@pytest.mark.parametrize("risk", [0.01, 0.1, 0.5, 0.93])
def test_each_form_covers_the_exact_moment_of_theorem_2_1(risk):
    """Solving each bound for the moment that it charges, against the sum over every count of mistakes."""
    n, lam, delta = 200, 100, 0.05
    errors, log_chance = np.arange(n + 1) / n, stats.binom.logpmf(np.arange(n + 1), n, risk)

    def log_moment(gaps):
        return special.logsumexp(log_chance + gaps) - math.log(delta)

    assert log_moment(lam * (risk - errors)) <= lam * classic.linear(0, 0, n, lam, delta).total
    assert log_moment(2 * n * (risk - errors) ** 2) <= 2 * n * classic.mcallester(0, 0, n, delta) ** 2
    two_coins = stats.entropy([errors, 1 - errors], [[risk], [1 - risk]])
    assert log_moment(n * two_coins) <= -n * math.log(1 - classic.inverted_kl(0, 0, n, delta))


def test_gibbs_is_the_minimum_that_a_general_optimiser_finds():
    errors, log_prior = np.array([0.1, 0.12, 0.2, 0.15]), np.log([0.1, 0.2, 0.3, 0.4])

    def objective(logits):
        weights = special.softmax(logits)
        return 40 * weights @ errors + stats.entropy(weights, np.exp(log_prior))

    found = special.softmax(optimize.minimize(objective, np.zeros(4), tol=1e-9).x)
    assert np.exp(classic.gibbs(log_prior, errors, 40)) == pytest.approx(found, abs=1e-5)


@pytest.mark.parametrize("view", [{}, {"centre": 0.6, "width": 0.02, "lam": 20}, {"width": 0.001, "seed": 9}])
def test_a_posterior_exceeds_gibbs_by_its_kl_from_gibbs_over_lam(view):
    state = LESSONS[2].state(**view)
    bell, gibbs = posterior.Posterior.of(state), posterior.Posterior.of(state | {"posterior": "gibbs"})
    gap = stats.entropy(bell.weights, gibbs.weights) / state["lam"]
    assert bell.linear.total - gibbs.linear.total == pytest.approx(gap)
    assert bell.linear.values["kl"] == pytest.approx(stats.entropy(bell.weights, np.ones(201)))


def test_single_draws_average_to_the_linear_bound_and_fail_within_delta():
    """Theorem 2.2 on 200 samples, with the failure probability over the draw summed exactly.

    The mean of 200 values in [0, 1] is compared with δ. It is about 0.001, so a false alarm has a probability
    under 1e-10 (Chernoff).
    """
    failed = []
    for seed in range(200):
        gibbs = posterior.Posterior.of(LESSONS[2].state(posterior="gibbs", seed=seed))
        pairs = zip(posterior.training_errors(seed), np.log(gibbs.weights * 201), strict=True)
        bounds = np.array([classic.single_draw(error, ratio, 200, 100, 0.05) for error, ratio in pairs])
        assert gibbs.weights @ bounds == pytest.approx(gibbs.linear.total)
        drawn, bound = gibbs.draw()
        assert bound == pytest.approx(bounds[drawn])
        failed.append(gibbs.weights @ (bounds < posterior.RISKS))
    assert np.mean(failed) <= 0.05


def test_the_exact_risks_are_the_mean_training_errors():
    """80,000 points: by Hoeffding, one of the 201 means strays by 0.012 with probability under 1e-7."""
    mean = np.mean([posterior.training_errors(seed) for seed in range(400)], axis=0)
    assert mean == pytest.approx(posterior.RISKS, abs=0.012)
