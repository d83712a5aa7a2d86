"""Dense GroupSort networks whose weights stay orthonormal, so that their Lipschitz constant is known."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from pacviz.models.nn.dense import Layers, halves, layers_of, tall
from pacviz.util.errors import DivergedError

# A Björck step squares the residual, so one more step from here leaves about 1e-4.
_NEARLY_ORTHONORMAL = 0.02
_MOST_BJORCK_STEPS = 100


class LipschitzNet(nn.Module):
    """x ↦ scale × (a GroupSort network with orthonormal weights), after Anil, Lucas and Grosse (2019).

    `sizes` are the layers' widths from the input to the output. With `bias_spreads` = (a, b), the first
    layer's biases start in [−a, a] and all others in [−b, b]. All weights and biases are in one parameter,
    `vector`. Any optimiser can train it, and `restore_` then brings the Lipschitz constant back to `scale`.
    The network does not support second derivatives.

    >>> net = LipschitzNet([2, 16, 1], scale=3.0)
    >>> optimiser = torch.optim.SGD(net.parameters(), lr=0.1)
    >>> net(torch.ones(5, 2)).mean().backward()
    >>> optimiser.step()
    >>> net.restore_()
    >>> round(net.certified_constant(), 2)
    3.0
    """

    def __init__(
        self,
        sizes: Sequence[int],
        scale: float = 1.0,
        generator: torch.Generator | None = None,
        bias_spreads: tuple[float, float] = (0.1, 0.01),
    ) -> None:
        super().__init__()
        self.sizes, self.scale = tuple(sizes), scale
        parts = []
        for layer, (inputs, outputs) in enumerate(pairwise(sizes)):
            spread = bias_spreads[min(layer, 1)]
            parts.append(nn.init.orthogonal_(torch.empty(outputs, inputs), generator=generator).flatten())
            parts.append(torch.empty(outputs).uniform_(-spread, spread, generator=generator))
        self.vector = nn.Parameter(torch.cat(parts))
        self._layers = layers_of(self.vector.detach(), self.sizes)

    @property
    def layers(self) -> Layers:
        """Each layer's matrix and bias, as views of `vector`. They are cached, since making views is slow."""
        if self._layers[0][0].data_ptr() != self.vector.data_ptr():  # `vector` was copied or moved.
            self._layers = layers_of(self.vector.detach(), self.sizes)
        return self._layers

    def forward(self, x: Tensor, frozen: bool = False) -> Tensor:
        """Apply the network to x. If `frozen`, x gets a gradient but the weights get none."""
        if x.ndim != 2:
            return self.forward(x.reshape(-1, x.shape[-1]), frozen).reshape(*x.shape[:-1], self.sizes[-1])
        vector = self.vector.detach() if frozen else self.vector
        output: Tensor = _FusedPass.apply(x, vector, self.layers, self.scale)  # type: ignore[no-untyped-call]
        return output

    def restore_(self) -> None:
        """Make each matrix orthonormal again."""
        for matrix, _ in self.layers:
            orthonormalise_(matrix)

    def certified_constant(self) -> float:
        """Return an upper bound on the Lipschitz constant: scale × Π ‖W‖₂ in float64, raised to cover
        rounding.
        """
        constant = self.scale
        for matrix, _ in self.layers:
            columns = tall(matrix).cpu().double().numpy()
            constant *= math.sqrt(np.linalg.eigvalsh(columns.T @ columns)[-1]) * (1 + 1e-12)
        return constant


def orthonormalise_(weight: Tensor) -> None:
    """Make `weight` orthonormal in place, by Björck's iteration W ← W − ½ W (WᵀW − I)."""
    columns = tall(weight)
    for _ in range(_MOST_BJORCK_STEPS):
        residual = columns.T @ columns
        residual.diagonal().sub_(1)
        size = float(torch.linalg.matrix_norm(residual))
        if not math.isfinite(size):
            break
        # The largest singular value is found on the CPU, since MPS has no SVD.
        if size > 1 and (largest := float(torch.linalg.matrix_norm(columns.cpu(), 2))) > 1.4:
            columns /= largest  # The iteration diverges from singular values above √3.
            continue
        columns.sub_(columns @ residual, alpha=0.5)
        if size < _NEARLY_ORTHONORMAL:
            return
    raise DivergedError("a Lipschitz network's weights are no longer finite and orthonormal")


class _FusedPass(torch.autograd.Function):
    """Linear layers with `group_sort` between them, as one node of the graph, which is faster than many.

    Inside, each point is a column, so the halves that GroupSort compares are contiguous and sort in place.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, vector: Tensor, layers: Layers, scale: float) -> Tensor:
        ctx.save_for_backward(x, vector)
        ctx.layers, ctx.scale, ctx.inputs, ctx.excesses = layers, scale, [], []
        hidden = x.T
        for layer, (matrix, bias) in enumerate(layers):
            if layer:
                first, second = halves(hidden)
                ctx.excesses.append(excess := (first - second).relu_())
                first -= excess
                second += excess
            ctx.inputs.append(hidden)
            hidden = torch.addmm(bias.unsqueeze(1), matrix, hidden)
        return hidden.T * scale

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, *outputs: Tensor) -> tuple[Tensor | None, Tensor | None, None, None]:
        _ = ctx.saved_tensors  # Raises if x or the weights have changed since the forward pass.
        for_x, for_weights, *_ = ctx.needs_input_grad
        gradient, parts = outputs[0].T * ctx.scale, []
        for layer in reversed(range(len(ctx.layers))):
            if for_weights:
                parts += [gradient.sum(dim=1), (gradient @ ctx.inputs[layer].T).view(-1)]
            if layer:
                gradient = ctx.layers[layer][0].T @ gradient
                first, second = halves(gradient)  # The pairs that were swapped swap their gradients back.
                change = (second - first).mul_(ctx.excesses[layer - 1].sign_())
                first += change
                second -= change
        of_x = gradient.T @ ctx.layers[0][0] if for_x else None
        return of_x, torch.cat(parts[::-1]) if for_weights else None, None, None
