"""Adam (Kingma and Ba, 2015), plain and along orthonormal weights.

torch.optim cannot take a step along orthonormal weights, and its first use imports a compiler for seconds.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from pacviz.nn.lipschitz import LipschitzNet

Betas = tuple[float, float]
# A dead unit's square decays to zero, of which a root takes many times as long. This is far below ε².
_TINY = 1e-30


class Adam:
    """`state` is all that later steps depend on."""

    def __init__(self, parameters: Iterable[Tensor], betas: Betas) -> None:
        self.parameters, self.betas = list(parameters), betas
        self.state = {"steps": torch.tensor(0)}
        for index, parameter in enumerate(self.parameters):
            self.state |= {f"{moment}{index}": torch.zeros_like(parameter) for moment in ("mean", "square")}

    @torch.inference_mode()
    def step(self, rate: float) -> None:
        """Move each parameter against its gradient, and clear that."""
        steps, (first, second) = int(self.state["steps"].add_(1)), self.betas
        unbiased = math.sqrt(1 - second**steps)
        for index, parameter in enumerate(self.parameters):
            assert parameter.grad is not None
            gradient, parameter.grad = self._to_coordinates(parameter.grad), None
            mean = self.state[f"mean{index}"].lerp_(gradient, 1 - first)
            square = self.state[f"square{index}"].mul_(second).addcmul_(gradient, gradient, value=1 - second)
            square.clamp_(min=_TINY)
            torch.div(mean, square.sqrt().add_(1e-8 * unbiased), out=gradient)
            parameter.sub_(self._from_coordinates(gradient), alpha=rate * unbiased / (1 - first**steps))

    def _to_coordinates(self, gradient: Tensor) -> Tensor:
        return gradient

    def _from_coordinates(self, direction: Tensor) -> Tensor:
        return direction


class OrthonormalAdam(Adam):
    """A square W moves by a rotation: Adam works on A = WᵀG − GᵀW, and its direction stays skew-symmetric.

    So W − rate·WA is orthonormal to first order, and Björck's iteration is needed only every few steps.
    The gradient of any other matrix is projected onto the directions that keep it orthonormal.
    """

    def __init__(self, net: LipschitzNet, betas: Betas) -> None:
        self.packed = net.packed
        super().__init__([self.packed.vector], betas)

    def _to_coordinates(self, gradient: Tensor) -> Tensor:
        self.packed.scratch.copy_(gradient)
        for weight, part in self.packed.tall_pairs:
            overlap = weight.T @ part
            if part.shape == overlap.shape:
                torch.sub(overlap, overlap.T, out=part)
            else:
                part.addmm_(weight, overlap + overlap.T, alpha=-0.5)
        return self.packed.scratch

    def _from_coordinates(self, direction: Tensor) -> Tensor:
        assert direction is self.packed.scratch
        for weight, part in self.packed.tall_pairs:
            if part.shape[0] == part.shape[1]:
                part.copy_(weight @ part)
        return direction


def adam_for(net: nn.Module, betas: Betas) -> Adam:
    """Call this once the network is on its device."""
    return OrthonormalAdam(net, betas) if isinstance(net, LipschitzNet) else Adam(net.parameters(), betas)
