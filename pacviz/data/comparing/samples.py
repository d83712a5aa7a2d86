"""Reading the real rows, the fit rows and each model's rows, with the real rows' columns.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pacviz.data.comparing.cells import Cells, Rows, Sample, take_sample
from pacviz.data.comparing.fields import Outline, outline_of
from pacviz.data.comparing.matching import Match, SourceWithForm, match_columns, readings
from pacviz.data.options import FORM, Preparation
from pacviz.data.reading import Source, open_rows
from pacviz.data.reading.source import errors_about
from pacviz.data.reading.tabulate import MarkHint
from pacviz.data.splits import MIN_ROWS
from pacviz.util.arrays import Indices, Stream, random_stream
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

MOST_VALUES = 20_000_000  # The size of any one array, so that a comparison fits in 4 GB of memory.
REAL, FIT = "The real rows", "The fit rows"
MOST_REAL_ROWS = 2_000_000
_FIT_SHARE, _MOST_SET_ASIDE = 0.25, 10_000
_LEAST_CALLS = 3


def random_order(count: int, stream: Stream, index: int = 0) -> Indices:
    """Return a fixed random order of `count` rows, since a sample may come sorted.

    The user cannot choose the seed, and so cannot pick a result by it.
    """
    return random_stream(0, stream, index).permutation(count)


def set_aside(count: int) -> int:
    """Return how many of `count` real rows become fit rows, when the user gives no fit rows."""
    return min(int(_FIT_SHARE * count), _MOST_SET_ASIDE)


def check_count(count: int, who: str) -> None:
    """Refuse too few rows. The message calls the rows `who`."""
    if count < MIN_ROWS:
        raise InputError(f"{who} are too few: {count}, where at least {MIN_ROWS} are needed.")


@dataclass(frozen=True)
class Reader:
    """A reader of further tables with the real rows' columns. It frees each file before opening the next."""

    outline: Outline
    options: Preparation
    constants: dict[str, float]  # The columns with one value in all real rows, which a run's samples lack.
    hints: dict[str, MarkHint]  # For each column of numbers, if the real file was given a decimal mark.
    unknown_exclusions: set[str]  # The names in `--exclude` that no file has had so far.

    @staticmethod
    def of_real(given: Any, options: Preparation) -> tuple["Reader", Sample]:
        """Read the real table. Return a reader for other tables with the same columns, and the real rows."""
        source = open_rows(given, REAL)
        with errors_about(source.name):
            rows = Rows.real(source.grid(options))
        check_count(len(rows), REAL)
        found = {name: rows.grid.find(name) for name in options.exclude or ()}
        excluded = [at for at in found.values() if at is not None]
        width = max(len(options.columns or rows.grid.names) - len(excluded), 1)
        most_rows = max(min(MOST_VALUES // width, MOST_REAL_ROWS), MIN_ROWS)
        order = random_order(len(rows), Stream.DATA)[:most_rows]
        with errors_about(source.name):
            outline = outline_of(rows, np.sort(order[: set_aside(len(order))]), options, excluded)
            positions = {name: at for at, name in rows.grid.names.items()}
            wanted = {name: (positions[name], kind) for name, kind in outline.kinds.items()}
            sample = take_sample(rows, wanted, order, options)
        source.forget()
        numbers = {name: sample.columns[name] for name, kind in outline.kinds.items() if kind == "number"}
        constants = {name: values[0] for name, values in numbers.items() if (values == values[0]).all()}
        sizes = ((name, np.nan_to_num(abs(values)).mean()) for name, values in numbers.items())
        hints = {name: MarkHint(options.decimal, size) for name, size in sizes} if options.decimal else {}
        unknown = {name for name, at in found.items() if at is None}
        return Reader(outline, options, {} if options.domain else constants, hints, unknown), sample

    def read(
        self,
        given: Any,
        who: str,
        choose: Callable[[int], Indices],
        is_real: bool = False,
    ) -> Sample:
        """Read a model's rows, or the fit rows if `is_real`, with the real rows' columns.

        `choose` takes the number of rows, and returns the positions of the rows to keep, in the order of
        their use. Error messages call the rows `who`.
        """
        own = given.form if isinstance(given, SourceWithForm) else Preparation()
        source = open_rows(given.source if isinstance(given, SourceWithForm) else given, who)
        options = self.options.model_copy(update=own.model_dump(include=set(FORM)))
        with errors_about(source.name):
            rows, match = self._matched(source, own, is_real)
            kinds = {
                name: kind for name, kind in self.outline.kinds.items() if name not in self.outline.unmeasured
            }
            wanted = {name: (at, kinds[name]) for name, at in match.positions.items() if name in kinds}
            sample = take_sample(rows, wanted, choose(len(rows)), options, self.hints)
        source.forget()
        for name in self.constants.keys() - wanted.keys():
            sample.columns[name] = np.full(len(sample.order), self.constants[name])
        excluded = {name: rows.grid.find(name) for name in self.options.exclude or ()}
        self.unknown_exclusions.difference_update(name for name, at in excluded.items() if at is not None)
        extra = [name for name in match.extra if rows.grid.find(name) not in excluded.values()]
        notes = list(sample.notes)
        if extra and not self.options.columns:
            notes.append(f"Left out {quoted(extra)}, which the real rows do not have.")
        if match.by_position:
            notes.append(
                f"Columns were matched by position, as only one side names them: {quoted(match.positions)}."
            )
        return replace(sample, notes=tuple(notes))

    def _matched(self, source: Source, own: Preparation, is_real: bool) -> tuple[Rows, Match]:
        faults = []
        for grid in readings(source, own, self.options, has_subtotals=is_real):
            try:
                match = match_columns(self.outline, grid)
                self._check_lacking(match)
                return Rows.real(grid) if is_real else Rows.generated(grid), match
            except InputError as error:
                faults.append(str(error))
        raise InputError(faults[0])

    def _check_lacking(self, match: Match) -> None:
        """Refuse a table that lacks a needed column.

        A model may lack a column of truth values or of categories, or a mostly empty column. Such a column is
        then left out for all models.
        """
        outline = self.outline
        measured = [name for name in outline.kinds if name not in outline.unmeasured]
        needed = [
            name
            for name in measured
            if self.options.columns or (outline.kinds[name] == "number" and name not in outline.sparse)
        ]
        if not any(name in match.positions for name in measured):
            needed = measured
        if lacking := [name for name in needed if name not in match.positions and name not in self.constants]:
            verb = "are" if len(match.extra) > 1 else "is"
            others = f" (but there {verb} {quoted(match.extra)})" if match.extra else ""
            raise InputError(
                f"there is no column {quoted(lacking)}, which the real rows have{others}; "
                "to measure fewer columns, use --columns or --exclude"
            )

    def check_exclusions(self) -> None:
        """Refuse a name in `--exclude` that no table had. Call this after all tables are read."""
        if self.unknown_exclusions:
            name = min(self.unknown_exclusions)
            raise InputError(
                f"No column is named {name!r}; the columns are {quoted(self.outline.names, 30)}."
            )


def drawn(
    draw: Callable[[int], Any], read: Callable[[Any], Cells], count: int, most_per_call: int, who: str,
    advance: Callable[[float], None],
) -> Cells:  # fmt: skip
    """Draw at least `count` rows from a model's sampling function, in several calls.

    Every call asks for the same number of rows. A function that resets its seed then returns identical
    batches, and is refused.
    """
    calls = max(_LEAST_CALLS, math.ceil(count / most_per_call))
    size, batches = math.ceil(count / calls), list[Cells]()
    for call in range(calls):
        advance(call / calls)
        batches.append(batch := read(_call(draw, size, who)))
        if batch.count != size:
            raise InputError(
                f"{who} come from a function that gave {batch.count:,} rows when asked for {size:,}; make "
                "it return as many as it is asked for."
            )
        if batch.names != batches[0].names:
            raise InputError(
                f"{who} come from a function whose columns change from call to call; make it return the same "
                "columns each time."
            )
        if len(batches) == _LEAST_CALLS and _all_alike(batches):
            raise InputError(
                f"{who} come from a function that returns the same rows each time. Do not fix its seed: "
                "give it one random generator, made outside it. For a pacviz run, pass the run itself."
            )
    return Cells.joined(batches, random_order(calls * size, Stream.SCORED))


def _call(draw: Callable[[int], Any], count: int, who: str) -> Any:
    try:
        return draw(count)
    except (TypeError, AttributeError, RuntimeError) as error:
        if not hasattr(getattr(draw, "__self__", draw), "forward"):
            raise
        raise InputError(
            f"{who} come from a network that cannot be called with a number of rows. Give a function of that "
            "number, such as lambda count: decoder(torch.randn(count, latent_size))."
        ) from error


def _all_alike(batches: list[Cells]) -> bool:
    """Tell whether all batches are identical, which suggests that the sampling function resets its seed.

    Return False if every row is the same point, since a collapsed model explains that too.
    """
    first, *others = (np.nan_to_num(batch.to_test.values, nan=np.inf) for batch in batches)
    return bool((first != first[0]).any()) and all(np.array_equal(first, other) for other in others)
