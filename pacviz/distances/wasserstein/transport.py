"""Matching two samples one to one. U, the mean distance between partners, is at least the samples' W₁.

Both samples are grouped into cells, transport between the cells is solved exactly, and each unit of
flow becomes one pair of points. A shortcut on the way can only make the matching worse, never U too small:
the matching is checked to be a permutation, and its cost is computed afresh in float64 over all the points.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from pacviz.data.domain import Domain, Pixels
from pacviz.distances.rows import Rows, points
from pacviz.distances.wasserstein.pot import ot
from pacviz.util.arrays import Floats, Indices
from pacviz.util.errors import DivergedError

_MOST_EXACT = 1024  # The most points, or cells, between which transport is solved exactly.
_FAST_CELLS = 704
_WIDE_BLOCK = 2500  # The number of pairs that are matched together in high dimension.


def matching_cost(x: Rows, y: Rows, domain: Domain) -> float:
    """Return U for two samples of the same size, after projecting both onto the domain."""
    if isinstance(domain, Pixels):
        return block_transport_cost(
            len(x), lambda at: points(x[at], domain), lambda at: points(y[at], domain)
        )
    return transport_cost(points(x, domain), points(y, domain), fast_in_the_plane=True)


def transport_cost(
    x: Floats, y: Floats, cells: int | None = None, polish: bool = True, fast_in_the_plane: bool = False
) -> float:
    """Return U, the mean of ‖x − y‖ over a matching of the rows of x (n, d) with those of y (n, d).

    By default the matching is optimal for n ≤ 1024. Larger samples are grouped into `cells`, and `polish`
    then improves the matching among neighbours. In one or two dimensions, `fast_in_the_plane` halves the
    time, and raises U by a few ten-thousandths of the samples' spread. In more dimensions it has no effect.
    """
    if x.shape != y.shape or x.ndim != 2 or not len(x):
        raise ValueError(f"Transport needs two samples of one shape, not {x.shape} and {y.shape}.")
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise DivergedError("the samples are no longer finite")
    is_fast = fast_in_the_plane and x.shape[1] <= 2 and len(x) > _MOST_EXACT
    if is_fast:
        cells = _FAST_CELLS
    elif cells is None:
        cells = _MOST_EXACT if len(x) <= _MOST_EXACT else min(max(len(x) // 8, 640), _MOST_EXACT)
    x, y = np.asarray(x, np.float64), np.asarray(y, np.float64)
    partner = (
        exact_matching(x, y) if len(x) <= cells else _matching_through_cells(x, y, cells, polish, is_fast)
    )
    return float(_lengths(x, y, partner).mean())


def _lengths(x: Floats, y: Floats, partner: Indices) -> Floats:
    if not np.array_equal(np.sort(partner), np.arange(len(x))):
        raise RuntimeError(
            "The transport solver did not return a one-to-one matching; please report this bug."
        )
    return np.asarray(np.linalg.norm(x - y[partner], axis=1))


def block_transport_cost(count: int, x: Callable[[slice], Floats], y: Callable[[slice], Floats]) -> float:
    """Return U for the best matching within equal blocks of rows. It serves data of high dimension.

    `x` and `y` each return a slice of their `count` rows, so that neither sample is ever held whole. If the
    rows are in random order, the blocks are random too.
    """
    ends = np.linspace(0, count, -(-count // _WIDE_BLOCK) + 1).round().astype(int)
    total = 0.0
    for rows in (slice(start, stop) for start, stop in pairwise(ends)):
        ours, theirs = x(rows), y(rows)
        if not len(ours) == len(theirs) == rows.stop - rows.start:
            raise ValueError(f"Transport needs {count} rows on each side, but a sample has fewer.")
        # These distances only choose the matching, so their cancellation costs no rigour.
        partner = _cheapest(np.sqrt(squared_distances(ours, theirs)))
        total += _lengths(ours, theirs, partner).sum()
    return float(total / count)


def squared_distances(x: Floats, y: Floats) -> Floats:
    """Return all squared distances by one matrix product, which is far faster than `cdist` on images."""
    return np.asarray(np.maximum((x**2).sum(axis=1)[:, None] + (y**2).sum(axis=1) - 2 * x @ y.T, 0))


def exact_matching(x: Floats, y: Floats) -> Indices:
    """Return the index of each row's partner in y, under optimal transport from x."""
    return _cheapest(cdist(x, y))


def _cheapest(cost: Floats) -> Indices:
    if not np.isfinite(cost).all():
        raise DivergedError("the samples are no longer finite")
    # Shifting rows and columns keeps the optimum, and gives the solver a better start.
    cost -= cost.min(axis=0)
    return linear_sum_assignment(cost)[1]


def optimal_critic(real: Floats, fake: Floats, at: Floats) -> Floats:
    """Evaluate, at the points `at`, a 1-Lipschitz function that attains W₁ and is high on real points."""
    _, log = ot.emd([], [], cdist(real, fake), log=True)
    return np.asarray((cdist(at, fake) - log["v"]).min(axis=1))


class Potentials(NamedTuple):
    """Points yⱼ of one sample, their dual values vⱼ, and the mean cost of the transport to them."""

    points: Floats
    values: Floats
    cost: float


def potentials(x: Floats, y: Floats, most_cost: float = math.inf) -> Potentials:
    """Solve the dual problem of transport from x to y, where no move costs more than `most_cost`.

    The function x ↦ minⱼ(‖x − yⱼ‖ − vⱼ) then approximates the 1-Lipschitz function that best separates the
    two samples. The last few points of y are dropped, until the samples' sizes have no common factor. That
    makes the solution unique up to a constant, so it does not jump when the points move slightly.
    """
    y = y[: next(count for count in range(len(y), 0, -1) if math.gcd(count, len(x)) == 1)]
    cost = np.sqrt(squared_distances(x, y)) if x.shape[1] > 100 else cdist(x, y)
    solved = ot.emd([], [], np.minimum(cost, most_cost, out=cost), log=True, numItermax=10_000_000)[1]
    return Potentials(y, solved["v"] - solved["v"].mean(), float(solved["cost"]))


def _matching_through_cells(x: Floats, y: Floats, cells: int, polish: bool, is_fast: bool) -> Indices:
    x_cell, y_cell = (
        group(p, cells) if polish else _cached_group(p.tobytes(), len(p), cells) for p in (x, y)
    )
    (x_centres, x_counts), (y_centres, y_counts) = _centres(x, x_cell), _centres(y, y_cell)
    plan = ot.emd(x_counts, y_counts, cdist(x_centres, y_centres), numItermax=10_000_000)
    flow = np.rint(plan).astype(np.intp)  # POT only warns of a bad plan, so the marginals are checked here.
    if not (np.array_equal(flow.sum(axis=1), x_counts) and np.array_equal(flow.sum(axis=0), y_counts)):
        raise RuntimeError("The transport solver's plan has the wrong marginals; please report this bug.")

    # Slot k is the k-th row of x in cell order; the slots bound for each y cell take its rows in turn.
    sources, targets = np.nonzero(flow)
    slot_target = np.repeat(targets, flow[sources, targets])
    x_order, y_order = np.argsort(x_cell, kind="stable"), np.argsort(y_cell, kind="stable")
    partner = np.empty(len(x), dtype=np.intp)
    partner[x_order[np.argsort(slot_target, kind="stable")]] = y_order
    if polish:
        # A second round, across the first one's seams, makes up for fewer cells.
        shifts = (0, 0.5) if cells < _MOST_EXACT and not is_fast else (0,)
        # Beyond the plane cells are looser, and the solver meets fewer near ties, so larger blocks pay.
        block = 32 if is_fast else 64 if x.shape[1] <= 2 else 128
        _polish(x, y, partner, x_order, block, shifts)
        _polish(x, y, partner, np.argsort(y_cell[partner], kind="stable"), block, shifts)
    return partner


def _polish(
    x: Floats, y: Floats, partner: Indices, order: Indices, block: int, shifts: tuple[float, ...]
) -> None:
    """Improve the matching `partner` in place, by solving it exactly within small blocks of nearby rows.

    A block is `block` consecutive rows of `order`. Each of the `shifts` makes one pass, with the blocks'
    boundaries moved by that fraction of a block.
    """
    for shift in shifts:
        for rows in np.split(np.roll(order, int(shift * block)), range(block, len(order), block)):
            partner[rows] = partner[rows][exact_matching(x[rows], y[partner[rows]])]


@lru_cache(maxsize=6)
def _cached_group(points: bytes, count: int, cells: int) -> Indices:
    """Call `group` and cache its result, since a run groups the same points each time it measures."""
    return group(np.frombuffer(points).reshape(count, -1), cells)


def group(points: Floats, cells: int) -> Indices:
    """Cluster the points into at most `cells` groups, and return the number of each point's group.

    The most spread-out groups are repeatedly split in two, along the axis on which they vary most. Groups
    that lie near each other get nearby numbers. Even batches rely on these numbers too, so other groups would
    change how a stored recipe trains.
    """
    cell = np.zeros(len(points), dtype=np.intp)
    rows = np.arange(len(points))
    while (count := int(cell.max()) + 1) < cells:
        centres, sizes = _centres(points, cell)
        offsets = points - centres[cell]
        scatter = _sums(offsets**2, cell)
        looseness = np.sqrt(scatter.sum(axis=1) * sizes)  # About the cell's summed distance to its centre.
        chosen = np.zeros(count, dtype=bool)
        chosen[np.argsort(-looseness)[: cells - count]] = True
        chosen &= looseness >= looseness.mean() * 0.7
        halves = 2 * cell + (chosen[cell] & (offsets[rows, scatter.argmax(axis=1)[cell]] > 0))
        cell = (np.cumsum(np.bincount(halves) > 0) - 1)[halves]
        if cell.max() + 1 == count:  # Only copies of single points are left.
            break
    return cell


def _sums(values: Floats, cell: Indices) -> Floats:
    return np.column_stack([np.bincount(cell, weights=column) for column in values.T]).astype(np.float64)


def _centres(points: Floats, cell: Indices) -> tuple[Floats, Floats]:
    sizes = np.bincount(cell).astype(np.float64)
    return _sums(points, cell) / sizes[:, None], sizes
