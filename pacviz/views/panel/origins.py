"""Illustrating a bound's terms: which pictures can show each term, and the lines drawn on them for it.

A *scene* is one of the pictures that a lab offers.
"""

import numpy as np

from pacviz.bounds.theorem import Theorem
from pacviz.util.arrays import Floats

MATCHED = 100  # Every picture matches this many points, at a cost that grows with the cube of the number.
_POSTERIORS, _FANS = 12, 3
_GAP = np.full((1, 2), np.nan)  # Plotly breaks a line at a point that is NaN.

# {scene: caption} for each measurement or fact that a picture can show, with the best scene first.
_CODES = {
    "Latent space": "Each ellipse is one row's posterior. The less it is like the prior, the larger the KL."
}
_ERRORS = {"Reconstructions": "The mean distance from a row to its reconstruction."}
_DRAWS = {
    "Posterior": "Each centre pays for having left the prior's middle, and for narrowing its cloud.",
    "Prior": "The KL is the price of moving the generator's weights away from the prior's.",
}
_PAIRS = {
    "Matching": f"U is the mean length of such segments: here for {MATCHED} rows, in the bound for all.",
    "Nearest": "U matches samples one to one with real images; their nearest ones are closer still.",
}
_SHOWN_BY: dict[str, dict[str, str]] = {
    "reconstruction": _ERRORS,
    "scaled_reconstruction": _ERRORS,
    "fit_reconstruction": _ERRORS,
    "fit_transport": {"Partners": "Each new row is compared with its one partner among the seen rows."},
    "transport": _PAIRS,
    "repeated_transport": _PAIRS,
    "critic_gap": {"Samples and critic": "How much higher the critic scores real rows than samples."},
    "cell_distance": {"Partition": "The probability that the generator puts into the wrong cells."},
    "kl_sum": _CODES,
    "latent_gap": _CODES,
    "kl": _DRAWS,
    "log_density_ratio": _DRAWS,
    "diameter": {"Diameter": "Δ is the longest distance in the domain. This term allows for the worst."},
}


def pictures_of(theorem: Theorem, inputs: set[str]) -> dict[str, str]:
    """Return {scene: caption} for the pictures that illustrate one term of a theorem.

    `inputs` names the theorem's inputs that the term depends on.
    """
    reads = theorem.from_evidence.reads if theorem.from_evidence else {}
    sources = {reads.get(name, name) for name in inputs}
    return {k: v for source, shown in _SHOWN_BY.items() if source in sources for k, v in shown.items()}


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
