"""The points of the lines that pictures draw: matchings, segments, circles and ellipses."""

import numpy as np

from pacviz.util.arrays import Floats

MATCHED = 100  # Every picture matches this many points, at a cost that grows with the cube of the number.
_POSTERIORS, _FANS = 12, 3
_GAP = np.full((1, 2), np.nan)  # Plotly breaks a line at a point that is NaN.


def matched(real: Floats, fake: Floats) -> tuple[Floats, Floats]:
    """Match the first `MATCHED` real and fake points at the least cost, and return both in matched order."""
    # SciPy is slow to import, and the server starts listening without it.
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    real, fake = real[:MATCHED], fake[:MATCHED].astype(np.float64)
    rows, partners = linear_sum_assignment(cdist(real, fake))
    return real[rows], fake[partners]


def all_pairs(seen: Floats, new: Floats) -> tuple[Floats, Floats]:
    """Pair each of the first few rows of `new` with every row of `seen`.

    Return two arrays with one row for each pair: the first holds the rows from `new`, and the second the rows
    from `seen`.
    """
    new = new[:_FANS]
    return np.repeat(new, len(seen), axis=0), np.tile(seen, (len(new), 1))


def segments(starts: Floats, ends: Floats) -> Floats:
    """Return the points of a Plotly line that draws a separate segment from each start to its end."""
    return np.stack([starts, ends, np.full_like(ends, np.nan)], axis=1).reshape(-1, 2)


def circle(radius: float = 1, corners: int = 90) -> Floats:
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    return np.concatenate([radius * np.column_stack([np.cos(angles), np.sin(angles)]), _GAP])


def ellipses(mean: Floats, std: Floats) -> Floats:
    """Return the points of a Plotly line that draws an ellipse for each of the first few Gaussian posteriors.

    Each ellipse is centred on a row of `mean`, and its radii are the same row of `std`.
    """
    return np.asarray(mean[:_POSTERIORS, None] + std[:_POSTERIORS, None] * circle(corners=24)).reshape(-1, 2)
