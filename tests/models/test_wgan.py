import pytest
import torch

from tests.support import build_model


def test_kl_is_zero_in_the_prior_stage_and_positive_after():
    model = build_model("wgan")
    model.train(model.recipe.prior_steps)
    scalars = model.measure(1, final=False).scalars
    assert (scalars["kl"], scalars["log_density_ratio"]) == (0, 0)
    model.train(24)
    assert model.measure(2, final=False).scalars["kl"] > 0


def test_a_frame_fixes_its_generator_and_the_density_ratio_is_that_generators():
    model = build_model("wgan", sigma0=0.1)
    model.train(24)
    ratio = model.measure(4, final=False).scalars["log_density_ratio"]
    weights = {name: value.double() for name, value in model.final_weights().items()}
    assert model.measure(4, final=False).scalars["log_density_ratio"] == ratio
    assert model.measure(5, final=False).scalars["log_density_ratio"] != ratio

    mean, shift, log_ratio = (weights[f"generator.{name}"] for name in ("prior_mean", "shift", "log_ratio"))
    posterior = torch.distributions.Normal(mean + 0.1 * shift, 0.1 * log_ratio.exp())
    prior = torch.distributions.Normal(mean, 0.1)
    expected = (posterior.log_prob(weights["drawn"]) - prior.log_prob(weights["drawn"])).sum()
    assert ratio == pytest.approx(float(expected), abs=1e-4)


def test_a_k_lipschitz_critics_gap_is_in_data_units_and_below_the_transport_cost():
    model = build_model("wgan", k_critic=5, steps=60)
    model.train(60)
    scalars = model.measure(1, final=False).scalars
    assert 0 < scalars["critic_gap"] <= scalars["transport"]
    assert scalars["k_critic"] == pytest.approx(5, rel=1e-3)
