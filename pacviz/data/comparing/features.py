"""A user's function from rows to vectors, and the checks of what it returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pacviz.util.arrays import Floats, as_array
from pacviz.util.errors import InputError

MOST_FEATURES = 20_000
_MOST_WOBBLE = 0.02  # Half precision on a GPU moves a vector by less than this share of its length.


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


def check_fixed(once: Floats, again: Floats) -> None:
    """Refuse a function that gave the same rows other features in another batch."""
    if np.linalg.norm(once - again) > _MOST_WOBBLE * np.linalg.norm(once):
        raise InputError(
            "features gave the same row different vectors in two batches, so it is not a fixed function. "
            "Put a network in eval mode, and do not fit or standardise on the batch."
        )
