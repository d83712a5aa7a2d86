"""A user's torch module as a feature function."""

from collections.abc import Callable
from itertools import chain
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray


def as_feature_function(network: torch.nn.Module) -> Callable[[NDArray[Any]], Any]:
    """Return a function that applies the network to an array, on the network's device and in its precision.

    The network runs in eval mode and with no gradients. Its own mode is restored after each batch.
    """
    weights = (each for each in chain(network.parameters(), network.buffers()) if each.is_floating_point())
    like = next(weights, torch.zeros(1))

    @torch.no_grad()
    def apply(batch: NDArray[Any]) -> Any:
        modes = {module: module.training for module in network.modules()}
        try:
            return network.eval()(like.new_tensor(np.array(batch)))
        finally:
            for module, is_training in modes.items():
                module.training = is_training

    return apply
