"""A table of numbers, with a record of the rows and columns that were dropped in reading it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pacviz.data.signs import RowOrder, Signs
from pacviz.util.arrays import Floats, Indices, Mask


@dataclass(frozen=True)
class Dropped:
    """Some lines of a file that were left out, and the reason."""

    lines: Indices
    why: str

    @property
    def note(self) -> str:
        count = len(self.lines)
        listed = ", ".join(map(str, self.lines[:5])) + (", …" if count > 5 else "")
        where = f"1 row (line {listed})" if count == 1 else f"{count:,} rows (lines {listed})"
        return f"Left out {where}: {self.why}."


def left_out(lines: Sequence[int] | Indices, why: str) -> tuple[str, ...]:
    """Return a note that these lines were left out and why, or no note if there are no lines."""
    return (Dropped(np.asarray(lines), why).note,) if len(lines) else ()


@dataclass(frozen=True)
class Table:
    """The complete rows of numbers that were read from a file or an array."""

    columns: tuple[str, ...]  # unique; "x1", "x2", ... when the file has no header
    values: Floats  # (rows, columns), all finite
    notes: tuple[str, ...] = ()  # one sentence for each thing left out
    warnings: tuple[str, ...] = ()  # what may make a bound less useful, although it still holds
    kept: Mask | None = None  # which of the file's data rows were kept; None if all were
    dropped: tuple[Dropped, ...] = ()  # the data rows that are not here, each with its first fault
    incomplete: Floats | None = None  # the rows that were dropped for their gaps, which are NaN here
    orders: tuple[RowOrder, ...] = ()
    signs: Signs = field(default_factory=Signs)

    @property
    def by_name(self) -> dict[str, Floats]:
        return dict(zip(self.columns, self.values.T, strict=True))
