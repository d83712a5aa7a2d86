"""Upper bounds on the operator norms of matrices and of convolutions, in double precision."""

import math
from collections.abc import Sequence
from itertools import chain

import torch
from torch import Tensor

_ROUNDING = 1 + 1e-9  # More than the error of a Gram matrix's largest eigenvalue.
_ENTRIES_AT_ONCE = 2_000_000


def spectral_norm(matrices: Tensor) -> float:
    """Return the largest singular value of a matrix, or of any matrix in a batch, rounded up."""
    size = float(matrices.abs().max())
    if not 0 < size < math.inf:
        return size
    wide = (matrices if matrices.shape[-2] <= matrices.shape[-1] else matrices.mT) / size
    return size * math.sqrt(float(torch.linalg.eigvalsh(wide @ wide.mH).max())) * _ROUNDING


def convolution_norm(
    kernels: Tensor, stride: Sequence[int], dilation: Sequence[int], positions: Sequence[int]
) -> float:
    """Bound the norm of a convolution with any zero padding, and so that of its transpose.

    `kernels` has the shape (groups, outputs, inputs, *size). `positions` is the number of places, along each
    axis, at which the convolution applies its kernel.
    """
    kernels = _without_stride(kernels, stride, dilation)
    taps = kernels.shape[3:]
    # The kernel is one matrix, applied to every patch, and each input lies in at most `overlap` patches.
    overlap = math.prod(map(min, taps, positions))
    by_patches = spectral_norm(kernels.flatten(2)) * math.sqrt(overlap)
    if overlap == 1:
        return by_patches
    # The convolution's matrix is part of the matrix of a circular one that is too large to wrap around.
    return min(by_patches, _circular_norm(kernels, [p + t - 1 for p, t in zip(positions, taps, strict=True)]))


def _without_stride(kernels: Tensor, stride: Sequence[int], dilation: Sequence[int]) -> Tensor:
    """Return the kernels of the same convolution with stride and dilation 1.

    Its input is rearranged so that the values within one stride are channels of one position.
    """
    channels, axes = kernels.shape[:3], len(stride)
    spans = [(size - 1) * step + 1 for size, step in zip(kernels.shape[3:], dilation, strict=True)]
    taps = [math.ceil(span / step) for span, step in zip(spans, stride, strict=True)]
    spread = kernels.new_zeros(*channels, *(count * step for count, step in zip(taps, stride, strict=True)))
    places = (slice(0, span, step) for span, step in zip(spans, dilation, strict=True))
    spread[:, :, :, *places] = kernels
    split = spread.reshape(*channels, *chain(*zip(taps, stride, strict=True)))
    ordered = split.permute(0, 1, 2, *range(4, 3 + 2 * axes, 2), *range(3, 3 + 2 * axes, 2))
    return ordered.reshape(*channels[:2], -1, *taps)


def _circular_norm(kernels: Tensor, sizes: Sequence[int]) -> float:
    """Return the norm of a circular convolution: the largest norm of its matrix at any Fourier frequency."""
    axes = [torch.arange(size, dtype=torch.float64) / size for size in sizes]
    axes[-1] = axes[-1][: sizes[-1] // 2 + 1]  # Opposite frequencies have conjugate matrices.
    frequencies = torch.cartesian_prod(*axes).reshape(-1, len(sizes))
    taps = (torch.arange(count, dtype=torch.float64) for count in kernels.shape[3:])
    turns = frequencies @ torch.cartesian_prod(*taps).reshape(-1, len(sizes)).T
    waves, flat = torch.exp(2j * math.pi * turns), kernels.flatten(3).to(torch.complex128)
    at_once = max(_ENTRIES_AT_ONCE // math.prod(kernels.shape[:3]), 1)
    return max(spectral_norm(torch.einsum("goit,ft->fgoi", flat, some)) for some in waves.split(at_once))
