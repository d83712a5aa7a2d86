"""Using the model that a run's training left in its folder: drawing its points, and loading its networks."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from pacviz.models.nn.torch_state import plain_torch
from pacviz.models.trainer import Tensors, as_tensors, trainer_class
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.arrays import Floats, Stream, random_stream

if TYPE_CHECKING:
    from torch import nn

_NUMBERS_AT_ONCE = 1_000_000


def generate(folder: RunFolder, count: int, seed: int) -> Floats:
    """Sample points from the run's final model, the one that its bounds describe, in the data's original
    units.
    """
    points, done = np.empty((count, folder.plan.space.dimension)), 0
    for piece in generate_pieces(folder, count, seed):
        points[done : done + len(piece)] = piece
        done += len(piece)
    return points


def generate_pieces(folder: RunFolder, count: int, seed: int) -> Iterator[Floats]:
    """Yield the same points as `generate`, as a series of smaller arrays.

    Points are always sampled in batches of the same size, so dividing them into arrays does not change them.
    """
    recipe, space, rng = folder.recipe, folder.plan.space, random_stream(seed, Stream.SAMPLING)
    numbers_a_row = space.dimension + recipe.settings.latent_size(space.dimension)
    rows = 1024 * max(1, _NUMBERS_AT_ONCE // (1024 * numbers_a_row))
    with plain_torch():
        weights = _weights(folder)
    for done in range(0, count, rows):
        with plain_torch():
            points = trainer_class(recipe).generate(recipe, space, weights, rng, min(rows, count - done))
        yield space.to_own_units(points)


def modules(folder: RunFolder) -> "dict[str, nn.Module]":
    """Return the networks of a run's final model, by name."""
    with plain_torch():
        return trainer_class(folder.recipe).modules(folder.recipe, folder.plan.space, _weights(folder))


def _weights(folder: RunFolder) -> Tensors:
    return as_tensors(folder.tensors(folder.weights_path))
