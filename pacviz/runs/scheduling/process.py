"""What the workers that train runs and those that explore have in common, on every operating system."""

import gc
import importlib
import os
import pkgutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from pacviz.models.catalogue import MODELS
from pacviz.util.locations import for_child


def start_worker(module: str, home: Path, **options: Any) -> subprocess.Popen[bytes]:
    """Run `python -m module` with a pipe for its orders. The worker finds `home` in PACVIZ_HOME.

    The worker is in a process group of its own, so that Ctrl-C in its parent's terminal does not reach it.
    """
    if sys.platform == "win32":
        options["creationflags"] = (
            subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.BELOW_NORMAL_PRIORITY_CLASS
        )
    elif not options.get("start_new_session"):  # A new session is a new group already.
        options["process_group"] = 0
    command = [sys.executable, "-m", module]
    return subprocess.Popen(command, **for_child(home), stdin=subprocess.PIPE, **options)


def take_standard_input() -> IO[bytes]:
    """Return the worker's pipe of orders, and put an empty file in its place as the standard input.

    On Windows, a library that inspects the standard input as it loads waits for any thread that is reading
    there. So the import of NumPy or torch would last until the next order.
    """
    orders = os.fdopen(os.dup(0), "rb")
    with Path(os.devnull).open("rb") as empty:
        os.dup2(empty.fileno(), 0)
    return orders


def get_ready() -> None:
    """Import the slow training modules before anyone waits for them, and then give way to the server."""
    with suppress(Exception):  # A broken install shows as the reason why each run fails.
        importlib.import_module("pacviz.runs.training.execute")
        for kind in MODELS.values():
            pkgutil.resolve_name(kind.trainers["points"])
    gc.freeze()  # Or each full collection would pause the worker to look through all of torch.
    if sys.platform != "win32":  # There, `start_worker` has lowered the priority.
        os.nice(5)
