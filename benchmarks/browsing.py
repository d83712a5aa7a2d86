"""Helpers for the benchmarks in Chromium. A picture counts as painted once the browser's frame is done."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Locator, Page

from pacviz.util.locations import EXAMPLES
from scripts.serving import SCREEN, Server, chromium

EXAMPLE = "example-vae-two-gaussians"

# When the page has painted a picture of a model whose key does not begin with `old`.
PAINTED = """(old) => new Promise((done) => requestAnimationFrame(function look() {
  const scene = document.querySelector(".pv")?.panel?.scene
  const drawn = scene?.picture && !scene.wanted.key.startsWith(old)
  drawn ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look)
}))"""
_CLOCKS = """
addEventListener("click", ({ timeStamp }) => (window.clicked = timeStamp), true)
addEventListener("pointermove", ({ timeStamp }) => (window.moved = timeStamp), true)
"""


@contextmanager
def fresh_server(stored: int = 0) -> Iterator[Server]:
    """Run a server on a temporary home that holds `stored` copies of an example run."""
    with tempfile.TemporaryDirectory() as home:
        for number in range(stored):
            (run := Path(home, "runs", f"20250101-{number:06}-vae")).mkdir(parents=True)
            for file in (EXAMPLES / EXAMPLE).iterdir():
                (run / file.name).symlink_to(file)
        with Server(Path(home)) as server:
            yield server


@contextmanager
def new_tab() -> Iterator[Page]:
    with chromium("--enable-precise-memory-info", "--js-flags=--expose-gc") as browser:
        page = browser.new_page(viewport=SCREEN)
        page.set_default_timeout(120_000)
        page.add_init_script(_CLOCKS)
        yield page


def load(page: Page, url: str) -> float:
    """Open a lab, and return the seconds until its samples are drawn."""
    page.goto(url, wait_until="commit")
    return float(page.evaluate(PAINTED, "none")) / 1000


def point_at(page: Page, slider: Locator, share: float) -> None:
    box = slider.bounding_box()
    assert box is not None
    page.mouse.move(box["x"] + 1 + (box["width"] - 2) * share, box["y"] + box["height"] / 2)


def cpu_share(process: psutil.Process, seconds: float) -> float:
    """Return the share of one core that a process and its descendants use over the next `seconds`."""

    def used() -> float:
        total = 0.0
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):  # Its parent now counts its time.
                total += sum(each.cpu_times()[:4])
        return total

    before = used()
    time.sleep(seconds)
    return (used() - before) / seconds


def wait_for_quiet() -> None:
    """Wait until the CPU is nearly idle: the browser and the workers have started, and nothing trains."""
    for _ in range(120):
        if cpu_share(psutil.Process(), 0.5) < 0.15:
            return


def megabytes(*processes: psutil.Process) -> str:
    return f"{sum(each.memory_info().rss for each in processes) / 1e6:.0f}"


def spread(values: list[float], form: str) -> str:
    """Describe measurements by their median and their worst, each written with the format `form`."""
    return f"median {form.format(median(values))}, worst {form.format(max(values))}, of {len(values)}"
