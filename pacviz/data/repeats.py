"""Tests of whether rows repeat each other more often than independent draws do (docs/certify.md).

Equal rows prove nothing, since discrete data is full of them. But whatever the distribution, the number of
independent draws that land on one value is about Poisson, and copies break that pattern. So each test here
holds for any distribution, and for any way of rounding the rows first.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from pacviz.util.arrays import Floats, Indices, Mask

_CHANCE = 1e-6  # Each test's chance of a false alarm. On continuous data an alarm takes 20 copies.
_LEAST_CHANGES = 19
_DIGITS = range(8)  # A column is rounded to these decimals, in units of its spread's power of ten.
_FEW_SHARED = 5
_SAMPLE_ROWS = 2000

Keys = NDArray[np.uint64]


def copied(real: Floats, other: Floats) -> bool:
    """Tell whether `other` holds more copies of real rows, exact or rounded, than chance explains."""
    return count_copied(real, other) > 0


def count_copied(real: Floats, other: Floats) -> int:
    """Return about how many real rows `other` copies, or 0 if chance explains the rows that they share."""
    if in_the_same_order(real, other):
        return min(len(real), len(other))
    for keys in _roundings(np.concatenate([real, other]), other):
        values, at = np.unique(keys, return_inverse=True)
        ours, theirs = (np.bincount(part, minlength=len(values)) for part in np.split(at, [len(real)]))
        # For a value that occurs twice or more in all, each event below has probability at most 1/2.
        repeats, shared = ours + theirs > 1, int(ours[theirs > 0].sum())
        if _too_often((ours == 1)[repeats]) or _too_often((ours == theirs)[repeats]):
            return shared
        # A model that also repeats other rows hides its copies from the two tests above.
        if _too_even(ours[theirs > 0], least=1):
            return shared
    return 0


def overlap(real: Floats, training: Floats) -> bool:
    """Tell whether real rows are among a model's training rows.

    If neither sample repeats a row of its own, a few shared rows are enough.
    """
    ours, theirs = (np.unique(single_precision_keys(rows)) for rows in (real, training))
    all_differ = (len(ours), len(theirs)) == (len(real), len(training))
    return (all_differ and np.isin(ours, theirs).sum() >= _FEW_SHARED) or copied(real, training)


def duplicated(rows: Floats) -> bool:
    """Tell whether a sample repeats its rows too regularly for independent draws, such as each row twice."""
    return _too_even(np.unique(row_keys(rows.T), return_counts=True)[1], least=2)


def dealt_from(pool: Floats, rows: Floats) -> bool:
    """Tell whether `rows` look drawn from `pool` without replacement.

    The sign is that the rows of the pool are used too evenly. Independent draws would take some of them
    several times, and others never.
    """
    keys = single_precision_keys(np.concatenate([pool, rows]))
    values, at = np.unique(keys, return_inverse=True)
    taken = np.bincount(at[len(pool) :], minlength=len(values))
    return _too_even(taken[np.unique(at[: len(pool)])], least=1)


def in_the_same_order(ours: Floats, theirs: Floats) -> bool:
    """Tell whether one sample equals the other, or the other's first rows.

    This finds a copy even of data that has only a few distinct values.
    """
    count, whole = min(len(ours), len(theirs)), len(ours) == len(theirs)
    ours, theirs = ours[:count], theirs[:count]
    if (ours[1:] != ours[:-1]).any(axis=1).sum() < (1 if whole else _LEAST_CHANGES):
        return False
    return bool((np.abs(ours - theirs) <= 1e-4 * _spreads(ours)).all())


def _too_often(events: Mask) -> bool:
    """Tell whether more events happened than chance explains, if each has probability at most 1/2."""
    from scipy import special  # Slow to import, and most commands never test any rows.

    return bool(events.any() and special.bdtrc(events.sum() - 1, len(events), 0.5) < _CHANCE)


def _too_even(counts: Indices, least: int) -> bool:
    """Tell whether too many values occur equally often to have come from independent draws.

    `counts` says how often each distinct value occurs. Let f(k) be the number of values that occur k times.
    For independent draws, Cauchy–Schwarz gives E f(k)² ≤ (1 + 1/k) · E f(k − 1) · E f(k + 1). The test looks
    for a k ≥ `least` at which the counts clearly break this inequality.
    """
    from scipy import special

    f = np.bincount(counts, minlength=counts.max() + 2)
    k = np.flatnonzero(f)
    k = k[k >= least]
    # Poisson confidence limits of the three means.
    below, above = (special.gammainccinv(f[k + step] + 1, _CHANCE) for step in (-1, 1))
    return bool((special.gammaincinv(f[k], _CHANCE) ** 2 > (1 + 1 / k) * below * above).any())


def _roundings(rows: Floats, other: Floats) -> Iterator[Keys]:
    """Round `rows` in several ways, and yield their hashes each time, so that rounded copies can be found.

    The rows are rounded to single precision, then to as many decimals as the numbers in `other` have, and
    then to ever finer steps, each a power of ten that is scaled to the column's interquartile range.
    """
    with np.errstate(all="ignore"):
        some = other[:_SAMPLE_ROWS]
        written = [d for d in range(9) if np.allclose(some.round(d), some, rtol=2e-7, atol=0)][:1]
        first = -np.floor(np.log10(_spreads(rows[:_SAMPLE_ROWS]))).astype(int)
    yield single_precision_keys(rows)
    for decimals in [*(np.full_like(first, d) for d in written), *(first + digit for digit in _DIGITS)]:
        yield row_keys(column.round(d) for column, d in zip(rows.T, decimals, strict=True))


def _spreads(rows: Floats) -> Floats:
    """Return each column's interquartile range, or its whole range if that is 0, or 1 if it is constant."""
    middle, whole = np.ptp(np.quantile(rows, [0.25, 0.75], axis=0), axis=0), np.ptp(rows, axis=0)
    return np.where(middle > 0, middle, np.where(whole > 0, whole, 1.0))


def single_precision_keys(rows: Floats) -> Keys:
    """Return a hash of each row that is the same for a copy of the row in single precision."""
    return row_keys(column.astype(np.float32) for column in rows.T)


def row_keys(columns: Iterable[NDArray[np.floating]]) -> Keys:
    """Return a hash of each row, treating all NaNs as equal."""
    keys = np.zeros(1, np.uint64)
    with np.errstate(all="ignore"):
        for column in columns:
            values = column.astype(np.float64) + 0.0  # −0 + 0 is 0.
            values[np.isnan(values)] = np.nan  # NaN has many bit patterns.
            keys = keys ^ values.view(np.uint64)
            for _ in range(2):
                keys ^= keys >> np.uint64(32)
                keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys
