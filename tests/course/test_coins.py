"""Lessons 1 and 3."""

import itertools
import math

import numpy as np
import pytest
from scipy import stats

from pacviz.course.lessons import LESSONS, coins, confidence

SEEDS = range(20)
STOPS = {control.name: control.stops for control in LESSONS[3].controls}


def test_the_winners_expected_error_matches_a_simulation():
    """The standard error is 0.0004, and the tolerance 7 of them: a false alarm is rarer than 1e-9."""
    winners = [coins.winner_error(seed, 1000) for seed in range(1500)]
    assert np.mean(winners) == pytest.approx(coins.expected_winner_error(1000), abs=0.003)
    assert coins.expected_winner_error(1) == pytest.approx(0.5)


def test_a_paid_winner_of_lesson_3_has_lesson_1s_union_bound():
    paid = confidence.claims(LESSONS[3].state(method="paid"))
    unpaid = confidence.claims(LESSONS[3].state(method="model"))
    assert coins.union_bound(0.3, 100) == pytest.approx(0.3 + math.sqrt(math.log(100 / 0.05) / 200))
    assert paid - unpaid == pytest.approx(coins.union_bound(0, 100) - coins.union_bound(0, 1))


@pytest.mark.parametrize("method", ["fixed", "paid"])
def test_an_honest_method_is_exactly_within_delta_at_every_stop(method):
    for count, delta in itertools.product(STOPS["coins"], STOPS["delta"]):
        assert 0 < confidence.failure_probability({"method": method, "coins": count, "delta": delta}) <= delta


@pytest.mark.parametrize(
    ("method", "kl", "rivals", "honest"),
    [
        ("fixed", 0, 1, True),
        ("paid", math.log(100), 100, True),
        ("model", 0, 100, False),
        ("prior", -math.log(0.505), 100, False),
    ],
)
def test_honest_bounds_stay_within_delta_and_cheats_do_not_on_every_seed(method, kl, rivals, honest):
    """A false alarm has probability 1e-6 a method, nearly all from the comparison with the exact chance."""
    most_mistakes = math.ceil(100 * (0.5 - math.sqrt((kl + math.log(20)) / 200))) - 1
    chance = 1 - stats.binom.sf(most_mistakes, 100, 0.5) ** rivals
    assert confidence.failure_probability(LESSONS[3].state(method=method)) == pytest.approx(chance)

    counts = [confidence.failures(LESSONS[3].state(method=method, seed=seed)) for seed in SEEDS]
    assert max(counts) <= 50 if honest else min(counts) > 150
    assert stats.binomtest(sum(counts), 1000 * len(SEEDS), chance).pvalue > 1e-6
