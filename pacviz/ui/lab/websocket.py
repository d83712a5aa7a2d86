"""The websocket between a panel and its `Lab`. No Streamlit rerun takes part.

The panel sends its address, and then orders, each when the last has been answered. A new picture is sent
only when the panel has drawn the last. So neither side can fall behind the other.

A *lab* is the page on which a user trains and inspects one family of models. Its *panel* is the script
that draws the controls and charts in the browser.
"""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.websockets import WebSocket, WebSocketDisconnect

from pacviz.data.named.download import downloads_shown
from pacviz.runs.disk.files import MB
from pacviz.ui.lab.exploration import rehearse
from pacviz.ui.lab.lab import PAGES, Lab
from pacviz.ui.server.visitor import COOKIE, store_of
from pacviz.ui.server.workers import explorers, workers
from pacviz.views.panel.feed import to_json

_log = logging.getLogger(__name__)


class _Connection:
    def __init__(self, socket: WebSocket) -> None:
        self._socket, self._loop = socket, asyncio.get_running_loop()
        self._woken = asyncio.Event()
        self._orders: list[dict[str, Any]] = []
        self._has_news, self._has_drawn = False, True
        self._sent: dict[str, Any] = {}
        self.lab: Lab | None = None

    async def serve(self) -> None:
        listening = asyncio.create_task(self._listen())
        listening.add_done_callback(lambda _: self._woken.set())
        try:
            while await self._woken.wait() and not listening.done():
                self._woken.clear()
                orders, self._orders = self._orders, []
                if orders or (self._has_news and self._has_drawn):
                    self._has_news = False
                    await self._socket.send_text(await run_in_threadpool(self._answer, orders))
        finally:
            listening.cancel()

    async def _listen(self) -> None:
        async for order in self._socket.iter_json():
            if order.pop("drawn", False):
                self._has_drawn = True
            self._orders += [order] if order else []
            self._woken.set()

    def _answer(self, orders: list[dict[str, Any]]) -> str:
        """Carry out the orders, and return as JSON the parts of the lab's state that have changed."""
        try:
            with downloads_shown(self._download_bar):
                for order in orders:
                    self._obey(order)
            assert self.lab is not None
            state = self.lab.state()
        except Exception as error:
            _log.error("A lab failed", exc_info=error)
            state = {
                "faults": [f"This lab failed ({type(error).__name__}); the server's log has the details."]
            }
        changed = {name: part for name, part in state.items() if self._sent.get(name, ...) != part}
        self._sent |= changed
        if changed.get("picture"):
            self._has_drawn = False
        return to_json(changed | {"answered": len(orders)})

    def _obey(self, order: dict[str, Any]) -> None:
        if self.lab is None:
            store = store_of(self._socket.cookies.get(COOKIE) or order["secret"])
            self.lab = Lab(store, PAGES[order["page"]], order["link"], explorers(), self._on_news)
            return
        self.lab.obey(order)
        if "warm" in order:
            explorers().warm_up()
            rehearse(self.lab.run, explorers())
        if "warm" in order or "press" in order:
            workers().wake()

    def _on_news(self) -> None:
        self._has_news = True
        with suppress(RuntimeError):  # The server is closing.
            self._loop.call_soon_threadsafe(self._woken.set)

    @contextmanager
    def _download_bar(self, title: str) -> Iterator[Callable[[int, int], None]]:
        def show(done: int, total: int) -> None:
            if self._sent.get("busy") != (text := f"{title}: {done // MB} MB"):
                self._sent["busy"] = text
                asyncio.run_coroutine_threadsafe(self._socket.send_text(to_json({"busy": text})), self._loop)

        show(0, 0)
        yield show


async def serve_lab(socket: WebSocket) -> None:
    """Serve one panel until it disconnects, and then close its lab."""
    await socket.accept()
    connection = _Connection(socket)
    try:
        with suppress(WebSocketDisconnect, RuntimeError):  # RuntimeError: the panel has gone.
            await connection.serve()
    finally:
        if connection.lab:
            connection.lab.close()
