"""Training in the caller's own process, for the command line and the Python API."""

import signal
import threading
from collections.abc import Callable, Mapping
from typing import Any

from pacviz.models.catalogue import Settings, make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.disk.record import Frame
from pacviz.runs.home.sources import load_data, without_data
from pacviz.runs.home.store import Store
from pacviz.runs.home.user_data import UserData
from pacviz.runs.scheduling.queue import Queue


def prepare(store: Store, model: str, values: Mapping[str, Any]) -> RunFolder:
    """Check the settings and the `DataOptions` among `values`, and create the run's folder."""
    return create(store, make_settings(model, without_data(values)), load_data(values))


def create(store: Store, settings: Settings, data: UserData | None) -> RunFolder:
    """Check that the requested device exists, and create the run's folder."""
    if settings.device != "cpu":
        from pacviz.models.trainer import find_device

        find_device(settings.device)
    return store.create(settings, data)


def train(
    store: Store,
    run: RunFolder,
    on_frame: Callable[[Frame], object] = lambda frame: None,
    on_wait: Callable[[], object] = lambda: None,
) -> bool:
    """Train a run in this process, and return whether Ctrl-C was pressed.

    The first Ctrl-C stops at the next measurement, and certifies the model. A second stops at once, with
    no certificate.
    """
    interrupted = False

    def stop_at_next_frame(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)
        run.stop_marker.touch()

    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGINT, stop_at_next_frame) if in_main_thread else None
    try:
        Queue(store).train_here(run, on_frame, on_wait)
    except KeyboardInterrupt:
        interrupted = True
    finally:
        if previous is not None:
            signal.signal(signal.SIGINT, previous)
    return interrupted
