"""Splitting lines into rows of cells, and finding which separator a file uses."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise

from pacviz.data.reading.numbers import COMMA, is_number, is_word, read_column
from pacviz.util.errors import InputError

Row = tuple[str, ...]
ONE_COLUMN = "\x01"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " ", "none": ONE_COLUMN}
UNIT = re.compile(
    r"\s*([(\[].+[)\]]|[-=:]+|%|[$€£¥]|EUR|USD|GBP|°[CF]?|deg(rees| ?[CF])?|[kmcµμun]?[gms][²³23]?|[mµμd][lL]"
    r"|lbs?|oz|ft|in|sec|min|hrs?|yrs|years|days|[kM]?(Hz|Pa)|[kM][WJ]|hPa|mbar|mmHg|bpm|ppm|psi|rpm|mph"
    r"|m?mol|kcal|kWh|mV|mA|dB|[kmµμun]?(g|m|mol)/\w+)?\s*"
)
_SAMPLE_ROWS = 300
_MOST_COPIES = 20
_MOST_LINES_SEARCHED = 10_000


def split(lines: Iterable[str], separator: str, first: int = 1) -> Iterator[tuple[int, Row]]:
    """Split lines into rows, and yield each row with the number of its first line."""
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
    """Return {line number: row} for enough of the first filled rows to show the layout.

    Only a few copies of a row without digits are kept, so that many rows of "error" do not hide the data
    below them.
    """
    sample, size, copies = {}, 0, Counter[Row]()
    for line, row in rows:
        if not (text := "".join(row).strip()):
            continue
        size += len(text)
        if line < _MOST_LINES_SEARCHED and not re.search(r"\d", text):
            copies[row] += 1
        if copies[row] <= _MOST_COPIES or line >= _MOST_LINES_SEARCHED:
            sample[line] = row
        if len(sample) == _SAMPLE_ROWS or (len(sample) > 20 and size > 100_000):
            break
    return sample


def count_filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def commonest_width(widths: Iterable[int]) -> tuple[int, int]:
    """Return the commonest width, the largest in a tie, and the number of times that it occurs."""
    return max(Counter(widths).items(), key=lambda each: each[::-1], default=(0, 0))


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest length among the rows that hold a number, or 0 if no row holds one."""
    return commonest_width(len(row) for row in rows if any(map(is_number, row)))[0]


def find_sentences(lines: Iterable[str], separator: str) -> set[int]:
    """Return the line numbers of the lines near the top that look like prose, such as "Sales, by region".

    Such a line has a space after each separator. If half or more of the lines with separators look like that,
    the spaces are just the file's style, and the result is empty.
    """
    parted = {at: line for at, line in enumerate(islice(lines, _SAMPLE_ROWS), 1) if separator in line}
    spaced = {at for at, line in parted.items() if line.count(separator + " ") == line.count(separator)}
    return spaced if 2 * len(spaced) < len(parted) else set()


def find_separator(lines: Iterable[str], decimal: str | None, comment: str) -> tuple[str, tuple[str, ...]]:
    """Return a file's separator, and a note if another separator fits too.

    `comment` is the comment above the data, which may name the columns.
    """
    by_line = first_rows(enumerate(((line.rstrip("\n"),) for line in lines), 1))
    line_numbers, sample = list(by_line), [line for (line,) in by_line.values()]
    present = [each for each in "\t;|, " if each in "".join(sample).replace("\t", "\t ")]
    fitness = {each: _fitness(sample, each) for each in (*present, ONE_COLUMN)}
    separator = max(fitness, key=fitness.__getitem__)
    if between_texts := _text_separator(sample, present, separator if any(fitness[separator]) else None):
        is_doubtful = between_texts == " " and any(map(is_word, sample[-1].split())) and '"' not in sample[-1]
        return between_texts, _doubt(line_numbers[-1], "space", True) if is_doubtful else ()
    if separator not in (",", " ", ONE_COLUMN):
        return separator, ()
    if sample[:1] == [",0"]:  # A series from pandas.
        return ",", ()
    if separator == ONE_COLUMN and all(
        re.match(r'"\d+" +\S', line) for line in sample[-2:]
    ):  # A series from R.
        return " ", ()

    # A line such as 1,5 or 65 101 is two numbers or one. Only the header or the user can tell.
    places = [at for at, line in enumerate(sample) if is_number(line)]
    first = next((at for at, after in pairwise(places) if after == at + 1), min(places, default=0))
    whole = [sample[at].strip() for at in places]

    def doubt(example: str, name: str, was_split: bool) -> tuple[str]:
        return _doubt(line_numbers[places[whole.index(example)]], name, was_split)

    if 2 * len(whole) <= len(sample) - first:
        return separator, ()
    if 2 * len(spaced := [line for line in whole if " " in line]) > len(whole):
        # Those who group thousands with spaces seldom write a decimal point.
        two = separator == " " or (len(spaced) == len(whole) and "." in spaced[0])
        return " " if two else ONE_COLUMN, doubt(spaced[0], "space", two)
    example = next((line for line in whole if "," in line), None)
    if separator == " " or example is None or any(re.search(r",.*\d,|\..*,.*\.", line) for line in whole):
        return separator, ()
    above = next(filter(_has_names, sample[:first][::-1]), comment if "," in comment else "")
    names = next(csv.reader([above]))
    if len(names) > 1 and ", " not in above:
        return ",", ()
    if decimal == ",":
        return ONE_COLUMN, ()
    if decimal == "." and read_column(whole).counts[COMMA]:
        return ",", ()
    if not names and decimal is None:
        one = "--separator none" if "." in example else "--decimal ,"
        raise InputError(
            f"{example!r} could be one number or two; pass {one} for one, or pass --separator comma for two"
        )
    # "mass, kg" is one name, and "age, score" is two.
    two = len(names) > 1 and not UNIT.fullmatch(names[-1]) if names else separator == ","
    fits = two or all("," in sample[at] for at in places if at >= first)
    return "," if two else ONE_COLUMN, doubt(example, "comma", two) if fits else ()


def _has_names(line: str) -> bool:
    return any(is_word(cell) and cell.strip("-=_*~ ") for cell in line.split(","))


def _doubt(line: int, separator: str, was_split: bool) -> tuple[str]:
    if was_split:
        return (f"Line {line} was read as separate cells; if it is one, pass --separator none.",)
    return (f"Line {line} was read as one number; if it is several, pass --separator {separator}.",)


def _text_separator(sample: Sequence[str], present: Sequence[str], rival: str | None) -> str | None:
    """Return the separator if the lines are a table of text, and None otherwise.

    `present` lists the separators that occur in the lines. `rival` is another candidate, which splits off
    some numbers, as a space does in "Room 12". A separator must fit the lines better than `rival`.
    """

    def even_lines(separator: str) -> int:
        """Count the lines that the separator splits into the commonest number of cells, at least two."""
        width, count = commonest_width(len(row) for line in sample for row in _split_alone(line, separator))
        return count if width > 1 else 0

    if rival is None:
        needed = 0.0
    elif rival == ONE_COLUMN:
        needed = 2 * sum(map(is_number, sample))
    else:
        needed = even_lines(rival) * (1 if rival == " " else 2)
    counts = {each: even_lines(each) for each in present if each not in (" ", rival) and needed < len(sample)}
    best = max(counts, key=counts.__getitem__, default=None)
    if best and counts[best] > max(needed, len(sample) / 2):
        rows = [row for line in sample for row in _split_alone(line, best)]
        if 2 * sum(any(map(is_number, row)) for row in rows) < counts[best]:
            return best
    if rival:
        return None
    return " " if " " in present and even_lines(" ") == len(sample) else ONE_COLUMN


def _fitness(sample: Sequence[str], separator: str) -> tuple[bool, bool, bool, bool]:
    """Score how well a separator splits the lines, by four tests with the most important first.

    A good separator finds numbers, leaves no number stuck to text, gives rows of equal length, and fits a
    header.
    """
    rows = [row for line in sample for row in _split_alone(line, separator) if any(map(str.strip, row))]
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
    """Split one line by itself, so that a wrong separator cannot make a quote run into the next line."""
    return [row for _, row in split([line[: csv.field_size_limit() - 1]], separator)]
