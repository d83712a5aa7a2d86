"""The map φ from rows to unit vectors, which defines the kernel distance.

    φ(x) = (cos⟨ω₁, x⟩, sin⟨ω₁, x⟩, …, cos⟨ω_F, x⟩, sin⟨ω_F, x⟩)/√F

The frequencies ω are N(0, I/h²), from a fixed seed. The bandwidth h comes from the *fit rows* alone, the real
rows that no bound is computed on. So φ is the same for every model that is measured against the same data.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import pdist

from pacviz.data.domain import Domain
from pacviz.distances import rows
from pacviz.distances.rows import Rows
from pacviz.util.arrays import Floats

FREQUENCIES = 512
ROWS_AT_ONCE = 1024
# Stored runs depend on this seed. It is not a small number, with which a user may have drawn the data.
_SEED = 731_902_465_118
_SHARE_OF_MEDIAN = 0.35
_MOST_MEDIAN_ROWS, _MOST_MEDIAN_VALUES = 1000, 1_000_000
_FAR, _FARTHEST = 100, 1e150  # In bandwidths from the origin. Beyond the second, an angle could overflow.

Singles = NDArray[np.float32]


@dataclass(frozen=True)
class Waves:
    """The map φ. Its coordinates come in `blocks` of equal size, each with its own cosines and sines."""

    origin: Floats  # Angles are counted from here to keep them small. That changes no distance.
    bandwidth: float
    directions: Floats  # The frequencies times the bandwidth, one in each column.
    blocks: int
    domain: Domain

    @staticmethod
    def fitted(fit: Rows, domain: Domain, frequencies: int = FREQUENCIES) -> "Waves":
        """Fix φ from the fit rows, which must be in random order."""
        count = min(_MOST_MEDIAN_ROWS, max(_MOST_MEDIAN_VALUES // fit.shape[1], 100))
        some = rows.points(fit[:count], domain)
        apart = pdist(some)
        if not apart.any():  # Rows that differ from the rest are rare, if there are any.
            apart = rows.radii(fit, some[0], domain)
        bandwidth = _SHARE_OF_MEDIAN * float(np.median(apart[apart > 0])) if apart.any() else 1.0
        directions = np.random.default_rng(_SEED).standard_normal((some.shape[1], frequencies))
        # Smaller blocks are quicker. They loosen `kernel-upper` more, the more columns there are.
        blocks = max(frequencies // (32 if some.shape[1] <= 2 else 128), 1)
        return Waves(np.median(some, axis=0), bandwidth, directions, blocks, domain)

    def pieces(self, sample: Rows) -> Iterator[Singles]:
        """Yield φ of at most `ROWS_AT_ONCE` rows at a time, in single precision, with a column for each row.

        Each piece overwrites the one before, to save time.
        """
        frequencies, size = self.directions.shape[1], min(len(sample), ROWS_AT_ONCE)
        angles, singles = np.empty((frequencies, size)), np.empty((frequencies, size), np.float32)
        waves = np.empty((self.blocks, 2, frequencies // self.blocks, size), np.float32)
        for at in range(0, len(sample), ROWS_AT_ONCE):
            points = rows.points(sample[at : at + ROWS_AT_ONCE], self.domain)
            with np.errstate(over="ignore"):
                scaled = np.clip((points - self.origin) / self.bandwidth, -_FARTHEST, _FARTHEST)
            count = len(points)
            np.matmul(self.directions.T, scaled.T, out=angles[:, :count])
            far = np.flatnonzero(np.abs(scaled).max(axis=1) > _FAR)
            angles[:, far] %= 2 * np.pi  # Single precision cannot hold a large angle.
            singles[:, :count] = angles[:, :count]
            by_block = singles.reshape(self.blocks, -1, size)[..., :count]
            np.cos(by_block, out=waves[:, 0, :, :count])
            np.sin(by_block, out=waves[:, 1, :, :count])
            piece = waves.reshape(2 * frequencies, size)[:, :count]
            piece *= np.float32(frequencies**-0.5)
            yield piece

    def mean(self, sample: Rows) -> Floats:
        """Return the mean of φ over the rows."""
        sums = [piece.sum(axis=1) for piece in self.pieces(sample)]
        return np.asarray(np.sum(sums, axis=0, dtype=np.float64) / len(sample))
