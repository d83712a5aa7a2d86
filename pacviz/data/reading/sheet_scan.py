"""A pass over a sheet's XML, which finds what must be known before calamine loads the sheet.

calamine holds a sheet as one dense block, so the sheet's extent must be checked first. It also overflows or
panics on a *far date*: a cell of a billion days or more that is formatted as a date or a duration.
"""

import io
from string import ascii_letters, digits
from xml.etree.ElementTree import fromstring
from xml.parsers import expat
from zipfile import ZipFile

import pyarrow as pa
import pyarrow.compute as pc

_BUILT_IN_TIME_FORMATS = {str(number) for number in (*range(14, 23), 45, 46, 47)}
_FAR_DAYS = 1e9
_BLOCK_BYTES = 2**20


def find_time_styles(archive: ZipFile) -> set[str]:
    """Return the numbers of the workbook's cell styles that show a number as a date or a duration."""
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles, formats = fromstring(archive.read("xl/styles.xml")), set(_BUILT_IN_TIME_FORMATS)
    for custom in styles.iterfind("{*}numFmts/*"):
        from openpyxl.styles.numbers import is_date_format  # Slow to import, and often not needed.

        if is_date_format(custom.get("formatCode")):
            formats.add(custom.get("numFmtId", ""))
    cell_styles = enumerate(styles.iterfind("{*}cellXfs/*"))
    return {str(number) for number, style in cell_styles if style.get("numFmtId") in formats}


class SheetScan:
    """The extent of a sheet's filled cells, and a copy of its XML with the far dates turned into text."""

    def __init__(self, xml: bytes, time_styles: set[str]) -> None:
        self.rows = self.columns = 0
        self._addresses: list[str] = []  # Such as "B7", for the filled cells in the current block.
        self._last_text_address = ""
        self._xml, self._time_styles = memoryview(xml), time_styles
        self._cell: dict[str, str] = {}  # The attributes of the current cell.
        self._time_cell_start: int | None = None  # The current cell's offset, if it holds a date or duration.
        self._value: list[str] = []
        self._mended, self._copied_until = io.BytesIO(), 0
        self._parser = expat.ParserCreate(intern=None)
        self._parser.StartElementHandler = self._start_element
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        for start in range(0, len(xml), _BLOCK_BYTES):
            self._parser.Parse(xml[start : start + _BLOCK_BYTES], start + _BLOCK_BYTES >= len(xml))
            self._extend_to_addresses()
        # pandas writes NaN as inline text without a value, and calamine omits last rows that hold only that.
        self.last_text_row = _row_number(self._last_text_address)
        self.mended_xml: bytes | None = None  # None if the sheet has no far date.
        if self._copied_until:
            self._mended.write(self._xml[self._copied_until :])
            self.mended_xml = self._mended.getvalue()
        del self._xml, self._mended, self._parser

    def _start_element(self, tag: str, attributes: dict[str, str]) -> None:
        """Note a cell or its value. This runs twice for every cell, so it does as little as it can."""
        if tag == "c" or (tag != "v" and tag.endswith(":c")):
            self._cell, self._time_cell_start = attributes, None
            if len(attributes) > 1:
                self._note_kind(attributes)
        elif tag in ("v", "is") or tag.endswith((":v", ":is")):  # Without these, a cell is only formatted.
            self._addresses.append(self._cell.get("r", ""))
            if self._time_cell_start is not None:
                self._value.clear()
                self._parser.CharacterDataHandler = self._value.append
                self._parser.EndElementHandler = self._end_time_value

    def _note_kind(self, cell: dict[str, str]) -> None:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            self._last_text_address = cell.get("r", "")
        elif kind == "n" and cell.get("s") in self._time_styles:
            self._time_cell_start = self._parser.CurrentByteIndex

    def _extend_to_addresses(self) -> None:
        """Raise `rows` and `columns` to cover the cell addresses, such as "B7", seen since the last call."""
        addresses = pa.array(self._addresses, pa.string())
        self._addresses.clear()
        rows = pc.unique(pc.ascii_ltrim(addresses, ascii_letters)).to_pylist()
        columns = pc.unique(pc.ascii_rtrim(addresses, digits)).to_pylist()
        self.rows = max([self.rows, *map(_row_number, rows)])
        self.columns = max([self.columns, *map(_column_number, columns)])

    def _end_time_value(self, tag: str) -> None:
        """Rewrite the current cell as a text such as "1700000000 days", if it is a far date."""
        self._parser.CharacterDataHandler = self._parser.EndElementHandler = None
        start, self._time_cell_start = self._time_cell_start, None
        try:
            is_far = abs(float(days := "".join(self._value))) >= _FAR_DAYS
        except ValueError:
            return
        if is_far:
            address = f' r="{self._cell["r"]}"' if self._cell.get("r", "").isalnum() else ""
            self._mended.write(self._xml[self._copied_until : start])
            self._mended.write(f'<{tag.removesuffix("v")}c{address} t="str"><{tag}>{days} days'.encode())
            self._copied_until = self._parser.CurrentByteIndex

    def _refuse_doctype(self, *declaration: object) -> None:
        raise expat.ExpatError(
            "The sheet's XML has a DOCTYPE, which is refused since it could expand hugely."
        )


def _row_number(address: str) -> int:
    """Return 7 for "B7" or "7", and 0 for an address that is missing or malformed."""
    number = address.lstrip(ascii_letters)[:12]
    return int(number) if number.isdecimal() else 0


def _column_number(letters: str) -> int:
    """Return 1 for "A", and 27 for "AA"."""
    return sum((ord(letter) % 32) * 26**power for power, letter in enumerate(reversed(letters[:6])))
