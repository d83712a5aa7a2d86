"""Converting rows of a grid into the sample that `certify` measures, keeping categories and gaps.

A *flag* is a column of truth values, and a *gap* is a missing value. The *fit rows* are real rows that fix
the columns, the scaling and the domain, and that no bound is computed on. A *grid* is a table's parsed
cells, before any row or column is chosen.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from pacviz.data.options import Preparation
from pacviz.data.points import Field, Kind
from pacviz.data.reading.columns import row_orders
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import WORD
from pacviz.data.reading.tabulate import MarkHint, read_numbers, with_gaps_for_codes
from pacviz.data.reading.text import misread_as
from pacviz.data.signs import RowOrder
from pacviz.data.splits import MIN_ROWS
from pacviz.util.arrays import Floats, Indices
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_MOST_UNKNOWN = 0.9  # With a larger share of unknown categories, a column is spelled or coded another way.
_MOST_RESPELLED = 1000  # How many of a column's distinct labels are checked for another spelling.


@dataclass(frozen=True)
class Rows:
    """The rows of a grid: the positions of the filled rows, and the number of empty rows.

    Empty rows are only counted, since formats differ in where they keep them.
    """

    grid: Grid
    filled: Indices
    empty: int
    notes: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.filled) + self.empty

    @staticmethod
    def real(grid: Grid) -> "Rows":
        """Return the rows of a table of real data.

        Rows with the wrong number of cells are left out, and so are the blank lines and remarks below the
        data.
        """
        filled = np.flatnonzero(grid.is_filled)
        empty = np.concatenate(
            [grid.lines[~grid.is_filled & ~grid.is_data], grid.blank.lines if grid.blank else []]
        )
        within = np.count_nonzero(empty < grid.lines[filled].max(initial=0))
        notes = (dropped.note for dropped in (grid.totals, grid.remarks, grid.uneven) if dropped)
        return Rows(grid, filled, int(within), (*grid.notes, *notes))

    @staticmethod
    def generated(grid: Grid) -> "Rows":
        """Return the rows of a table that a model generated.

        An unreadable row counts as a row of missing values. The model may have failed there, and dropping the
        row would hide the failure.
        """
        _check_blank_lines(grid)
        filled = np.flatnonzero(grid.is_filled)
        trimmed = sum(len(dropped.lines) for dropped in (grid.blank, grid.remarks) if dropped)
        notes = (*grid.notes, *([grid.totals.note] if grid.totals else []))
        return Rows(grid, filled, len(grid.lines) - len(filled) + trimmed, notes)


def _check_blank_lines(grid: Grid) -> None:
    """Refuse a model's file if its blank lines may stand for missing values.

    Some programs write a gap as a blank line when there is one column, or spaces between columns.
    """
    if len(grid.columns) == 1 or grid.separator == " ":
        others = (dropped.lines for dropped in (grid.blank, grid.totals, grid.remarks) if dropped)
        steps = np.diff(lines := np.sort(np.concatenate([grid.lines, *others])))
        uneven = np.flatnonzero(steps > steps.min(initial=len(lines)))
        if len(uneven) > max(2, len(lines) // 100):
            raise InputError(
                f"there are blank lines in {len(uneven):,} places, as at line {lines[uneven[0]] + 1}, and "
                "each may be a row on which the model failed; write NA for such a row, or remove the line"
            )


@dataclass(frozen=True)
class Sample:
    """Some rows of a table, held by column in the file's order, with a random `order` in which to use them.

    A gap is null in a column of text, and NaN in a column of numbers.
    """

    columns: dict[str, Floats | pa.StringArray]
    order: Indices
    count: int  # The number of rows in the source. If memory is short, only a random part is held.
    notes: tuple[str, ...]
    orders: tuple[RowOrder, ...] = ()

    def only(self, places: Indices) -> "Sample":
        """Return a sample of only the rows at these positions."""
        columns = {name: column.take(places) for name, column in self.columns.items()}
        return Sample(columns, np.arange(len(places)), len(places), ())

    def coded(self, fields: Sequence[Field], who: str) -> "Cells":
        """Convert the sample's columns among `fields` to floats, and empty the sample to free its memory.

        Error messages call the rows `who`.
        """
        names = tuple(field.name for field in fields if field.name in self.columns)
        values = np.empty((len(self.order), len(names)), order="F")
        for at, field in enumerate(field for field in fields if field.name in names):
            column = self.columns.pop(field.name)
            values[:, at] = _places(column, field, who) if field.kind == "category" else column
        self.columns.clear()
        return Cells(names, values, self.order, self.count, self.notes, self.orders)


@dataclass(frozen=True)
class Previews:
    """Some of a sample's rows as a report shows them: small pictures, or the cells of a table."""

    places: Indices
    shown: NDArray[Any]


@dataclass(frozen=True)
class Cells:
    """A sample with every cell as a float: a number, 0 or 1, a category's position, or NaN for a gap.

    Pixels and features also have a `sketch` of the rows that they came from, and `previews` of those rows.
    """

    names: tuple[str, ...]
    values: Floats
    order: Indices
    count: int
    notes: tuple[str, ...]
    orders: tuple[RowOrder, ...] = ()
    sketch: "Cells | None" = None
    previews: Previews | None = None

    @staticmethod
    def joined(batches: Sequence["Cells"], order: Indices) -> "Cells":
        """Join batches of one size and with the same columns, to be used in this order.

        If only some batches have previews, those must come first.
        """
        first, values = batches[0], np.concatenate([batch.values for batch in batches])
        joined = Cells(first.names, values, order, len(values), batches[-1].notes)
        if not (previews := [batch.previews for batch in batches if batch.previews]):
            return joined
        places = np.concatenate([each.places + at * first.count for at, each in enumerate(previews)])
        shown = Previews(places, np.concatenate([each.shown for each in previews]))
        return replace(joined, sketch=Cells.joined([each.to_test for each in batches], order), previews=shown)

    @property
    def to_test(self) -> "Cells":
        """The cells on which the tests for copies and dependence run."""
        return self.sketch or self

    @cached_property
    def by_name(self) -> dict[str, Floats]:
        return dict(zip(self.names, self.values.T, strict=True))

    def keeping(self, names: Sequence[str]) -> "Cells":
        """Return the cells of only the named columns."""
        if (names := tuple(names)) == self.names:
            return self
        places = {name: at for at, name in enumerate(self.names)}
        return replace(self, names=names, values=self.values[:, [places[name] for name in names]])


def numbers_of(cells: Cells, fields: Sequence[Field]) -> dict[str, Floats]:
    """Return {name: values} for the columns of numbers."""
    return {field.name: cells.by_name[field.name] for field in fields if field.kind == "number"}


def take_sample(
    rows: Rows,
    wanted: Mapping[str, tuple[int, Kind]],
    order: Indices,
    options: Preparation,
    hints: Mapping[str, MarkHint] | None = None,
) -> Sample:
    """Read the rows at the positions in `order`.

    `wanted` maps each column's name to its position in the grid and its kind.
    """
    grid, places = rows.grid, np.sort(order)
    taken = rows.filled[places[places < len(rows.filled)]]
    empty, notes = len(places) - len(taken), list(rows.notes)
    columns: dict[str, Floats | pa.StringArray] = {}
    for name, (at, kind) in wanted.items():
        column = grid.columns[at]
        if kind == "category":
            labels = _without_codes(column.select(taken).labels(options.decimal), name, options.missing)
            columns[name] = pa.concat_arrays([labels, pa.nulls(empty, labels.type)])
            continue
        numbers, column_notes = read_numbers(grid, at, options.decimal, (hints or {}).get(name))
        if kind == "flag" and column.counts[WORD]:
            numbers = np.select([column.says("true|yes"), column.says("false|no")], [1, 0], numbers)
        if np.count_nonzero(np.isnan(numbers) & (column.kinds == WORD)) > len(rows) / 2:
            words = quoted(dict.fromkeys(column.words[:100].to_pylist()), 3)
            wanted_kind = "numbers" if kind == "number" else "True and False, or Yes and No"
            raise InputError(f"column {name!r} mostly holds text ({words}), where {wanted_kind} are expected")
        numbers = with_gaps_for_codes(numbers, name, options.missing, grid.lines)
        columns[name] = np.concatenate([numbers[taken], np.full(empty, np.nan)])
        notes += column_notes
    orders = row_orders(grid, taken)
    return Sample(columns, np.searchsorted(places, order), len(rows), tuple(dict.fromkeys(notes)), orders)


def _places(labels: pa.StringArray, field: Field, who: str) -> Floats:
    """Return each label's position among the field's values, with NaN for a gap.

    An unknown label gets the position after the last value. A label in another letter case, or in a wrongly
    guessed encoding, counts as the value that it stands for.
    """
    places, other = {value: float(at) for at, value in enumerate(field.values)}, len(field.values)
    any_case = {value.casefold(): value for value in field.values}
    for label in pc.unique(labels.drop_null())[:_MOST_RESPELLED].to_pylist():
        if label not in places and (
            twin := any_case.get(label.casefold()) or misread_as(label, field.values)
        ):
            places[label] = places[twin]
    found = np.asarray(pc.index_in(labels, pa.array(list(places), pa.string())).fill_null(len(places)))
    cells = np.where(pc.is_null(labels), np.nan, np.array([*places.values(), other])[found])
    if len(labels) >= MIN_ROWS and np.mean(is_other := cells == other) > _MOST_UNKNOWN:
        theirs = quoted(pc.unique(labels.filter(is_other))[:4].to_pylist(), 3)
        raise InputError(
            f"{who} mostly have {theirs} in column {field.name!r}, where the real rows have "
            f"{quoted(field.values, 3)}. Spell them alike, or leave the column out with --exclude."
        )
    return cells


def declared_labels(name: str, missing: Sequence[str] | None) -> list[str]:
    """Return the texts that `--missing` declares to be gaps in the column `name`."""
    declared = (code.rpartition("=") for code in missing or ())
    return [text.strip() for where, _, text in declared if where.strip() in ("", name)]


def _without_codes(labels: pa.StringArray, name: str, missing: Sequence[str] | None) -> pa.StringArray:
    """Replace the labels that `--missing` declares by null."""
    codes = declared_labels(name, missing)
    return pc.if_else(pc.is_in(labels, pa.array(codes, pa.string())), None, labels) if codes else labels
