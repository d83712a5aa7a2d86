"""Finding the rows that sum up other rows. A label alone is seldom enough: "Total Recall" is a film."""

from collections.abc import Sequence

import numpy as np

from pacviz.data.reading.numbers import BLANK, WORD, Column
from pacviz.util.arrays import Floats, Indices, Mask

_SUMMARY = (
    r"(grand |sub-? ?)?total[se]?\b.*|(sum|summe|(ins)?gesamt|mean|average|avg|median|mittelwert|moyenne):?"
)
_SUBTOTAL = _SUMMARY + r"|.*\b((sub)?totals?|sum|average|mean)|.*(summe|ergebnis):?|all"
_SUM = r".*(total|sum|gesamt|ergebnis).*"
_TOTAL_OR_AVERAGE = r"(total|sum|mean|average|avg|median):?"
# These labels count only where several follow each other, since Max may be a person.
_STATISTIC = (
    r"(sd|sem?|(st|std|standard)[. _]*(dev(iation)?|err(or)?)?(\.[sp])?|(sample )?var(iance)?|m(in|ax)(imum)?"
    r"|n|count|range|mode|cv|iqr|mad|skew(ness)?|kurt(osis)?|q[1-3]|.*\b(qu(artile)?|quantile|percentile)\b.*"
    r"|(9\d ?% )?ci\b.*|summary|statistics)[.:]?"
)
_MOST_STATISTICS = 30


@np.errstate(all="ignore")
def find_totals(columns: Sequence[Column], data: Indices) -> Indices:
    """Return the rows among `data` that are totals, subtotals or averages."""
    worded, numeric = [c for c in columns if c.counts[WORD]], [c for c in columns if c.is_numeric]

    def labelled_as(pattern: str, rows: Indices) -> Indices:
        return rows[np.any([c.select(rows).says(pattern) for c in worded] or [rows < 0], axis=0)]

    if not numeric:
        return data[:0]
    block = max((_block_of_statistics(column, data) for column in worded), key=len, default=data[:0])
    data = data[: len(data) - len(block)]
    last = labelled_as(_SUMMARY, data[1:][-10:])
    closing = last[last == data[len(data) - len(last) :]]
    labelled, found = labelled_as(_SUBTOTAL, data[: len(data) - len(closing)]), block
    is_sum = np.isin(labelled, labelled_as(_SUM, labelled))
    for column in numeric if len(labelled) else ():
        agrees = _sum_errors(column.read(), labelled, np.append(closing, block), is_sum) < 0.05
        found = np.union1d(found, labelled[agrees & (2 * agrees.sum() >= len(agrees))])
    if not len(labelled_as(_SUMMARY, np.setdiff1d(labelled, found))):
        found = np.union1d(found, closing)
    if len(data := np.setdiff1d(data, found, assume_unique=True)) < 10:
        return found

    # Totals without a label: rows far larger than the median row, or unlabelled where others have labels.
    some = data[:: len(data) // 300 + 1]
    large_cells = sum(abs(c.values) > 2.5 * np.median(np.nan_to_num(abs(c.values[some]))) for c in numeric)
    filled = sum(~np.isnan(column.values) for column in numeric)
    large_rows = data[np.asarray(2 * large_cells >= np.maximum(filled, 1))[data]]
    unnamed = large_rows[worded[0].kinds[large_rows] == BLANK] if worded else large_rows[:0]
    for rows, least in (
        (large_rows, 2),
        (unnamed, 2),
        (large_rows[large_rows == data[-1]], 1),
        (large_rows[large_rows == data[0]], 1),
    ):
        if len(rows) >= least:
            errors = (_sum_errors(column.read(), rows, found) for column in numeric)
            # One column alone must add up closely, or a mere outlier would go.
            near, close = np.asarray(sum(np.array([error < 0.05, error < 1e-3], int) for error in errors))
            agrees = (2 * near >= np.asarray(filled)[rows]) & (near + close > 1)
            if agrees.sum() >= max(least, len(rows) / 2):
                return np.union1d(found, rows[agrees])
    return found


def _block_of_statistics(column: Column, data: Indices) -> Indices:
    """Return the closing rows of `data` that this column labels as statistics, such as Mean, SD and Max.

    Return none if such labels are also common higher up.
    """
    rows, pattern = data[1:][-_MOST_STATISTICS:], f"{_SUMMARY}|{_STATISTIC}"
    tail = column.select(rows)
    if (is_known := tail.says(pattern)).sum() < 2:
        return rows[:0]
    is_known_anywhere = column.says(pattern)
    follows_gap, is_summary = np.diff(data[-len(rows) - 1 :]) > 1, tail.says(_TOTAL_OR_AVERAGE)
    starts_run = is_known & np.append(is_known[1:] & ~follows_gap[1:], False)
    for at in np.flatnonzero(starts_run | is_summary | follows_gap):
        labels = {tail.text(int(row)).lower() for row in np.flatnonzero(is_known) if row >= at}
        has_several = len(labels) >= (2 if tail.says(_SUMMARY)[at:].any() else 3)
        above = is_known_anywhere[data[: at - len(rows)]]
        if has_several and 2 * len(labels) > np.count_nonzero(tail.kinds[at:] <= WORD) and above.mean() < 0.2:
            return rows[at:]
    return rows[:0]


def _sum_errors(values: Floats, rows: Indices, others: Indices, is_sum: Mask | None = None) -> Floats:
    """Measure how far each of `rows` is from being a total of other values in the column.

    Each row is compared with three sums: of the block above it, of the block below it, and of the whole
    column. The smallest relative error is returned. `others` are further rows of totals, which the sums skip.

    Pass `is_sum` if the rows have labels; they are then compared with means too. It marks the labels that
    clearly name a sum, such as "Total". "Average" and "All" are less clear, as they may be categories.
    """
    own, rest = values[rows], np.append(np.nan, values)
    rest[rows + 1] = rest[others + 1] = np.nan
    parts = np.where(is_gap := np.isnan(rest), 0, rest), ~is_gap
    blocks = (np.add.reduceat(each, np.append(0, rows + 1), dtype=float) for each in parts)
    sums, counts = (np.stack([each[:-1], each[1:], np.full(len(rows), each.sum())]) for each in blocks)
    errors = abs(sums / own - 1) * [[10], [10], [1]]
    if is_sum is not None:  # A labelled row may be an average, or a sum of rows that the file lacks.
        means, neighbours = sums / counts, values[(np.add(rows, [[-1], [1], [-1]])) % len(values)]
        errors = np.fmin(errors, np.where(own % 1, abs((own - means) / (neighbours - means)), np.inf))
        errors[:, is_sum & (own / np.nanmax(abs(rest), initial=0) > 2) & (5 * len(rows) < len(values))] = 0
    return np.asarray(np.where((counts > 1) & ~np.isnan(errors), errors, np.inf).min(axis=0))
