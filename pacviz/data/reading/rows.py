"""From lines to rows of cells: which separator the file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from pacviz.data.reading.numbers import is_number, is_word, read_column
from pacviz.errors import InputError

Row = tuple[str, ...]
ONE_COLUMN = "\x01"
_SAMPLE_ROWS = 300


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, Row]]:
    """Each row, with the number of its first line."""
    record: list[str] = []

    def recorded() -> Iterator[str]:
        for line in lines:
            record.append((line.replace("\t", " ").strip() if separator == " " else line.rstrip("\n")) + "\n")
            yield record[-1]

    try:
        for row in csv.reader(recorded(), delimiter=separator, skipinitialspace=True):
            if len(record) > 1:
                # An unclosed quote would swallow the rows below it. A strict reader objects to that.
                next(csv.reader(record, delimiter=separator, skipinitialspace=True, strict=True))
            yield first, tuple(row)
            first += len(record)
            record.clear()
    except csv.Error:
        raise InputError(f"line {first} has a quote that is never closed, or an enormous cell") from None


def first_rows(rows: Iterable[tuple[int, Row]]) -> dict[int, Row]:
    """Enough rows that are not blank to tell the layout; fewer of a wide table."""
    sample, size = {}, 0
    for line, row in rows:
        if text := "".join(row).strip():
            sample[line] = row
            size += len(text)
            if len(sample) == _SAMPLE_ROWS or (len(sample) > 20 and size > 100_000):
                break
    return sample


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest length among the rows that hold a number, or 0."""
    widths = Counter(len(row) for row in rows if any(map(is_number, row)))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def find_separator(lines: Iterable[str], decimal: str | None) -> str:
    sample = [line for (line,) in first_rows(enumerate((line.rstrip("\n"),) for line in lines)).values()]
    present = [each for each in "\t;|, " if each in "".join(sample).replace("\t", "\t ")]
    separator = max((*present, ONE_COLUMN), key=lambda each: _fitness(sample, each))
    whole = [line for line in sample if is_number(line)]
    example = next((line.strip() for line in whole if "," in line), None)
    if separator not in (",", ONE_COLUMN) or example is None:
        return separator

    # A line such as 1,5 is two numbers or one. Only the header or the user can tell.
    first = sample.index(whole[0])
    if 2 * len(whole) <= len(sample) - first or any(re.search(r",.*\d,|\..*,.*\.", line) for line in whole):
        return separator
    above = sample[first - 1] if first else ""
    names = next(csv.reader([above]))
    if len(names) > 1 and ", " not in above:
        return ","
    if decimal == "," or (decimal is None and len(names) == 1):
        return ONE_COLUMN
    if decimal == ".":
        return "," if read_column(whole).votes(",") else separator
    raise InputError(
        f"{example!r} could be one number or two; pass --decimal , for one or --decimal . for two"
    )


def _fitness(sample: Sequence[str], separator: str) -> tuple[bool, bool, bool, bool]:
    """In order of weight: it finds numbers, leaves none stuck to text, gives even rows, and fits a header."""
    rows = [row for line in sample for row in _split_alone(line, separator)]
    width = usual_width(rows)
    if width == 0 or (width == 1 and separator != ONE_COLUMN):
        return False, False, False, False
    data = [index for index, row in enumerate(rows) if len(row) == width and any(map(is_number, row))]
    others = re.escape("\t;|,".replace(separator, ""))
    stuck = re.compile(rf"^[-+\d.,]*\d *[{others}]|[{others}] *[-+\d.,]*\d$|^[-+\d.,]*\d +[-+\d.,]*\d$")
    unsplit = sum(any(stuck.search(cell) and is_word(cell) for cell in rows[index]) for index in data)
    with_digits = sum(bool(re.search(r"\d", "".join(row))) for row in rows[data[0] :])
    header = any(len(row) == width and not any(map(is_number, row)) for row in rows[: data[0]][-1:])
    return True, 2 * unsplit < len(data), len(data) >= 0.7 * with_digits, header


def _split_alone(line: str, separator: str) -> list[Row]:
    """One line by itself, so that a wrong separator cannot make a quote run on."""
    return [row for _, row in split([line[: csv.field_size_limit() - 1]], separator) if "".join(row).strip()]
