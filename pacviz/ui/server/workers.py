"""The other processes that train, explore and sample for the server, which itself never imports torch."""

import subprocess
import sys
import threading
from functools import cache

from pacviz.explore.pool import ExplorerPool
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.pool import Pool
from pacviz.runs.scheduling.queue import slot_count
from pacviz.util.errors import InputError
from pacviz.util.locations import default_home, for_child

_MOST_SECONDS = 300
_one_command_at_a_time = threading.Lock()


@cache
def workers() -> Pool:
    """Return this server's pool of processes that train runs."""
    return Pool(Store())


@cache
def explorers() -> ExplorerPool:
    """Return this server's pool of processes that hold the models behind the labs' sliders."""
    return ExplorerPool(Store().home, workers=max(1, slot_count() // 2))


def run_command(*arguments: str) -> str:
    """Run a `pacviz` command in another process, and return what it printed.

    A command that fails raises its message as an InputError. Only one command runs at a time.
    """
    try:
        with _one_command_at_a_time:
            done = subprocess.run(
                [sys.executable, "-m", "pacviz", *arguments],
                **for_child(default_home()),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=_MOST_SECONDS,
            )
    except subprocess.TimeoutExpired:
        raise InputError(
            f"The app gave up after {_MOST_SECONDS // 60} minutes. Export the run, and {arguments[0]} it "
            "with pacviz on your own machine."
        ) from None
    if done.returncode and not done.stdout:
        cause = done.stderr.strip().rpartition("\n")[2].removeprefix("pacviz: ")
        raise InputError(cause or f"pacviz {arguments[0]} ended without a result.")
    return str(done.stdout)
