"""The queue is the `queued` folders. Whoever holds a slot lock and a run's lock may train that run."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from filelock import BaseFileLock

from pacviz.errors import DivergedError, InputError
from pacviz.runs.folder import RunFolder, try_lock
from pacviz.runs.record import Frame
from pacviz.runs.resume import last_resumed
from pacviz.runs.store import Store
from pacviz.runs.turns import in_turn, note_served

_POLL_SECONDS = 0.1
_LOCK_SECONDS = 1.0  # A reader of a run's state holds its lock for a moment.
_log = logging.getLogger(__name__)


def slot_count() -> int:
    """One core is left to the app and the browser."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores - 1)


class Queue:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._ended: set[str] = set()  # Not read again, so a long history costs nothing.
        self._last_resumed = b""

    def active(self) -> dict[str, list[RunFolder]]:
        """The `queued` and the `running` runs; the former in the order of their turns."""
        if (mark := last_resumed(self.store.home)) != self._last_resumed:
            self._ended, self._last_resumed = set(), mark
        found: dict[str, list[RunFolder]] = {"queued": [], "running": []}
        for run_id in set(self.store.run_ids()) - self._ended:
            with suppress(InputError):  # Damaged, or still being written.
                run = self.store.open(run_id)
                if (progress := run.progress()).active:
                    found[progress.state].append(run)
                else:
                    self._ended.add(run_id)
        return found | {"queued": in_turn(self.store.home, found["queued"], found["running"])}

    def drain(self) -> None:
        """Train queued runs until none is left."""
        while self.active()["queued"]:
            try:
                if not self._train_next():
                    time.sleep(_POLL_SECONDS)
            except InputError:  # The run was deleted under us.
                continue

    def train_here(
        self, run: RunFolder, on_frame: Callable[[Frame], None], on_wait: Callable[[], None]
    ) -> None:
        """Queue a new or a resumed run, and train it in this process as soon as a slot is free."""
        lock, slot = run.try_lock(_LOCK_SECONDS), None
        if lock is None:
            raise InputError(f"Another process is training run {run.id}.")
        try:
            run.set_state("queued")
            while not run.stop_requested and not (slot := self._take_slot()):
                on_wait()
                time.sleep(_POLL_SECONDS)
            self._train(run, on_frame)
        except KeyboardInterrupt:
            if run.progress().active:
                run.set_state("stopped")
            raise
        finally:
            lock.release()
            if slot:
                slot.release()

    def _train_next(self) -> bool:
        """Train the run whose turn it is if there is a slot. A waiting command keeps its turn."""
        with ExitStack() as held:
            for run in self.active()["queued"][:1]:
                for take in (self._take_slot, run.try_lock):
                    if (lock := take()) is None:
                        return False
                    held.callback(lock.release)
                if run.progress().state == "queued":
                    self._train(run)
        return True

    def _take_slot(self) -> BaseFileLock | None:
        locks = (try_lock(self.store.home / "slots" / f"{index}.lock") for index in range(slot_count()))
        return next((lock for lock in locks if lock is not None), None)

    def _train(self, run: RunFolder, on_frame: Callable[[Frame], None] | None = None) -> None:
        """Take a run whose lock is held to its end, whatever happens on the way."""
        if run.stop_requested:
            run.set_state("stopped")
            return
        try:
            run.set_state("running")
            from pacviz.runs.execute import execute  # Only a process that trains pays for torch.

            splits = self.store.splits(run)
            run.set_state(execute(run.settings, splits, run, self.store.home / "priors", on_frame))
        except Exception as error:
            _log.debug("Run %s failed", run.id, exc_info=True)
            self._ended.add(run.id)
            with suppress(OSError):  # If this cannot be written either, the free lock tells the tale.
                run.set_state("failed", _reason(error))
        finally:
            note_served(self.store.home, run)


def _reason(error: Exception) -> str:
    if isinstance(error, DivergedError | InputError):
        return str(error)
    if isinstance(error, OSError):
        return f"Could not write the run: {error.strerror or error}."
    return f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
