"""Calling a user's sampling function on a drawn network, with random numbers that pacviz fixes."""

import hashlib
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pacviz.data.comparing.digests import add_rows
from pacviz.models.own.prior import copy_of
from pacviz.models.own.unpaid import certifying
from pacviz.util.arrays import Stream, as_array, random_stream
from pacviz.util.errors import InputError

_TRIAL_ROWS = 64


@dataclass(frozen=True)
class SeededSampling:
    """One drawn network, the user's function that samples it, and the seed of all its samples."""

    network: nn.Module
    function: Callable[[Any, int], Any]
    seed: int

    def copy(self) -> nn.Module:
        return copy_of(self.network)

    def rows(self, count: int, stream: Stream, index: int) -> Any:
        """Return the samples of one (stream, index), from a copy of the network that nothing else has run."""
        network, rng = self.copy(), random_stream(self.seed, stream, index)
        devices = {tensor.device for tensor in chain(network.parameters(), network.buffers())}
        with certifying(), _seeded(rng, devices), torch.no_grad():
            rows = self.function(network, count)
        after = dict(network.named_buffers())
        for name, before in self.network.named_buffers():
            if name in after and not _equal(before, after[name]):
                raise InputError(
                    f"The buffer {name!r} changed during sampling, so the samples may depend on each other. "
                    "Leave net in eval mode, and update buffers only in train mode."
                )
        return rows

    def check(self) -> None:
        """Call the function twice, and refuse it if it has trainable weights or random numbers of its own."""
        first, second = _UsedWeights(self.function), _UsedWeights(self.function)
        once, again = (
            replace(self, function=each.call).rows(_TRIAL_ROWS, Stream.DISPLAY, 0) for each in (first, second)
        )
        # Each call has a new copy of the network, so weights that both calls used are not the network's.
        if outside := [weights for key, weights in first.by_id.items() if key in second.by_id]:
            raise InputError(
                f"Sampling uses trainable weights of the shape {tuple(outside[0].shape)} that are not net's, "
                "so the KL does not count them. Make them parameters of the module that you wrap, and call "
                "only net; or, if they never saw the real rows, freeze them with requires_grad_(False)."
            )
        if not _alike(once, again):
            raise InputError(
                "The sampling function has random numbers of its own, so each certificate would differ. Use "
                "torch.randn and the like with no generator, since pacviz seeds those."
            )


class _UsedWeights(TorchFunctionMode):
    """A record of the trainable tensors from which a sampling function computes other tensors."""

    def __init__(self, function: Callable[[Any, int], Any]) -> None:
        super().__init__()
        self._function = function
        self.by_id: dict[int, Tensor] = {}

    def call(self, network: nn.Module, count: int) -> Any:
        with self:
            return self._function(network, count)

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = func(*args, **(kwargs or {}))
        if list(_tensors_in([result])):  # Asking for a tensor's device or shape is no use of its values.
            inputs = _tensors_in([*args, *(kwargs or {}).values()])
            self.by_id |= {id(each): each for each in inputs if each.requires_grad}
        return result


def _tensors_in(values: Iterable[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from _tensors_in(value)


@contextmanager
def _seeded(rng: np.random.Generator, devices: set[torch.device]) -> Iterator[None]:
    """Seed the global random generators of torch, NumPy and Python. Restore their states afterwards."""
    with ExitStack() as undo:
        undo.callback(torch.set_rng_state, torch.get_rng_state())
        torch.default_generator.manual_seed(int(rng.integers(2**63)))
        for device in sorted((each for each in devices if each.type != "cpu"), key=str):
            backend, seeded = torch.get_device_module(device), torch.Generator(device)
            undo.callback(backend.set_rng_state, backend.get_rng_state(device), device)
            backend.set_rng_state(seeded.manual_seed(int(rng.integers(2**63))).get_state(), device)
        undo.callback(np.random.set_state, np.random.get_state())
        np.random.seed(rng.integers(2**32, size=4))
        undo.callback(random.setstate, random.getstate())
        random.seed(rng.bytes(16))
        yield


def _equal(first: Tensor, second: Tensor) -> bool:
    """Compare in the second tensor's precision, since a function may convert the network."""
    return torch.equal(first.to(second).nan_to_num(), second.nan_to_num())


def _alike(first: Any, second: Any) -> bool:
    """Tell whether two samples are the same, up to the rounding by which two runs on a GPU may differ."""
    if isinstance(first, Tensor | np.ndarray) and (numbers := as_array(first)).dtype.kind == "f":
        slack = 0.01 * np.std(np.nan_to_num(numbers, posinf=0, neginf=0), dtype=np.float64)
        others = as_array(second)
        return numbers.shape == others.shape and np.allclose(numbers, others, 0, slack, equal_nan=True)
    add_rows(one := hashlib.sha256(), first)
    add_rows(other := hashlib.sha256(), second)
    return one.digest() == other.digest()
