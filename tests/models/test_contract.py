"""What holds for every model."""

import dataclasses

import numpy as np
import pytest
import safetensors.torch
import torch

from tests.support import build_model

VARIANTS = [("vae", {}), ("wgan", {"critic": "network"}), ("wgan", {"critic": "exact"})]
VARIANTS += [("vae", {"variance": "learned"}), ("ebgan", {}), ("ebgan", {"energy": "plain"})]
pytestmark = [
    pytest.mark.parametrize(("name", "values"), VARIANTS),
    pytest.mark.usefixtures("coarse_measuring"),
]


def same(a, b):
    return a.keys() == b.keys() and all(torch.equal(a[name], b[name]) for name in a)


def test_measuring_does_not_disturb_training(name, values):
    watched, alone = build_model(name, **values), build_model(name, **values)
    for step in (5, 22):
        for model in (watched, alone):
            model.train(step)
        watched.measure(step, final=False)
    for model in (watched, alone):
        model.train(24)
    assert same(watched.weights(), alone.weights())


@pytest.mark.parametrize("pause", [10, 22])
def test_the_state_is_whole(name, values, pause):
    first, second = build_model(name, **values), build_model(name, **values)
    first.train(pause)
    second.load_state(safetensors.torch.load(safetensors.torch.save(first.state())))
    for model in (first, second):
        model.train(24)
    assert same(first.weights(), second.weights())


def test_no_certificate_row_reaches_a_vae_gradient_or_a_gan_prior(name, values):
    def elsewhere(splits):
        return dataclasses.replace(splits, certificate=0.3 * splits.certificate, test=0.3 * splits.test)

    models = build_model(name, n=30_000, **values), build_model(name, elsewhere, n=30_000, **values)
    unseen_until = models[0].recipe.prior_steps or 24
    for model in models:
        model.measure(0, final=False)
        model.train(unseen_until)
    assert same(models[0].weights(), models[1].weights())

    if name != "vae":  # The posterior does see them, which shows that this test can tell.
        for model in models:
            model.train(24)
        one, other = (model.weights() for model in models)
        assert torch.equal(one["generator.prior_mean"], other["generator.prior_mean"])
        assert not torch.equal(one["generator.shift"], other["generator.shift"])


def test_samples_lie_in_the_domain_and_are_the_certified_models(name, values):
    model = build_model(name, dataset="two-gaussians", **values)
    model.train(24)
    picture = model.measure(3, final=False).arrays["generated"]
    space = model.space
    points = model.generate(model.recipe, space, model.final_weights(), np.random.default_rng(0), 4000)
    assert space.domain.contains(points).all()
    assert points.mean(axis=0) == pytest.approx(picture.mean(axis=0), abs=0.15)
