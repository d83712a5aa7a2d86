import copy
import doctest

import numpy as np
import pytest
import torch

from pacviz.models.nn import lipschitz
from pacviz.models.nn.adam import OrthonormalAdam
from pacviz.models.nn.dense import group_sort
from pacviz.models.nn.lipschitz import LipschitzNet, orthonormalise_
from pacviz.util.errors import DivergedError


def steepest_slope(net, x):
    near = x + 1e-4 * torch.randn(x.shape, dtype=x.dtype, generator=torch.Generator().manual_seed(1))
    pairs = [(x, near), (x, x.flip(0))]
    with torch.no_grad():
        return max(float(((net(a) - net(b)).norm(dim=1) / (a - b).norm(dim=1)).max()) for a, b in pairs)


def test_group_sort_sorts_each_pair():
    x = torch.randn(50, 8, dtype=torch.float64)
    assert torch.allclose(group_sort(x), x.view(50, 2, 4).sort(dim=1).values.view(50, 8))


def test_group_sort_leaves_an_odd_unit_alone():
    assert group_sort(torch.tensor([[3.0, 1, 2, 5, -9]])).tolist() == [[2, 1, 3, 5, -9]]
    assert group_sort(torch.tensor([[3.0, 1, -9]])).tolist() == [[1, 3, -9]]


def plainly(net, x):
    """The network by torch's own sort and autograd: its output, and its parameters in their order."""
    layers = [[part.clone().requires_grad_() for part in layer] for layer in net.layers]
    for index, (matrix, bias) in enumerate(layers):
        if index:
            paired, rest = x.tensor_split([x.shape[1] // 2 * 2], dim=1)
            x = torch.cat([paired.reshape(len(x), 2, -1).sort(dim=1).values.flatten(1), rest], dim=1)
        x = x @ matrix.T + bias
    return net.scale * x, [parameter for layer in layers for parameter in layer]


@pytest.mark.parametrize("width", [2, 3, 8, 9])
def test_values_and_gradients_are_those_of_autograd_also_when_the_network_is_used_twice(width):
    net = LipschitzNet([3, width, width, 2], 1.5, torch.Generator().manual_seed(0), (0.5, 0.5)).double()
    x = torch.randn(20, 3, dtype=torch.float64, requires_grad=True)
    output, parameters = plainly(net, x)
    of_x, *of_parameters = torch.autograd.grad(output.sin().sum(), [x, *parameters])

    ours = torch.cat([net(half) for half in x.chunk(2)])
    ours.sin().sum().backward()
    assert torch.allclose(ours, output)
    assert torch.allclose(x.grad, of_x)
    (vector,) = net.parameters()
    assert torch.allclose(vector.grad, torch.cat([part.flatten() for part in of_parameters]))


def test_it_is_an_ordinary_module_that_torchs_optimiser_trains_inside_another():
    stream = torch.Generator().manual_seed(0)
    net = LipschitzNet([2, 16, 16, 1], 2.0, stream)
    model, x = torch.nn.Sequential(net, torch.nn.Flatten(0)), torch.randn(8, 25, 2, generator=stream)
    optimiser, target, losses = torch.optim.Adam(model.parameters(), 0.02), x.norm(dim=2).flatten(), []
    for _ in range(200):
        optimiser.zero_grad()
        losses.append(loss := (model(x) - target).square().mean())
        loss.backward()
        optimiser.step()
        net.restore_()
    assert losses[-1] < 0.05 * target.var() < losses[0]
    assert net.certified_constant() == pytest.approx(2, rel=1e-3)
    loaded = LipschitzNet([2, 16, 16, 1], 2.0)
    loaded.load_state_dict(net.state_dict(), assign=True)
    assert torch.allclose(loaded(x[0]), net(x)[0], atol=1e-6)


def test_the_example_in_its_docstring_runs():
    failed, attempted = doctest.testmod(lipschitz, verbose=False)
    assert failed == 0 < attempted


def test_weights_that_change_between_the_passes_are_an_error():
    net = LipschitzNet([2, 4, 1])
    output = net(torch.ones(3, 2))
    net.restore_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        output.sum().backward()


def test_a_frozen_network_passes_a_gradient_on_and_keeps_none():
    net = LipschitzNet([3, 8, 1], 1.0, torch.Generator().manual_seed(0), (0.5, 0.5))
    x = torch.randn(20, 3, requires_grad=True)
    net(x, frozen=True).sum().backward()
    assert torch.allclose(x.grad, torch.autograd.grad(plainly(net, x)[0].sum(), x)[0], atol=1e-6)
    assert net.vector.grad is None


def test_a_copy_computes_with_the_weights_that_it_loads_and_leaves_the_original_alone():
    net, other = (LipschitzNet([3, 8, 1], 1.0, torch.Generator().manual_seed(k), (0.5, 0.5)) for k in (0, 1))
    x = torch.randn(20, 3)
    before, twin = net(x), copy.deepcopy(net)
    twin.load_state_dict(other.state_dict())
    assert torch.equal(twin(x), other(x))
    twin.load_state_dict(net.state_dict())
    assert torch.equal(twin(x), before)
    assert torch.equal(net(x), before)


@pytest.mark.parametrize("rate", [2e-3, 2e-2, 1.0])
@pytest.mark.parametrize("inputs", [2, 40])
def test_training_towards_a_steep_target_keeps_the_constant_above_every_sampled_slope(rate, inputs):
    stream = torch.Generator().manual_seed(0)
    net = LipschitzNet([inputs, 16, 16, 2], 3.0, stream, (0.25, 0.25))
    optimiser = OrthonormalAdam(net, (0.9, 0.999))
    for _ in range(60):
        x = torch.randn(64, inputs, generator=stream)
        (net(x) - 10 * x[:, :2]).square().mean().backward()
        optimiser.step(rate)
        net.restore_()
    constant = net.certified_constant()
    assert constant == pytest.approx(3.0, rel=1e-3)
    slope = steepest_slope(net.double(), torch.randn(4000, inputs, dtype=torch.float64, generator=stream))
    assert 0.3 * constant < slope <= constant


def test_the_constant_is_that_of_the_weights_and_not_the_request():
    net = LipschitzNet([2, 8, 8, 1], 2.0, torch.Generator().manual_seed(0), (0.25, 0.25))
    with torch.no_grad():
        net.layers[1][0][0] *= 1.5
    by_svd = 2 * np.prod([np.linalg.norm(w.detach().double().numpy(), 2) for w, _ in net.layers])
    assert by_svd <= net.certified_constant() == pytest.approx(3.0, rel=1e-5)


def test_weights_that_are_not_finite_are_an_error():
    with pytest.raises(DivergedError):
        orthonormalise_(torch.full((4, 4), torch.nan))
