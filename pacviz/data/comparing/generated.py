"""Reading each model's rows for a comparison, and dividing them into pilots and scored rows.

A model's *pilots* are generated rows that are set aside for the choices that precede measuring: the box that
rows are clipped to, λ, and the *witness* (the function that gives the lower bound). The model's bounds are
then computed on other rows, the *scored* ones. Only the number of rows decides which become pilots, never
their values.
"""

import hashlib
import itertools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pacviz.data.checks import Checks
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Cells
from pacviz.data.comparing.digests import add_rows, describe_input, input_record
from pacviz.data.comparing.features import Features
from pacviz.data.comparing.guards import Guards
from pacviz.data.comparing.reference import RealRows, Reference, read_real
from pacviz.data.comparing.samples import MOST_VALUES
from pacviz.data.options import Preparation
from pacviz.data.reading.pictures import open_pictures
from pacviz.data.splits import MIN_ROWS
from pacviz.util.arrays import Floats, Indices, Stream
from pacviz.util.errors import InputError
from pacviz.util.text import Json

UNNAMED = "generated"  # The name of a model that was given none.
_MOST_PILOT_SHARE = 0.2
_PREVIEWED_CALLS = 2  # Only so many of a function's batches keep their previews, to save memory.
_MOST_VECTORS_PER_ROW = 4  # Generated pictures and features are slow to make and to match.
# How many generated cells are kept in memory: of one model, and of all models together.
_MOST_HELD, _MOST_HELD_IN_ALL = 25_000_000, 60_000_000

# Takes n and the points' dimension. Returns how many scored rows and how many pilots would be of use.
RowsWanted = Callable[[int, int], tuple[int, int]]
# Takes a model's index (None for the real rows), what is being done, and the share that is done.
ModelProgress = Callable[[int | None, str, float], None]


@dataclass(frozen=True)
class TrainingRows:
    """A model's training data, kept to check that the model never saw the real rows.

    `rows` holds the training rows. For pictures, `include` also tells whether the rows of a table, one
    flattened picture each, are among them.
    """

    rows: Any
    include: Callable[[Floats], bool] | None = None

    def overlap(self, real: RealRows, reference: Reference, guards: Guards, who: str) -> bool:
        """Return whether these rows include real rows. An error in reading them begins with `who`."""
        if self.include and (numbers := real.numbers(reference)) is not None:
            return bool(numbers.size) and self.include(numbers)
        return guards.includes_real_rows(real.read_to_test(self.rows, who))


@dataclass(frozen=True)
class Draw:
    """What a generator pays for, if it was drawn from a posterior that may have seen the real rows."""

    log_density_ratio: float  # ln dρ/dπ at the drawn weights.
    number: int  # The draw's place among those of its posterior, counting from 1.


@dataclass(frozen=True)
class Sampler:
    """A model that can be asked for fresh rows, with what is known about it."""

    draw: Callable[[int], Any]  # Takes the number of rows.
    training: TrainingRows | None = None
    doubt: str | None = None  # Why its result is at best an estimate.
    is_independent: bool = False  # Its draws are known to be independent, so they need no test.
    run_id: str | None = None  # If it draws from a pacviz run.
    run_label: str | None = None
    drawn: Draw | None = None  # If it is one draw from a user's posterior.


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
    cells: Cells  # All the generated rows that were read.
    run: str | None  # The label of the pacviz run that generated them.
    drawn: Draw | None


class ComparisonRows:
    """The real rows and every model's rows. All are read first, so that bad input is refused at once.

    Each of the `models` is a table of rows, a function that takes a number of rows, or a `Sampler`.
    """

    def __init__(
        self,
        real: Any,
        models: Mapping[str, Any],
        fit: Any,
        features: Features | None,
        options: Preparation,
        wanted: RowsWanted,
        progress: ModelProgress,
    ) -> None:
        self._samplers = {name: Sampler(model) for name, model in models.items() if callable(model)}
        self._samplers |= {name: model for name, model in models.items() if isinstance(model, Sampler)}
        self.drawn = {name: sampler.drawn for name, sampler in self._samplers.items() if sampler.drawn}
        self._has_vectors = bool(features or open_pictures(real, samples.REAL))
        real_rows: RealRows
        if self._has_vectors:
            # This module imports pandas, which a table's file does not need.
            from pacviz.data.comparing.vectors import read_vectors

            given = {_subject(name): model for name, model in models.items() if name not in self._samplers}
            real_rows = read_vectors(real, fit, given, features, options, partial(progress, None))
        else:
            real_rows = read_real(real, fit, options)
        self.real_inputs = {"real": describe_input(real), "fit": None if fit is None else describe_input(fit)}
        self.inputs: dict[str, Json] = {}  # A record of each model's rows.
        self._wanted, self._dimension = wanted, real_rows.dimension
        self.most_rows = max(MOST_VALUES // self._dimension, MIN_ROWS)
        most_cells = min(_MOST_HELD, _MOST_HELD_IN_ALL // len(models))
        self._most_generated = max(most_cells // len(real_rows.fields), MIN_ROWS)
        self._generated = self._read_models(real_rows, models, progress)

        # The pilots decide whether real rows with gaps are kept, so they are counted before those rows are.
        count, pilots = len(real_rows.certificate_places), {}
        for name, cells in self._generated.items():
            places = cells.order[: self._sizes(count, len(cells.order)).pilots]
            pilots[name] = replace(cells, values=cells.values[places])
        self._check_who_has_gaps(real_rows, pilots)
        self.reference = real_rows.reference(
            {_subject(name): cells for name, cells in pilots.items()}, options
        )
        count = len(self.reference.certificate_places)
        self.sizes = {
            name: self._sizes(count, len(self._generated[name].order), len(pilots[name].values))
            for name in models
        }
        self._guards = real_rows.guards(self.reference, options)
        self._real_checks = self._guards.check_real()
        self._saw_real_rows = {
            name
            for name, model in self._samplers.items()
            if model.training
            and model.training.overlap(real_rows, self.reference, self._guards, _subject(name))
        }

    @property
    def fit(self) -> Floats:
        """The fit rows, which are the real rows set aside to fix the scaling and the domain.

        If they would not all fit in memory once encoded as vectors, only the first ones are returned.
        """
        return self.reference.fit[: self.most_rows]

    @property
    def notes(self) -> list[str]:
        """The notes on how the real rows were read, and on what was left out."""
        real, notes = self.reference.real, list(self.reference.notes)
        if (held := len(real.order)) < real.count:
            notes.append(f"A random {held:,} of the {real.count:,} real rows were used, to fit in memory.")
        return notes

    @property
    def most_real_rows(self) -> int:
        """About how many real rows fit in memory, counting those that are set aside or left out."""
        real = self.reference.real
        most_measured = min(self.most_rows, (1 - _MOST_PILOT_SHARE) * self._most_generated)
        measured_share = len(self.reference.certificate_places) / len(real.order)
        return int(min(most_measured / measured_share, MOST_VALUES / len(real.names), samples.MOST_REAL_ROWS))

    def generated(self, name: str) -> Cells:
        """Return the rows of the model `name`, which must not have been taken yet."""
        return self._generated[name]

    def take(self, name: str) -> ModelRows:
        """Return the rows of the model `name`, after testing them for copies and dependence.

        This object then forgets those rows to free memory, so call this only once for each model.
        """
        cells, sizes = self._generated.pop(name).keeping(self.reference.real.names), self.sizes[name]
        sampler = self._samplers.get(name)
        is_independent = sampler is not None and sampler.is_independent
        drawn = self.drawn.get(name)
        own_checks, copied = self._guards.check_generated(
            cells, is_independent, name in self._saw_real_rows, drawn.log_density_ratio if drawn else None
        )
        vectors = self.reference.vectors
        return ModelRows(
            real=self.reference.certificate(sizes.n),
            scored=cells.values[cells.order[sizes.pilots : sizes.pilots + sizes.m]],
            pilots=cells.values[cells.order[: sizes.pilots]],
            checks=(
                vectors.checks if vectors else Checks(),
                own_checks,
                self._real_checks,
                Checks(doubt=sampler.doubt if sampler else None),
            ),
            looks_dependent=bool(self._real_checks.doubt or own_checks.doubt),
            notes=(*cells.notes, *_gap_notes(cells), *_copy_notes(copied), *self._size_notes(cells, sizes)),
            cells=cells,
            run=sampler.run_label if sampler else None,
            drawn=drawn,
        )

    def _check_who_has_gaps(self, real: RealRows, pilots: Mapping[str, Cells]) -> None:
        """Refuse to let a drawn generator decide that the other models are measured on rows with gaps.

        That generator has seen the real rows, and only its own bounds pay for that.
        """
        shared = [name for name in real.real.names if all(name in cells.names for cells in pilots.values())]
        with_gaps = [name for name, cells in pilots.items() if np.isnan(cells.keeping(shared).values).any()]
        decides = 0 < len(with_gaps) < len(pilots) and all(name in self.drawn for name in with_gaps)
        if decides and any(np.isnan(cells.values).any() for cells in (real.real, real.fit) if cells):
            raise InputError(
                f"{_subject(with_gaps[0])} have gaps and come from a posterior, which may not decide whether "
                "the other models are measured on real rows with gaps; certify that generator alone."
            )

    def _read_models(
        self, real: RealRows, models: Mapping[str, Any], progress: ModelProgress
    ) -> dict[str, Cells]:
        """Read the files and arrays first, and then draw from the functions, which may be slow."""
        most = self._most_generated
        sizes = self._sizes(len(real.certificate_places))
        useful, generated = min(sizes.pilots + sizes.m, most), {}

        def places_to_keep(count: int) -> Indices:
            # All of a table is tested for copies. Reading pictures or computing features is slow.
            return samples.random_order(count, Stream.SCORED)[: useful if self._has_vectors else most]

        for index, (name, model) in enumerate(models.items()):
            if name not in self._samplers:
                generated[name] = real.read(model, _subject(name), places_to_keep, partial(progress, index))
                samples.check_count(generated[name].count, _subject(name))
                self.inputs[name] = describe_input(model)
        for index, name in enumerate(models):
            if name in self._samplers:
                generated[name] = self._draw(real, name, useful, partial(progress, index, "drawing rows"))
        return generated

    def _draw(self, real: RealRows, name: str, count: int, advance: Callable[[float], None]) -> Cells:
        sampler, digest, calls = self._samplers[name], hashlib.sha256(), itertools.count()

        def read(batch: Any) -> Cells:
            cells = real.read(batch, _subject(name), np.arange, lambda doing, done: None)
            add_rows(digest, batch)
            return cells if next(calls) < _PREVIEWED_CALLS else replace(cells, previews=None)

        cells = samples.drawn(sampler.draw, read, count, real.most_rows_per_call, _subject(name), advance)
        source = "run" if sampler.run_id else "posterior" if sampler.drawn else "function"
        self.inputs[name] = input_record(source, sampler.run_id, digest.hexdigest())
        return cells

    def _sizes(self, real: int, available: int | None = None, pilots: int | None = None) -> Sizes:
        """Divide the `available` generated rows into pilots and scored rows, using no row twice."""
        n = min(real, self.most_rows)
        m, useful_pilots = self._wanted(n, self._dimension)
        m = min(m, _MOST_VECTORS_PER_ROW * n) if self._has_vectors else m
        if pilots is None:
            pilots = min(useful_pilots, self.most_rows)
            if available is not None and available < pilots + m:
                pilots = min(pilots, int(_MOST_PILOT_SHARE * available))
        if available is not None:
            n = min(n, available - pilots)
            m = min(m, available - pilots) // n * n
        return Sizes(n, m, pilots)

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


def _copy_notes(copied: int) -> list[str]:
    if not copied:
        return []
    return [
        f"The generated rows copy about {copied:,} real rows. The bounds pay for that in their kl term, but "
        "the samples give those rows away."
    ]


def _subject(name: str) -> str:
    """Return the words with which a message about this model's rows begins."""
    return "The generated rows" if name == UNNAMED else f"The rows of {name!r}"
