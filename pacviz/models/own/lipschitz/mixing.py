"""The rules for operations that mix elements: dense layers, convolutions, pooling and sorting."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from pacviz.models.own.lipschitz.bounds import Bounds, Dense, Source, Sources
from pacviz.models.own.lipschitz.elementwise import Function, first, plus
from pacviz.models.own.lipschitz.operator_norms import convolution_norm
from pacviz.models.own.lipschitz.recording import UnprovenError

_ROUNDING = 1e-12


def matrix_product(sources: Sources, left: Any, right: Any) -> Bounds:
    if not isinstance(right, Bounds):
        return _dense(sources, Bounds.of(left), right.T)
    if isinstance(left, Bounds):
        raise UnprovenError("multiplies two matrices that both depend on the input")
    return _dense(sources, right.rearranged(torch.t), left).rearranged(torch.t)


def convolution(
    sources: Sources, x: Bounds, weight: Tensor, bias: Tensor | None, stride: Sequence[int],
    padding: Sequence[int], dilation: Sequence[int], transposed: bool, output_padding: Sequence[int],
    groups: int,
) -> Bounds:  # fmt: skip
    def apply(values: Tensor, kernel: Tensor) -> Tensor:
        return torch.convolution(
            values, kernel, None, stride, padding, dilation, transposed, output_padding, groups
        )

    def weighted(weights: Tensor) -> float:
        by_channel = weights.transpose(0, 1).flatten(1).amax(dim=1)
        shape = (groups, 1, -1) if transposed else (groups, -1, 1)
        kernels = weight.unflatten(0, (groups, -1)) * by_channel.view(*shape, *[1] * axes)
        positions = input_size if transposed else weights.shape[2:]
        return before * convolution_norm(
            kernels, _for_each(stride, axes), _for_each(dilation, axes), positions
        )

    axes, input_size, before = weight.ndim - 2, x.value.shape[2:], sources.constant(x)
    product = _linear(sources, weighted, apply, weight, x, before)
    return product if bias is None else plus(sources, product, bias.view(-1, *[1] * axes))


def average(sources: Sources, function: Function, x: Bounds, *args: Any, **kwargs: Any) -> Bounds:
    """Bound a linear map with no negative entry, such as a mean or a bilinear enlargement.

    By Schur's test, its norm is at most √(largest row sum × largest column sum).
    """
    with torch.enable_grad():
        ones = torch.ones(x.value.shape, dtype=torch.float64, requires_grad=True)
        row_sums = function(ones, *args, **kwargs)
        (column_sums,) = torch.autograd.grad(row_sums.sum(), ones)
    if (row_sums < 0).any():
        raise UnprovenError("has a negative divisor")
    norm = math.sqrt(float(row_sums.detach().max() * column_sums.max()))
    return monotone(sources, function, norm, x, *args, **kwargs)


def max_pool(
    sources: Sources, function: Function, axes: int, x: Bounds, size: Sequence[int],
    stride: Sequence[int] = (), padding: Sequence[int] = (0,), dilation: Sequence[int] = (1,),
    ceil_mode: bool = False,
) -> Bounds:  # fmt: skip
    """Bound a pooling by the root of the number of windows in which one element can lie."""
    along = zip(*(_for_each(each, axes) for each in (size, stride or size, dilation)), strict=True)
    windows = math.prod(min(count, math.ceil(((count - 1) * gap + 1) / step)) for count, step, gap in along)
    return monotone(sources, function, math.sqrt(windows), x, size, stride, padding, dilation, ceil_mode)


def adaptive_max_pool(sources: Sources, function: Function, x: Bounds, size: Sequence[int]) -> Bounds:
    along = zip(x.value.shape[-len(size) :], size, strict=True)
    windows = math.prod(math.ceil(after / before) + (before % after > 0) for before, after in along)
    return monotone(sources, function, math.sqrt(windows), x, size)


def monotone(
    sources: Sources, function: Function, norm: float, x: Bounds, *args: Any, **kwargs: Any
) -> Bounds:
    """Bound a function with the Lipschitz constant `norm`, of which no output falls when an input rises."""
    value, low, high = (first(function(part, *args, **kwargs)) for part in x.parts[:3])
    return sources.with_constant(norm * sources.constant(x), value, low, high)


def within(sources: Sources, norm: float, x: Bounds, value: Tensor, low: float, high: float) -> Bounds:
    """Bound a function of x that has the Lipschitz constant `norm`, and its values between two numbers."""
    ends = (torch.full_like(value, end) for end in (low, high))
    return sources.with_constant(norm * sources.constant(x), value, *ends)


def _dense(sources: Sources, rows: Bounds, matrix: Tensor) -> Bounds:
    shared = sources.dense_input(rows)
    return _linear(sources, Dense(matrix, shared), torch.nn.functional.linear, matrix, rows, shared.constant)


def _linear(
    sources: Sources,
    source: Source,
    apply: Callable[[Tensor, Tensor], Tensor],
    weight: Tensor,
    x: Bounds,
    constant: float,
) -> Bounds:
    """Make a linear layer's output a source. Its input x has this Lipschitz constant.

    The output's range is the narrower of two: that of interval arithmetic, and the value at the centre plus
    or minus the radius times each element's own constant.
    """
    value = apply(x.value, weight)
    low, high = torch.full_like(value, -torch.inf), torch.full_like(value, torch.inf)
    if x.size.isfinite().all():
        middle = apply((x.low + x.high) / 2, weight)
        reach = apply((x.high - x.low) / 2 + _ROUNDING * x.size, weight.abs())
        low, high = middle - reach, middle + reach
    if math.isfinite(sources.radius):
        row_norms = apply(torch.ones_like(x.value[:1]), weight.square()).sqrt()
        reach = row_norms * (sources.radius * constant + _ROUNDING * x.value.norm())
        low, high = low.fmax(value - reach), high.fmin(value + reach)
    return sources.new(source, value, low, high)


def _for_each(numbers: Sequence[int], axes: int) -> Sequence[int]:
    """Repeat a single number, which torch lets stand for every axis."""
    return numbers if len(numbers) == axes else [numbers[0]] * axes
