"""Doing independent pieces of a measurement at the same time, so that an idle core shortens the wait."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from contextvars import copy_context
from threading import Thread
from typing import TypeVar

T = TypeVar("T")
_LEAST_VALUES, _MOST_VALUES = 4000, 1_000_000


def side_by_side(tasks: Sequence[Callable[[], dict[str, T]]], values: int) -> dict[str, T]:
    """Call each task on a thread of its own, and return all their named results together.

    The tasks must share no random generator, so that the results do not depend on the number of cores. Only
    the first, which runs on the caller's thread, may use torch: torch's settings belong to a thread.
    `values` is how many numbers the largest task reads. Small tasks take turns, since threads would cost more
    than they gain, and large ones do so to save memory.
    """
    if not _LEAST_VALUES <= values <= _MOST_VALUES or len(tasks) < 2:
        results = [task() for task in tasks]
    else:
        with ExitStack() as threads:
            others = [_start(task, threads) for task in tasks[1:]]
            results = [tasks[0](), *(other.result() for other in others)]
    return {name: value for result in results for name, value in result.items()}


def _start(task: Callable[[], T], threads: ExitStack) -> Future[T]:
    """Start the task on a new thread, for which `threads` waits as it closes.

    A `ThreadPoolExecutor` refuses all work once the main thread has ended, though a script may have left
    `train` running on another thread.
    """
    outcome = Future[T]()

    def run() -> None:
        try:
            outcome.set_result(task())
        except BaseException as error:
            outcome.set_exception(error)

    thread = Thread(target=copy_context().run, args=(run,))  # The context holds NumPy's error settings.
    thread.start()
    threads.callback(thread.join)
    return outcome
