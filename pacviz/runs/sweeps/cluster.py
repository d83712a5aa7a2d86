"""A sweep on a Dask cluster. No disk is shared: a worker gets a recipe and data, and returns an archive.

A *recipe* is a run's settings with every default filled in.
"""

import io
import logging
import pkgutil
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pacviz.models.recipe import Recipe
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import DataReference, Membership
from pacviz.runs.home.store import Store
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sharing import archive
from pacviz.runs.sweeps.folder import Sweep
from pacviz.util.errors import InputError
from pacviz.util.version import __version__

Files = dict[str, bytes]  # The content of files, by their paths in a home.
_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.2
# A run sets the thread count of its whole process, so a worker with several threads must still take one run.
_training = threading.Lock()


class ClusterLostError(RuntimeError):
    """The error for a lost connection to the Dask scheduler. The sweep can be resumed."""


def train_job(
    recipe: Recipe, reference: DataReference | None, membership: Membership, data: Files, priors: Files
) -> tuple[bytes, Files]:
    """Train one run on a Dask worker, and return its archive and any prior that it trained."""
    with _training, TemporaryDirectory(prefix="pacviz-") as scratch:
        store = Store(Path(scratch))
        for name, content in (data | priors).items():
            (store.home / name).parent.mkdir(exist_ok=True)
            (store.home / name).write_bytes(content)
        run = store.create(recipe, store.data.load(reference) if reference else None, sweep=membership)
        run.set_state("queued")
        Queue(store).drain()
        archive.pack(run, packed := io.BytesIO(), None if reference else store.data)
        trained = {} if priors else _files(store.home, *store.home.glob("priors/*.safetensors"))
        return packed.getvalue(), trained


def train_on_cluster(sweep: Sweep, address: str, on_progress: Callable[[int], None]) -> None:
    """Train a sweep's missing runs on a Dask cluster, and wait until all are stored here.

    `on_progress` is called with the number of workers.
    """
    with connect(address) as client, sweep.resuming() as missing:
        design, store = sweep.design, sweep.store
        # As a task's result and not scattered, so that the scheduler can make it again when a worker dies.
        table = _files(store.home, store.data.path(design.data)) if design.data else {}
        data = client.submit(dict, table, pure=False)
        pending: dict[Any, list[int]] = {}
        checked: set[str] = set()

        def submit(index: int, priors: Any, followers: list[int]) -> None:
            job = sweep.recipes[index], design.data, sweep.membership(index)
            future = client.submit(train_job, *job, data, priors, pure=False, priority=-index)
            pending[future] = [index, *followers]

        # The first run of each group trains the shared prior. The others start afterwards, and reuse it.
        for first, *followers in _sharing_a_prior(sweep, missing):
            submit(first, {}, followers)
        try:
            while pending:
                if client.status != "running":
                    raise OSError
                time.sleep(_POLL_SECONDS)
                done = [future for future in pending if future.done()]
                on_progress(_refuse_other_versions(client, checked))  # Before any result is accepted.
                for future in done:
                    index, *followers = pending.pop(future)
                    priors = client.submit(dict, _store_result(sweep, index, future), pure=False)
                    for follower in followers:
                        submit(follower, priors, [])
        except (OSError, CancelledError):
            raise ClusterLostError(f"Lost the Dask scheduler at {address}.") from None


def connect(address: str) -> Any:
    """Connect to a Dask scheduler whose workers all have this version of pacviz."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install pacviz with its extra, as pip install '.[cluster]'."
        ) from None
    # Dask would log a traceback for a lost scheduler, which the sweep reports in one line.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"Cannot reach a Dask scheduler at {address!r}: {cause}") from None
    try:
        _refuse_other_versions(client, set())
    except InputError:
        client.close()
        raise
    return client


def _refuse_other_versions(client: Any, checked: set[str]) -> int:
    """Check the pacviz version of each worker not yet in `checked`, and return the number of workers."""
    workers = client.scheduler_info(n_workers=-1)["workers"]
    if new := list(workers.keys() - checked):
        # Run a function of the standard library, since pacviz may be missing or different on the worker.
        found = client.run(pkgutil.resolve_name, "pacviz:__version__", workers=new, on_error="return")
        for address, version in found.items():
            if version != __version__ and not isinstance(version, OSError):  # OSError: the worker died.
                name = workers[address]["name"]
                theirs = f"pacviz {version}" if isinstance(version, str) else "an older pacviz, or none"
                raise InputError(f"The Dask worker {name} has {theirs}; install pacviz {__version__} there.")
        checked.update(new)
    return len(workers)


def _sharing_a_prior(sweep: Sweep, indices: list[int]) -> list[list[int]]:
    """Group the given run indices so that runs which would train the same prior are in the same group."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index in indices:
        groups[sweep.recipes[index].prior_key() or index].append(index)
    return list(groups.values())


def _store_result(sweep: Sweep, index: int, future: Any) -> Files:
    """Store a run that came back from the cluster, or its failure, and return any prior that came with it."""
    store, design = sweep.store, sweep.design
    if future.status == "error":
        error = future.exception()
        run = store.create(sweep.recipes[index], sweep.data(), sweep=sweep.membership(index))
        cause = str(error).partition("\n")[0]
        run.set_state("failed", f"On the cluster: {type(error).__name__}: {cause}")
        sweep.assign(index, run)
        return {}
    packed, priors = future.result()
    with store.new_folder(design.model, len(packed)) as path:
        sweep.assign(index, RunFolder(path))
        archive.unpack(io.BytesIO(packed), path, None if design.data else store.data)
    return dict(priors)


def _files(home: Path, *paths: Path) -> Files:
    return {path.relative_to(home).as_posix(): path.read_bytes() for path in paths}
