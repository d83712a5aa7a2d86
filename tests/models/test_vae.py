import numpy as np
import pytest
import torch
from scipy.special import logsumexp
from torch.distributions import Normal, kl_divergence

from pacviz.bounds.formulas.vae import plug_in_moment
from pacviz.models.vae.evaluator import loss_shortfall
from tests.support import build_model


@pytest.fixture(scope="module")
def measured():
    vae = build_model("vae", dataset="two-gaussians", n=2000, steps=80, k_encoder=3, k_decoder=1.5)
    vae.train(80)
    scalars = vae.measure(0, final=True).scalars
    vae.nets.double()
    x = torch.from_numpy(vae.splits.certificate)
    mu, log_sigma = (part.detach() for part in vae.nets.encode(x))
    return vae, scalars, x, Normal(mu, log_sigma.exp())


def test_kl_is_the_sum_over_points_of_torch_distributions_kl(measured):
    _, scalars, _, posterior = measured
    assert scalars["kl_sum"] == pytest.approx(
        float(kl_divergence(posterior, Normal(0.0, 1.0)).sum()), rel=1e-9
    )


def test_the_latent_gap_is_the_mean_w2_distance_to_the_prior(measured):
    _, scalars, _, posterior = measured
    squares = (posterior.mean**2).sum(dim=1) + ((posterior.stddev - 1) ** 2).sum(dim=1)
    assert scalars["latent_gap"] == pytest.approx(float(squares.sqrt().mean()), rel=1e-9)


def test_the_loss_is_the_plain_norm_to_the_projected_output(measured):
    vae, scalars, x, posterior = measured
    torch.manual_seed(0)
    decoded = vae.nets.decoder(posterior.sample((20,)).flatten(0, 1)).detach().view(20, -1, 2).numpy()
    decoded = decoded.clip((-1.3, -0.3), (1.3, 0.3))
    losses = np.linalg.norm(x.numpy() - decoded, axis=-1)
    # Five standard errors: a false alarm about once in a million.
    assert scalars["reconstruction"] == pytest.approx(losses.mean(), abs=5 * losses.std() / np.sqrt(len(x)))


def test_the_encoders_constant_covers_mu_and_sigma_together(measured):
    _, scalars, x, posterior = measured
    slopes = torch.pdist(torch.cat([posterior.mean, posterior.stddev], dim=1)) / torch.pdist(x)
    assert float(slopes.max()) <= scalars["k_encoder"]
    assert (scalars["k_encoder"], scalars["k_decoder"]) == pytest.approx((3, 1.5), rel=1e-3)
    assert float(posterior.stddev.max()) <= 1


@pytest.mark.parametrize("rate", [1e-9, 0.01, 1, 10, 1e6])
def test_the_moment_from_the_binned_table_is_that_of_the_whole_table(rate):
    losses = np.random.default_rng(0).uniform(0, 2.5, (200, 300))
    shortfall = losses.mean(axis=1, keepdims=True) - losses
    direct = (logsumexp(rate * shortfall) - np.log(shortfall.size)) / rate
    expected = rate * shortfall.var() / 2 if rate < 1e-6 else direct
    assert plug_in_moment(loss_shortfall(losses), np.array([rate * 50]), 50)[0] == pytest.approx(
        expected, rel=0.04
    )


def test_the_learned_deviation_stays_above_its_floor_and_within_its_constant():
    vae = build_model("vae", dataset="two-gaussians", variance="learned", sigma1=0.1, k_sigma=2, steps=80)
    vae.train(80)
    scalars = vae.measure(0, final=True).scalars
    z = 2 * torch.randn(1500, 5, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    deviation = vae.nets.double().decoder_deviation(z).detach()
    assert float(deviation.min()) >= 0.1
    assert 0 < float((torch.pdist(deviation[:, None]) / torch.pdist(z)).max()) <= scalars["k_sigma"]
    assert scalars["k_sigma"] == pytest.approx(2, rel=1e-3)
    assert scalars["scaled_reconstruction"] <= scalars["reconstruction"] / 0.1
