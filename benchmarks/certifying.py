"""`pacviz.certify` against exact transport, and at ten times the rows: `python -m benchmarks.certifying`.

Each is timed on one thread, in a process of its own, whose peak memory includes its rows. Linux only.
"""

import os
import subprocess
import sys

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

import pacviz
from benchmarks.ratios import at_most, seconds
from pacviz.distances.wasserstein.pot import ot

COLUMNS, REAL_ROWS, EXACT_ROWS = 10, 20_000, 10_000


def timed(kind: str, count: int) -> float:
    """Time `certify` or exact transport on two Gaussians, half a standard deviation apart in one column."""
    rng, certify = np.random.default_rng(0), pacviz.certify
    real = rng.normal(size=(count, COLUMNS))
    generated = rng.normal(np.eye(COLUMNS)[0] / 2, size=(count if kind == "exact" else 4 * count, COLUMNS))

    def work() -> None:
        if kind == "exact":
            log = ot.emd2([], [], cdist(real, generated), numItermax=10**9, log=True)[1]
            assert log["warning"] is None
        else:
            assert certify(real, generated).status == "certified"

    with threadpool_limits(1):
        return seconds(work)


def timed_in_new_process(kind: str, count: int) -> tuple[float, float]:
    """Call `timed` in a new process, and return the seconds and the peak resident gigabytes."""
    command = [sys.executable, "-m", "benchmarks.certifying", kind, str(count)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as child:
        assert child.stdout is not None
        return float(child.stdout.read()), os.wait4(child.pid, 0)[2].ru_maxrss * 1024 / 1e9


def main() -> None:
    (exact, _), (usual, peak) = (
        timed_in_new_process("exact", EXACT_ROWS),
        timed_in_new_process("certify", REAL_ROWS),
    )
    at_most("certify, against ot.emd2 on 10,000 of each", usual / exact, 1, f"{usual:.1f} s, {exact:.1f} s")
    at_most("its peak memory, against 1 GB", peak, 1, f"{peak:.2f} GB")
    larger, peak = timed_in_new_process("certify", 10 * REAL_ROWS)
    at_most("certify at ten times the rows", larger / usual, 12, f"{larger:.1f} s, {peak:.2f} GB")


if __name__ == "__main__":
    print(timed(sys.argv[1], int(sys.argv[2]))) if sys.argv[1:] else main()
