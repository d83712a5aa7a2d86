"""Measuring a model's samples during a run: the inputs of every distance's bounds, and the yardsticks.

The final frame is measured in full, by every distance. Earlier frames only estimate W₁'s upper bound, from
the matching cost U that the model has measured anyway.

A *frame* is a run's measurements at one step of training. The *fit rows* are the real rows set aside for
training and other choices; bounds are computed on the *certificate rows*. A *yardstick* is the distance
from the data to a simple stand-in for a model, such as a Gaussian.
"""

from collections.abc import Callable, Collection
from functools import cached_property, partial
from typing import Any

import numpy as np

from pacviz.data.domain import Domain
from pacviz.data.splits import Splits
from pacviz.distances import rows
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.distance import Samples
from pacviz.distances.rows import Rows
from pacviz.distances.wasserstein import W1, measurements
from pacviz.distances.wasserstein.transport import matching_cost
from pacviz.distances.wasserstein.witness import pilots_wanted
from pacviz.distances.wasserstein.yardsticks import without_fitting, yardsticks
from pacviz.models.measuring import sample_distance
from pacviz.util.arrays import Floats, Stream, Streams
from pacviz.util.threads import side_by_side

# Takes a random generator and a count, and returns that many points of the model that is being measured.
Draw = Callable[[np.random.Generator, int], Rows]
_MATCHED_ROWS = 4096


class DistanceMeter:
    """Measures the distances between one model's samples and its real data.

    `measures` names the measurements that the run was set up to take. A distance is skipped if none of its
    measurements is named there, which happens for a run that is older than the distance. Quick estimates read
    only the first `estimate_rows` rows of a split. Values that do not depend on the model are estimated once
    and then reused.
    """

    def __init__(
        self,
        splits: Splits,
        streams: Streams,
        estimate_rows: int,
        measures: Collection[str],
        fit_was_cut: bool = False,
        careful_witness: bool = True,
    ) -> None:
        self._careful_witness = careful_witness
        self.splits, self.streams, self.domain = splits, streams, splits.space.domain
        self.distances = [
            distance
            for distance in DISTANCES.values()
            if any(name in measures for name in distance.measurements)
            and (self.domain.diameter is not None or not distance.needs_bounded_domain)
        ]
        self.measures_w1 = W1 in self.distances
        # The yardstick of real rows needs about n of them. If a user has cut the fit split, take test rows.
        lacks_rows = fit_was_cut and len(splits.fit) < min(len(splits.certificate), len(splits.test))
        self._other_real_rows = splits.test if lacks_rows else splits.fit
        self._few_real_rows = splits.certificate[:estimate_rows]

    def in_full(self, frame: int, fakes: Rows, draw: Draw, transport: float | None) -> dict[str, Any]:
        """Take the final measurements of every distance, and the yardsticks.

        `fakes` are n points from `draw`. `transport` is their matching cost, if the model has measured it.
        """
        real, fit, n = self.splits.certificate, self.splits.fit, len(fakes)
        measure_yardsticks = partial(self._final_yardsticks, fakes, transport)
        if not self.distances:
            return measure_yardsticks()
        if more := (self._copies(n) - 1) * n:
            fakes = np.concatenate([fakes, draw(self.streams(Stream.SCORED, frame), more)])
        pilots = draw(self.streams(Stream.PILOT, frame), pilots_wanted(n))
        samples = Samples(real, fit, fakes, pilots, self.domain, transport, self._careful_witness)
        tasks = [measure_yardsticks, *(partial(distance.measure, samples) for distance in self.distances)]
        return side_by_side(tasks, fakes.size)

    def estimate(self, n: int, fakes: Rows, transport: float) -> dict[str, float]:
        """Estimate the inputs of `w1-upper` for n rows, reusing the matching cost `transport`."""
        if not self.measures_w1:
            return self._estimated_yardsticks
        spread = self._root_mean_square_radius(fakes)
        return {
            **self._estimated_yardsticks,
            **self._spread_of_the_data,
            "copies": float(self._copies(n)),
            "repeated_transport": transport,
            "fake_radii": spread,
            "pilot_radii": spread,
        }

    def fit_transport(self, final: bool, real_transport: float) -> float:
        """Return the cost of matching the certificate rows with equally many fit rows.

        `real_transport` is a similar cost that was already measured as a yardstick. To save time, it is
        returned instead where it is the same number, and for a quick estimate on images.
        """
        real, fit = self.splits.certificate, self.splits.fit
        if not final:
            return real_transport if self.splits.space.is_image else self._estimated_fit_transport
        if len(fit) >= len(real):
            return real_transport
        return matching_cost(real, rows.repeated(fit, len(real)), self.domain)

    def _final_yardsticks(self, fakes: Rows, transport: float | None) -> dict[str, float]:
        real, fit, domain = self.splits.certificate, self.splits.fit, self.domain
        if not self.measures_w1:  # Runs of the first format measured two yardsticks, on images only.
            return without_fitting(real, fit, domain) if self.splits.space.is_image else {}
        own = {"model_transport": matching_cost(real, fakes, domain)} if transport is None else {}
        return own | yardsticks(
            real, fit, domain, self.streams(Stream.YARDSTICK), other=self._other_real_rows
        )

    @cached_property
    def _estimated_fit_transport(self) -> float:
        """An estimate of `fit_transport`, by a careful matching of the first certificate rows.

        A quick, coarse matching would not do, since the bound multiplies this cost by a Lipschitz constant.
        """
        real = self.splits.certificate[:_MATCHED_ROWS]
        return matching_cost(real, rows.repeated(self.splits.fit, len(real)), self.domain)

    @cached_property
    def _estimated_yardsticks(self) -> dict[str, float]:
        real, fit, on_images = self._few_real_rows, self.splits.fit, self.splits.space.is_image
        if not self.measures_w1:
            return without_fitting(real, fit, self.domain) if on_images else {}
        rng, cost = self.streams(Stream.YARDSTICK), matching_cost if on_images else _coarse_cost
        return yardsticks(real, fit[: 4 * len(real)] if on_images else fit, self.domain, rng, cost)

    @cached_property
    def _centre(self) -> Floats:
        return rows.mean(self.splits.fit[:_MATCHED_ROWS], self.domain)

    @cached_property
    def _spread_of_the_data(self) -> dict[str, float]:
        return {
            "radii": self._root_mean_square_radius(self._few_real_rows),
            "fit_radii": self._root_mean_square_radius(self.splits.fit[:_MATCHED_ROWS]),
            "reach": rows.reach(self._centre, self.domain),
        }

    def _root_mean_square_radius(self, sample: Rows) -> float:
        return float(np.sqrt(np.square(rows.radii(sample, self._centre, self.domain)).mean()))

    def _copies(self, n: int) -> int:
        return measurements.copies(n, self.splits.space.dimension, self.domain)


def _coarse_cost(x: Rows, y: Rows, domain: Domain) -> float:
    return sample_distance(rows.points(x, domain), rows.points(y, domain), final=False)
