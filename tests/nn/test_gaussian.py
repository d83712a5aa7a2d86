import pytest
import torch
from scipy.stats import kstest
from torch import nn
from torch.distributions import Normal, kl_divergence

from pacviz.nn.gaussian import GaussianWeights
from pacviz.nn.generators import CubeNet, ReluNet


@pytest.mark.parametrize("prior_std", [1e-7, 1e-3, 0.1])
def test_kl_and_density_ratio_agree_with_torch_distributions(prior_std):
    stream = torch.Generator().manual_seed(0)
    weights = GaussianWeights(torch.randn(500, generator=stream), prior_std).requires_grad_(False)
    weights.shift.normal_(0, 0.3, generator=stream)
    weights.log_ratio.normal_(0, 0.3, generator=stream)
    # The posterior is read off the draws, so this also checks that `draw` samples the ρ that is paid for.
    mean = weights.draw(torch.zeros(500, dtype=torch.float64))
    posterior = Normal(mean, weights.draw(torch.ones_like(mean)) - mean)
    prior = Normal(weights.prior_mean.double(), prior_std)

    expected = float(kl_divergence(posterior, prior).sum())
    assert weights.exact_kl() == pytest.approx(expected, rel=1e-6)
    assert float(weights.kl()) == pytest.approx(expected, rel=1e-4)
    noise = torch.randn(500, dtype=torch.float64, generator=stream)
    drawn = weights.draw(noise)
    ratio = float((posterior.log_prob(drawn) - prior.log_prob(drawn)).sum())
    assert weights.log_density_ratio(noise) == pytest.approx(ratio, rel=1e-6)


def test_the_vector_network_is_an_ordinary_relu_network():
    layers = nn.Sequential(nn.Linear(2, 7), nn.ReLU(), nn.Linear(7, 5), nn.ReLU(), nn.Linear(5, 3))
    net, x = ReluNet((2, 7, 5, 3)), torch.randn(20, 2)
    vector = nn.utils.parameters_to_vector(layers.parameters())
    assert torch.allclose(net(vector, x), layers(x), atol=1e-6)
    assert net.initial_weights(torch.Generator()).shape == vector.shape


@pytest.mark.parametrize("spread", [0, 1e-6, 1, 1e4])
def test_a_cube_network_keeps_its_constant_for_every_draw_of_its_weights(spread):
    stream, net = torch.Generator().manual_seed(0), CubeNet((2, 32, 32, 8, 20), 4.0)
    latents = net.latents(torch.randn(400, 2, dtype=torch.float64, generator=stream))
    assert kstest(latents.ravel(), "uniform").pvalue > 1e-6  # Its false-alarm rate.
    for _ in range(20):
        weights = spread * torch.randn(
            len(net.initial_weights(stream)), dtype=torch.float64, generator=stream
        )
        assert (
            0
            < float((torch.pdist(net(weights, latents)) / torch.pdist(latents)).max())
            <= net.certified_constant
        )
