"""The Streamlit app, with the routes that feed the live panel and the workers that train."""

import logging
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route, WebSocketRoute
from streamlit import net_util

from pacviz.errors import InputError
from pacviz.locations import ASSETS
from pacviz.runs.limits import classroom_limits
from pacviz.ui.component import route_prefix
from pacviz.ui.following import follow
from pacviz.ui.text import show_error
from pacviz.ui.visitor import VisitorCookie
from pacviz.ui.workers import workers

_log = logging.getLogger(__name__)


def app_options() -> dict[str, Any]:
    """The arguments of `st.App`."""
    # Streamlit asks outside hosts for this machine's addresses when it meets an unknown Origin.
    net_util.get_external_ip = net_util.get_internal_ip = cache(lambda: None)
    # The websockets wait this long for a busy page after each of their system calls; the default is 5 ms.
    sys.setswitchinterval(0.0005)
    routes = [
        Route(f"{route_prefix()}/panel/plotly.js", _plotly),
        Route(f"{route_prefix()}/panel/{{name}}.js", _script),
        WebSocketRoute(f"{route_prefix()}/runs/{{run}}", follow),
    ]
    middleware = [Middleware(VisitorCookie)] if classroom_limits() else []
    return {"routes": routes, "middleware": middleware, "lifespan": _with_workers, "on_script_error": _report}


@asynccontextmanager
async def _with_workers(_: st.App) -> AsyncIterator[None]:
    workers().wake()
    try:
        yield
    finally:
        workers().close()


def _report(error: Exception) -> bool:
    if isinstance(error, InputError):
        show_error(str(error))
    else:
        _log.error("A page failed", exc_info=error)
        show_error(f"This page failed ({type(error).__name__}); the server's terminal has the details.")
    return True


def _script(request: Request) -> Response:
    scripts = {path.stem: path for path in (ASSETS / "panel").glob("*.js")}
    if (path := scripts.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    return FileResponse(path, media_type="text/javascript", headers={"Cache-Control": "no-cache"})


def _plotly(_: Request) -> Response:
    """The bundle from Plotly's Python package, as a module that leaves Streamlit's `window.Plotly` alone."""
    bundle = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    before = b"const theirs = window.Plotly, module = {exports: {}};\n"
    after = b"\n;window.Plotly = theirs;\nexport default module.exports;\n"
    return Response(
        before + bundle + after, media_type="text/javascript", headers={"Cache-Control": "max-age=86400"}
    )
