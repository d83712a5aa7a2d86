"""From text to named columns of cells: which lines are titles, the header and data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile

from pacviz.data.reading.numbers import is_number, is_word, read_column
from pacviz.data.reading.rows import ONE_COLUMN, SAMPLE_ROWS, Row, find_separator, split, usual_width
from pacviz.errors import InputError

_COMMENT = re.compile(r"^ *#(?!N/A|[A-Z/0]+[!?])", re.MULTILINE)
_SUMMARY = re.compile(r"\s*((grand )?totals?|sum|summe|gesamt|mean|average|median):?\s*", re.IGNORECASE)
_SPOILT = re.compile(r"\d[.,]\d+$|^#[A-Z/0]+[!?]")
_UNIT = re.compile(r"\s*([(\[].*[)\]]|[-=:]+|%|°[CF]|[kmcµn]?[gms]|m/s)?\s*")


@dataclass(frozen=True)
class Grid:
    header: Row | None
    cells: list[list[str]]  # one list for each column
    lines: list[int]  # where each row starts in the file
    separator: str
    notes: list[str]


def left_out(lines: Sequence[int], why: str) -> list[str]:
    """The note on these lines, if there are any."""
    listed = ", ".join(map(str, lines[:5])) + (", …" if len(lines) > 5 else "")
    where = f"1 row (line {listed})" if len(lines) == 1 else f"{len(lines)} rows (lines {listed})"
    return [f"Left out {where}: {why}."] if lines else []


def read_grid(text: str, decimal: str | None) -> Grid:
    lines = text.split("\n")
    comments = _take_comments(lines) if "#" in text else {}
    separator = find_separator(lines, decimal)
    rows = split(lines, separator)
    sample = list(islice(rows.values(), SAMPLE_ROWS))
    if not (width := usual_width(sample)):
        raise InputError("no column holds numbers")
    even = [row for row in sample if len(row) == width and any(map(is_number, row))]
    numeric = [at for at, cells in enumerate(zip(*even, strict=True)) if read_column(cells).is_numeric]

    start = _first_data_line(rows, numeric)
    top = {line: rows[line] for line in takewhile(lambda line: line < start, rows)}
    header_line, header = _find_header(top, even, separator)
    if header:
        start = next((line for line in top if line > header_line and any(map(is_number, top[line]))), start)
    above = {line: rows.pop(line) for line in top if line < start}
    if header is None and _is_numbered_header(list(islice(rows.values(), SAMPLE_ROWS)), numeric):
        header_line, header = start, rows.pop(start)
    notes = []
    if header and any(map(is_number, header)):
        notes.append(f"Line {header_line} was read as column names, not as data.")
    if header is None and (line := max((line for line in comments if line < start), default=0)):
        names = split([comments[line]], separator).get(1, ())
        if len(names) == width and not any(map(is_number, names)):
            header = names
            del comments[line]
    last = above[max(above)] if above and header is None else ()
    if len(last) > 1 and separator != " " and all(map(is_word, last)):
        raise InputError(f"line {max(above)} has {len(last)} names but the rows have {width} cells")
    notes += left_out([line for line in above if line != header_line], "above the data")
    notes += left_out(list(comments), "commented out with #")

    width = max(width, len(header or ()))
    # Only trailing text may be omitted. Between spaces, any gap shifts the cells after it.
    shortest = width if separator == " " else max(numeric, default=0) + 1
    uneven = [line for line, row in rows.items() if len(row) < shortest or "".join(row[width:]).strip()]
    for why, dropped in ((f"not {width} cells long", uneven), ("a total or an average", _summaries(rows))):
        notes += left_out([line for line in dropped if rows.pop(line, None)], why)
    if separator == ONE_COLUMN and decimal is None and all("," in lines[line - 1] for line in rows):
        notes.append(
            "Each line was read as one number; if commas separate columns, pass --decimal . instead."
        )
    cells = [[row[at] if at < len(row) else "" for row in rows.values()] for at in range(width)]
    return Grid(header and header + ("",) * (width - len(header)), cells, list(rows), separator, notes)


def _take_comments(lines: list[str]) -> dict[int, str]:
    """Blank the comments and return them, unless # starts the data too (#1, #ff0000)."""
    comments = {number: line.lstrip("# ") for number, line in enumerate(lines, 1) if _COMMENT.match(line)}
    if sum(1 for line in lines if re.search(r"\d", line) and not _COMMENT.match(line)) < 2:
        return {}
    for number in comments:
        lines[number - 1] = ""
    return comments


def _first_data_line(rows: dict[int, Row], numeric: Sequence[int]) -> int:
    fitting = (
        (line, row, [row[at] for at in numeric])
        for line, row in rows.items()
        if len(row) > max(numeric, default=0)
    )
    top = list(islice(fitting, SAMPLE_ROWS))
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


def _summaries(rows: dict[int, Row]) -> list[int]:
    """The last lines, where they are labelled as a total and no earlier line is."""
    last = list(islice(reversed(rows), 3))
    found = [line for line in reversed(last) if any(map(_SUMMARY.fullmatch, rows[line]))]
    earlier = (row for line, row in islice(rows.items(), SAMPLE_ROWS) if line not in last)
    return [] if any(_SUMMARY.fullmatch(cell) for row in earlier for cell in row) else found
