"""Measuring each column of a table by itself, with the kernel distance."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pacviz.bounds.certificate import Evidence
from pacviz.data.comparing.generated import ModelRows
from pacviz.data.comparing.reference import Reference
from pacviz.distances.comparing.contrast import Contrast, find_contrast
from pacviz.distances.distance import Samples
from pacviz.distances.kernel.measurements import measure

_FREQUENCIES = 64  # One column needs few.
_REAL_CELLS, _LEAST_ROWS = 400_000, 500  # A wide table's columns are measured on fewer rows, to save time.
_MOST_DRAWN = 10_000


@dataclass(frozen=True)
class MeasuredColumn:
    """One column of one model: the evidence for its interval, and its values for a picture."""

    name: str
    evidence: Evidence
    contrast: Contrast


def measure_columns(
    points: Samples, own: ModelRows, reference: Reference, evidence: Callable[[dict[str, Any], int], Evidence]
) -> Iterator[MeasuredColumn]:
    """Measure each column on its own coordinates and its marker of gaps, with its own bandwidth.

    `points` are the model's unclipped samples. `evidence` takes the measurements and the number of real rows.
    """
    encoding = reference.encoding
    which_rows = f", and for {reference.row_scope}" if reference.row_scope else ""
    most = max(_REAL_CELLS // len(encoding.fields), _LEAST_ROWS)
    n = min(len(points.real), most)
    for at, (field, start) in enumerate(zip(encoding.fields, encoding.starts, strict=True)):
        kept = [*range(start, start + field.width), len(encoding.middle) + at]
        samples = Samples(
            points.real[:n, kept],
            points.fit[:most, kept],  # They fix the bandwidth, so all models get the same.
            points.fakes[: 4 * n, kept],
            points.pilots[:n, kept],
            points.domain,
        )
        drawn = (rows[:_MOST_DRAWN, [at]] for rows in (own.real, own.scored))
        contrast = find_contrast(next(drawn), next(drawn), [field.name], [field.values])
        found = evidence(measure(samples, _FREQUENCIES), n)
        yield MeasuredColumn(
            field.name, replace(found, scope=f"for the column {field.name!r} alone{which_rows}"), contrast
        )
