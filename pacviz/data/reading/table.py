"""From a grid of cells to a table of finite numbers: which columns, which decimal mark, which rows."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from pacviz.data.reading.grid import Grid, left_out, read_grid
from pacviz.data.reading.numbers import Column, read_column
from pacviz.data.reading.text import decode
from pacviz.data.table import Table
from pacviz.errors import InputError

_INDEX_NAME = re.compile(r"#|id|index|idx|row|no\.?|nr\.?|unnamed: \d+", re.IGNORECASE)


def read_file(path: Path, columns: Sequence[str] | None = None, decimal: str | None = None) -> Table:
    """`read_table` for a file on disk."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder, not a file")
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror})") from None
    return read_table(content, str(path), columns, decimal)


def read_table(
    content: bytes, name: str, columns: Sequence[str] | None = None, decimal: str | None = None
) -> Table:
    """The complete rows of `columns`, by default every numeric column but a row index.

    `decimal` is "." or ","; by default the file must show which. `name` starts each error message.
    """
    try:
        if decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {decimal!r}")
        return _tabulate(read_grid(decode(content), decimal), columns, decimal)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _tabulate(grid: Grid, wanted: Sequence[str] | None, decimal: str | None) -> Table:
    names = _names(grid)
    read = {at: read_column(grid.cells[at]) for at in names}
    chosen, notes = (_pick(wanted, names, read), []) if wanted else _pick_numeric(grid, names, read)
    notes = grid.notes + notes
    values = np.column_stack([read[at].readings[decimal or _decimal_mark(grid, read, at)] for at in chosen])
    for at, numbers in zip(chosen, values.T, strict=True):
        name, column = names[at], read[at]
        if np.isinf(numbers).any():
            raise InputError(f"column {name!r} is infinite on line {grid.lines[np.isinf(numbers).argmax()]}")
        if len(column.symbols) > 1:
            raise InputError(f"column {name!r} mixes the units {' and '.join(sorted(column.symbols))}")
        notes += [f"Left out the {symbol} signs in column {name!r}." for symbol in column.symbols]
        notes += left_out(
            [grid.lines[row] for row in np.flatnonzero(column.missing)], f"no value for {name!r}"
        )
        if len(words := np.flatnonzero(np.isnan(numbers) & ~column.missing)):
            why = f"{name!r} is not a number ({grid.cells[at][words[0]][:30]!r})"
            notes += left_out([grid.lines[row] for row in words], why)
    complete = values[~np.isnan(values).any(axis=1)]
    if not len(complete):
        raise InputError(f"no row has a number in every column; check --columns and --decimal. {notes[-1]}")
    return Table(tuple(names[at] for at in chosen), complete, tuple(notes))


def _tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))


def _names(grid: Grid) -> dict[int, str]:
    """A unique name for each column that is not blank, by position."""
    given = [_tidy(name) for name in grid.header or [""] * len(grid.cells)]
    names: dict[int, str] = {}
    for at, cells in enumerate(grid.cells):
        if given[at] or any(map(str.strip, cells)):
            name = stem = given[at] or f"x{len(names) + 1}"
            copy = 1
            while name in names.values() or (name != given[at] and name in given):
                copy += 1
                name = f"{stem}_{copy}"
            names[at] = name
    return names


def _pick(wanted: Sequence[str], names: dict[int, str], read: dict[int, Column]) -> list[int]:
    positions = {name: at for at, name in names.items()}
    chosen: list[int] = []
    for name in map(_tidy, wanted):
        if name not in positions:
            raise InputError(
                f"no column is named {name!r}; the columns are {', '.join(map(repr, positions))}"
            )
        if positions[name] in chosen:
            raise InputError(f"--columns names {name!r} twice")
        if not read[positions[name]].numbers:
            raise InputError(f"column {name!r} holds no numbers")
        chosen.append(positions[name])
    return chosen


def _pick_numeric(grid: Grid, names: dict[int, str], read: dict[int, Column]) -> tuple[list[int], list[str]]:
    skipped = {
        at: f"only {column.numbers} of its cells hold a number" if column.numbers else "it holds no numbers"
        for at, column in read.items()
        if not column.is_numeric
    }
    numeric = [at for at in names if at not in skipped]
    if not numeric:
        raise InputError("no column holds numbers")
    data = [at for at in numeric if not _is_index(grid, at, read[at])] or numeric
    skipped |= {at: "it numbers the rows" for at in numeric if at not in data}
    return data, [f"Left out column {names[at]!r}: {why}." for at, why in sorted(skipped.items())]


def _is_index(grid: Grid, at: int, column: Column) -> bool:
    """Distinct integers under a name such as "id", or with no header a first column that counts the rows."""
    numbers = column.readings[max(".,", key=column.votes)]
    numbers = numbers[~np.isnan(numbers)]
    if np.any(numbers != np.round(numbers)) or np.isinf(numbers).any():
        return False
    if grid.header is None:
        return at == 0 and len(numbers) > 3 and numbers[0] in (0, 1) and bool(np.all(np.diff(numbers) == 1))
    name = grid.header[at].strip()
    return bool(_INDEX_NAME.fullmatch(name) if name else at == 0) and len(np.unique(numbers)) == len(numbers)


def _decimal_mark(grid: Grid, read: dict[int, Column], at: int) -> str:
    """The mark that the column shows, or failing that the one that the file shows."""
    column = read[at]
    votes = {mark: column.votes(mark) for mark in ".,"}
    if not column.ambiguous.any():
        return max(votes, key=votes.__getitem__)
    if not any(votes.values()):
        votes = {mark: sum(other.votes(mark) for other in read.values() if other.is_numeric) for mark in ".,"}
    rows = np.flatnonzero(column.ambiguous)
    written = {"." if "." in grid.cells[at][row] else "," for row in rows}
    for mark, other in (".,", ",."):
        # One mistyped cell must not scale a column by a thousand.
        needed = 1 if written == {mark} else max(2, len(rows) // 10)
        if votes[mark] >= needed and votes[mark] > 10 * votes[other]:
            return mark
    # 1.234 is ordinary, except beside whole numbers (987) or semicolons, where it may well be thousands.
    beside_whole = grid.separator != "," and np.any(column.readings["."] == column.readings[","])
    if written == {"."} and not (votes[","] or beside_whole or grid.separator == ";"):
        return "."
    raise InputError(
        f"{grid.cells[at][rows[0]].strip()!r} on line {grid.lines[rows[0]]} could have decimals or thousands;"
        " give the decimal mark with --decimal . or --decimal ,"
    )
