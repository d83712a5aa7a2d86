import os
import shutil

import pytest
from playwright.sync_api import expect

from pacviz.runs.home.store import Store
from scripts.serving import NO_CHROMIUM, PACVIZ, SCREEN, Server, chromium, find_chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    if not find_chromium():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"THE APP WAS NOT TESTED. {NO_CHROMIUM}")
    with chromium() as launched:
        yield launched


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
    """Opens a path of the app, and stops whatever the test left training.

    Earlier tests' sweeps and ended runs are removed first, since pages open on the latest ones and list them.
    """
    url, store = server
    shutil.rmtree(store.home / "sweeps", ignore_errors=True)
    for run in store.readable_runs()[0]:
        if not run.progress().active:
            store.delete(run)
    yield lambda path: page.goto(f"{url}/{path}")
    stop_all(store)


def stop_all(store):
    for run in store.readable_runs()[0]:
        run.request_stop()
