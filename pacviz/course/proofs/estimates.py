"""Quantities that appear in the proofs but in no bound, estimated from the points stored for pictures."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from pacviz.course.examples import ShownRun
from pacviz.util.arrays import Floats

_ROWS = 1000


@dataclass(frozen=True)
class Points:
    """A run's rows, their reconstructions (none for a GAN) and its generated points."""

    rows: Floats
    reconstructed: Floats
    generated: Floats

    @cached_property
    def borrowed_loss(self) -> float:
        """The mean distance from a row to the reconstruction of a different row.

        The proofs call this R′ = (1/n) Σᵢ E_q(z|xᵢ) E_x ℓ(z, x).
        """
        losses = cdist(self.reconstructed, self.rows[:_ROWS])
        return float(losses[~np.eye(*losses.shape, dtype=bool)].mean())

    def luck_below_moment(self, rate: float) -> float:
        """Estimate how much a proof loosens when it replaces a random quantity Y by its expectation.

        Y is the product of y(x) over the n rows x, where y(x) = E_z∼p exp(rate·(E_x′ ℓ(z, x′) − ℓ(z, x))) and
        `rate` is λ/n. The result is (ln E[Y] − ln Y)/λ. It is computed as (ln(mean of y) − mean of ln
        y)/rate.
        """
        most = self._shortfalls.max(axis=0)
        log_y = rate * most + np.log(np.exp(rate * (self._shortfalls - most)).mean(axis=0))
        return float(logsumexp(log_y, b=1 / len(log_y)) - log_y.mean()) / rate

    @cached_property
    def _shortfalls(self) -> Floats:
        """A matrix with a row for each generated point and a column for each real point.

        An entry is the generated point's mean distance to all the real points, minus its distance to that
        column's real point.
        """
        losses = cdist(self.generated, self.rows[:_ROWS])
        return np.asarray(losses.mean(axis=1, keepdims=True) - losses)

    @cached_property
    def regenerated_to_generated(self) -> float:
        """An estimate of the Wasserstein distance between the reconstructions and the generated points.

        The estimate is the mean distance in the best matching of two small samples, which tends to be too
        high.
        """
        count = min(len(self.reconstructed), len(self.generated))
        costs = cdist(self.reconstructed[:count], self.generated[:count])
        return float(costs[linear_sum_assignment(costs)].mean())

    @cached_property
    def furthest(self) -> Floats:
        """The two points, real or generated, that lie furthest apart."""
        points = np.concatenate([self.rows[: _ROWS // 2], self.generated[: _ROWS // 2]])
        return points[[*divmod(int(cdist(points, points).argmax()), len(points))]]

    def span(self) -> float:
        """Return the distance between the two points that lie furthest apart."""
        return float(np.linalg.norm(np.subtract(*self.furthest)))


@lru_cache(maxsize=2)  # The same run is asked for at each λ.
def points_of(run: ShownRun) -> Points:
    """Return a run's stored points in the bounds' units, with each image flattened to one row."""
    kept = (run.fit_rows, run.arrays.get("reconstructed", run.fit_rows[:0]), run.arrays["generated"][:_ROWS])
    space = run.plan.space
    return Points(*(space.points(rows.reshape(-1, space.dimension)).astype(np.float64) for rows in kept))
