"""XLSX workbooks. Their size is checked first, since calamine holds a sheet as one dense block."""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from posixpath import basename
from xml.etree.ElementTree import ParseError, fromstring
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pacviz.data.options import Preparation
from pacviz.data.reading.far_dates import far_date_pattern, with_far_dates_as_text
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.layout import find_layout
from pacviz.data.reading.limits import check_bytes, check_shape
from pacviz.data.reading.numbers import Column, is_number, read_column, typed_column
from pacviz.data.reading.rows import count_filled, first_rows
from pacviz.data.table import left_out
from pacviz.util.errors import InputError

_MOST_CELLS = 25_000_000
# A cell that is only formatted closes itself, and takes no room.
_FILLED = re.compile(rb""" r=["']([A-Za-z]+)(\d{1,12})["'][^>/]*>""")
# pandas writes NaN as a text without a value, and calamine omits the last rows if they hold nothing else.
_INLINE_TEXT = b' t="inlineStr"'
_ROW_OF_CELL = re.compile(rb' r="[A-Z]+(\d{1,7})"[^>]*$')


@dataclass
class _Extent:
    """What a scan finds in one XML file of a workbook."""

    file_name: str
    rows: int = 0
    columns: int = 0
    last_text_row: int = 0
    has_far_dates: bool = False


class Workbook:
    def __init__(self, content: bytes, most_megabytes: int) -> None:
        with _reading(), ZipFile(io.BytesIO(content)) as archive:
            _check_archive(archive, most_megabytes)
            far_date = far_date_pattern(archive)
            parts = [_scan(archive, part, far_date) for part in archive.infolist()]
            if far_date and any(part.has_far_dates for part in parts):
                content = with_far_dates_as_text(archive, far_date)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            self.sheets = [sheet.name for sheet in sheets]
            self._parts = _by_sheet(archive, self.sheets, parts)

    @cached_property
    def usual_sheet(self) -> str:
        return max(self.sheets, key=self._promise, default="")

    def read(self, options: Preparation) -> Grid:
        if options.sheet is not None and options.sheet not in self.sheets:
            listed = ", ".join(map(repr, self.sheets))
            raise InputError(f"no sheet is named {options.sheet!r}; the sheets are {listed}")
        name = options.sheet or self.usual_sheet
        if fault := self._size_fault(name):
            raise InputError(f"sheet {name!r} is too large: {fault}")
        with _reading():
            rows = self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        sample = first_rows(enumerate((tuple(map(_text, row)) for row in rows), 1))
        if not sample:
            raise InputError(f"sheet {name!r} is empty")
        layout = find_layout(sample, "\t", options.header)
        start = layout.top + 1 if layout.header else min(line for line in sample if line > layout.top)
        last = max((part.last_text_row for part in self._parts[name]), default=0)
        check_shape(last, len(rows[0]), _MOST_CELLS)
        rows += [[""] * len(rows[0])] * (last - len(rows))
        if start > len(rows):
            raise InputError("no column holds numbers: there is no row under the header")
        columns = [_column(cells) for cells in zip(*rows[start - 1 :], strict=True)]
        grid, notes = Grid(layout.header, columns, np.arange(start, len(rows) + 1)), []
        if options.sheet is None and (others := [repr(other) for other in self.sheets if other != name]):
            notes.append(f"Read sheet {name!r}; --sheet picks another: {', '.join(others)}.")
        if len(grid.names) == 1 and re.search(r"\w[,;]\w", only := next(iter(grid.names.values()))):
            notes.append(f"{only!r} was read as one column; if it is several, split it with Text to Columns.")
        return replace(grid, notes=(*notes, *layout.notes, *left_out(layout.above, "above the data")))

    def _size_fault(self, name: str) -> str | None:
        try:
            for part in self._parts.get(name, ()):
                check_shape(part.rows, part.columns, _MOST_CELLS)
        except InputError as error:
            return str(error)
        return None

    def _promise(self, name: str) -> tuple[int, int]:
        """Its rows with a number, then with several cells, each counted up to enough to train on.

        One or two rows with a number count as none, so that a cover sheet with a year is passed over.
        """
        if len(self.sheets) == 1 or self._size_fault(name):
            return 0, 0
        with _reading():
            rows = [tuple(map(_text, row)) for row in self._book.get_sheet_by_name(name).to_python(nrows=300)]
        numbers = sum(any(map(is_number, row)) for row in rows)
        if numbers > 2:
            return min(20, numbers), 0
        return 0, min(20, numbers + sum(count_filled(row) > 1 for row in rows))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except (BadZipFile, CalamineError, EOFError, KeyError, OSError, ParseError, RuntimeError, zlib.error):
        raise InputError("this workbook is damaged; open it and save it again as XLSX or CSV") from None
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            "this workbook has a date or a duration that is out of range; save it as CSV"
        ) from None


def _check_archive(archive: ZipFile, most_megabytes: int) -> None:
    """zipfile reads no more than the size that a part declares, and then fails if that was false."""
    if "xl/workbook.xml" not in map(str.lower, archive.namelist()):
        raise InputError("this is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV")
    check_bytes(sum(part.file_size for part in archive.infolist()), most_megabytes, " unzipped")


def _scan(archive: ZipFile, part: ZipInfo, far_date: re.Pattern[bytes] | None) -> _Extent:
    extent, block = _Extent(basename(part.filename).lower()), b""
    with archive.open(part) as stream:
        while more := stream.read(2**22):
            block = block[-200:] + more
            if found := _FILLED.findall(block):
                letters, numbers = (set(each) for each in zip(*found, strict=True))
                extent.rows = max(extent.rows, *map(int, numbers))
                extent.columns = max(extent.columns, *map(_place, letters))
            end = block.rfind(_INLINE_TEXT)
            if cell := _ROW_OF_CELL.search(block, end - 100, end):
                extent.last_text_row = int(cell[1])
            if far_date and far_date.search(block):
                extent.has_far_dates = True
    return extent


def _by_sheet(archive: ZipFile, sheets: list[str], parts: list[_Extent]) -> dict[str, list[_Extent]]:
    """The parts that may hold each sheet's cells: all of them, if the workbook leaves that in doubt."""
    spelt = {name.lower(): name for name in archive.namelist()}
    book = fromstring(archive.read(spelt["xl/workbook.xml"]))
    links = fromstring(archive.read(spelt["xl/_rels/workbook.xml.rels"]))
    found = {}
    for name in sheets:
        ids = {value for tag in book.iter() if tag.get("name") == name for value in tag.attrib.values()}
        files = {basename(link.get("Target", "")).lower() for link in links.iter() if link.get("Id") in ids}
        found[name] = [part for part in parts if part.file_name in files or not files]
    return found


def _place(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter % 32) * 26**power for power, letter in enumerate(reversed(letters[:6])))


def _text(cell: object) -> str:
    if isinstance(cell, timedelta):  # As pandas spells it.
        return f"{cell.days} days {str(cell - timedelta(cell.days)).zfill(15 if cell.microseconds else 8)}"
    return repr(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _column(cells: Sequence[object]) -> Column:
    if set(map(type, cells)) <= {float, int}:
        return typed_column(np.array(cells, dtype=float))
    values = np.array([cell if type(cell) in (float, int) else np.nan for cell in cells], dtype=float)
    text = read_column(["" if type(cell) in (float, int) else _text(cell) for cell in cells])
    return typed_column(values, text)
