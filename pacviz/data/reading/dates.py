"""Columns of text that hold dates or times."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import WORD
from pacviz.data.signs import TimeOrder
from pacviz.util.arrays import Indices

_YEAR_FIRST = r"\d{4}[-/]\d\d([-/]\d\d)?([ T].*)?"  # Such dates sort as text.
_ANY_DATE = rf"{_YEAR_FIRST}|(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}})([ T].*)?|\d\d?:\d\d(:\d\d.*)?"


def are_dates(words: pa.ChunkedArray | pa.StringArray, pattern: str = _ANY_DATE) -> bool:
    """Judged by the first hundred."""
    return bool(pc.all(pc.match_substring_regex(words[:100], f"^(?:{pattern})$")).as_py())


def time_order(grid: Grid, rows: Indices) -> TimeOrder | None:
    """The order of these rows by the first column that gives most of them a date of their own."""
    for at, name in grid.names.items():
        column = grid.columns[at]
        if 2 * column.counts[WORD] > len(grid.lines) and are_dates(column.words, _YEAR_FIRST):
            dates = column.select(rows).labels()
            if 2 * pc.count_distinct(dates).as_py() > len(rows):
                return TimeOrder(name, np.asarray(pc.sort_indices(dates), np.intp))
    return None
