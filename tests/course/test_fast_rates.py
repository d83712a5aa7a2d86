"""Lesson 13. The inverted kl's value and moment are tested in test_classic.py."""

import itertools
import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from pacviz.course import classic
from pacviz.course.lessons import coins, fast_rates
from pacviz.course.lessons.fast_rates import KL, LENGTHS, LONG, SHORT, bounds, fall

DELTA = 0.05
CASES = list(itertools.product((0.0, 0.01, 0.1, 0.3), (100, 1000, 10**6)))


@pytest.mark.parametrize(("error", "n"), CASES)
@pytest.mark.parametrize("rate", [0.1, 1, 2])
def test_catonis_bound_is_the_risk_at_which_markovs_inequality_turns_exact(error, n, rate):
    """The oracle solves exp(−λR̂)/E[exp(−λR̂)] = exp(KL)/δ for R, with the binomial's own moment."""

    def excess(risk):
        one_row = stats.bernoulli(risk).pmf([0, 1]) @ np.exp([0, -rate])
        return -rate * n * error - n * math.log(one_row) - KL + math.log(DELTA)

    root = 1 if excess(1) < 0 else optimize.brentq(excess, 0, 1, xtol=1e-15)
    assert classic.catoni(error, KL, n, rate * n, DELTA) == pytest.approx(root, rel=1e-8)


@pytest.mark.parametrize(("error", "n"), CASES)
def test_the_inverted_kl_is_catonis_best_with_ln_2_root_n_added_and_is_below_its_relaxation(error, n):
    kl, inverted = KL + math.log(2 * math.sqrt(n)), classic.inverted_kl(error, KL, n, DELTA)
    best = min(classic.catoni(error, kl, n, rate * n, DELTA) for rate in np.geomspace(1e-3, 50, 2000))
    assert best == pytest.approx(inverted, rel=1e-5)
    budget = (kl - math.log(DELTA)) / n
    assert inverted <= error + math.sqrt(2 * error * budget) + 2 * budget


def chance_of_failing(totals, n, risks, count):
    """The exact chance that the winner of `count` equal coins has a bound below its risk, at each risk.

    `totals` has the bound for each number of mistakes. It rises, so the winner fails if any coin does.
    """
    assert (np.diff(totals) >= 0).all()
    most_mistakes = np.searchsorted(totals, risks) - 1
    return -special.expm1(count * special.log1p(-stats.binom.cdf(most_mistakes, n, risks)))


@pytest.mark.parametrize("n", [100, 1000])
def test_every_form_covers_the_winner_and_a_form_that_ignores_the_choice_does_not(n):
    errors, risks = np.arange(n + 1) / n, np.linspace(0.001, 0.95, 2000)
    forms = {
        "papers": lambda error, kl: error + fast_rates.papers_form(0, n, kl).total,
        "inverted": lambda error, kl: classic.inverted_kl(error, kl, n, DELTA),
        **{
            rate: lambda error, kl, rate=rate: classic.catoni(error, kl, n, rate * n, DELTA)
            for rate in (0.25, 1, 4)
        },
    }
    for name, form in forms.items():
        paid, unpaid = (np.array([form(error, kl) for error in errors]) for kl in (KL, 0))
        assert chance_of_failing(paid, n, risks, fast_rates.COINS).max() <= DELTA, name
        assert chance_of_failing(unpaid, n, risks, 1).max() <= DELTA, name
        assert chance_of_failing(unpaid, n, risks, fast_rates.COINS).max() > 2 * DELTA, name


def test_the_papers_form_is_the_union_bound_of_lesson_1():
    assert bounds(0.3, coins.N)["papers' form"] == pytest.approx(coins.union_bound(0.3, fast_rates.COINS))


def test_the_rates_are_those_that_the_lesson_names():
    assert LONG == 100 * SHORT and fall("papers' form", 0) == pytest.approx(10)
    assert 80 < fall("inverted kl", 0) < 100 and fall("Catoni", 0) == pytest.approx(100, rel=0.01)

    before, last = (bounds(0.1, n) for n in LENGTHS[-2:])
    slow = (before["inverted kl"] - 0.1) / (last["inverted kl"] - 0.1)
    assert slow == pytest.approx(math.sqrt(10), rel=0.05) and last["inverted kl"] < last["papers' form"]
    assert last["Catoni"] - 0.1 > 0.05  # With λ = n, its margin stays.
    assert bounds(0.5, SHORT)["papers' form"] < bounds(0.5, SHORT)["inverted kl"]


def test_each_of_catonis_bets_wins_on_one_stretch_of_errors_and_a_larger_lam_bets_on_fewer():
    [bet] = fast_rates.LESSON.experiments[1].controls
    stretches = np.array([fast_rates.where_catoni_wins(rate) for rate in bet.stops])
    assert (np.diff(stretches, axis=0) <= 0).all()
    for rate, (least, greatest) in zip(bet.stops, stretches, strict=True):
        for error in np.linspace(least, greatest, 9):
            assert (found := bounds(error, SHORT, rate))["Catoni"] < found["inverted kl"]
