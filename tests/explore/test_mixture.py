"""Exploring the mixture: its clouds follow λ, K and σ₀, and end where a fresh run would."""

import base64

import numpy as np
import pytest

from pacviz.explore.start import Start, make_explorer
from pacviz.models.gan.family import GAN
from pacviz.views.panel.clouds import CLOUDS, PRICES, PRIOR
from pacviz.views.panel.scene import Scenes
from tests.explore.test_explorer import from_example, settle, start_of

EXAMPLE = "example-wgan-ring-mixture"


def width(explorer):
    return explorer.measure().arrays["centre_deviations"].mean()


def test_the_clouds_swell_back_to_the_prior_as_lam_falls_and_shrink_onto_the_data_as_it_rises(store):
    explorer, run = from_example(store, EXAMPLE), store.open(EXAMPLE)
    assert explorer.measure().scalars["transport"] < 0.2  # The first picture is already near the last.
    assert settle(explorer, lam="1")["kl"] < 0.5 and width(explorer) == pytest.approx(2, rel=0.05)
    again = settle(explorer, lam=str(run.plan.lam))
    assert again["kl"] == pytest.approx(run.frames()[-1].measured["kl"], rel=0.1)
    assert again["transport"] < 0.2 and width(explorer) < 0.1


def test_a_run_hands_on_no_weight_that_saw_its_certificate_rows(store):
    run = store.open(EXAMPLE)
    start = start_of("wgan", dataset="ring", generator="mixture").with_weights_of(run)
    assert start.follows_run and not start.weights
    assert Start.from_message(start.to_message()).follows_run


def test_a_new_sigma0_gives_its_kl_at_once_and_a_new_k_its_centres(store):
    explorer = from_example(store, EXAMPLE)
    before = explorer.measure()
    explorer.steer({"sigma0": 0.5})
    after = explorer.measure()
    assert after.arrays["centre_means"] == pytest.approx(before.arrays["centre_means"], abs=1e-5)
    assert GAN.estimate_at(explorer.wanted, before.scalars, 0)["kl"] == pytest.approx(
        after.scalars["kl"], rel=1e-5
    )

    assert explorer.shows_at_once({"components": 3})
    explorer.steer({"components": 3})
    assert explorer.measure().arrays["centre_means"].shape == (3, 2) and not explorer.settled


def test_with_few_rows_it_memorises_them_and_the_spare_rows_show_it():
    explorer = make_explorer(start_of("wgan", dataset="circle", generator="mixture"))
    measured = settle(explorer, n=16, components=16, lam="10000")
    assert measured["transport"] < measured["test_transport"] / 2
    explorer.steer({"n": 17})
    assert not explorer.settled
    assert settle(explorer, n=2, components=64)["transport"] < 0.2


@pytest.mark.parametrize("columns", [1, 2, 4])
def test_a_cloud_is_drawn_at_two_deviations_in_the_datas_own_units(small_run, coarse_measuring, columns):
    rows = np.random.default_rng(0).normal(100, 5, (80, columns))
    run = small_run("wgan", data=rows, n=20, steps=2, generator="mixture", components=2)
    scenes, arrays = Scenes(run.plan, run.shown_data(), (0, 1)[:columns]), run.arrays(2)
    scene = scenes.stills(arrays)["Posterior"]
    traces = {trace["name"]: trace for trace in scene["data"]}
    centre, spread = run.plan.space.scaling.centre[0], run.plan.space.scaling.spread[0]

    def across(name):
        return np.frombuffer(base64.b64decode(traces[name]["x"]["bdata"]), "<f4")

    means, deviations = (arrays[name][:, 0].astype(float) for name in ("centre_means", "centre_deviations"))
    assert np.nanmax(across(PRIOR)) == pytest.approx(centre + 2 * spread, rel=1e-3)
    assert np.nanmin(across(CLOUDS)) == pytest.approx(
        centre + spread * (means - 2 * deviations).min(), rel=1e-3
    )
    prices = [float(text) for text in traces[PRICES]["text"] if text]
    assert sum(prices) == pytest.approx(arrays["centre_nats"].sum(), abs=0.11)
