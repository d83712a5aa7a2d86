"""Training a sweep on this machine's workers."""

import time
from collections.abc import Callable

from pacviz.runs.scheduling.pool import Pool
from pacviz.runs.sweeps.folder import Sweep

_POLL_SECONDS = 0.3


def queue_missing(sweep: Sweep) -> None:
    """Queue a run for each cell that has no finished, running or queued run."""
    store = sweep.store
    with sweep.resuming(in_place=True) as missing:
        data = sweep.data()
        for index in missing:
            run = store.create(sweep.recipes[index], data, sweep=sweep.membership(index))
            sweep.assign(index, run)
            store.enqueue(run)


def train_here(sweep: Sweep, on_progress: Callable[[], object]) -> None:
    """Train a sweep on this machine, and wait until every run has ended.

    If this process is ended, the sweep's remaining runs are stopped.
    """
    pool = Pool(sweep.store)

    def wait() -> None:
        while any(run and run.progress().active for run in sweep.runs()):
            on_progress()
            time.sleep(_POLL_SECONDS)

    try:
        queue_missing(sweep)
        pool.tied = [run.id for run in sweep.runs() if run and run.progress().active]
        if pool.tied:
            pool.wake()
        wait()
    except KeyboardInterrupt:
        sweep.stop()
        wait()
        raise
    finally:
        pool.close()
