"""Signs that a file's rows are not the independent draws that every bound assumes."""

import math
import re
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from scipy import ndimage, special

from pacviz.data.repeats import row_keys
from pacviz.util.arrays import Floats, Indices, Mask

_LEAST_ROWS = 20
_MANY_COPIES = 0.1
_DATE = re.compile(r"(\d{4}[-/]\d\d?([-/]\d\d?)?|\d\d?[-/.]\d\d?[-/.]\d{2,4})([ T].*)?|\d\d?:\d\d:\d\d.*")

_CHANCE = 1e-5  # That independent rows look like a series, in all columns together.
_ALIKE = 0.8  # The gap between neighbours, as a share of the gap between rows farther apart.
_STRETCHES = 40
_LONGEST_STRETCH = 2500
_FEW_TURNS = 10  # Between rising and falling, in a column that is sorted within a few groups.
_FEW_POINTS = 20  # A generator that repeats fewer has collapsed, which the distance itself shows.


def series_sign(columns: Mapping[str, Floats]) -> str | None:
    """Say in which column neighbouring rows are alike, or return None if sorting or chance explains the order.

    `columns` are in the rows' order, and may hold NaN.
    """
    least_score = -special.ndtri(_CHANCE / max(1, len(columns)))
    scores = {name: _series_score(columns[name], least_score) for name in _unsorted(columns)}
    if not any(scores.values()):
        return None
    name = max(scores, key=scores.__getitem__)
    return f"neighbouring rows are alike in {name!r}, as in a time series or a Markov chain"


def copies_sign(columns: Mapping[str, Floats]) -> str | None:
    """Say how many rows are copies, or return None if independent draws could agree as often.

    `columns` may hold NaN, which equals NaN here.
    """
    if not columns or (total := len(next(iter(columns.values())))) < 2 * _FEW_POINTS:
        return None
    _, first, counts = np.unique(row_keys(columns.values()), return_index=True, return_counts=True)
    if not _are_many_copies(counts, total):
        return None
    distinct = {name: values[first] for name, values in columns.items()}
    names = _finest_first(distinct)
    halves = [[distinct[name] for name in names[start::2]] for start in (0, 1)]
    # Rows that agree by chance in all columns agree far more often in only half of the columns.
    is_copied = len(names) > 1 and _are_many_copies(
        counts[_is_alone(halves[0]) & _is_alone(halves[1])], total
    )
    if not (is_copied or _is_resampled(columns[names[0]])):
        return None
    return (
        f"{1 - len(counts) / total:.0%} of the rows are exact copies of other rows, even in the "
        f"fine-grained column {names[0]!r}, as after resampling or a join"
    )


def _unsorted(columns: Mapping[str, Floats]) -> list[str]:
    """The columns by which the rows are not sorted, either first or to break the ties of another column."""
    names = [name for name, values in columns.items() if _turns(values) > _FEW_TURNS]
    keys = columns.keys() - set(names)
    is_tied: Mask | bool = True
    while keys and names:
        for key in keys:
            is_tied = is_tied & ~(_rises(columns[key]) | _rises(-columns[key]))
        keys = {name for name in names if _breaks_ties(columns[name], np.asarray(is_tied))}
        names = [name for name in names if name not in keys]
    return names


def _rises(values: Floats) -> Mask:
    return values[1:] > values[:-1]


def _turns(values: Floats) -> int:
    """How often the values change between rising and falling."""
    values = values[~np.isnan(values)]
    rises = _rises(values)[values[1:] != values[:-1]]
    return int(np.count_nonzero(rises[1:] != rises[:-1]))


def _breaks_ties(values: Floats, is_tied: Mask) -> bool:
    """Whether the values move only one way between tied neighbours, and often enough to show it."""
    fewer, more = sorted(np.count_nonzero(_rises(each) & is_tied) for each in (values, -values))
    return fewer == 0 and more > _FEW_TURNS


def _series_score(values: Floats, least_score: float) -> float:
    """By how many standard errors neighbours are alike; 0 if too few, or if a steady rise explains it."""
    values = values[~np.isnan(values)]
    if len(values) < _LEAST_ROWS:
        return 0.0
    if len(values) > _STRETCHES * _LONGEST_STRETCH:
        values = np.concatenate([part[:_LONGEST_STRETCH] for part in np.array_split(values, _STRETCHES)])
    _, at, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[at]
    if (score := _likeness(ranks)) < least_score:
        return 0.0
    # A column that closely follows the one by which the rows are sorted rises steadily in rank.
    places = np.arange(len(ranks)) - (len(ranks) - 1) / 2
    slope = (ranks * places).sum() / (places**2).sum()
    return score if _likeness(ranks - slope * places) >= least_score else 0.0


def _likeness(ranks: Floats) -> float:
    """By how many standard errors neighbours are nearer in rank than rows 4 to 20 apart.

    It is 0 unless they are clearly nearer in most stretches of the rows. The borders between a few large
    groups lie in only a few stretches.
    """
    lag = min(max(len(ranks) // 100, 4), 20)
    near, far = abs(ranks[1 : 1 - lag] - ranks[:-lag]), abs(ranks[lag:] - ranks[:-lag])
    starts = np.linspace(0, len(near), min(_STRETCHES, len(near) // 10), endpoint=False).astype(int)
    if np.mean(np.add.reduceat(near, starts) < _ALIKE * np.add.reduceat(far, starts)) <= 0.5:
        return 0.0
    return float((far - near).sum() / np.sqrt(((far - near) ** 2).sum()))


def _are_many_copies(counts: Indices, total: int) -> bool:
    """`counts` say how often each of some distinct rows occurs among `total` rows."""
    return bool(np.count_nonzero(counts > 1) >= _FEW_POINTS and (counts - 1).sum() >= _MANY_COPIES * total)


def _finest_first(columns: Mapping[str, Floats]) -> list[str]:
    """The names by number of distinct values, less those that only restate a column, as a square does."""
    levels, seen = {}, set()
    for name, values in columns.items():
        distinct, ranks = np.unique(values, return_inverse=True)
        if len(distinct) > 1 and hash(ranks.tobytes()) not in seen:
            levels[name] = len(distinct)
            seen |= {hash(each.tobytes()) for each in (ranks, len(distinct) - 1 - ranks)}
    names = sorted(levels, key=lambda name: -levels[name])
    order = np.argsort(columns[names[0]])
    return names if any(_turns(columns[name][order]) > 4 for name in names[1:]) else names[:1]


def _is_alone(columns: Sequence[Floats]) -> Mask:
    """Which rows equal no other row."""
    _, at, counts = np.unique(row_keys(columns), return_inverse=True, return_counts=True)
    return counts[at] == 1


def _is_resampled(values: Floats) -> bool:
    """Whether one column repeats its values about equally often, although they lie on no grid."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if len(distinct) < 50 or counts.mean() < 4 / 3 or counts.var() > 1.5 * (counts.mean() - 1):
        return False
    # On a grid, even one that a logarithm has bent, many gaps are as small as the smallest gap nearby.
    gaps = np.diff(distinct)
    gaps = gaps[gaps > 1e-12 * abs(distinct[1:])]  # The others are round-off.
    return len(gaps) > 0 and bool(np.mean(gaps < 1.5 * ndimage.minimum_filter1d(gaps, 31)) < 0.15)


def signs_of_dependence(columns: Mapping[str, Floats], texts: Mapping[str, Sequence[str]]) -> tuple[str, ...]:
    """`columns` are in the file's order. `texts` are the first cells of the columns that hold no numbers."""
    count = len(next(iter(columns.values())))
    if count < _LEAST_ROWS:
        return ()
    signs = []
    if (copies := _copies(columns.values())) >= max(5, _MANY_COPIES * count):
        signs.append(
            f"{copies / count:.0%} of the rows repeat an earlier row exactly. If they are copies, and not "
            "separate observations that happen to agree, the rows are dependent and no bound holds."
        )
    likeness = {name: _neighbour_correlation(values) for name, values in columns.items()}
    name = max(likeness, key=lambda name: abs(likeness[name]))
    dated = [name for name, cells in texts.items() if _are_times(cells)]
    # By chance the correlation is about normal with variance 1/count; this allows for trying every column.
    if abs(likeness[name]) > max(0.2, math.sqrt(2 * math.log(200 * len(columns)) / count)):
        signs.append(
            f"Adjacent rows are related in {name!r} (correlation {likeness[name]:.2f}). If the "
            "file is only sorted, shuffling undoes that. If it is a time series, the rows are dependent and "
            "no bound holds."
        )
    elif dated:
        signs.append(
            f"Column {dated[0]!r} gives each row its own date or time. If this is a time series, the rows "
            "may be dependent, and then no bound holds."
        )
    return tuple(signs)


def is_sign_of_dependence(warning: str) -> bool:
    return warning.endswith("no bound holds.")


def _copies(columns: Collection[Floats]) -> int:
    """Counted by a hash of each row, which sorts far faster than the rows. Under 0.1% agree by chance."""
    hashes = np.zeros(len(next(iter(columns))), np.uint32)
    for values in columns:
        for half in np.ascontiguousarray(values).view(np.uint32).reshape(-1, 2).T:
            hashes ^= half
            hashes *= np.uint32(0x9E3779B1)
        hashes.byteswap(inplace=True)  # A product carries a difference only upwards.
    hashes.sort()
    return int(np.count_nonzero(hashes[1:] == hashes[:-1]))


def _neighbour_correlation(values: Floats) -> float:
    with np.errstate(all="ignore"):
        centred = values - values.mean()
        products = np.einsum("i,i", centred[1:], centred[:-1]), np.einsum("i,i", centred, centred)
        return float(np.nan_to_num(np.divide(*products)))


def _are_times(cells: Sequence[str]) -> bool:
    return len(set(cells)) == len(cells) and all(map(_DATE.fullmatch, cells))
