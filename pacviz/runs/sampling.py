"""Sampling points from a stored run's final model, and the limit on their number."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

from pacviz.models.catalogue import make_settings
from pacviz.runs import report
from pacviz.runs.disk.folder import RunFolder
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError, described

_MOST_POINTS = 10_000_000
_MOST_NUMBERS = 100_000_000


@dataclass(frozen=True)
class Samples:
    """Points from a run's final model, which are drawn in batches as they are iterated over."""

    run: RunFolder
    count: int
    seed: int

    @staticmethod
    def checked(run: RunFolder, count: Any, seed: int) -> "Samples":
        """Check the count, the seed and that the run has a final model, and return its samples."""
        dimension = run.plan.space.dimension
        most = min(_MOST_POINTS, _MOST_NUMBERS // dimension)
        is_number = isinstance(count, Real)
        if not is_number or not 1 <= count <= most or count != int(count):
            why = f" Each sample has {dimension:,} numbers." if most < _MOST_POINTS else ""
            wanted = f"a whole number from 1 to {most:,}"
            raise InputError(f"The number of samples must be {wanted}, not {described(count)}.{why}")
        seed = make_settings(run.launch.model, {"seed": seed}).seed
        report.last_certified(run)
        return Samples(run, int(count), seed)

    @property
    def columns(self) -> list[str]:
        space = self.run.plan.space
        return list(space.columns or (f"pixel{index}" for index in range(space.dimension)))

    def __iter__(self) -> Iterator[Floats]:
        from pacviz.runs.training.final_model import generate_pieces

        return generate_pieces(self.run, self.count, self.seed)
