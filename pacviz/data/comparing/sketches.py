"""The few numbers that stand for each picture, or each row with features, in the tests for copies.

A table's *sketch* follows the rules by which a table is measured, so that a new identifier or date hides no
copy. Many values are mixed into a few weighted sums.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Rows
from pacviz.data.comparing.fields import outline_of, why_no_category
from pacviz.data.options import Preparation
from pacviz.data.reading import open_rows
from pacviz.data.reading.columns import ID_NAME, are_dates, row_orders
from pacviz.data.reading.source import errors_about
from pacviz.data.signs import RowOrder
from pacviz.util.arrays import Floats, Indices, Stream, random_stream

Raw = pd.DataFrame | NDArray[Any]
Role = Literal["number", "category", "free text", "label"]  # A label is an identifier or a date.
_SUMS, _MOST_UNMIXED = 16, 64


@dataclass(frozen=True)
class Sketcher:
    """The role of each column of the real rows, and the rows' orders by their dates or identifiers."""

    names: tuple[str, ...]
    roles: tuple[Role, ...]
    orders: tuple[RowOrder, ...] = ()

    @staticmethod
    def of_real(real: Raw) -> "Sketcher":
        """Judge the columns on a quarter of the real rows, as for a table that is measured."""
        first = as_frame(real[:1])
        if _are_numbers(real) and first.shape[1] > _MOST_UNMIXED:
            number: Role = "number"
            return Sketcher(tuple(first.columns), (number,) * first.shape[1])
        frame = as_frame(real)
        with errors_about(samples.REAL):
            grid = open_rows(real if _are_numbers(real) and real.ndim < 3 else frame, samples.REAL).grid(
                Preparation(), has_subtotals=False
            )
            rows = Rows.real(grid)
            places = np.sort(samples.random_order(len(rows), Stream.DATA)[: samples.set_aside(len(rows))])
            labels = outline_of(rows, places, Preparation(), ()).unmeasured
        names = tuple(grid.names.get(at, f"column {at + 1}") for at in range(frame.shape[1]))

        def role(at: int) -> Role:
            if names[at] in labels:
                return "label"
            if _holds_numbers(frame.iloc[:, at].infer_objects()):
                return "number"
            words = (
                grid.columns[at].select(rows.filled[places[places < len(rows.filled)]]).labels().drop_null()
            )
            if not (len(words) and why_no_category(words)):
                return "category"
            return "label" if are_dates(words) or ID_NAME.fullmatch(names[at]) else "free text"

        orders = row_orders(grid, rows.filled)
        return Sketcher(
            names,
            tuple(map(role, range(len(names)))),
            tuple(RowOrder(each.column, grid.lines[rows.filled[each.rows]] - 1) for each in orders),
        )

    def named(self, *roles: Role) -> tuple[str, ...]:
        """Return the names of the columns that have any of these roles."""
        return tuple(self.names[at] for at in self._places(*roles))

    def numbers(self, batch: Raw) -> Floats:
        """Return the columns of numbers, with NaN for whatever is no finite number."""
        places = self._places("number")
        if _are_numbers(batch):
            values = np.asarray(batch).reshape(len(batch), -1)[:, places].astype(np.float64)
        else:
            frame, values = as_frame(batch), np.empty((len(batch), len(places)))
            for column, at in zip(values.T, places, strict=True):
                cells = pd.to_numeric(frame.iloc[:, at], errors="coerce")
                column[:] = cells.to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(values), values, np.nan)

    def sketch(self, batch: Raw) -> dict[str, Floats]:
        """Return numbers as they are and a hash of each text. Labels count only if there is nothing else."""
        numbers = self.numbers(batch)
        if numbers.shape[1] > _MOST_UNMIXED:
            columns = mixed(np.nan_to_num(numbers), "values")
        else:
            columns = dict(zip(self.named("number"), numbers.T, strict=True))
        if texts := self._places("category", "free text") or ([] if columns else self._places("label")):
            frame = as_frame(batch)
            columns |= {self.names[at]: _hashed(frame.iloc[:, at]) for at in texts}
        return columns

    def _places(self, *roles: Role) -> list[int]:
        return [at for at, role in enumerate(self.roles) if role in roles]


def orders_within(orders: Sequence[RowOrder], places: Indices) -> tuple[RowOrder, ...]:
    """Return the orders of only the rows at `places`, which must be rising."""
    return tuple(
        RowOrder(each.column, np.searchsorted(places, each.rows[np.isin(each.rows, places)]))
        for each in orders
    )


def as_frame(batch: Raw) -> pd.DataFrame:
    """Return rows as a table, with a column for each value of an array's row."""
    if isinstance(batch, pd.DataFrame):
        return batch
    rows = batch.reshape(len(batch), math.prod(batch.shape[1:]))
    return pd.DataFrame(rows, columns=[f"x{at + 1}" for at in range(rows.shape[1])]).infer_objects()


def mixed(values: NDArray[Any], noun: str) -> dict[str, Floats]:
    """Return a few weighted sums of each row's values, by their names. The weights are whole numbers."""
    sums = values.astype(np.float64) @ _weights(values.shape[1])
    return {f"weighted sum {at + 1} of the {noun}": column for at, column in enumerate(sums.T)}


def _are_numbers(rows: Raw) -> bool:
    return isinstance(rows, np.ndarray) and rows.dtype.kind in "buif"


def _holds_numbers(cells: "pd.Series[Any]") -> bool:
    return pd.api.types.is_any_real_numeric_dtype(cells) or pd.api.types.is_bool_dtype(cells)


def _hashed(cells: "pd.Series[Any]") -> Floats:
    hashes = pd.util.hash_array(np.array([str(cell) for cell in cells], object))
    return np.where(cells.isna(), np.nan, hashes % 2**24)  # Single precision holds such a number exactly.


@cache
def _weights(count: int) -> Floats:
    return random_stream(0, Stream.DATA).choice([-3.0, -2, -1, 1, 2, 3], (count, _SUMS))
