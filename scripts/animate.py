"""Film the README's animation from a real server in Chromium: `python -m scripts.animate`.

The film replays the start page's mixture, drags λ and K, and then presses Train. Waits in which nothing
moves are cut short, so the film does not show the app's speed.
"""

import base64
import io
import itertools
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from playwright.sync_api import Locator, Page, expect

from scripts.serving import SCREEN, Server, chromium

OUT = Path(__file__).parents[1] / "docs" / "live.webp"
SIZE = (1024, 576)
SHORTEST_SECONDS, LONGEST_SECONDS = 0.14, 0.16
# A headless browser draws no pointer.
POINTER = """() => {
  const dot = document.body.appendChild(document.createElement("div"))
  dot.style = `position: fixed; left: -50px; z-index: 9999999; width: 26px; height: 26px; margin: -13px;
    border: 2px solid #1B2130; border-radius: 50%; background: #FFD54F66; pointer-events: none`
  addEventListener("pointermove", ({ x, y }) => Object.assign(dot.style, { left: `${x}px`, top: `${y}px` }))
}"""


class Film:
    """A recording of everything that the page paints from now on."""

    def __init__(self, page: Page) -> None:
        self._page, self._camera = page, page.context.new_cdp_session(page)
        self._shots: list[tuple[float, bytes]] = []
        self._holds: dict[int, float] = {}
        self._camera.on("Page.screencastFrame", self._keep)
        self._camera.send("Page.startScreencast", {"format": "png"})

    def _keep(self, shot: dict[str, Any]) -> None:
        self._shots.append((shot["metadata"]["timestamp"], base64.b64decode(shot["data"])))
        self._camera.send("Page.screencastFrameAck", {"sessionId": shot["sessionId"]})

    def hold(self, seconds: float) -> None:
        """Wait for the picture to settle, and make the film pause on it for `seconds`."""
        self._page.wait_for_timeout(1500)
        picture = self._page.screenshot()
        self._holds[len(self._shots)] = seconds
        self._shots.append((time.time(), picture))

    def save(self, path: Path) -> None:
        self._camera.send("Page.stopScreencast")
        kept = [min(self._holds)]
        for index in range(kept[0] + 1, max(self._holds) + 1):
            if index in self._holds or self._shots[index][0] - self._shots[kept[-1]][0] >= SHORTEST_SECONDS:
                kept.append(index)
        gaps = [self._shots[after][0] - self._shots[index][0] for index, after in itertools.pairwise(kept)]
        seconds = [
            self._holds.get(index, min(gap, LONGEST_SECONDS))
            for index, gap in zip(kept, [*gaps, 0], strict=True)
        ]
        pictures = (Image.open(io.BytesIO(self._shots[index][1])) for index in kept)
        first, *rest = (each.convert("RGB").resize(SIZE, Image.Resampling.LANCZOS) for each in pictures)
        durations = [round(1000 * each) for each in seconds]
        first.save(path, save_all=True, append_images=rest, duration=durations, loop=0, quality=70, kmax=0)


def point_at(page: Page, control: Locator, share: float = 0.5) -> None:
    box = control.bounding_box()
    assert box is not None
    page.mouse.move(box["x"] + box["width"] * share, box["y"] + box["height"] / 2)


def play(page: Page, label: str, *shares: float) -> None:
    """Drag a slider from where it stands to each of these shares of its range."""
    slider = page.get_by_role("slider", name=label, exact=True)
    at = int(slider.input_value()) / int(slider.get_attribute("max") or 1)
    point_at(page, slider, at)
    page.mouse.down()
    for share in shares:
        for between in np.linspace(at, at := share, 8):
            point_at(page, slider, between)
            page.wait_for_timeout(1000 * SHORTEST_SECONDS)
        page.wait_for_timeout(500)
    page.mouse.up()


def act(page: Page) -> Film:
    """Play the scenes of the animation, and return their recording."""
    state, status = (page.locator(f"[data-part={name}]") for name in ("state", "status"))
    expect(status).to_have_text("certified")
    page.wait_for_timeout(8000)  # The workers are still loading.
    page.evaluate(POINTER)
    film = Film(page)
    point_at(page, replay := page.get_by_role("button", name="Replay"))
    film.hold(1.2)
    page.get_by_label("Playback speed").select_option("2")
    replay.click()
    expect(status).to_have_text("estimate")
    expect(status).to_have_text("certified")
    film.hold(1.5)

    play(page, "λ", 0.33, 0.8, 0.6)
    play(page, "K", 0.15, 0.39)
    expect(state).to_have_text("Settled")
    point_at(page, train := page.get_by_role("button", name="Train", exact=True))
    film.hold(0.6)
    train.click()
    expect(status).to_contain_text("certified")
    film.hold(3)
    return film


def main() -> None:
    expect.set_options(timeout=300_000)
    with tempfile.TemporaryDirectory() as home, Server(Path(home)) as server, chromium() as browser:
        page = browser.new_page(viewport=SCREEN)
        page.goto(server.url)
        act(page).save(OUT)
    print(f"{OUT}: {OUT.stat().st_size / 1e6:.2f} MB")


if __name__ == "__main__":
    main()
