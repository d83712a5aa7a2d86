"""A 1-Lipschitz function that is high on the data and low on a generator's points.

It is made of fit rows and pilot points alone. A poor one only weakens the lower end.
"""

from dataclasses import dataclass

import numpy as np

from pacviz.bounds.formulas.moments import best_lam, moment, summarise
from pacviz.data.domain import Domain
from pacviz.distances import rows
from pacviz.distances.rows import Rows
from pacviz.distances.wasserstein.transport import potentials
from pacviz.util.arrays import Floats

_MOST_ANCHORS, _LEAST_ANCHORS = 1500, 400
_MOST_JUDGES = 5000
_USUAL_SHARE = 0.0125  # Of δ. The witness is picked once, for every δ.
_CACHED_VALUES = 60_000


@dataclass(frozen=True)
class Cones:
    """x ↦ sign · minⱼ (‖x − anchorⱼ‖ − heightⱼ), which is 1-Lipschitz for any anchors and heights."""

    anchors: Floats
    heights: Floats
    sign: float = 1.0

    def __call__(self, at: Floats) -> Floats:
        # A matrix product finds each point's cone. The value is taken afresh, free of its cancellation.
        middle = self.anchors.mean(axis=0)
        x, y = at - middle, self.anchors - middle
        left = np.column_stack([x, (x**2).sum(axis=1), np.ones(len(x))])
        right = np.vstack([-2 * y.T, np.ones(len(y)), (y**2).sum(axis=1)])
        lowest, size = np.empty(len(x), np.intp), max(_CACHED_VALUES // len(y), x.shape[1])
        flat = not self.heights.any()
        for start in range(0, len(x), size):
            table = left[start : start + size] @ right
            if not flat:
                np.sqrt(np.abs(table, out=table), out=table)
                table -= self.heights
            lowest[start : start + size] = table.argmin(axis=1)
        return np.asarray(
            self.sign * (np.linalg.norm(at - self.anchors[lowest], axis=1) - self.heights[lowest])
        )


@dataclass(frozen=True)
class Witness:
    """The function f, its centres a and a′, and a − f and f − a′ on the rows that picked it."""

    function: Cones
    real_centre: float
    fake_centre: float
    on_fit: list[list[float]]
    on_pilots: list[list[float]]

    def promise(self, n: int, m: int, diameter: float) -> float:
        """The lower end, were the n + m points like the rows that picked it."""
        samples = (n, self.on_fit), (m, self.on_pilots)
        lam = best_lam(_USUAL_SHARE, min(n, m) / diameter, *samples)
        return float(self.real_centre - self.fake_centre - moment(lam, *samples) + np.log(_USUAL_SHARE) / lam)


def pilots_wanted(n: int) -> int:
    """More than this are of no use, and a small n cannot show what more would find."""
    return _anchors(n) + min(max(n, _LEAST_ANCHORS), _MOST_JUDGES)


def pick_witness(fit: Rows, pilots: Rows, domain: Domain, n: int, m: int) -> Witness:
    """Three are built on at most half of the fit rows and the pilots, and one is picked on the rest."""
    diameter, wanted = domain.diameter, pilots_wanted(n)
    assert diameter is not None
    real_count = min(_anchors(n), len(fit) // 2)
    fake_count = min(_anchors(n), len(pilots) // 2)
    real, fake = rows.points(fit[:real_count], domain), rows.points(pilots[:fake_count], domain)
    candidates = []
    for function in (
        Cones(real, np.zeros(len(real)), sign=-1.0),
        Cones(fake, np.zeros(len(fake))),
        Cones(*potentials(real, fake)),
    ):
        on_fit = rows.each(function, fit[real_count:wanted], domain)
        on_pilots = rows.each(function, pilots[fake_count:wanted], domain)
        # The domain is convex, so a mean of f's values is in its range.
        a, a_fake = float(on_fit.mean()), float(on_pilots.mean())
        spreads = summarise(a - on_fit, diameter), summarise(on_pilots - a_fake, diameter)
        candidates.append(Witness(function, a, a_fake, *spreads))
    # Witnesses can tie, as on a line. Rounding must not decide, or another processor would pick another.
    promises = np.array([witness.promise(n, m, diameter) for witness in candidates])
    return candidates[int(np.argmax(promises >= promises.max() - 1e-5 * diameter))]


def _anchors(n: int) -> int:
    return min(max(n // 20, _LEAST_ANCHORS), _MOST_ANCHORS)
