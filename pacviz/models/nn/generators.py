"""Generator networks that take all their parameters as one vector.

The prior and the posterior are distributions over that vector, so their KL covers every parameter.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from pacviz.models.nn.dense import group_sort, layers_of
from pacviz.models.nn.ordinary import Function, dense


@dataclass(frozen=True)
class ReluNet:
    """A dense ReLU network whose input is a standard normal latent."""

    sizes: tuple[int, ...]

    def initial_weights(self, generator: torch.Generator) -> Tensor:
        return torch.cat(
            [
                (2 * torch.rand(outputs * (inputs + 1), generator=generator) - 1) / math.sqrt(inputs)
                for inputs, outputs in pairwise(self.sizes)
            ]
        )

    def latents(self, normal: Tensor) -> Tensor:
        return normal

    def __call__(self, weights: Tensor, x: Tensor) -> Tensor:
        for layer, (matrix, bias) in enumerate(layers_of(weights, self.sizes)):
            x = functional.linear(x.relu_() if layer else x, matrix, bias)
        return x

    def module(self, weights: Tensor) -> nn.Sequential:
        """Return the network with these weights, as a torch module that takes a standard normal latent."""
        return dense(layers_of(weights, self.sizes))


@dataclass(frozen=True)
class CubeNet(ReluNet):
    """A network of a latent in [0, 1]ᵈ that is `constant`-Lipschitz whatever its weights are.

    Each matrix is replaced by the Q of its QR factorisation, which is orthonormal even at low rank.
    """

    constant: float

    @property
    def certified_constant(self) -> float:
        """The Lipschitz constant, raised slightly to cover the rounding error of Q in float32."""
        return self.constant * (1 + 1e-4)

    def initial_weights(self, generator: torch.Generator) -> Tensor:
        weights = super().initial_weights(generator)
        for _, bias in layers_of(weights, self.sizes):
            bias *= 0.1  # So that the folds fall inside the cube.
        return weights

    def latents(self, normal: Tensor) -> Tensor:
        return torch.as_tensor(torch.special.ndtr(normal))

    def __call__(self, weights: Tensor, x: Tensor) -> Tensor:
        x = x - 0.5
        for layer, (matrix, bias) in enumerate(layers_of(weights, self.sizes)):
            x = functional.linear(group_sort(x) if layer else x, _orthonormal(matrix), bias)
        return self.constant * x

    def module(self, weights: Tensor) -> nn.Sequential:
        layers = [(_orthonormal(matrix), bias) for matrix, bias in layers_of(weights, self.sizes)]
        return dense(layers, self.constant).insert(0, Function(into_centred_cube))


def into_centred_cube(normal: Tensor) -> Tensor:
    return torch.as_tensor(torch.special.ndtr(normal)) - 0.5


def _orthonormal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] < matrix.shape[1]:
        return _orthonormal(matrix.T).T
    q, r = torch.linalg.qr(matrix.cpu())  # MPS has no QR in torch 2.9, and these matrices are small.
    # Fixing the signs keeps Q from jumping as the matrix moves.
    return torch.as_tensor(q * torch.where(r.diagonal() < 0, -1.0, 1.0)).to(matrix.device)
