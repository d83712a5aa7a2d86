"""Missing-value codes, such as −999: matching the codes that the user declares, and finding likely others."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np

from pacviz.util.arrays import Floats, Indices, Mask

_HUGE = 1e15  # Larger codes are fill values, such as NetCDF's 9.96921e36, which people round to 9.97e36.
_MANY_COLUMNS = 20
_NINES = re.compile(r"9+[6-9]|8{2,}|7{2,}|9+\.9+")
_INTEGER_ENDS = {-32768, -32767, 32767, 65535, -(2**31), 1 - 2**31, 2**31 - 1, 2**32 - 1}
_SURE_CODES = (-999, -9999, -99999, -999999, -999.9, -9999.9, -999.99, -999.25)


def is_declared(values: Floats, column: str, missing: Sequence[str] | None) -> Mask:
    """Mark the values of a column that equal a numeric code of `--missing`."""
    found = np.zeros(len(values), dtype=bool)
    for where, _, text in (code.rpartition("=") for code in missing or ()):
        if where.strip() in ("", column) and (code := _number(text)) is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                found |= values == code
                if abs(code) >= _HUGE:
                    found |= abs(values / code - 1) < 5e-3
                elif code % 1:  # The code may have been stored in single precision.
                    found |= values == float(np.float32(code))
    return found


def is_numeric_code(code: str) -> bool:
    """Tell whether a code of `--missing`, such as "-999" or "age=99", is a number."""
    return _number(code.rpartition("=")[2]) is not None


def find_codes(columns: Mapping[str, Floats]) -> dict[float, dict[str, int]]:
    """Return {likely missing-value code: {column: how many cells hold it}}. The columns may hold NaN.

    If -999 stands out in one column, the other columns are searched for -999 too. A column is not listed if
    the number blends in with its other values.
    """
    plain = {}
    for name, values in columns.items():
        distinct, counts = _tally(values)
        sure = np.flatnonzero(np.isin(distinct, _SURE_CODES)).tolist()
        plain[name] = distinct[likely_codes(distinct, counts)].tolist() + [
            float(distinct[at]) for at in sure if _is_odd_one(at, distinct, counts)
        ]
    found: dict[float, dict[str, int]] = {code: {} for code in sorted(set().union(*plain.values()))}
    ordinary = dict.fromkeys(found, 0)
    for name, values in columns.items() if found else ():
        distinct, counts = _tally(values)
        is_code = np.isin(distinct, list(found))
        for code, count in zip(distinct[is_code].tolist(), counts[is_code].tolist(), strict=True):
            if code in plain[name] or not _is_ordinary(code, count, distinct[~is_code], counts[~is_code]):
                found[code][name] = count
            else:
                ordinary[code] += 1
    # Pixels and the like share one scale, on which a value may stand out in a few columns by chance.
    return {code: at for code, at in found.items() if ordinary[code] < max(_MANY_COLUMNS, 3 * len(at))}


def _tally(values: Floats) -> tuple[Floats, Indices]:
    return np.unique(values[np.isfinite(values)], return_counts=True)


def _is_odd_one(at: int, distinct: Floats, counts: Indices) -> bool:
    """Tell whether the negative value `distinct[at]` stands out in its column.

    It does if it is the only negative value, or occurs far more often than the values nearest to it.
    `distinct` holds the column's sorted values, and `counts` how often each occurs.
    """
    nearby = np.concatenate([counts[max(at - 5, 0) : at], counts[at + 1 : at + 6]])
    is_only_negative = at == 0 and (distinct[1:2] >= 0).all()
    return len(nearby) > 0 and bool(is_only_negative or counts[at] > 5 + 5 * nearby.max())


@np.errstate(over="ignore")
def _is_ordinary(value: float, count: int, others: Floats, counts: Indices) -> bool:
    """Tell whether a value blends in with a column's other values, in both size and frequency."""
    if not len(others):
        return False
    if value == -others[-1]:  # The low end of a scale such as −1, 0, 1.
        return True
    at = np.searchsorted(others, value)
    nearby = slice(max(at - 5, 0), at + 5)
    gap = max(others[0] - value, value - others[-1])
    is_apart = gap > 2 * np.diff(others[nearby]).max(initial=0) or value < 0 <= others[0]
    return not (is_apart or count > 5 * counts[nearby].max())


def likely_codes(distinct: Floats, counts: Indices) -> list[int]:
    """Return the positions of the likely missing-value codes among a column's sorted, distinct values.

    A likely code is among the smallest or the largest values, and far from the rest, as -999 is among ages.
    """
    found: list[int] = []
    low, high = 0, len(distinct)
    while True:
        # Codes come in families, such as 96 to 99, which hide each other's distance.
        ends = [(low + size, high, range(low, low + size)) for size in (1, 2, 3, 4)]
        ends += [(low, high - size, range(high - size, high)) for size in (1, 2, 3, 4)]
        for start, stop, group in ends:
            if stop - start > 1 and _are_codes(distinct[group], counts[group].sum(), distinct[start:stop]):
                found, low, high = [*found, *group], start, stop
                break
        else:
            return sorted(found)


@np.errstate(over="ignore", invalid="ignore")
def _are_codes(group: Floats, count: int, rest: Floats) -> bool:
    """Tell whether a few extreme values, which occur `count` times in all, look like missing-value codes.

    `rest` holds the column's other values.
    """
    gap, width = max(rest[0] - group[-1], group[0] - rest[-1]), rest[-1] - rest[0]
    if gap <= 2 and group[0] > 0:  # Such as the years 95, 96 and 97.
        return False
    # 96 is also four days in hours, and a heavy tail of counts may well end in one 88 or 99.
    if group.tolist() == [96] or (count == 1 and 0 < group[0] < 100):
        return False
    if (abs(group) >= _HUGE).all():
        return bool(gap > 1e6 * width)
    # The only negative number among measurements that cannot be negative.
    stands_out = count > 1 and group[-1] < 0 <= rest[0] and len(rest) > 4
    if all(map(_looks_like_a_code, group)):
        is_price = group[0] % 1 and np.isclose(rest[-20:] % 1, group[0] % 1).any()
        return bool(stands_out or (not is_price and gap > (0.75 if count > 1 else 4) * width))
    if group.tolist() in ([-1], [-9], [-9, -8]) and stands_out and count > 2:
        return bool(gap >= 2 or gap > 1.5 * (rest[1] - rest[0]))  # −1, 0, 1, 2 may be one scale.
    # Any other number that is repeated far away.
    is_spike = len(group) == 1 and count > 2 and group[0] % 1 == 0 and not 0 <= group[0] < 10
    return bool(is_spike and len(rest) >= 10 and gap > (1 if stands_out else 5) * width)


def _looks_like_a_code(value: float) -> bool:
    digits = f"{abs(value):.15g}" if value % 1 == 0 else f"{abs(value):.7g}"
    return value in _INTEGER_ENDS or bool(_NINES.fullmatch(digits))


def _number(text: str) -> float | None:
    with suppress(ValueError):
        if not np.isnan(number := float(text.replace("−", "-").replace(",", "."))):
            return number
    return None
