"""The README's picture. Start `pacviz`, then: `python scripts/screenshot.py [ADDRESS]`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright


def main(address: str = "http://127.0.0.1:8501") -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{address}/gan?run=example-wgan-ring")
        page.wait_for_selector("[data-part=scene] .legend")
        page.screenshot(path=Path(__file__).parents[1] / "docs" / "screenshot.png")


if __name__ == "__main__":
    main(*sys.argv[1:])
