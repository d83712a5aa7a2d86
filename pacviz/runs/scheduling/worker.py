"""A worker process: `python -m pacviz.runs.scheduling.worker`.

It trains queued runs until none is left, then sleeps until a line arrives on its standard input. Each line
may list the ids of runs to stop if the parent process ends. When the parent ends, the input closes. The
worker then stops the runs listed in the last line, trains the rest of the queue, and exits.
"""

import threading
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

from pacviz.runs.home.limits import classroom_limits
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.process import get_ready, take_standard_input
from pacviz.runs.scheduling.queue import Queue
from pacviz.util.errors import InputError


def main() -> None:
    store = Store(limits=classroom_limits())
    calls: SimpleQueue[bool] = SimpleQueue()
    threading.Thread(target=_listen, args=(take_standard_input(), store, calls), daemon=True).start()
    get_ready()
    queue = Queue(store)
    queue.drain()
    while calls.get():
        queue.drain()
    queue.drain()


def _listen(lines: IO[bytes], store: Store, calls: SimpleQueue[bool]) -> None:
    tied: list[str] = []
    for line in lines:
        tied = line.decode().split()
        calls.put(True)
    for run_id in reversed(tied):  # Stop the last run first, or each would start when the one before stops.
        with suppress(InputError):
            store.stop(store.open(run_id))
    calls.put(False)


if __name__ == "__main__":
    main()
