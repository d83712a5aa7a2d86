"""A worker process: `python -m pacviz.runs.scheduling.worker HOME`.

It trains queued runs until none is left, then sleeps until a line arrives on its standard input. Each line
may list the ids of runs to stop if the parent process ends. When the parent ends, the input closes. The
worker then stops the runs listed in the last line, trains the rest of the queue, and exits.
"""

import importlib
import os
import pkgutil
import sys
import threading
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import TextIO

from pacviz.models.catalogue import MODELS
from pacviz.runs.home.limits import classroom_limits
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue
from pacviz.util.errors import InputError


def warm_up() -> None:
    """Import the slow training modules before any run waits for them."""
    with suppress(Exception):  # A broken install shows as the reason why each run fails.
        importlib.import_module("pacviz.runs.training.execute")
        for kind in MODELS.values():
            pkgutil.resolve_name(kind.trainers["points"])


def main(home: Path) -> None:
    store = Store(home, limits=classroom_limits())
    calls: SimpleQueue[bool] = SimpleQueue()
    # On Windows, a library that loads would wait for a thread that is reading the standard input itself.
    lines = os.fdopen(os.dup(sys.stdin.fileno()))
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    threading.Thread(target=_listen, args=(lines, store, calls), daemon=True).start()
    warm_up()
    queue = Queue(store)
    queue.drain()
    while calls.get():
        queue.drain()
    queue.drain()


def _listen(lines: TextIO, store: Store, calls: SimpleQueue[bool]) -> None:
    tied: list[str] = []
    for line in lines:
        tied = line.split()
        calls.put(True)
    for run_id in reversed(tied):  # Stop the last run first, or each would start when the one before stops.
        with suppress(InputError):
            store.stop(store.open(run_id))
    calls.put(False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
