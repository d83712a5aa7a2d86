"""Reading rows that a Python caller holds, in the same way as a Parquet or .npy file of those rows."""

from typing import Any

import numpy as np
import pandas as pd

from pacviz.data.drawing import Drawing
from pacviz.data.options import FORM, Preparation
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.limits import check_shape
from pacviz.data.reading.numbers import Column, read_column, typed_column
from pacviz.data.reading.source import Source, errors_about
from pacviz.data.table import Table
from pacviz.util.errors import InputError

_EXPECTED = "give a file's path, a DataFrame, or an array of the shape (rows, columns)"


class InMemory(Source):
    """A pandas, polars or Arrow table, a Series, an array, a tensor, or a list of rows."""

    def __init__(self, rows: Any, name: str) -> None:
        super().__init__(name)
        with errors_about(name):
            self._frame = _frame(rows)
        self._is_frame = isinstance(rows, pd.DataFrame)
        self._is_named = any(label != at for at, label in enumerate(list[Any](self._frame.columns)))
        self.kind = "a DataFrame" if self._is_named else "an array"

    def takes(self, option: str) -> bool:
        return option == "decimal"  # Numbers may be held as text.

    def read(self, options: Preparation | None = None) -> Table | Drawing:
        with errors_about(self.name):
            check_shape(*self._frame.shape)
        return super().read(options)

    def _parse(self, form: Preparation) -> Grid:
        for option in FORM:
            if getattr(form, option) is not None and not self.takes(option):
                raise InputError(f"--{option} applies only to a file")
        frame = self._frame
        if frame.empty:
            raise InputError(f"the table is empty, with {len(frame)} rows and {frame.shape[1]} columns")
        header, width = list(map(str, frame.columns)), frame.shape[1]
        columns = [_column(column) for _, column in frame.items()]
        # An index with a name, or of dates, is part of the table, as it would be in a file.
        for at, name in enumerate(frame.index.names):
            level = frame.index.get_level_values(at)
            is_dated = isinstance(level, pd.DatetimeIndex | pd.PeriodIndex)
            if (name is not None or is_dated) and str(name or "date") not in header:
                header.append(str(name or "date"))
                columns.append(_column(level.to_series()))
        return Grid(
            header if self._is_named else None,
            columns,
            np.arange(1, len(frame) + 1),
            index=tuple(range(width, len(columns))),
            default_labels=self._is_frame and not self._is_named,
        )


def _frame(rows: Any) -> pd.DataFrame:
    """Convert any supported container of rows to a DataFrame, or refuse it."""
    if isinstance(rows, pd.DataFrame):
        return rows
    if hasattr(rows, "batch_sampler") or hasattr(rows, "tensors"):  # A torch DataLoader or TensorDataset.
        raise InputError(
            f"give all the rows in one tensor, not this {type(rows).__name__}; for example "
            "dataset.tensors[0], or torch.cat([batch[0] for batch in loader])"
        )
    if hasattr(rows, "collect"):  # A polars LazyFrame.
        rows = rows.collect()
    if hasattr(rows, "to_pandas"):  # Polars and Arrow.
        rows = rows.to_pandas()
    if hasattr(rows, "toarray"):  # A sparse matrix.
        rows = rows.toarray()
    hint = ", but perhaps its first item" if isinstance(rows, tuple) else ""
    refusal = InputError(f"{_EXPECTED}, not this {type(rows).__name__}{hint}")
    try:
        if isinstance(rows, tuple) and len({np.shape(_without_tensors(item)) for item in rows[:2]}) > 1:
            raise refusal
        rows = _without_tensors(rows)
        shape = np.shape(rows[:1] if isinstance(rows, list | tuple) else rows)
        frame = pd.DataFrame(rows, copy=False) if rows is not None and len(shape) <= 2 else None
    except (ValueError, TypeError, RuntimeError):
        raise refusal from None
    if len(shape) > 2:
        whole = (len(rows), *shape[1:])
        raise InputError(f"{_EXPECTED}, not {whole}; flatten each row with .reshape(len(rows), -1)")
    if frame is None:
        raise refusal
    return frame


def _without_tensors(rows: Any) -> Any:
    """Replace tensors by NumPy arrays, since a tensor may be on a GPU or have a gradient."""
    if hasattr(rows, "detach"):
        rows = rows.detach().cpu()
        return (rows.double() if rows.is_floating_point() else rows).numpy()
    if isinstance(rows, list | tuple) and rows and _holds_a_tensor(rows):
        return np.array([_without_tensors(item) for item in rows])
    return np.asarray(rows) if hasattr(rows, "__array__") and not _has_labels_or_mask(rows) else rows


def _holds_a_tensor(rows: Any) -> bool:
    """Tell whether the first item of the rows, at any depth, is a tensor."""
    return _holds_a_tensor(rows[0]) if isinstance(rows, list | tuple) and rows else hasattr(rows, "detach")


def _has_labels_or_mask(rows: Any) -> bool:
    """Tell whether pandas would keep something that a plain array loses, such as names or a mask."""
    return isinstance(rows, np.ndarray | pd.Series | pd.DataFrame)


def _column(cells: "pd.Series[Any]") -> Column:
    if pd.api.types.is_any_real_numeric_dtype(cells := cells.infer_objects()):
        return typed_column(cells.to_numpy(np.float64, na_value=np.nan))
    if pd.api.types.is_complex_dtype(cells):
        raise InputError(
            "the table holds complex numbers; give their real and imaginary parts as two columns"
        )
    try:
        codes, values = pd.factorize(cells)
    except TypeError:  # The cells are lists, or other objects that cannot be hashed.
        codes, values = pd.factorize(cells.map(str))
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return typed_column(np.append(np.asarray(values, np.float64), np.nan)[codes])
    return read_column([*(_text(value) for value in values), ""]).select(codes)


def _text(value: object) -> str:
    """Convert a value to text, with `?` for half a surrogate pair, which UTF-8 cannot encode."""
    return str(value).encode(errors="replace").decode()
