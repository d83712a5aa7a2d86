"""Keeping a posterior's samples from reaching `certify` by a way on which they would pay no price."""

import math
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from pacviz.util.arrays import as_array
from pacviz.util.errors import InputError

ROWS_TO_RECOGNISE = 20  # So many distinct rows do not come again in the same order by chance.
_MOST_VALUES_PER_ROW = 16
_ADVICE = (
    "Give posterior.generator(lambda net, count: ...) itself as the model, and call only net in it. "
    "Only on rows that no training saw may you give samples of that generator's module(), which pay nothing."
)

_is_certifying = ContextVar("is_certifying", default=False)
# The excerpts of what posteriors returned last. They stay tensors, since reading one would stall a GPU.
_recent_outputs: deque[Any] = deque(maxlen=1000)
_handed_out: set[int | None] = set()  # The fingerprints of the samples that users got in this process.


@contextmanager
def certifying() -> Iterator[None]:
    """Mark a block in which pacviz calls the user's functions to measure what they return."""
    token = _is_certifying.set(True)
    try:
        yield
    finally:
        _is_certifying.reset(token)


def refuse_while_certifying(call: str) -> None:
    """Raise an error in a `certifying` block. `call` names the call that would not be paid for."""
    if _is_certifying.get():
        raise InputError(f"{call} here would not pay for the rows that trained the posterior. {_ADVICE}")


def remember_samples(rows: Any) -> None:
    """Note that a drawn generator has given these rows to the user."""
    _handed_out.add(_fingerprint(rows))


def remember_output(tensor: Any) -> None:
    """Note that a call of a posterior has returned this tensor of at least `ROWS_TO_RECOGNISE` rows."""
    _recent_outputs.append(_excerpt(tensor.detach()[:ROWS_TO_RECOGNISE]).clone())


def refuse_remembered(rows: Any) -> None:
    """Raise an error if these rows in memory begin as the samples of a posterior did."""
    while _recent_outputs:
        remember_samples(_recent_outputs.pop())
    if _handed_out and (fingerprint := _fingerprint(rows)) is not None and fingerprint in _handed_out:
        raise InputError(
            f"These samples come from a posterior, and would not pay for the rows that trained it. {_ADVICE}"
        )


def _excerpt(first_rows: Any) -> Any:
    """Return a few evenly spaced values of each row, of an array or a tensor."""
    flat = first_rows.reshape(ROWS_TO_RECOGNISE, -1)
    return flat[:, :: math.ceil(flat.shape[1] / _MOST_VALUES_PER_ROW)]


def _fingerprint(rows: Any) -> int | None:
    """Return a hash of the first rows, or None unless they are numbers and all differ."""
    try:
        with np.errstate(all="ignore"):
            excerpt = _excerpt(as_array(rows[:ROWS_TO_RECOGNISE])).astype(np.float32, casting="same_kind")
    except (TypeError, ValueError, LookupError, RuntimeError):
        return None
    each = tuple(row.tobytes() for row in excerpt)
    return hash(each) if len(set(each)) == len(each) else None
