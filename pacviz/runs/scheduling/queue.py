"""The queue of runs, which consists of the folders whose state is `queued`.

A *slot* is a lock that stands for one core. A process may train a run while it holds a slot, the run's lock
and, for a run on a GPU, that GPU's lock.

Queued runs are grouped into *parties*, which take turns to have one run trained. In a classroom, each
visitor's runs are a party. Otherwise each sweep is a party, and all other runs together are one more, so a
single run need not wait for a long sweep to end.

A *home* is the folder that holds all runs and their data.
"""

import hashlib
import logging
import math
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import lru_cache, partial
from pathlib import Path

from filelock import BaseFileLock

from pacviz.runs.disk.files import UNFINISHED, remove, try_lock
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.runs.home.listing import EndedRuns
from pacviz.runs.home.store import Store
from pacviz.util.errors import InputError, one_line

_POLL_SECONDS = 0.1
_log = logging.getLogger(__name__)


def slot_count() -> int:
    """Return how many runs may train at once. One core is left to the app and the browser."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, cores - 1)


class Queue:
    """The queue of one home."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._ended = EndedRuns(store.home)

    def active(self) -> dict[str, list[RunFolder]]:
        """Return {"queued": runs in the order of their turns, "running": runs}."""
        found: dict[str, list[RunFolder]] = {"queued": [], "running": []}
        ended: dict[str, str] = {}
        for run_id in set(self.store.run_ids()) - self._ended.ids():
            with suppress(InputError, OSError):  # A damaged run is named where runs are listed.
                run = RunFolder(self.store.runs_path / run_id)
                has_state = run.has_state  # A run without a state is about to be queued.
                if (progress := run.progress()).active:
                    found[progress.state].append(run)
                elif has_state:
                    ended[run_id] = progress.state
        self._ended.note(ended)
        return found | {"queued": in_turn(self.store.home, found["queued"], found["running"])}

    def drain(self) -> None:
        """Train queued runs until none is left.

        If a run fails and its state cannot be written either, it is skipped, so that it is not retried
        forever.
        """
        stuck: set[str] = set()
        while waiting := [run for run in self.active()["queued"] if run.id not in stuck]:
            for run in waiting:
                try:
                    if (device := self._take_device(run)) is None:
                        continue  # The run keeps its turn for the GPU, and later runs may use the cores.
                    with device:
                        was_free = self._train_if_free(run)
                    if not was_free:
                        time.sleep(_POLL_SECONDS)
                except (InputError, OSError) as error:
                    stuck.add(run.id)
                    with suppress(InputError, OSError):
                        if run.progress().state == "queued":
                            run.set_state("failed", _reason(error))
                break
            else:
                time.sleep(_POLL_SECONDS)

    def train_here(
        self, run: RunFolder, on_frame: Callable[[Frame], object], on_wait: Callable[[], object]
    ) -> None:
        """Queue a new or a resumed run, and train it in this process as soon as a slot is free."""
        with self.store.writing(), run.locked(), ExitStack() as held:
            if run.progress().state == "finished":  # Another process has trained it meanwhile.
                return
            try:
                self.store.enqueue(run)
                while not run.stop_requested:
                    with (device := self._take_device(run)) or ExitStack():
                        if device and (slot := self._take_slot()):
                            held.push(device.pop_all())
                            held.callback(slot.release)
                            break
                    on_wait()
                    time.sleep(_POLL_SECONDS)
                self._train(run, on_frame)
            except (KeyboardInterrupt, OSError, InputError):
                if run.progress().active:
                    run.set_state("stopped")
                raise

    def _train_if_free(self, run: RunFolder) -> bool:
        """Train a run, or return False if no slot is free or another process holds the run's lock."""
        with ExitStack() as held:
            for take in (self._take_slot, run.try_lock):
                if (lock := take()) is None:
                    return False
                held.callback(lock.release)
            if run.progress().state == "queued":
                self._train(run)
        return True

    def _take_device(self, run: RunFolder) -> ExitStack | None:
        """Lock the run's GPU, if it needs one.

        Return a context that frees the GPU again, or None if the GPU is busy.
        """
        held = ExitStack()
        if (wanted := run.recipe.settings.device) != "cpu":
            from pacviz.models.trainer import find_device

            if find_device(wanted).type != "cpu":
                first = re.sub(r"\W", "-", os.environ.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0])
                if (lock := try_lock(self.store.home / "slots" / f"gpu-{first}.lock")) is None:
                    return None
                held.callback(lock.release)
        return held

    def _take_slot(self) -> BaseFileLock | None:
        locks = (try_lock(self.store.home / "slots" / f"{index}.lock") for index in range(slot_count()))
        return next((lock for lock in locks if lock is not None), None)

    def _train(self, run: RunFolder, on_frame: Callable[[Frame], object] | None = None) -> None:
        """Train a run whose lock the caller holds, and record how it ended, whatever goes wrong."""
        if run.stop_requested:
            run.set_state("stopped")
            return
        run.set_state("running")
        try:
            for leftover in list(run.path.rglob(UNFINISHED)):
                remove(leftover)
            from pacviz.runs.training.execute import execute  # Only a process that trains pays for torch.

            home, limits = self.store.home, self.store.limits
            room = partial(limits.free_bytes, home) if limits else None
            run.set_state(execute(run, self.store.splits(run), home / "priors", on_frame, room))
        except Exception as error:
            _log.debug("Run %s failed", run.id, exc_info=True)
            with suppress(OSError):  # If this fails too, the free lock shows that the run has died.
                run.set_state("failed", _reason(error))
        finally:
            note_served(self.store.home, run)


def _reason(error: Exception) -> str:
    if isinstance(error, OSError):
        return f"Could not write the run: {error.strerror or error}."
    return one_line(error)


def in_turn(home: Path, queued: list[RunFolder], running: list[RunFolder]) -> list[RunFolder]:
    """Sort the queued runs into the order in which they will be trained if no other run arrives."""
    lines: dict[str, list[RunFolder]] = defaultdict(list)
    for run in sorted(queued, key=lambda run: (_launched(run), run.id)):
        lines[_party(run.path)].append(run)
    being_served = {_party(run.path) for run in running}

    def waiting_since(party: str) -> float:
        if party in being_served:
            return math.inf
        return max(_launched(lines[party][0]), _modified(home / "turns" / party))

    order = [lines[party] for party in sorted(lines, key=waiting_since)]
    rounds = range(max(map(len, order), default=0))
    return [line[turn] for turn in rounds for line in order if turn < len(line)]


def note_served(home: Path, run: RunFolder) -> None:
    """Record that the run's party has just had its turn."""
    with suppress(OSError):
        (home / "turns").mkdir(exist_ok=True)
        (home / "turns" / _party(run.path)).touch()


@lru_cache(maxsize=4096)
def _party(path: Path) -> str:
    run, name = RunFolder(path), ""
    with suppress(InputError):
        name = run.local().owner or (run.launch.sweep.id if run.launch.sweep else "")
    return hashlib.sha256(name.encode()).hexdigest()[:16]


def _launched(run: RunFolder) -> int:
    return _modified(run.path / "run.json")


def _modified(path: Path) -> int:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return 0
