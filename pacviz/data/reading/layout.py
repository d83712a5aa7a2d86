"""Finding the titles, the header and the start of the data among the first rows of a text file or a sheet."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import takewhile

from pacviz.data.reading.header import YEAR, FirstRows, find_header, find_text_header, is_numbered_header
from pacviz.data.reading.numbers import is_number, is_word
from pacviz.data.reading.rows import UNIT, Row, commonest_width, count_filled, usual_width
from pacviz.util.errors import InputError

_MOST_LINES_OF_UNITS = 2


@dataclass(frozen=True)
class Layout:
    """The places of a table's header and data, as its first rows show them."""

    header: Row | None
    top: int  # the line of the last row that is not data, or 0; every row below it is data
    width: int  # the usual number of cells in a row
    numeric: list[int]  # the positions of the columns of numbers
    above: list[int]  # lines that are neither the header nor data
    notes: tuple[str, ...]


def find_layout(
    rows: dict[int, Row], separator: str, header_line: int | None, sentences: Collection[int] = ()
) -> Layout:
    """Find the header and the start of the data.

    `rows` maps line numbers to the first rows that are not empty. `header_line` is the user's `--header`,
    where 0 means no header. `sentences` are the lines whose separators look like punctuation.
    """
    if header_line and header_line not in rows:
        raise InputError(
            f"--header names line {header_line}, which is blank or too far down to be a header; give the "
            "number of the line with the columns' names"
        )
    if not rows:
        raise InputError("no column holds numbers: every cell is empty")
    body = {line: row for line, row in rows.items() if line > (header_line or 0)}
    data, numeric = _data_rows(body or rows, rows.get(header_line or 0), separator, sentences)
    sample = FirstRows(rows, data, numeric, separator, sentences)
    notes: list[str] = []
    if header_line:
        line, header = header_line, rows.get(header_line)
    elif header_line == 0:
        first_numbers = next((line for line, row in rows.items() if _is_data(row, numeric)), min(rows))
        line, header = _first_row(sample, first_numbers) if numeric else min(rows), None
    else:
        line, header, notes = _header_of_numbers(sample) if numeric else _header_of_text(sample)
    if header:
        beneath = [at for at in rows if at > line][:_MOST_LINES_OF_UNITS]
        top = max(takewhile(lambda at: sample.is_units(rows[at]), beneath), default=line)
    else:
        top = max((at for at in rows if at < line), default=0)
    above = [at for at in rows if at <= top and at != line]
    return Layout(header, top, len(data[0]), numeric, above, tuple(notes))


def _data_rows(
    rows: dict[int, Row], header: Row | None, separator: str, sentences: Collection[int]
) -> tuple[list[Row], list[int]]:
    """Return the rows of the usual length that are surely data, and the positions of the numeric columns."""
    width = usual_width(list(rows.values()))
    even = {line: row for line, row in rows.items() if len(row) == width and any(map(is_number, row))}
    first = min(even) if len(even) >= 5 else 0  # Fewer may be strays at the end of a table of text.
    full = [row for line, row in rows.items() if line >= first and count_filled(row) >= min(width, 2)]
    text_width, count = commonest_width(map(len, full))
    if 4 * len(even) < count or not even:
        return [row for row in rows.values() if len(row) == text_width], []
    data = list(even.values())
    if separator != " ":
        data = _cut_to_header_width(rows, header, sentences) or data
    return data, [at for at, cells in enumerate(zip(*data, strict=True)) if _is_numeric(cells)]


def _cut_to_header_width(rows: dict[int, Row], header: Row | None, sentences: Collection[int]) -> list[Row]:
    """Return the rows that hold numbers, each cut to as many cells as the header has.

    This is for a file whose last column is unquoted text with separators in it, which makes most rows longer
    than the header. For any other file, return an empty list.
    """
    numbers = {line: row for line, row in rows.items() if any(map(is_number, row))}
    width, _ = commonest_width(map(len, numbers.values()))
    first = next(line for line, row in numbers.items() if len(row) == width)
    top = [
        row for line, row in rows.items() if line < first and line not in numbers and line not in sentences
    ]
    names = [row for row in top if not any(cell.strip() and UNIT.fullmatch(cell) for cell in row)] or top
    if not 1 < (named := len(header or max(names, key=len, default=()))) < width:
        return []
    data = [row for row in numbers.values() if len(row) >= named]
    ends_in_text = [is_word(row[named - 1]) for row in data if len(row) > named]
    # Rows that are all longer by as much have a column without a name instead.
    is_ragged = len(set(map(len, data))) > 1
    return [row[:named] for row in data] if is_ragged and sum(ends_in_text) >= 0.9 * len(ends_in_text) else []


def _header_of_numbers(sample: FirstRows) -> tuple[int, Row | None, list[str]]:
    """Return the header's line number, its names and any notes, for a table with a column of numbers.

    If there is no header, the line is the first line of the data.
    """
    rows, start, notes = sample.rows, _first_numbers(sample), []
    line, header, rival = find_header(sample, start)
    if header is None and is_numbered_header([rows[at] for at in rows if at >= start], sample.numeric):
        line, header = start, rows[start]
    if header is None:
        line, width = _first_row(sample, start), len(sample.usual_row)
        last = max((at for at in rows if at < line), default=0)
        if len(names := rows.get(last, ())) > 1 and sample.separator != " " and all(map(is_word, names)):
            raise InputError(
                f"line {last} has {len(names)} names but the rows have {width} cells; "
                "check that line and the separator"
            )
        return line, None, [_read_as_data(line)]
    if any(map(is_number, header)) or any(_is_data(rows[at], sample.numeric) for at in rows if at < line):
        notes.append(_read_as_names(line))
    elif rival:
        notes.append(
            f"Line {line} was read as column names; if line {rival} has them, pass --header {rival}."
        )
    if header != rows[line] and 2 * sum(not row[-1] for row in sample.data) > len(sample.data):
        # R's row names beside a sparse column look like trailing separators with a stray remark.
        notes.append(
            f"Line {line} is one name short, so the first column was left unnamed; "
            f"if it is the last column that has no name, pass --header {line}."
        )
    return line, header, notes


def _header_of_text(sample: FirstRows) -> tuple[int, Row | None, list[str]]:
    """Return the header's line number, its names and any notes, for a table with no column of numbers."""
    line, header, is_sure = find_text_header(sample)
    return line, header, [] if is_sure else [_read_as_names(line) if header else _read_as_data(line)]


def _read_as_data(line: int) -> str:
    return f"Line {line} was read as data; if it names the columns, pass --header {line}."


def _read_as_names(line: int) -> str:
    return f"Line {line} was read as column names; if it is data, pass --header 0."


def _is_numeric(cells: Sequence[str]) -> bool:
    others = [cell for cell in cells if not is_number(cell)]
    return len(cells) - len(others) >= max(1, sum(map(is_word, others)))


def _is_data(row: Row, numeric: Sequence[int]) -> bool:
    cells = [row[at] for at in numeric if at < len(row)]
    return len(cells) == len(numeric) and any(map(is_number, cells)) and not any(map(is_word, cells))


def _first_row(sample: FirstRows, first_numbers: int) -> int:
    """Return the number of the line on which the data starts, in a table without a header.

    This is `first_numbers`, unless a row of data above it has words such as "error" in place of numbers.
    """
    failed = (line for line, row in sample.rows.items() if line < first_numbers and sample.is_failed_row(row))
    return next(failed, first_numbers)


def _first_numbers(sample: FirstRows) -> int:
    """Return the first line that has numbers, and no words, in the columns of numbers."""
    rows, numeric = sample.rows, sample.numeric
    top = {line: row for line, row in rows.items() if len(row) > max(numeric)}
    data = (line for line, row in top.items() if _is_data(row, numeric))
    # Lines such as "Year,2024" or "2024" look like data, until a line of names turns up below them.
    worded = (line for line in list(top)[:20] if all(is_word(top[line][at]) for at in numeric))
    names = next((line for line in worded if not sample.is_failed_row(top[line])), 0)
    titles = [row for line, row in top.items() if line < names and _is_data(row, numeric)]
    if all(any(map(is_word, row)) for row in titles):
        are_titles = len(titles) <= 2 or names - 1 not in rows
    else:
        are_titles = len(titles) == 1 and (len(numeric) > 1 or bool(YEAR.fullmatch("".join(titles[0]))))
    return next((line for line in data if line > names or not are_titles), min(top))
