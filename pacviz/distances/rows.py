"""Reading rows as points of a domain, one chunk at a time, so that images are never all held as floats."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pacviz.data.domain import Ball, Box, Domain, Pixels
from pacviz.util.arrays import Floats

Rows = NDArray[Any]  # Floats of either precision, or the bytes of stored images.
_CHUNK_VALUES = 1_000_000
_DRAWN_CHUNK = 2048


def points(rows: Rows, domain: Domain) -> Floats:
    """Return the rows in float64, projected onto the domain."""
    if isinstance(domain, Pixels) and rows.dtype == np.uint8:
        return domain.from_bytes(rows)
    return domain.project(np.asarray(rows, np.float64))


def chunks(rows: Rows, domain: Domain) -> Iterator[Floats]:
    """Yield the rows as points, a few at a time."""
    size = max(_CHUNK_VALUES // rows.shape[1], 1)
    return (points(rows[at : at + size], domain) for at in range(0, len(rows), size))


def each(function: Callable[[Floats], Floats], rows: Rows, domain: Domain) -> Floats:
    """Return the function's value at every row."""
    return np.concatenate([function(chunk) for chunk in chunks(rows, domain)])


def mean(rows: Rows, domain: Domain) -> Floats:
    """Return the mean of the rows, as a point of the domain."""
    total = np.sum([chunk.sum(axis=0) for chunk in chunks(rows, domain)], axis=0)
    return np.asarray(domain.project(total[None] / len(rows))[0])


def radii(rows: Rows, centre: Floats, domain: Domain) -> Floats:
    """Return the distance of every row from the centre."""
    return each(lambda chunk: np.linalg.norm(chunk - centre, axis=1), rows, domain)


def reach(centre: Floats, domain: Domain) -> float:
    """Return the largest distance from the centre to any point of the domain: b in the formulas."""
    if isinstance(domain, Ball):
        return domain.radius + float(np.linalg.norm(centre))
    low, high = (domain.low, domain.high) if isinstance(domain, Box) else ((0.0,), (1.0,))
    return float(np.linalg.norm(np.maximum(centre - low, high - centre)))


def clipping_cost(real_moves: Floats, fake_moves: Floats) -> float:
    """Return the mean distance by which clipping moved a real row and a generated one, plus a margin.

    The margin is three standard errors. Where a few far rows make up the mean, it is often too low alone.
    """
    error = np.hypot(*(moves.std() / np.sqrt(len(moves)) for moves in (real_moves, fake_moves)))
    return float(real_moves.mean() + fake_moves.mean() + 3 * error)


def repeated(rows: Rows, count: int) -> Rows:
    """Return the first `count` rows, starting again from the top if there are too few."""
    return rows[:count] if count <= len(rows) else rows[np.arange(count) % len(rows)]


def gathered(draw: Callable[[int], Floats], count: int, columns: int) -> Rows:
    """Draw `count` points one chunk at a time, and keep them in single precision to halve their memory."""
    kept = np.empty((count, columns), np.float32)
    for part in np.split(kept, range(_DRAWN_CHUNK, count, _DRAWN_CHUNK)):
        part[:] = draw(len(part))
    return kept
