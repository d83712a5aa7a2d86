"""Dense layers that share one vector: each layer's matrix, row by row, and then its bias."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor

Layers = list[tuple[Tensor, Tensor]]


def layers_of(vector: Tensor, sizes: Sequence[int]) -> Layers:
    """Split `vector` into each layer's matrix (outputs × inputs) and bias, as views."""
    parts = vector.split(
        [size for inputs, outputs in pairwise(sizes) for size in (outputs * inputs, outputs)]
    )
    return [(matrix.view(len(bias), -1), bias) for matrix, bias in zip(parts[::2], parts[1::2], strict=True)]


def tall(matrix: Tensor) -> Tensor:
    """Return the matrix or its transpose, whichever has no more columns than rows and so can have orthonormal
    columns.
    """
    return matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T


def halves(x: Tensor) -> tuple[Tensor, ...]:
    """Return views of the first and the second half of x's rows. An odd last row is left out.

    The GroupSort activation compares each row of the first half with the same row of the second.
    """
    return x.split_with_sizes([half := x.shape[0] // 2, half, x.shape[0] % 2])[:2]


def group_sort(x: Tensor) -> Tensor:
    """Sort the pairs (i, i + width/2) of each row: a permutation of it, hence 1-Lipschitz."""
    first, second, *unpaired = x.split(x.shape[-1] // 2, dim=-1)
    excess = (first - second).relu_()
    return torch.cat([first - excess, second + excess, *unpaired], dim=-1)
