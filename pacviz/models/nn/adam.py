"""The Adam optimiser (Kingma and Ba, 2015), and variants that average or stay orthonormal.

torch.optim is not used: it has no such variants, and its first use spends seconds importing a compiler.
"""

import math
from collections.abc import Iterable

import torch
from torch import Tensor, nn

from pacviz.models.nn.dense import layers_of, tall
from pacviz.models.nn.lipschitz import LipschitzNet

Betas = tuple[float, float]
# A floor for the second moment, far below ε². A dead unit's would decay to zero, where sqrt is very slow.
_TINY = 1e-30


class Adam:
    """The Adam optimiser. `state` holds all the tensors that a checkpoint needs to resume it."""

    def __init__(self, parameters: Iterable[Tensor], betas: Betas) -> None:
        self.parameters, self.betas = list(parameters), betas
        self.state = {"steps": torch.tensor(0)}
        for index, parameter in enumerate(self.parameters):
            self.state |= {f"{moment}{index}": torch.zeros_like(parameter) for moment in ("mean", "square")}

    def descend(self, objective: Tensor, rate: float) -> None:
        """Take one step down `objective`. Only this optimiser's parameters get a gradient."""
        objective.backward(inputs=self.parameters)
        self.step(rate)

    @torch.inference_mode()
    def step(self, rate: float) -> None:
        """Move each parameter against its gradient, and then clear the gradient."""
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


class AveragingAdam(Adam):
    """Adam on a copy of `average`, which itself becomes a moving average of that copy.

    A generator circles around its best weights as it chases the critic, so the average is nearer to them.
    Each step moves the average by the fraction `share`, and by more at first, so that it forgets its start.
    """

    def __init__(self, average: Tensor, betas: Betas, share: float) -> None:
        super().__init__([average.detach().clone().requires_grad_()], betas)
        self.average, self.share = average, share
        self.state["trained"] = self.parameters[0].detach()

    @torch.inference_mode()
    def step(self, rate: float) -> None:
        super().step(rate)
        self.average.lerp_(self.state["trained"], max(self.share, 10 / (9 + int(self.state["steps"]))))


class OrthonormalAdam(Adam):
    """Adam for a `LipschitzNet`, whose steps keep each weight matrix nearly orthonormal.

    A square matrix W with gradient G moves by a rotation: Adam works on the skew-symmetric A = WᵀG − GᵀW. So
    W − rate·WA is orthonormal to first order, and Björck's iteration is needed only every few steps. The
    gradient of any other matrix is projected onto the directions that keep that matrix orthonormal.
    """

    def __init__(self, net: LipschitzNet, betas: Betas) -> None:
        super().__init__([net.vector], betas)
        self._direction = torch.empty_like(net.vector)
        layers = zip(net.layers, layers_of(self._direction, net.sizes), strict=True)
        self._pairs = [(tall(weight), tall(part)) for (weight, _), (part, _) in layers]

    def _to_coordinates(self, gradient: Tensor) -> Tensor:
        self._direction.copy_(gradient)
        for weight, part in self._pairs:
            overlap = weight.T @ part
            if part.shape == overlap.shape:
                torch.sub(overlap, overlap.T, out=part)
            else:
                part.addmm_(weight, overlap + overlap.T, alpha=-0.5)
        return self._direction

    def _from_coordinates(self, direction: Tensor) -> Tensor:
        assert direction is self._direction
        for weight, part in self._pairs:
            if part.shape[0] == part.shape[1]:
                part.copy_(weight @ part)
        return direction


def adam_for(net: nn.Module, betas: Betas) -> Adam:
    """Return the kind of Adam that suits `net`, which must already be on its device."""
    return OrthonormalAdam(net, betas) if isinstance(net, LipschitzNet) else Adam(net.parameters(), betas)
