"""The two models of images. Those marked slow train at their default size."""

import dataclasses

import numpy as np
import ot
import pytest
import torch
from scipy.spatial.distance import cdist

import pacviz
from pacviz.distances.wasserstein import transport
from pacviz.distances.wasserstein.yardsticks import without_fitting
from pacviz.models.gan import images as image_wgan
from pacviz.models.gan import settings as gan
from pacviz.models.measuring import with_nearest_images
from pacviz.models.nn.dcgan import ConvGenerator
from tests.data.idx import put_images
from tests.support import build_model

SMALL = {"dataset": "mnist-5k", "n": 40, "steps": 10}


def exact(x, y):
    return ot.emd2([], [], cdist(x, y))


def test_u_is_exact_within_blocks_and_so_never_below_w1(monkeypatch):
    x, y = np.random.default_rng(0).random((2, 90, 784))
    assert transport.block_transport_cost(90, x.__getitem__, y.__getitem__) == pytest.approx(exact(x, y))
    monkeypatch.setattr(transport, "_WIDE_BLOCK", 40)
    blocks = [exact(x[at : at + 30], y[at : at + 30]) for at in (0, 30, 60)]
    cost = transport.block_transport_cost(90, x.__getitem__, y.__getitem__)
    assert cost == pytest.approx(np.mean(blocks))
    assert cost > exact(x, y)


def test_the_yardsticks_and_the_nearest_images_are_what_they_say():
    splits = build_model("vae", **SMALL).splits
    fit, certificate = splits.fit / 255, splits.certificate / 255
    assert without_fitting(splits.certificate, splits.fit, splits.space.domain) == pytest.approx(
        {
            "real_transport": exact(certificate, fit[:40]),
            "mean_transport": cdist(certificate, [fit.mean(axis=0)]).mean(),
        }
    )
    asked = np.concatenate([splits.test[:20] / 255, certificate[:2], fit[-2:]])
    trained_on = np.concatenate([splits.fit, splits.certificate])
    nearest = with_nearest_images(splits.space, asked, [splits.fit, splits.certificate])["nearest"]
    assert np.array_equal(nearest, trained_on[cdist(asked, trained_on / 255).argmin(axis=1)])


@pytest.mark.parametrize("name", ["vae", "wgan"])
def test_no_certificate_image_reaches_the_vae_the_prior_or_its_statistics(name, monkeypatch):
    # As the preset paper, with batch statistics and several steps of the critic, but small.
    monkeypatch.setattr(image_wgan, "ConvGenerator", lambda *shape, normalised: ConvGenerator(*shape, True))
    monkeypatch.setitem(gan._ON_IMAGES, "small", gan._ON_IMAGES["small"] | {"critic_steps": 2, "batch": 16})

    def inverted(splits):
        return dataclasses.replace(splits, certificate=255 - splits.certificate, test=255 - splits.test)

    models = [build_model(name, *change, dataset="mnist-5k", steps=4) for change in ((), (inverted,))]
    for model in models:
        model.train(model.recipe.prior_steps or 4)
    prior, other = (model.weights() for model in models)
    assert all(torch.equal(prior[key], other[key]) for key in prior)
    if name == "wgan":
        for model in models:
            model.train(4)
        posterior, other = (model.weights() for model in models)
        assert prior["net.statistics"][0].any()
        assert all(
            torch.equal(posterior[key], prior[key]) for key in ("net.statistics", "generator.prior_mean")
        )
        assert not torch.equal(posterior["generator.shift"], other["generator.shift"])


@pytest.mark.slow
def test_the_preset_paper_takes_a_few_steps(home):
    put_images(home)
    run = pacviz.train("wgan", dataset="mnist", preset="paper", steps=2, n=10)
    assert (run.bound("gan-3.1-ii").status, run.bound("gan-3.1-ii").ceiling) == ("certified", 64)
    assert run.sample(2).shape == (2, 64 * 64)


@pytest.mark.slow
@pytest.mark.parametrize(("model", "bound"), [("wgan", "gan-3.1-ii"), ("vae", "transport")])
def test_default_runs_on_the_digits_beat_the_mean_image(model, bound):
    result = pacviz.train(model, dataset="mnist-5k").bound(bound)
    assert result.status == "estimate"
    assert result.terms["empirical"] < 7.2
