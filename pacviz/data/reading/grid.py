"""The grid that every format is read into: named columns of cells, of which some rows are data."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow.compute as pc

from pacviz.data.reading.numbers import ANY, BLANK, MISSING, NONE, WORD, Column
from pacviz.data.reading.text import misread_as
from pacviz.data.reading.totals import find_totals
from pacviz.data.table import Dropped
from pacviz.util.arrays import Bytes, Indices, Mask
from pacviz.util.errors import InputError
from pacviz.util.text import quoted


@dataclass(frozen=True)
class Grid:
    """The parsed cells of a table, before any column is chosen or any incomplete row is left out."""

    header: Sequence[str] | None
    columns: list[Column]
    lines: Indices  # where each row starts in the file
    notes: tuple[str, ...] = ()
    separator: str = "\t"
    uneven: Dropped | None = None  # rows whose cells are left empty here, as their columns are unknown
    index: tuple[int, ...] = ()  # the columns that the file marks as a DataFrame's index
    default_labels: bool = False  # whether the columns had only pandas' default labels 0, 1, …
    blank: Dropped | None = None  # rows with nothing in any cell, which `trimmed` took out
    totals: Dropped | None = None  # rows that sum up the others, which `trimmed` took out
    remarks: Dropped | None = None  # rows of words below the data, which `trimmed` took out

    @cached_property
    def names(self) -> dict[int, str]:
        """A unique name for each column that is not blank, by position."""
        given = [tidy(name) for name in self.header or [""] * len(self.columns)]
        names: dict[int, str] = {}
        reserved, taken = set(given), set[str]()
        for at, column in enumerate(self.columns):
            if given[at] or any(column.counts[WORD:]):
                name = stem = given[at] or f"x{len(names) + 1}"
                copy = 1
                while name in taken or (name != given[at] and name in reserved):
                    copy += 1
                    name = f"{stem}_{copy}"
                names[at] = name
                taken.add(name)
        return names

    def find(self, name: str) -> int | None:
        """Return the position of the column with this name, or None.

        Letter case matters only where two names differ in nothing else.
        """
        exact, any_case = self._positions
        if (at := exact.get(name := tidy(name), any_case.get(name.casefold()))) is not None:
            return at
        return None if (twin := misread_as(name, exact)) is None else exact[twin]

    def find_all(self, names: Iterable[str], flag: str) -> list[int]:
        """Return the positions of the columns that the option `flag` names.

        Each column must exist and be named once.
        """
        found: list[int] = []
        for name in names:
            if (at := self.find(name)) is None:
                raise InputError(
                    f"no column is named {tidy(name)!r}; the columns are {quoted(self.names.values(), 30)}"
                )
            if at in found:
                raise InputError(f"{flag} names {tidy(name)!r} twice")
            found.append(at)
        return found

    @cached_property
    def _positions(self) -> tuple[dict[str, int], dict[str, int | None]]:
        any_case: dict[str, int | None] = {}
        for at, name in self.names.items():
            any_case[name.casefold()] = None if name.casefold() in any_case else at
        labels = {str(at): at for at in self.names if self.default_labels}
        return labels | {name: at for at, name in self.names.items()}, any_case

    @cached_property
    def is_data(self) -> Mask:
        """A mask of the rows that count as data when the table is split for training, certifying and testing.

        These are the rows that hold a number, and the rows with the wrong number of cells. The mask does not
        depend on which columns the user chooses.
        """
        return np.isin(self.lines, self.uneven.lines if self.uneven else []) | (self._fullest_kinds >= ANY)

    @property
    def is_filled(self) -> Mask:
        """A mask of the rows that have a number or a word in any cell."""
        return self._fullest_kinds >= NONE

    @cached_property
    def _fullest_kinds(self) -> Bytes:
        kinds = np.zeros(len(self.lines), np.uint8)
        for at, column in enumerate(self.columns):
            # pandas numbers an empty row too, and the row is no less empty for that.
            own = np.where(column.kinds >= ANY, MISSING, column.kinds) if self._is_index(at) else column.kinds
            np.maximum(kinds, own.astype(np.uint8, copy=False), out=kinds)
        return kinds

    def _is_index(self, at: int) -> bool:
        is_unlabelled = self.header is not None and at == 0 and self.header[0].strip() in ("", "Unnamed: 0")
        others = (column for other, column in enumerate(self.columns) if other != at)
        return (at in self.index or is_unlabelled) and any(any(column.counts[WORD:]) for column in others)

    def trimmed(self, has_subtotals: bool = True) -> "Grid":
        """Return the grid without blank rows, totals and the remarks below the data.

        The columns are changed in place, so the original grid must not be used again. If `has_subtotals` is
        false, only rows below all other data can be totals.
        """
        data = np.flatnonzero(self.is_data)
        totals = find_totals(self.columns, data)
        others = np.setdiff1d(data, totals, assume_unique=True)
        if not has_subtotals:
            totals = totals[totals > others.max(initial=-1)]
        remarks = self._remarks_from(others.max(initial=-1) + 1 if len(data) else len(self.lines))
        blank = np.flatnonzero(~self.is_data & (self._fullest_kinds == BLANK))
        if not len(gone := np.concatenate([blank, totals, remarks])):
            return self
        rows = np.delete(np.arange(len(self.lines)), gone)
        for at, column in enumerate(self.columns):  # One by one, so that the cells are not held twice.
            self.columns[at] = column.select(rows)

        def dropped(which: Indices, why: str) -> Dropped | None:
            return Dropped(self.lines[which], why) if len(which) else None

        return replace(
            self,
            lines=self.lines[rows],
            blank=dropped(blank, "every cell is empty"),
            totals=dropped(totals, "a total or an average"),
            remarks=dropped(remarks, "below the data"),
        )

    def _remarks_from(self, start: int) -> Indices:
        """Return the rows from `start` on that look like remarks, such as "Source: WHO".

        A remark holds only words, and none of them occurs in the same column above `start`.
        """
        is_remark = self._fullest_kinds[start:] == WORD
        for column in self.columns if is_remark.any() else ():
            is_word = column.kinds[start:] == WORD
            above = len(column.words) - np.count_nonzero(is_word)
            is_known = pc.is_in(column.words[above:], column.words[:above].combine_chunks())
            is_remark[is_word] &= ~np.asarray(is_known, dtype=bool)
        return start + np.flatnonzero(is_remark)


def tidy(name: str) -> str:
    """Normalise the spaces and the Unicode form of a column's name."""
    return unicodedata.normalize("NFC", " ".join(name.split()))
