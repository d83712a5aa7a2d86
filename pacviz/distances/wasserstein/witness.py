"""Choosing the witness: a 1-Lipschitz function that is high on the data and low on a generator's points.

The gap between its two means is at most W₁, which gives the lower bound. The witness is made of fit rows and
pilot points alone, so a poor one only weakens that bound.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*. *Pilots* are generated points that are set aside for making choices, and enter no
bound.
"""

import math
from dataclasses import dataclass

import numpy as np

from pacviz.bounds.formulas.moments import best_lam, moment, summarise
from pacviz.data.domain import Domain
from pacviz.distances import rows
from pacviz.distances.rows import Rows
from pacviz.distances.wasserstein.transport import potentials
from pacviz.util.arrays import Floats

_MOST_ANCHORS, _LEAST_ANCHORS = 1500, 400
_MOST_ROWS_TO_PICK_ON = 5000
_USUAL_SHARE = 0.0125  # The lower bound's share of δ = 0.05. One witness serves for every δ.
_CACHED_VALUES = 60_000
_CAUTION = 1.5  # In standard errors.


@dataclass(frozen=True)
class Cones:
    """The function x ↦ sign · minⱼ (‖x − anchorⱼ‖ − heightⱼ), 1-Lipschitz for any anchors and heights."""

    anchors: Floats
    heights: Floats
    sign: float = 1.0

    def __call__(self, at: Floats) -> Floats:
        # A matrix product finds each point's cone. The value is then recomputed without cancellation.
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
    """A witness f, with its mean a on fit rows and its mean a′ on pilots.

    `on_fit` is a histogram of a − f(x) over fit rows x, and `on_pilots` is one of f(y) − a′ over pilots y.
    Both come from the rows on which the candidate witnesses were compared.
    """

    function: Cones
    real_centre: float
    fake_centre: float
    on_fit: list[list[float]]
    on_pilots: list[list[float]]
    standard_error: float  # Of a − a′.

    def expected_bound(self, n: int, m: int, diameter: float) -> float:
        """Predict the lower bound that this witness would give on n real and m generated points.

        The prediction uses the witness's values on the fit rows and the pilots.
        """
        samples = (n, self.on_fit), (m, self.on_pilots)
        lam = best_lam(_USUAL_SHARE, min(n, m) / diameter, *samples)
        return float(self.real_centre - self.fake_centre - moment(lam, *samples) + np.log(_USUAL_SHARE) / lam)


def pilots_wanted(n: int) -> int:
    """Return how many pilots to draw for n real rows: some to build a witness, and the rest to pick one."""
    return _anchors(n) + min(max(n, _LEAST_ANCHORS), _MOST_ROWS_TO_PICK_ON)


def pick_witness(fit: Rows, pilots: Rows, domain: Domain, n: int, m: int, careful: bool = True) -> Witness:
    """Build four candidate witnesses, and return the one that promises the highest lower bound.

    The candidates are built from at most half of the fit rows and pilots, and compared on other ones. Each
    promise is lowered by a multiple of its standard error, or a witness of large spread would often win by
    luck. Unless `careful`, the last candidate and that lowering are left out, as in runs before format 3.
    """
    diameter, wanted = domain.diameter, pilots_wanted(n)
    assert diameter is not None
    real_count = min(_anchors(n), len(fit) // 2)
    fake_count = min(_anchors(n), len(pilots) // 2)
    real, fake = rows.points(fit[:real_count], domain), rows.points(pilots[:fake_count], domain)
    dual = potentials(real, fake)
    functions = [
        Cones(real, np.zeros(len(real)), sign=-1.0),
        Cones(fake, np.zeros(len(fake))),
        Cones(dual.points, dual.values),
    ]
    if careful:
        # Chance gives some clusters too many anchors, and the dual's values then differ widely between the
        # clusters. With a move's cost capped at twice the mean, they show only the differences nearby.
        local = potentials(fake, real, most_cost=2 * dual.cost)
        functions.append(Cones(local.points, local.values, sign=-1.0))
    candidates, caution = [], _CAUTION if careful else 0
    for function in functions:
        on_fit = rows.each(function, fit[real_count:wanted], domain)
        on_pilots = rows.each(function, pilots[fake_count:wanted], domain)
        # The domain is convex, so a mean of f's values is in its range.
        a, a_fake = float(on_fit.mean()), float(on_pilots.mean())
        spreads = summarise(a - on_fit, diameter), summarise(on_pilots - a_fake, diameter)
        error = math.sqrt(on_fit.var() / len(on_fit) + on_pilots.var() / len(on_pilots))
        candidates.append(Witness(function, a, a_fake, *spreads, error))
    # Witnesses can tie, as on a line. Rounding must not decide, or another processor would pick another.
    expected = np.array(
        [each.expected_bound(n, m, diameter) - caution * each.standard_error for each in candidates]
    )
    return candidates[int(np.argmax(expected >= expected.max() - 1e-5 * diameter))]


def _anchors(n: int) -> int:
    return min(max(n // 20, _LEAST_ANCHORS), _MOST_ANCHORS)
