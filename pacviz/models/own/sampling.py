"""Calling a user's sampling function on a drawn network, with random numbers that pacviz fixes."""

import hashlib
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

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

    def check_repeatable(self) -> None:
        """Refuse a function with random numbers of its own, which would give fresh samples to pick from."""
        if not _alike(*(self.rows(_TRIAL_ROWS, Stream.DISPLAY, 0) for _ in range(2))):
            raise InputError(
                "The sampling function has random numbers of its own, so each certificate would differ. Use "
                "torch.randn and the like with no generator, since pacviz seeds those."
            )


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
    return torch.equal(first.nan_to_num(), second.to(first).nan_to_num())


def _alike(first: Any, second: Any) -> bool:
    """Tell whether two samples are the same, up to the rounding by which two runs on a GPU may differ."""
    if isinstance(first, Tensor | np.ndarray) and (numbers := as_array(first)).dtype.kind == "f":
        slack = 0.01 * np.std(np.nan_to_num(numbers, posinf=0, neginf=0), dtype=np.float64)
        others = as_array(second)
        return numbers.shape == others.shape and np.allclose(numbers, others, 0, slack, equal_nan=True)
    add_rows(one := hashlib.sha256(), first)
    add_rows(other := hashlib.sha256(), second)
    return one.digest() == other.digest()
