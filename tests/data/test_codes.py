"""Missing-value codes: found in every column that holds them, and not in clean tables."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from pacviz.data.codes import find_codes

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=12)
generators = st.integers(0, 2**32).map(np.random.default_rng)

CLEAN = {
    "Gaussian": lambda rng, n: rng.normal(size=n),
    "ages up to 99": lambda rng, n: rng.integers(18, 100, n),
    "incomes": lambda rng, n: rng.lognormal(10, 1, n).round(-2),
    "profits": lambda rng, n: rng.normal(0, 1000, n).round(),
    "heavy tails": lambda rng, n: rng.standard_cauchy(n),
    "counts": lambda rng, n: rng.negative_binomial(0.3, 0.02, n),
    "rain": lambda rng, n: rng.exponential(size=n).round(1) * (rng.random(n) > 0.6),
    "signs": lambda rng, n: rng.choice([-1, 1], n),
    "a scale from −1": lambda rng, n: rng.integers(-1, 6, n),
    "a scale from −1 with halves": lambda rng, n: np.append(rng.integers(-1, 6, n), 4.5),
    "hours": lambda rng, n: rng.choice([0, 24, 48, 96], n),
    "powers of two": lambda rng, n: 2 ** rng.integers(8, 17, n),
    "prices": lambda rng, n: rng.choice([0.99, 1.99, 4.99, 9.99], n),
    "years": lambda rng, n: rng.integers(95, 100, n),
    "a constant": lambda rng, n: np.full(n, 99),
    "only gaps": lambda rng, n: np.full(n, np.nan),
}


def holding(values, code, count):
    values = np.array(values, float)
    values[:count] = code
    return values


@pytest.mark.parametrize("law", CLEAN)
@seeded
@given(rng=generators, n=st.sampled_from([100, 1000, 10_000]))
def test_a_clean_column_holds_no_code(law, rng, n):
    assert find_codes({"x": CLEAN[law](rng, n) * 1.0}) == {}


@pytest.mark.parametrize(
    "code", [-999, -9999, -99, -9, -1, -200, 999, 9999, 999.9, -32768, 65535, 9.96921e36]
)
@seeded
@given(rng=generators, n=st.sampled_from([200, 5000]))
def test_a_code_in_three_percent_of_the_ages_is_found(code, rng, n):
    ages = holding(rng.integers(18, 90, n), code, count := 3 * n // 100)
    ages[-n // 10 :] = np.nan
    assert find_codes({"age": ages, "height": rng.normal(170, 9, n)}) == {code: {"age": count}}


@pytest.mark.parametrize(
    ("law", "count"), [("incomes", 1), ("profits", 30), ("a constant", 30), ("signs", 1)]
)
@seeded
@given(rng=generators)
def test_minus_999_is_found_even_once_or_among_other_values(law, count, rng):
    values = holding(CLEAN[law](rng, 1000), -999, count)
    assert find_codes({"x": values}) == {-999: {"x": np.count_nonzero(values == -999)}}


@seeded
@given(rng=generators)
def test_a_code_from_one_column_is_sought_in_all(rng):
    columns = {
        "co": holding(rng.gamma(3, 0.7, 600).round(1), -200, 100),
        "nox": holding(rng.gamma(2, 150, 600).round(), -200, 1),
        "nmhc": holding(rng.gamma(2, 100, 600).round(), -200, 540),
        "broken": np.full(600, -200.0),
        "balance": holding(rng.normal(0, 300, 600).round(), -200, 50),
        "profit": holding(rng.normal(0, 300, 600).round(), -200, 1),
    }
    counts = {name: np.count_nonzero(values == -200) for name, values in columns.items() if name != "profit"}
    assert find_codes(columns) == {-200: counts}


@seeded
@given(rng=generators)
def test_a_column_in_which_the_code_is_data_is_not_listed(rng):
    columns = {
        "children": holding(rng.poisson(2, 1000), 99, 20),
        "weight": holding(rng.normal(85, 12, 1000).round(), 99, 1),
        "percentile": rng.integers(100, size=1000) * 1.0,
        "height": holding(rng.normal(170, 9, 1000).round(1), -1, 20),
        "vote": rng.integers(-1, 2, 1000) * 1.0,
        "sign": rng.choice([-1.0, 1.0], 1000),
    }
    assert find_codes(columns) == {-1: {"height": 20}, 99: {"children": 20}}


def test_a_family_of_codes_is_found_whole():
    answers = np.repeat([1.0, 2, 3, 4, 5, 96, 97, 98, 99], [50, 50, 50, 50, 50, 4, 3, 1, 9])
    assert find_codes({"q": answers}) == {96: {"q": 4}, 97: {"q": 3}, 98: {"q": 1}, 99: {"q": 9}}


@pytest.mark.filterwarnings("error")
@settings(seeded, max_examples=100)
@given(
    arrays(float, st.tuples(st.integers(0, 40), st.integers(0, 3)), elements=st.floats() | st.just(-999.0))
)
def test_every_count_is_that_of_the_cells_with_the_code(rows):
    columns = {str(at): values for at, values in enumerate(rows.T)}
    for code, counts in find_codes(columns).items():
        assert counts == {name: np.count_nonzero(columns[name] == code) for name in counts} != {}
