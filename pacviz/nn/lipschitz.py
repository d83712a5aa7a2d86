"""Dense networks whose weights stay orthonormal, so that their Lipschitz constant is known."""

import math
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pacviz.errors import DivergedError

# A Björck step squares the residual, so one more step from here leaves about 1e-4.
_NEARLY_ORTHONORMAL = 0.02
_MOST_BJORCK_STEPS = 100


def group_sort(x: Tensor) -> Tensor:
    """Sort the pairs (i, i + width/2): a permutation of x, hence 1-Lipschitz."""
    first, second = x.chunk(2, dim=-1)
    excess = (first - second).relu_()
    return torch.cat([first - excess, second + excess], dim=-1)


def _tall(weight: Tensor) -> Tensor:
    """A view whose columns are the vectors that can be orthonormal."""
    return weight if weight.shape[0] >= weight.shape[1] else weight.T


def orthonormalise_(weight: Tensor) -> None:
    """Björck's iteration W ← W − ½ W (WᵀW − I), in place, until the residual is small."""
    tall = _tall(weight)
    for _ in range(_MOST_BJORCK_STEPS):
        residual = tall.T @ tall
        residual.diagonal().sub_(1)
        size = float(torch.linalg.matrix_norm(residual))
        if not math.isfinite(size):
            break
        if size > 1 and (largest := float(torch.linalg.matrix_norm(tall, 2))) > 1.4:
            tall /= largest  # The iteration diverges from singular values above √3.
            continue
        tall.sub_(tall @ residual, alpha=0.5)
        if size < _NEARLY_ORTHONORMAL:
            return
    raise DivergedError("a Lipschitz network's weights are no longer finite and orthonormal")


class LipschitzNet(nn.Module):
    """x ↦ scale × (a GroupSort network with orthonormal weights). Train it through `descend`."""

    def __init__(
        self,
        sizes: list[int],
        scale: float,
        generator: torch.Generator,
        bias_spreads: list[float] | None = None,
    ) -> None:
        super().__init__()
        self.scale = scale
        self.weights = nn.ParameterList()
        self.biases = nn.ParameterList()
        spreads = bias_spreads or [1 / math.sqrt(inputs) for inputs in sizes[:-1]]
        for (inputs, outputs), spread in zip(pairwise(sizes), spreads, strict=True):
            weight, bias = torch.empty(outputs, inputs), torch.empty(outputs)
            self.weights.append(nn.init.orthogonal_(weight, generator=generator))
            self.biases.append(bias.uniform_(-spread, spread, generator=generator))
        # Indexing a ParameterList costs as much as one of these small products.
        self._layers = list(zip(self.weights, self.biases, strict=True))

    def forward(self, x: Tensor) -> Tensor:
        for weight, bias in self._layers[:-1]:
            x = group_sort(functional.linear(x, weight, bias))
        return self.scale * functional.linear(x, *self._layers[-1])

    def certified_constant(self) -> float:
        """scale × Π ‖W‖₂ in float64, of the weights as they are, pushed past the rounding error."""
        constant = self.scale
        for weight, _ in self._layers:
            tall = _tall(weight.detach()).cpu().double().numpy()
            constant *= math.sqrt(np.linalg.eigvalsh(tall.T @ tall)[-1]) * (1 + 1e-12)
        return constant


@torch.no_grad()
def descend(optimiser: torch.optim.Optimizer, *nets: nn.Module) -> None:
    """One optimiser step. Lipschitz networks take it along the orthonormal weights, then return to them."""
    weights = [weight for net in nets if isinstance(net, LipschitzNet) for weight, _ in net._layers]
    for weight in weights:
        tall, gradient = _tall(weight), _tall(weight.grad)
        overlap = tall.T @ gradient
        gradient.addmm_(tall, overlap + overlap.T, alpha=-0.5)
    optimiser.step()
    optimiser.zero_grad()
    for weight in weights:
        orthonormalise_(weight)
