import os
import shutil
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

from pacviz.runs.store import Store
from tests.browser.serving import serving

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    names = [os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        reason = (
            "NO CHROMIUM, SO THE APP WAS NOT TESTED IN A BROWSER. Install it, or set CHROMIUM to its path."
        )
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """(address, store) of one server for all the tests, with a home whose path has a space and an accent."""
    home = tmp_path_factory.mktemp("server") / "mes données"
    with serving(
        [sys.executable, "-m", "pacviz", "--port", "{port}", "--no-browser"], home, home.parent
    ) as url:
        yield url, Store(home)


@pytest.fixture(scope="session")
def classroom(browser, tmp_path_factory):
    """(address, store of the whole home) of a classroom server with small limits, under a sub-path."""
    home = tmp_path_factory.mktemp("classroom")
    flags = "--classroom --base-path=course/pacviz --max-runs=3 --max-steps=50000 --max-upload=1 --no-browser"
    with serving([sys.executable, "-m", "pacviz", "--port", "{port}", *flags.split()], home, home) as url:
        yield f"{url}/course/pacviz", Store(home)


@pytest.fixture
def page(browser):
    """A 1366 × 768 page. The test fails if a script fails, or if anything is asked of another host."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    context.set_default_timeout(60_000)
    urls, errors = [], []
    context.on("request", lambda request: urls.append(request.url))
    context.on("weberror", lambda error: errors.append(error.error))
    page = context.new_page()
    page.on("websocket", lambda socket: urls.append(socket.url))
    yield page
    context.close()
    assert urls
    own = ("http://127.0.0.1:", "ws://127.0.0.1:", "blob:http://127.0.0.1:", "data:")
    assert [url for url in urls if not url.startswith(own)] == []
    assert errors == []


@pytest.fixture
def visit(page, server):
    """Opens a path of the app, and stops whatever the test left training."""
    url, store = server
    yield lambda path: page.goto(f"{url}/{path}")
    for run in store.readable_runs()[0]:
        run.request_stop()
