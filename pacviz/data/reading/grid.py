"""What every format is read into: named columns of cells, of which some rows are data."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pacviz.data.reading.numbers import ANY, BLANK, WORD, Column
from pacviz.data.reading.totals import find_totals
from pacviz.data.table import Dropped, left_out
from pacviz.util.arrays import Bytes, Indices, Mask


@dataclass(frozen=True)
class Grid:
    header: Sequence[str] | None
    columns: list[Column]
    lines: Indices  # where each row starts in the file
    notes: tuple[str, ...] = ()
    separator: str = "\t"
    uneven: Dropped | None = None  # rows whose cells are left empty here, as their columns are unknown
    blank_rows: int = 0  # how many were trimmed away
    index: tuple[int, ...] = ()  # the positions of the columns that the file marks as a frame's index

    @cached_property
    def names(self) -> dict[int, str]:
        """A unique name for each column that is not blank, by position."""
        given = [tidy(name) for name in self.header or [""] * len(self.columns)]
        names: dict[int, str] = {}
        for at, column in enumerate(self.columns):
            if given[at] or any(column.counts[WORD:]):
                name = stem = given[at] or f"x{len(names) + 1}"
                copy = 1
                while name in names.values() or (name != given[at] and name in given):
                    copy += 1
                    name = f"{stem}_{copy}"
                names[at] = name
        return names

    @cached_property
    def is_data(self) -> Mask:
        """The rows that have a place in the splits, whichever columns are chosen."""
        return np.isin(self.lines, self.uneven.lines if self.uneven else []) | (self._fullest_kinds >= ANY)

    @cached_property
    def _fullest_kinds(self) -> Bytes:
        kinds = np.zeros(len(self.lines), np.uint8)
        for column in self.columns:
            np.maximum(kinds, column.kinds, out=kinds)
        return kinds

    def trimmed(self) -> "Grid":
        """Without blank rows, totals, and the remarks below the data. This grid is used up."""
        data = np.flatnonzero(self.is_data)
        totals = find_totals(self.columns, data)
        others = np.setdiff1d(data, totals, assume_unique=True)
        last = others.max(initial=-1) if len(data) else len(self.lines)
        remarks = last + 1 + np.flatnonzero(self._fullest_kinds[last + 1 :] == WORD)
        blank = np.flatnonzero(~self.is_data & (self._fullest_kinds == BLANK))
        if not len(gone := np.concatenate([blank, totals, remarks])):
            return self
        notes = left_out(self.lines[totals], "a total or an average")
        notes += left_out(self.lines[remarks], "below the data")
        rows = np.delete(np.arange(len(self.lines)), gone)
        for at, column in enumerate(self.columns):  # One by one, so that the cells are not held twice.
            self.columns[at] = column.select(rows)
        return replace(self, lines=self.lines[rows], notes=self.notes + notes, blank_rows=len(blank))


def tidy(name: str) -> str:
    return unicodedata.normalize("NFC", " ".join(name.split()))
