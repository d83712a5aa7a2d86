"""Recognising columns that are not measurements, such as row numbers, identifiers and dates.

A run skips such columns unless the user asks for them. Only the fit rows decide which, since a guarantee
allows no choice that depends on the certificate rows. The rows are also sorted by their dates and
identifiers, so that other checks can test whether neighbouring rows depend on each other.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

import re
from itertools import takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pacviz.data.codes import is_declared
from pacviz.data.options import Preparation
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import WORD, Column
from pacviz.data.signs import RowOrder
from pacviz.data.splits import MIN_ROWS, is_constant, split_places
from pacviz.util.arrays import Floats, Indices

_INDEX_NAME = re.compile(r"#|index|idx|row(names)?|no\.?|nr\.?", re.IGNORECASE)
_LEVEL_NAME = re.compile(r"\s*(Unnamed: \d+|level_\d+)?\s*")
ID_NAME = re.compile(r"(?i:(.*[ _.-]|row)?id)|.*[a-z]I[Dd]")
DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|datetime|fecha|timestamp|^day$)(?![a-z]))|[a-z]Date\b")
# A spreadsheet's days, YYYYMMDD, and Unix seconds and milliseconds.
_DATE_RANGES = ((10_000, 70_000), (19_000_101, 21_001_231), (1e8, 4e9), (1e11, 4e12))
_YEAR_FIRST = r"\d{4}[-/]\d\d([-/]\d\d)?([ T].*)?"  # Such dates sort as text.
_ANY_DATE = rf"{_YEAR_FIRST}|(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}})([ T].*)?|\d\d?:\d\d(:\d\d.*)?"
_MOST_ORDERS = 3
_LEAST_VALUES = 20  # A column with fewer distinct values is a category, and gives no order.


def skipped_columns(grid: Grid, options: Preparation) -> dict[int, str]:
    """Return {position: reason} for each column that a run leaves out by default."""
    data = np.flatnonzero(grid.is_data)
    places = np.sort(split_places(len(data))[0]) if len(data) >= MIN_ROWS else np.arange(len(data))
    rows, counts, labels = data[places], {}, {}
    for at, name in grid.names.items():
        column = grid.columns[at].select(rows if grid.columns[at].numbers else rows[:0])
        numbers = rough_numbers(column, name, options)
        if (count := (has_number := ~np.isnan(numbers)).sum()) >= max(1, column.counts[WORD]):
            counts[at] = count
            labels[at] = why_no_measurement(grid, at, numbers := numbers[has_number], places[has_number])
            if not labels[at] and len(data) >= MIN_ROWS and is_constant(numbers):
                labels[at] = "it is constant in the fit rows"
    fullest = max(counts.values(), default=0)
    numeric = [at for at, count in counts.items() if 2 * count >= fullest]
    skipped = {at: _why_not_numeric(grid.columns[at]) for at in grid.names if at not in numeric}
    reasons = {at: why for at in numeric if (why := labels[at])}
    return skipped if len(reasons) == len(numeric) else skipped | reasons


def rough_numbers(column: Column, name: str, options: Preparation) -> Floats:
    """Read a column's numbers roughly, before its decimal mark is known.

    Declared missing-value codes become NaN.
    """
    numbers = np.fmax(column.read("."), column.read(","))  # 1,000 counts as a thousand.
    return np.where(is_declared(numbers, name, options.missing), np.nan, numbers)


def _why_not_numeric(column: Column) -> str:
    if column.truths is not None:
        return "it holds truth values, which count as 0 and 1 if --columns names it"
    if column.numbers == len(column.kinds):
        return "most of its cells are declared missing"
    return f"only {column.numbers:,} of its cells hold a number" if column.numbers else "it holds no numbers"


def why_no_measurement(grid: Grid, at: int, numbers: Floats, places: Indices) -> str | None:
    """Return the reason why a column's numbers only label the rows, or None if they are measurements.

    `places` are the positions, from 0, of the rows that hold the numbers.
    """
    if at in grid.index:
        return "it is the DataFrame's index"
    name, low, high = grid.names[at], numbers.min(), numbers.max()
    is_whole = bool(np.isfinite([low, high]).all() and (numbers == np.rint(numbers)).all())
    if _is_index(grid, at, numbers, places, is_whole):
        return "it numbers the rows"
    if is_whole and ID_NAME.fullmatch(name):
        return "it holds identifiers"
    in_range = any(start <= low and high <= end for start, end in _DATE_RANGES)
    return "it holds dates" if in_range and DATE_NAME.search(name) else None


def _is_index(grid: Grid, at: int, numbers: Floats, places: Indices, is_whole: bool) -> bool:
    """Tell whether a column is a pandas index, holds distinct integers under a name like "id", or comes first
    and counts the rows.
    """
    counts_rows = is_whole and np.ptp(numbers - places) == 0 and numbers[0] - places[0] in (0, 1)
    if grid.header is None:
        return bool(counts_rows and at == min(grid.names) and grid.is_data.sum() > 3)
    header, name = grid.header, grid.header[at].strip()
    levels = list(takewhile(lambda each: _LEVEL_NAME.fullmatch(header[each]), grid.names))
    if re.fullmatch(r"__index_level_\d+__", name) or (at in levels and (levels[1:] or is_whole)):
        return True  # Joined frames repeat their index.
    if _INDEX_NAME.fullmatch(name) or ID_NAME.fullmatch(name) or name.startswith("Unnamed: "):
        return is_whole and len(np.unique(numbers)) == len(numbers)
    return bool(counts_rows and at == min(grid.names) and grid.is_data.sum() > 9)


def are_dates(words: pa.ChunkedArray | pa.StringArray, pattern: str = _ANY_DATE) -> bool:
    """Tell whether the first hundred words are all dates or times."""
    return bool(pc.all(pc.match_substring_regex(words[:100], f"^(?:{pattern})$")).as_py())


def row_orders(grid: Grid, rows: Indices) -> tuple[RowOrder, ...]:
    """Sort `rows` by each column of dates or of repeated identifiers, and return the resulting orders.

    Only the first few such columns are used. A shuffled time series shows its dependence in these orders.
    """
    orders = []
    for at, name in grid.names.items():
        column = grid.columns[at]
        is_text = 2 * column.counts[WORD] > len(grid.lines)
        is_date = are_dates(column.words, _YEAR_FIRST) if is_text else bool(DATE_NAME.search(name))
        if not (is_date or ID_NAME.fullmatch(name)):
            continue
        keys = column.select(rows).labels() if is_text else pa.array(column.read()[rows], from_pandas=True)
        count = pc.count_distinct(keys).as_py()
        if count >= _LEAST_VALUES and (is_date or 2 * count <= len(rows)):
            orders.append(RowOrder(name, np.asarray(pc.sort_indices(keys), np.intp)))
        if len(orders) == _MOST_ORDERS:
            break
    return tuple(orders)
