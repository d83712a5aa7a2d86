"""Estimating whether a model copies its training rows. No bound depends on the estimate.

Pool the training rows with fresh real rows, and find the nearest pooled row of each generated one. A model
that has learned only the distribution cannot tell the two sets apart. So, however poor the model is, its rows
are nearest to a training row about as often as the training rows' share of the pool. A model that copies is
nearest to them more often. This is the holdout test of Platzer and Reutterer (2021).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from pacviz.data.comparing.cells import Cells
from pacviz.data.comparing.generated import ComparisonRows
from pacviz.data.comparing.reference import Reference
from pacviz.data.repeats import row_keys
from pacviz.util.arrays import Floats, Indices
from pacviz.util.text import Json

_LEAST_COPIED, _STANDARD_ERRORS = 0.1, 4
_FEWEST_ROWS, _MOST_ROWS, _USUAL_PAIRS = 500, 2000, 100_000_000
_PAIRS_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Copying:
    """How often a model's rows are nearer to a training row than to any fresh real row."""

    share: float
    chance: float  # The share that a model gets, on average, if it copies nothing.
    error: float  # The standard error of the share of such a model.
    unsearched: int = 0  # How many training rows did not fit in memory.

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
        if self.is_copier:
            return "copier"
        return "unclear" if is_high or self.unsearched or not self.can_tell else "no sign"

    def to_dict(self) -> Json:
        return {
            "status": "estimate",
            "share": self.share,
            "chance": self.chance,
            "copier": self.is_copier,
            "verdict": self.verdict,
        }


class RowPool:
    """The distinct rows among the training rows and the fresh real rows.

    `points` converts rows to the points between which distances are taken. It gets a few rows at a time.
    """

    def __init__(
        self, training: Floats, fresh: Floats, points: Callable[[Floats], Floats] = np.asarray
    ) -> None:
        pooled = np.concatenate([training, fresh])
        # The rows are ordered by a hash, so a tie between two of them favours neither set.
        _, first, at, self._counts = np.unique(
            row_keys(pooled.T), return_index=True, return_inverse=True, return_counts=True
        )
        self._in_training = np.bincount(at[: len(training)], minlength=len(first)) / self._counts
        self._rows, self._points, self._chance = pooled[first], points, len(training) / len(pooled)
        self._origin = np.median(points(self._rows[:_MOST_ROWS]), axis=0)

    def copying(self, generated: Floats) -> Copying:
        """Estimate how much a model copies, from the first of its rows, which must be in random order."""
        count = min(max(_USUAL_PAIRS // len(self._rows), _FEWEST_ROWS), _MOST_ROWS)
        nearest = self._nearest(self._points(generated[:count]) - self._origin)
        weights = np.bincount(nearest, minlength=len(self._rows)) / len(nearest)
        variance = self._chance * (1 - self._chance) * (weights**2 / self._counts).sum()
        return Copying(float(self._in_training[nearest].mean()), self._chance, float(np.sqrt(variance)))

    def _nearest(self, some: Floats) -> Indices:
        size = max(_PAIRS_AT_ONCE // max(some.shape), 8)
        nearest, best = np.zeros(len(some), np.intp), np.full(len(some), -np.inf)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, len(self._rows), size):
                piece = self._points(self._rows[start : start + size]) - self._origin
                closeness = some @ piece.T - np.einsum("ij,ij->i", piece, piece) / 2
                places = closeness.argmax(axis=1)
                top = closeness[np.arange(len(some)), places]
                nearest, best = np.where(top > best, start + places, nearest), np.fmax(top, best)
        return nearest


def estimate_copying(rows: ComparisonRows) -> dict[str, Copying]:
    """Estimate how much each model copies the fit rows, if the user gave those.

    Features may be too coarse to show a copy, and the pixels of many pictures do not fit in memory. In both
    cases the rows' sketches are searched. A draw from a posterior gets no estimate, since no real row is
    fresh to it.
    """
    reference, found = rows.reference, dict[str, Copying]()
    if (fit := reference.given_fit) is None:
        return {}
    vectors, unsearched = reference.vectors, fit.count - len(fit.to_test.values)
    by_sketches = vectors is not None and bool(vectors.features or len(fit.values) < fit.count)
    for pool, names in _sketch_pools(reference, fit.to_test) if by_sketches else [_pool(reference)]:
        for model in (name for name in rows.sizes if name not in rows.drawn):
            cells = rows.generated(model).to_test if by_sketches else rows.generated(model)
            first = replace(cells, values=cells.values[cells.order[:_MOST_ROWS]]).keeping(names).values
            own = replace(pool.copying(first), unsearched=unsearched)
            found[model] = max(own, found.get(model, own), key=lambda each: (each.is_copier, each.share))
    return found


def _pool(reference: Reference) -> tuple[RowPool, tuple[str, ...]]:
    fresh = reference.real.values[reference.certificate_places]
    return RowPool(reference.fit, fresh, reference.points), reference.real.names


def _sketch_pools(reference: Reference, fit: Cells) -> Iterator[tuple[RowPool, tuple[str, ...]]]:
    """Yield a pool of sketches with its columns, and another without any free text, which may be names."""
    free_text = reference.vectors.free_text if reference.vectors else ()
    for names in dict.fromkeys([fit.names, tuple(name for name in fit.names if name not in free_text)]):
        if names:
            training = fit.keeping(names).values
            fresh = reference.real.to_test.keeping(names).values[reference.certificate_places]
            some = np.ma.masked_invalid(np.concatenate([training[:_MOST_ROWS], fresh[:_MOST_ROWS]]))
            centre, spread = some.mean(axis=0).filled(0), some.std(axis=0).filled(0)
            points = partial(_standardised, centre, np.where(spread > 0, spread, 1))
            yield RowPool(training, fresh, points), names


def _standardised(centre: Floats, spread: Floats, rows: Floats) -> Floats:
    return np.nan_to_num((rows - centre) / spread)
