"""Going through a recorded computation step by step, from the bounds of its input to its constant."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pacviz.models.own.lipschitz.bounds import Bounds, Sources
from pacviz.models.own.lipschitz.recording import (
    Recorded,
    Recording,
    Step,
    UnprovenError,
    mapped,
    recorded_in,
)
from pacviz.models.own.lipschitz.rules import bounds_after
from pacviz.util.arrays import Stream, random_stream
from pacviz.util.errors import InputError, one_line

_ROUNDING = 1e-12
_HALVINGS, _MOST_HALVED_COLUMNS = 8, 16
_SAME_OUTPUT = 1e-3  # The share by which a network in single precision may differ from its recording.


@torch.no_grad()
def lipschitz_constant(function: Callable[[Tensor], Tensor], low: Tensor, high: Tensor) -> float:
    """Return a proven upper bound on a function's Lipschitz constant in a box, or raise UnprovenError.

    The function takes a batch of float64 rows, and must treat each row by itself and in the same way. The box
    has the corners `low` and `high`, which are either all finite or all infinite.

    >>> ends = torch.tensor([0.0], dtype=torch.float64), torch.tensor([1.0], dtype=torch.float64)
    >>> round(lipschitz_constant(lambda x: (2 * x).exp(), *ends), 3)  # 2e²
    14.778
    """
    centres, low, high = _cells(low, high)
    recording = Recording(function, centres.flip(0))
    sources = Sources(radius=float((high - low).norm(dim=1).max()) / 2)
    proof = _Proof(sources)
    proof.set(recording.input, sources.with_constant(1, centres, low, high).steeper((high > low).double()))
    for step in recording.steps:
        proof.take(step)
    output = Bounds.of(proof.get(recording.output))
    try:
        expected = function(centres.clone())
    except InputError as error:  # The recording skips torch's assertions, such as that σ is positive.
        raise UnprovenError("fails on some points of its domain") from error
    # The steps were recorded on other rows, so this shows that the function did nothing behind torch's back.
    if not (output.value - expected).abs().max() <= _SAME_OUTPUT * expected.abs().max():
        raise UnprovenError("computes something that its recorded operations do not")
    return sources.constant(output) * (1 + 1e-9)


def _cells(low: Tensor, high: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Cut a box into cells, and return each cell's centre and corners as a row.

    The box is convex, so a constant that holds in each cell holds in the whole. Small cells give narrow
    ranges, which keeps the slope of an exponential near the truth. With many columns, halving gains little.
    """
    low, high = low[None], high[None]
    if not math.isfinite(float((high - low).max())):  # Any points will do as centres.
        centres = torch.from_numpy(random_stream(0, Stream.PILOT).standard_normal((3, low.shape[1])))
        return centres, low.expand_as(centres), high.expand_as(centres)
    for _ in range(_HALVINGS if low.shape[1] <= _MOST_HALVED_COLUMNS else 1):
        is_cut, middle = torch.arange(low.shape[1]) == (high - low)[0].argmax(), (low + high) / 2
        low, high = torch.cat([low, middle.where(is_cut, low)]), torch.cat([middle.where(is_cut, high), high])
    return (low + high) / 2, low, high


class _Proof:
    """The bounds of each tensor so far.

    The bounds are laid out in memory as the recorded tensors were, and a view's bounds are views. So a change
    in place reaches every tensor that it reached in the computation. An operation with no bound spoils only
    the memory that it writes to, since the output may not depend on it.
    """

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._bounds: dict[int, Bounds] = {}
        self._spoilt: dict[int, UnprovenError] = {}

    def get(self, argument: Any) -> Any:
        if not isinstance(argument, Recorded):
            return argument
        if argument.memory in self._spoilt:
            raise self._spoilt[argument.memory]
        return self._bounds[id(argument)]

    def set(self, tensor: Recorded, bounds: Bounds) -> None:
        """Keep a copy of the bounds, with their range widened to cover rounding and NaN read as no limit."""
        low = (bounds.low - _ROUNDING * bounds.low.abs()).nan_to_num(-math.inf, math.inf, -math.inf)
        high = (bounds.high + _ROUNDING * bounds.high.abs()).nan_to_num(math.inf, math.inf, -math.inf)
        self._bounds[id(tensor)] = Bounds(bounds.value, low, high, bounds.slope, bounds.source).rearranged(
            lambda part: torch.empty_strided(tensor.shape, tensor.stride(), dtype=torch.float64).copy_(part)
        )

    def take(self, step: Step) -> None:
        used = (self._spoilt.get(tensor.memory) for tensor in recorded_in(step.args, step.kwargs))
        found, why = [], next(filter(None, used), None)
        if why is None:
            try:
                found = bounds_after(step, self._sources, *mapped(self.get, (step.args, step.kwargs)))
                why = UnprovenError(f"uses the indices that {step.name} returns", step.layer)
            except UnprovenError as error:
                why = UnprovenError(error.reason, step.layer)
            except Exception as error:  # Such as a form of the operation that its rule does not expect.
                reason = f"uses {step.name} in a way that has no proven bound ({one_line(error).rstrip('.')})"
                why = UnprovenError(reason, step.layer)
        self._spoilt |= {tensor.memory: why for tensor in step.outputs[len(found) :]}
        for tensor, bounds in zip(step.outputs, found, strict=False):
            if step.in_place:
                self._overwrite(tensor, bounds)
            elif step.is_view:
                self._bounds[id(tensor)] = bounds
            else:
                self.set(tensor, bounds)

    def _overwrite(self, tensor: Recorded, bounds: Bounds) -> None:
        old = self.get(tensor)
        self.set(tensor, bounds)
        for target, part in zip(old.parts, self.get(tensor).parts, strict=True):
            target.copy_(part)
        self._bounds[id(tensor)] = old
        self._sources.shared.clear()
