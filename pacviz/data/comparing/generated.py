"""Reading each model's rows for a comparison, and dividing them into pilots and scored rows.

A model's *pilots* are generated rows that are set aside for the choices that precede measuring: the box that
rows are clipped to, λ, and the *witness* (the function that gives the lower bound). The model's bounds are
then computed on other rows, the *scored* ones. Only the number of rows decides which become pilots, never
their values.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pacviz.data.checks import Checks
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Cells
from pacviz.data.comparing.guards import Guards
from pacviz.data.comparing.reference import RealRows, make_reference, read_real
from pacviz.data.comparing.samples import MOST_VALUES
from pacviz.data.options import Preparation
from pacviz.data.splits import MIN_ROWS
from pacviz.util.arrays import Floats, Indices, Stream

UNNAMED = "generated"  # The name of a model that was given none.
_MOST_PILOT_SHARE = 0.2
# How many generated cells are kept in memory: of one model, and of all models together.
_MOST_HELD, _MOST_HELD_IN_ALL = 25_000_000, 60_000_000

# Takes n and the points' dimension. Returns how many scored rows and how many pilots would be of use.
RowsWanted = Callable[[int, int], tuple[int, int]]
# Takes a model's index, what is being done for that model, and the share of that work which is done.
ModelProgress = Callable[[int, str, float], None]


@dataclass(frozen=True)
class TrainingRows:
    """A model's training data, kept to check that the model never saw the real rows.

    Either `rows` holds the training rows, or `include` is a function that tells whether given rows are among
    them.
    """

    rows: Any = None
    include: Callable[[Floats], bool] | None = None


@dataclass(frozen=True)
class Sampler:
    """A model that can be asked for fresh rows, with what is known about it."""

    draw: Callable[[int], Any]  # Takes the number of rows.
    training: TrainingRows | None = None
    doubt: str | None = None  # Why its result is at best an estimate.
    is_independent: bool = False  # Its draws are known to be independent, so they need no test.


@dataclass(frozen=True)
class Sizes:
    """How many real rows (n), scored rows (m) and pilots one model is measured with."""

    n: int
    m: int
    pilots: int


@dataclass(frozen=True)
class ModelRows:
    """One model's generated rows, and the real rows to measure them against, all with the same columns."""

    real: Floats
    scored: Floats
    pilots: Floats
    checks: tuple[Checks, ...]
    looks_dependent: bool
    notes: tuple[str, ...]


class ComparisonRows:
    """The real rows and every model's rows. All are read first, so that bad input is refused at once.

    Each of the `models` is a table of rows, a function that takes a number of rows, or a `Sampler`.
    """

    def __init__(
        self,
        real: Any,
        models: Mapping[str, Any],
        fit: Any,
        options: Preparation,
        wanted: RowsWanted,
        progress: ModelProgress,
    ) -> None:
        self._samplers = {name: Sampler(model) for name, model in models.items() if callable(model)}
        self._samplers |= {name: model for name, model in models.items() if isinstance(model, Sampler)}
        real_rows = read_real(real, fit, options)
        self._wanted, self._dimension = wanted, real_rows.dimension
        self._most_rows = max(MOST_VALUES // self._dimension, MIN_ROWS)
        self._generated = self._read_models(real_rows, models, progress)

        # The pilots decide whether real rows with gaps are kept, so they are counted before those rows are.
        count, pilots = len(real_rows.certificate_places), {}
        for name, cells in self._generated.items():
            places = cells.order[: self._sizes(count, len(cells.order)).pilots]
            pilots[name] = replace(cells, values=cells.values[places])
        self.reference = make_reference(
            real_rows, {_subject(name): cells for name, cells in pilots.items()}, options
        )
        count = len(self.reference.certificate_places)
        self.sizes = {
            name: self._sizes(count, len(self._generated[name].order), len(pilots[name].values))
            for name in models
        }
        self._guards = Guards(self.reference, options)
        self._real_checks = self._guards.check_real()
        self._saw_real_rows = {name for name in self._samplers if self._was_trained_on(real_rows, name)}

    @property
    def fit(self) -> Floats:
        """The fit rows, which are the real rows set aside to fix the scaling and the domain.

        If they would not all fit in memory once encoded as vectors, only the first ones are returned.
        """
        return self.reference.fit[: self._most_rows]

    @property
    def notes(self) -> list[str]:
        """The notes on how the real rows were read, and on what was left out."""
        real, notes = self.reference.real, list(self.reference.notes)
        if (held := len(real.order)) < real.count:
            notes.append(f"A random {held:,} of the {real.count:,} real rows were used, to fit in memory.")
        return notes

    def take(self, name: str) -> ModelRows:
        """Return the rows of the model `name`, after testing them for copies and dependence.

        This object then forgets those rows to free memory, so call this only once for each model.
        """
        cells, sizes = self._generated.pop(name).keeping(self.reference.real.names), self.sizes[name]
        sampler = self._samplers.get(name)
        is_independent = sampler is not None and sampler.is_independent
        own_checks = self._guards.check_generated(cells, is_independent, name in self._saw_real_rows)
        return ModelRows(
            real=self.reference.certificate(sizes.n),
            scored=cells.values[cells.order[sizes.pilots : sizes.pilots + sizes.m]],
            pilots=cells.values[cells.order[: sizes.pilots]],
            checks=(own_checks, self._real_checks, Checks(doubt=sampler.doubt if sampler else None)),
            looks_dependent=bool(self._real_checks.doubt or own_checks.doubt),
            notes=(*cells.notes, *_gap_notes(cells), *self._size_notes(cells, sizes)),
        )

    def _read_models(
        self, real: RealRows, models: Mapping[str, Any], progress: ModelProgress
    ) -> dict[str, Cells]:
        """Read the files and arrays first, and then draw from the functions, which may be slow."""
        most = max(min(_MOST_HELD, _MOST_HELD_IN_ALL // len(models)) // len(real.fields), MIN_ROWS)

        def places_to_keep(count: int) -> Indices:
            return samples.random_order(count, Stream.SCORED)[:most]

        generated = {
            name: _read(real, name, places_to_keep, model)
            for name, model in models.items()
            if name not in self._samplers
        }
        for name, cells in generated.items():
            samples.check_count(cells.count, _subject(name))
        wanted = self._sizes(len(real.certificate_places))
        for index, name in enumerate(models):
            if name in self._samplers:
                generated[name] = samples.drawn(
                    self._samplers[name].draw,
                    partial(_read, real, name, np.arange),
                    min(wanted.pilots + wanted.m, most),
                    _subject(name),
                    partial(progress, index, "drawing rows"),
                )
        real.reader.check_exclusions()
        return generated

    def _sizes(self, real: int, available: int | None = None, pilots: int | None = None) -> Sizes:
        """Divide the `available` generated rows into pilots and scored rows, using no row twice."""
        n = min(real, self._most_rows)
        m, useful_pilots = self._wanted(n, self._dimension)
        if pilots is None:
            pilots = min(useful_pilots, self._most_rows)
            if available is not None and available < pilots + m:
                pilots = min(pilots, int(_MOST_PILOT_SHARE * available))
        if available is not None:
            n = min(n, available - pilots)
            m = min(m, available - pilots) // n * n
        return Sizes(n, m, pilots)

    def _was_trained_on(self, real: RealRows, name: str) -> bool:
        """Return whether a sampler's training rows are known to include real rows."""
        training = self._samplers[name].training
        if training is None:
            return False
        if training.include:
            return training.include(self.reference.real.values)
        return self._guards.includes_real_rows(_read(real, name, np.arange, training.rows))

    def _size_notes(self, generated: Cells, sizes: Sizes) -> list[str]:
        """Return a note that says why real rows go unused, if more than a quarter of them do."""
        real, held = len(self.reference.certificate_places), len(generated.values)
        if sizes.n >= 0.75 * real:
            return []
        if sizes.n < sizes.m or len(generated.order) < generated.count or sizes.pilots + sizes.m < held:
            return [f"Only {sizes.n:,} of the {real:,} real rows were measured, to fit in memory."]
        return [
            f"The generated rows are enough for only {sizes.n:,} of the {real:,} real ones. Give more "
            "generated rows to narrow the interval."
        ]


def _read(real: RealRows, name: str, choose: Callable[[int], Indices], given: Any) -> Cells:
    return real.reader.read(given, _subject(name), choose).coded(real.fields, _subject(name))


def _gap_notes(generated: Cells) -> list[str]:
    notes, is_gap, count = [], np.isnan(generated.values), len(generated.values)
    if empty := int(is_gap.all(axis=1).sum()):
        notes.append(
            f"{empty:,} of {count:,} generated rows have no value at all. Each counts as a row of gaps."
        )
    if partly := int(is_gap.any(axis=1).sum()) - empty:
        notes.append(
            f"{partly:,} of {count:,} generated rows have a gap in some column. "
            "These rows are kept, and their missing values count towards the distance."
        )
    return notes


def _subject(name: str) -> str:
    """Return the words with which a message about this model's rows begins."""
    return "The generated rows" if name == UNNAMED else f"The rows of {name!r}"
