"""Taking the measurements that the bounds `kernel-upper` and `kernel-lower` read.

φ is the map of `waves.py`. Its means on the *fit rows* and on the *pilots*, the real and the generated rows
that are set aside, are the centres c and c′. The bounds are computed on n other real rows and m other
generated ones. Everything is a sum over rows, so the time is linear in their number.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pacviz.bounds.catalogue.kernel import LARGEST
from pacviz.bounds.formulas.moments import summarise
from pacviz.distances.distance import Samples
from pacviz.distances.kernel.waves import FREQUENCIES, ROWS_AT_ONCE, Waves
from pacviz.distances.rows import Rows
from pacviz.util.arrays import Floats
from pacviz.util.errors import InputError

_MOST_FAKES_PER_ROW = 8  # Any number of further generated points would narrow the interval by under 6%.
_MOST_SET_ASIDE_PER_ROW = 4
_LEAST_PLANNING_ROWS, _MOST_PLANNING_ROWS = 200, 1000  # How many fit rows, and how many pilots, choose λ.
# The most by which single precision can change a sum of ROWS_AT_ONCE products, as a share of their sizes.
_ROUNDING = (ROWS_AT_ONCE + 4) * float(np.finfo(np.float32).eps)


@dataclass(frozen=True)
class Witness:
    """The critic f = ⟨w, φ⟩ that best tells the fit rows from the pilots. It is high where rows are missing.

    w is the unit vector from the pilots' centre c′ to the fit rows' centre c, or 0 if the two are equal.
    """

    waves: Waves
    real_centre: Floats
    fake_centre: Floats
    noise: float  # The part of ‖c − c′‖² that sampling is expected to explain.

    @staticmethod
    def fitted(samples: Samples, frequencies: int = FREQUENCIES) -> "Witness":
        """Fix φ and the witness. Of the certificate rows, only their number is read."""
        waves = Waves.fitted(samples.fit, samples.domain, frequencies)
        most = max(_MOST_SET_ASIDE_PER_ROW * len(samples.real), _LEAST_PLANNING_ROWS)
        fit, pilots = samples.fit[:most], samples.pilots[:most]
        # φ is kept in single precision, so the centres that are subtracted from it are too.
        real, fake = (waves.mean(sample).astype(np.float32).astype(np.float64) for sample in (fit, pilots))
        return Witness(waves, real, fake, _noise(real, len(fit)) + _noise(fake, len(pilots)))

    @property
    def direction(self) -> Floats:
        """The vector w."""
        between = self.real_centre - self.fake_centre
        return np.asarray(between / (np.linalg.norm(between) or 1))

    def __call__(self, sample: Rows) -> Floats:
        direction = self.direction.astype(np.float32)
        return np.concatenate([direction @ piece for piece in self.waves.pieces(sample)], dtype=np.float64)


@dataclass(frozen=True)
class _Deviations:
    """A summary of φ minus a centre, over the rows of one sample."""

    mean: Floats
    squares: Floats  # The diagonal blocks of the mean outer product.
    along_witness: Floats  # Each row's deviation in the direction w.

    @staticmethod
    def of(sample: Rows, centre: Floats, witness: Witness) -> "_Deviations":
        blocks = witness.waves.blocks
        total, size = np.zeros(len(centre)), len(centre) // blocks
        squares, along = np.zeros((blocks, size, size)), []
        single_centre, direction = centre.astype(np.float32), witness.direction.astype(np.float32)
        for piece in witness.waves.pieces(sample):
            piece -= single_centre[:, None]
            total += piece.sum(axis=1)
            along.append(direction @ piece)
            for square, block in zip(squares, np.split(piece, blocks), strict=True):
                square += block @ block.T
        return _Deviations(total / len(sample), squares / len(sample), np.concatenate(along, dtype=float))


def measure(samples: Samples, frequencies: int = FREQUENCIES) -> dict[str, Any]:
    """Return the measurements of the kernel distance. Each name begins with "kernel_".

    Fixed by the fit rows, the pilots and the numbers of rows:

    - `bandwidth` is h, `scored` is m, and `reach` is b = 1 + max(‖c‖, ‖c′‖).
    - `planned_variance`, `fit_witness` and `pilot_witness` stand in for the three below when λ is chosen.

    Taken on the certificate rows and the scored points:

    - `gap` is the distance between the two means of φ, and `witness_gap` that between the witness's means.
    - `variance` is at least n times the largest eigenvalue of the matrix S of `kernel_upper`.
    - `witness` and `fake_witness` summarise a − f(x) and f(y) − a′.

    No bound reads `noise` and `witness_noise`. They serve to predict what more rows would give.
    """
    real, fakes = samples.real, samples.fakes[: _MOST_FAKES_PER_ROW * len(samples.real)]
    if any(np.isnan(sample).any() for sample in (real, fakes, samples.fit, samples.pilots)):
        raise InputError("A sample holds NaN; an interval needs a number in every column of every row.")
    n, m, witness = len(real), len(fakes), Witness.fitted(samples, frequencies)
    centres = witness.real_centre, witness.fake_centre
    few = min(max(n, _LEAST_PLANNING_ROWS), _MOST_PLANNING_ROWS)
    on_real, on_fit = (_Deviations.of(x, centres[0], witness) for x in (real, samples.fit[:few]))
    on_fakes, on_pilots = (_Deviations.of(y, centres[1], witness) for y in (fakes, samples.pilots[:few]))
    real_mean, fake_mean = centres[0] + on_real.mean, centres[1] + on_fakes.mean
    measured = {
        "bandwidth": witness.waves.bandwidth,
        "scored": float(m),
        "reach": 1 + float(max(map(np.linalg.norm, centres))),
        "planned_variance": _largest_eigenvalue(on_fit.squares + on_pilots.squares * n / m),
        "fit_witness": summarise(-on_fit.along_witness, LARGEST),
        "pilot_witness": summarise(on_pilots.along_witness, LARGEST),
        "gap": float(np.linalg.norm(real_mean - fake_mean)),
        "witness_gap": float(witness.direction @ (real_mean - fake_mean)),
        "variance": _largest_eigenvalue(on_real.squares + on_fakes.squares * n / m),
        "witness": summarise(-on_real.along_witness, LARGEST),
        "fake_witness": summarise(on_fakes.along_witness, LARGEST),
        "noise": _noise(real_mean, n) + _noise(fake_mean, m),
        "witness_noise": witness.noise,
    }
    return {f"kernel_{name}": value for name, value in measured.items()}


def _largest_eigenvalue(blocks: Floats) -> float:
    """Bound the largest eigenvalue of a sum of outer products from above, given its diagonal blocks.

    The sum is AᵀA, whose eigenvalues are those of AAᵀ = Σₖ AₖAₖᵀ for the blocks of columns Aₖ. The largest
    eigenvalue of a sum is at most the sum of the largest eigenvalues. Each comes from a direct solver in
    float64, and is raised by the most that the products in single precision can have lowered it.
    """
    return float(np.linalg.eigvalsh(blocks)[:, -1].sum() + _ROUNDING * np.einsum("kii->", blocks))


def _noise(mean: Floats, count: int) -> float:
    """Estimate the expected squared error of a mean of `count` unit vectors."""
    return max(1 - float(mean @ mean), 0.0) / max(count - 1, 1)
