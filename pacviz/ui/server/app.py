"""The Streamlit app: its routes, its middleware, its start and end, and the order in which pages run."""

import logging
import sys
import threading
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route, WebSocketRoute

from pacviz.runs.home.limits import classroom_limits
from pacviz.ui.lab.page import prepare_start_page
from pacviz.ui.lab.websocket import serve_lab
from pacviz.ui.panel.websocket import follow
from pacviz.ui.server.access import access_checks
from pacviz.ui.server.downloads import send_figure, send_samples
from pacviz.ui.server.scripts import script_routes
from pacviz.ui.server.streamlit_internals import apply_patches
from pacviz.ui.server.visitor import VisitorCookie
from pacviz.ui.server.workers import explorers, workers
from pacviz.ui.widgets.components import route_prefix
from pacviz.ui.widgets.text import show_error
from pacviz.util.errors import InputError

_log = logging.getLogger(__name__)
_TURN_SECONDS = 0.5  # After this time the next page starts, so that a slow page holds up nobody.


def app_options() -> dict[str, Any]:
    """Return the arguments of `st.App`: our routes, our middleware and our hooks."""
    apply_patches()
    # After each system call, a websocket waits this long for a busy page's thread. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    routes = [
        *script_routes(),
        WebSocketRoute(f"{route_prefix()}/lab", serve_lab),
        WebSocketRoute(f"{route_prefix()}/runs/{{run}}", follow),
        Route(f"{route_prefix()}/runs/{{run}}/samples", send_samples),
        Route(f"{route_prefix()}/runs/{{run}}/figure", send_figure),
    ]
    middleware = [*access_checks(classroom_limits() is not None), Middleware(VisitorCookie)]
    return {
        "routes": routes,
        "middleware": middleware,
        "lifespan": _with_workers,
        "on_script_error": _show_page_error,
    }


@st.fragment(run_every=24 * 3600)  # To read "1d", Streamlit would import pandas during the first page.
def rerun_on_reconnecting() -> None:
    """Make the page rerun when it reconnects to a restarted server.

    A restarted server knows no buttons until the page has rerun, so it would lose the first press. Streamlit
    reruns a page on reconnecting only if the page has a timer, and this empty fragment is such a timer.
    """


@asynccontextmanager
async def _with_workers(_: st.App) -> AsyncIterator[None]:
    """Warm the caches when the server starts, and close the worker pools when it ends."""
    threading.Thread(target=_warm_up, daemon=True).start()
    try:
        yield
    finally:
        explorers().close()
        workers().close()


def _warm_up() -> None:
    """Fill the first page's caches while the browser loads Streamlit, and start any queued runs.

    Idle workers are not started here, because their import of torch would slow the first page.
    """
    try:
        prepare_start_page()
    finally:
        if workers().queue.active()["queued"]:
            workers().wake()


def _show_page_error(error: Exception) -> bool:
    """Show an error from a page as one line, in place of Streamlit's traceback."""
    if isinstance(error, InputError):
        show_error(str(error))
    else:
        _log.error("A page failed", exc_info=error)
        show_error(f"This page failed ({type(error).__name__}); the server's log has the details.")
    return True


class _PageTurns:
    """A lock that lets only one page rerun at a time. The lock is freed after half a second at most.

    Python runs one thread at a time, so running thirty pages at once is no faster than running them in turn.
    It would also leave too little time for the websockets that carry the live updates.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._taken_until = 0.0

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._changed:
            while (left := self._taken_until - time.monotonic()) > 0:
                self._changed.wait(left)
            self._taken_until = mine = time.monotonic() + _TURN_SECONDS
        try:
            yield
        finally:
            with self._changed:
                if self._taken_until == mine:
                    self._taken_until = 0.0
                    self._changed.notify()


take_turn = _PageTurns()
