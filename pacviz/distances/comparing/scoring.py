"""Measuring several generators against the same real rows, by every distance.

`data/comparing/` reads and checks the rows. This module turns them into points, measures them, and builds
each model's evidence.

*Evidence* is the measurements and facts from which a model's bounds are computed.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from pacviz.bounds.certificate import Evidence
from pacviz.data.checks import Checks
from pacviz.data.comparing.generated import ComparisonRows, ModelRows
from pacviz.data.domain import Everywhere
from pacviz.data.options import Preparation
from pacviz.data.points import Encoding
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.comparing.contrast import find_contrast
from pacviz.distances.comparing.findings import Findings, MeasuredModel, ReferenceSummary
from pacviz.distances.distance import Distance, Samples
from pacviz.distances.evidence import build_evidence
from pacviz.distances.wasserstein.measurements import copies
from pacviz.distances.wasserstein.transport import matching_cost
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.distances.wasserstein.yardsticks import YARDSTICKS, yardsticks
from pacviz.util.arrays import Floats, Stream, random_stream
from pacviz.util.progress import Report

_MOST_YARDSTICK_ROWS = 10_000
_ROUND_OFF = 1e-9  # A row that clipping moves by less is not counted as clipped, though its move is paid for.
_UNSEEN = Checks(
    declared=("The model never saw the real rows: not in training, in tuning or in being picked.",)
)
_SEPARATE_SAMPLES = Checks(
    declared=(
        "The generated points are independent and unselected, and no row is in two of the four samples "
        "(real, fit, scored and pilot).",
    )
)


def score(real: Any, models: Mapping[str, Any], fit: Any, options: Preparation, report: Report) -> Findings:
    """Measure how far each of the named `models` is from the real rows.

    A model is either a table of generated rows, or a function that takes a count and generates that many
    rows. `report` is called with a description of the current step and the percentage of the work done.
    """

    def progress(start: float, percent: float, index: int, doing: str, done: float) -> None:
        which = f"model {index + 1} of {len(models)}: " if len(models) > 1 else ""
        report(which + doing, round(start + percent * (index + done) / len(models)))

    report("reading the rows", 0)
    rows = ComparisonRows(real, models, fit, options, _rows_wanted, partial(progress, 0, 25))
    report("measuring the yardsticks", 25)
    reference, measured = _summarise_reference(rows), []
    for index, name in enumerate(models):
        progress(30, 70, index, "looking for copies", 0)
        own = rows.take(name)
        progress(30, 70, index, "matching the rows", 0.2)
        measured.append(_measure_model(name, own, rows, reference))
        del own  # Its memory is free before the next model is taken.
    return Findings(reference, tuple(measured), among=len(measured))


def _rows_wanted(n: int, dimension: int) -> tuple[int, int]:
    # The kernel distance's witness is as sharp as its pilots are many.
    return n * copies(n, dimension, Everywhere()), max(pilots_wanted(n), n)


def _summarise_reference(rows: ComparisonRows) -> ReferenceSummary:
    reference, encoding = rows.reference, rows.reference.encoding
    count = min(len(reference.fit), _MOST_YARDSTICK_ROWS, *(sizes.n for sizes in rows.sizes.values()))
    enclosure = encoding.box_around(reference.fit)
    real, fit = (enclosure.clip(cells)[0] for cells in (reference.certificate(count), rows.fit))
    costs = yardsticks(real, fit, enclosure.box, random_stream(0, Stream.YARDSTICK))
    return ReferenceSummary(
        columns=reference.real.names,
        dimension=len(reference.real.names),
        units=encoding.scaling.units,
        scaling=encoding.scaling,
        scope=reference.scope,
        left_out=reference.limits,
        unmeasured=tuple(reference.unmeasured),
        fit_rows=len(reference.fit),
        yardsticks={name: costs[f"{name}_transport"] for name in YARDSTICKS},
        yardstick_rows=count,
        notes=(*rows.notes, *reference.warnings),
        warnings=reference.warnings,
    )


def _measure_model(
    name: str, own: ModelRows, rows: ComparisonRows, reference: ReferenceSummary
) -> MeasuredModel:
    encoding, count = rows.reference.encoding, reference.yardstick_rows
    categories = [field.values for field in encoding.fields]
    contrast = find_contrast(own.real, own.scored, reference.columns, categories)

    # Each model has a box of its own, so that a broken model widens no other model's interval.
    enclosure = encoding.box_around(rows.reference.fit, own.pilots)
    (real, real_moves), (fakes, fake_moves) = enclosure.clip(own.real), enclosure.clip(own.scored)
    fit, pilots = (enclosure.clip(cells)[0] for cells in (rows.fit, own.pilots))
    clipped = Samples(real, fit, fakes, pilots, enclosure.box)
    outside = _outside(real_moves, fake_moves)

    evidence = {}
    for distance in DISTANCES.values():
        if distance.needs_bounded_domain:
            evidence[distance.name] = _evidence(distance, clipped, own, reference, outside)
        else:
            evidence[distance.name] = _evidence(distance, _unclipped(own, rows.fit, encoding), own, reference)
    yardstick = matching_cost(real[:count], fakes[:count], enclosure.box)
    return MeasuredModel(
        name=name,
        evidence=evidence,
        n=len(real),
        m=len(fakes),
        diameter=enclosure.box.diameter,
        yardstick=yardstick + float(real_moves[:count].mean() + fake_moves[:count].mean()),
        real_clipped_share=float(np.mean(real_moves > _ROUND_OFF)),
        clipped_share=float(np.mean(fake_moves > _ROUND_OFF)),
        contrast=contrast,
        notes=own.notes,
        domain=enclosure.ranges(),
        looks_dependent=own.looks_dependent,
    )


def _outside(real_moves: Floats, fake_moves: Floats) -> float:
    """Return the mean distance by which clipping moved a real row and a generated one, plus a margin.

    The margin is three standard errors. Where a few far rows make up the mean, it is often too low alone.
    """
    error = np.hypot(*(moves.std() / np.sqrt(len(moves)) for moves in (real_moves, fake_moves)))
    return float(real_moves.mean() + fake_moves.mean() + 3 * error)


def _unclipped(own: ModelRows, fit: Floats, encoding: Encoding) -> Samples:
    real, fit, fakes, pilots = map(encoding.points, (own.real, fit, own.scored, own.pilots))
    return Samples(real, fit, fakes, pilots, Everywhere())


def _evidence(
    distance: Distance,
    samples: Samples,
    own: ModelRows,
    reference: ReferenceSummary,
    outside: float | None = None,
) -> Evidence:
    """Measure one distance for one model, and return the evidence for its bounds.

    `outside` is the mean distance by which clipping to the domain moved the rows, or None if they were not
    clipped.
    """
    checks = [_UNSEEN, *own.checks, _SEPARATE_SAMPLES]
    if outside is not None:
        clipping = (
            f"Distances are in {reference.units}. The rows are clipped to a box, and the upper end pays for "
            "how far that moved them."
        )
        checks.append(Checks(checked=(clipping,)))
    facts = {
        "n": len(samples.real),
        "diameter": samples.domain.diameter,
        "outside": outside,
        "model_unseen": True,
    }
    return build_evidence(distance.measure(samples), facts, checks, first_hand=True, scope=reference.scope)
