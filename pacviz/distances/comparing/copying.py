"""Estimating whether a model copies its training rows. No bound depends on the estimate.

Pool the training rows with fresh real rows, and find the nearest pooled row of each generated one. A model
that has learned only the distribution cannot tell the two sets apart. So, however poor the model is, its rows
are nearest to a training row about as often as the training rows' share of the pool. A model that copies is
nearest to them more often. This is the holdout test of Platzer and Reutterer (2021).
"""

from dataclasses import dataclass

import numpy as np

from pacviz.data.repeats import row_keys
from pacviz.util.arrays import Floats
from pacviz.util.text import Json

_LEAST_COPIED, _STANDARD_ERRORS = 0.1, 4
_FEWEST_ROWS, MOST_ROWS, _USUAL_PAIRS = 500, 2000, 100_000_000
_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Copying:
    """How often a model's rows are nearer to a training row than to any fresh real row."""

    share: float
    chance: float  # The share that a model gets, on average, if it copies nothing.
    error: float  # The standard error of the share of such a model.

    @property
    def copied(self) -> float:
        """The share of outright copies that would explain the excess over chance."""
        return max(self.share - self.chance, 0) / (1 - self.chance)

    @property
    def is_copier(self) -> bool:
        return self.copied >= _LEAST_COPIED and self.share - self.chance >= _STANDARD_ERRORS * self.error

    @property
    def can_tell(self) -> bool:
        """Whether a model that only copied would be marked."""
        return 1 - self.chance >= _STANDARD_ERRORS * self.error

    @property
    def verdict(self) -> str:
        """One of "copier", "unclear" and "no sign"."""
        is_high = self.copied >= _LEAST_COPIED and self.share - self.chance >= 2 * self.error
        return "copier" if self.is_copier else "unclear" if is_high or not self.can_tell else "no sign"

    def to_dict(self) -> Json:
        return {"status": "estimate", "share": self.share, "chance": self.chance, "copier": self.is_copier}


class RowPool:
    """The distinct points among the training rows and the fresh real rows."""

    def __init__(self, training: Floats, fresh: Floats) -> None:
        pooled = np.concatenate([training, fresh])
        # The points are ordered by a hash, so a tie between two of them favours neither set.
        _, first, at, self._counts = np.unique(
            row_keys(pooled.T), return_index=True, return_inverse=True, return_counts=True
        )
        self._in_training = np.bincount(at[: len(training)], minlength=len(first)) / self._counts
        self._chance, self._origin = len(training) / len(pooled), np.median(pooled[first[:MOST_ROWS]], axis=0)
        self._points = pooled[first]
        self._points -= self._origin

    def copying(self, generated: Floats) -> Copying:
        """Estimate how much a model copies, from the first of its rows, which must be in random order."""
        points, size = self._points, max(_PAIRS_AT_ONCE // len(self._points), 8)
        some = generated[: min(max(_USUAL_PAIRS // len(points), _FEWEST_ROWS), MOST_ROWS)] - self._origin
        with np.errstate(over="ignore", invalid="ignore"):
            halves = np.einsum("ij,ij->i", points, points) / 2
            pieces = (some[at : at + size] for at in range(0, len(some), size))
            nearest = np.concatenate([(piece @ points.T - halves).argmax(axis=1) for piece in pieces])
        weights = np.bincount(nearest, minlength=len(points)) / len(some)
        variance = self._chance * (1 - self._chance) * (weights**2 / self._counts).sum()
        return Copying(float(weights @ self._in_training), self._chance, float(np.sqrt(variance)))
