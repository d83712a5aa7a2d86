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

from playwright.sync_api import Browser, Playwright, ViewportSize, sync_playwright

PACVIZ = (sys.executable, "-m", "pacviz", "serve", "--port={port}", "--no-browser")
SCREEN = ViewportSize(width=1366, height=768)
NO_CHROMIUM = "There is no Chromium. Install it, or set CHROMIUM to its path."
NO_FIREFOX = "There is no Firefox. Install it, or set FIREFOX to its path."
_PATIENCE_SECONDS = 180
_FIREFOX_PREFERENCES: dict[str, str | float | bool] = {
    # With no name to look up and no proxy to ask, Firefox's own services reach no other host.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    # Playwright would let a page on a disk read the files beside it, which no user's Firefox does.
    "security.fileuri.strict_origin_policy": True,
}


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
        deadline = time.monotonic() + _PATIENCE_SECONDS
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
        self.process.wait(_PATIENCE_SECONDS)


def find_chromium() -> str | None:
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, names)), None)


def find_firefox() -> str | None:
    names = [os.environ.get("FIREFOX", "firefox-esr"), "firefox"]
    return next(filter(None, map(shutil.which, names)), None)


def launch_chromium(playwright: Playwright, *flags: str) -> Browser:
    return playwright.chromium.launch(executable_path=find_chromium() or sys.exit(NO_CHROMIUM), args=flags)


def launch_firefox(playwright: Playwright, downloads: Path) -> Browser:
    """Start an ordinary Firefox, through `firefox.py`. The channel makes Playwright use WebDriver BiDi."""
    with_this_python = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return playwright.firefox.launch(
        channel="moz-firefox",
        executable_path=Path(__file__).with_name("firefox.py"),
        env={**os.environ, "FIREFOX": find_firefox() or sys.exit(NO_FIREFOX), "PATH": with_this_python},
        downloads_path=downloads,
        firefox_user_prefs=_FIREFOX_PREFERENCES,
    )


@contextmanager
def chromium(*flags: str) -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield launch_chromium(playwright, *flags)
