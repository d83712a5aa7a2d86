import pytest
import torch
from scipy.stats import kstest
from torch import nn

from pacviz.models.nn.dense import layers_of
from pacviz.models.nn.generators import CubeNet, ReluNet, _orthonormal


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


def test_float32_rounding_stays_within_the_room_that_a_cube_network_leaves():
    stream, net = torch.Generator().manual_seed(0), CubeNet((1, 32, 32, 8, 100), 1.0)
    for _ in range(50):
        layers = layers_of(torch.randn(len(net.initial_weights(stream)), generator=stream), net.sizes)
        norms = [torch.linalg.matrix_norm(_orthonormal(matrix).double(), 2) for matrix, _ in layers]
        assert float(torch.stack(norms).prod()) <= net.certified_constant
