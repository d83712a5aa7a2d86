"""A server's worker processes: one for each active run and one spare, as far as the cores allow.

A *home* is the folder that holds all runs and their data.
"""

import math
import subprocess
import threading
import time
from contextlib import suppress

from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.process import start_worker
from pacviz.runs.scheduling.queue import Queue, slot_count

_RESTART_SECONDS = 1.0
_PLACES_SECONDS = 0.3


class Pool:
    """The worker processes that train a home's queued runs."""

    def __init__(self, store: Store) -> None:
        self.queue = Queue(store)
        self._workers: list[subprocess.Popen[bytes]] = []
        self._guard = threading.RLock()
        self._closed = False
        self.tied: list[str] = []  # The runs that the workers stop if this process dies.
        self._places: dict[str, int] = {}
        self._places_at = -math.inf

    def place(self, run_id: str) -> int | None:
        """Return a run's position in the queue, from 1, or None.

        All callers share one recent look at the queue.
        """
        with self._guard:
            if time.monotonic() > self._places_at + _PLACES_SECONDS:
                active, before = self.queue.active(), self._places
                self._places = {run.id: place for place, run in enumerate(active["queued"], 1)}
                self._places_at = time.monotonic()
                if self._places != before and not active["running"]:
                    self.wake()  # Whoever queued them may have died before waking anyone.
            return self._places.get(run_id)

    def wake(self) -> None:
        """Start any workers that are needed, and tell all workers to look at the queue."""
        with self._guard:
            if self._closed:
                return
            wanted = min(slot_count(), sum(map(len, self.queue.active().values())) + 1)
            while len(self._workers) < wanted:
                self._workers.append(self._start())
            self._call_workers()

    def close(self) -> None:
        """Tell the workers to exit: idle workers at once, and busy workers when the queue is empty."""
        with self._guard:
            if self.tied and not self._closed:
                self.tied = []
                self._call_workers()
            self._closed = True
            for worker in self._workers:
                assert worker.stdin is not None
                worker.stdin.close()

    def _call_workers(self) -> None:
        for worker in self._workers:
            assert worker.stdin is not None
            with suppress(OSError):  # The worker has died, and `_watch` replaces it.
                worker.stdin.write(" ".join(self.tied).encode() + b"\n")

    def _start(self) -> subprocess.Popen[bytes]:
        # Not multiprocessing, which would run the Streamlit script again in the child.
        # In a new session, so that a run outlasts the server's terminal.
        worker = start_worker(
            "pacviz.runs.scheduling.worker", self.queue.store.home, bufsize=0, start_new_session=True
        )
        threading.Thread(target=self._watch, args=(worker,), daemon=True).start()
        return worker

    def _watch(self, worker: subprocess.Popen[bytes]) -> None:
        worker.wait()
        time.sleep(_RESTART_SECONDS)
        with self._guard:
            self._workers.remove(worker)
            # Replace it only if a run waits, so that a worker which cannot start is not restarted for ever.
            if self.queue.active()["queued"]:
                self.wake()
