"""Measuring generators against the real rows.

Which rows are pilots, which are scored, n and k follow from the samples' sizes alone.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from pacviz.bounds.premises import NO_FARTHER_ROWS
from pacviz.bounds.result import Assumption
from pacviz.data.comparing import samples
from pacviz.data.comparing.cells import Cells
from pacviz.data.comparing.reference import RealRows, Reference, make_reference, read_real
from pacviz.data.comparing.samples import MOST_VALUES
from pacviz.data.domain import Everywhere
from pacviz.data.options import Preparation
from pacviz.data.splits import MIN_ROWS
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.distances.comparing.findings import Ground, Measured, Model
from pacviz.distances.comparing.guards import Checked, Guards
from pacviz.distances.wasserstein import measurements as distance
from pacviz.distances.wasserstein import rows
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS, yardsticks
from pacviz.util.arrays import Floats, Indices, Stream, random_stream
from pacviz.util.progress import Report

ONLY = "generated"  # The name of a model that was given none.
_MOST_PILOT_SHARE = 0.2
_MOST_YARDSTICK_ROWS = 10_000
_MOST_HELD, _MOST_HELD_IN_ALL = 25_000_000, 60_000_000  # Generated cells: of one model, and of all.
_ROUND_OFF = 1e-9  # A row that is moved less is not counted among the moved ones, though its move is paid.
_UNSEEN = Assumption(
    "declared", "The model never saw the real rows: not in training, in tuning or in being picked."
)


@dataclass(frozen=True)
class TrainingRows:
    """What a model was trained on: the `rows` themselves, or a test of whether it `holds` some real rows."""

    rows: Any = None
    holds: Callable[[Floats], bool] | None = None


@dataclass(frozen=True)
class Sampler:
    """A function of a count, with what is known of it. `doubt` says why its result is at best an estimate."""

    draw: Callable[[int], Any]
    training: TrainingRows | None = None
    doubt: str | None = None
    is_independent: bool = False


@dataclass(frozen=True)
class _Sizes:
    n: int
    m: int
    pilots: int


def score(real: Any, models: Mapping[str, Any], fit: Any, options: Preparation, report: Report) -> Measured:
    """Each model is rows or a function of a count. Every table is checked before any long work.

    `report` is told what is being done, and how many percent of the work are done.
    """

    def step(start: float, share: float, index: int, doing: str, done: float) -> None:
        which = f"model {index + 1} of {len(models)}: " if len(models) > 1 else ""
        report(which + doing, round(start + share * (index + done) / len(models)))

    report("reading the rows", 0)
    samplers = {name: Sampler(model) for name, model in models.items() if callable(model)}
    samplers |= {name: model for name, model in models.items() if isinstance(model, Sampler)}
    real_rows = read_real(real, fit, options)
    generated = _generated(real_rows, models, samplers, partial(step, 0, 25))
    count, dimension = len(real_rows.certificate_places), real_rows.dimension
    pilots = {name: _sizes(count, dimension, len(cells.order)).pilots for name, cells in generated.items()}
    shown = {
        _who(name): replace(cells, values=cells.values[cells.order[: pilots[name]]])
        for name, cells in generated.items()
    }
    reference = make_reference(real_rows, shown, options)
    guards = Guards(reference, options)
    saw_real = {
        name: _saw_real_rows(one, name, real_rows, reference, guards) for name, one in samplers.items()
    }
    del real_rows, shown

    count = len(reference.certificate_places)
    sizes = {name: _sizes(count, dimension, len(generated[name].order), pilots[name]) for name in models}
    report("measuring the yardsticks", 25)
    few = min(len(reference.fit), _MOST_YARDSTICK_ROWS, *(size.n for size in sizes.values()))
    ground, of_real, measured = _ground(reference, few, dimension), guards.of_real(), []
    for index, name in enumerate(models):
        cells, sampler = generated.pop(name).keeping(reference.real.names), samplers.get(name)
        step(30, 70, index, "looking for copies", 0)
        own = guards.of_generated(cells, bool(sampler and sampler.is_independent), saw_real.get(name, False))
        step(30, 70, index, "matching the rows", 0.2)
        model = _measure(name, cells, sizes[name], reference, ground, dimension)
        measured.append(_with_premises(model, of_real, own, sampler.doubt if sampler else None))
    return Measured(ground, tuple(measured), among=len(measured))


def _generated(
    real: RealRows,
    models: Mapping[str, Any],
    samplers: Mapping[str, Sampler],
    step: Callable[[int, str, float], None],
) -> dict[str, Cells]:
    """Files and arrays are read first, and then the functions are drawn from."""
    most = max(min(_MOST_HELD, _MOST_HELD_IN_ALL // len(models)) // len(real.fields), MIN_ROWS)

    def held(count: int) -> Indices:
        return samples.random_order(count, Stream.SCORED)[:most]

    def read(name: str, choose: Callable[[int], Indices], given: Any) -> Cells:
        return real.reader.read(given, _who(name), choose).coded(real.fields, _who(name))

    generated = {name: read(name, held, model) for name, model in models.items() if name not in samplers}
    for name, cells in generated.items():
        samples.check_count(cells.count, _who(name))
    wanted = _sizes(len(real.certificate_places), real.dimension)
    for index, name in enumerate(models):
        if name in samplers:
            generated[name] = samples.drawn(
                samplers[name].draw,
                partial(read, name, np.arange),
                min(wanted.pilots + wanted.m, most),
                _who(name),
                partial(step, index, "drawing rows"),
            )
    real.reader.check_exclusions()
    return generated


def _sizes(real: int, dimension: int, available: int | None = None, pilots: int | None = None) -> _Sizes:
    """No generated row serves twice, which would certify the file and not the model."""
    most = max(MOST_VALUES // dimension, MIN_ROWS)
    n = min(real, most)
    m = n * distance.copies(n, dimension, Everywhere())
    if pilots is None:
        pilots = min(pilots_wanted(n), most)
        if available is not None and available < pilots + m:
            pilots = min(pilots, int(_MOST_PILOT_SHARE * available))
    if available is not None:
        n = min(n, available - pilots)
        m = min(m, available - pilots) // n * n
    return _Sizes(n, m, pilots)


def _saw_real_rows(sampler: Sampler, name: str, real: RealRows, reference: Reference, guards: Guards) -> bool:
    if sampler.training is None:
        return False
    if sampler.training.holds:
        return sampler.training.holds(reference.real.values)
    return guards.holds_real_rows(
        real.reader.read(sampler.training.rows, _who(name), np.arange).coded(real.fields, _who(name))
    )


def _fit_rows(reference: Reference, dimension: int) -> Floats:
    """As many as fit in memory as points."""
    return reference.fit[: max(MOST_VALUES // dimension, MIN_ROWS)]


def _ground(reference: Reference, few: int, dimension: int) -> Ground:
    encoding, notes = reference.encoding, list(reference.notes)
    enclosure = encoding.box_around(reference.fit)
    real, fit = (
        enclosure.clip(cells)[0] for cells in (reference.certificate(few), _fit_rows(reference, dimension))
    )
    found = yardsticks(real, fit, enclosure.box, random_stream(0, Stream.YARDSTICK))
    if (held := len(reference.real.order)) < reference.real.count:
        notes.append(
            f"A random {held:,} of the {reference.real.count:,} real rows were used, to fit in memory."
        )
    return Ground(
        columns=reference.real.names,
        units=encoding.scaling.units,
        scaling=encoding.scaling,
        scope=reference.scope,
        limits=reference.limits,
        unmeasured=tuple(reference.unmeasured),
        fit_rows=len(reference.fit),
        yardsticks={name: found[f"{name}_transport"] for name in YARDSTICKS},
        yardstick_rows=few,
        notes=(*notes, *reference.warnings),
        warnings=reference.warnings,
    )


def _measure(
    name: str, generated: Cells, sizes: _Sizes, reference: Reference, ground: Ground, dimension: int
) -> Model:
    encoding, few = reference.encoding, ground.yardstick_rows
    pilot_cells = generated.values[generated.order[: sizes.pilots]]
    scored = generated.values[generated.order[sizes.pilots : sizes.pilots + sizes.m]]
    certificate = reference.certificate(sizes.n)
    contrast = find_contrast(certificate, scored, ground.columns, [field.values for field in encoding.fields])

    enclosure = encoding.box_around(reference.fit, pilot_cells)
    (real, real_moves), (fakes, fake_moves) = enclosure.clip(certificate), enclosure.clip(scored)
    del certificate, scored
    fit, pilots = (enclosure.clip(cells)[0] for cells in (_fit_rows(reference, dimension), pilot_cells))
    evidence = distance.evidence(real, fit, fakes, pilots, enclosure.box)
    outside = float(real_moves.mean() + fake_moves.mean())
    clipping = (
        f"Distances are in {ground.units}. The rows are clipped to a box, and the upper end pays for how far "
        "that moved them."
    )
    return Model(
        name,
        replace(
            evidence,
            measured={**evidence.measured, "outside": outside},
            assumptions=(*evidence.assumptions, Assumption("checked", clipping), NO_FARTHER_ROWS),
            scope=ground.scope,
        ),
        yardstick=rows.matching_cost(real[:few], fakes[:few], enclosure.box)
        + float(real_moves[:few].mean() + fake_moves[:few].mean()),
        real_moved=float(np.mean(real_moves > _ROUND_OFF)),
        moved=float(np.mean(fake_moves > _ROUND_OFF)),
        contrast=contrast,
        notes=(*generated.notes, *_notes(generated, sizes, reference)),
        domain=enclosure.ranges(),
    )


def _with_premises(model: Model, real: Checked, generated: Checked, doubt: str | None) -> Model:
    evidence = replace(
        model.evidence,
        assumptions=(_UNSEEN, *generated.assumptions, *real.assumptions, *model.evidence.assumptions),
        doubt="; and ".join(filter(None, [real.dependence, generated.dependence, doubt])) or None,
    )
    return replace(model, evidence=evidence, looks_dependent=bool(real.dependence or generated.dependence))


def _notes(generated: Cells, sizes: _Sizes, reference: Reference) -> list[str]:
    notes, is_gap, count = [], np.isnan(generated.values), len(generated.values)
    if empty := int(is_gap.all(axis=1).sum()):
        notes.append(
            f"{empty:,} of {count:,} generated rows have no value at all. Each counts as a row of gaps."
        )
    if partly := int(is_gap.any(axis=1).sum()) - empty:
        notes.append(
            f"{partly:,} of {count:,} generated rows have a gap in some column. The gaps are measured."
        )
    if sizes.n < 0.75 * (real := len(reference.certificate_places)):
        if sizes.n < sizes.m or len(generated.order) < generated.count or sizes.pilots + sizes.m < count:
            notes.append(f"{sizes.n:,} of the {real:,} real rows were measured, to fit in memory.")
        else:
            notes.append(
                f"The generated rows are enough for only {sizes.n:,} of the {real:,} real ones. More would "
                "narrow the interval."
            )
    return notes


def _who(name: str) -> str:
    return "The generated rows" if name == ONLY else f"The rows of {name!r}"
