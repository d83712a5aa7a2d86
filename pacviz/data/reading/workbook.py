"""Reading XLSX workbooks with calamine, after a check of each sheet's size.

A *grid* is a table's parsed cells, before any row or column is chosen.
"""

import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta
from functools import cached_property
from itertools import chain
from posixpath import basename
from xml.etree.ElementTree import ParseError, fromstring
from xml.parsers.expat import ExpatError
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from pacviz.data.options import Preparation
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.layout import find_layout
from pacviz.data.reading.limits import check_bytes, check_shape
from pacviz.data.reading.numbers import Column, is_number, read_column, typed_column
from pacviz.data.reading.rows import count_filled, first_rows
from pacviz.data.reading.sheet_scan import SheetScan, find_time_styles
from pacviz.data.table import left_out
from pacviz.util.errors import InputError

_MOST_CELLS = 25_000_000
_XML_ERRORS = (ExpatError, ParseError)
_ZIP_ERRORS = (BadZipFile, EOFError, KeyError, OSError, RuntimeError, zlib.error)


class Workbook:
    """An XLSX workbook. `sheets` lists its worksheets, the visible ones first."""

    def __init__(self, content: bytes, most_megabytes: int) -> None:
        with _explaining_damage(), ZipFile(io.BytesIO(content)) as archive:
            _check_archive(archive, most_megabytes)
            self._book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheets.sort(key=lambda sheet: sheet.visible != SheetVisibleEnum.Visible)
            self.sheets = [sheet.name for sheet in sheets]
            files, time_styles = _sheet_files(archive, self.sheets), find_time_styles(archive)
            scans = {file: SheetScan(archive.read(file), time_styles) for file in set(chain(*files.values()))}
            self._scans = {sheet: [scans[file] for file in files[sheet]] for sheet in self.sheets}
            if any(scan.mended_xml for scan in scans.values()):
                self._book = CalamineWorkbook.from_filelike(_mended_copy(archive, scans))

    @cached_property
    def usual_sheet(self) -> str:
        """The sheet that is read by default: the first of the sheets that look most like a table."""
        return max(self.sheets, key=self._table_score, default="")

    def read(self, options: Preparation) -> Grid:
        """Read the sheet that `options` name, or else the default sheet, into a grid."""
        if options.sheet is not None and options.sheet not in self.sheets:
            listed = ", ".join(map(repr, self.sheets))
            raise InputError(f"no sheet is named {options.sheet!r}; the sheets are {listed}")
        name = options.sheet or self.usual_sheet
        if fault := self._size_fault(name):
            raise InputError(f"sheet {name!r} is too large: {fault}")
        with _explaining_damage():
            rows = self._book.get_sheet_by_name(name).to_python(skip_empty_area=False)
        sample = first_rows(enumerate((tuple(map(_text, row)) for row in rows), 1))
        if not sample:
            raise InputError(f"sheet {name!r} is empty")
        layout = find_layout(sample, "\t", options.header)
        start = layout.top + 1 if layout.header else min(line for line in sample if line > layout.top)
        last = max((scan.last_text_row for scan in self._scans[name]), default=0)
        check_shape(last, len(rows[0]), _MOST_CELLS)
        rows += [[""] * len(rows[0])] * (last - len(rows))
        if start > len(rows):
            raise InputError("no column holds numbers: there is no row under the header")
        columns = [_column(cells) for cells in zip(*rows[start - 1 :], strict=True)]
        grid, notes = Grid(layout.header, columns, np.arange(start, len(rows) + 1)), []
        if options.sheet is None and (others := [repr(other) for other in self.sheets if other != name]):
            notes.append(f"Read sheet {name!r}; --sheet picks another: {', '.join(others)}.")
        if len(grid.names) == 1 and re.search(r"\w[,;]\w", only := next(iter(grid.names.values()))):
            notes.append(
                f"{only!r} was read as one column; if it is several, split it with Text to Columns "
                "in your spreadsheet program."
            )
        return replace(grid, notes=(*notes, *layout.notes, *left_out(layout.above, "above the data")))

    def _size_fault(self, name: str) -> str | None:
        """Return the reason why a sheet is too large to read, or None."""
        try:
            for scan in self._scans.get(name, ()):
                check_shape(scan.rows, scan.columns, _MOST_CELLS)
        except InputError as error:
            return str(error)
        return None

    def _table_score(self, name: str) -> tuple[int, int]:
        """Score how much a sheet looks like a table, by its rows with a number and then its rows with several
        cells.

        Each count stops at 20, which is enough to train on. One or two rows with a number count as none, so
        that a cover sheet with a year is passed over.
        """
        if len(self.sheets) == 1 or self._size_fault(name):
            return 0, 0
        with _explaining_damage():
            rows = [tuple(map(_text, row)) for row in self._book.get_sheet_by_name(name).to_python(nrows=300)]
        numbers = sum(any(map(is_number, row)) for row in rows)
        if numbers > 2:
            return min(20, numbers), 0
        return 0, min(20, numbers + sum(count_filled(row) > 1 for row in rows))


@contextmanager
def _explaining_damage() -> Iterator[None]:
    """Turn the errors that a damaged workbook causes into an `InputError`."""
    try:
        yield
    except (*_XML_ERRORS, *_ZIP_ERRORS, CalamineError):
        raise InputError("this workbook is damaged; open it and save it again as XLSX or CSV") from None
    except BaseException as error:
        # A panic in calamine is no Exception, and its class cannot be imported.
        if not isinstance(error, OverflowError) and type(error).__name__ != "PanicException":
            raise
        raise InputError(
            "this workbook has a date or a duration that is out of range; save it as CSV"
        ) from None


def _check_archive(archive: ZipFile, most_megabytes: int) -> None:
    """Refuse a zip archive that is not a workbook, or that is too large once unzipped.

    The declared sizes can be trusted, since zipfile never reads more than a file declares.
    """
    if "xl/workbook.xml" not in map(str.lower, archive.namelist()):
        raise InputError("this is a ZIP archive but no XLSX workbook; unzip it, or save it as XLSX or CSV")
    check_bytes(sum(part.file_size for part in archive.infolist()), most_megabytes, " unzipped")


def _sheet_files(archive: ZipFile, sheets: list[str]) -> dict[str, list[str]]:
    """Return {sheet: the files that may hold its cells}. If the workbook does not say, any XML file may."""
    spellings = {name.lower(): name for name in archive.namelist()}
    book = fromstring(archive.read(spellings["xl/workbook.xml"]))
    links = fromstring(archive.read(spellings["xl/_rels/workbook.xml.rels"]))
    found = {}
    for sheet in sheets:
        ids = {value for tag in book.iter() if tag.get("name") == sheet for value in tag.attrib.values()}
        targets = {basename(link.get("Target", "")).lower() for link in links.iter() if link.get("Id") in ids}
        if targets:
            found[sheet] = [file for file in archive.namelist() if basename(file).lower() in targets]
        else:
            found[sheet] = [file for file in archive.namelist() if file.lower().endswith(".xml")]
    return found


def _mended_copy(archive: ZipFile, scans: dict[str, SheetScan]) -> io.BytesIO:
    """Return a copy of the workbook in which dates too large for calamine have become text.

    The rewritten XML is taken out of `scans`, to free its memory.
    """
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for file in dict.fromkeys(archive.namelist()):
            if (scan := scans.get(file)) and scan.mended_xml:
                copy.writestr(file, scan.mended_xml)
                scan.mended_xml = None
            else:
                copy.writestr(file, archive.read(file))
    content.seek(0)
    return content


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
