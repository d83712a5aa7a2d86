"""Default runs against their targets. Those marked slow run with `make test-slow`."""

from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import pacviz

slow = pytest.mark.slow
SEEDS = range(1, 6)  # No default was chosen at these.
ANGLES = np.arange(8) * np.pi / 4
CENTRES = {
    "ring": 3 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]),
    "grid": np.array([(x, y) for x in (-4, -2, 0, 2, 4) for y in (-4, -2, 0, 2, 4)]),
}


def modes_and_share(run, dataset):
    """A mode is found when it holds a fifth of its fair share within 3σ."""
    near = cdist(run.sample(20_000).to_numpy(), CENTRES[dataset]) <= 0.15
    return int((near.mean(axis=0) >= 0.2 / near.shape[1]).sum()), near.any(axis=1).mean()


def certified_interval(run):
    """Its two ends, which are printed beside the other totals."""
    summary = run.summary()
    interval, settings = summary["interval"], summary["settings"]
    totals = ", ".join(f"{name} {bound['total']:.4f}" for name, bound in summary["bounds"].items())
    print(f"{settings['dataset']}, seed {settings['seed']}: {interval['sentence']} {totals}")
    assert interval["status"] == "certified"
    return interval["lower"], interval["upper"]


@pytest.mark.parametrize(
    ("dataset", "reference"),
    [
        ("two-gaussians", (0.362, 0.487, 12.41, 5.52, 1.74, 3.49, 0.385, 0.30)),
        pytest.param("circle", (0.752, 0.939, 18.70, 9.71, 3.50, 5.94, 0.785, 0.40), marks=slow),
    ],
)
def test_the_vae_matches_the_reference_values(dataset, reference):
    run = pacviz.train("vae", dataset=dataset)
    bounds = [
        run.bound(name) for name in ("vae-4.3", "vae-4.2", "vae-5.1", "vae-5.2", "held-out", "transport")
    ]
    plain = [bound.total - bound.terms.get("allowance", 0) for bound in bounds]
    assert [bounds[0].terms["empirical"], bounds[0].terms["kl"], *plain[:4]] == pytest.approx(
        reference[:6], rel=0.08
    )
    assert (np.array(plain[4:]) <= 1.15 * np.array(reference[6:])).all()
    assert all(bound.true_risk <= bound.total for bound in bounds)
    measured = run.summary()["measured"]
    assert (measured["k_encoder"], measured["k_decoder"]) == pytest.approx((2, 2), rel=1e-3)


@slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_vaes_measured_bounds_are_tight(seed):
    run = pacviz.train("vae", dataset="two-gaussians", seed=seed)
    lower, upper = certified_interval(run)
    assert upper <= 1.2 * lower
    assert run.bound("vae-matched").total <= 0.65
    assert run.bound("held-out-measured").total < run.bound("held-out").total


@slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_wgans_interval_on_the_ring_is_narrow(seed):
    run = pacviz.train("wgan", dataset="ring", seed=seed)
    (lower, upper), (modes, share) = certified_interval(run), modes_and_share(run, "ring")
    print(f"{modes} modes, {share:.1%} within 3σ")
    assert upper <= 0.16
    assert lower > 0.03 or upper < 0.1
    assert modes == 8
    assert share >= 0.7
    assert run.bound("gan-3.1-ii").total <= 0.25


@slow
@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("dataset", "most"), [("airports", 0.17), ("penguins", 1.2)])
def test_the_wgan_is_certified_on_a_table_and_beats_one_gaussian(dataset, most, seed):
    run = pacviz.train("wgan", dataset=dataset, seed=seed)
    _, upper = certified_interval(run)
    bound, gaussian = run.bound("gan-3.1-ii"), run.summary()["yardsticks"]["gaussian"]
    print(f"U {bound.terms['empirical']:.3f}, one Gaussian {gaussian:.3f}, ceiling {bound.ceiling:.2f}")
    assert upper <= most
    assert (bound.status, bound.vacuous) == ("certified", False)
    assert bound.terms["empirical"] < gaussian


@slow
@pytest.mark.parametrize("seed", SEEDS)
def test_a_tiny_file_gets_sober_totals_and_is_told_how_many_rows_would_help(seed):
    run = pacviz.train("wgan", data=Path(__file__).with_name("tiny24.csv"), seed=seed)
    certified_interval(run)
    summary = run.summary()
    print(f"ceiling {summary['diameter']:.2f}", *summary["advice"])
    assert max(bound["total"] for bound in summary["bounds"].values()) <= 2 * summary["diameter"]
    assert any("rows, would bring" in line for line in summary["advice"])


@slow
@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize(
    ("dataset", "critic", "most"),
    [("ring", "exact", 0.25), ("grid", "network", 0.35), ("grid", "exact", 0.35)],
)
def test_the_wgan_finds_every_mode_and_is_certified(dataset, most, critic, seed):
    run = pacviz.train("wgan", dataset=dataset, seed=seed, critic=critic)
    modes, share = modes_and_share(run, dataset)
    bound = run.bound("gan-3.1-ii")
    print(f"{dataset}, {critic}, seed {seed}: {modes} modes, {share:.1%} within 3σ, bound {bound.total:.3f}")
    assert modes == len(CENTRES[dataset])
    assert share >= 0.7
    assert bound.status == "certified"
    assert bound.true_risk <= bound.total <= most


@slow
def test_the_vae_on_airports_gets_a_certificate_that_says_something():
    run = pacviz.train("vae", dataset="airports")
    certified_interval(run)
    bound = run.bound("transport")
    print(f"U {bound.terms['empirical']:.3f}")
    assert bound.terms["empirical"] <= 0.25
    assert (bound.status, bound.vacuous) == ("certified", False)
    assert run.summary()["advice"] == []


@slow
@pytest.mark.parametrize("seed", range(11, 21))
def test_the_ebgan_finds_the_ring_and_is_certified(store, seed):
    run = pacviz.train("ebgan", dataset="ring", seed=seed)
    modes, share = modes_and_share(run, "ring")
    bound, untrained = run.bound("gan-3.5-ii"), store.open(run.id).frames()[0].measured["cell_distance"]
    print(f"ebgan, seed {seed}: {modes} modes, {share:.1%} within 3σ, bound {bound.total:.3f}")
    assert modes >= 7
    assert share >= 0.7
    assert (bound.status, bound.ceiling) == ("certified", 2)
    assert bound.true_risk <= bound.total < 0.8
    assert untrained > 1.5


@pytest.mark.parametrize("seed", [SEEDS[0], *(pytest.param(seed, marks=slow) for seed in SEEDS[1:])])
def test_the_mixture_earns_its_bound_on_ring(seed):
    run = pacviz.train("wgan", dataset="ring", generator="mixture", components=8, seed=seed)
    bound = run.summary()["bounds"]["gan-3.1-ii"]
    print(bound["total"], bound["terms"], certified_interval(run), modes_and_share(run, "ring"))
    assert bound["status"] == "certified" and bound["total"] <= 0.5
    assert bound["terms"]["kl"] >= bound["total"] / 5
    assert modes_and_share(run, "ring")[0] == 8


@slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_mixture_on_grid_is_certified_below_one(seed):
    run = pacviz.train("wgan", dataset="grid", generator="mixture", components=25, seed=seed)
    print(total := run.summary()["bounds"]["gan-3.1-ii"]["total"])
    assert total < 1


def mixture_total(**values):
    run = pacviz.train("wgan", dataset="ring", generator="mixture", n=4000, **values)
    return run.summary()["bounds"]["gan-3.1-ii"]["total"]


@slow
def test_the_bound_picks_the_rings_eight_clusters():
    totals = np.array([[mixture_total(components=k, seed=seed) for k in (2, 4, 8, 16, 32)] for seed in SEEDS])
    print(totals.round(2))
    assert (totals.argmin(axis=1) == 2).sum() >= 4


@slow
@pytest.mark.parametrize(
    ("name", "ends"), [("components", (1, 64)), ("sigma0", (0.1, 30)), ("lam", (1, 30_000))]
)
def test_the_mixtures_best_bound_lies_inside_each_sliders_range(name, ends):
    totals = [mixture_total(seed=1, **values) for values in ({}, *({name: end} for end in ends))]
    print(name, totals)
    assert totals[0] < min(totals[1:])
