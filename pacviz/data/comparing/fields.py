"""Choosing which columns of the real rows are measured, and whether as numbers, flags or categories.

Only the fit rows decide, since a guarantee allows no choice that depends on the certificate rows.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pacviz.data.comparing.cells import Rows, Sample
from pacviz.data.options import Preparation, Ranges
from pacviz.data.points import Field, Kind
from pacviz.data.reading.columns import are_dates, rough_numbers, why_no_measurement
from pacviz.data.reading.numbers import NONE, WORD, Column
from pacviz.util.arrays import Floats, Indices
from pacviz.util.errors import InputError

MOST_CATEGORIES = 50
_FEW_CATEGORIES = 10  # Text with so few values is a category, even if most fit rows differ.


@dataclass(frozen=True)
class Outline:
    """The names and kinds of the real rows' columns, to which every other table is matched."""

    names: tuple[str, ...]  # All columns, in the file's order.
    is_named: bool
    kinds: dict[str, Kind]  # The columns that may be measured. All text counts as a category here.
    unmeasured: dict[str, str]  # Why each other column is not measured, unless the user excluded it.
    sparse: frozenset[str]  # The columns with less than half as many values as the fullest column.
    in_the_file: dict[str, Kind]  # The kind of every column, whether it is measured or not.

    def groups(self) -> list[list[str]]:
        """Return the lists of real columns that an array without column names might hold.

        For example, the array might hold all the columns, or only the columns of numbers.
        """
        groups = [
            [name for name, kind in columns.items() if kind in kinds and name not in left_out]
            for columns in (self.kinds, self.in_the_file)
            for kinds in (("number", "flag", "category"), ("number", "flag"), ("number",))
            for left_out in (frozenset(), self.sparse)
        ]
        return [group for group in groups if group]


def outline_of(rows: Rows, places: Indices, options: Preparation, excluded: Sequence[int]) -> Outline:
    """Find the kind of each column from the rows at `places`, which must be in rising order."""
    grid, places = rows.grid, places[places < len(rows.filled)]
    asked = grid.find_all(options.columns or (), "--columns")
    kinds: dict[str, Kind] = {}
    labels, counts = {}, {}
    for at in (at for at in asked or grid.names if at not in excluded):
        name, column = grid.names[at], grid.columns[at].select(rows.filled[places])
        has_number = ~np.isnan(numbers := rough_numbers(column, name, options))
        counts[name] = int(has_number.sum()) + column.counts[WORD]
        if column.truths is not None:
            kinds[name] = "flag"
        elif not counts[name]:  # Empty here, but separate fit rows may still have values.
            kinds[name] = kind_of(grid.columns[at])
        elif has_number.sum() < column.counts[WORD] or _has_ranges(column):
            kinds[name] = "category"
            counts[name] += column.counts[NONE]
        elif not asked and (why := why_no_measurement(grid, at, numbers[has_number], places[has_number])):
            labels[name] = why
        else:
            kinds[name] = "number"
    if not any(counts[name] for name in kinds):  # A table of only identifiers or dates is measured as it is.
        kinds, labels = kinds | dict.fromkeys(labels, "number"), {}
    fullest = max((counts[name] for name in kinds), default=0)
    sparse = frozenset(name for name in kinds if not asked and 2 * counts[name] < fullest)
    names = tuple(grid.names.values())
    whole = {name: kinds.get(name) or kind_of(grid.columns[at]) for at, name in grid.names.items()}
    for at in grid.index:  # An array made from a DataFrame lacks the index columns.
        whole.pop(grid.names.get(at, ""), None)
    return Outline(names, grid.header is not None, kinds, labels, sparse, whole)


def kind_of(column: Column) -> Kind:
    """Return the kind that most cells of a column have."""
    if column.truths is not None:
        return "flag"
    return "category" if column.counts[WORD] > column.numbers else "number"


def _has_ranges(column: Column) -> bool:
    """Tell whether a column holds categories such as 0, 1, 2 and "3+", of which most are numbers."""
    if column.says(r".*\d.*").sum() < 2:
        return False
    labels = column.labels()
    return bool(pc.count_distinct(labels).as_py() <= min(_FEW_CATEGORIES, len(labels) / 3))


def choose_fields(outline: Outline, fit: Sample, options: Preparation) -> tuple[list[Field], Outline]:
    """Return the columns to measure, and the outline with a reason for each column that is ruled out."""
    fields, unmeasured, counts = [], dict(outline.unmeasured), {}
    for name, kind in outline.kinds.items():
        if name not in fit.columns:
            unmeasured[name] = "the fit rows lack it"
        elif not len(values := _without_gaps(fit.columns[name])):
            unmeasured[name] = "it is empty in the fit rows"
        elif kind == "category" and (why := why_no_category(values)):
            unmeasured[name] = why
        else:
            categories = sorted(pc.unique(values).to_pylist()) if kind == "category" else []
            fields.append(Field(name, kind, tuple(categories)))
            counts[name] = len(values)
    if unmeasured and (options.columns or not fields):
        name, why = next(reversed(unmeasured.items()))
        others = "" if fields else "; nor can any other"
        raise InputError(f"Column {name!r} cannot be measured: {why}{others}.")
    if not fields:
        raise InputError("--exclude leaves no column to measure; exclude fewer.")
    fullest = max(counts.values())
    sparse = frozenset(name for name, count in counts.items() if not options.columns and 2 * count < fullest)
    outline = replace(outline, unmeasured=unmeasured, sparse=sparse)
    return _with_domains(fields, outline, options.domain), outline


def _without_gaps(column: Floats | pa.StringArray) -> Floats | pa.StringArray:
    return column[~np.isnan(column)] if isinstance(column, np.ndarray) else column.drop_null()


def why_no_category(values: pa.StringArray) -> str | None:
    """Return the reason why a column of text is not measured as a category, or None if it is."""
    if are_dates(values):
        return "it holds dates or times"
    if (count := pc.count_distinct(values).as_py()) > MOST_CATEGORIES:
        return f"it is text with more than {MOST_CATEGORIES} different values"
    if count > _FEW_CATEGORIES and 2 * count > len(values):
        return "it is text that differs in most rows"
    return None


def _with_domains(fields: list[Field], outline: Outline, declared: Ranges | None) -> list[Field]:
    """Return the fields, each with the range that the user declared for it with `--domain`.

    A single range applies to every column of numbers. Several ranges are matched in order to the columns of
    numbers, or to the columns of numbers and of truth values together.
    """
    if not declared:
        return fields
    numbers = [name for name, kind in outline.kinds.items() if kind == "number"]
    groups = (
        group
        for group in outline.groups()
        if all(outline.kinds.get(name) in ("number", "flag") for name in group)
    )
    if len(declared) == 1:
        ranges = dict.fromkeys(numbers, declared[0])
    elif group := next((group for group in groups if len(group) == len(declared)), None):
        ranges = dict(zip(group, declared, strict=True))
    else:
        raise InputError(
            f"--domain has {len(declared)} ranges; give one, or one for each numeric column ({len(numbers)})."
        )
    return [replace(field, domain=ranges.get(field.name)) for field in fields]
