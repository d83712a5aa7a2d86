"""XLSX workbooks. Their size is checked first, since calamine holds a sheet as one dense block."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from zipfile import BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pacviz.data.options import Preparation
from pacviz.data.reading.grid import Grid, left_out
from pacviz.data.reading.layout import find_layout
from pacviz.data.reading.limits import check_bytes, check_shape
from pacviz.data.reading.numbers import Column, is_number, read_column, typed_column
from pacviz.data.reading.rows import first_rows
from pacviz.errors import InputError

_MOST_CELLS = 25_000_000
# A cell that is only formatted closes itself, and takes no room.
_FILLED = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,12})["'][^>/]*>""")


class Workbook:
    def __init__(self, content: bytes, most_megabytes: int) -> None:
        with _reading():
            _check_size(content, most_megabytes)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = [s.name for s in sorted(sheets, key=lambda s: s.visible != SheetVisibleEnum.Visible)]

    @cached_property
    def usual_sheet(self) -> str:
        return max(self.sheets, key=self._promise, default="")

    def read(self, options: Preparation) -> Grid:
        if options.sheet is not None and options.sheet not in self.sheets:
            listed = ", ".join(map(repr, self.sheets))
            raise InputError(f"no sheet is named {options.sheet!r}; the sheets are {listed}")
        name = options.sheet or self.usual_sheet
        with _reading():
            rows = self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        sample = first_rows(enumerate((tuple(map(_text, row)) for row in rows), 1))
        if not sample:
            raise InputError(f"sheet {name!r} is empty")
        layout = find_layout(sample, "\t", options.header)
        grid = Grid(
            layout.header,
            [_column(cells) for cells in zip(*rows[layout.start - 1 :], strict=True)],
            np.arange(layout.start, len(rows) + 1),
            layout.notes + left_out(layout.above, "above the data"),
        )
        if options.sheet is None and (others := [repr(other) for other in self.sheets if other != name]):
            note = f"Read sheet {name!r}; --sheet picks another: {', '.join(others)}."
            return replace(grid, notes=(note, *grid.notes))
        return grid

    def _promise(self, name: str) -> int:
        """Its rows with a number, up to enough to train on; so a cover sheet with a year is passed over."""
        if len(self.sheets) == 1:
            return 0
        with _reading():
            rows = self._book.get_sheet_by_name(name).to_python(nrows=300)
        return min(20, sum(any(is_number(_text(cell)) for cell in row) for row in rows))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, CalamineError, EOFError, OSError, RuntimeError, zlib.error):
        raise InputError("this workbook is damaged; open it and save it again as XLSX or CSV") from None


def _check_size(content: bytes, most_megabytes: int) -> None:
    """zipfile reads no more than the size that a part declares, and then fails if that was false."""
    with ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in map(str.lower, archive.namelist()):
            raise InputError(
                "this is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV"
            )
        check_bytes(sum(part.file_size for part in archive.infolist()), most_megabytes, " unzipped")
        for part in archive.infolist():
            rows, columns, tail = 0, 0, b""
            with archive.open(part) as stream:
                while block := stream.read(2**22):
                    if found := _FILLED.findall(tail + block):
                        letters, numbers = (set(each) for each in zip(*found, strict=True))
                        rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_place, letters))
                        check_shape(rows, columns, _MOST_CELLS)
                    tail = block[-200:]


def _place(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter % 32) * 26**power for power, letter in enumerate(reversed(letters[:6])))


def _text(cell: object) -> str:
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _column(cells: Sequence[object]) -> Column:
    if set(map(type, cells)) <= {float, int}:
        return typed_column(np.array(cells, dtype=float))
    values = np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], dtype=float)
    return typed_column(
        values, read_column(["" if type(cell) in (float, int) else str(cell) for cell in cells])
    )
