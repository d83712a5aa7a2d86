"""Matching the columns of a model's table, or of the fit rows, to the columns of the real rows.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*. A *grid* is a table's parsed cells, before any row or column is chosen.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from pacviz.data.comparing.fields import Outline
from pacviz.data.options import FORM, Preparation
from pacviz.data.reading.grid import Grid
from pacviz.data.reading.numbers import WORD
from pacviz.data.reading.source import Source
from pacviz.util.errors import InputError
from pacviz.util.text import quoted


@dataclass(frozen=True)
class SourceWithForm:
    """A file together with its own options for reading it, such as its sheet or its separator."""

    source: Source
    form: Preparation


@dataclass(frozen=True)
class Match:
    """The positions of the real rows' columns in another grid."""

    positions: dict[str, int]
    extra: list[str]  # The grid's columns that the real rows lack.
    by_position: bool


def readings(source: Source, own: Preparation, of_real: Preparation, has_subtotals: bool) -> Iterator[Grid]:
    """Parse a file of generated rows in each plausible way, and yield the grids, the most likely first.

    `own` holds the reading options, such as the separator, that the user gave for this file. `of_real` holds
    the options for the file of real rows, which may fill in what `own` leaves unset.

    There are up to three attempts. The first takes from `of_real` only the options that could not be detected
    for sure in this file. The second takes nothing from `of_real`, and the third takes all it can.
    """
    grid = partial(source.grid, has_subtotals=has_subtotals)
    offered = {
        name: value
        for name in FORM
        if (value := getattr(of_real, name)) is not None and getattr(own, name) is None and source.takes(name)
    }
    try:
        doubts = " ".join(grid(own).notes)
    except InputError as error:
        doubts = str(error)
    needed = {name: value for name, value in offered.items() if f"--{name}" in doubts}
    if needed:
        with suppress(InputError):
            yield grid(own.model_copy(update=needed))
    with suppress(InputError):
        yield grid(own)
    if offered != needed:
        with suppress(InputError):
            yield grid(own.model_copy(update=offered))
    grid(own)  # If no reading succeeded, this raises the error that says why.


def match_columns(real: Outline, grid: Grid) -> Match:
    """Find the real columns in a grid by name, in any order or letter case.

    If one side has no column names, match them by position.
    """
    labels = dict(zip(real.names, real.names, strict=True))
    own = [name for at, name in grid.names.items() if at not in grid.index]
    if not real.is_named and _is_numbered(own):
        labels = {name: str(at) for at, name in enumerate(real.in_the_file)}
    found = {name: at for name, label in labels.items() if (at := grid.find(label)) is not None}
    # Two real columns may differ in letter case alone, and must not share one column here.
    exact = {at for name, at in found.items() if grid.names[at] == labels[name]}
    found = {name: at for name, at in found.items() if grid.names[at] == labels[name] or at not in exact}
    has_all = all(name in found for name, kind in real.kinds.items() if kind == "number") and bool(found)
    if grid.header is None:
        by_label = grid.default_labels and _is_numbered(list(real.in_the_file)) and has_all
    else:
        by_label = has_all or (real.is_named and not _is_numbered(own))
    if not by_label or (not found and len(real.in_the_file) == len(own) == 1):
        return _by_position(real, grid)
    taken = {*found.values(), *grid.index}
    return Match(found, [name for at, name in grid.names.items() if at not in taken], by_position=False)


def _is_numbered(names: list[str]) -> bool:
    """Tell whether the names are pandas' default labels 0, 1, 2 and so on, in any order."""
    return set(names) == set(map(str, range(len(names))))


def _by_position(real: Outline, grid: Grid) -> Match:
    """Match the columns by position, and refuse a grid that fits no list of real columns, or several."""
    # A failed model can leave a whole column blank, and a separator at the end of each line adds one.
    layouts = [[at for at in each if at not in grid.index] for each in (range(len(grid.columns)), grid.names)]
    first = grid.columns[0].values
    if len(first) > 3 and first[0] in (0, 1) and (np.diff(first) == 1).all():  # A column of row numbers.
        layouts.append(layouts[1][1:])
    for positions in layouts:
        fitting = [names for names in real.groups() if _could_be(real, names, grid, positions)]
        if not real.is_named and list(real.in_the_file) in fitting:
            fitting = [list(real.in_the_file)]
        matches = [dict(zip(names, positions, strict=True)) for names in fitting]
        measured = [{name: at for name, at in match.items() if name in real.kinds} for match in matches]
        if other := next(
            (names for names, own in zip(fitting, measured, strict=True) if own != measured[0]), None
        ):
            raise InputError(
                f"the columns have no names, and could be {quoted(fitting[0])}, or {quoted(other)}; "
                "add a header row to say which of these real columns they are"
            )
        if matches:
            return Match(matches[0], [], by_position=real.is_named or grid.header is not None)
    numbers = [name for name, kind in real.kinds.items() if kind != "category"] or list(real.kinds)
    raise InputError(
        "the table must have as many columns as the real rows: it has "
        f"{len(grid.names) or len(grid.columns):,}, and they have {len(numbers):,} ({quoted(numbers)})"
    )


def _could_be(real: Outline, names: list[str], grid: Grid, positions: list[int]) -> bool:
    """Tell whether the grid's columns at `positions` could be the real columns `names`.

    The two lists must have the same length. A grid column that holds only numbers cannot match a real column
    of categories.
    """
    return len(names) == len(positions) and not any(
        (real.kinds.get(name) or real.in_the_file[name]) == "category"
        and not grid.columns[at].counts[WORD]
        and grid.columns[at].numbers
        for name, at in zip(names, positions, strict=True)
    )
