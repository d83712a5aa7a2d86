"""Checking a table for broken assumptions, and for traits that make even a valid bound misleading.

Nothing here changes the rows. Outliers are sought among the fit rows only, since their remedy is a choice of
domain, which must not depend on the certificate rows.

The *fit rows* are the real rows set aside for training and other choices; bounds are computed on the
*certificate rows*.
"""

import re
import shlex
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pacviz.data.codes import is_declared
from pacviz.data.options import Ranges, listed
from pacviz.data.signs import Columns, Signs, declaring, find_signs, spelled
from pacviz.data.splits import assign_rows, corners, lowered_n
from pacviz.data.table import Table
from pacviz.util.arrays import Floats, Indices
from pacviz.util.errors import InputError
from pacviz.util.text import quoted

_MANY_LOST = 0.1
_MOST_NAMED = 8
_REMEDY = re.compile(r"pass --(exclude|missing) ((?:'[^']*'|\"'\"|[\w@%+=:,./-])+)(?= to )")


def screened(table: Table, domain: Ranges | None) -> Table:
    """Check a table, and return it with the findings in its `signs`, `warnings` and `notes`.

    The checks look for repeated or dependent rows, missing-value codes, outliers and discrete columns. If too
    few complete rows remain to be split, raise an error that names the columns with missing values.
    """
    try:
        fit = table.values[assign_rows(table)[0]]
        _check_that_columns_vary(table, fit)
    except InputError as error:
        raise InputError(" ".join([str(error), *gap_warnings(table, however_few=True)])) from None
    signs, notes = find_signs(table.columns, table.values, table.orders), list(table.notes)
    if n := lowered_n(table):
        notes.append(f"The default n is {n:,}, so that a run fits in 4 GB of memory; a larger n may be set.")
    counted = ((name, np.unique(values, return_counts=True)) for name, values in table.by_name.items())
    if discrete := [name for name, counts in counted if _is_discrete(*counts)]:
        notes.append(
            f"Counts or flags in {quoted(discrete)}: pacviz's models are continuous, and will sample "
            "fractions there. Round the samples, or leave such columns out with --exclude."
        )
    np.clip(fit, *corners(fit, domain), out=fit)
    warnings = outlier_warnings(table.by_name, dict(zip(table.columns, fit.T, strict=True)), signs)
    return replace(table, notes=tuple(notes), warnings=(*warnings, *gap_warnings(table)), signs=signs)


def _check_that_columns_vary(table: Table, fit: Floats) -> None:
    if table.incomplete is None:
        return
    for at in np.flatnonzero(fit.min(axis=0) == fit.max(axis=0)):
        if (abs(table.incomplete[:, at] - fit[0, at]) > 0).any():
            name, value = table.columns[at], spelled(fit[0, at])
            raise InputError(
                f"Column {name!r} is always {value} in the complete rows used for fitting; it varies only in "
                "rows with a missing value."
            )


def outlier_warnings(columns: Columns, fit: Columns, signs: Signs) -> list[str]:
    """Return a warning for each column in which a few fit rows widen the scale.

    An outlier that looks like a missing-value code is reported as a code instead.
    """
    warnings, codes = [], signs.codes.declarations if signs.codes else ()
    for name, values in fit.items():
        found = _outlier(values[~np.isnan(values)])
        if found and not is_declared(np.array(found[:1]), name, codes)[0]:
            value = shlex.quote(listed(declaring(columns, found[0], [name])))
            warnings.append(
                f"Column {name!r} holds the outlier {spelled(found[0])}, which makes its scale "
                f"{found[1]:,.0f} times as wide and squeezes the other rows together. Give the true range "
                f"with --domain, or pass --missing {value} to leave it out."
            )
        if len(warnings) == _MOST_NAMED:
            break
    return warnings


def spoils_the_scaling(warning: str) -> bool:
    """Tell whether a warning is about a missing-value code or an outlier."""
    return any(match[1] == "missing" for match in _REMEDY.finditer(warning))


def with_remedies(message: str, reword: Callable[[str, str], str]) -> str:
    """Reword advice such as "pass --exclude x" in a message, for a place that has no command line.

    `reword` takes an option's name and its value, and returns the new words.
    """
    return _REMEDY.sub(lambda match: reword(match[1], shlex.split(match[2])[0]), message)


def gap_warnings(table: Table, however_few: bool = False) -> list[str]:
    """Return a warning if so many rows were dropped, or such unusual ones, that the rest may be biased."""
    if table.kept is None or table.incomplete is None:
        return []
    total, lost = len(table.kept), len(table.kept) - len(table.values)
    share = f"{lost:,} of the {total:,} rows ({lost / total:.0%})"
    is_much = however_few or lost >= max(5, _MANY_LOST * total)
    if 2 * len(table.incomplete) < lost:
        remedy = "Put numbers that hold the separator in quotes, or check --separator."
        return [f"Too many or too few cells removed {share}. {remedy}"] if is_much else []
    gaps = np.isnan(table.incomplete).sum(axis=0)
    worst = [table.columns[at] for at in np.argsort(-gaps, kind="stable") if 2 * gaps[at] >= gaps.max()]
    if not ((shift := _shift(table, table.incomplete)) or is_much):
        return []
    text = f"Gaps in {quoted(worst)}"
    if len(worst) < np.count_nonzero(gaps):
        text += " and elsewhere"
    text += f" removed {share}{shift}. A bound is only about rows with no gap; "
    if len(worst) == len(table.columns) or len(worst) > _MOST_NAMED:
        return [text + "fill the gaps, or leave columns out with --exclude."]
    return [text + f"pass --exclude {shlex.quote(listed(worst))} to keep more of them."]


@np.errstate(all="ignore")
def _shift(table: Table, incomplete: Floats) -> str:
    """Say how dropping the incomplete rows changed a column's mean, as a clause for a warning.

    The clause names the column whose mean moved most. Return "" unless a mean moved by at least a tenth of a
    standard deviation, and by more than chance explains.
    """
    shifts = {}
    for name, kept, lost in zip(table.columns, table.values.T, incomplete.T, strict=True):
        if len(lost := lost[~np.isnan(lost)]):
            whole = np.concatenate([kept, lost])
            moved = abs(kept.mean() - whole.mean()) / whole.std()
            if moved > max(0.1, 4 * np.sqrt(len(lost) / len(kept) / len(whole))):
                shifts[moved] = (
                    f", and moved the mean of {name!r} from {whole.mean():,.5g} to {kept.mean():,.5g}"
                )
    return shifts[max(shifts)] if shifts else ""


@np.errstate(all="ignore")
def _outlier(fit: Floats) -> tuple[float, float] | None:
    """Return the farthest outlier and the factor by which the outliers widen the scale, or None."""
    fit = np.sort(fit)
    distances, few = abs(fit - fit[len(fit) // 2]), min(20, len(fit) // 50 + 1)
    farthest = np.sort(np.concatenate([distances[: few + 1], distances[max(few + 1, len(fit) - few - 1) :]]))
    jumps = np.flatnonzero(farthest[-few:] > 8 * farthest[-few - 1 : -1])
    if not len(jumps) or len(np.unique(rest := fit[distances < farthest[-few:][jumps[0]]])) < 5:
        return None
    widening = float(fit.std() / rest.std())
    return (float(fit[distances.argmax()]), widening) if widening > 2 else None


def _is_discrete(distinct: Floats, counts: Indices) -> bool:
    """Tell whether a column looks like a flag or a count.

    A flag has just two values. A count holds repeated whole numbers, with at most 10 distinct values or a
    median of size at most 20. So heights rounded to centimetres are not discrete.
    """
    median = distinct[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    is_coarse = (len(distinct) <= 10 or abs(median) <= 20) and 2 * len(distinct) <= counts.sum()
    return len(distinct) == 2 or bool(is_coarse and len(distinct) > 1 and not (distinct % 1).any())
