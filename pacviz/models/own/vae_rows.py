"""Reading, checking, scaling and clipping the real rows on which a user's VAE is certified.

The rows are read and checked as those of `certify` are. The *fit rows* fix the scaling and the domain, and
the bounds are computed on the *certificate rows*.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from pacviz.data.checks import Checks
from pacviz.data.comparing.cells import Cells
from pacviz.data.comparing.features import MOST_FEATURES, Features
from pacviz.data.comparing.generated import TrainingRows
from pacviz.data.comparing.reference import RealRows, Reference, read_real
from pacviz.data.comparing.samples import FIT, REAL
from pacviz.data.comparing.vectors import read_vectors
from pacviz.data.domain import Box, Everywhere, Pixels
from pacviz.data.options import Preparation
from pacviz.data.reading.pictures import open_pictures, stacked
from pacviz.data.reading.source import errors_about
from pacviz.data.splits import ROW_TOO_FAR, Scaling, Space, Splits, corners
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_FLATTENED = Features(lambda batch: batch.reshape(len(batch), -1), "flattening")


class VaeRows:
    """The rows, as points of a domain. `shape` is that of one row as the networks take it.

    `run_space` holds the columns, the scaling and the domain of the pacviz run that trained the networks.
    """

    def __init__(self, real: Any, fit: Any, options: Preparation, run_space: Space | None) -> None:
        arrays = _arrays(real, fit)
        self._rows = _read_arrays(*arrays, options) if arrays else _read_table(real, fit, options, run_space)
        reference = self._rows.reference({}, options)
        names, held = reference.real.names, len(reference.real.order)
        self._shape_as_read = arrays[0].shape[1:] if arrays else (len(names),)
        self.shape = (len(names),) if run_space else self._shape_as_read
        self.scope = "" if arrays else reference.scope
        self.warnings, self.notes = list(reference.warnings), list(reference.notes)
        if held < reference.real.count:
            self.notes.append(f"A random {held:,} of the {reference.real.count:,} real rows fit in memory.")
        self._reference, self._guards = reference, self._rows.guards(reference, options)

        space = _space(reference, options)
        space = _like_run(space, run_space) if run_space else space
        assert space.scaling is not None
        with np.errstate(all="ignore"):
            fitted, points = (
                (rows - space.scaling.centre) / space.scaling.spread
                for rows in (reference.fit, reference.certificate(held))
            )
            certificate = space.domain.project(points)
            self.moves = np.linalg.norm(points - certificate, axis=1)  # How far clipping moved each row.
        if not np.isfinite(self.moves).all():
            raise InputError(ROW_TOO_FAR)
        clipped_share = float(1 - space.domain.contains(points).mean())
        self.splits = Splits(space.domain.project(fitted), certificate, certificate[:0], space, clipped_share)

    def checks(self, generated: Floats, training: Sequence[TrainingRows]) -> list[Checks]:
        """Test the real rows for copies and dependence, and look for them in `generated` and `training`."""
        rows, reference = self.splits.space.to_own_units(generated), self._reference
        if reference.vectors:
            rows = rows.clip(reference.fit.min(), reference.fit.max())  # Pictures must stay pictures.
            cells = self._rows.read_to_test(rows.reshape(-1, *self._shape_as_read), "The decoder's outputs")
        else:
            cells = Cells(reference.real.names, rows, np.arange(len(rows)), len(rows), ())
        seen = any(one.overlap(self._rows, reference, self._guards, "The run's rows") for one in training)
        of_decoder, _ = self._guards.check_generated(
            cells, is_independent=True, was_trained_on_real=seen, paid_nats=None
        )
        return [self._guards.check_real(), of_decoder]


def _arrays(real: Any, fit: Any) -> tuple[Floats, Floats | None] | None:
    """Return the real and the fit rows as arrays if each row has several axes, and None for a table."""
    with errors_about(REAL):
        array = stacked(real)
    if array is None and not open_pictures(real, REAL):
        return None
    with errors_about(FIT):
        fit_array = None if fit is None else stacked(fit)
    for who, rows in [(REAL, array), *([] if fit is None else [(FIT, fit_array)])]:
        if (
            rows is None
            or rows.dtype.kind not in "buif"
            or (rows.dtype == np.uint8 and rows.max(initial=0) > 1)
        ):
            raise InputError(
                f"{who} must be an array or a tensor of floats, in the shape and the units that the encoder "
                "takes. pacviz does not guess how bytes or picture files were prepared."
            )
        if array is not None and rows.shape[1:] != array.shape[1:]:
            raise InputError(
                f"{who} each have the shape {rows.shape[1:]}, and each real row has {array.shape[1:]}."
            )
    assert array is not None
    if math.prod(array.shape[1:]) > MOST_FEATURES:
        raise InputError(
            f"A row may hold up to {MOST_FEATURES:,} numbers, not {math.prod(array.shape[1:]):,}."
        )
    return _as_floats(array), None if fit_array is None else _as_floats(fit_array)


def _as_floats(array: Any) -> Any:
    return array if array.dtype.kind == "f" else array.astype(np.float64)


def _read_arrays(real: Floats, fit: Floats | None, options: Preparation) -> RealRows:
    allowed = Preparation(scaling="none", domain=options.domain, independent=options.independent)
    if other := next((name for name, value in options if value != getattr(allowed, name)), None):
        raise InputError(f"--{other} applies only to a table, and these rows have several axes.")
    plain = Preparation(independent=options.independent)
    return read_vectors(real, fit, {}, _FLATTENED, plain, lambda doing, done: None)


def _read_table(real: Any, fit: Any, options: Preparation, run_space: Space | None) -> RealRows:
    rows = read_real(real, fit, options)
    names, wanted = [field.name for field in rows.fields], list(run_space.columns if run_space else ())
    if wanted and wanted != names and set(wanted) <= set(names):
        rows = read_real(real, fit, options.model_copy(update={"columns": tuple(wanted)}))
    if texts := [field.name for field in rows.fields if field.kind == "category"]:
        raise InputError(
            f"A network takes only numbers, and there is text in {quoted(texts)}; encode it as you did for "
            "training, or leave it out with --exclude."
        )
    return rows


def _space(reference: Reference, options: Preparation) -> Space:
    """Return the scaling, and the box: as declared, [0, 1] for pictures, or else around the fit rows."""
    encoding, fit, width = reference.encoding, reference.fit, len(reference.real.names)
    if reference.vectors and (
        ranges := options.domain or (((0, 1),) if 0 <= fit.min() <= fit.max() <= 1 else None)
    ):
        ends = zip(encoding.fields, *corners(fit, ranges), strict=True)
        encoding = replace(
            encoding, fields=tuple(replace(one, domain=(low, high)) for one, low, high in ends)
        )
    around = encoding.box_around(fit)  # Its further coordinates mark gaps, of which there are none.
    box = Box(low=around.low[:width].tolist(), high=around.high[:width].tolist())
    return Space(columns=reference.real.names, domain=box, scaling=encoding.scaling)


def _like_run(space: Space, run_space: Space) -> Space:
    """Return a run's own scaling and domain in place of those of `space`, unless the run has no domain."""
    if (width := run_space.dimension) != space.dimension:
        raise InputError(
            f"The real rows have {space.dimension:,} columns, and this run's networks take {width:,}."
        )
    if isinstance(domain := run_space.domain, Everywhere):
        return space
    domain = Box(low=(0,) * width, high=(1,) * width) if isinstance(domain, Pixels) else domain
    scaling = run_space.scaling or Scaling(centre=(0,) * width, spread=(1,) * width, kind="none")
    return Space(columns=space.columns, domain=domain, scaling=scaling)
