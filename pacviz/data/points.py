"""Turning a row with numbers, flags, categories and gaps into a point (docs/certify.md).

The fit rows alone fix the encoding. It starts from *cells*, one float for each column: a number, 0 or 1 for a
flag, the position of a category among its column's values, or NaN for a gap.

The *fit rows* are the real rows set aside for training and other choices.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from pacviz.data.domain import Box
from pacviz.data.options import Preparation
from pacviz.data.splits import ROW_TOO_FAR, Scaling, fit_scaling, is_constant
from pacviz.util.arrays import Floats, Indices, Mask
from pacviz.util.errors import InputError

Kind = Literal["number", "flag", "category"]
_CHUNK_VALUES = 1_000_000
_MOST_WIDENING = 1e9  # Pilots widen the box at most this much. Farther rows are paid for as `outside`.
_WIDEST = 1e30  # The box must fit single precision, in which yardsticks keep their points.


@dataclass(frozen=True)
class Field:
    """A column that is measured. A category that is not among `values` has the position `len(values)`."""

    name: str
    kind: Kind
    values: tuple[str, ...] = ()
    domain: tuple[float, float] | None = None  # The range that the user declared for a number.

    @property
    def width(self) -> int:
        """The number of coordinates that encode the column's value in a point.

        The extra coordinate that marks a missing value is not counted.
        """
        return len(self.values) + 1


@dataclass(frozen=True)
class Encoding:
    """The map from cells to points.

    A point has each field's coordinates, and then a gap marker for each field.
    """

    fields: tuple[Field, ...]
    scaling: Scaling  # One entry for each field. A category has the centre 0 and the spread 1.
    middle: Floats  # The fields' own coordinates at their centres, where a gap lies.
    constant: tuple[str, ...]  # The numbers and flags that have no spread in the fit rows.

    @staticmethod
    def fitted(fields: Sequence[Field], fit: Floats, options: Preparation) -> "Encoding":
        """Fit the centre and the spread of each field on the fit rows."""
        centre, spread = np.zeros(len(fields)), np.ones(len(fields))
        middle, constant, varying = [], [], []
        for at, field in enumerate(fields):
            cells = fit[~np.isnan(fit[:, at]), at]
            if field.kind == "category":
                middle.append(np.bincount(cells.astype(np.intp), minlength=field.width) / len(cells))
                continue
            middle.append(np.zeros(1))
            if is_constant(cells := np.clip(cells, *field.domain) if field.domain else cells):
                centre[at] = cells[0]
                constant.append(field.name)
            else:
                own = fit_scaling(cells[:, None], (field.name,), Preparation())
                centre[at], spread[at] = own.centre[0], own.spread[0]
                varying.append(at)
        if options.scaling != "column":
            common = math.hypot(*spread[varying]) / math.sqrt(len(varying)) if varying else 1
            is_number = [field.kind != "category" for field in fields]
            spread[is_number] = 1 if options.scaling == "none" else common
        scaling = Scaling(centre=tuple(centre.tolist()), spread=tuple(spread.tolist()), kind=options.scaling)
        return Encoding(tuple(fields), scaling, np.concatenate(middle), tuple(constant))

    @cached_property
    def starts(self) -> Indices:
        """The first coordinate of each field."""
        return np.cumsum([0, *(field.width for field in self.fields[:-1])])

    def points(self, cells: Floats) -> Floats:
        """Convert rows of cells to points."""
        is_gap = np.isnan(cells)
        points = np.zeros((len(cells), len(self.middle) + len(self.fields)))
        with np.errstate(over="ignore"):
            points[:, self.starts] = np.where(is_gap, 0, (cells - self.scaling.centre) / self.scaling.spread)
        for at, (field, start) in enumerate(zip(self.fields, self.starts, strict=True)):
            if field.kind == "category":
                own = slice(start, start + field.width)
                points[:, own] = cells[:, [at]] == np.arange(field.width)
                points[is_gap[:, at], own] = self.middle[own]
        points[:, len(self.middle) :] = is_gap
        return points

    def pieces(self, cells: Floats) -> Iterator[Floats]:
        """Yield the points of these rows in small batches, to save memory."""
        size = max(_CHUNK_VALUES // (len(self.middle) + len(self.fields)), 1)
        return (self.points(cells[at : at + size]) for at in range(0, len(cells), size))

    def box_around(self, fit: Floats, pilots: Floats | None = None) -> "Enclosure":
        """Return the box around the fit rows and any `pilots`, the rows of one model that may be looked at.

        A field with a declared range gets that range instead.
        """
        low, high = self._corners(fit)
        if pilots is not None:
            (own_low, own_high), most = self._corners(pilots), _MOST_WIDENING * max((high - low).max(), 1)
            low, high = np.clip(own_low, low - most, low), np.clip(own_high, high, high + most)
        for at, field in enumerate(self.fields):
            if field.domain:
                ends = [(end - self.scaling.centre[at]) / self.scaling.spread[at] for end in field.domain]
                low[self.starts[at]], high[self.starts[at]] = ends
        if not (high > low).any():
            raise InputError(
                "The real rows that set the domain are all the same, so they give no domain; give one with "
                "--domain."
            )
        enclosure = Enclosure(self, low, high)
        if not 1 / _WIDEST < enclosure.box.diameter < _WIDEST:
            raise InputError("The domain is too wide or too narrow to measure in; rescale the columns.")
        return enclosure

    def _corners(self, cells: Floats) -> tuple[Floats, Floats]:
        ends = np.array([(piece.min(axis=0), piece.max(axis=0)) for piece in self.pieces(cells)])
        return ends[:, 0].min(axis=0), ends[:, 1].max(axis=0)


@dataclass(frozen=True)
class Enclosure:
    """A box that encoded rows are clipped to, with the corners `low` and `high`.

    Where `low` equals `high`, all clipped points have the same coordinate, which adds nothing to any
    distance. The property `box` therefore leaves such coordinates out.
    """

    encoding: Encoding
    low: Floats
    high: Floats

    @cached_property
    def _has_width(self) -> Mask:
        return self.high > self.low

    @cached_property
    def box(self) -> Box:
        return Box(low=self.low[self._has_width].tolist(), high=self.high[self._has_width].tolist())

    def clip(self, cells: Floats) -> tuple[Floats, Floats]:
        """Clip rows of cells to the box, and return their points and the distance by which each was moved."""
        points, moves, done = np.empty((len(cells), len(self.box.low))), np.empty(len(cells)), 0
        for piece in self.encoding.pieces(cells):
            rows, clipped = slice(done, done + len(piece)), np.clip(piece, self.low, self.high)
            done += len(piece)
            with np.errstate(over="ignore"):
                points[rows] = clipped[:, self._has_width]
                moves[rows] = np.linalg.norm(piece - clipped, axis=1)
        if not np.isfinite(moves).all():
            raise InputError(ROW_TOO_FAR)
        return points, moves

    def ranges(self) -> list[list[float] | None]:
        """Return the box's [low, high] for each column in unscaled units, or None for a category."""
        scaling, starts = self.encoding.scaling, self.encoding.starts
        ends = np.array([self.low[starts], self.high[starts]]) * scaling.spread + scaling.centre
        fields = self.encoding.fields
        return [
            None if one.kind == "category" else own for one, own in zip(fields, ends.T.tolist(), strict=True)
        ]
