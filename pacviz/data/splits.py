"""The three disjoint splits of a run's data, and the scaling and domain that they share.

The *fit* rows fix everything that is chosen beforehand, such as the domain and the prior. Bounds are computed
on the *certificate* rows, and the *test* rows estimate the true risk.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from pacviz.data.domain import Box, Domain, Manifold, Pixels
from pacviz.data.options import Preparation, Ranges, ScalingKind
from pacviz.data.plane import Plane
from pacviz.data.table import Table
from pacviz.util.arrays import Floats, Indices, Stream, random_stream
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

MIN_ROWS = 20
ROW_TOO_FAR = (
    "A row lies too far from the others for its distance to be computed. If its extreme value stands for a "
    "missing value, give that number to --missing; otherwise remove the row."
)
_FIT_SHARE = _CERTIFICATE_SHARE = 0.45
_LARGE_TABLE, _LARGEST_CERTIFICATE = 40_000_000, 10_000_000  # In cells.
_OWN_UNITS = "the data's own units"
_WIDEST = 1e15  # The square of the domain's diameter must fit single precision, in which models train.


class Scaling(BaseModel, frozen=True):
    """The scaling of each column: original value = centre + spread × scaled value."""

    centre: tuple[float, ...]
    spread: tuple[float, ...]
    kind: ScalingKind = "column"

    @property
    def units(self) -> str:
        if self.kind == "common":
            return f"common-scale units (1 = {self.common_spread:.4g} of the data's own)"
        return "standardised units" if self.kind == "column" else _OWN_UNITS

    @property
    def common_spread(self) -> float:
        """The one spread that all scaled columns share.

        Categories are never scaled, and have the spread 1.
        """
        return next((spread for spread in self.spread if spread != 1), 1.0)


class Space(BaseModel, frozen=True):
    """The columns, domain and scaling of a run's data, all fixed without looking at the certificate rows."""

    columns: tuple[str, ...]
    domain: Domain
    scaling: Scaling | None = None
    manifold: Manifold | None = None

    @property
    def is_image(self) -> bool:
        """Whether the data consists of images, which have no named columns."""
        return isinstance(self.domain, Pixels)

    @property
    def dimension(self) -> int:
        return self.domain.side**2 if isinstance(self.domain, Pixels) else len(self.columns)

    def points(self, rows: Floats) -> Floats:
        """Convert rows of a split to points of the domain. Only images change, from bytes to floats."""
        return self.domain.from_bytes(rows) if isinstance(self.domain, Pixels) else rows

    @property
    def units(self) -> str:
        """The name of the distance unit, for captions."""
        return self.scaling.units if self.scaling else _OWN_UNITS

    def facts(self) -> dict[str, Any]:
        """Return the facts about the data that theorems may assume: the diameter and any known manifold."""
        return {"diameter": self.domain.diameter, **dict(self.manifold or {})}

    def caveats(self, clipped_share: float, n: int) -> list[str]:
        """Return the caveat that a bound on a table is about its scaled and clipped rows.

        Data that is not a table gets no caveat.
        """
        text = (
            f"Distances are in {self.units}, and the data is taken as clipped to the domain: "
            f"{round(clipped_share * n):,} of {n:,} certificate rows moved."
        )
        return [text] if self.scaling else []

    def scope(self, clipped_share: float) -> str:
        """Return the phrase that names the rows and columns that a bound on a table is about, or ""."""
        if not self.scaling:
            return ""
        noun = "columns" if len(self.columns) > 1 else "column"
        clipped = ", clipped to the domain" if clipped_share else ""
        return f"for the complete rows of the {noun} {quoted(self.columns)}{clipped}"

    def to_own_units(self, points: Floats) -> Floats:
        """Convert points from scaled units back to the data's own units."""
        if self.scaling is None:
            return points
        return np.asarray(points * self.scaling.spread + self.scaling.centre)


@dataclass(frozen=True)
class Splits:
    """The fit, certificate and test rows of a run, in scaled units.

    `clipped_share` is the share of the certificate rows that were moved onto the domain. `outside` is the
    mean distance of those moves over all certificate rows, or None if the data is not a table. Images stay
    bytes here, so read the rows of any split through `space.points`.
    """

    fit: Floats
    certificate: Floats
    test: Floats
    space: Space
    clipped_share: float = 0.0
    outside: float | None = None

    def __post_init__(self) -> None:
        if not self.space.is_image and not self.space.domain.contains(self.certificate).all():
            raise ValueError("A certificate row lies outside the domain.")

    @cached_property
    def plane(self) -> Plane:
        return Plane.of(self.space.domain, self.fit)

    def with_fit_rows(self, count: int | None) -> Self:
        """Return these splits with only the first `count` fit rows, or unchanged if `count` is None.

        The scaling and the domain stay those of the whole fit split, so the units do not depend on `count`.
        """
        if count is not None and count > len(self.fit):
            raise InputError(
                f"fit_rows can be at most {len(self.fit):,}, about 45% of the data's rows, not {count:,}."
            )
        return self if count is None else replace(self, fit=self.fit[:count])


def split_table(table: Table, n: int | None = None, preparation: Preparation | None = None) -> Splits:
    """Split a table into 45% fit, 45% certificate and 10% test rows, then scale and clip them.

    The fit rows alone give the scaling and, unless the user declares it, the domain.
    """
    preparation = preparation or Preparation()
    rows = assign_rows(table)
    check_n(n, len(rows[1]), len(table.values))
    n = n or lowered_n(table)
    # A table may fill most of the memory, so each split is copied once and then changed in place.
    low, high = corners(fit := table.values[rows[0]], preparation.domain)
    scaling = fit_scaling(np.clip(fit, low, high, out=fit), table.columns, preparation)
    certificate, test, low, high = table.values[rows[1][:n]], table.values[rows[2]], low.copy(), high.copy()
    with np.errstate(over="ignore"):
        for part in (fit, certificate, test, low, high):
            part -= scaling.centre
            part /= scaling.spread
    box = Box(low=low.tolist(), high=high.tolist())
    if not box.diameter < _WIDEST:
        raise InputError("The domain is too wide to train in; narrow it, or scale the columns.")
    is_inside = box.contains(certificate)
    moves = box.project(strays := certificate[~is_inside]) - strays
    outside = float(np.hypot.reduce(moves, axis=1, initial=0).sum() / len(certificate))
    if not math.isfinite(outside):
        raise InputError(ROW_TOO_FAR)
    fit, certificate, test = (np.clip(part, low, high, out=part) for part in (fit, certificate, test))
    space = Space(columns=table.columns, domain=box, scaling=scaling)
    return Splits(fit, certificate, test, space, float(1 - is_inside.mean()), outside)


def lowered_n(table: Table) -> int | None:
    """Return a smaller default n if measuring all certificate rows would take over 4 GB, or None."""
    return _LARGEST_CERTIFICATE // len(table.columns) if table.values.size > _LARGE_TABLE else None


def check_n(n: int | None, most: int, rows: int) -> None:
    """Refuse an n above `most`, the number of certificate rows among the data's `rows`."""
    if n is not None and n > most:
        raise InputError(f"n can be at most {most}, about 45% of the data's {rows} rows, not {n}.")


def split_places(count: int) -> list[Indices]:
    """Return the positions of the fit, certificate and test rows among `count` rows, complete or not."""
    ends = [round(count * _FIT_SHARE), round(count * (_FIT_SHARE + _CERTIFICATE_SHARE))]
    return np.split(random_stream(0, Stream.DATA).permutation(count), ends)


def assign_rows(table: Table) -> list[Indices]:
    """Return the indices of the table's fit, certificate and test rows.

    Only a row's position in the file decides its split, never a seed or the chosen columns. A user who has
    looked at the fit rows can therefore never get them as certificate rows by changing a setting.
    """
    if (count := len(table.values)) < MIN_ROWS:
        raise InputError(f"The data has {count} usable rows; at least {MIN_ROWS} are needed.")
    kept = np.ones(count, dtype=bool) if table.kept is None else table.kept
    row_at = np.cumsum(kept, dtype=np.intp) - 1
    fit, certificate, test = (row_at[part[kept[part]]] for part in split_places(len(kept)))
    # Dropped rows can empty a small test split. Fit rows fill it, since neither kind ever certifies.
    spare = max(0, 2 - len(test))
    parts = [fit[spare:], certificate, np.concatenate([test, fit[:spare]])]
    if min(map(len, parts)) < 2:
        raise InputError(
            f"Only {count} of {len(kept):,} rows are complete, too few to train, certify and test on; leave "
            "out the columns with many missing values."
        )
    return parts


def corners(fit: Floats, declared: Ranges | None) -> tuple[Floats, Floats]:
    """Return the low and the high corner of a table's domain, as declared or else around the fit rows."""
    if declared is None:
        return fit.min(axis=0), fit.max(axis=0)
    if len(declared) not in (1, fit.shape[1]):
        raise InputError(
            f"--domain has {len(declared)} ranges; give one, or one for each column ({fit.shape[1]})."
        )
    low, high = np.broadcast_to(declared, (fit.shape[1], 2)).T
    return low, high


def is_constant(values: Floats) -> bool:
    """Tell whether the values differ by no more than round-off, in double or in single precision."""
    width, size = float(values.max()) - float(values.min()), float(abs(values).max())
    if math.isinf(size):
        return False
    if width <= 1e-13 * size:
        return True
    # Whole numbers are exact, and a measurement has more values than rounding makes of one.
    return bool(width <= 1e-6 * size and (values % 1).any() and len(np.unique(values)) <= 16)


def fit_scaling(fit: Floats, names: tuple[str, ...], preparation: Preparation) -> Scaling:
    """Compute each column's centre and spread from the fit rows.

    Every kind of scaling centres the columns, which changes no distance.
    """
    with np.errstate(over="ignore", invalid="ignore"):
        centre, spread, widths = fit.mean(axis=0), fit.std(axis=0), np.ptp(fit, axis=0)
    for name, width, deviation in zip(names, widths, spread, strict=True):
        if width == 0 or deviation == 0:
            if preparation.domain:
                raise InputError(f"Column {name!r} is constant once clipped to the domain; check its range.")
            raise InputError(
                f"Column {name!r} is constant in the rows used for fitting; leave it out with --exclude."
            )
        if not np.isfinite(deviation):
            raise InputError(f"Column {name!r} holds numbers too large to standardise; rescale it.")
    if preparation.scaling != "column":
        spread[:] = 1 if preparation.scaling == "none" else math.hypot(*spread) / math.sqrt(len(spread))
    return Scaling(centre=centre.tolist(), spread=spread.tolist(), kind=preparation.scaling)
