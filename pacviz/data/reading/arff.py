"""Reading ARFF, the text format of Weka and OpenML, whose header declares each column's type.

A *grid* is a table's parsed cells, before any row or column is chosen.
"""

import re

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pacviz.data.reading.grid import Grid
from pacviz.data.reading.limits import check_bytes, check_shape
from pacviz.data.reading.numbers import WORD, Column, read_column, typed_column
from pacviz.data.reading.text import to_utf8
from pacviz.util.errors import InputError

_QUOTED = rb"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rb"^[ \t]*@attribute\s+(%s|[^\s{]+)\s*(\w*)" % _QUOTED, re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(rb"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
_QUOTED_CELL_OR_COMMENT = re.compile(rb"([,\t\n]) *(?:(%s) *|%%.*)" % _QUOTED)
_UNREADABLE = "this ARFF file is damaged, sparse or relational; save it as CSV"


def read_arff(content: bytes, most_megabytes: int) -> Grid:
    """Read an ARFF file into a grid."""
    check_bytes(len(content), most_megabytes // 10, " as ARFF")  # Each quoted cell becomes an object.
    text, notes = to_utf8(content, None)
    names, columns = [], []
    for name, kind, cells in _split_arff(text):
        column = read_column(cells)
        if kind in ("numeric", "real", "integer"):
            column = typed_column(column.read("."), column)
        names.append(name)
        columns.append(column if kind else _as_categories(column))
    return Grid(names, columns, np.arange(1, len(columns[0].kinds) + 1), notes)


def _as_categories(column: Column) -> Column:
    """Turn a column's numbers into words, for classes that are called 1, 2 and 3."""
    words = pa.chunked_array([column.labels(".").drop_null()])
    return Column(np.full(len(column.kinds), np.nan), np.minimum(column.kinds, WORD), words)


def _split_arff(text: bytes) -> list[tuple[str, str, pa.ChunkedArray]]:
    """Return each attribute's name, its type in lower case ("" for categories) and its cells."""
    start = _DATA.search(text)
    if not start or not (attributes := _ATTRIBUTE.findall(text, 0, start.start())):
        raise InputError(_UNREADABLE)
    check_shape(text.count(b"\n", start.end()) - 1, len(attributes))
    body = text[start.end() :]
    if any(mark in body for mark in (b"'", b'"', b"%")):
        body = _QUOTED_CELL_OR_COMMENT.sub(_as_csv, body)
    body = re.sub(rb"\n[ \t]+", b"\n", body).replace(b",\n", b"\n")
    if b"\n{" in body:
        raise InputError(_UNREADABLE)
    places = [str(at) for at in range(len(attributes))]
    try:
        table = csv.read_csv(
            pa.py_buffer(body),
            csv.ReadOptions(use_threads=False, column_names=places),
            csv.ParseOptions(delimiter="," if b"," in body else "\t", escape_char="\\"),
            csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
        )
    except pa.ArrowInvalid:
        raise InputError(_UNREADABLE) from None
    return [
        (_unquoted(name).decode(), kind.decode().lower(), cells)
        for (name, kind), cells in zip(attributes, table.columns, strict=True)
    ]


def _as_csv(match: re.Match[bytes]) -> bytes:
    """Rewrite a quoted ARFF cell with CSV's double quotes, or remove a comment."""
    return match[1] + (b'"%s"' % re.sub(rb'([\\"])', rb"\\\1", _unquoted(match[2])) if match[2] else b"")


def _unquoted(text: bytes) -> bytes:
    return re.sub(rb"""\\([\\'"%])""", rb"\1", text[1:-1]) if text[:1] in b"'\"" else text
