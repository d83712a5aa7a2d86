"""Finding the line that names the columns, among titles, lines of units and failed rows.

A *failed row* is a row of data that has words such as "error" where its numbers belong.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from pacviz.data.reading.numbers import is_number, is_word
from pacviz.data.reading.rows import UNIT, Row, count_filled

YEAR = re.compile(r"(19|20)\d\d")
_SPOILT = re.compile(r"\d[.,]\d+$|^#[A-Z/0]+[!?]|^(?i:unknown|missing|tbd)$")
_FAILURE = re.compile(
    r"\W*(err(or)?|fail(ed|ure)?|invalid|time(d )?out|unknown|missing|undefined|nil|tbd)\W*|#[A-Z/0]+[!?]",
    re.IGNORECASE,
)
_APOLOGY = re.compile(r"\b(sorry|cannot|can['’]t|unable to)\b|(error|exception):", re.IGNORECASE)
_RULER = re.compile(r"(?=.*[-=_]{3})[-=:+_| ]+")


@dataclass(frozen=True)
class FirstRows:
    """The first rows of a table, against which a single row is judged."""

    rows: dict[int, Row]  # by line, without the empty ones
    data: list[Row]  # the rows that are surely data
    numeric: list[int]  # the positions of the columns of numbers
    separator: str
    sentences: Collection[int]  # the lines whose separators look like punctuation

    @cached_property
    def usual_row(self) -> Row:
        """The row of data with the median number of filled cells."""
        return sorted(self.data, key=count_filled)[len(self.data) // 2]

    @cached_property
    def cell_counts(self) -> Counter[tuple[int, str]]:
        """The number of times that each text occurs in each column, by (column, text)."""
        return Counter((at, cell.strip()) for row in self.rows.values() for at, cell in enumerate(row))

    def numeric_cells(self, row: Row) -> list[str]:
        """Return the row's filled cells in the columns of numbers."""
        return [row[at].strip() for at in self.numeric if at < len(row) and row[at].strip()]

    def words_recur(self, row: Row) -> bool:
        """Tell whether each word of the row also occurs in the same column of another row."""
        return all(self.cell_counts[at, cell.strip()] > 1 for at, cell in enumerate(row) if is_word(cell))

    def is_value(self, row: Row, at: int) -> bool:
        """Tell whether the row's cell in column `at` also occurs in the same column of another row."""
        copies = self.data.count(row)
        # Files that were joined repeat their header now and then.
        own = copies if len(row) > 1 and 0 < 10 * copies <= len(self.data) else 1
        return self.cell_counts[at, row[at].strip()] > own

    def reports_failure(self, row: Row) -> bool:
        """Tell whether the row reports a failure in place of data.

        It does if a cell has a phrase such as "sorry" or "unable to", or if the only words in the columns of
        numbers are words such as "error".
        """
        words = list(filter(is_word, self.numeric_cells(row)))
        return any(map(_APOLOGY.search, row)) or (bool(words) and all(map(_FAILURE.fullmatch, words)))

    def is_failed_row(self, row: Row) -> bool:
        """Tell whether a row above the first numbers is surely data, and neither a title nor the header."""
        cells = self.numeric_cells(row)
        if len(row) != len(self.usual_row):
            return self.reports_failure(row) and (len(row) == 1 or self.words_recur(row))
        if any(map(_is_fraction, cells)):
            return True
        if self.reports_failure(row):  # One column may well be named "error".
            return len(set(filter(is_word, cells))) < len(cells) or self.words_recur(row)
        if any(is_number(cell) or is_word(cell) or cell == "Na" for cell in cells):  # Na is sodium.
            return False
        # A header leaves an index unnamed, but an index holds no fractions.
        is_measured = any(map(_is_fraction, self.numeric_cells(self.usual_row)))
        return bool(cells) or self.words_recur(row) or (is_measured and count_filled(row[1:]) > 0)

    def is_units(self, row: Row) -> bool:
        """Tell whether the row is a rule such as "-----", or a line of units such as "kg"."""
        if any(map(is_number, row)) or self.reports_failure(row) or not any(map(is_word, row)):
            return False
        words = list(filter(is_word, self.numeric_cells(row)))
        units = list(filter(UNIT.fullmatch, words))
        return bool(_RULER.fullmatch("".join(row))) or 2 * len(units) >= max(1, len(words))


def find_header(sample: FirstRows, first_numbers: int) -> tuple[int, Row | None, int]:
    """Choose the header among the lines above `first_numbers`, which is the first line of numbers.

    Return the header's line number, its column names, and the number of another line that is as likely to be
    the header (0 if there is no such line). If no line could be the header, return (0, None, 0).
    """
    candidates = _candidates(sample, first_numbers)
    first = next((line for line in candidates if line not in sample.sentences), first_numbers)

    def rank(line: int) -> tuple[int, ...]:
        row = tuple(cell.strip() for cell in candidates[line][: len(sample.usual_row)])
        return (
            not sample.reports_failure(row),
            not (sample.is_units(row) and line > first),
            count_filled(row[1:]),
            not any(is_number(cell) or _SPOILT.search(cell) for cell in row),
            len(set(cells := sample.numeric_cells(row))) > 1 or len(cells) < 2,
            not sample.words_recur(row),
            not any(
                at not in sample.numeric and sample.is_value(row, at) for at, cell in enumerate(row) if cell
            ),
        )

    ranks = {line: rank(line) for line in candidates}
    best = max(ranks.values(), default=())
    if not (equals := [line for line in ranks if ranks[line] == best]):
        return 0, None, 0
    # A title often fits one or two columns, or those between spaces. In other tables it is rarer than a
    # failed row, unless it is a sentence or stands apart.
    line = equals[-1]
    if count_filled(sample.usual_row) > 2 and sample.separator != " ":
        line = next((at for at in equals if at not in sample.sentences and at + 1 in sample.rows), line)
    return line, candidates[line], next((other for other in equals if other != line), 0)


def _candidates(sample: FirstRows, first_numbers: int) -> dict[int, Row]:
    """Return {line number: names} for each line above `first_numbers` that could name the columns."""
    data, separator = sample.usual_row, sample.separator
    # Between commas, one cell too many may be a split number instead.
    labelled = is_word(data[0]) or (separator != "," and data[0].isdigit())
    labels = [row[0] for row in sample.data]
    has_row_names = (
        labelled and len(set(labels)) == len(labels) and any(row[-1].strip() for row in sample.data)
    )
    counted = labels == [str(at + 1) for at in range(len(labels))]
    filled = max(at + 1 for at, cell in enumerate(data) if cell.strip())
    candidates = {}
    for line, row in sample.rows.items():
        if line >= first_numbers or any(map(_is_fraction, row)) or sample.is_failed_row(row):
            continue
        if not any(is_word(cell) or cell.strip() == "Na" for cell in row):
            continue  # missing values, which sodium is not
        if has_row_names and len(row) == len(data) - 1 and (any(row[1:]) or (counted and len(row) == 1)):
            candidates[line] = ("", *row)  # R writes no name over its row names
        elif count_filled(data) > 1 and not count_filled(row[1:]):
            continue  # a title, which a spreadsheet pads with separators
        elif len(row) == len(data) or (separator != " " and len(row) >= filled):
            candidates[line] = row
    return candidates


def find_text_header(sample: FirstRows) -> tuple[int, Row | None, bool]:
    """Find the header of a table that has no column of numbers.

    Return the number of the table's first line, the column names on that line (None if it seems to be data),
    and whether the line is surely a header. For example, "sex" above a column that repeats "male" and
    "female" is surely a name, because "sex" never occurs again in that column.
    """
    width, usual = len(sample.usual_row), count_filled(sample.usual_row)
    columns = enumerate(zip(*sample.data, strict=True))
    repeating = [at for at, cells in columns if 4 * len(set(cells)) <= 3 * len(cells)]

    def is_title(line: int, row: Row) -> bool:
        if len(row) < width - 1 or count_filled(row) < max(min(usual, 2), usual - 1):
            return True
        below = next((other for at, other in sample.rows.items() if at > line), ())
        looks_odd = line in sample.sentences or len(row) != width or any(map(is_number, row))
        return looks_odd and not _counts_columns(row) and len(below) == width and is_foreign(below)

    def is_foreign(row: Row) -> bool:
        return any(not sample.is_value(row, at) for at in repeating) and not any(map(is_number, row))

    line = next((line for line, row in sample.rows.items() if not is_title(line, row)), min(sample.rows))
    row = sample.rows[line]
    if len(row) < width:
        return line, ("", *row) if len(row) == width - 1 else None, False  # As R writes it.
    if _counts_columns(row) or is_foreign(row):
        return line, row, True
    return line, row if not repeating and any(map(is_word, row)) else None, False


def is_numbered_header(rows: Sequence[Row], numeric: Sequence[int]) -> bool:
    """Tell whether the first row names the columns by years, by 0, 1, 2 or by evenly rising integers."""
    filled = [at for at in numeric if at < len(rows[0]) and rows[0][at].strip()]
    cells = [rows[0][at].strip() for at in filled]
    if not cells or len(set(cells)) < len(cells) or not all(map(str.isdecimal, cells)):
        return False
    steps = {float(after) - float(before) for before, after in pairwise(cells)}
    if _counts_columns(cells):
        if filled[0] >= 1 and not rows[0][0] and all(row[0] for row in rows[1:]):  # Over an index.
            return True
        alike = r"-?\d" if steps else r"-?\d+"
    elif all(map(YEAR.fullmatch, cells)):
        alike = YEAR.pattern if steps else r"\d{4}"
    elif len(steps) == 1 and min(steps) > 0:
        alike = r"-?\d+"
    else:
        return False
    below = [row[at].strip() for row in rows[1:] for at in filled if at < len(row)]
    return 4 * sum(bool(re.fullmatch(alike, cell)) for cell in below) < len(below)


def _counts_columns(cells: Sequence[str]) -> bool:
    return list(cells) == [str(at) for at in range(len(cells))]


def _is_fraction(cell: str) -> bool:
    """Tell whether the cell holds a number that is more than digits, such as -3, 2.5 or 1e4.

    A column may be named 2024, but is hardly ever named by such a number.
    """
    return is_number(cell) and not cell.strip().isdigit()
