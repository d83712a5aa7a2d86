"""DCGANs (Radford, Metz and Chintala, 2016) on square grey images. Each image is one flat row of pixels."""

import math
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_MOMENTUM = 0.1


def _kernel_width(side: int) -> int:
    """Return the width of a stride-2 kernel that maps between `side` pixels and half as many, rounded up."""
    return 4 - side % 2


class ConvGenerator(nn.Module):
    """A convolutional generator that takes all its parameters as one vector, so the KL covers them all.

    `sizes` are the latent's dimension and then each layer's number of channels. Each layer doubles the
    image's width, up to `side` pixels. If `normalised`, the hidden layers use batch normalisation, whose
    gains are part of the vector. The module itself stores only the normalisation's running means and
    variances.
    """

    statistics: Tensor

    def __init__(self, sizes: tuple[int, ...], side: int, normalised: bool) -> None:
        super().__init__()
        self.latent, self.normalised = sizes[0], normalised
        sides = [math.ceil(side / 2**later) for later in reversed(range(len(sizes) - 1))]
        widths = [sides[0], *map(_kernel_width, sides[1:])]
        self.kernels = [(*pair, width, width) for pair, width in zip(pairwise(sizes), widths, strict=True)]
        self.gains = [*(channels if normalised else 0 for channels in sizes[1:-1]), 0]
        self.register_buffer(
            "statistics", torch.stack([torch.zeros(sum(self.gains)), torch.ones(sum(self.gains))])
        )

    def initial_weights(self, generator: torch.Generator) -> Tensor:
        """Draw each layer's kernel, gains and biases, and return them as one vector."""
        parts = []
        for layer, (kernel, gains) in enumerate(zip(self.kernels, self.gains, strict=True)):
            inputs = kernel[0] * (kernel[2] ** 2 / 4 if layer else 1)  # For each output, at stride 2.
            deviation = 0.02 if self.normalised else 1 / math.sqrt(inputs)
            parts += [
                deviation * torch.randn(kernel, generator=generator),
                torch.ones(gains),
                torch.zeros(kernel[1]),
            ]
        return torch.cat([part.flatten() for part in parts])

    def forward(self, weights: Tensor, z: Tensor, learning: bool = False) -> Tensor:
        """Generate images from the latents `z`.

        Batch normalisation uses its stored statistics, unless `learning`: then it uses the batch's
        statistics, and moves the stored ones towards them.
        """
        layers = zip(self.kernels, self.gains, strict=True)
        parts = weights.split(
            [size for shape, gains in layers for size in (math.prod(shape), gains, shape[1])]
        )
        x = z
        for layer, stored in enumerate(self.statistics.split(self.gains, dim=1)):
            flat, gain, bias = parts[3 * layer : 3 * layer + 3]
            kernel = flat.view(self.kernels[layer])
            if layer:
                x = functional.conv_transpose2d(x.relu(), kernel, stride=2, padding=1)
            else:
                x = (x @ kernel.flatten(1)).view(len(x), *kernel.shape[1:])
                x = x.contiguous(memory_format=torch.channels_last)
            if len(gain):
                mean, variance = (row.clone() for row in stored)
                x = functional.batch_norm(x, mean, variance, gain, bias, learning, _MOMENTUM)
                stored.copy_(torch.stack([mean, variance]))
            else:
                x = x + bias[:, None, None]
        return x.sigmoid().flatten(1)


class ConvCritic(nn.Module):
    """A critic of images: convolutions that each halve the picture, and then one linear output.

    It has no batch normalisation, since the gradient penalty is taken for each image alone.
    """

    def __init__(self, side: int, channels: tuple[int, ...], generator: torch.Generator) -> None:
        super().__init__()
        self.side = side
        self.kernels, self.biases = nn.ParameterList(), nn.ParameterList()
        for inputs, outputs in pairwise((1, *channels)):
            kernel = _kernel_width(side)
            side = (side + 1) // 2
            weights = torch.randn((outputs, inputs, kernel, kernel), generator=generator)
            self.kernels.append(weights / math.sqrt(inputs * kernel**2))
            self.biases.append(torch.zeros(outputs))
        features = channels[-1] * side**2
        self.last = nn.Parameter(torch.randn(features, generator=generator) / math.sqrt(features))

    def forward(self, x: Tensor) -> Tensor:
        x = x.view(-1, 1, self.side, self.side)
        for kernel, bias in zip(self.kernels, self.biases, strict=True):
            x = functional.leaky_relu(functional.conv2d(x, kernel, bias, stride=2, padding=1), 0.2)
        return x.flatten(1) @ self.last
