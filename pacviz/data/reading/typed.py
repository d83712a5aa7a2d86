"""Reading Parquet and .npy files, whose columns declare their types. Nothing is ever unpickled.

A *grid* is a table's parsed cells, before any row or column is chosen.
"""

import io
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.lib import format as npy
from numpy.typing import NDArray

from pacviz.data.reading.grid import Grid
from pacviz.data.reading.limits import MOST_CELLS, MOST_MEGABYTES, check_bytes, check_shape
from pacviz.data.reading.numbers import Column, read_column, typed_column
from pacviz.data.reading.spelling import spell_durations
from pacviz.util.errors import InputError


def read_parquet(content: bytes, most_megabytes: int) -> Grid:
    """Read a Parquet file into a grid, leaving out columns of lists or records."""
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(content))
        check_shape(about.num_rows, about.num_columns, MOST_CELLS * most_megabytes // MOST_MEGABYTES)
        size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
        check_bytes(size, most_megabytes, " unpacked")
        fields = about.schema.to_arrow_schema()
        # Repeated text stays packed until its full size is known, and lists are not read at all.
        file = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=range(about.num_columns))
        flat, columns, size = [field.name for field in fields if not pa.types.is_nested(field.type)], [], 0
        for name in (names := list(dict.fromkeys(flat))):
            cells = file.read([name], use_threads=False).column(0)
            check_bytes(size := size + _text_bytes(cells), most_megabytes, " unpacked")
            columns.append(_arrow_column(cells))
    except (pa.ArrowException, OSError, UnicodeError):
        raise InputError("this Parquet file is damaged; save it again") from None
    nested = [field.name for field in fields if pa.types.is_nested(field.type)]
    notes = tuple(f"Left out column {name!r}: its cells are lists or records." for name in nested)
    index = tuple(names.index(name) for name in _index_names(fields) if name in names)
    return Grid(names, columns, np.arange(1, about.num_rows + 1), notes, index=index)


@contextmanager
def _damage_explained() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, EOFError, SyntaxError, TokenError):
        raise InputError("this .npy file is damaged; save it again") from None


def npy_header(content: bytes) -> tuple[tuple[int, ...], np.dtype[Any]]:
    """Return the shape and the type of the array in a .npy file."""
    stream = io.BytesIO(content)
    with _damage_explained():
        short = npy.read_magic(stream) == (1, 0)
        shape, _, dtype = (npy.read_array_header_1_0 if short else npy.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise InputError("this array holds Python objects, which are never loaded; save it as floats")
    return shape, dtype


def load_npy(content: bytes) -> NDArray[Any]:
    """Load the array in a .npy file, of any shape."""
    shape, dtype = npy_header(content)
    with _damage_explained():
        if math.prod(shape) * dtype.itemsize > len(content):
            raise EOFError
        return np.asarray(np.load(io.BytesIO(content), allow_pickle=False))


def read_npy(content: bytes) -> Grid:
    """Read a NumPy array with one or two dimensions, or with named fields, into a grid."""
    shape, dtype = npy_header(content)
    if not 1 <= len(shape) <= (1 if dtype.names else 2):
        raise InputError(f"this array has the shape {shape}; a table needs (rows, columns)")
    check_shape(shape[0], len(dtype.names or ()) or math.prod(shape[1:]))
    array = load_npy(content)
    if not array.size:
        raise InputError("the array is empty")
    parts = [array[name] for name in dtype.names] if dtype.names else list(array.reshape(len(array), -1).T)
    return Grid(dtype.names, [_numpy_column(part) for part in parts], np.arange(1, len(array) + 1))


def _index_names(fields: pa.Schema) -> list[object]:
    """Return the names of the columns that pandas marked as the DataFrame's index."""
    with suppress(KeyError, TypeError, ValueError):  # Another program wrote the file.
        return list(fields.pandas_metadata["index_columns"])
    return []


def _text_bytes(column: pa.ChunkedArray) -> int:
    """Return the bytes that a dictionary-encoded column of text would take once it is expanded."""
    with suppress(AttributeError, pa.ArrowNotImplementedError):  # Not packed, or not text.
        return sum(pc.sum(pc.binary_length(c.dictionary).take(c.indices)).as_py() or 0 for c in column.chunks)
    return 0


def _arrow_column(column: pa.ChunkedArray) -> Column:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return typed_column(column.cast(pa.float64(), safe=False).to_numpy())
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        if pa.types.is_decimal(column.type):  # Through text, which rounds correctly.
            return typed_column(column.cast(pa.string()).cast(pa.float64()).to_numpy())
        text = spell_durations(column) if pa.types.is_duration(column.type) else column.cast(pa.string())
        return read_column(text.fill_null(""))
    return typed_column(np.full(len(column), np.nan))


def _numpy_column(part: NDArray[Any]) -> Column:
    if part.ndim == 1 and part.dtype.kind in "iuf":
        with np.errstate(over="ignore"):
            return typed_column(part.astype(np.float64))
    if part.ndim == 1 and part.dtype.kind == "m":
        with suppress(pa.ArrowException):
            return _arrow_column(pa.chunked_array([part.astype("m8[us]")]))
    if part.ndim == 1 and part.dtype.kind in "SUMb":
        with suppress(UnicodeError):
            text = np.char.decode(part) if part.dtype.kind == "S" else part.astype(str)
            return read_column(
                (np.where(np.isnat(part), "", text) if part.dtype.kind == "M" else text).tolist()
            )
    return typed_column(np.full(len(part), np.nan))
