"""What is proved about each tensor of a computation: its range, and how fast it can change.

A *source* is an earlier tensor, such as a linear layer's output, whose own constant is known. Each element of
a later tensor changes at most `slope` times as much as one element of a source. So reshapes, splits and
activations lose nothing, and a scaling of channels can be folded into the layer before or after it.
"""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from pacviz.models.own.lipschitz.operator_norms import spectral_norm
from pacviz.models.own.lipschitz.recording import UnprovenError


@dataclass(frozen=True, eq=False)
class Bounds:
    """Five float64 tensors of one shape, which describe a tensor element by element."""

    value: Tensor  # At the centre of the inputs.
    low: Tensor
    high: Tensor
    slope: Tensor
    source: Tensor  # The number of a source's element. It means nothing where the slope is 0.

    @staticmethod
    def of(operand: Any) -> "Bounds":
        """Return the bounds of a constant tensor or number, or the operand itself if it is bounds."""
        if isinstance(operand, Bounds):
            return operand
        value = torch.as_tensor(operand, dtype=torch.float64)
        return Bounds(value, value, value, torch.zeros_like(value), torch.zeros_like(value))

    @property
    def parts(self) -> tuple[Tensor, ...]:
        return self.value, self.low, self.high, self.slope, self.source

    @property
    def size(self) -> Tensor:
        """The largest absolute value of each element."""
        return torch.maximum(self.low.abs(), self.high.abs())

    def rearranged(self, function: Callable[[Tensor], Tensor]) -> "Bounds":
        """Apply a function that only moves, repeats or drops elements."""
        return Bounds(*map(function, self.parts))

    def expanded(self, shape: tuple[int, ...]) -> "Bounds":
        return self.rearranged(lambda part: part.expand(shape))

    def steeper(self, factor: Tensor | float) -> "Bounds":
        """Multiply the slopes. An element that is constant stays so, whatever its factor."""
        slope = torch.where(self.slope > 0, self.slope * factor, 0)
        if not slope.isfinite().all():
            raise UnprovenError("has no finite slope on the values that could reach it; clamp those values")
        return replace(self, slope=slope)


@dataclass(frozen=True, eq=False)
class DenseInput:
    """The input h of one or more dense layers. `scales` has the largest slope of each of its columns."""

    constant: float
    scales: Tensor
    unscaled_constant: float  # That of h / scales.

    def through(self, matrix: Tensor) -> float:
        """Return a constant of matrix · h, by folding the scales into the matrix or by leaving them in h."""
        plain = spectral_norm(matrix) * self.constant
        if (self.scales == self.scales[0]).all():
            return plain
        return min(plain, spectral_norm(matrix * self.scales) * self.unscaled_constant)


@dataclass(frozen=True)
class Dense:
    """A source that is matrix · h in each row. Dense sources with the same h are bounded as one matrix."""

    matrix: Tensor
    input: DenseInput


# Any other source is a function that takes a weight for each element, and returns a constant of the product.
Source = Dense | Callable[[Tensor], float]


class Sources:
    """The sources of one computation, whose input moves by at most `radius` from its centre."""

    def __init__(self, radius: float) -> None:
        self.radius = radius
        # Results that two operations on the very same tensors share, until any tensor is changed in place.
        self.shared: dict[Hashable, Any] = {}
        self._sources: list[tuple[Source, torch.Size]] = []
        self._starts = [0]

    def new(self, source: Source, value: Tensor, low: Tensor, high: Tensor) -> Bounds:
        """Make a tensor a source."""
        start = self._starts[-1]
        self._sources.append((source, value.shape))
        self._starts.append(start + value.numel())
        numbers = torch.arange(start, self._starts[-1], dtype=torch.float64).view(value.shape)
        return Bounds(value, low, high, torch.ones_like(numbers), numbers)

    def with_constant(self, constant: float, value: Tensor, low: Tensor, high: Tensor) -> Bounds:
        """Make a tensor a source, of which only its Lipschitz constant is known."""
        return self.new(lambda weights: constant * float(weights.max()), value, low, high)

    def constant(self, tensor: Bounds) -> float:
        """Return a Lipschitz constant of the tensor, as a function of the computation's input."""
        moves = tensor.slope > 0
        if not moves.any():
            return 0.0
        numbers, slopes = tensor.source[moves].long(), tensor.slope[moves]
        steepest = slopes.max()  # Squaring must not overflow.
        first, last = (bisect_right(self._starts, int(number)) - 1 for number in numbers.aminmax())
        start, end = self._starts[first], self._starts[last + 1]
        # An element that is used several times has the root of the sum of its slopes' squares.
        squares = torch.bincount(numbers - start, (slopes / steepest).square(), end - start)
        parts = squares.sqrt().split([shape.numel() for _, shape in self._sources[first : last + 1]])
        constants, stacks = [], defaultdict(list)
        for (source, shape), weights in zip(self._sources[first : last + 1], parts, strict=True):
            if not weights.any():
                continue
            if isinstance(source, Dense):
                stacks[source.input].append(weights.view(shape).amax(dim=0)[:, None] * source.matrix)
            else:
                constants.append(source(weights.view(shape)))
        constants += [shared.through(torch.cat(matrices)) for shared, matrices in stacks.items()]
        if not math.isfinite(found := math.hypot(*constants) * float(steepest)):
            raise UnprovenError("has a constant that is too large to compute")
        return found

    def dense_input(self, rows: Bounds) -> DenseInput:
        """Describe the input of a dense layer, which has a row for each time that the matrix is applied."""
        if rows not in self.shared:
            constant, scales = self.constant(rows), rows.slope.amax(dim=0)
            is_even = bool((scales == scales[0]).all())
            unscaled = replace(rows, slope=torch.where(rows.slope > 0, rows.slope / scales, 0))
            self.shared[rows] = DenseInput(constant, scales, math.inf if is_even else self.constant(unscaled))
        found: DenseInput = self.shared[rows]
        return found
