"""The two kinds of rows that are not read column by column: pictures, and rows for a feature function.

Each kind opens any input in the form of the real rows, and turns a batch into three things: what is measured
or passed to the feature function; a *sketch*, which is a few numbers for each row on which the tests for
copies and dependence run; and a *preview* that a report can show.
"""

import math
import os
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pacviz.data.comparing.cells import Rows, take_sample
from pacviz.data.comparing.fields import kind_of
from pacviz.data.options import Preparation
from pacviz.data.reading import open_rows
from pacviz.data.reading.pictures import Batch, Pictures, Shape, of_array, open_pictures, size_text
from pacviz.data.reading.source import errors_about
from pacviz.util.arrays import Floats, Indices, Stream, as_array, random_stream
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_MOST_MEASURED_VALUES = 64 * 64 * 3  # Larger pictures are shrunk to measure their pixels, and for a preview.
_SKETCH_WIDTH, _MOST_PREVIEW_COLUMNS = 16, 12


@dataclass(frozen=True)
class PictureKind:
    """Pictures of the real ones' shape."""

    real: Pictures
    example: Any  # The real pictures as the user gave them.
    header = ()  # A preview is a picture, and has no columns.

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

    def pixels(self, batch: Batch) -> Floats:
        """Return each picture as a row of pixels, averaged over squares if the pictures are large."""
        return self._shrunk(batch).reshape(len(batch), -1)

    def for_a_function(self, batch: Batch) -> Any:
        """Return the pictures as the user holds the real ones: the same layout, type and scale."""
        return _like(self.real.as_held(batch), self.example)

    def for_a_network(self, batch: Batch) -> NDArray[Any]:
        """Return the pictures in [0, 1], with their channels first."""
        return batch.transpose(0, 3, 1, 2)

    def sketch(self, batch: Batch) -> dict[str, Floats]:
        """Mix each picture's bytes into a few whole numbers, which are the same for a copy in any format."""
        return _mixed(np.rint(batch * np.float32(255)).reshape(len(batch), -1), "pixels")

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


Raw = pd.DataFrame | NDArray[Any]


@dataclass(frozen=True)
class RawKind:
    """Rows of any form, which go to a feature function unparsed. A file becomes a DataFrame."""

    real: Raw
    example: Any  # The real rows as the user gave them.

    @staticmethod
    def of_real(given: Any, who: str, options: Preparation) -> "RawKind":
        return RawKind(_raw(given, who, options), given)

    @property
    def values_per_row(self) -> int:
        return math.prod(self.real.shape[1:])

    @property
    def header(self) -> tuple[str, ...]:
        return tuple(map(str, _flat(self.real[:1]).columns[:_MOST_PREVIEW_COLUMNS]))

    def open(self, given: Any, who: str) -> Raw:
        """Open rows, and give them the real rows' columns."""
        rows, real = _raw(given, who, None), self.real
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
        """Return numbers as they are, and a hash of each other cell. Many columns are mixed into a few."""
        if (
            isinstance(batch, np.ndarray)
            and batch.dtype.kind in "buif"
            and self.values_per_row > _SKETCH_WIDTH
        ):
            return _mixed(np.nan_to_num(batch.reshape(len(batch), -1), posinf=0, neginf=0), "values")
        columns = {str(name): _as_numbers(cells) for name, cells in _flat(batch).items()}
        if len(columns) > _SKETCH_WIDTH:
            return _mixed(np.column_stack(list(columns.values())), "values")
        return columns

    def previews(self, batch: Raw) -> NDArray[Any]:
        return _flat(batch).iloc[:, :_MOST_PREVIEW_COLUMNS].to_numpy(object)


def _raw(given: Any, who: str, real_options: Preparation | None) -> Raw:
    """Return rows as a DataFrame or an array. A file is read with `real_options`, or else as a model's."""
    if isinstance(given, str | os.PathLike):
        source, options = open_rows(given, who), real_options or Preparation()
        with errors_about(source.name):
            grid = source.grid(options, has_subtotals=real_options is not None)
            rows = Rows.generated(grid) if real_options is None else Rows.real(grid)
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


def _flat(batch: Raw) -> pd.DataFrame:
    if isinstance(batch, pd.DataFrame):
        return batch
    rows = batch.reshape(len(batch), math.prod(batch.shape[1:]))
    return pd.DataFrame(rows, columns=[f"x{at + 1}" for at in range(rows.shape[1])]).infer_objects()


def _as_numbers(cells: "pd.Series[Any]") -> Floats:
    if pd.api.types.is_any_real_numeric_dtype(cells) or pd.api.types.is_bool_dtype(cells):
        return np.nan_to_num(cells.to_numpy(np.float64, na_value=np.nan), nan=-1, posinf=-2, neginf=-3)
    hashes = pd.util.hash_array(np.array([str(cell) for cell in cells], object))
    return (hashes % 2**24).astype(np.float64)  # Single precision holds such a number exactly.


def _like(array: NDArray[Any], example: Any) -> Any:
    """Return the array as a tensor of the example's type and device, if the example is a tensor."""
    return example.new_tensor(array) if hasattr(example, "new_tensor") else array


def _mixed(values: NDArray[Any], noun: str) -> dict[str, Floats]:
    sums = values.astype(np.float64) @ _weights(values.shape[1])
    return {f"weighted sum {at + 1} of the {noun}": column for at, column in enumerate(sums.T)}


@cache
def _weights(count: int) -> Floats:
    return random_stream(0, Stream.DATA).choice([-3.0, -2, -1, 1, 2, 3], (count, _SKETCH_WIDTH))
