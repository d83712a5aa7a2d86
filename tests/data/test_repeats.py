"""The guards: silent on independent draws of any distribution, and loud on copies however they travelled."""

import io

import numpy as np
import pytest

from pacviz.data.repeats import copied, dealt_from, duplicated

LAWS = {
    "continuous": lambda rng, n: rng.normal(size=(n, 3)),
    "a line": lambda rng, n: rng.normal(size=(n, 1)),
    "heavy tails": lambda rng, n: rng.standard_cauchy((n, 2)),
    "a coin": lambda rng, n: rng.integers(2, size=(n, 1)) * 1.0,
    "twelve coins": lambda rng, n: rng.integers(2, size=(n, 12)) * 1.0,
    "a rare event": lambda rng, n: (rng.random((n, 2)) < 0.002) * 1.0,
    "few collisions": lambda rng, n: rng.integers(100_000, size=(n, 1)) * 1.0,
    "rounded": lambda rng, n: rng.normal([170, 70], 9, (n, 2)).round(1),
    "Zipf": lambda rng, n: rng.zipf(1.3, (n, 1)) * 1.0,
    "mostly 0": lambda rng, n: rng.exponential(size=(n, 1)) * (rng.random((n, 1)) < 0.3),
    "sorted": lambda rng, n: np.sort(rng.integers(50, size=(n, 1)) * 1.0, axis=0),
    "coarse in float32": lambda rng, n: rng.normal(1.7e9, 1e5, (n, 1)).astype(np.float32).astype(float),
}


def through_text(form):
    def travel(rows):
        np.savetxt(text := io.StringIO(), rows, form)
        return np.loadtxt(io.StringIO(text.getvalue()), ndmin=2)

    return travel


JOURNEYS = {
    "none": np.copy,
    "float32": lambda rows: rows.astype(np.float32).astype(float),
    "standardised in float32": lambda rows: (
        ((rows - 3) / 7).astype(np.float32) * np.float32(7) + np.float64(3)
    ),
    **{form: through_text(form) for form in ("%.6f", "%.3f", "%g")},
}


def false_alarms(law, trials):
    alarms = 0
    for seed in range(trials):
        rng = np.random.default_rng(seed)
        n, m = [(2000, 2000), (30, 2000), (3000, 300), (700, 5000)][seed % 4]
        real, other = LAWS[law](rng, n), LAWS[law](rng, m)
        # The last is a model that has memorised other rows, which it may.
        others = other, other + rng.normal(0, 0.01, other.shape), other[rng.integers(m, size=n)]
        alarms += duplicated(real) + sum(copied(real, rows) + duplicated(rows) for rows in others)
        alarms += dealt_from(real, other) + dealt_from(other, others[-1])
    return alarms


@pytest.mark.parametrize("trials", [4, pytest.param(400, marks=pytest.mark.slow)])
@pytest.mark.parametrize("law", LAWS)
def test_independent_draws_set_nothing_off(law, trials):
    assert false_alarms(law, trials) == 0


@pytest.mark.parametrize("journey", JOURNEYS)
@pytest.mark.parametrize("scales", [[1], [1, 1], [0.05, 3000], [1] * 40], ids=len)
def test_shuffled_copies_are_found_however_they_travelled(journey, scales):
    rng = np.random.default_rng(0)
    real = rng.normal(2, 1, (1000, len(scales))) * scales
    assert copied(real, JOURNEYS[journey](rng.permutation(real)))


@pytest.mark.parametrize("law", LAWS)
def test_a_whole_copy_is_found_in_discrete_data_too(law):
    real = LAWS[law](np.random.default_rng(0), 1000)
    assert copied(real, real.copy())


def test_partial_resampled_and_jittered_copies_are_found():
    rng = np.random.default_rng(0)
    real, fresh = rng.normal(size=(2000, 4)), rng.normal(size=(8000, 4))
    assert copied(real, np.concatenate([fresh, real[:20].astype(np.float32)]))
    assert copied(real[:100], real[rng.integers(100, size=8000)])
    assert copied(real, rng.choice(np.concatenate([real, fresh]), 40_000))
    assert copied(real, real + rng.normal(0, 0.003, real.shape))
    counts = rng.integers(100, size=(2000, 1)) * 1.0
    assert copied(counts, rng.permutation(counts))


def test_duplicates_are_found_within_one_sample():
    rows = np.random.default_rng(0).normal(size=(2000, 2))
    assert duplicated(np.tile(rows, (2, 1))) and duplicated(np.tile(rows[:200], (30, 1)))
    assert duplicated(np.concatenate([rows, rows[:500]]))


def test_joined_rows_are_duplicates_even_with_gaps():
    rng = np.random.default_rng(0)
    rows = rng.normal([170, 70], 9, (60, 2)).round(1).repeat(30, axis=0)
    assert duplicated(rows)
    rows[:900, 0] = np.copysign(np.nan, rng.normal(size=900))
    assert duplicated(rows)
