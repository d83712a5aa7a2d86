"""The other ways to start the app."""

import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

from scripts.serving import Server
from tests.browser.acts import hurry_the_replay

ROOT = Path(__file__).parents[2]


def test_a_wheel_serves_every_page_explores_and_trains_outside_the_checkout(page, tmp_path, home):
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-build-isolation"]
    subprocess.run([*install, "--target", site, ROOT], check=True)
    where = [sys.executable, "-c", "from pacviz.util.locations import APP_ROOT; print(APP_ROOT)"]
    assert subprocess.run(where, cwd=site, capture_output=True, text=True).stdout.startswith(str(site))

    with Server(home, cwd=tmp_path, PYTHONPATH=str(site)) as server:
        for path in ("", "gan"):
            page.goto(f"{server.url}/{path}")
            hurry_the_replay(page)
            expect(page.locator("[data-part=status]")).to_contain_text("certified")
        page.goto(f"{server.url}/vae?steps=4&n=100")
        expect(page.locator("[data-part=status]")).to_contain_text("estimate")
        page.get_by_role("button", name="Train", exact=True).click()
        expect(page.locator("[data-part=step]")).to_have_text("step 4 / 4")


def test_streamlit_run_works_and_under_a_sub_path(page, home):
    options = ["--server.port={port}", "--server.headless=true", "--server.baseUrlPath=class/pacviz"]
    with Server(home, [sys.executable, "-m", "streamlit", "run", "app.py", *options], ROOT) as server:
        page.goto(f"{server.url}/class/pacviz/vae")
        expect(page.locator("[data-part=sentence]")).to_contain_text("With probability 95%")
