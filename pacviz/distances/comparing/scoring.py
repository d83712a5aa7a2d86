"""Measuring several generators against the same real rows, by every distance.

`data/comparing/` reads and checks the rows. This module turns them into points, measures them, and builds
each model's evidence.

*Evidence* is the measurements and facts from which a model's bounds are computed.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pacviz.bounds.certificate import Evidence
from pacviz.bounds.draws import PLANNED_KLS, nearest_plan, share_of_draw
from pacviz.bounds.theorem import Inputs
from pacviz.data.checks import Checks
from pacviz.data.comparing.features import Features
from pacviz.data.comparing.generated import ComparisonRows, Draw, ModelRows
from pacviz.data.comparing.reference import Advance, Reference
from pacviz.data.domain import Everywhere
from pacviz.data.options import Preparation
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.comparing.columns import measure_columns
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.distances.comparing.copying import estimate_copying
from pacviz.distances.comparing.examples import MOST_CANDIDATES, Examples, as_written, highest
from pacviz.distances.comparing.findings import Findings, MeasuredModel, ReferenceSummary
from pacviz.distances.distance import Samples
from pacviz.distances.evidence import build_evidence
from pacviz.distances.kernel.measurements import Witness
from pacviz.distances.rows import clipping_cost
from pacviz.distances.wasserstein.measurements import copies
from pacviz.distances.wasserstein.transport import matching_cost
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS, yardsticks
from pacviz.util.arrays import Stream, random_stream
from pacviz.util.progress import Report

_MOST_YARDSTICK_ROWS = 10_000
_ROUND_OFF = 1e-9  # A row that clipping moves by less is not counted as clipped, though its move is paid for.
_UNSEEN = Checks(
    declared=("The model never saw the real rows: not in training, in tuning or in being picked.",)
)
_SEEN_ONLY_BY_THE_POSTERIOR = (
    "Only the posterior's training saw the real rows. Its prior, which is the module as given and σ₀, and "
    "the sampling function never did: not in training, in tuning, in scaling or in being picked.",
    "The draw was not picked among other Posterior objects, or among checkpoints in other processes.",
)
_SEPARATE_SAMPLES = Checks(
    declared=(
        "The generated points are independent and unselected, and no row is in two of the four samples "
        "(real, fit, scored and pilot).",
    )
)


def score(
    real: Any,
    models: Mapping[str, Any],
    fit: Any,
    options: Preparation,
    report: Report,
    features: Features | None = None,
) -> Findings:
    """Measure how far each of the named `models` is from the real rows.

    A model is either its generated rows, or a function that takes a count and generates that many rows.
    `report` is called with a description of the current step and the percentage of the work done.
    """
    percent, reading = 0, 80 if features else 25  # Features are computed as the rows are read.

    def progress(start: float, end: float, index: int | None, doing: str, done: float) -> None:
        nonlocal percent
        if index is None:  # The real rows come before the models, and take a third of the reading.
            percent = round(start * done)
        else:
            doing = f"model {index + 1} of {len(models)}: {doing}" if len(models) > 1 else doing
            percent = max(percent, round(start + (end - start) * (index + done) / len(models)))
        report(doing, percent)

    report("reading the rows", 0)
    rows = ComparisonRows(
        real, models, fit, features, options, _rows_wanted, partial(progress, reading / 3, reading)
    )
    report("measuring the yardsticks", reading)
    reference, copying, measured = _summarise_reference(rows, options), estimate_copying(rows), []
    for index, name in enumerate(models):
        advance = partial(progress, reading + 5, 100, index)
        advance("looking for copies", 0)
        own = rows.take(name)
        model = _measure_model(name, own, rows, reference, advance)
        measured.append(replace(model, copying=copying.get(name)))
        del own  # Its memory is free before the next model is taken.
    return Findings(reference, tuple(measured), among=len(measured))


def _rows_wanted(n: int, dimension: int) -> tuple[int, int]:
    # The kernel distance's witness is as sharp as its pilots are many.
    return n * copies(n, dimension, Everywhere()), max(pilots_wanted(n), n)


def _summarise_reference(rows: ComparisonRows, options: Preparation) -> ReferenceSummary:
    reference, encoding, vectors = rows.reference, rows.reference.encoding, rows.reference.vectors
    count = min(len(reference.fit), _MOST_YARDSTICK_ROWS, *(sizes.n for sizes in rows.sizes.values()))
    enclosure = encoding.box_around(reference.fit)
    real, fit = (enclosure.clip(cells)[0] for cells in (reference.certificate(count), rows.fit))
    costs = yardsticks(real, fit, enclosure.box, random_stream(0, Stream.YARDSTICK))
    return ReferenceSummary(
        columns=() if vectors else reference.real.names,
        dimension=len(reference.real.names),
        units=vectors.units if vectors else encoding.scaling.units,
        scaling=None if vectors else encoding.scaling,
        scope=reference.scope,
        left_out=reference.limits,
        unmeasured=tuple(reference.unmeasured),
        fit_rows=len(reference.fit),
        yardsticks={name: costs[f"{name}_transport"] for name in YARDSTICKS},
        yardstick_rows=count,
        notes=(*rows.notes, *reference.warnings),
        warnings=reference.warnings,
        options=options.model_dump(mode="json") | {"features": vectors and vectors.features},
        inputs=rows.real_inputs,
        row_scope=reference.row_scope,
        real_rows=len(reference.real.order),
        most_real_rows=rows.most_real_rows,
    )


def _measure_model(
    name: str, own: ModelRows, rows: ComparisonRows, summary: ReferenceSummary, advance: Advance
) -> MeasuredModel:
    advance("matching the rows", 0.1)
    model, reference = _measure_clipped(name, own, rows, summary), rows.reference
    advance("measuring the kernel distance", 0.7)
    real, fit, fakes, pilots = map(reference.points, (own.real, rows.fit, own.scored, own.pilots))
    samples = Samples(real, fit, fakes, pilots, Everywhere())

    def evidence(measured: dict[str, Any], n: int) -> Evidence:
        return _evidence(measured, {"n": n, "diameter": None}, own.checks, summary, own.drawn)

    unbounded = (distance for distance in DISTANCES.values() if not distance.needs_bounded_domain)
    measured = {distance.name: evidence(distance.measure(samples), len(real)) for distance in unbounded}
    model = replace(
        model, evidence={**model.evidence, **measured}, examples=_examples(samples, own, reference)
    )
    if reference.vectors:
        return model
    advance("measuring each column", 0.85)
    categories = [field.values for field in reference.encoding.fields]
    return replace(
        model,
        contrast=find_contrast(own.real, own.scored, summary.columns, categories),
        columns=tuple(measure_columns(samples, own, reference, evidence)),
    )


def _measure_clipped(
    name: str, own: ModelRows, rows: ComparisonRows, summary: ReferenceSummary
) -> MeasuredModel:
    """Clip a model's samples to a box, and measure the distances that need one."""
    # Each model has a box of its own, so that a broken model widens no other model's interval.
    enclosure = rows.reference.encoding.box_around(rows.reference.fit, own.pilots)
    (real, real_moves), (fakes, fake_moves) = enclosure.clip(own.real), enclosure.clip(own.scored)
    fit, pilots = (enclosure.clip(cells)[0] for cells in (rows.fit, own.pilots))
    clipped, count = Samples(real, fit, fakes, pilots, enclosure.box), summary.yardstick_rows
    facts, checks = {"n": len(real), "diameter": enclosure.box.diameter}, list(own.checks)
    vectors = rows.reference.vectors
    if not vectors or vectors.features:  # Pixels always lie in their box.
        facts["outside"] = clipping_cost(real_moves, fake_moves)
        clipping = (
            f"W₁ is in {summary.units}. Its rows are clipped to a box, and its upper end pays for how far "
            "that moved them."
        )
        checks.append(Checks(checked=(clipping,)))
    bounded = (distance for distance in DISTANCES.values() if distance.needs_bounded_domain)
    yardstick = matching_cost(real[:count], fakes[:count], enclosure.box)
    return MeasuredModel(
        name=name,
        evidence={
            each.name: _evidence(each.measure(clipped), facts, checks, summary, own.drawn) for each in bounded
        },
        n=len(real),
        m=len(fakes),
        diameter=enclosure.box.diameter,
        yardstick=yardstick + float(real_moves[:count].mean() + fake_moves[:count].mean()),
        real_clipped_share=float(np.mean(real_moves > _ROUND_OFF)),
        clipped_share=float(np.mean(fake_moves > _ROUND_OFF)),
        input=rows.inputs[name],
        run=own.run,
        notes=own.notes,
        domain=[] if vectors else enclosure.ranges(),
        looks_dependent=own.looks_dependent,
        drawn=own.drawn,
    )


def _examples(samples: Samples, own: ModelRows, reference: Reference) -> Examples:
    """Find the real rows at which the witness is highest, and the generated ones at which it is lowest."""
    witness, vectors, found = Witness.fitted(samples), reference.vectors, []
    for sign, cells, rows in ((1, reference.real, own.real), (-1, own.cells, own.scored)):
        candidates = (
            cells.values[cells.previews.places[:MOST_CANDIDATES]]
            if cells.previews
            else rows[:MOST_CANDIDATES]
        )
        places = highest(sign * witness(reference.points(candidates)), bool(vectors and not vectors.header))
        found.append(
            cells.previews.shown[places]
            if cells.previews
            else as_written(candidates[places], reference.encoding.fields)
        )
    if not vectors:
        return Examples(found[0], found[1], reference.real.names)
    private = (*vectors.free_text, *vectors.labels)
    return Examples(found[0], found[1], vectors.header, private=private)


def _evidence(
    measured: Inputs, facts: Inputs, checks: Sequence[Checks], summary: ReferenceSummary, drawn: Draw | None
) -> Evidence:
    """Build the evidence of a model that never saw the real rows, or else of a `drawn` one, which pays."""
    build = partial(build_evidence, measured, first_hand=True, scope=summary.scope)
    if drawn is None:
        return build({**facts, "model_unseen": True}, [_UNSEEN, *checks, _SEPARATE_SAMPLES])
    ratio, plan = drawn.log_density_ratio, nearest_plan(drawn.log_density_ratio)
    paid = (
        f"The generator is draw {drawn.number} of its posterior, and λ plans for a KL of {plan:,.0f} nats, "
        f"one of {len(PLANNED_KLS)} fixed values. The allowance pays for both choices. All others, such as "
        "the domain, depend on the certificate rows only through the drawn generator."
    )
    return build(
        {**facts, "prior_unseen": True, "log_density_ratio": ratio, "planned_kl": plan},
        [Checks(checked=(paid,), declared=_SEEN_ONLY_BY_THE_POSTERIOR), *checks, _SEPARATE_SAMPLES],
        share_of_draw=share_of_draw(drawn.number, plan),
    )
