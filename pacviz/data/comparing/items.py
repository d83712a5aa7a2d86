"""The two kinds of rows that are not read column by column: pictures, and rows for a feature function.

Each kind opens any input in the form of the real rows, and turns a batch into three things: what is measured
or passed to the feature function; a *sketch*, which is a few numbers for each row on which the tests for
copies and dependence run; and a *preview* that a report can show.
"""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pacviz.data.codes import is_declared
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Rows, declared_labels, take_sample
from pacviz.data.comparing.fields import kind_of
from pacviz.data.comparing.sketches import Raw, Sketcher, as_frame, mixed
from pacviz.data.options import Preparation
from pacviz.data.reading import open_rows
from pacviz.data.reading.pictures import Batch, Pictures, Shape, of_array, open_pictures, size_text
from pacviz.data.reading.source import errors_about
from pacviz.data.signs import Signs, describe_codes
from pacviz.util.arrays import Floats, Indices, as_array
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_MOST_MEASURED_VALUES = 64 * 64 * 3  # Larger pictures are shrunk to measure their pixels, and for a preview.
_MOST_PREVIEW_COLUMNS = 12


@dataclass(frozen=True)
class PictureKind:
    """Pictures of the real ones' shape."""

    real: Pictures
    example: Any  # The real pictures as the user gave them.
    header = ()  # A preview is a picture, and has no columns.
    sketcher = Sketcher((), ())

    @property
    def values_per_row(self) -> int:
        return math.prod(self.real.shape)

    @property
    def measured_shape(self) -> Shape:
        """The shape in which the pixels are measured: that of the pictures, divided by a whole number."""
        height, width, channels = self.real.shape
        return math.ceil(height / self._shrinking), math.ceil(width / self._shrinking), channels

    @property
    def pixels_text(self) -> str:
        """What is measured if there is no feature function, as in "the pixels of 28 × 28 pictures"."""
        if self._shrinking > 1:
            return f"the pixels of the pictures shrunk to {size_text(self.measured_shape)}"
        return f"the pixels of pictures of {size_text(self.real.shape)}"

    def open(self, given: Any, who: str) -> Pictures:
        """Open pictures. A table in memory is accepted if each of its rows is one flattened picture."""
        height, width, channels = self.real.shape
        if not (found := open_pictures(given, who)):
            if isinstance(given, str | os.PathLike) and not os.path.exists(given):  # noqa: PTH110
                raise InputError(f"{given}: no such file or folder")
            if tuple(getattr(given, "shape", ()))[1:] != (self.values_per_row,):
                raise InputError(
                    f"{who} are not pictures, as the real rows are; give an array of the shape "
                    f"(n, {height}, {width}{f', {channels}' * (channels > 1)}), or a folder of pictures."
                )
            held = self.real.as_held(np.zeros((1, *self.real.shape), np.float32)).shape[1:]
            with errors_about(who):
                found = of_array(as_array(given).reshape(-1, *held), who)
        found.check_shape(self.real.shape)
        return found

    def take(self, source: Pictures, places: Indices) -> Batch:
        return source.take(places, self.real.shape)

    def joined(self, first: Batch, second: Batch) -> Batch:
        return np.concatenate([first, second])

    def pixels(self, batch: Batch) -> Floats:
        """Return each picture as a row of pixels, averaged over squares if the pictures are large."""
        return self._shrunk(batch).reshape(len(batch), -1)

    def for_a_function(self, batch: Batch) -> Any:
        """Return the pictures as the user holds the real ones: the same layout and scale, unrounded."""
        return _like(self.real.as_held(batch), self.example)

    def for_a_network(self, batch: Batch) -> NDArray[Any]:
        """Return the pictures in [0, 1], with their channels first."""
        return batch.transpose(0, 3, 1, 2)

    def sketch(self, batch: Batch) -> dict[str, Floats]:
        """Mix each picture's bytes into a few whole numbers, which are the same for a copy in any format."""
        return mixed(np.rint(batch * np.float32(255)).reshape(len(batch), -1), "pixels")

    def previews(self, batch: Batch) -> NDArray[Any]:
        shown = self._shrunk(batch)[..., : 3 if batch.shape[3] >= 3 else 1]
        return np.rint(shown * 255).astype(np.uint8)

    @property
    def _shrinking(self) -> int:
        height, width, channels = self.real.shape
        return next(
            factor
            for factor in range(1, height + width)
            if math.ceil(height / factor) * math.ceil(width / factor) * channels <= _MOST_MEASURED_VALUES
        )

    def _shrunk(self, batch: Batch) -> Floats:
        shrunk = batch.astype(np.float64)
        for axis in (1, 2) if (factor := self._shrinking) > 1 else ():
            starts = np.arange(0, batch.shape[axis], factor)
            sizes = np.diff(starts, append=batch.shape[axis]).reshape(-1, *[1] * (3 - axis))
            shrunk = np.add.reduceat(shrunk, starts, axis) / sizes
        return shrunk


@dataclass(frozen=True)
class RawKind:
    """Rows of any form, which go to a feature function unparsed. A file becomes a DataFrame."""

    real: Raw
    example: Any  # The real rows as the user gave them.
    sketcher: Sketcher
    options: Preparation

    @staticmethod
    def of_real(given: Any, who: str, options: Preparation) -> "RawKind":
        real = _raw(given, who, options, is_real=True)
        samples.check_count(len(real), who)
        sketcher = Sketcher.of_real(real)
        return RawKind(_with_gaps(real, sketcher, options), given, sketcher, options)

    @property
    def values_per_row(self) -> int:
        return math.prod(self.real.shape[1:])

    @property
    def header(self) -> tuple[str, ...]:
        return self.sketcher.names[:_MOST_PREVIEW_COLUMNS]

    def open(self, given: Any, who: str) -> Raw:
        """Open rows, give them the real rows' columns, and turn declared missing-value codes into NaN."""
        return _with_gaps(self._matched(given, who), self.sketcher, self.options)

    def refuse_codes(self, rows: Raw, who: str) -> None:
        """Refuse a table with a likely missing-value code that the user has not explained."""
        if rows.ndim < 3:
            step = math.ceil(len(rows) * self.values_per_row / samples.MOST_VALUES)
            numbers = self.sketcher.numbers(self.take(rows, np.arange(0, len(rows), step)))
            columns = dict(zip(self.sketcher.named("number"), numbers.T, strict=True))
            Signs(codes=describe_codes(columns)).refuse_codes(self.options, who)

    def _matched(self, given: Any, who: str) -> Raw:
        rows, real = _raw(given, who, Preparation(missing=self.options.missing), is_real=False), self.real
        if isinstance(real, pd.DataFrame) and isinstance(rows, pd.DataFrame):
            if lacking := [str(name) for name in real.columns if name not in rows.columns]:
                raise InputError(f"{who} have no column {quoted(lacking)}, which the real rows have.")
            return rows[list(real.columns)]
        if rows.shape[1:] != real.shape[1:] and (
            rows.ndim > 2 or math.prod(rows.shape[1:]) * self.values_per_row > 1
        ):
            raise InputError(
                f"{who} each have the shape {rows.shape[1:]}, and each real row has {real.shape[1:]}."
            )
        array = np.asarray(rows).reshape(len(rows), *real.shape[1:])
        return (
            pd.DataFrame(array, columns=real.columns).infer_objects()
            if isinstance(real, pd.DataFrame)
            else array
        )

    def take(self, source: Raw, places: Indices) -> Raw:
        return source.iloc[places] if isinstance(source, pd.DataFrame) else source[places]

    def joined(self, first: Raw, second: Raw) -> Raw:
        if isinstance(first, pd.DataFrame) and isinstance(second, pd.DataFrame):
            return pd.concat([first, second])
        return np.concatenate([first, second])

    def for_a_function(self, batch: Raw) -> Any:
        """Return a copy of the rows as the user holds the real ones. It does not show their positions."""
        if isinstance(batch, pd.DataFrame):
            return batch.reset_index(drop=True)
        if isinstance(self.example, pd.Series):
            return pd.Series(batch, name=self.example.name)
        return batch.tolist() if isinstance(self.example, list) else _like(batch.copy(), self.example)

    def for_a_network(self, batch: Raw) -> NDArray[Any]:
        try:
            return np.asarray(batch, np.float64)
        except (TypeError, ValueError):
            raise InputError(
                "A network takes only numbers; wrap it in a function that encodes text."
            ) from None

    def sketch(self, batch: Raw) -> dict[str, Floats]:
        return self.sketcher.sketch(batch)

    def previews(self, batch: Raw) -> NDArray[Any]:
        return as_frame(batch).iloc[:, :_MOST_PREVIEW_COLUMNS].to_numpy(object)


def _raw(given: Any, who: str, options: Preparation, is_real: bool) -> Raw:
    """Return rows as a DataFrame or an array. A file is read as a model's, unless `is_real`."""
    if isinstance(given, str | os.PathLike):
        source = open_rows(given, who)
        with errors_about(source.name):
            grid = source.grid(options, has_subtotals=is_real)
            rows = Rows.real(grid) if is_real else Rows.generated(grid)
            wanted = {name: (at, kind_of(grid.columns[at])) for at, name in grid.names.items()}
            columns = take_sample(rows, wanted, np.arange(len(rows)), options).columns
        return pd.DataFrame(
            {k: v if isinstance(v, np.ndarray) else v.to_pandas() for k, v in columns.items()}
        )
    if hasattr(given, "to_pandas"):  # Polars and Arrow.
        given = given.to_pandas()
    if isinstance(given, pd.DataFrame):
        return given
    try:
        is_text = isinstance(given, list) and any(isinstance(one, str) for one in given[:1])
        array = np.array(given, object) if is_text else as_array(given)
    except (TypeError, ValueError):
        raise InputError(f"{who} differ in shape; give rows of one shape.") from None
    if not array.ndim:
        raise InputError(
            f"{who} must be a DataFrame, an array, a tensor or a list, not this {type(given).__name__}."
        )
    return array


def _with_gaps(rows: Raw, sketcher: Sketcher, options: Preparation) -> Raw:
    """Return the rows with NaN for each cell that `--missing` declares."""
    if not options.missing:
        return rows
    is_code = np.zeros((len(rows), len(sketcher.names)), bool)
    for name, numbers in zip(sketcher.named("number"), sketcher.numbers(rows).T, strict=True):
        is_code[:, sketcher.names.index(name)] = is_declared(numbers, name, options.missing)
    for name in sketcher.named("category", "free text"):
        at = sketcher.names.index(name)
        is_code[:, at] = as_frame(rows).iloc[:, at].isin(declared_labels(name, options.missing))
    if not is_code.any():
        return rows
    if isinstance(rows, pd.DataFrame):
        return rows.mask(is_code)
    return np.where(
        is_code.reshape(rows.shape), np.nan, rows.astype(object) if rows.dtype.kind == "U" else rows
    )


def _like(array: NDArray[Any], example: Any) -> Any:
    """Return the array as a tensor on the example's device, if the example is a tensor.

    The tensor has the example's type if that holds the values, and is otherwise of floats that do.
    """
    if not hasattr(example, "new_tensor"):
        return array
    for like in (example, example[:0].float()):
        tensor, slack = like.new_tensor(array), 1e-6 if like.is_floating_point() else 0
        if np.allclose(as_array(tensor), array, rtol=slack, atol=0, equal_nan=True):
            return tensor
    return example[:0].double().new_tensor(array)
