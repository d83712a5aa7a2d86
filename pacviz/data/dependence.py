"""Signs that a file's rows are not the independent draws that every bound assumes."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from pacviz.data.repeats import row_keys
from pacviz.util.arrays import Floats, Indices, Mask

_LEAST_ROWS = 20
_MANY_COPIES = 0.1
_CHANCE = 1e-4  # The probability that independent rows look like a series in any column.
_ALIKE = 0.8  # The gap between neighbours, as a share of the gap between rows farther apart.
_STRETCHES = 40
_SHORT_STRETCH, _LONGEST_STRETCH = 40, 2500
_FEW_GROUPS = 10
# A column that turns between rising and falling at most so often is sorted, or follows a sorted column.
_FEW_TURNS = 10
_FEW_POINTS = 20  # A generator that repeats fewer distinct rows has collapsed, which the distance shows.


def series_sign(columns: Mapping[str, Floats], allow_many_groups: bool = False) -> str | None:
    """Return a clause that names a column in which neighbouring rows are alike, as in a time series.

    Return None if there is no such column, or if sorting or chance explains the likeness. `columns` are in
    the rows' order, and may hold NaN.

    A mixture model may return its samples one component after another, which also makes neighbours alike.
    With `allow_many_groups`, any number of such groups is accepted if each has about 150 rows or more.
    """
    if not columns or len(next(iter(columns.values()))) < _LEAST_ROWS:
        return None
    least_score = -NormalDist().inv_cdf(_CHANCE / len(columns))
    unsorted, restarts = _sorting(columns)
    scores = {
        name: _series_score(columns[name], restarts, least_score, allow_many_groups) for name in unsorted
    }
    if any(scores.values()):
        name = max(scores, key=scores.__getitem__)
        return f"neighbouring rows are alike in {name!r}, as in a time series or a Markov chain"
    if names := _columns_of_blocks(columns):
        return f"neighbouring rows are equal in {names[0]!r} and every other column, as after a join"
    return None


def copies_sign(columns: Mapping[str, Floats]) -> str | None:
    """Return a clause that says what share of the rows are exact copies of other rows.

    Return None if independent draws could give that many equal rows. Two NaNs count as equal.
    """
    if not columns or (total := len(next(iter(columns.values())))) < 2 * _FEW_POINTS:
        return None
    _, first, counts = np.unique(row_keys(columns.values()), return_index=True, return_counts=True)
    if not _are_many_copies(counts, total):
        return None
    distinct = {name: values[first] for name, values in columns.items()}
    levels = _levels(distinct)
    finest = next(iter(levels))
    # Rows that agree by chance in all columns agree far more often in only half of the columns.
    halves = [[distinct[name] for name in list(levels)[start::2]] for start in (0, 1)]
    is_copied = (
        len(levels) > 1
        and _are_many_copies(counts[_is_alone(halves[0]) & _is_alone(halves[1])], total)
        and not _fill_a_grid(distinct, levels)
    )
    if not (is_copied or _is_resampled(columns[finest])):
        return None
    return (
        f"{(total - len(counts)) * 100 // total}% of the rows are exact copies of other rows, even in the "
        f"fine-grained column {finest!r}, as after resampling or a join"
    )


def _sorting(columns: Mapping[str, Floats]) -> tuple[list[str], Indices]:
    """Return the names of the unsorted columns, and the rows at which a sorted column starts over.

    For example, the column 1, 2, 3, 1, 2, 3 starts over at its second 1. A column also counts as sorted if it
    only orders the rows that are tied in other sorted columns.
    """
    unsorted, restarts = dict(columns), np.empty(0, int)
    is_tied = np.ones(len(next(iter(columns.values()))) - 1, bool)
    found = [name for name, values in columns.items() if _is_sorted(values)]
    while found:
        for values in map(unsorted.pop, found):
            is_tied &= ~(_rises(values) | _rises(-values))
            against, along = _steps(values)
            if len(along) > 2 * len(against) + _FEW_TURNS:
                restarts = np.union1d(restarts, against)
        found = [name for name, values in unsorted.items() if _breaks_ties(values, is_tied)]
    return list(unsorted), restarts


def _rises(values: Floats) -> Mask:
    return values[1:] > values[:-1]


def _steps(values: Floats) -> tuple[Indices, Indices]:
    """Find the rows where the column rises and the rows where it falls, and return the shorter list first."""
    places = np.flatnonzero(~np.isnan(values))
    up, down = places[1:][_rises(values[places])], places[1:][_rises(-values[places])]
    return (up, down) if len(up) < len(down) else (down, up)


def _turns(values: Floats) -> int:
    """Count how often the values change between rising and falling."""
    values = values[~np.isnan(values)]
    rises = _rises(values)[values[1:] != values[:-1]]
    return int(np.count_nonzero(rises[1:] != rises[:-1]))


def _is_sorted(values: Floats) -> bool:
    """Tell whether the values are sorted, perhaps separately within a few groups.

    Values that change direction only a few times count too, such as the squares of sorted numbers.
    """
    if (turns := _turns(values)) > 2 * _FEW_GROUPS:
        return False
    against, along = map(len, _steps(values))
    return turns <= _FEW_TURNS or along > 10 * against


def _breaks_ties(values: Floats, is_tied: Mask) -> bool:
    """Tell whether this column sorts the rows that `is_tied` marks as tied with their neighbours."""
    fewer, more = sorted(np.count_nonzero(_rises(each) & is_tied) for each in (values, -values))
    return bool(fewer == 0 and more > _FEW_TURNS)


def _series_score(values: Floats, restarts: Indices, least_score: float, allow_many_groups: bool) -> float:
    """Return a z-score for how much more alike neighbouring values are than values further apart.

    Return 0 if the score is below `least_score`, or if sorting explains it. `restarts` are the rows at which
    a sorted column starts over.
    """
    places = np.flatnonzero(~np.isnan(values))
    if len(places) < _LEAST_ROWS:
        return 0.0
    if len(places) > _STRETCHES * _LONGEST_STRETCH:
        places = np.concatenate([part[:_LONGEST_STRETCH] for part in np.array_split(places, _STRETCHES)])
    _, at, counts = np.unique(values[places], return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[at]
    stretches = max(_STRETCHES, len(ranks) // _SHORT_STRETCH) if allow_many_groups else _STRETCHES
    if (score := _likeness(ranks, stretches)) < least_score:
        return 0.0
    # A column that closely follows a sorted column rises steadily in rank, from one restart to the next.
    groups = np.searchsorted(restarts, places, side="right")
    if len(restarts):  # A group that lies above the one before starts with a jump, and with no restart.
        jumps = np.argpartition(abs(np.diff(ranks)), -_FEW_GROUPS)[-_FEW_GROUPS:] + 1
        groups += np.cumsum(np.bincount(jumps, minlength=len(ranks)))
    return score if _likeness(_without_trends(ranks, groups), stretches) >= least_score else 0.0


def _likeness(ranks: Floats, stretches: int) -> float:
    """Return a z-score for how much nearer in rank neighbouring rows are than rows 4 to 20 places apart.

    The rows are cut into `stretches` consecutive parts, and the result is 0 unless neighbours are clearly
    nearer in most parts. This ignores rows that merely come in a few large groups, which affect only the
    parts where two groups meet.
    """
    lag = min(max(len(ranks) // 100, 4), 20)
    near, far = abs(ranks[1 : 1 - lag] - ranks[:-lag]), abs(ranks[lag:] - ranks[:-lag])
    starts = np.linspace(0, len(near), min(stretches, len(near) // 10), endpoint=False).astype(int)
    # Half a rank keeps round-off from counting as a gap.
    if np.mean(np.add.reduceat(near, starts) + 0.5 < _ALIKE * np.add.reduceat(far, starts)) <= 0.5:
        return 0.0
    return float((far - near).sum() / np.sqrt(((far - near) ** 2).sum()))


def _without_trends(values: Floats, groups: Indices) -> Floats:
    """Subtract each group's least-squares slope from its values, and keep the group's mean."""
    rows = np.arange(len(values))
    offsets = rows - (np.bincount(groups, rows) / np.bincount(groups).clip(1))[groups]
    slopes = np.bincount(groups, offsets * values) / np.bincount(groups, offsets**2).clip(0.5)
    return np.asarray(values - offsets * slopes[groups])


def _columns_of_blocks(columns: Mapping[str, Floats]) -> list[str]:
    """Detect a table that consists of 5 to 40 blocks, each of which is one row repeated, as after a join.

    Return the columns whose value differs between most blocks. Return [] if there are no such blocks, if
    fewer than two columns differ, or if one of those columns is sorted. The test for a time series misses
    such a table, because it accepts a few large groups of similar rows.
    """
    keys = row_keys(columns.values())
    starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))
    if not 5 <= len(starts) <= min(_STRETCHES, len(keys) // 5):
        return []
    names = [name for name, values in columns.items() if len(np.unique(values[starts])) > 0.7 * len(starts)]
    return names if len(names) > 1 and all(_turns(columns[name][starts]) for name in names) else []


def _are_many_copies(counts: Indices, total: int) -> bool:
    """Tell whether many of `total` rows are copies. `counts` say how often each distinct row occurs."""
    return bool(np.count_nonzero(counts > 1) >= _FEW_POINTS and (counts - 1).sum() >= _MANY_COPIES * total)


def _levels(columns: Mapping[str, Floats]) -> dict[str, int]:
    """Return {column name: number of distinct values}, with the largest number first.

    A column is left out if it only restates another, as a height in inches restates one in centimetres.
    """
    levels, seen = {}, set()
    for name, values in columns.items():
        distinct, ranks = np.unique(values, return_inverse=True)
        if len(distinct) > 1 and hash(ranks.tobytes()) not in seen:
            levels[name] = len(distinct)
            seen |= {hash(each.tobytes()) for each in (ranks, len(distinct) - 1 - ranks)}
    finest, *others = sorted(levels, key=lambda name: -levels[name])
    order = np.argsort(columns[finest])
    if all(_turns(columns[name][order]) <= 4 for name in others):  # As with a day, its sine and its cosine.
        others = []
    return {name: levels[name] for name in (finest, *others)}


def _is_alone(columns: Sequence[Floats]) -> Mask:
    """Mark the rows that equal no other row."""
    _, at, counts = np.unique(row_keys(columns), return_inverse=True, return_counts=True)
    return counts[at] < 2


def _fill_a_grid(distinct: Mapping[str, Floats], levels: Mapping[str, int]) -> bool:
    """Tell whether two columns with few values are enough to tell all the distinct rows apart.

    For example, in a table of two dice with their sum and product, the dice determine the row. Such a table
    has few possible rows, so equal rows are no sign of copying.
    """
    count = len(next(iter(distinct.values())))
    coarse = [name for name in levels if 2 * levels[name] <= count][-6:]
    return any(
        count <= levels[one] * levels[other] <= 3 * count
        and _is_alone([distinct[one], distinct[other]]).all()
        for one, other in combinations(coarse, 2)
    )


def _is_resampled(values: Floats) -> bool:
    """Tell whether a column looks resampled: its values repeat, and all about equally often.

    Evenly spaced values do not count, since rounding explains why they repeat.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) < 50 or counts.mean() < 4 / 3 or counts.var() > 1.5 * (counts.mean() - 1):
        return False
    # On a grid, even one that a logarithm has bent, many gaps are as small as the smallest gap nearby.
    gaps = np.diff(distinct)
    gaps = gaps[gaps > 1e-12 * abs(distinct[1:])]  # The others are round-off.
    from scipy.ndimage import minimum_filter1d  # Slow to import, and seldom needed.

    return len(gaps) > 0 and bool(np.mean(gaps < 1.5 * minimum_filter1d(gaps, 31)) < 0.15)
