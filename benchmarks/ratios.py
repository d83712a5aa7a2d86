"""Timing two things side by side on one thread, and printing their ratio against its target."""

import statistics
import time
from collections.abc import Callable

Work = Callable[[], object]


def seconds(work: Work) -> float:
    """CPU time, which other processes disturb less than they do the clock."""
    started = time.process_time()
    work()
    return time.process_time() - started


def in_turns(works: list[Work], rounds: int) -> list[float]:
    """Each one's median time. They take turns, so that a machine's drift falls on all alike."""
    times = [[seconds(work) for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def at_least(what: str, ratio: float, target: float, detail: str) -> None:
    _row(what, f"{ratio:.3g}×", f"≥ {target:g}×", ratio >= target, detail)


def at_most(what: str, ratio: float, target: float, detail: str) -> None:
    _row(what, f"{ratio:.4g}×", f"≤ {target:g}×", ratio <= target, detail)


def _row(what: str, ratio: str, target: str, holds: bool, detail: str) -> None:
    print(f"{what:52} {ratio:>7} {target:>8}  {'holds' if holds else 'MISSED':6}  {detail}", flush=True)
