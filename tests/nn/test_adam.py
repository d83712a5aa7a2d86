import numpy as np
import pytest
import torch

from pacviz.models.nn.adam import Adam, AveragingAdam, OrthonormalAdam
from pacviz.models.nn.lipschitz import LipschitzNet


@pytest.mark.parametrize("betas", [(0.9, 0.999), (0.0, 0.9)])
def test_adam_takes_the_steps_of_torchs_own(betas):
    ours = [torch.randn(shape, dtype=torch.float64, requires_grad=True) for shape in (7, (3, 4))]
    theirs = [parameter.detach().clone().requires_grad_() for parameter in ours]
    adam, oracle = Adam(ours, betas), torch.optim.Adam(theirs, 0.01, betas)
    for _ in range(30):
        oracle.zero_grad()
        for parameters in (ours, theirs):
            sum((3 * parameter).sin().sum() for parameter in parameters).backward()
        adam.step(0.01)
        oracle.step()
    for one, other in zip(ours, theirs, strict=True):
        assert torch.allclose(one, other, rtol=0, atol=1e-9)


def test_a_square_weight_leaves_the_orthonormal_matrices_only_to_second_order():
    def residual(rate):
        stream = torch.Generator().manual_seed(0)
        net = LipschitzNet([2, 16, 16, 2], 1.0, stream, (0.1, 0.1)).double()
        net.restore_()
        net(torch.randn(64, 2, dtype=torch.float64, generator=stream)).sin().sum().backward()
        OrthonormalAdam(net, (0.9, 0.9)).step(rate)
        return float(torch.linalg.matrix_norm(net.layers[1][0].T @ net.layers[1][0] - torch.eye(16)))

    assert residual(1e-2) / residual(1e-3) == pytest.approx(100, rel=0.01)


def test_the_averaging_optimiser_keeps_the_moving_average_of_torchs_adam():
    average, plain = torch.nn.Parameter(torch.ones(3)), torch.nn.Parameter(torch.ones(3))
    ours, theirs = AveragingAdam(average, (0.5, 0.9), 0.3), torch.optim.Adam([plain], 0.1, (0.5, 0.9))
    expected = np.ones(3)
    for step, target in enumerate(torch.randn(40, 3, generator=torch.Generator().manual_seed(0))):
        ours.descend((ours.parameters[0] - target).square().sum(), 0.1)
        theirs.zero_grad()
        (plain - target).square().sum().backward()
        theirs.step()
        expected += max(0.3, 10 / (10 + step)) * (plain.detach().numpy() - expected)
    assert average.detach().numpy() == pytest.approx(expected, abs=1e-5)
    assert not torch.allclose(average, plain, atol=1e-2)
