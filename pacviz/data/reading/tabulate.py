"""From a grid to a table of finite numbers: which columns, which decimal mark, which rows."""

from dataclasses import dataclass, replace

import numpy as np

from pacviz.data.gaps import Gathering
from pacviz.data.options import Preparation
from pacviz.data.reading.columns import skipped_columns
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import ANY, DOUBTFUL, DOUBTFUL_POINT, SURE, WORD, Column
from pacviz.data.reading.orders import row_orders
from pacviz.data.table import Table
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError

_GUESSED_POINT = (
    "Numbers with a point and three more digits were read as decimals; if the point marks thousands, "
    "pass --decimal , instead."
)


@dataclass(frozen=True)
class MarkHint:
    """What the real rows suggest for a column whose own file leaves its decimal mark open."""

    mark: str  # The real file's.
    size: float  # The mean size of the real numbers.


def tabulate(grid: Grid, options: Preparation) -> Table:
    """The complete rows of the columns that are asked for, or else of those that are not skipped."""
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
    rows = Gathering(tuple(grid.names[at] for at in chosen), grid.lines, options.missing, grid.uneven)
    for at in chosen:
        if not (column := grid.columns[at]).numbers and column.truths is None:
            raise InputError(f"column {grid.names[at]!r} holds no numbers")
        numbers, said = read_numbers(grid, at, options.decimal)
        rows.add(numbers, column.kinds < WORD)
        notes += said
    table = rows.table(list(dict.fromkeys(notes)), grid.is_data)
    kept = np.flatnonzero(grid.is_data)
    return replace(table, orders=row_orders(grid, kept if table.kept is None else kept[table.kept]))


def read_numbers(
    grid: Grid, at: int, mark: str | None, hint: MarkHint | None = None
) -> tuple[Floats, list[str]]:
    """A column's numbers, or its truth values as 0 and 1, with NaN for any other cell; and notes on them."""
    column, name = grid.columns[at], grid.names.get(at)
    if (truths := column.truths) is not None:
        return truths, []
    if len(column.symbols) > 1 and column.numbers:
        raise InputError(f"column {name!r} mixes the units {' and '.join(sorted(column.symbols))}")
    notes = [f"Left out the {symbol} signs in column {name!r}." for symbol in column.symbols]
    if mark := mark or _decimal_mark(grid, column) or (_hinted_mark(grid, column, hint) if hint else None):
        return column.read(mark), notes
    if _point_is_likely(grid, column):
        return column.read("."), [*notes, _GUESSED_POINT]
    row = int((column.kinds >= DOUBTFUL_POINT).argmax())
    raise InputError(
        f"{column.text(row)!r} on line {grid.lines[row]} could have decimals or thousands;"
        " give the decimal mark with --decimal . or --decimal ,"
    )


def _decimal_mark(grid: Grid, column: Column) -> str | None:
    """The mark that the column shows, or failing that the file. None if neither does."""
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
    """Where the file and the hint disagree, the readings are 1,000 times apart, and their size decides."""
    if hint.mark == "." or not _point_is_likely(grid, column):
        return hint.mark
    return "," if 30 * np.nanmean(abs(column.read("."))) < hint.size else "."


def _point_is_likely(grid: Grid, column: Column) -> bool:
    """1.234 is ordinary, except beside whole numbers (987) or semicolons, where it may well be thousands."""
    beside_whole = grid.separator != "," and column.counts[ANY]
    against = _votes(grid, column)[","] or beside_whole or grid.separator == ";"
    return _doubtful_marks(column) == {"."} and not against


def _doubtful_marks(column: Column) -> set[str]:
    return {mark for mark, kind in DOUBTFUL.items() if column.counts[kind]}


def _votes(grid: Grid, column: Column) -> dict[str, int]:
    """How many cells can have only this decimal mark: in the column, or failing that in the file."""
    votes = {mark: column.counts[kind] for mark, kind in SURE.items()}
    if any(votes.values()):
        return votes
    return {mark: sum(c.counts[kind] for c in grid.columns if c.is_numeric) for mark, kind in SURE.items()}
