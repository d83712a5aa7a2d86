"""The three disjoint splits of a run, and the space in which they live."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from pacviz.arrays import Floats, Stream, random_stream
from pacviz.data.domain import Box, Domain
from pacviz.data.manifolds import Manifold
from pacviz.data.reading import Table
from pacviz.errors import InputError

MIN_ROWS = 20
_FIT_SHARE = _CERTIFICATE_SHARE = 0.45


class Scaling(BaseModel, frozen=True):
    """own units = centre + spread × scaled units, column by column."""

    centre: tuple[float, ...]
    spread: tuple[float, ...]


class Space(BaseModel, frozen=True):
    """What a run fixes about its data without looking at the certificate split."""

    columns: tuple[str, ...]
    domain: Domain
    scaling: Scaling | None = None
    manifold: Manifold | None = None

    def to_own_units(self, points: Floats) -> Floats:
        if self.scaling is None:
            return points
        return np.asarray(points * self.scaling.spread + self.scaling.centre)


@dataclass(frozen=True)
class Splits:
    """Rows in scaled units. `clipped_share` of the certificate rows were moved onto the domain."""

    fit: Floats
    certificate: Floats
    test: Floats
    space: Space
    clipped_share: float = 0.0

    def __post_init__(self) -> None:
        if not self.space.domain.contains(self.certificate).all():
            raise ValueError("A certificate row lies outside the domain.")


def split_table(table: Table, n: int | None, seed: int) -> Splits:
    """Shuffle and split 45 / 45 / 10%; the fit rows alone give the scaling and the domain."""
    count = len(table.values)
    if count < MIN_ROWS:
        raise InputError(f"The data has {count} usable rows; at least {MIN_ROWS} are needed.")
    rows = table.values[random_stream(seed, Stream.DATA).permutation(count)]
    ends = [round(count * _FIT_SHARE), round(count * (_FIT_SHARE + _CERTIFICATE_SHARE))]
    fit, certificate, test = np.split(rows, ends)
    if n is not None and n > len(certificate):
        raise InputError(f"n can be at most {len(certificate)}, 45% of the data's {count} rows, not {n}.")

    with np.errstate(over="ignore", invalid="ignore"):
        centre, spread = fit.mean(axis=0), fit.std(axis=0)
    for name, width, deviation in zip(table.columns, np.ptp(fit, axis=0), spread, strict=True):
        if width == 0 or deviation == 0:
            raise InputError(f"Column {name!r} is constant in the rows used for fitting; leave it out.")
        if not np.isfinite(deviation):
            raise InputError(f"Column {name!r} holds numbers too large to standardise; rescale it.")
    fit, certificate, test = ((part - centre) / spread for part in (fit, certificate[:n], test))
    box = Box(low=fit.min(axis=0).tolist(), high=fit.max(axis=0).tolist())
    scaling = Scaling(centre=centre.tolist(), spread=spread.tolist())
    return Splits(
        fit=fit,
        certificate=box.project(certificate),
        test=box.project(test),
        space=Space(columns=table.columns, domain=box, scaling=scaling),
        clipped_share=float(1 - box.contains(certificate).mean()),
    )
