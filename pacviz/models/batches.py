"""Batches that are spread more evenly than independent draws, and so give less noisy gradients.

Each row and each latent is still drawn from the right distribution, so the objective is unchanged. Only
training uses them: a bound needs independent points.
"""

from functools import lru_cache

import numpy as np
import torch
from torch import Tensor

from pacviz.distances.wasserstein.transport import group
from pacviz.util.arrays import Floats

_CELLS = 1024
_EDGE = 1e-6  # Keeps a uniform number off 0 and 1, where its normal quantile is infinite.


def neighbours_together(rows: Floats) -> Tensor:
    """Return the rows' indices, in an order that keeps rows together which lie near each other."""
    return torch.from_numpy(np.argsort(group(rows, _CELLS), kind="stable"))


def even_picks(rows: int, size: int, noise: torch.Generator) -> Tensor:
    """Cut `rows` rows into `size` equal runs, and return the index of a random row of each."""
    places = torch.arange(size) + torch.rand(size, generator=noise, dtype=torch.float64)
    return (places * (rows / size)).long().clamp_(max=rows - 1)


def even_normal(size: int, dimension: int, noise: torch.Generator) -> Tensor:
    """Return `size` standard normal points, made from Sobol's points by one random shift of them all."""
    uniform = (_sobol(size, dimension) + torch.rand(dimension, generator=noise)).frac_()
    return torch.as_tensor(torch.special.ndtri(uniform.clamp_(_EDGE, 1 - _EDGE)))


@lru_cache(maxsize=8)
def _sobol(size: int, dimension: int) -> Tensor:
    return torch.quasirandom.SobolEngine(dimension).draw(size)
