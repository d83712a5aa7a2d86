"""Dense layers that share one vector: each layer's matrix, row by row, and then its bias."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor


def layers_of(vector: Tensor, sizes: Sequence[int]) -> list[tuple[Tensor, Tensor]]:
    """Each layer's matrix (outputs × inputs) and bias, as views."""
    parts = vector.split(
        [size for inputs, outputs in pairwise(sizes) for size in (outputs * inputs, outputs)]
    )
    return [(matrix.view(len(bias), -1), bias) for matrix, bias in zip(parts[::2], parts[1::2], strict=True)]


def tall(matrix: Tensor) -> Tensor:
    """A view whose columns are the vectors that can be orthonormal."""
    return matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T


def group_sort(x: Tensor) -> Tensor:
    """Sort the pairs (i, i + width/2): a permutation of x, hence 1-Lipschitz."""
    first, second = x.chunk(2, dim=-1)
    excess = (first - second).relu_()
    return torch.cat([first - excess, second + excess], dim=-1)
