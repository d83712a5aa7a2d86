import pytest
import torch

from pacviz.models.nn.adam import Adam, OrthonormalAdam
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
