"""Trained networks as ordinary torch modules: `nn.Linear` layers, with derivatives of every order."""

from collections import OrderedDict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

from pacviz.models.nn.dense import Layers, group_sort
from pacviz.models.nn.lipschitz import LipschitzNet


class Function(nn.Module):
    """A layer that applies a function and has no weights."""

    def __init__(self, function: Callable[[Tensor], Tensor | tuple[Tensor, Tensor]]) -> None:
        super().__init__()
        self.function = function

    def forward(self, x: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        return self.function(x)

    def extra_repr(self) -> str:
        return self.function.__name__


class Constants(nn.Module):
    """The layer x ↦ function(x, *constants).

    The constants are buffers: they move with the module, and do not train.
    """

    def __init__(self, function: Callable[..., Tensor], *constants: float | Sequence[float]) -> None:
        super().__init__()
        self.function = function
        for index, constant in enumerate(constants):
            self.register_buffer(f"constant{index}", torch.tensor(constant, dtype=torch.float32))

    def forward(self, x: Tensor) -> Tensor:
        return self.function(x, *self.buffers())

    def extra_repr(self) -> str:
        return self.function.__name__


class WithWeights(nn.Module):
    """A module that holds the weight vector for a network which takes its weights as an argument."""

    def __init__(self, net: nn.Module, weights: Tensor) -> None:
        super().__init__()
        self.net, self.weights = net, nn.Parameter(weights)

    def forward(self, x: Tensor) -> Tensor:
        return torch.as_tensor(self.net(self.weights, x))


def named(**parts: nn.Module | None) -> nn.Sequential:
    """Build an `nn.Sequential` whose layers are named by the keywords. Keywords set to None are left out."""
    return nn.Sequential(OrderedDict((name, part) for name, part in parts.items() if part is not None))


def dense(layers: Layers, scale: float | None = None) -> nn.Sequential:
    """Build `nn.Linear` layers with ReLU between them.

    If `scale` is given, build a Lipschitz network instead: GroupSort between the layers, and the output times
    `scale`.
    """
    parts: list[nn.Module] = []
    for matrix, bias in layers:
        outputs, inputs = matrix.shape
        linear = nn.Linear(inputs, outputs, device="meta")  # On this device it draws no random numbers.
        linear.weight, linear.bias = nn.Parameter(matrix.clone()), nn.Parameter(bias.clone())
        parts += [nn.ReLU() if scale is None else Function(group_sort), linear]
    return nn.Sequential(*parts[1:], *([] if scale is None else [Constants(times, scale)]))


def lipschitz(net: LipschitzNet) -> nn.Sequential:
    """Copy a `LipschitzNet` into ordinary torch layers."""
    return dense(net.layers, net.scale)


def times(x: Tensor, factor: Tensor) -> Tensor:
    return factor * x
