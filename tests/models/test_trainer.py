"""A trainer on its own: arrays, settings and a generator of random numbers, and no folder."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.certificate import result
from pacviz.data.named.datasets import DATASETS
from pacviz.models.catalogue import MODELS, VaeSettings, WganSettings
from pacviz.models.gan.wgan import Wgan
from pacviz.models.vae.trainer import Vae
from pacviz.util.errors import InputError
from tests.support import build_model

pytestmark = pytest.mark.usefixtures("coarse_measuring")

SPLITS = DATASETS["two-gaussians"].splits(400, seed=0)


def bound(name, evidence):
    return result(THEOREMS[name], evidence, evidence.launch_lam, 0.05)


def test_the_generator_of_random_numbers_decides_the_model_and_the_seed_does_not():
    def first_weights(rng, seed=0):
        return Vae(SPLITS, VaeSettings(seed=seed), rng).weights()["encoder.vector"]

    rng = np.random.default_rng(3)
    first = first_weights(rng)
    assert torch.equal(first, first_weights(np.random.default_rng(3), seed=9))
    assert not torch.equal(first, first_weights(rng))


@pytest.mark.parametrize("model", ["vae", "wgan"])
def test_a_trainer_that_pauses_at_a_runs_frames_is_that_run(small_run, model):
    run, trainer = small_run(model, steps=24), build_model(model)
    for step in run.plan.frame_steps:
        trainer.train(until=step)
    last = run.frames()[-1]
    assert trainer.measure(last.index, final=True).scalars == last.measured


def test_a_vae_follows_a_new_lam_and_new_constants_from_the_weights_that_it_has():
    vae = Vae(SPLITS, VaeSettings(lam="n", steps=150, width=32), np.random.default_rng(0))
    vae.train()
    before, weights = vae.evidence().measured, vae.weights()
    vae.change(lam="100*n", k_encoder=4, k_decoder=1.5)
    assert all(torch.equal(weights[name], now) for name, now in vae.weights().items())
    with pytest.raises(InputError, match="follow"):
        vae.take_step()
    vae.follow(*vae.recipe.stages)
    vae.train()
    after = vae.evidence()
    assert (vae.step, after.launch_lam) == (300, 40_000)
    assert after.measured["reconstruction"] < before["reconstruction"] / 2
    assert after.measured["kl_sum"] > 2 * before["kl_sum"]
    assert (after.measured["k_encoder"], after.measured["k_decoder"]) == pytest.approx((4, 1.5), rel=1e-3)


@pytest.mark.parametrize("move", [Vae.take_step, lambda vae: vae.change(lam=2 * vae.recipe.lam)])
def test_only_the_first_look_certifies_and_takes_the_splits_as_disjoint(move):
    vae = Vae(replace(SPLITS, certificate=SPLITS.fit[:99]), VaeSettings(width=8), np.random.default_rng(0))
    move(vae)
    first = bound("held-out", vae.evidence())
    assert (first.status, bound("held-out", vae.evidence())) == ("certified", first)
    assert [each.state for each in first.assumptions if "disjoint" in each.text] == ["declared"]
    move(vae)
    assert "after it was measured" in bound("held-out", vae.evidence()).estimate_because


def test_a_new_sigma0_shows_in_a_gans_very_next_draw():
    gan = Wgan(SPLITS, WganSettings(steps=12), np.random.default_rng(0))
    gan.train()

    def spread():
        gan.measure(0, final=False)
        weights = gan.final_weights()
        return float((weights["drawn"] - weights["generator.prior_mean"]).std())

    assert spread() == pytest.approx(1e-3, rel=0.05)
    gan.change(sigma0=0.05)
    assert spread() == pytest.approx(0.05, rel=0.05)


@pytest.mark.parametrize(
    "values", [{"width": 8}, {"seed": 9}, {"lam": None}, {"k_encoder": -1}, {"sigma0": 1}]
)
def test_a_change_that_a_model_cannot_take_is_refused_and_leaves_it_as_it_was(values):
    vae = Vae(SPLITS, VaeSettings(), np.random.default_rng(0))
    recipe = vae.recipe
    with pytest.raises(InputError, match=next(iter(values))):
        vae.change(**values)
    assert vae.recipe is recipe


def test_a_theorem_applies_to_whatever_has_its_measurements_and_premises():
    vae, gan = (build_model(name).evidence() for name in ("vae", "wgan"))
    assert (bound("transport", vae).status, bound("gan-3.1-ii", gan).status) == ("certified", "certified")
    # The GAN has U as well, but its posterior may see the certificate rows.
    with pytest.raises(InputError, match="never saw the certificate split"):
        bound("transport", gan)
    own = {"n": 300, "diameter": 6.4, "model_unseen": True, "transport": 0.5, "test_transport": 0.5}
    assert bound("transport", replace(vae, measured=own)).total == pytest.approx(
        0.5 + 6.4 * np.sqrt(np.log(40) / 300)
    )
    with pytest.raises(InputError, match="needs the measurement reconstruction"):
        bound("held-out", replace(vae, measured=own))
    with pytest.raises(InputError, match="never saw"):
        bound("transport", replace(vae, measured=own | {"model_unseen": False}))


def test_each_model_gets_the_theorems_of_its_paper_and_the_measured_bounds():
    offered = {name: " ".join(sorted(t.id for t in kind.final_theorems())) for name, kind in MODELS.items()}
    assert offered == {
        "vae": "held-out held-out-measured kernel-lower kernel-upper transport vae-4.2 vae-4.3 vae-4.4 "
        "vae-5.1 vae-5.2 vae-5.3 vae-5.4 vae-c.4 vae-f.1 vae-matched w1-lower w1-upper",
        "wgan": "gan-3.1-i gan-3.1-ii gan-3.4-i gan-3.4-ii kernel-lower kernel-upper w1-lower w1-upper",
        "ebgan": "gan-3.5-i gan-3.5-ii kernel-lower kernel-upper w1-lower w1-upper",
    }


@pytest.mark.parametrize("name", MODELS)
def test_a_model_declares_exactly_what_it_measures_and_vouches_for(name):
    variants = {
        "vae": [{"variance": "learned"}, {"dataset": "mnist-5k", "n": 20}],
        "wgan": [{"dataset": "uniform-manifold"}, {"dataset": "mnist-5k", "n": 20}],
    }.get(name, [{}])
    trainers, kind = [build_model(name, **values) for values in variants], MODELS[name]
    estimated = {key for each in trainers for key in each.measure(0, final=False).scalars}
    assert estimated == set(kind.measures) - set(kind.measures_last)
    final = trainers[0].measure(0, final=True).scalars.keys()
    assert set(kind.measures_last) <= final <= set(kind.final_measures())
    assert {key for each in trainers for key in each.settings.facts(each.space)} == set(kind.fact_names)
