"""A worker process: `python -m pacviz.runs.worker HOME`.

It drains the queue, then sleeps until a line arrives on its standard input. When that closes, because the
server has gone, it finishes what is queued and exits.
"""

import sys
from contextlib import suppress
from pathlib import Path

from pacviz.runs.queue import Queue
from pacviz.runs.store import Store


def _warm_up() -> None:
    """Pay for the slow imports, some of which wait for the first optimiser, before anyone presses Train."""
    import torch

    import pacviz.runs.execute  # noqa: F401

    weight = torch.zeros(1, requires_grad=True)
    weight.sum().backward()
    torch.optim.Adam([weight], fused=True).step()


def main(home: Path) -> None:
    with suppress(Exception):  # A broken install shows as the reason why each run fails.
        _warm_up()
    queue = Queue(Store(home))
    queue.drain()
    while sys.stdin.readline():
        queue.drain()
    queue.drain()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
