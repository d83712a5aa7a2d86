"""The app as a visitor meets it, in Chromium: `python -m benchmarks.app [PART...]`. Run nothing beside it.

The parts are launch, answers, idle, memory and stored.
"""

import itertools
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import psutil
from playwright.sync_api import Page, expect

from benchmarks.browsing import (
    EXAMPLE,
    PAINTED,
    cpu_share,
    fresh_server,
    load,
    megabytes,
    new_tab,
    point_at,
    spread,
    wait_for_quiet,
)
from benchmarks.ratios import at_most
from scripts.serving import Server

LAUNCHES, PRESSES, LOADS, TICKS, STORED, IDLE_SECONDS = 5, 4, 3, 30_000, 1000, 20

BARE = (
    *(sys.executable, "-m", "streamlit", "run", "bare.py", "--server.port={port}"),
    *("--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"),
)
BARE_PAINTED = """() => new Promise((done) => requestAnimationFrame(function look() {
  document.querySelector("[data-testid=stMarkdown]") ? setTimeout(done) : requestAnimationFrame(look)
}))"""
ON_SHOW = "document.querySelector('.pv').panel.scene.wanted.key.split(' ')[0]"
DRAGS = """window.drags = []
addEventListener("input", () => {
  const from = moved
  requestAnimationFrame(() => setTimeout(() => drags.push(performance.now() - from)))
})"""
# Follows a run to its end with the feeds of 60 more panels, at four values of δ. Returns their updates.
WATCH = """async (run) => {
  const { Feed } = await import("/_pacviz/panel/lab/feed.js")
  let ticks = 0
  const follow = (_, index) => new Promise((done) => {
    new Feed("/_pacviz", run, `delta=0.0${1 + (index % 4)}`, ({ about }) => (ticks++, about.active || done()))
  })
  await Promise.all(Array.from({ length: 60 }, follow))
  return ticks
}"""


def press_train(page: Page, seed: int) -> float:
    """Press Train, and return the seconds until the first frame. A new seed avoids any cached prior."""
    for closed in page.locator("details:not([open]) > summary", has_text="More settings").all():
        closed.click()
    page.get_by_role("textbox", name="Seed").fill(str(seed))
    page.keyboard.press("Enter")
    page.wait_for_url(f"**seed={seed}&**")
    wait_for_quiet()
    old = page.evaluate(ON_SHOW)
    page.get_by_role("button", name="Train", exact=True).click()
    return float(page.evaluate(PAINTED, old) - page.evaluate("clicked")) / 1000


def stop(page: Page) -> None:
    page.locator("[data-part=stop]").click()
    expect(page.locator("[data-part=state]")).to_have_text("Stopped", timeout=120_000)


def drag_lam(page: Page) -> list[float]:
    """Drag the bound's λ, and return the milliseconds from each move of the mouse to its picture."""
    for fold in ("details", "againstLam"):
        page.locator(f"[data-part={fold}] > summary").click()
    (slider := page.locator("[data-part=lam]")).scroll_into_view_if_needed()
    point_at(page, slider, 0.1)
    page.mouse.down()
    page.wait_for_timeout(300)
    page.evaluate(DRAGS)
    for step in range(1, 31):
        point_at(page, slider, 0.1 + 0.8 * step / 30)
        page.wait_for_timeout(50)
    page.mouse.up()
    delays: list[float] = page.evaluate("drags")
    return delays


def launch_pacviz(page: Page) -> float:
    started = time.perf_counter()
    with fresh_server() as server:
        load(page, server.url)
        return time.perf_counter() - started


def launch_bare_streamlit(page: Page) -> float:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bare.py").write_text("import streamlit\nstreamlit.write('Hello')\n")
        started = time.perf_counter()
        with Server(Path(folder), BARE, cwd=Path(folder)) as server:
            page.goto(server.url, wait_until="commit")
            page.evaluate(BARE_PAINTED)
            return time.perf_counter() - started


def launch() -> None:
    """Time the way from the command to the painted page, in a new browser with nothing cached."""
    seconds: dict[Callable[[Page], float], list[float]] = {launch_pacviz: [], launch_bare_streamlit: []}
    for _, start in itertools.product(range(LAUNCHES), seconds):
        with new_tab() as page:
            wait_for_quiet()
            seconds[start].append(start(page))
    ours, bare = map(median, seconds.values())
    at_most("The cold first page, against bare Streamlit", ours / bare, 2.2, f"{ours:.2f} s and {bare:.2f} s")


def answers() -> None:
    """Time how quickly each lab answers a drag of λ and a press of Train."""
    with fresh_server() as server, new_tab() as page:
        for lab in ("vae", "gan"):
            load(page, f"{server.url}/{lab}")
            wait_for_quiet()
            print(f"/{lab}, the bound's λ to its picture (aim: 50 ms): {spread(drag_lam(page), '{:.0f} ms')}")
            waits = []
            for seed in range(1, PRESSES + 1):
                waits.append(press_train(page, seed))
                stop(page)
            print(f"/{lab}, Train to first frame (aim: under 1 s): {spread(waits, '{:.2f} s')}")


def idle() -> None:
    """Measure the CPU that an idle server uses, with a tab open and after the tab has closed."""
    with fresh_server() as server:
        process = psutil.Process(server.process.pid)
        with new_tab() as page:
            load(page, f"{server.url}/vae?from={EXAMPLE}&lam=4n")
            wait_for_quiet()
            opened, everything = (cpu_share(each, IDLE_SECONDS) for each in (process, psutil.Process()))
        wait_for_quiet()
        closed = cpu_share(process, IDLE_SECONDS)
    print(f"CPU of the server and its workers (aim: under 1%): {opened:.1%} with a settled model in a tab,")
    print(f"  {everything:.1%} with the browser and this script, and {closed:.1%} when the tab has closed")


def memory() -> None:
    """Watch the server's memory over many live updates."""
    with fresh_server() as server, new_tab() as page:
        process = psutil.Process(server.process.pid)
        load(page, f"{server.url}/gan?steps=900&n=200")
        ticks, seeds, sizes = 0, itertools.count(1), [f"{megabytes(process)} at 0"]
        while ticks < TICKS:
            press_train(page, next(seeds))
            ticks += page.evaluate(WATCH, page.evaluate(ON_SHOW))
            if ticks >= len(sizes) * TICKS / 5:
                sizes.append(f"{megabytes(process)} at {ticks:,}")
    print(f"The server's MB over live updates (aim: flat): {', '.join(sizes)}")


def stored() -> None:
    """Time a lab's load with many stored runs, against its load with none."""
    with fresh_server() as empty, fresh_server(STORED) as full, new_tab() as page:
        loads: dict[Server, list[float]] = {empty: [], full: []}
        wait_for_quiet()
        for _, server in itertools.product(range(LOADS + 1), loads):
            loads[server].append(load(page, f"{server.url}/vae?run={EXAMPLE}"))
            wait_for_quiet()
    none, many = (median(seconds[1:]) for seconds in loads.values())
    print(f"A lab's load with {STORED:,} stored runs: {many / none:.2f}× that with none ({none:.2f} s)")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (launch, answers, idle, memory, stored)}
    for name in sys.argv[1:] or parts:
        parts[name]()
