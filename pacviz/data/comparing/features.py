"""A user's function from rows to vectors, and the checks of what it returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacviz.util.arrays import Floats, as_array
from pacviz.util.errors import InputError

MOST_FEATURES = 20_000
# Half precision on a GPU moves a vector by less than this share of the fit rows' spread.
_MOST_WOBBLE = 0.03
_ROUND_OFF = 1e-6


@dataclass(frozen=True)
class Features:
    """A function that takes a batch of rows and returns a vector for each."""

    function: Callable[[Any], Any]
    name: str
    is_network: bool = False  # It takes an array of floats, and pictures with their channels first.

    def of(self, batch: Any, count: int, who: str, width: int | None = None) -> Floats:
        """Return the features of a batch of `count` rows. Error messages call the rows `who`."""
        returned, rows = self.function(batch), f"{who[0].lower()}{who[1:]}"
        try:
            array = as_array(returned.toarray() if hasattr(returned, "toarray") else returned)
            vectors = array.astype(np.float64, casting="unsafe" if array.dtype == object else "same_kind")
        except (TypeError, ValueError):
            vectors = np.zeros(())
        if not vectors.ndim:
            raise InputError(
                f"features must return an array or a tensor of numbers, not this {type(returned).__name__}."
            )
        if len(vectors) != count:
            raise InputError(
                f"features returned {len(vectors):,} rows for {count:,} of {rows}; make it return one vector "
                "for each row."
            )
        vectors = vectors.reshape(count, math.prod(vectors.shape[1:]))
        if not np.isfinite(vectors).all():
            raise InputError(
                f"features returned NaN or infinity for some of {rows}; make it return finite numbers."
            )
        if width not in (None, vectors.shape[1]):
            raise InputError(
                f"features returned {vectors.shape[1]:,} numbers for each of {rows}, and {width:,} for other "
                "rows; make it always return the same features."
            )
        if not 0 < vectors.shape[1] <= MOST_FEATURES:
            raise InputError(
                f"features returned {vectors.shape[1]:,} numbers for each row; give from 1 to "
                f"{MOST_FEATURES:,}."
            )
        return vectors


def allowed_wobble(fit: Floats) -> float:
    """Return how far round-off may move a row's vector, given the vectors of some fit rows."""
    apart = np.linalg.norm(fit - np.median(fit, axis=0), axis=1)
    spread = np.median(apart[apart > 0]) if apart.any() else 0
    return float(_MOST_WOBBLE * spread + _ROUND_OFF * np.median(np.linalg.norm(fit, axis=1)))


def check_fixed(once: Floats, again: Floats, wobble: float) -> None:
    """Refuse a function that gave the same rows other features in another batch.

    One row may move, since round-off can tip a feature that has only a few values.
    """
    if np.count_nonzero(np.linalg.norm(once - again, axis=1) > wobble) > 1:
        raise InputError(
            "features gave the same row different vectors in two batches, so it is not a fixed function. "
            "Put a network in eval mode, do not fit or scale by the batch, and treat whole numbers and "
            "floats alike."
        )
