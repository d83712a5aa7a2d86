"""A private copy of a user's network, which can be run and bounded without changing the original."""

import copy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from pacviz.models.modules import onto_ball
from pacviz.models.nn.dense import group_sort
from pacviz.models.nn.lipschitz import LipschitzNet
from pacviz.models.nn.ordinary import Constants, Function, lipschitz
from pacviz.models.own.lipschitz.recording import UnprovenError, as_one_step
from pacviz.util.errors import InputError, described, one_line

_ROUND_OFF = {torch.float64: 1e-9, torch.float32: 1e-4}


class Network:
    """A copy of a module, or of a module's method, on the CPU and in eval mode.

    The copy computes in double precision, unless it then fails on `example`, as a `forward` that calls
    `.float()` does. Messages call the network by its `role`, such as "encoder".
    """

    def __init__(self, given: Any, role: str, example: Tensor) -> None:
        self.role = role
        owner = owner_of(given, role)
        for self.dtype in _ROUND_OFF:
            self._module = _copied(owner, role, self.dtype)
            self._function = self._module if owner is given else MethodType(given.__func__, self._module)
            try:
                self(example)
                return
            except InputError:
                if self.dtype == torch.float32:
                    raise

    def __call__(self, batch: Tensor) -> Any:
        try:
            return self._function(batch.to(self.dtype, copy=True))  # It may change its input in place.
        except Exception as error:
            raise InputError(
                f"The {self.role} fails on a batch of the shape {tuple(batch.shape)} ({one_line(error)})."
            ) from error

    def check_is_a_function(self, function: Callable[[Tensor], Tensor], batch: Tensor) -> None:
        """Refuse this network unless `function`, which calls it, gives each row one output in any batch."""
        once = function(batch)
        allowed = _ROUND_OFF[self.dtype] * once.abs().max()
        if (function(batch) - once).abs().max() > allowed:
            raise InputError(
                f"The {self.role} gives other outputs each time, even in eval mode; remove its noise, or "
                "pass training=self.training to its dropout."
            )
        if any((function(batch[at]) - once[at]).abs().max() > allowed for at in ([1, 0], [-1, -2])):
            raise InputError(
                f"The {self.role}'s output for a row depends on the rest of the batch, even in eval mode; "
                "remove the step that mixes rows, such as a BatchNorm with no running statistics."
            )

    def explain(self, error: UnprovenError) -> str:
        """Return a clause that names the layer for which no Lipschitz constant was proved, and says why."""
        for name, module in self._module.named_modules():
            if module is error.layer:
                place = f"the {self.role}'s layer {name!r}" if name else f"the {self.role}"
                return f"{place} ({type(module).__name__}) {error.reason}"
        return f"the {self.role} {error.reason}"


def owner_of(given: Any, role: str) -> nn.Module:
    """Return the module that is given, or the module whose method is given."""
    owner = given.__self__ if isinstance(given, MethodType) else given
    if not isinstance(owner, nn.Module):
        raise InputError(
            f"The {role} must be a torch module, or a method of one such as model.{role.removesuffix('r')}, "
            f"not {'a plain function' if callable(given) else described(given)}."
        )
    return owner


@contextmanager
def in_eval_mode(*originals: nn.Module) -> Iterator[None]:
    """Keep the user's own modules in eval mode for a while.

    A copy shares its lambdas and hooks with the original, and these may call the original's layers. In
    training mode, a BatchNorm among them would learn from the rows.
    """
    training = [part for module in originals for part in module.modules() if part.training]
    try:
        for part in training:
            part.training = False
        yield
    finally:
        for part in training:
            part.training = True


@torch.no_grad()
def _copied(module: nn.Module, role: str, dtype: torch.dtype) -> nn.Module:
    # `to` would not move a tensor that is a plain attribute, and `deepcopy` refuses one that has a gradient.
    loose = (each for part in module.modules() for each in vars(part).values() if isinstance(each, Tensor))
    moved = {
        id(each): each.detach().to("cpu", dtype if each.is_floating_point() else each.dtype, copy=True)
        for each in loose
    }
    try:
        holder = nn.Sequential(copy.deepcopy(module, moved))
    except Exception as error:
        raise InputError(f"The {role} cannot be copied with copy.deepcopy: {one_line(error)}") from error
    _simplify(holder)
    return holder.to("cpu", dtype).eval()[0]


def _simplify(module: nn.Module) -> None:
    """Take off the wrappers that only change the speed, and let pacviz's own layers be bounded exactly."""
    for name, child in list(module._modules.items()):
        if (plain := _unwrapped(child)) is not child:
            setattr(module, name, plain)
        if isinstance(plain, Function | Constants) and plain.function in (group_sort, onto_ball):
            plain.function = as_one_step(plain.function)
        if plain is not None:
            _simplify(plain)


def _unwrapped(module: nn.Module | None) -> nn.Module | None:
    if type(module) is LipschitzNet and not (module._forward_hooks or module._forward_pre_hooks):
        return lipschitz(module)
    if isinstance(module, nn.DataParallel):
        return _unwrapped(module.module)
    compiled = None if module is None else dict(module.named_children()).get("_orig_mod")  # By torch.compile.
    return module if compiled is None else _unwrapped(compiled)
