"""The table of the operations that have a proven bound, by their names in torch's dispatcher.

Each layer and each way of spelling an operation comes down to these names. Dropout in eval mode, for example,
dispatches nothing, and `nn.Linear` dispatches `addmm`.
"""

from typing import Any

import torch
from torch import Tensor

from pacviz.models.own.lipschitz import elementwise, mixing
from pacviz.models.own.lipschitz.bounds import Bounds, Sources
from pacviz.models.own.lipschitz.elementwise import plus, power, times
from pacviz.models.own.lipschitz.recording import Step, UnprovenError, recorded_in

# These only move, repeat or drop elements.
_REARRANGING = {
    *(
        "view",
        "_unsafe_view",
        "_reshape_alias",
        "squeeze",
        "unsqueeze",
        "expand",
        "t",
        "transpose",
        "permute",
    ),
    *("slice", "select", "split", "split_with_sizes", "unbind", "unfold", "index", "index_select", "gather"),
    *("alias", "detach", "clone", "flip", "roll", "repeat", "pixel_shuffle", "pixel_unshuffle"),
    *(
        f"{kind}{axes}d"
        for kind in ("reflection_pad", "replication_pad", "upsample_nearest", "_upsample_nearest_exact")
        for axes in (1, 2, 3)
    ),
}
_AVERAGING = {
    *("mean", "sum", "avg_pool2d", "avg_pool3d", "_adaptive_avg_pool2d", "_adaptive_avg_pool3d"),
    *("upsample_linear1d", "upsample_bilinear2d", "upsample_trilinear3d"),
}
_EXPONENTS = {"sqrt": 0.5, "rsqrt": -0.5, "reciprocal": -1}


def bounds_after(step: Step, sources: Sources, args: Any, kwargs: dict[str, Any]) -> list[Bounds]:
    """Return the bounds of the step's first outputs. In `args`, bounds replace the recorded tensors."""
    if any(each.dtype not in (torch.float32, torch.float64) for each in step.outputs[:1]):
        raise UnprovenError(f"compares or rounds its input, with {step.name}")
    found = _of_several_tensors(step, sources, args, kwargs)
    if found is None and isinstance(args[0], Bounds) and not recorded_in(step.args[1:], step.kwargs):
        if step.name in _REARRANGING and step.function is not torch.ops.aten.view.dtype:
            parts = [step.function(part, *args[1:], **kwargs) for part in args[0].parts]
            pieces = [parts] if isinstance(parts[0], Tensor) else zip(*parts, strict=True)
            return [Bounds(*piece) for piece in pieces]
        found = _of_one_tensor(step, sources, args[0], args[1:], kwargs)
    if found is None:
        raise UnprovenError(f"uses the operation {step.name}, for which pacviz has no proven bound")
    return [found]


def _of_several_tensors(step: Step, sources: Sources, args: Any, kwargs: dict[str, Any]) -> Bounds | None:
    """Bound an operation of which any operand may depend on the input."""
    match step.name, args:
        case "constant", [value]:
            return Bounds.of(value)
        case "copy" | "fill", [target, value, *_]:
            return Bounds.of(value).expanded(target.value.shape)
        case "cat" | "stack", [tensors, *rest]:
            parts = zip(*(Bounds.of(tensor).parts for tensor in tensors), strict=True)
            return Bounds(*(step.function(list(each), *rest, **kwargs) for each in parts))
        case "add" | "sub" | "rsub", [a, b, *rest]:
            a, b = (b, a) if step.name == "rsub" else (a, b)
            factor = (rest[0] if rest else kwargs.get("alpha", 1)) * (1 if step.name == "add" else -1)
            return plus(sources, a, b if factor == 1 else times(sources, b, factor))
        case "mul", [a, b]:
            return times(sources, a, b)
        case "div", [a, b] if kwargs.get("rounding_mode") is None:
            return times(sources, a, power(b, -1) if isinstance(b, Bounds) else 1 / Bounds.of(b).value)
        case "maximum" | "minimum", [a, b]:
            return elementwise.extreme(sources, step.function, a, b, step.name == "maximum")
        case "mm", [left, right]:
            return mixing.matrix_product(sources, left, right)
        case "bmm", [Bounds() as left, Tensor() as right] if (right == right[0]).all():  # A frozen Linear.
            rows = mixing.matrix_product(sources, left.rearranged(lambda part: part.flatten(0, 1)), right[0])
            return rows.rearranged(lambda part: part.unflatten(0, (len(right), -1)))
        case "addmm", [bias, left, right] if not kwargs:
            return plus(sources, mixing.matrix_product(sources, left, right), bias)
    return None


def _of_one_tensor(
    step: Step, sources: Sources, x: Bounds, args: Any, kwargs: dict[str, Any]
) -> Bounds | None:
    """Bound an operation of which only the first operand, x, depends on the input."""
    function = step.function
    match step.name:
        case "_to_copy":
            return x
        case name if name in elementwise.SLOPES:
            return elementwise.activation(name, function, x, *args, **kwargs)
        case "sin" | "cos":
            return elementwise.wave(function, x)
        case "exp" | "expm1":
            return elementwise.exponential(function, x)
        case "log" | "log1p":
            return elementwise.logarithm(function, x, 1 if step.name == "log1p" else 0)
        case "pow":
            return power(x, args[0])
        case name if name in _EXPONENTS:
            return power(x, _EXPONENTS[name])
        case "constant_pad_nd":
            value, low, high = (function(part, *args) for part in x.parts[:3])
            return Bounds(value, low, high, function(x.slope, args[0]), function(x.source, args[0]))
        case "native_batch_norm":
            return _batch_norm(sources, x, *args)
        case "convolution" | "_convolution":
            return mixing.convolution(sources, x, *args[:8])
        case name if name in _AVERAGING:
            return mixing.average(sources, function, x, *args, **kwargs)
        case "max_pool2d_with_indices" | "max_pool3d_with_indices":
            return mixing.max_pool(sources, function, 2 if "2d" in step.name else 3, x, *args)
        case "adaptive_max_pool2d" | "adaptive_max_pool3d":
            return mixing.adaptive_max_pool(sources, function, x, *args)
        case "amax" | "amin" | "max" | "min" | "sort" | "group_sort":
            return mixing.monotone(sources, function, 1, x, *args, **kwargs)
        case "_softmax":
            return mixing.within(sources, 1 / 2, x, function(x.value, *args), 0, 1)
        case "onto_ball":  # A projection onto a convex set.
            return mixing.within(sources, 1, x, function(x.value, *args), -float(args[0]), float(args[0]))
    return None


def _batch_norm(
    sources: Sources, x: Bounds, weight: Tensor | None, bias: Tensor | None, mean: Tensor, variance: Tensor,
    training: bool, momentum: float, eps: float,
) -> Bounds:  # fmt: skip
    if training:
        raise UnprovenError("normalises by its input's own mean and variance, for which pacviz has no bound")
    scale = (variance + eps).rsqrt() * (1 if weight is None else weight)
    shift, shape = (0 if bias is None else bias) - mean * scale, (-1, *[1] * (x.value.ndim - 2))
    return plus(sources, times(sources, x, scale.view(shape)), shift.view(shape))
