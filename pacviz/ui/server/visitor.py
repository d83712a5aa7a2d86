"""Identify the visitor by a cookie. On a classroom server, the cookie decides who owns a run."""

import hashlib
import secrets

import streamlit as st
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import Response

from pacviz.runs.home.limits import classroom_limits
from pacviz.runs.home.store import Store

COOKIE = "pacviz_visitor"
_KEPT_SECONDS = 365 * 24 * 3600


def current_store() -> Store:
    """Return the store of runs, with the rights and limits of this page's visitor."""
    return store_of(browser_secret())


def browser_secret() -> str:
    """Return the random text that identifies this page's browser."""
    return st.context.cookies.get(COOKIE) or stand_in_secret()


def stand_in_secret() -> str:
    """Return an identity for a browser that refuses cookies. It lasts until the page is reloaded."""
    return str(st.session_state.setdefault(COOKIE, secrets.token_urlsafe()))


def store_of(secret: str) -> Store:
    """Return the store of runs, with the rights and limits of the visitor who has this secret."""
    if (limits := classroom_limits()) is None:
        return Store()
    # Only the hash is stored, so reading the home does not let anyone pose as a visitor.
    return Store(visitor=hashlib.sha256(secret.encode()).hexdigest()[:32], limits=limits)


class VisitorCookie(BaseHTTPMiddleware):
    """Middleware that sets the visitor's cookie with the first page. A Streamlit script cannot set one."""

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        response = await call_next(request)
        if not request.cookies.get(COOKIE) and "text/html" in request.headers.get("accept", ""):
            response.headers["Cache-Control"] = "no-store"  # A cached page would bring no cookie.
            response.set_cookie(
                COOKIE,
                secrets.token_urlsafe(),
                max_age=_KEPT_SECONDS,
                path="/" + st.get_option("server.baseUrlPath").strip("/"),
                secure=request.headers.get("x-forwarded-proto", request.url.scheme) == "https",
                httponly=True,
            )
        return response
