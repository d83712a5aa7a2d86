"""Timing two things side by side on one thread, and printing their ratio against its target."""

import statistics
import time
from collections.abc import Callable

Work = Callable[[], object]


def seconds(work: Work) -> float:
    """Return the CPU time of `work`, which other processes disturb less than the time on the clock."""
    started = time.process_time()
    work()
    return time.process_time() - started


def in_turns(works: list[Work], rounds: int) -> list[float]:
    """Return each function's median time. The functions take turns, so a drift in speed hits all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def at_least(what: str, ratio: float, target: float, detail: str) -> None:
    _row(what, f"{ratio:.3g}×", f"≥ {target:g}×", ratio >= target, detail)


def at_most(what: str, ratio: float, target: float, detail: str) -> None:
    _row(what, f"{ratio:.4g}×", f"≤ {target:g}×", ratio <= target, detail)


def _row(what: str, ratio: str, target: str, holds: bool, detail: str) -> None:
    print(f"{what:52} {ratio:>7} {target:>8}  {'holds' if holds else 'MISSED':6}  {detail}", flush=True)
