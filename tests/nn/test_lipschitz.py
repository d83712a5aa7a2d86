import numpy as np
import pytest
import torch

from pacviz.errors import DivergedError
from pacviz.nn.lipschitz import LipschitzNet, descend, group_sort, orthonormalise_


def steepest_slope(net, x):
    near = x + 1e-4 * torch.randn(x.shape, dtype=x.dtype, generator=torch.Generator().manual_seed(1))
    pairs = [(x, near), (x, x.flip(0))]
    with torch.no_grad():
        return max(float(((net(a) - net(b)).norm(dim=1) / (a - b).norm(dim=1)).max()) for a, b in pairs)


def test_group_sort_sorts_each_pair():
    x = torch.randn(50, 8, dtype=torch.float64)
    assert torch.allclose(group_sort(x), x.view(50, 2, 4).sort(dim=1).values.view(50, 8))


@pytest.mark.parametrize("rate", [2e-3, 2e-2, 1.0])
@pytest.mark.parametrize("inputs", [2, 40])
def test_training_towards_a_steep_target_keeps_the_constant_above_every_sampled_slope(rate, inputs):
    stream = torch.Generator().manual_seed(0)
    net = LipschitzNet([inputs, 16, 16, 2], 3.0, stream)
    optimiser = torch.optim.Adam(net.parameters(), lr=rate)
    for _ in range(60):
        x = torch.randn(64, inputs, generator=stream)
        (net(x) - 10 * x[:, :2]).square().mean().backward()
        descend(optimiser, net)
    constant = net.certified_constant()
    assert constant == pytest.approx(3.0, rel=1e-3)
    slope = steepest_slope(net.double(), torch.randn(4000, inputs, dtype=torch.float64, generator=stream))
    assert 0.3 * constant < slope <= constant


def test_the_constant_is_that_of_the_weights_and_not_the_request():
    net = LipschitzNet([2, 8, 8, 1], 2.0, torch.Generator().manual_seed(0))
    with torch.no_grad():
        net.weights[1][0] *= 1.5
    by_svd = 2 * np.prod([np.linalg.norm(w.detach().double().numpy(), 2) for w in net.weights])
    assert by_svd <= net.certified_constant() == pytest.approx(3.0, rel=1e-5)


def test_weights_that_are_not_finite_are_an_error():
    with pytest.raises(DivergedError):
        orthonormalise_(torch.full((4, 4), torch.nan))
