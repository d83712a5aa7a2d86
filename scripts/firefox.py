#!/usr/bin/env python3
"""Run the Firefox that `FIREFOX` names, and relay the WebDriver BiDi messages between it and Playwright.

For every new context, Playwright 1.66 sends `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 does
not know. The relay answers that command itself where it overrides nothing. A request for a colour scheme
still reaches Firefox, and fails. Once Firefox ESR has the command, `launch_firefox` needs no relay.
"""

import asyncio
import json
import os
import re
import sys
from contextlib import suppress
from functools import partial

from websockets.asyncio.client import ClientConnection, connect
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed

_LISTENING = "WebDriver BiDi listening on "


async def _pass_commands(playwright: ServerConnection, firefox: ClientConnection) -> None:
    async for message in playwright:
        command = json.loads(message)
        if command["method"] == "emulation.setMediaFeaturesOverride" and not command["params"]["features"]:
            await playwright.send(json.dumps({"type": "success", "id": command["id"], "result": {}}))
        else:
            await firefox.send(message)


async def _pass_answers(firefox: ClientConnection, playwright: ServerConnection) -> None:
    async for message in firefox:
        await playwright.send(message)


async def _relay(address: str, playwright: ServerConnection) -> None:
    async with connect(f"{address}/session", max_size=None, ping_interval=None, proxy=None) as firefox:
        with suppress(ConnectionClosed):
            await asyncio.gather(_pass_commands(playwright, firefox), _pass_answers(firefox, playwright))


async def main() -> int:
    """Run Firefox until it ends. Its log is passed on, with the relay's address in place of its own."""
    firefox = await asyncio.create_subprocess_exec(
        os.environ["FIREFOX"], *sys.argv[1:], stderr=asyncio.subprocess.PIPE
    )
    assert firefox.stderr is not None
    async for raw in firefox.stderr:
        line = raw.decode(errors="replace").rstrip()
        if found := re.search(f"{_LISTENING}(.*)", line):
            handler = partial(_relay, found[1])
            server = await serve(handler, "127.0.0.1", 0, max_size=None, ping_interval=None, compression=None)
            line = f"{_LISTENING}ws://127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}"
        print(line, file=sys.stderr, flush=True)
    return await firefox.wait()


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
