"""Array types, and the independent random streams of a run."""

from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Bytes = NDArray[np.uint8]
Mask = NDArray[np.bool_]


def as_array(values: Any) -> NDArray[Any]:
    """Convert to a NumPy array. A torch tensor may be on a GPU, have a gradient, or be in half precision."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        values = values.float() if values.is_floating_point() and values.element_size() < 4 else values
        return np.asarray(values.numpy())
    if isinstance(values, list) and values and hasattr(values[0], "detach"):
        return np.stack([as_array(one) for one in values])
    return np.asarray(values)


class Stream(IntEnum):
    """The uses of randomness in a run. Stored seeds depend on these numbers, so never renumber them."""

    DATA = 0
    TRAINING = 1
    POSTERIOR = 2
    MEASURING = 3
    DISPLAY = 4
    SAMPLING = 5
    SCORED = 6  # The generated points that an interval is measured on, beyond the first n.
    PILOT = 7  # Separate generated points, used only to choose an interval's witness function and λ.
    FIT_CODES = 8
    YARDSTICK = 9


def random_stream(seed: int, stream: Stream, index: int = 0) -> np.random.Generator:
    """Return the random generator for one use of a seed, independent of every other (stream, index)."""
    return Streams(np.random.default_rng(seed))(stream, index)


class Streams:
    """A source of independent random generators, one for each (stream, index).

    Asking again for the same pair gives a new generator with the same numbers.
    """

    def __init__(self, rng: np.random.Generator) -> None:
        self._seeds: list[Any] = [child.bit_generator.seed_seq for child in rng.spawn(len(Stream))]

    def __call__(self, stream: Stream, index: int = 0) -> np.random.Generator:
        seed = self._seeds[stream]
        return np.random.default_rng(np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, index)))
