"""Recording the operations that a torch computation applies to its input.

The input is a tensor subclass that holds no numbers, so torch must hand every operation on it to
`Recorded.__torch_dispatch__`, whether a `forward`, a hook or TorchScript asked for it. Whatever is computed
without the input, such as a parametrized weight, stays an ordinary tensor and is recorded as a constant.
`torch.fx` would not do, since it records a layer by its class and does not see that layer's hooks.
"""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import FrameType
from typing import Any

import torch
from torch import Tensor, nn

from pacviz.util.errors import one_line

_aten = torch.ops.aten
# These read only their argument's shape, and draw no random numbers.
_MAKE_A_CONSTANT = {
    *(f"{kind}_like" for kind in ("empty", "zeros", "ones", "full")),
    *(f"new_{kind}" for kind in ("empty", "zeros", "ones", "full")),
}


class UnprovenError(Exception):
    """The reason why no constant can be proved: a clause such as "branches on its input's values"."""

    def __init__(self, reason: str, layer: nn.Module | None = None) -> None:
        super().__init__(reason)
        self.reason, self.layer = reason, layer


@dataclass(frozen=True)
class Step:
    """One operation. If it is `in_place`, its `name` and its `function` are those of the form that is not."""

    name: str
    function: Callable[..., Any]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    outputs: list["Recorded"]
    layer: nn.Module | None  # The innermost module that was running.
    in_place: bool = False
    is_view: bool = False


class Recording:
    """The steps of one call of `function` on `example`. It raises UnprovenError if they could differ on
    another input of the same shape.
    """

    def __init__(self, function: Callable[[Tensor], Tensor], example: Tensor) -> None:
        self.steps: list[Step] = []
        self._refusal: UnprovenError | None = None
        self.input = Recorded(example, self)
        try:
            self.output = function(self.input)
        except Exception as error:
            while isinstance(error.__cause__, Exception):
                error = error.__cause__
            layer = _innermost_module(reversed(list(traceback.walk_tb(error.__traceback__))))
            reason = f"leaves torch, or fails while it is followed ({one_line(error).rstrip('.')})"
            self._refusal = self._refusal or UnprovenError(reason, layer)
        if self._refusal:  # The function may have caught the error.
            raise self._refusal

    def refuse(self, reason: str) -> UnprovenError:
        self._refusal = self._refusal or UnprovenError(reason, _running_module())
        return self._refusal

    def dispatch(self, op: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Perform and record one of torch's own operations."""
        name = op.overloadpacket.__name__
        if op.namespace != "aten":  # A library's own operation may have the name of one that has a rule.
            raise self.refuse(f"uses the operation {op.name()}, for which pacviz has no proven bound")
        if torch.is_inference_mode_enabled():  # In this mode torch does not split up `linear` and its like.
            with torch.inference_mode(False), torch.no_grad():
                return op(*args, **kwargs)
        if op is _aten._is_all_true.default:  # Only torch's assertions use it, as those of a Normal do.
            return torch.tensor(True)
        if _reveals_values(op, args):
            raise self.refuse("branches on its input's values, or turns them into Python numbers")
        if name in _MAKE_A_CONSTANT:
            made = op(*mapped(_numbers, args), **kwargs)
            if not made.is_floating_point():
                return made
            return self.record("constant", torch.clone, (made.zero_() if "empty" in name else made,), {})
        written = [at for at, each in enumerate(op._schema.arguments) if each.is_write]
        if not written:
            return self.record(name, op, args, kwargs, is_view=op.is_view)
        if written != [0] or not isinstance(args[0], Recorded) or torch.Tag.inplace_view in op.tags:
            raise self.refuse(f"changes a tensor in place with {name}, in a way that is not followed")
        if any(_overlaps(args[0], other) for other in recorded_in(args[1:], kwargs)):
            raise self.refuse(f"reads with {name} the elements that it is overwriting; clone them first")
        step = Step(
            name.removesuffix("_"),
            getattr(_aten, name.removesuffix("_"), op),
            mapped(_kept, args),
            mapped(_kept, kwargs),
            [args[0]],
            _running_module(),
            in_place=True,
        )
        op(*mapped(_numbers, args), **mapped(_numbers, kwargs))
        self.steps.append(step)
        return args[0]

    def record(
        self,
        name: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        is_view: bool = False,
    ) -> Any:
        """Call a function that changes none of its arguments, and record that as one step."""
        returned = function(*mapped(_numbers, args), **mapped(_numbers, kwargs))
        parts = returned if isinstance(returned, list | tuple) else [returned]
        if not all(isinstance(part, Tensor) for part in parts):
            raise self.refuse(f"turns its input's values into Python values with {name}")
        outputs = [Recorded(part, self) for part in parts]
        kept = mapped(_kept, args), mapped(_kept, kwargs)
        self.steps.append(Step(name, function, *kept, outputs, _running_module(), is_view=is_view))
        return type(returned)(outputs) if isinstance(returned, list | tuple) else outputs[0]


class Recorded(Tensor):
    """A tensor that depends on the input. To torch it has a shape, and no numbers that could be read."""

    numbers: Tensor
    recording: Recording
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    @staticmethod
    def __new__(cls: type["Recorded"], numbers: Tensor, recording: Recording) -> "Recorded":
        shell: Recorded = Tensor._make_wrapper_subclass(
            cls, numbers.shape, numbers.stride(), numbers.storage_offset(), dtype=numbers.dtype
        )
        shell.numbers, shell.recording = numbers, recording
        return shell

    def __repr__(self) -> str:  # type: ignore[override]
        return f"<a tensor of the shape {tuple(self.shape)}>"

    @property
    def memory(self) -> int:
        """A number that this tensor shares with its views."""
        return self.numbers.untyped_storage().data_ptr()

    @property
    def data(self) -> Tensor:
        return self.detach()

    @data.setter
    def data(self, other: Tensor) -> None:  # torch would do this without dispatching anything.
        raise self.recording.refuse("assigns to a tensor's .data")

    @classmethod
    def __torch_dispatch__(  # type: ignore[override]
        cls, op: Any, types: Any, args: tuple[Any, ...] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        return recorded_in(args, kwargs)[0].recording.dispatch(op, args, kwargs or {})


def as_one_step(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    """Wrap a function so that it is recorded whole, under its name, for a rule that knows its constant."""

    def wrapped(x: Tensor, *constants: Tensor) -> Any:
        if isinstance(x, Recorded):
            with torch.inference_mode(False), torch.no_grad():  # As in `dispatch`.
                return x.recording.record(function.__name__, function, (x, *constants), {})
        return function(x, *constants)

    return wrapped


def mapped(function: Callable[[Any], Any], arguments: Any) -> Any:
    """Apply a function to each item in nested tuples, lists and dictionaries."""
    if isinstance(arguments, dict):
        return {name: mapped(function, each) for name, each in arguments.items()}
    if isinstance(arguments, list | tuple):
        return type(arguments)(mapped(function, each) for each in arguments)
    return function(arguments)


def recorded_in(*arguments: Any) -> list[Recorded]:
    """Return the arguments that depend on the input."""
    found: list[Any] = []
    mapped(found.append, arguments)
    return [each for each in found if isinstance(each, Recorded)]


def _reveals_values(op: Any, args: tuple[Any, ...]) -> bool:
    """Tell whether the operation lets Python see its input's values, as a number or through a shape."""
    if op is _aten.index.Tensor and not recorded_in(args[1:]):
        return False
    return bool({torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(op.tags))


def _overlaps(target: Recorded, other: Recorded) -> bool:
    """Tell whether a change in place may read elements that it has already written.

    torch does not always notice this, and then `x[:, 1:] += x[:, :-1]` gives cumulative sums.
    """
    if target.memory != other.memory:
        return False
    places = torch.arange(target.numbers.untyped_storage().nbytes() // target.element_size())
    written, read = (places.as_strided(x.shape, x.stride(), x.storage_offset()) for x in (target, other))
    return not written.equal(read) and bool(torch.isin(read, written).any())


def _numbers(argument: Any) -> Any:
    return argument.numbers if isinstance(argument, Recorded) else argument


def _kept(argument: Any) -> Any:
    """Copy a constant tensor, in double precision, since the computation may change it later."""
    if isinstance(argument, Recorded) or not isinstance(argument, Tensor):
        return argument
    return argument.detach().to(torch.float64 if argument.is_floating_point() else argument.dtype, copy=True)


def _running_module() -> nn.Module | None:
    return _innermost_module(traceback.walk_stack(None))


def _innermost_module(frames: Iterable[tuple[FrameType, int]]) -> nn.Module | None:
    owners = (frame.f_locals.get("self") for frame, _ in frames if frame.f_code.co_varnames[:1] == ("self",))
    return next((owner for owner in owners if isinstance(owner, nn.Module)), None)
