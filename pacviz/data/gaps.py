"""From columns with gaps and missing-value codes to their complete rows."""

from collections.abc import Sequence

import numpy as np

from pacviz.data.codes import is_declared, is_numeric_code
from pacviz.data.table import Dropped, Table
from pacviz.util.arrays import Floats, Indices, Mask
from pacviz.util.errors import InputError


def with_gaps_for_codes(numbers: Floats, name: str, missing: Sequence[str] | None, lines: Indices) -> Floats:
    """A column with NaN in place of the codes of `--missing`. Any infinity that remains is refused."""
    if (is_code := is_declared(numbers, name, missing)).any():
        numbers = np.where(is_code, np.nan, numbers)
    if (is_infinite := np.isinf(numbers)).any():
        line = lines[is_infinite.argmax()]
        raise InputError(
            f"column {name!r} is infinite on line {line}; pass --missing inf to read that as a gap"
        )
    return numbers


class Gathering:
    """A table that is filled a column at a time. `uneven` rows are lost from the start."""

    def __init__(
        self, names: tuple[str, ...], lines: Indices, missing: Sequence[str] | None, uneven: Dropped | None
    ) -> None:
        self._names, self._lines, self._missing = names, lines, missing or ()
        self._values, self._filled = np.empty((len(lines), len(names))), 0
        self._is_even = ~np.isin(lines, uneven.lines if uneven else [])
        self._complete, self._dropped = self._is_even.copy(), [uneven] if uneven else []
        self._unmet = list(filter(is_numeric_code, self._missing))

    def add(self, numbers: Floats, is_empty: Mask) -> None:
        """The next column. Where it is NaN and not empty, its cell holds a word."""
        name = self._names[self._filled]
        self._unmet = [code for code in self._unmet if not is_declared(numbers, name, [code]).any()]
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
        """Only the rows that are data have a place in the splits."""
        # As when -9,99 was meant as one number.
        notes = (*notes, *(f"No cell matches the missing-value code {code!r}." for code in self._unmet))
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
