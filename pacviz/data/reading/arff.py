"""From ARFF text to its attributes and their cells."""

import re

import pyarrow as pa
from pyarrow import csv

from pacviz.data.reading.limits import check_shape
from pacviz.util.errors import InputError

_QUOTED = rb"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rb"^[ \t]*@attribute\s+(%s|[^\s{]+)\s*(\w*)" % _QUOTED, re.IGNORECASE | re.MULTILINE)
_DATA = re.compile(rb"^[ \t]*@data\b.*", re.IGNORECASE | re.MULTILINE)
_QUOTED_CELL_OR_COMMENT = re.compile(rb"([,\t\n]) *(?:(%s) *|%%.*)" % _QUOTED)
_UNREADABLE = "this ARFF file is damaged, sparse or relational; save it as CSV"


def split_arff(text: bytes) -> list[tuple[str, str, pa.ChunkedArray]]:
    """For each attribute: its name, its type in lower case ("" for categories), and its cells."""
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
    """A quoted cell in double quotes, or nothing for a comment."""
    return match[1] + (b'"%s"' % re.sub(rb'([\\"])', rb"\\\1", _unquoted(match[2])) if match[2] else b"")


def _unquoted(text: bytes) -> bytes:
    return re.sub(rb"""\\([\\'"%])""", rb"\1", text[1:-1]) if text[:1] in b"'\"" else text
