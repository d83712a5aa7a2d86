"""The interval from arrays alone, against the formulas written out and against distances that are known."""

import math
from dataclasses import replace

import numpy as np
import ot
import pytest
from scipy.optimize import minimize_scalar
from scipy.spatial.distance import cdist

from pacviz.bounds.formulas.moments import moment, summarise
from pacviz.bounds.result import total_text
from pacviz.data.domain import Ball, Box, Everywhere, Pixels
from pacviz.distances import rows
from pacviz.distances.distance import Samples
from pacviz.distances.evidence import build_evidence
from pacviz.distances.wasserstein import W1, witness
from pacviz.distances.wasserstein import measurements as distance
from pacviz.distances.wasserstein.yardsticks import yardsticks
from pacviz.util.errors import InputError

CHOSEN_BEFOREHAND = ("copies", "reach", "fit_radii", "pilot_radii", "fit_witness", "pilot_witness")


def evidence_of(real, fit, fakes, pilots, domain):
    facts = {"n": len(real), "diameter": domain.diameter, "model_unseen": True}
    return build_evidence(W1.measure(Samples(real, fit, fakes, pilots, domain)), facts, first_hand=True)


def distance_interval(real, fit, fakes, pilots, domain, delta):
    return W1.interval(evidence_of(real, fit, fakes, pilots, domain), delta)


def cube(columns, side=2.0):
    return Box(low=(0,) * columns, high=(side,) * columns)


def samples(seed, columns=2, shift=0.5, n=200, k=4):
    """Real, fit, fake and pilot rows of two unit cubes. W₁ is the shift between them."""
    rng, offset = np.random.default_rng(seed), np.eye(columns)[0] * shift
    real, fit, fakes, pilots = (rng.uniform(size=(count, columns)) for count in (n, 300, k * n, 300))
    return real, fit, fakes + offset, pilots + offset


def written_out(lam, *values):
    return sum((-np.log(1 - lam * y / len(y)) - lam * y / len(y)).sum() for y in values) / lam


@pytest.mark.parametrize("share_of_limit", [1e-4, 0.1, 0.99])
@pytest.mark.parametrize("law", ["normal", "standard_cauchy", "exponential"])
def test_a_summary_gives_the_moment_from_just_above(law, share_of_limit):
    values = getattr(np.random.default_rng(0), law)(size=5000).clip(-60, 60)
    lam = share_of_limit * len(values) / 60
    exact = written_out(lam, values)
    assert exact <= moment(lam, (len(values), summarise(values, 60))) <= 1.02 * exact
    with pytest.raises(ValueError, match="above its limit"):
        summarise(values, values.max() / 2)


def test_both_ends_are_the_formulas_written_out():
    (real, fit, fakes, pilots), domain, n, m = samples(1), cube(2), 200, 800
    found = distance_interval(real, fit, fakes, pilots, domain, delta=0.1)
    price = math.log(4 / 0.1)  # Half of δ for each end, and half of that for the planned result.

    centre = fit.mean(axis=0)
    r = [np.linalg.norm(part - centre, axis=1) for part in (real, fakes, fit, pilots)]
    furthest = cdist([centre], [[0, 0], [0, 2], [2, 0], [2, 2]]).max()

    def expected_price(lam):
        like_them = (np.tile(r[2], 2), n), (np.tile(r[3], 8), m)
        return price / lam + sum(written_out(lam * len(y) / count, y) for y, count in like_them)

    best = minimize_scalar(expected_price, bounds=(1, 0.99 * n / furthest), method="bounded").x
    lam, u = found.upper.lam, ot.emd2([], [], cdist(real, fakes))
    assert lam == pytest.approx(best, rel=0.02)
    assert found.upper.terms["empirical"] == pytest.approx(u)
    assert 0 <= found.upper.total - (u + price / lam + written_out(lam, *r[:2])) < 1e-4
    assert "kl" not in found.upper.terms

    chosen, lam = witness.pick_witness(fit, pilots, domain, n, m), found.lower.lam
    f = chosen.function
    x, y = (f.sign * (cdist(part, f.anchors) - f.heights).min(axis=1) for part in (real, fakes))
    spread = written_out(lam, chosen.real_centre - x, y - chosen.fake_centre)
    assert lam <= 0.99 * n / domain.diameter * (1 + 1e-12)
    assert 0 <= (x.mean() - y.mean() - price / lam - spread) - found.lower.total < 1e-4

    assert float(total_text(found.lower)) <= found.lower.total < 0.5 < found.upper.total
    ends = f"{total_text(found.lower)} and {total_text(found.upper)}"
    assert found.sentence == f"With probability 90%, the Wasserstein distance is between {ends}."


@pytest.mark.parametrize("columns", [1, 3, 12])
def test_the_interval_holds_a_known_distance_and_proves_it_positive(columns):
    for seed in range(8):
        found = distance_interval(*samples(seed, columns, 1.0, k=1), cube(columns), delta=0.05)
        assert 0.2 < found.lower.total <= 1.0 <= found.upper.total


@pytest.mark.parametrize("columns", [1, 12])
def test_two_samples_of_one_distribution_give_a_lower_end_of_0(columns):
    for seed in range(8):
        lower = distance_interval(*samples(seed, columns, 0, k=1), cube(columns, 1), delta=0.05).lower
        assert (lower.total, total_text(lower), lower.vacuous) == (0, "0", True)


def test_pilots_that_are_also_scored_would_prove_them_apart():
    real, fit, fakes, _ = samples(0, 12, 0, k=1)
    assert distance_interval(real, fit, fakes, fakes, cube(12, 1), delta=0.05).lower.total > 0.1


def test_no_witness_centre_or_lam_depends_on_a_real_row_or_a_scored_point(monkeypatch):
    picked, pick = [], distance.pick_witness
    monkeypatch.setattr(distance, "pick_witness", lambda *given: picked.append(pick(*given)) or picked[-1])
    real, fit, fakes, pilots = samples(2, n=100)

    def choices(*parts):
        measured, found = W1.measure(Samples(*parts, cube(2))), distance_interval(*parts, cube(2), 0.05)
        f, centres = picked[-1].function, (picked[-1].real_centre, picked[-1].fake_centre)
        chosen = [measured[name] for name in CHOSEN_BEFOREHAND], found.lower.lam, found.upper.lam
        return (*chosen, f.anchors.tolist(), f.heights.tolist(), f.sign, centres), found.upper.total

    usual, total = choices(real, fit, fakes, pilots)
    for other in ((2 * real**3, fit, fakes, pilots), (real, fit, fakes**2 / 2, pilots)):
        chosen, moved = choices(*other)
        assert chosen == usual and moved != total
    for other in ((real, fit**3, fakes, pilots), (real, fit, fakes, pilots**2 / 2)):
        assert choices(*other)[0] != usual


def test_every_witness_is_1_lipschitz_and_the_dual_one_survives_rounding():
    real, fit, fakes, _ = samples(3, columns=3)
    anchors, heights, _ = witness.potentials(fit, fakes[:300])
    rounded = witness.potentials(fit, fakes[:300].astype(np.float32).astype(float))[1]
    assert rounded == pytest.approx(heights, abs=1e-5)
    for f in (witness.Cones(anchors, heights), witness.Cones(fit, np.zeros(300), -1.0)):
        values = f(at := np.concatenate([real, fit, anchors]))
        assert (np.abs(values[:, None] - values) <= cdist(at, at) + 1e-12).all()
    dual = witness.Cones(anchors, heights)
    assert dual(fit).mean() - dual(anchors).mean() == pytest.approx(ot.emd2([], [], cdist(fit, anchors)))


@pytest.mark.parametrize("domain", [cube(4, 1), Ball(radius=0.8), Pixels(side=2)], ids=lambda d: d.kind)
def test_every_row_is_projected_and_the_reach_is_the_domains(domain):
    parts = [6 * part - 3 for part in samples(4, columns=4, n=50)]
    outside, inside = (
        distance_interval(*each, domain, 0.05) for each in (parts, [*map(domain.project, parts)])
    )
    assert outside.upper.total == pytest.approx(inside.upper.total)
    assert outside.lower.terms == pytest.approx(inside.lower.terms)
    centre, far = rows.mean(parts[1], domain), 100 * np.random.default_rng(0).normal(size=(50_000, 4))
    assert 0.999 < rows.radii(far, centre, domain).max() / rows.reach(centre, domain) <= 1 + 1e-12


def test_models_that_share_delta_each_get_their_share():
    evidence = evidence_of(*samples(5), cube(2))
    one, shared = W1.interval(evidence, 0.01), W1.interval(replace(evidence, candidates=5), 0.05)
    assert (shared.lower.total, shared.upper.total) == pytest.approx((one.lower.total, one.upper.total))


def test_what_gives_no_interval_is_refused_in_one_line():
    real, fit, fakes, pilots = samples(6)
    for parts, domain, words in (
        ((real, fit, fakes[:-1], pilots), cube(2), "needs a multiple of"),
        ((real, fit[:1], fakes, pilots), cube(2), "two or more real rows"),
        ((real, fit, fakes, pilots * np.nan), cube(2), "finite numbers"),
        ((real, fit, fakes, pilots), Everywhere(), "finite diameter"),
    ):
        with pytest.raises(InputError, match=words):
            distance_interval(*parts, domain, 0.05)


def test_the_yardsticks_are_what_they_say():
    rng, wide = np.random.default_rng(7), Box(low=(-30, -30), high=(30, 30))
    real, fit = rng.normal(size=(2, 600, 2)) @ [[2, 1], [0, 0.1]]
    found = yardsticks(real, fit, wide, rng)
    assert found["mean_transport"] == pytest.approx(cdist(real, [fit.mean(axis=0)]).mean())
    assert found["real_transport"] == pytest.approx(ot.emd2([], [], cdist(real, fit)))
    assert found["gaussian_transport"] < 0.15 * found["mean_transport"]
    # From ±1 to N(0, 1) on a line, W₁ is E ||z| − 1|.
    real, fit = rng.choice([-1.0, 1.0], size=(2, 4000, 1))
    found = yardsticks(real, fit, Box(low=(-9,), high=(9,)), rng)
    assert found["gaussian_transport"] == pytest.approx(0.535, abs=0.03)


def test_the_witness_finds_clusters_that_are_too_narrow():
    """Two Gaussian clusters far apart. Halving their σ moves a point by σ/2 × √(π/2) on average."""

    def sample(rng, count, sigma):
        return rng.normal(scale=sigma, size=(count, 2)) + rng.choice([-3, 3], (count, 1)) * [1, 0]

    def bound(seed, careful):
        rng, box = np.random.default_rng(seed), Box(low=(-4, -4), high=(4, 4))
        fit, pilots = sample(rng, 800, 0.1), sample(rng, 800, 0.05)
        measured = Samples(sample(rng, 4000, 0.1), fit, sample(rng, 4000, 0.05), pilots, box, 0.0, careful)
        facts = {"n": 4000, "diameter": box.diameter, "model_unseen": True}
        return W1.interval(build_evidence(W1.measure(measured), facts, first_hand=True), 0.05).lower.total

    truth = 0.05 * math.sqrt(math.pi / 2)
    plain, careful = (np.array([bound(seed, careful) for seed in range(10)]) for careful in (False, True))
    assert (careful < truth).all()
    assert plain.max() < 0.4 * truth < np.median(careful)
