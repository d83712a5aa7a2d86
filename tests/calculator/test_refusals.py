import re

import pytest

import pacviz
from tests.calculator.examples import PLAIN


@pytest.mark.parametrize(
    ("bound_id", "changes", "words"),
    [
        ("w1-lower", {}, "needs samples"),
        ("kernel-upper", {}, "needs samples"),
        ("vae-9", {}, "no bound 'vae-9'"),
        ("vae-4.3", {"diameter": None, "kl": None}, "also needs KL (kl), Δ (diameter)"),
        ("vae-4.3", {"radius": 1}, "'radius' is not an input"),
        ("vae-4.3", {"empirical": float("nan")}, "(empirical) must be a finite number"),
        ("vae-4.3", {"kl": float("inf")}, "(kl) must be a finite number"),
        ("vae-4.3", {"kl": "many"}, "(kl) must be a finite number"),
        ("vae-4.3", {"n": True}, "n must be a finite number"),
        ("vae-4.3", {"n": 2.5}, "n must be a whole number"),
        ("vae-4.3", {"n": 0}, "n must be a whole number"),
        ("vae-4.3", {"delta": 1}, "δ (delta) must be"),
        ("vae-4.3", {"lam": -1}, "λ must be"),
        ("vae-4.3", {"lam": float("nan")}, "λ must be"),
        ("vae-4.3", {"kl": -1}, "(kl) cannot be -1"),
        ("gan-3.1-i", {"kl": -1}, "(kl) cannot be -1"),
        ("vae-4.3", {"empirical": 3.1}, "(empirical) cannot be 3.1"),
        ("gan-3.5-ii", {"empirical": 2.1}, "at most 2"),
        ("vae-f.1", {"sigma1": 1}, "(sigma1) must be"),
        ("vae-4.4", {"a": 4}, "no confidence left"),
        ("vae-4.4", {"a": 4.55}, "a must be above 4.56"),
        ("vae-4.3", {"diameter": 1e200}, "the exponential moment term of vae-4.3 is not a finite number"),
        ("vae-4.3", {"delta": 1e-300, "decoders": 1e300}, "(delta) is too small"),
        ("vae-4.2", {"lam": "best"}, "typed for one λ"),
        ("vae-4.2", {"lam": "n/2", "n": None}, "needs n"),
        ("gan-3.1-ii", {"lam": "best", "kl": -3}, "at or below ln δ"),
    ],
)
def test_a_missing_or_impossible_input_is_refused_by_name(bound_id, changes, words):
    with pytest.raises(pacviz.InputError, match=re.escape(words)):
        pacviz.bound(bound_id, **PLAIN | changes)


def test_the_a_that_a_refusal_asks_for_is_accepted():
    assert 0 < pacviz.bound("vae-4.4", **PLAIN | {"a": 4.56}).confidence < 0.05


def test_form_ii_takes_a_negative_kl_but_never_below_its_confidence_term():
    terms = pacviz.bound("gan-3.1-ii", **PLAIN | {"kl": -50}).terms
    assert terms["kl"] == -terms["confidence"] < 0
