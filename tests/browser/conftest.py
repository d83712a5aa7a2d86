import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from pacviz.runs.home.store import Store
from scripts.serving import (
    NO_CHROMIUM,
    NO_FIREFOX,
    PACVIZ,
    SCREEN,
    Server,
    find_chromium,
    find_firefox,
    launch_chromium,
    launch_firefox,
)
from tests.browser.waiting import settle
from tests.support import wait_until

expect.set_options(timeout=60_000)


def skip_outside_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="session")
def browser(playwright):
    if not find_chromium():
        skip_outside_ci(f"THE APP WAS NOT TESTED. {NO_CHROMIUM}")
    return launch_chromium(playwright)


@pytest.fixture(scope="module")
def firefox(playwright, tmp_path_factory):
    """It saves files in its folder `downloads`."""
    if not find_firefox():
        skip_outside_ci(NO_FIREFOX)
    downloads = tmp_path_factory.mktemp("downloads")
    launched = launch_firefox(playwright, downloads)
    launched.downloads = downloads
    yield launched
    launched.close()


@pytest.fixture(params=["chromium", pytest.param("firefox", marks=pytest.mark.slow)])
def each_browser(request):
    """For the static pages, which open in whichever browser a student has."""
    return request.getfixturevalue("firefox" if request.param == "firefox" else "browser")


@pytest.fixture(scope="session")
def tab(browser):
    """All tests share it: a new one compiles Streamlit and Plotly again, which triples a page's load."""
    context = browser.new_context()
    context.set_default_timeout(60_000)
    return context.new_page()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """(address, store) of one server for all the tests, with a home whose path has a space and an accent."""
    home = tmp_path_factory.mktemp("server") / "mes données"
    with Server(home, cwd=home.parent) as started:
        yield started.url, Store(home)


@pytest.fixture(scope="session")
def classroom_server(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("classroom")
    flags = "--classroom --base-path=course/pacviz --max-runs=3 --max-steps=50000 --max-upload=1"
    with Server(home, [*PACVIZ, *flags.split()], cwd=home) as started:
        yield f"{started.url}/course/pacviz", Store(home)


@pytest.fixture
def classroom(classroom_server):
    """(address, store of the whole home) of a classroom server with small limits, under a sub-path."""
    yield classroom_server
    stop_all(classroom_server[1])


@pytest.fixture
def page(tab):
    """A new visitor. The test fails if a script fails, or if anything is asked of another host."""
    urls, errors = [], []
    listeners = {
        "request": lambda request: urls.append(request.url),
        "websocket": lambda socket: urls.append(socket.url),
        "pageerror": lambda error: errors.append(error),
    }
    tab.set_viewport_size(SCREEN)
    tab.mouse.move(0, 0)  # Where the last test left it, it might point at a term.
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.goto("about:blank")
    tab.context.clear_cookies()
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert urls
    own = ("http://127.0.0.1:", "ws://127.0.0.1:", "blob:http://127.0.0.1:", "data:")
    assert [url for url in urls if not url.startswith(own)] == []
    assert errors == []


@pytest.fixture
def other_tab(page):
    """A second tab of the same visitor."""
    with page.context.new_page() as other:
        yield other


@pytest.fixture
def visit(page, server):
    """Opens a path of the app and waits until the page is at rest. Stops whatever the test left training.

    Earlier tests' sweeps, runs and data are removed first, since pages open on the latest ones and list them.
    """
    url, store = server
    shutil.rmtree(store.home / "sweeps", ignore_errors=True)
    for run in store.readable_runs()[0]:
        store.delete(run)
    for reference in store.data.offered():
        store.data.withdraw(reference.id)

    def open_path(path):
        page.goto(f"{url}/{path}")
        settle(page)

    yield open_path
    stop_all(store)


def stop_all(store):
    """A run that was still stopping would make the next test's run wait, and its lab would open on it."""
    for run in (runs := store.readable_runs()[0]):
        run.request_stop()
    wait_until(lambda: not any(run.progress().active for run in runs))
