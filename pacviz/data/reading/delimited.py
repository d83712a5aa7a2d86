"""Reading delimited text, such as CSV. The first rows give the layout, and Arrow splits the rest.

A *grid* is a table's parsed cells, before any row or column is chosen.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, starmap

import numpy as np
import pyarrow as pa
from pyarrow import csv

from pacviz.data.options import Preparation
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.layout import find_layout
from pacviz.data.reading.limits import check_shape
from pacviz.data.reading.numbers import BLANK, Column, is_number, is_word, read_columns
from pacviz.data.reading.rows import (
    SEPARATORS,
    Row,
    count_filled,
    find_sentences,
    find_separator,
    first_rows,
    split,
)
from pacviz.data.reading.text import to_utf8
from pacviz.data.splits import MIN_ROWS
from pacviz.data.table import Dropped, left_out
from pacviz.util.arrays import Indices, Mask
from pacviz.util.errors import InputError

_COMMENT = re.compile(rb"\n *#(?!N/A|[A-Z/0]+[!?])(.*)")
_SPLIT_THOUSANDS = re.compile(r"(?:^|,)[-+]?[1-9]\d{0,2},(\d{3})(?:\.\d*)?(?=,)")
_LONGEST_LINE = 4 * 10**6


def read_delimited(content: bytes, options: Preparation) -> Grid:
    """Read delimited text into a grid. The encoding, separator and header are detected unless given."""
    text, notes = to_utf8(content, options.encoding)
    check_shape((count := text.count(b"\n")) - 1, 1)
    text, comments = _take_comments(text, options.header) if b"#" in text else (text, {})
    if options.separator:
        separator = SEPARATORS[options.separator]
    else:
        # The last of the comments that open the file may name the columns.
        opening = [comment for at, (line, comment) in enumerate(comments.items(), 1) if at == line]
        separator, doubt = find_separator(_lines(text), options.decimal, "".join(opening[-1:]))
        notes += doubt
    sample = first_rows(split(_lines(text), separator))
    check_shape(1, min(map(len, list(sample.values())[-3:]), default=0))
    layout = find_layout(sample, separator, options.header, find_sentences(_lines(text), separator))
    start = layout.top + 1 + "".join(sample.get(layout.top, ())).count("\n")  # A name may span lines.
    if start > count:
        raise InputError("no column holds numbers: there is no row under the header")
    header = layout.header
    if header is None and options.header is None:  # A comment above the data may name the columns.
        first = next(line for line in sample if line >= start)
        line = max((line for line in comments if line < first), default=0)
        _, names = next(split([comments.get(line, "")], separator))
        if len(names) == layout.width and not any(map(is_number, names)):
            header = names
            del comments[line]
    width = max(layout.width, len(header or ()))
    check_shape(count - start + 1, width)
    notes += layout.notes if header == layout.header else ()
    notes += left_out(layout.above, "above the data") + left_out(list(comments), "commented out with #")
    if separator == "," and header and len(header) < layout.width:
        notes += _split_thousands(sample)

    text = _single_spaced(text) if separator == " " else text
    unusual_rows: list[tuple[int, str]] = []
    is_spoiled_data: dict[int, bool] = {}  # For each row that cannot be mended; False for a remark.
    rejoined: list[int] = []
    # Only trailing text may be omitted. Between spaces, any gap shifts the cells after it.
    shortest = width if separator == " " else max(layout.numeric, default=min(1, width - 1)) + 1

    def fit_to_width(at: int, line: str) -> Row:
        """Pad or trim a line with an unusual number of cells. A line beyond repair becomes blank."""
        _, row = next(split([line], separator, start + at))
        if separator != " " and _last_text_has_separators(row, width, layout.numeric):
            rejoined.append(at)
            last = separator.join(row[width - 1 :]) if '"' in line else line.split(separator, width - 1)[-1]
            return (*row[: width - 1], last.rstrip(separator))
        if count_filled(row) and (len(row) < shortest or _overflows(row, width, separator)):
            is_spoiled_data[at], row = _holds_data(row, width, layout.numeric), ()
        return row[:width] + ("",) * (width - len(row))

    def batches() -> Iterator[list[pa.StringArray]]:
        """Yield the cells of the rows of the usual length, and then the cells of the other rows."""
        for cells in _split_body(text, separator, start, layout.width, unusual_rows):
            yield cells + [pa.repeat("", len(cells[0]))] * (width - len(cells))
        rows = starmap(fit_to_width, unusual_rows)
        while some := list(islice(rows, 10**6 // width)):
            yield list(map(pa.array, zip(*some, strict=True)))

    lines = np.arange(start, count + 1)
    try:
        columns = read_columns(batches(), len(lines), width)
    except pa.ArrowInvalid:
        columns = []
    if not columns or len(columns[0].kinds) != len(lines):  # Cells span lines, or a quote is never closed.
        rows = split(islice(_lines(text), start - 1, None), separator, start)
        lines = np.fromiter((line for line, _ in rows), np.intp)
        if not columns or len(columns[0].kinds) != len(lines):
            raise InputError("the quotes do not pair up, or a line is enormous; check the quotes in the file")
    # The unusual rows were parsed last. Put them back in their places, and leave out blank lines.
    usual, added = len(lines) - len(unusual_rows), np.arange(len(unusual_rows))
    order = np.insert(np.arange(usual), np.array([at for at, _ in unusual_rows], int) - added, usual + added)
    is_row = ~_is_blank_line(text, separator, lines) if _has_empty_row(columns) else np.ones(len(lines), bool)
    if len(order := order[is_row]) < len(lines) or unusual_rows:
        for at, column in enumerate(columns):
            columns[at] = column.select(order)
    if rejoined:
        notes += (
            f"Extra separators, as on line {lines[rejoined[0]]}, were read as part of the last column.",
        )
    notes += left_out(lines[[at for at in is_spoiled_data if not is_spoiled_data[at]]], "not a row of data")
    uneven = Dropped(lines[[at for at in is_spoiled_data if is_spoiled_data[at]]], f"not {width} cells long")
    header = header and header + ("",) * (width - len(header))
    return Grid(header, columns, lines[is_row], notes, separator, uneven if len(uneven.lines) else None)


def _lines(text: bytes) -> Iterator[str]:
    for line in iter(partial(io.BytesIO(text).readline, _LONGEST_LINE + 1), b""):
        if len(line) > _LONGEST_LINE:
            raise InputError(
                f"a line is longer than the limit, {_LONGEST_LINE // 10**6} MB; check the file's line endings"
            )
        yield line.decode()


def _take_comments(text: bytes, header_line: int | None) -> tuple[bytes, dict[int, str]]:
    """Return the text with its # comment lines blanked, and {line number: comment}.

    If the lines that start with # seem to be data, such as #1 or #ff0000, the text is returned unchanged.
    """
    comments, line, counted, padded = {}, 0, 0, b"\n" + text

    def take(match: re.Match[bytes]) -> bytes:
        nonlocal line, counted
        line, counted = line + padded.count(b"\n", counted, match.start() + 1), match.start() + 1
        if line == header_line:
            return b"\n" + match[1]
        comments[line] = match[1].decode().lstrip("# ")
        return b"\n"

    rest = _COMMENT.sub(take, padded)[1:]
    # Titles and names hold digits too, but in fewer lines than a table needs.
    left = len(list(islice(re.finditer(rb"\d.*", rest), MIN_ROWS)))
    is_data = left < 2 or (left < MIN_ROWS <= len(re.findall(rb"\n#\w.*\d", padded)))
    return (text, {}) if is_data else (rest, comments)


def _has_empty_row(columns: list[Column]) -> bool:
    rows = np.flatnonzero(columns[0].kinds == BLANK)
    for column in columns[1:]:
        rows = rows[column.kinds[rows] == BLANK]
    return len(rows) > 0


def _is_blank_line(text: bytes, separator: str, lines: Indices) -> Mask:
    """Mark the `lines` that are blank.

    A line with a separator or quotes counts as a row, even if its cells are empty.
    """
    blank = re.compile(rb" *\n" if separator == "\t" else rb"\s*")
    return np.fromiter(map(bool, map(blank.fullmatch, io.BytesIO(text))), bool)[lines - 1]


def _last_text_has_separators(row: Row, width: int, numeric: list[int]) -> bool:
    """Tell whether the row is too long only because the text in its last column holds separators."""
    if not numeric or width - 1 in numeric or not count_filled(row[width:]) or not is_word(row[width - 1]):
        return False
    # A separator further left would have pushed a word among the numbers, or a number past them.
    return not any(is_word(row[at]) for at in numeric) and not is_number(row[max(numeric) + 1])


def _overflows(row: Row, width: int, separator: str) -> bool:
    """Tell whether a row has more than `width` cells.

    Blank cells at the end are ignored, unless a comma may have split a number, as 1,037 into 1 and 037.
    """
    if "".join(row[width:]).strip():
        return True
    return len(row) > width and separator == "," and bool(_SPLIT_THOUSANDS.search(",".join(row)))


def _split_thousands(rows: dict[int, Row]) -> tuple[str, ...]:
    """Return a note if a comma seems to have split a number, as 1,037 into the cells 1 and 037."""
    for line, row in rows.items():
        if any(group.startswith("0") for group in _SPLIT_THOUSANDS.findall(",".join(row))):
            return (f"A thousands comma may have split a number on line {line}; put such numbers in quotes.",)
    return ()


def _single_spaced(text: bytes) -> bytes:
    """Leave one space between cells, and no space at the ends of a line."""
    for old, new in ((b"\t", b" "), (b"  ", b" "), (b"\n ", b"\n"), (b" \n", b"\n")):
        while old in text:
            text = text.replace(old, new)
    return text.lstrip(b" ")


def _split_body(
    text: bytes, separator: str, start: int, width: int, unusual_rows: list[tuple[int, str]]
) -> Iterator[list[pa.StringArray]]:
    """Yield the columns of the rows that have `width` cells, a block at a time.

    Every other row is appended to `unusual_rows`, with its position among all rows.
    """

    def set_aside(row: csv.InvalidRow) -> str:
        unusual_rows.append((row.number - 1, row.text))
        return "skip"

    names, size = [str(at) for at in range(width)], _LONGEST_LINE + width * 2**13
    body = pa.py_buffer(text)[sum(map(len, islice(io.BytesIO(text), start - 1))) :]
    parsing = csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=set_aside)
    parsing.newlines_in_values = b'"' in text
    as_text = csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, pa.string()))
    # With more threads, Arrow does not know a row's number.
    reading = csv.ReadOptions(use_threads=False, column_names=names, block_size=size)
    return (batch.columns for batch in csv.open_csv(body, reading, parsing, as_text))


def _holds_data(row: Row, width: int, numeric: list[int]) -> bool:
    """Tell whether a row of the wrong length is spoiled data, and not a remark such as "Source: 2024"."""
    if not numeric:
        return count_filled(row) > 1
    numbers = sum(map(is_number, row))
    return numbers > 0 and 2 * numbers >= min(len(row), width) - 1
