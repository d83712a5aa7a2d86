"""The static pages' sizes, and a lesson from a disk against the app's: `python -m benchmarks.static`."""

import tempfile
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from benchmarks.browsing import fresh_server, new_tab, wait_for_quiet
from benchmarks.ratios import at_most, seconds
from pacviz import cli
from pacviz.course.lessons import LESSONS
from pacviz.course.static import lab
from pacviz.runs.home.listing import examples

LOADS = 3
# When a lesson has its last link, and each of its charts is painted.
DRAWN = """() => new Promise((done) => requestAnimationFrame(function look() {
  const charts = [...document.querySelectorAll(".pv-figure")]
  const ends = [...document.links].some((link) => /^(Next|Previous):/.test(link.textContent))
  const drawn = ends && charts.length && charts.every((chart) => chart.querySelector(".main-svg"))
  drawn ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look)
}))"""


def load(page: Page, url: str) -> float:
    wait_for_quiet()
    page.goto(url, wait_until="commit")
    return float(page.evaluate(DRAWN)) / 1000


def sizes(site: Path) -> None:
    taken = seconds(lambda: cli.run(["site", "--out", str(site)]))
    whole = sum(file.stat().st_size for file in site.rglob("*.*")) / 1e6
    at_most("The site, against 40 MB", whole / 40, 1, f"{whole:.1f} MB, written in {taken:.0f} s")
    pages = [len(lab.Page("", [run], {}).html().encode()) / 1e6 for run in examples()]
    at_most("An example's page, against 6 MB", max(pages) / 6, 1, f"{min(pages):.1f} to {max(pages):.1f} MB")


def lessons(site: Path) -> None:
    """Time each lesson to its last chart: from disk, on a first and a second visit, and in the warm app."""
    with fresh_server() as server, new_tab() as warm:
        browser = warm.context.browser
        assert browser is not None
        for number in LESSONS:
            pages = f"{server.url}/learn", (site / "learn.html").as_uri()
            served, stored = (f"{page}?lesson={number}" for page in pages)
            times = []
            for _ in range(LOADS + 1):
                with browser.new_page(viewport=warm.viewport_size) as new:
                    times.append((load(warm, served), load(new, stored), load(new, stored)))
            app, first, again = map(median, zip(*times[1:], strict=True))
            for how, disk in (("again", again), ("at first", first)):
                what = f"Lesson {number} from disk {how}, against the warm app"
                at_most(what, disk / app, 1, f"{disk:.2f} s and {app:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        sizes(Path(folder))
        lessons(Path(folder))
