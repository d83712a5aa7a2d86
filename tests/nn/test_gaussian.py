import pytest
import torch
from torch.distributions import Normal, kl_divergence

from pacviz.models.nn.gaussian import GaussianWeights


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
