"""What every model on a bounded domain measures of its samples: the interval's inputs and the yardsticks."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from pacviz.data.domain import Domain
from pacviz.data.splits import Splits
from pacviz.distances.wasserstein import measurements as distance
from pacviz.distances.wasserstein import rows
from pacviz.distances.wasserstein.rows import Rows
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.distances.wasserstein.yardsticks import without_fitting, yardsticks
from pacviz.models.measuring import sample_distance
from pacviz.util.arrays import Floats, Stream, Streams

Draw = Callable[[np.random.Generator, int], Rows]  # So many points of the one generator that is measured.
_MATCHED_ROWS = 4096


class DistanceMeter:
    """For one model's splits. What training cannot change is estimated once, on the first `estimate_rows`.

    They are not `wanted` by a recipe that lists none of them. Then only images get any: two yardsticks.
    """

    def __init__(self, splits: Splits, streams: Streams, estimate_rows: int, wanted: bool) -> None:
        self.splits, self.streams, self.domain = splits, streams, splits.space.domain
        self.wanted = wanted and self.domain.diameter is not None
        self._few = splits.certificate[:estimate_rows]

    def in_full(self, frame: int, fakes: Rows, draw: Draw, transport: float | None) -> dict[str, Any]:
        """`fakes` are n points of `draw`, and `transport` is their U, if the model has measured it."""
        real, fit, domain, n = self.splits.certificate, self.splits.fit, self.domain, len(fakes)
        if not self.wanted:
            return without_fitting(real, fit, domain) if self.splits.space.is_image else {}
        own = {} if transport is not None else {"model_transport": rows.matching_cost(real, fakes, domain)}
        if more := (self._copies(n) - 1) * n:
            fakes = np.concatenate([fakes, draw(self.streams(Stream.SCORED, frame), more)])
        pilots = draw(self.streams(Stream.PILOT, frame), pilots_wanted(n))
        own |= yardsticks(real, fit, domain, self.streams(Stream.YARDSTICK))
        return own | distance.measure(real, fit, fakes, pilots, domain, transport)

    def estimate(self, n: int, fakes: Rows, transport: float) -> dict[str, float]:
        """The inputs of `w1-upper` for n rows, from a U that is known. It matches nothing."""
        if not self.wanted:
            return self._yardsticks
        spread = self._radius(fakes)
        own = {"copies": float(self._copies(n)), "repeated_transport": transport}
        return self._yardsticks | self._of_the_data | own | {"fake_radii": spread, "pilot_radii": spread}

    def fit_transport(self, final: bool, real_transport: float) -> float:
        """U between the certificate rows and as many fit rows. That yardstick serves where it can."""
        real, fit = self.splits.certificate, self.splits.fit
        if not final:
            return real_transport if self.splits.space.is_image else self._finer_fit_transport
        if len(fit) >= len(real):
            return real_transport
        return rows.matching_cost(real, rows.repeated(fit, len(real)), self.domain)

    @cached_property
    def _finer_fit_transport(self) -> float:
        """A Lipschitz constant multiplies it, so a coarse matching of a few rows would mislead."""
        real = self.splits.certificate[:_MATCHED_ROWS]
        return rows.matching_cost(real, rows.repeated(self.splits.fit, len(real)), self.domain)

    @cached_property
    def _yardsticks(self) -> dict[str, float]:
        few, fit, on_images = self._few, self.splits.fit, self.splits.space.is_image
        if not self.wanted:
            return without_fitting(few, fit, self.domain) if on_images else {}
        rng, cost = self.streams(Stream.YARDSTICK), rows.matching_cost if on_images else _coarse_cost
        return yardsticks(few, fit[: 4 * len(few)] if on_images else fit, self.domain, rng, cost)

    @cached_property
    def _centre(self) -> Floats:
        return rows.mean(self.splits.fit[:_MATCHED_ROWS], self.domain)

    @cached_property
    def _of_the_data(self) -> dict[str, float]:
        spreads = {
            "radii": self._radius(self._few),
            "fit_radii": self._radius(self.splits.fit[:_MATCHED_ROWS]),
        }
        return spreads | {"reach": rows.reach(self._centre, self.domain)}

    def _radius(self, sample: Rows) -> float:
        return float(np.sqrt(np.square(rows.radii(sample, self._centre, self.domain)).mean()))

    def _copies(self, n: int) -> int:
        return distance.copies(n, self.splits.space.dimension, self.domain)


def _coarse_cost(x: Rows, y: Rows, domain: Domain) -> float:
    return sample_distance(rows.points(x, domain), rows.points(y, domain), final=False)
