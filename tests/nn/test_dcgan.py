import torch
from torch import nn

from pacviz.models.nn.dcgan import ConvGenerator
from tests.support import build_model


def test_the_generator_is_torchs_layers_with_every_parameter_in_its_vector():
    net = ConvGenerator((5, 6, 3, 1), 14, normalised=True)
    oracle = nn.Sequential(
        *(nn.ConvTranspose2d(5, 6, 4, bias=False), nn.BatchNorm2d(6), nn.ReLU()),
        *(nn.ConvTranspose2d(6, 3, 3, 2, 1, bias=False), nn.BatchNorm2d(3), nn.ReLU()),
        *(nn.ConvTranspose2d(3, 1, 4, 2, 1), nn.Sigmoid(), nn.Flatten()),
    )
    stream = torch.Generator().manual_seed(0)
    weights = torch.randn(len(net.initial_weights(stream)), generator=stream) / 3
    assert len(weights) == sum(parameter.numel() for parameter in oracle.parameters())
    nn.utils.vector_to_parameters(weights, oracle.parameters())
    z = torch.randn(9, 5, generator=stream)
    for learning in (True, True, False):
        expected = oracle.train(learning)(z[:, :, None, None])
        assert torch.allclose(net(weights, z, learning), expected, atol=1e-5)
    assert torch.allclose(net(weights, z[:1]), expected[:1], atol=1e-5)  # Whatever else is in the batch.


def test_the_preset_paper_has_the_standard_widths():
    net = build_model("wgan", dataset="mnist-5k", preset="paper", device="cpu").net
    weights = net.initial_weights(torch.Generator())
    kernels = 16 * (100 * 512 + 512 * 256 + 256 * 128 + 128 * 64 + 64)
    assert len(weights) == kernels + 2 * (512 + 256 + 128 + 64) + 1
    assert net(weights, torch.zeros(2, 100)).shape == (2, 64 * 64)
