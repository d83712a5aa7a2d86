"""From the first rows of a text file or a sheet: which are titles, which is the header, where data starts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from pacviz.data.reading.numbers import is_number, is_word
from pacviz.data.reading.rows import Row, usual_width
from pacviz.errors import InputError

_SPOILT = re.compile(r"\d[.,]\d+$|^#[A-Z/0]+[!?]")
_UNIT = re.compile(r"\s*([(\[].*[)\]]|[-=:]+|%|°[CF]|[kmcµn]?[gms]|m/s)?\s*")


@dataclass(frozen=True)
class Layout:
    header: Row | None
    start: int  # the first line of data
    width: int  # the usual number of cells in a row
    last_numeric: int
    above: list[int]  # lines that are neither the header nor data
    notes: tuple[str, ...]


def find_layout(rows: dict[int, Row], separator: str, header_line: int | None) -> Layout:
    """`rows` are by line, without the blank ones. A `header_line` is the user's word, and 0 means none."""
    if header_line and header_line not in rows:
        raise InputError(f"--header names line {header_line}, which is blank or too far down")
    body = {line: row for line, row in rows.items() if line > (header_line or 0)}
    if not (width := usual_width(list(body.values()))):
        raise InputError("no column holds numbers" + (": there is only one row" if len(rows) == 1 else ""))
    even = [row for row in body.values() if len(row) == width and any(map(is_number, row))]
    numeric = [at for at, cells in enumerate(zip(*even, strict=True)) if _is_numeric(cells)]
    start, notes = _first_data_line(body, numeric), []
    if header_line is None:
        top = {line: row for line, row in rows.items() if line < start}
        header_line, header = _find_header(top, even, separator)
        if header is None and _is_numbered_header([rows[line] for line in rows if line >= start], numeric):
            header_line, header = start, rows[start]
        if header and any(map(is_number, header)):
            notes.append(f"Line {header_line} was read as column names; if it is data, pass --header 0.")
        last = top[max(top)] if top and header is None else ()
        if len(last) > 1 and separator != " " and all(map(is_word, last)):
            raise InputError(f"line {max(top)} has {len(last)} names but the rows have {width} cells")
    else:
        header = rows.get(header_line)
    if header:
        start = next((line for line in rows if line > header_line and any(map(is_number, rows[line]))), start)
    above = [line for line in rows if line < start and line != header_line]
    return Layout(header, start, width, max(numeric, default=0), above, tuple(notes))


def _is_numeric(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if not is_number(cell)]
    return len(cells) - len(others) >= max(1, sum(map(is_word, others)))


def _first_data_line(rows: dict[int, Row], numeric: Sequence[int]) -> int:
    needed = max(numeric, default=0) + 1
    top = [(line, row, [row[at] for at in numeric]) for line, row in rows.items() if len(row) >= needed]
    # Lines such as "Year,2024" look like data, until a line of names turns up below them.
    labelled = takewhile(lambda entry: is_word(entry[1][0]), top[:20])
    names = next((line for line, _, cells in labelled if all(map(is_word, cells))), 0)
    data = (line for line, _, cells in top if any(map(is_number, cells)) and not any(map(is_word, cells)))
    return next((line for line in data if line > names), top[0][0])


def _find_header(above: dict[int, Row], body: Sequence[Row], separator: str) -> tuple[int, Row | None]:
    """The fullest line above the data that fits it; of equals the last that is not units or spoilt data."""
    data = body[-1]
    # Between commas, one cell too many may be a split number instead.
    labelled = is_word(data[0]) or (separator != "," and data[0].isdigit())
    has_row_names = labelled and len({row[0] for row in body}) == len(body)
    filled = max(at + 1 for at, cell in enumerate(data) if cell.strip())
    candidates = {}
    for line, row in above.items():
        if any(is_number(cell) and not cell.strip().isdigit() for cell in row):
            continue  # data with a stray word
        if not any(is_word(cell) or cell.strip() == "Na" for cell in row):
            continue  # missing values, which sodium is not
        if sum(bool(cell.strip()) for cell in data) > 1 and not "".join(row[1:]).strip():
            continue  # a title, which a spreadsheet pads with separators
        if len(row) == len(data) or (separator != " " and len(row) >= filled):
            candidates[line] = row
        elif len(row) == len(data) - 1 > 1 and has_row_names:
            candidates[line] = ("", *row)  # R writes no name over its row names

    def rank(line: int) -> tuple[int, bool, bool, int]:
        row = [cell.strip() for cell in candidates[line][: len(data)]]
        spoilt = any(is_number(cell) or _SPOILT.search(cell) for cell in row)
        return sum(map(bool, row[1:])), not spoilt, not all(map(_UNIT.fullmatch, row)), line

    line = max(candidates, key=rank, default=0)
    return line, candidates.get(line)


def _is_numbered_header(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Whether the first row is years, or is evenly rising integers (0,1,2 from pandas) over fractions."""
    filled = [at for at in numeric if at < len(rows[0]) and rows[0][at].strip()]
    if len(filled) < 2 or not all(rows[0][at].strip().isdecimal() for at in filled):
        return False
    names = [float(rows[0][at]) for at in filled]
    steps = {after - before for before, after in pairwise(names)}
    if len(steps) > 1 or min(steps) <= 0:
        return False
    below = [row[at].strip() for row in rows[1:] for at in filled if at < len(row)]
    years = all(1900 <= name <= 2100 for name in names)
    alike = re.compile(r"(19|20)\d\d" if years else r"-?\d+")
    return 4 * sum(bool(alike.fullmatch(cell)) for cell in below) < len(below)
