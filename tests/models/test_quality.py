"""Default runs against their targets. Those marked slow run with `make test-slow`."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import pacviz

slow = pytest.mark.slow
ANGLES = np.arange(8) * np.pi / 4
CENTRES = {
    "ring": 3 * np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]),
    "grid": np.array([(x, y) for x in (-4, -2, 0, 2, 4) for y in (-4, -2, 0, 2, 4)]),
}


def modes_and_share(run, dataset):
    """A mode is found when it holds a fifth of its fair share within 3σ."""
    near = cdist(run.sample(20_000).to_numpy(), CENTRES[dataset]) <= 0.15
    return int((near.mean(axis=0) >= 0.2 / near.shape[1]).sum()), near.any(axis=1).mean()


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
@pytest.mark.parametrize("seed", [0, 1, 2])
@pytest.mark.parametrize("critic", ["network", "exact"])
@pytest.mark.parametrize(("dataset", "most"), [("ring", 0.25), ("grid", 0.35)])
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
@pytest.mark.parametrize(
    ("model", "settings", "name", "most"),
    [("wgan", {}, "gan-3.1-ii", 0.16), ("vae", {"lam": "10*n"}, "transport", 0.25)],
)
def test_airports_get_a_certificate_that_says_something(model, settings, name, most):
    bound = pacviz.train(model, dataset="airports", **settings).bound(name)
    print(f"airports, {model}: U {bound.terms['empirical']:.3f}, bound {bound.total:.3f}")
    assert bound.terms["empirical"] <= most
    assert (bound.status, bound.vacuous) == ("certified", False)


@slow
@pytest.mark.parametrize("seed", [0, 1, 2])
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
