"""Turning a grid into a table of finite numbers: choosing its columns, its decimal mark and its rows.

A *grid* is a table's parsed cells, before any row or column is chosen.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from pacviz.data.codes import is_declared, is_numeric_code
from pacviz.data.options import Preparation
from pacviz.data.reading.columns import row_orders, skipped_columns
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import ANY, DOUBTFUL, DOUBTFUL_POINT, SURE, WORD, Column
from pacviz.data.table import Dropped, Table
from pacviz.util.arrays import Floats, Indices, Mask
from pacviz.util.errors import InputError

_GUESSED_POINT = (
    "Numbers with a point and three more digits were read as decimals; if the point marks thousands, "
    "pass --decimal , instead."
)


@dataclass(frozen=True)
class MarkHint:
    """A column's decimal mark and typical size in the real data.

    They help to read the same column in a model's file, where a cell such as 1.234 could mean 1234.
    """

    mark: str  # The decimal mark of the real file.
    size: float  # The mean size of the real numbers.


def tabulate(grid: Grid, options: Preparation) -> Table:
    """Return the complete rows of the columns that the user chose, by default all measurements."""
    skipped = {} if options.columns else skipped_columns(grid, options)
    excluded = grid.find_all(options.exclude or (), "--exclude")
    wanted = grid.find_all(options.columns or (), "--columns") or [
        at for at in grid.names if at not in skipped
    ]
    if not (chosen := [at for at in wanted if at not in excluded]):
        raise InputError("--exclude leaves no column" if wanted else "no column holds numbers")
    notes = [*grid.notes, *(dropped.note for dropped in (grid.totals, grid.remarks) if dropped)]
    notes += [
        f"Left out column {grid.names[at]!r}: {why}."
        for at, why in sorted(skipped.items())
        if at not in excluded
    ]
    rows = TableBuilder(tuple(grid.names[at] for at in chosen), grid.lines, options.missing, grid.uneven)
    for at in chosen:
        if not (column := grid.columns[at]).numbers and column.truths is None:
            raise InputError(f"column {grid.names[at]!r} holds no numbers; choose other columns")
        numbers, column_notes = read_numbers(grid, at, options.decimal)
        rows.add(numbers, column.kinds < WORD)
        notes += column_notes
    table = rows.table(list(dict.fromkeys(notes)), grid.is_data)
    kept = np.flatnonzero(grid.is_data)
    return replace(table, orders=row_orders(grid, kept if table.kept is None else kept[table.kept]))


def read_numbers(
    grid: Grid, at: int, mark: str | None, hint: MarkHint | None = None
) -> tuple[Floats, list[str]]:
    """Return a column's numbers, and notes on how they were read.

    Truth values become 0 and 1, and any other cell becomes NaN.
    """
    column, name = grid.columns[at], grid.names.get(at)
    if (truths := column.truths) is not None:
        return truths, []
    if len(column.symbols) > 1 and column.numbers:
        raise InputError(
            f"column {name!r} mixes the units {' and '.join(sorted(column.symbols))}; convert it to one unit"
        )
    notes = [f"Left out the {symbol} signs in column {name!r}." for symbol in column.symbols]
    if mark := mark or _decimal_mark(grid, column) or (_hinted_mark(grid, column, hint) if hint else None):
        return column.read(mark), notes
    if _point_is_likely(grid, column):
        return column.read("."), [*notes, _GUESSED_POINT]
    row = int((column.kinds >= DOUBTFUL_POINT).argmax())
    raise InputError(
        f"{column.text(row)!r} on line {grid.lines[row]} could have decimals or thousands, since its "
        "point or comma can be read either way; give the decimal mark with --decimal . or --decimal ,"
    )


def _decimal_mark(grid: Grid, column: Column) -> str | None:
    """Return the decimal mark that the column shows, or else the whole file, or None if neither shows it."""
    if not (written := _doubtful_marks(column)):
        return max(SURE, key=lambda mark: column.counts[SURE[mark]])
    votes = _votes(grid, column)
    for mark, other in (".,", ",."):
        # One mistyped cell must not scale a column by a thousand.
        needed = 1 if written == {mark} else max(2, sum(column.counts[DOUBTFUL_POINT:]) // 10)
        if votes[mark] >= needed and votes[mark] > 10 * votes[other]:
            return mark
    return "." if grid.separator == "," and _point_is_likely(grid, column) else None


def _hinted_mark(grid: Grid, column: Column, hint: MarkHint) -> str:
    """Choose the decimal mark for a column whose cells, such as 1.234, can be read in two ways.

    The mark of the real data, `hint.mark`, is the default. If the real data has a comma but this file
    suggests a point, choose the reading whose numbers are nearer in size to the real ones.
    """
    if hint.mark == "." or not _point_is_likely(grid, column):
        return hint.mark
    return "," if 30 * np.nanmean(abs(column.read("."))) < hint.size else "."


def _point_is_likely(grid: Grid, column: Column) -> bool:
    """Tell whether the point in cells such as 1.234 is probably a decimal mark.

    The point may instead mark thousands if the column also has whole numbers such as 987, or if the file's
    separator is a semicolon, as is usual where decimals are written with a comma.
    """
    beside_whole = grid.separator != "," and column.counts[ANY]
    against = _votes(grid, column)[","] or beside_whole or grid.separator == ";"
    return _doubtful_marks(column) == {"."} and not against


def _doubtful_marks(column: Column) -> set[str]:
    return {mark for mark, kind in DOUBTFUL.items() if column.counts[kind]}


def _votes(grid: Grid, column: Column) -> dict[str, int]:
    """Return {decimal mark: the number of cells that can be read only with that mark}.

    For example, 2.5 counts for the point, and 1.234 for neither mark. If no cell of this column counts, the
    cells of all numeric columns are counted.
    """
    votes = {mark: column.counts[kind] for mark, kind in SURE.items()}
    if any(votes.values()):
        return votes
    return {mark: sum(c.counts[kind] for c in grid.columns if c.is_numeric) for mark, kind in SURE.items()}


def with_gaps_for_codes(numbers: Floats, name: str, missing: Sequence[str] | None, lines: Indices) -> Floats:
    """Replace the codes of `--missing` in a column by NaN, and refuse any infinity that remains."""
    if (is_code := is_declared(numbers, name, missing)).any():
        numbers = np.where(is_code, np.nan, numbers)
    if (is_infinite := np.isinf(numbers)).any():
        line = lines[is_infinite.argmax()]
        raise InputError(
            f"column {name!r} is infinite on line {line}; pass --missing inf to read that as a missing value"
        )
    return numbers


class TableBuilder:
    """A table that is filled one column at a time, and that records why each incomplete row is dropped.

    The `uneven` rows, which have the wrong number of cells, are dropped from the start.
    """

    def __init__(
        self, names: tuple[str, ...], lines: Indices, missing: Sequence[str] | None, uneven: Dropped | None
    ) -> None:
        self._names, self._lines, self._missing = names, lines, missing or ()
        self._values, self._filled = np.empty((len(lines), len(names))), 0
        self._is_even = ~np.isin(lines, uneven.lines if uneven else [])
        self._complete, self._dropped = self._is_even.copy(), [uneven] if uneven else []
        self._unmatched_codes = list(filter(is_numeric_code, self._missing))

    def add(self, numbers: Floats, is_empty: Mask) -> None:
        """Add the next column. A cell that is NaN but not marked in `is_empty` held a word."""
        name = self._names[self._filled]
        self._unmatched_codes = [
            code for code in self._unmatched_codes if not is_declared(numbers, name, [code]).any()
        ]
        is_empty = is_empty | ~np.isnan(numbers)  # A code that becomes a gap was no word.
        numbers = with_gaps_for_codes(numbers, name, self._missing, self._lines)
        self._values[:, self._filled] = numbers
        self._filled += 1
        lost = np.flatnonzero(self._complete & np.isnan(numbers))
        self._complete[lost], is_gap = False, is_empty[lost]
        if len(gaps := lost[is_gap]):
            self._dropped.append(Dropped(self._lines[gaps], f"no value for {name!r}"))
        if len(words := lost[~is_gap]):
            # Notes are stored and shared, so they never quote a cell.
            self._dropped.append(Dropped(self._lines[words], f"{name!r} is not a number"))

    def table(self, notes: Sequence[str], is_data: Mask) -> Table:
        """Return the table of the complete rows.

        Only the rows marked in `is_data` have a place in the splits.
        """
        # A code may match nothing because -9,99 was meant as one number, and was split in two.
        notes = (
            *notes,
            *(f"No cell matches the missing-value code {code!r}." for code in self._unmatched_codes),
        )
        notes += tuple(each.note for each in self._dropped)
        if not (complete := self._complete & is_data).any():
            remedy = "check --columns and --decimal"
            raise InputError(f"no row has a number in every column; {remedy}. {' '.join(notes[-1:])}")
        return Table(
            self._names,
            self._values if complete.all() else self._values[complete],
            notes,
            kept=None if complete[is_data].all() else complete[is_data],
            dropped=tuple(self._dropped),
            incomplete=self._values[is_data & self._is_even & ~complete],
        )
