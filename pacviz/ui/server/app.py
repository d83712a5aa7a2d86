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
_TURN_SECONDS = 0.5  # A page that takes longer, as to read a large file, holds up nobody.


def app_options() -> dict[str, Any]:
    """The arguments of `st.App`."""
    apply_patches()
    # The websockets wait this long for a busy page after each of their system calls; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    routes = [
        *script_routes(),
        WebSocketRoute(f"{route_prefix()}/lab", serve_lab),
        WebSocketRoute(f"{route_prefix()}/runs/{{run}}", follow),
        Route(f"{route_prefix()}/runs/{{run}}/samples", send_samples),
        Route(f"{route_prefix()}/runs/{{run}}/figure", send_figure),
    ]
    middleware = [*access_checks(classroom_limits() is not None), Middleware(VisitorCookie)]
    return {"routes": routes, "middleware": middleware, "lifespan": _with_workers, "on_script_error": _report}


@st.fragment(run_every=24 * 3600)  # To read "1d", Streamlit would import pandas during the first page.
def rerun_on_reconnecting() -> None:
    """A restarted server knows no buttons until the page has rerun, so it would lose the first press.

    Streamlit reruns a page on reconnecting only if it has a timer, and this is one.
    """


@asynccontextmanager
async def _with_workers(_: st.App) -> AsyncIterator[None]:
    threading.Thread(target=_prepare, daemon=True).start()
    try:
        yield
    finally:
        explorers().close()
        workers().close()


def _prepare() -> None:
    """Fill the first page's caches while the browser loads Streamlit.

    Importing torch would slow that page, so idle workers start only when a panel has been drawn.
    """
    try:
        prepare_start_page()
    finally:
        if workers().queue.active()["queued"]:
            workers().wake()


def _report(error: Exception) -> bool:
    if isinstance(error, InputError):
        show_error(str(error))
    else:
        _log.error("A page failed", exc_info=error)
        show_error(f"This page failed ({type(error).__name__}); the server's terminal has the details.")
    return True


class _Turns:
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


take_turn = _Turns()
