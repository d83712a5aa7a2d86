"""The websocket over which a panel follows a run. Whoever knows a run's id may watch it.

A *frame* is a run's measurements at one step of training.
"""

import asyncio
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from pacviz.models.catalogue import make_settings
from pacviz.runs.disk.folder import RunFolder
from pacviz.runs.home.store import Store
from pacviz.ui.panel.view import read_columns
from pacviz.ui.server.workers import workers
from pacviz.util.errors import DivergedError, InputError
from pacviz.views.panel.feed import Snapshot, ViewOptions, snapshot

_log = logging.getLogger(__name__)
_POLL_SECONDS = 0.05
_POLL_SECONDS_FAR_BACK = 0.5  # For a run that is third or later in the queue.
_REREAD_SECONDS = 1.0  # A worker's death and a new place in the queue leave no mark in the run's stamp.


class _Watcher:
    """A task that polls a run's folder for all viewers with the same options, until the run ends."""

    def __init__(self, run: RunFolder, options: ViewOptions) -> None:
        self.latest: Snapshot | None = None
        self.viewers: set[asyncio.Event] = set()
        self.task = asyncio.create_task(self._watch(run, options))

    async def _watch(self, run: RunFolder, options: ViewOptions) -> None:
        seen, read_at = None, 0.0
        while self.latest is None or self.latest.about.get("active"):
            if (stamp := run.stamp()) != seen or time.monotonic() > read_at + _REREAD_SECONDS:
                seen, read_at = stamp, time.monotonic()
                try:
                    now = await run_in_threadpool(snapshot, run, options, workers().place, self.latest)
                except Exception as error:
                    now = _failure(error)
                if now != self.latest:
                    self.latest = now
                    for viewer in self.viewers:
                        viewer.set()
            far_back = self.latest and (self.latest.about.get("place") or 0) > 2
            await asyncio.sleep(_POLL_SECONDS_FAR_BACK if far_back else _POLL_SECONDS)


_watchers: dict[tuple[Path, ViewOptions], _Watcher] = {}


@contextmanager
def _joined(run: RunFolder, options: ViewOptions, changed: asyncio.Event) -> Iterator[_Watcher]:
    """Add a viewer to the run's watcher during this block. The last viewer to leave stops the watcher."""
    key = run.path, options
    if (watcher := _watchers.get(key)) is None or watcher.task.done():
        watcher = _watchers[key] = _Watcher(run, options)
    watcher.viewers.add(changed)
    try:
        yield watcher
    finally:
        watcher.viewers.remove(changed)
        if not watcher.viewers:
            watcher.task.cancel()
            if _watchers.get(key) is watcher:
                del _watchers[key]


async def follow(socket: WebSocket) -> None:
    """Send a panel the updates of the run that it asks for, until the run ends or the viewer leaves."""
    await socket.accept()
    with suppress(WebSocketDisconnect, RuntimeError):  # Sending to a closed socket raises RuntimeError.
        try:
            asked = _read_request(socket.path_params["run"], socket.query_params)
        except Exception as error:
            await socket.send_text(_failure(error).news())
        else:
            await _send_updates(socket, *asked)
        await socket.close()


async def _send_updates(socket: WebSocket, run: RunFolder, options: ViewOptions, sent: int) -> None:
    """Send each new snapshot of the run. `sent` is the number of frames that the panel already has."""
    changed, first = asyncio.Event(), True
    gone = asyncio.ensure_future(socket.receive())  # A panel's only message is its disconnection.
    gone.add_done_callback(lambda _: changed.set())
    try:
        with _joined(run, options, changed) as watcher:
            while not gone.done():
                changed.clear()
                if now := watcher.latest:
                    # The head is sent again with the first frame, which tells what pictures there are.
                    await socket.send_text(now.news(sent, with_head=not sent and (first or bool(now.frames))))
                    sent, first = max(sent, len(now.frames)), False
                    if not now.about.get("active"):
                        return
                await changed.wait()
    finally:
        gone.cancel()


def _read_request(run_id: str, query: Mapping[str, str]) -> tuple[RunFolder, ViewOptions, int]:
    """Return the run, the options of the view, and the number of frames that the panel already has."""
    run = Store().open(run_id)
    delta = make_settings(run.launch.model, {"delta": query.get("delta")}).delta
    options = ViewOptions(
        delta, read_columns(run.plan.space, query.get("columns", "")), query.get("best") == "true"
    )
    start = query.get("start", "0")
    return run, options, int(start) if start.isdecimal() and len(start) < 9 else 0


def _failure(error: Exception) -> Snapshot:
    """Return a snapshot that tells the panel why its run cannot be shown."""
    cause = str(error)
    if not isinstance(error, InputError | DivergedError):
        _log.error("A run cannot be shown", exc_info=error)
        cause = f"This run cannot be shown ({type(error).__name__}); the server's log has the details."
    return Snapshot({"state": "failed", "error": cause})
