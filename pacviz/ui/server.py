"""The Streamlit app, with the routes that feed the live panel and the workers that train."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from typing import Any

import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Route
from streamlit import net_util

from pacviz.errors import DivergedError, InputError
from pacviz.locations import ASSETS
from pacviz.runs.folder import RunFolder
from pacviz.runs.pool import Pool
from pacviz.runs.store import Store
from pacviz.settings import make_settings
from pacviz.ui import feed
from pacviz.ui.text import show_error

_log = logging.getLogger(__name__)


def route_prefix() -> str:
    """Where the panel's routes are. They are private to it, and `st.App` does not prefix them itself."""
    return "/" + f"{st.get_option('server.baseUrlPath').strip('/')}/_pacviz".lstrip("/")


@cache
def workers() -> Pool:
    return Pool(Store())


def app_options() -> dict[str, Any]:
    """The arguments of `st.App`."""
    # Streamlit asks outside hosts for this machine's addresses when it meets an unknown Origin.
    net_util.get_external_ip = net_util.get_internal_ip = cache(lambda: None)
    routes = [
        Route(f"{route_prefix()}/panel/plotly.js", _plotly),
        Route(f"{route_prefix()}/panel/{{name}}.js", _script),
        Route(f"{route_prefix()}/runs/{{run}}", _news),
    ]
    return {"routes": routes, "lifespan": _with_workers, "on_script_error": _report}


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


def _news(request: Request) -> Response:
    try:
        run = Store().open(request.path_params["run"])
        delta = make_settings(run.launch.model, {"delta": request.query_params.get("delta")}).delta
        start = request.query_params.get("start", "0")
        document = feed.news(
            run, int(start) if start.isdecimal() and len(start) < 9 else 0, delta, _columns(request, run)
        )
    except (InputError, DivergedError) as error:
        return JSONResponse({"error": str(error)}, status_code=404)
    return Response(document, media_type="application/json", headers={"Cache-Control": "no-store"})


def _columns(request: Request, run: RunFolder) -> feed.Columns:
    """The two columns to draw, if two of the run's were asked for."""
    known = {str(index): index for index in range(len(run.plan.space.columns))}
    asked = request.query_params.get("columns", "").split(",")
    return tuple(known[text] for text in asked) if len(asked) == 2 and set(asked) <= known.keys() else None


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
