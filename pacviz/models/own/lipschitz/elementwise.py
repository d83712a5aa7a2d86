"""The rules for activations and arithmetic, which treat each element by itself."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from pacviz.models.own.lipschitz.bounds import Bounds, Sources
from pacviz.models.own.lipschitz.recording import UnprovenError

Function = Callable[..., Any]


def _softplus_slope(beta: float = 1, threshold: float = 20) -> float:
    # torch's softplus jumps by about exp(−threshold) at its threshold. From 20 on, that is round-off.
    if threshold < 20:
        raise UnprovenError("jumps at its threshold; leave the threshold at 20 or more")
    return 1


def _elu_slope(alpha: float = 1, scale: float = 1, input_scale: float = 1) -> float:
    if input_scale <= 0:
        raise UnprovenError("grows exponentially")
    return abs(scale) * max(1, abs(alpha * input_scale))


# Each activation's largest slope, or a function that gives it from the activation's other arguments.
SLOPES: dict[str, float | Function] = {
    **dict.fromkeys(("relu", "tanh", "hardtanh", "abs", "neg", "softshrink", "log_sigmoid_forward"), 1),
    **dict.fromkeys(("clamp", "clamp_min", "clamp_max"), 1),
    "sigmoid": 1 / 4,
    "hardsigmoid": 1 / 6,
    "hardswish": 3 / 2,
    "gelu": 1.129,  # 1.128905, and 1.128994 for its approximation by tanh.
    "silu": 1.09984,
    "mish": 1.0885,
    "softplus": _softplus_slope,
    "elu": _elu_slope,
    "celu": lambda alpha=1: _elu_slope(alpha, 1, 1 / alpha),
    "leaky_relu": lambda negative_slope=0.01: max(1, abs(negative_slope)),
    "_prelu_kernel": lambda weight: weight.abs().clamp(min=1),
}
# Where an activation is lowest. Every other one is monotone on each side of 0.
_TURNS = {
    "gelu": (-0.751791524694, -0.752461422071),
    "silu": (-1.278464542761,),
    "mish": (-1.192431214515,),
    "hardswish": (-1.5,),
}


def activation(name: str, function: Function, x: Bounds, *args: Any, **kwargs: Any) -> Bounds:
    def apply(values: Tensor) -> Tensor:
        return first(function(values, *args, **kwargs))

    slope = SLOPES[name]
    return _curve(apply, x, slope(*args, **kwargs) if callable(slope) else slope, _TURNS.get(name, (0,)))


def wave(function: Function, x: Bounds) -> Bounds:
    """Bound a sine or a cosine."""
    ones = torch.ones_like(x.value)
    return replace(x, value=function(x.value), low=-ones, high=ones)


def exponential(function: Function, x: Bounds) -> Bounds:
    return _curve(function, x, x.high.exp())


def logarithm(function: Function, x: Bounds, shift: float = 0) -> Bounds:
    """Bound ln(x + shift)."""
    return _curve(function, x, 1 / (x.low + shift).clamp(min=0))


def power(x: Bounds, exponent: Any) -> Bounds:
    if isinstance(exponent, Tensor):
        raise UnprovenError("has a tensor as an exponent")
    is_whole = float(exponent).is_integer()
    is_smooth = (x.low > 0) | (x.high < 0) & is_whole | (exponent >= 1) & ((x.low >= 0) | is_whole)
    if not is_smooth.all():
        raise UnprovenError("takes a root of, or divides by, a value that could be 0; clamp that value")
    ends = torch.maximum(x.low.abs() ** (exponent - 1), x.high.abs() ** (exponent - 1))
    return _curve(lambda values: values**exponent, x, abs(exponent) * ends)


def plus(sources: Sources, one: Any, other: Any) -> Bounds:
    a, b = _broadcast(one, other)
    return _joined(sources, a, b, a.value + b.value, a.low + b.low, a.high + b.high)


def times(sources: Sources, one: Any, other: Any) -> Bounds:
    a, b = _broadcast(one, other)
    corners = torch.stack([ours * theirs for ours in (a.low, a.high) for theirs in (b.low, b.high)])
    low, high = corners.nan_to_num(0, torch.inf, -torch.inf).aminmax(dim=0)  # Here 0 · ∞ is 0.
    return _joined(sources, a.steeper(b.size), b.steeper(a.size), a.value * b.value, low, high)


def extreme(sources: Sources, function: Function, one: Any, other: Any, is_maximum: bool) -> Bounds:
    """Bound the larger or the smaller of two tensors.

    The two together sort each pair, which is 1-Lipschitz. So they are the halves of one source.
    """
    a, b = _broadcast(one, other)
    value, low, high = (function(*pair) for pair in zip(a.parts[:3], b.parts[:3], strict=True))
    if not (a.slope.any() and b.slope.any()):
        return _joined(sources, a, b, value, low, high)
    if (key := frozenset((one, other))) not in sources.shared:
        both = Bounds(*map(torch.stack, zip(a.parts, b.parts, strict=True)))
        sources.shared[key] = sources.with_constant(sources.constant(both), *both.parts[:3])
    half = sources.shared[key].rearranged(lambda part: part[int(is_maximum)])
    return Bounds(value, low, high, half.slope, half.source)


def first(returned: Any) -> Tensor:
    """Return an operation's result, without the indices or the buffers that it may return as well."""
    result: Tensor = returned if isinstance(returned, Tensor) else returned[0]
    return result


def _curve(function: Function, x: Bounds, slope: Tensor | float, turns: tuple[float, ...] = (0,)) -> Bounds:
    """Bound a function with this slope, which is monotone between the `turns`."""
    value = function(x.value)
    places = [x.low, x.high, *(x.low.clamp(min=turn).minimum(x.high) for turn in turns)]
    reached = torch.stack([function(place) for place in places])
    steep = x.expanded(value.shape).steeper(slope)
    return Bounds(value, reached.amin(dim=0), reached.amax(dim=0), steep.slope, steep.source)


def _broadcast(one: Any, other: Any) -> tuple[Bounds, Bounds]:
    a, b = Bounds.of(one), Bounds.of(other)
    shape = torch.broadcast_tensors(a.value, b.value)[0].shape
    return a.expanded(shape), b.expanded(shape)


def _joined(sources: Sources, a: Bounds, b: Bounds, value: Tensor, low: Tensor, high: Tensor) -> Bounds:
    """Bound a tensor whose elements change at most as much as those of `a` and of `b` together."""
    low, high = (
        low.nan_to_num(-torch.inf, torch.inf, -torch.inf),
        high.nan_to_num(torch.inf, torch.inf, -torch.inf),
    )
    if ((a.slope == 0) | (b.slope == 0) | (a.source == b.source)).all():
        return Bounds(value, low, high, a.slope + b.slope, torch.where(a.slope > 0, a.source, b.source))
    return sources.with_constant(sources.constant(a) + sources.constant(b), value, low, high)
