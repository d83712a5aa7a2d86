"""The websocket over which a panel follows a run. Whoever knows a run's id may watch it."""

import asyncio
import json
import time
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.types import Message
from starlette.websockets import WebSocket, WebSocketDisconnect

from pacviz.errors import DivergedError, InputError
from pacviz.runs.store import Store
from pacviz.settings import make_settings
from pacviz.ui.feed import LOOK_SECONDS, Feed, Wish
from pacviz.ui.panel_view import read_columns
from pacviz.ui.workers import workers

_GLANCE_SECONDS = 0.08


async def follow(socket: WebSocket) -> None:
    origin = socket.headers.get("origin")
    if origin and urlsplit(origin).netloc != socket.headers.get("host"):
        await socket.close(1008)  # Browsers let the pages of any site open a websocket.
        return
    await socket.accept()
    gone = asyncio.ensure_future(socket.receive())  # A panel says nothing but goodbye.
    with suppress(WebSocketDisconnect, RuntimeError):  # The latter: sending after that goodbye.
        try:
            await _send_news(socket, gone)
        except (InputError, DivergedError) as error:
            await socket.send_text(
                json.dumps({"about": {"state": "failed", "error": str(error)}, "frames": []})
            )
        await socket.close()
    gone.cancel()


async def _send_news(socket: WebSocket, gone: asyncio.Future[Message]) -> None:
    feed = await run_in_threadpool(_open, socket.path_params["run"], socket.query_params)
    seen, looked = None, 0.0
    while not gone.done():
        if (stamp := feed.run.stamp()) != seen or time.monotonic() > looked + LOOK_SECONDS:
            seen, looked = stamp, time.monotonic()
            if news := await run_in_threadpool(lambda: feed.news(workers().place)):
                await socket.send_text(news)
            if not feed.about["active"]:
                return
        await asyncio.wait([gone], timeout=_GLANCE_SECONDS)


def _open(run_id: str, query: Mapping[str, str]) -> Feed:
    run = Store().open(run_id)
    delta = make_settings(run.launch.model, {"delta": query.get("delta")}).delta
    wish = Wish(delta, read_columns(run, query.get("columns", "")), query.get("best") == "true")
    start = query.get("start", "0")
    return Feed(run, wish, int(start) if start.isdecimal() and len(start) < 9 else 0)
