"""A real server on loopback and a real browser, for the tests, the benchmarks and the README's animation."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from playwright.sync_api import Browser, ViewportSize, sync_playwright

PACVIZ = (sys.executable, "-m", "pacviz", "serve", "--port={port}", "--no-browser")
SCREEN = ViewportSize(width=1366, height=768)
NO_CHROMIUM = "There is no Chromium. Install it, or set CHROMIUM to its path."
_START_SECONDS = 180


class Server:
    """A server process that runs `command`, with `{port}` filled in. It can restart on the same port."""

    def __init__(
        self, home: Path, command: Sequence[str] = PACVIZ, cwd: Path | None = None, **environment: str
    ) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port: int = free.getsockname()[1]
        self.home, self.url = home, f"http://127.0.0.1:{self.port}"
        self._command, self._cwd = [part.format(port=self.port) for part in command], cwd
        self._environment = os.environ | {"PACVIZ_HOME": str(home)} | environment

    def start(self) -> None:
        """Start the process, and return once it listens."""
        self.process = subprocess.Popen(
            self._command, cwd=self._cwd, env=self._environment, stdout=subprocess.DEVNULL
        )
        deadline = time.monotonic() + _START_SECONDS
        while not self._listens():
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise RuntimeError(f"{' '.join(self._command)} did not start.")
            time.sleep(0.02)

    def _listens(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait(30)


def find_chromium() -> str | None:
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium() or sys.exit(NO_CHROMIUM), args=flags)
