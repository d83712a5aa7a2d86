"""The time and memory of certifying: `python -m benchmarks.certifying`.

`pacviz.certify` is compared with exact transport, and the kernel distance's interval with that of W₁.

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
from pacviz.data.domain import Box, Domain, Everywhere
from pacviz.distances.catalogue import DISTANCES
from pacviz.distances.distance import Distance, Samples
from pacviz.distances.evidence import build_evidence
from pacviz.distances.wasserstein.pot import ot

COLUMNS, REAL_ROWS, EXACT_ROWS = 10, 20_000, 10_000


def timed(kind: str, count: int) -> float:
    """Time `certify`, one distance or exact transport, on two Gaussians that are half a unit apart."""
    rng, certify = np.random.default_rng(0), pacviz.certify
    real = rng.normal(size=(count, COLUMNS))
    generated = rng.normal(np.eye(COLUMNS)[0] / 2, size=(count if kind == "exact" else 4 * count, COLUMNS))

    def interval(distance: Distance) -> None:
        fit, pilots = rng.normal(size=(2, count, COLUMNS))
        domain: Domain = (
            Box(low=fit.min(0), high=fit.max(0)) if distance.needs_bounded_domain else Everywhere()
        )
        measured = distance.measure(Samples(real, fit, generated, pilots + np.eye(COLUMNS)[0] / 2, domain))
        facts = {"n": count, "diameter": domain.diameter, "model_unseen": True}
        assert distance.interval(build_evidence(measured, facts), 0.05)

    def work() -> None:
        if kind in DISTANCES:
            interval(DISTANCES[kind])
        elif kind == "exact":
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


def compare_the_distances() -> None:
    (w1, _), (kernel, peak) = (timed_in_new_process(name, REAL_ROWS) for name in ("w1", "kernel"))
    at_most("the kernel interval, against W₁'s", kernel / w1, 1, f"{kernel:.1f} s, {w1:.1f} s, {peak:.2f} GB")
    larger, peak = timed_in_new_process("kernel", 10 * REAL_ROWS)
    at_most("the kernel interval at ten times the rows", larger / kernel, 12, f"{larger:.1f} s")
    at_most("its peak memory, against 1 GB", peak, 1, f"{peak:.2f} GB")


def main() -> None:
    compare_the_distances()
    (exact, _), (usual, peak) = (
        timed_in_new_process("exact", EXACT_ROWS),
        timed_in_new_process("certify", REAL_ROWS),
    )
    at_most("certify, against ot.emd2 on 10,000 of each", usual / exact, 1, f"{usual:.1f} s, {exact:.1f} s")
    at_most("its peak memory, against 1 GB", peak, 1, f"{peak:.2f} GB")
    larger, peak = timed_in_new_process("certify", 10 * REAL_ROWS)
    at_most("certify at ten times the rows", larger / usual, 12, f"{larger:.1f} s")
    at_most("its peak memory, against 1 GB", peak, 1, f"{peak:.2f} GB")


if __name__ == "__main__":
    print(timed(sys.argv[1], int(sys.argv[2]))) if sys.argv[1:] else main()
