"""The rows that the kernel distance's witness finds most missing from a model, and most in excess.

The *witness* is the function that proves the lower bound. It is high where the model has too few rows, and
low where it has too many. No bound depends on these examples.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.data.points import Field
from pacviz.util.arrays import Floats, Indices

MOST_CANDIDATES = 4000
_ROWS, PICTURES = 5, 10


@dataclass(frozen=True)
class Examples:
    """Real rows of the kind that a model lacks, and generated rows of the kind that it has too many of.

    Each is an array of a table's cells, or of pictures in bytes with their channels last.
    """

    missing: NDArray[Any]
    excess: NDArray[Any]
    header: tuple[str, ...]  # The columns of a table. Pictures have none.
    by_witness: bool = True  # A stored run has only some pictures of each kind, as they came.
    private: tuple[str, ...] = ()  # The columns of identifiers, dates and free text, which no report shows.


def highest(values: Floats, are_pictures: bool) -> Indices:
    """Return the positions of the few highest values, from the highest down, and one for each value."""
    return np.unique(-values.round(6), return_index=True)[1][: PICTURES if are_pictures else _ROWS]


def as_written(cells: Floats, fields: Sequence[Field]) -> NDArray[Any]:
    """Return rows of cells with each category by its name, and with None for a gap."""

    def written(cell: float, field: Field) -> Any:
        if np.isnan(cell):
            return None
        if field.kind == "category":
            return (*field.values, "(another value)")[int(cell)]
        return bool(cell) if field.kind == "flag" and cell in (0, 1) else cell

    return np.array([list(map(written, row, fields)) for row in cells.tolist()], object)
