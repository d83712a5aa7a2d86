"""Serve the scripts in assets/panel, and pages that start to load these scripts before Streamlit starts."""

import gzip
from functools import cache
from importlib.resources import files

from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, Response
from starlette.routing import Route

from pacviz.ui.server.streamlit_internals import index_html
from pacviz.ui.widgets.components import route_prefix
from pacviz.util.locations import APP_ROOT, ASSETS

_SCRIPTS = ASSETS / "panel"
_REVALIDATE = {"Cache-Control": "no-cache"}


def script_routes() -> list[Route]:
    """Return the routes for Plotly, for our scripts and for each page of the app."""
    prefix = route_prefix()
    pages = ["", *(path.stem for path in (APP_ROOT / "pages").glob("*.py"))]
    return [
        Route(f"{prefix}/panel/plotly.js", _plotly),
        Route(f"{prefix}/panel/{{name:path}}", _script),
        *(Route(prefix.removesuffix("_pacviz") + page, _page) for page in pages),
    ]


def _page(_: Request) -> Response:
    """Serve Streamlit's HTML page with pacviz's scripts listed in its <head>.

    The browser then downloads these scripts while Streamlit itself is still loading.
    """
    scripts = f"{route_prefix()}/panel"
    modules = (path.relative_to(_SCRIPTS).as_posix() for path in _SCRIPTS.glob("*/*.js"))
    head = f'<script src="{scripts}/history.js" defer></script>'
    head += "".join(f'<link rel="modulepreload" href="{scripts}/{name}">' for name in modules)
    return HTMLResponse(index_html().replace("</head>", f"{head}</head>"), headers=_REVALIDATE)


def _script(request: Request) -> Response:
    scripts = {path.relative_to(_SCRIPTS).as_posix(): path for path in _SCRIPTS.rglob("*.js")}
    if (path := scripts.get(request.path_params["name"])) is None:
        return Response(status_code=404)
    return FileResponse(path, media_type="text/javascript", headers=_REVALIDATE)


def _plotly(request: Request) -> Response:
    body, headers = _plotly_gzipped(), {"Cache-Control": "max-age=86400", "Vary": "Accept-Encoding"}
    if "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    else:
        body = gzip.decompress(body)
    return Response(body, media_type="text/javascript", headers=headers)


@cache  # Streamlit would compress its 5 MB anew for each visitor.
def _plotly_gzipped() -> bytes:
    """Return plotly.js as a gzipped JavaScript module.

    The module does not take over the global `window.Plotly`, because Streamlit uses that name.
    """
    bundle = (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    before = b"const theirs = window.Plotly, module = {exports: {}};\n"
    after = b"\n;window.Plotly = theirs;\nexport default module.exports;\n"
    return gzip.compress(before + bundle + after, compresslevel=1)
