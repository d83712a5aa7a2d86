"""Keeping other websites away from this server, by the Host and Origin headers of every request.

A page of another site can send requests and open websockets here; its Origin gives it away. It can also
point its own name at this machine (DNS rebinding), and then its Host gives it away. Streamlit checks only
its own websocket, and checks Host only if `server.allowedHosts` is set.
"""

import ipaddress
import socket
from collections.abc import Collection
from urllib.parse import urlsplit

import streamlit as st
from starlette.datastructures import Headers
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

_LOOPBACK = ("127.0.0.1", "::1", "localhost")


def access_checks(is_classroom: bool) -> list[Middleware]:
    """Return the middleware that checks Host and Origin. It must run before any other middleware."""
    origins = {
        origin.strip().lower().rstrip("/") for origin in st.get_option("server.corsAllowedOrigins")
    } - {""}
    origin_check = Middleware(_OriginCheck, allowed_origins=origins)
    if hosts := st.get_option("server.allowedHosts"):
        return [Middleware(TrustedHostMiddleware, _host_patterns(hosts), www_redirect=False), origin_check]
    if is_classroom:
        # Students and proxies use names that the server cannot know. A browser keeps the visitor's cookie
        # for one name, so a page that comes by another name is a new visitor, who owns nothing.
        return [origin_check]
    names = _host_patterns(_own_names(origins))
    return [Middleware(_TrustedNameOrAnyAddress, names, www_redirect=False), origin_check]


def _own_names(allowed_origins: Collection[str]) -> list[str]:
    """Return the host names to accept on a server with one user, such as "localhost"."""
    address = st.get_option("server.address") or ""
    names = ["localhost", "*.localhost", address]
    names += map(_host_name, [st.get_option("browser.serverAddress"), *allowed_origins])
    if address not in _LOOPBACK:
        names += [socket.gethostname(), f"{socket.gethostname()}.local"]
    return [name for name in names if name not in ("", "*")]


def _host_patterns(hosts: Collection[str]) -> list[str]:
    """Rewrite the host patterns of Streamlit's `server.allowedHosts` in the form that Starlette expects.

    Streamlit and Starlette then accept the same hosts.
    """
    patterns = []
    for host in (host.strip().lower().rstrip(".") for host in hosts):
        if host == "*":
            return ["*"]
        if "*" not in host.removeprefix("*."):  # Any other star matches nothing, and Starlette would raise.
            patterns += [f"[{host}]"] if ":" in host else [host, f"{host}."]
    return patterns


def _host_name(address: str) -> str:
    """Return the host in an origin or a Host header, without its port, or "" if there is none."""
    try:
        return urlsplit(address if "://" in address else f"//{address}").hostname or ""
    except ValueError:
        return ""


class _TrustedNameOrAnyAddress(TrustedHostMiddleware):
    """Starlette's check of Host, widened to accept any IP address, since DNS rebinding needs a name."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "lifespan" and _is_ip_address(_host_name(Headers(scope=scope).get("host", ""))):
            await self.app(scope, receive, send)
        else:
            await super().__call__(scope, receive, send)


def _is_ip_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


class _OriginCheck:
    """Middleware that refuses a request whose Origin header names another website.

    Starlette's CORSMiddleware is not enough, because it still passes such a request on to the app.
    """

    def __init__(self, app: ASGIApp, allowed_origins: Collection[str]) -> None:
        self._app, self._allowed_origins = app, allowed_origins

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._is_allowed(Headers(scope=scope)):
            await self._app(scope, receive, send)
        else:
            await PlainTextResponse("Invalid origin header", status_code=403)(scope, receive, send)

    def _is_allowed(self, headers: Headers) -> bool:
        if "origin" not in headers:  # Browsers send Origin whenever another site could read the reply.
            return True
        origin, host = headers["origin"].lower(), headers.get("host", "").lower()
        return (
            origin in (f"http://{host}", f"https://{host}")
            or origin in self._allowed_origins
            or _host_name(origin) in self._allowed_origins  # Streamlit takes a bare name in the list too.
        )
