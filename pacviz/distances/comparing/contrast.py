"""Finding the columns in which two samples differ most, for a picture. No bound depends on the choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from pacviz.util.arrays import Bytes, Floats

JITTER = 0.3  # How far a row is drawn to either side of its category.
_MOST_ROWS, _COARSE, _MOST_COLUMNS = 40_000, 8, 12


@dataclass(frozen=True)
class Contrast:
    """Real and generated rows in one or two columns, in their original units. A missing value is NaN."""

    real: Floats
    generated: Floats
    names: list[str]
    labels: list[list[str]]  # For each column, the names of its categories. Numbers have none.


def find_contrast(
    real: Floats, generated: Floats, names: Sequence[str], categories: Sequence[Sequence[str]] = ()
) -> Contrast:
    """Pick the one or two columns in which two shuffled samples differ most.

    `categories` lists the values of each column of text. Such a column holds indices into its list.
    """
    real, generated = (rows[:_MOST_ROWS].astype(float, copy=False) for rows in (real, generated))
    labels = [
        _labels(np.concatenate([real[:, at], generated[:, at]]), categories[at] if categories else ())
        for at in range(real.shape[1])
    ]
    # The quantiles of jittered rows tell even a rare category from the others.
    shown = _most_unlike(jittered(real, labels), jittered(generated, labels))
    return Contrast(
        real[:, shown], generated[:, shown], [names[at] for at in shown], [labels[at] for at in shown]
    )


def jittered(rows: Floats, labels: Sequence[Sequence[str]]) -> Floats:
    """Add a little noise to the columns that have labels, so that equal rows are drawn apart."""
    if not any(labels):
        return rows
    noise = np.random.default_rng(0).uniform(-JITTER, JITTER, rows.shape)
    return np.asarray(rows + noise * [bool(own) for own in labels])


def quantiles(rows: Floats, shares: Sequence[float]) -> Floats:
    """Return each column's quantiles, ignoring missing values. A column with every value missing gets NaN."""
    columns = (column[~np.isnan(column)] for column in rows.T)
    return np.column_stack([np.quantile(own if len(own) else [np.nan], shares) for own in columns])


def _labels(values: Floats, categories: Sequence[str]) -> list[str]:
    """Return the label of each value of a category or a 0/1 flag. A column of numbers has no labels."""
    if categories:
        return [*categories, "other"] if (values == len(categories)).any() else list(categories)
    return ["0", "1"] if np.isin(values[~np.isnan(values)], [0, 1]).all() else []


def _most_unlike(real: Floats, generated: Floats) -> list[int]:
    """Return the pair of columns in which the samples' coarse two-dimensional histograms differ most."""
    if real.shape[1] <= 2:
        return list(range(real.shape[1]))
    cuts = quantiles(real, np.linspace(0, 1, _COARSE + 1)[1:-1].tolist()).T
    ours, theirs = (
        np.array(
            [np.searchsorted(own, column).astype(np.uint8) for own, column in zip(cuts, rows.T, strict=True)]
        )
        for rows in (real, generated)
    )

    def unlike(first: int, second: int) -> float:
        def shares(cells: Bytes) -> Floats:
            counts = np.bincount(_COARSE * cells[first] + cells[second], minlength=_COARSE**2)
            return np.asarray(counts / cells.shape[1])

        return float(np.abs(shares(ours) - shares(theirs)).sum())

    likely = sorted(range(len(cuts)), key=lambda at: -unlike(at, at))[:_MOST_COLUMNS]
    return list(max(combinations(sorted(likely), 2), key=lambda pair: unlike(*pair)))
