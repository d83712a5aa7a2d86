"""The orders that a table's dates and identifiers give its rows. Dependence may show in them alone."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pacviz.data.reading.columns import DATE_NAME, ID_NAME
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import WORD
from pacviz.data.signs import RowOrder
from pacviz.util.arrays import Indices

_YEAR_FIRST = r"\d{4}[-/]\d\d([-/]\d\d)?([ T].*)?"  # Such dates sort as text.
_ANY_DATE = rf"{_YEAR_FIRST}|(\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}})([ T].*)?|\d\d?:\d\d(:\d\d.*)?"
_MOST_ORDERS = 3
_LEAST_VALUES = 20  # Fewer are a few large groups, as a category makes them.


def are_dates(words: pa.ChunkedArray | pa.StringArray, pattern: str = _ANY_DATE) -> bool:
    """Whether the first hundred words are all dates or times."""
    return bool(pc.all(pc.match_substring_regex(words[:100], f"^(?:{pattern})$")).as_py())


def row_orders(grid: Grid, rows: Indices) -> tuple[RowOrder, ...]:
    """Sort these rows by each of the first few columns that hold dates, or identifiers that recur."""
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
