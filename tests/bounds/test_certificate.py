from decimal import Decimal
from math import erf, inf, log, nan, sqrt

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import Evidence, curve, result
from pacviz.bounds.formulas.vae import latent_escapes
from pacviz.bounds.result import percent_down, round_up, sentence
from pacviz.util.errors import DivergedError, InputError

N, DIAMETER, GRID, FRAMES = 20_000, sqrt(7.12), (100.0, 10_000.0, 20_000.0, 40_000.0), 30
MEASURED = {
    "n": N,
    "diameter": DIAMETER,
    "model_unseen": True,
    "prior_unseen": True,
    "critic_slope": "proven",
    "reconstruction": 0.362,
    "kl_sum": 0.487 * N,
    "k_encoder": 2.0,
    "k_decoder": 2.0,
    "latent_gap": 0.875,
    "transport": 0.27,
    "log_density_ratio": 0.5,
    "critic_gap": 0.04,
    "kl": 0.1,
    "test_reconstruction": 0.361,
    "test_transport": 0.27,
    "test_critic_gap": 0.04,
}


def evidence(measured=None, **changes):
    planned = {"launch_lam": 20_000.0, "lam_grid": GRID, "lam_scale": 1.0, "planned_frames": FRAMES}
    planned |= {"candidates": 1, "final": True, "as_planned": True}
    return Evidence(MEASURED | (measured or {}), **planned | changes)


def bound(name, lam=20_000.0, **changes):
    return result(THEOREMS[name], evidence(**changes), lam, 0.05)


@pytest.mark.parametrize(
    ("lam", "changes", "share"),
    [
        (20_000, {}, 0.05 / 2),
        (10_000, {}, 0.05 / (2 * 4 * FRAMES)),
        (20_000, {"as_planned": False}, 0.05 / (2 * 4 * FRAMES)),
        (20_000, {"candidates": 7}, 0.05 / 7 / 2),
    ],
)
def test_a_vae_theorem_pays_for_looking_and_for_its_sampled_mean(lam, changes, share):
    certified = bound("vae-4.3", lam, **changes)
    fixed = 0.362 + 0.487 * N / lam + 4 * DIAMETER + lam * 7.12 / (8 * N)
    assert certified.total == pytest.approx(
        fixed + log(2 / share) / lam + DIAMETER * sqrt(log(2 / share) / (2 * N)), rel=1e-12
    )
    assert certified.total - certified.terms["allowance"] == pytest.approx(fixed + log(20) / lam, rel=1e-12)
    assert (certified.status, certified.vacuous, certified.confidence) == ("certified", True, 0.95)


@pytest.mark.parametrize(("as_planned", "share"), [(True, 0.025), (False, 0.025 / FRAMES)])
def test_a_bound_with_no_lam_pays_only_for_the_frames(as_planned, share):
    held_out, transport = (bound(name, 123.0, as_planned=as_planned) for name in ("held-out", "transport"))
    assert held_out.total == pytest.approx(0.362 + DIAMETER * sqrt(log(1 / share) / (2 * N)))
    assert transport.total == pytest.approx(0.27 + DIAMETER * sqrt(log(1 / share) / N))
    assert (held_out.status, held_out.lam) == ("certified", None)


def test_a_k_lipschitz_critic_puts_k_lam_in_all_three_terms():
    certified = bound("gan-3.1-ii", 100.0, launch_lam=100.0, lam_scale=3.0)
    assert certified.lam == 300
    assert certified.total == pytest.approx(0.27 + (0.5 + log(40)) / 300 + 300 * 7.12 / (4 * N))


def test_a_negative_density_ratio_stops_at_minus_the_confidence_term_and_has_no_best_lam():
    mild, wild = ({"log_density_ratio": value} for value in (-1.0, -50.0))
    assert bound("gan-3.1-ii", 100.0, measured=mild).terms["kl"] == pytest.approx(-0.01)
    terms = bound("gan-3.1-ii", 100.0, measured=wild).terms
    assert terms["kl"] == -terms["confidence"]
    best = [curve(THEOREMS["gan-3.1-ii"], evidence(m), np.array(GRID), 0.05).best for m in (mild, wild)]
    assert best == [0, None]


@pytest.mark.parametrize(
    ("name", "lam", "changes"),
    [("vae-4.3", 15_000.0, {}), ("vae-4.3", 20_000.0, {"final": False}), ("gan-3.1-i", 100.0, {})],
)
def test_an_estimate_has_no_allowance_and_claims_no_probability(name, lam, changes):
    estimate = bound(name, lam, **changes)
    assert estimate.status == "estimate"
    assert "allowance" not in estimate.terms
    assert "probability" not in sentence(estimate)


def test_the_sentence_says_what_the_number_means_and_what_dominates():
    assert sentence(bound("vae-4.3")) == (
        "With probability 95%, the expected reconstruction loss is at most 12.45. "
        "The average distance term dominates (86%). The bound is vacuous: 2.669 is known with no data."
    )


def test_a_test_estimate_above_the_bound_is_explained():
    assert "test rows" in sentence(bound("transport", measured={"test_transport": 0.9}))


@pytest.mark.parametrize("value", [nan, inf])
def test_a_measurement_that_is_not_finite_is_an_error(value):
    with pytest.raises(DivergedError):
        bound("vae-4.3", measured={"kl_sum": value})


@settings(derandomize=True, database=None)
@given(st.floats(1e-12, 1e12))
def test_a_shown_bound_is_never_below_the_bound(value):
    assert value <= float(round_up(value)) <= value * 1.0011


@pytest.mark.parametrize("delta", [0.05, 0.1, 0.3, 0.001, 1 / 3, 1e-12, 1e-300])
def test_a_shown_confidence_is_never_above_the_confidence(delta):
    shown = Decimal(percent_down(1 - delta).removesuffix("%"))
    assert shown < 100
    assert -Decimal("1e-12") <= 100 * (1 - Decimal(repr(delta))) - shown <= Decimal("1e-6")


UNBOUNDED = {"diameter": None, "latent": "gaussian", "k_star": 1.5, "dim": 3, "test_regeneration": 0.2}


@pytest.mark.parametrize("candidates", [1, 7])
def test_theorem_4_4_shows_the_confidence_that_it_really_has(candidates):
    certified = bound("vae-4.4", measured=UNBOUNDED, candidates=candidates)
    a_squared = (certified.terms["average_distance"] / (4 * 1.5)) ** 2 / 3 - 1
    assert certified.confidence == pytest.approx(0.95 - candidates * N * 3 / 2 * np.exp(-a_squared / 2))
    assert "With probability 94%" in sentence(certified)
    assert (certified.ceiling, certified.vacuous) == (None, False)


@pytest.mark.parametrize("coordinates", [1, 2, 50])
@pytest.mark.parametrize("a", [0.5, 1.0, 3.0])
def test_theorem_4_4s_further_failure_is_at_least_the_true_chance_of_an_escape(coordinates, a):
    assert latent_escapes(coordinates, 1, a) >= 1 - erf(a / sqrt(2)) ** coordinates


def test_a_sampled_mean_in_an_unbounded_space_is_paid_for_by_gaussian_concentration():
    allowance = bound("vae-5.3", measured=UNBOUNDED).terms["allowance"]
    assert allowance == pytest.approx(log(4) / N + 2 * sqrt(2 * log(2 / 0.025) / N))


def test_a_learned_variance_scales_the_ceiling_and_the_sampling_error():
    scaled = {"sigma1": 0.25, "k_sigma": 0.5, "scaled_reconstruction": 1.0, "test_scaled_reconstruction": 1.0}
    certified = bound("vae-f.1", measured=scaled)
    assert certified.ceiling == 4 * DIAMETER
    assert certified.terms["allowance"] == pytest.approx(log(4) / N + 4 * DIAMETER * sqrt(log(80) / (2 * N)))


@pytest.mark.parametrize(("k_star", "k_generator"), [(3.0, 5.0), (5.0, 3.0)])
def test_theorem_3_4_takes_the_larger_of_the_two_constants(k_star, k_generator):
    manifold = {"latent": "uniform", "dim": 2, "cube_latent": 2, "k_star": k_star, "k_generator": k_generator}
    assert bound("gan-3.4-ii", measured=manifold).terms["exponential_moment"] == pytest.approx(25 * 2 / 4)


@pytest.mark.parametrize(
    ("name", "measured", "reason"),
    [
        ("vae-4.3", UNBOUNDED, "finite diameter"),
        ("held-out", UNBOUNDED, "finite diameter"),
        ("vae-c.4", UNBOUNDED, "uniform"),
        ("vae-4.4", {}, "Gaussian"),
        ("vae-f.1", {}, "variance is learned"),
        ("gan-3.4-ii", {"latent": "uniform"}, "every draw"),
    ],
)
def test_a_theorem_whose_assumptions_fail_is_never_computed(name, measured, reason):
    with pytest.raises(InputError, match=reason):
        bound(name, measured=measured)
