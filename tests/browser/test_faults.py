"""What a visitor sees when things go wrong: one line, no traceback, and a page that goes on."""

import re
import shutil
import sys

import pytest
from playwright.sync_api import expect

from pacviz.runs.home.store import Store
from pacviz.util.locations import EXAMPLES
from scripts.serving import PACVIZ, Server
from tests.browser.acts import (
    button,
    choose,
    chosen,
    enter,
    expect_alert,
    expect_no_alert,
    expect_none,
    go_to,
    hurry_the_replay,
    in_address,
    menu,
    part,
    press,
    run_in_address,
    slider,
    textbox,
    unfold,
)
from tests.browser.waiting import settle

LONG_RUN = "vae?run=example-vae-two-gaussians&steps=100000&n=200"
# What the browser sends is held back, and then arrives all at once, as over a slow network.
HOLD = """() => {
  const [send, held] = [WebSocket.prototype.send, []]
  WebSocket.prototype.send = function (message) { held.push(() => send.call(this, message)) }
  Object.assign(window, { held, release() { WebSocket.prototype.send = send; held.forEach((go) => go()) } })
}"""
# A component's calls are held back, and then made newest first, as when they have waited for one import.
REVERSE = """() => {
  const held = []
  window.Blob = class extends Blob {
    constructor([code, ...rest], options) {
      const waiting = `export default (call) => new Promise((done) => held.push(() => done(load(call))))
        async function load`
      super([code.replace?.("export default async function", waiting) ?? code, ...rest], options)
    }
  }
  const now = (go) => go()
  Object.assign(window, { held, release() { held.reverse().forEach(now); held.push = now } })
}"""
WITH_BUGS = """
import sys
sys.stderr = open("log", "a", buffering=1)
from pacviz.cli import main
from pacviz.views.panel import feed
from pacviz.ui.runs import entries
frame = feed._frame
feed._frame = lambda *given: dict()[0] if given[2].delta == 0.0123 else frame(*given)
entries.RunEntry.matches = lambda entry, words: 1 / 0 if words else True
main()
"""


def expect_only_line(page, text):
    expect_alert(page, text)
    expect_none(page.get_by_test_id("stException"))


def copy_of_example(store, run_id):
    shutil.copytree(EXAMPLES / "example-vae-circle", store.runs_path / run_id)
    return store.runs_path / run_id


@pytest.fixture
def copies(server):
    """Makes finished runs that are the newest of the server, and removes them after the test."""
    made = []

    def make(name):
        made.append(copy_of_example(server[1], f"29990101-{name}"))
        return made[-1]

    yield make
    for path in made:
        shutil.rmtree(path, ignore_errors=True)


def test_a_double_click_makes_one_run_also_over_a_slow_network(page, visit, server):
    store = server[1]
    before = set(store.run_ids())
    visit(LONG_RUN)
    button(page, "Train").dblclick()
    first = run_in_address(page, store)
    expect(part(page, "state")).to_contain_text("Training")
    button(page, "Stop").dblclick()
    expect(button(page, "Resume")).to_be_enabled()
    assert set(store.run_ids()) - before == {first.id}

    unfold(page, "The bound against λ")
    slider(page, "λ in the bound").press("ArrowLeft")
    settle(page)
    page.evaluate(HOLD)
    for name in ("Reconstructions", "Retrain at this λ", "Retrain at this λ", "Latent space"):
        button(page, name).click()
    page.evaluate("release()")
    second = run_in_address(page, store, after=first)
    press(page, "Stop")
    expect(part(page, "state")).to_have_text("Stopped")
    assert set(store.run_ids()) - before == {first.id, second.id}


def test_a_late_answer_does_not_spoil_what_is_typed_next(page, visit):
    visit("vae?from=example-vae-circle&k_decoder=3")
    expect(textbox(page, "Kθ")).to_have_value("3")
    page.evaluate(HOLD)
    button(page, "Reset").click()
    textbox(page, "Kθ").select_text()
    page.evaluate("release()")
    expect(textbox(page, "Kθ")).to_have_value("2")
    page.keyboard.type("5\n")
    expect(textbox(page, "Kθ")).to_have_value("5")


def test_a_script_gets_its_newest_data_whichever_call_wakes_last(page, visit):
    visit("runs?search=no-such-run&runs=")
    expect(textbox(page, "Search")).to_have_value("no-such-run")
    page.evaluate(REVERSE)
    go_to(page, "Data")
    choose(page, "Draw")
    page.wait_for_function("held.length")
    press(page, "Clear")
    expect_alert(page, "The canvas is empty")
    page.wait_for_function("held.length > 1")
    page.evaluate("release()")
    canvas = page.get_by_role("application", name="Drawing canvas")
    expect(canvas.locator("g")).to_have_attribute("stroke-width", re.compile(r"\d"))
    expect(canvas.locator("polyline")).to_have_count(0)


def test_a_run_that_is_deleted_while_on_show_costs_one_line_and_neither_the_form_nor_a_train(
    page, other_tab, visit, server, copies
):
    store = server[1]
    visit(f"vae?run={(finished := copies('finished')).name}&steps=100000&delta=0.01")
    expect(part(page, "status")).to_contain_text("certified")
    other_tab.goto(f"{server[0]}/runs?runs={finished.name}")
    for name in ("Delete", "Delete it"):
        press(other_tab, name)
    expect(other_tab.get_by_text("Tick a run")).to_be_visible()
    assert not finished.exists()
    press(page, "Train")
    page.wait_for_url(lambda url: finished.name not in url and "steps=100000" in url)
    run = run_in_address(page, store)
    assert (run.settings.dataset, run.settings.steps, run.settings.delta) == ("circle", 100_000, 0.01)
    expect(part(page, "state")).to_contain_text("Training")

    store.delete(run)
    menu(page, "Run").focus()  # The tab may have seen it stop, a moment before it went.
    expect_only_line(page, f"Run {run.id} has been deleted.")
    expect(part(page, "tag")).to_have_text("Exploring")
    expect(textbox(page, "δ")).to_have_value("0.01")
    press(page, "Latent space")
    page.wait_for_url(re.compile("from=example.*scene=Latent"))
    expect_only_line(page, "has been deleted")  # New pictures do not take it away unread.
    press(page, "Train")
    assert run_in_address(page, store).settings == run.settings


def test_damaged_runs_are_named_and_the_good_one_opens(page, visit, copies):
    good, torn, pictures = map(copies, ("a-good", "torn", "a-bad-pictures"))
    (torn / "run.json").write_text("{")
    (pictures / "data.npz").write_text("not an archive")
    visit("vae")
    expect(part(page, "status")).to_contain_text("certified")
    assert in_address(page, "run") == good.name
    expect(part(page, "damaged")).to_contain_text(f"Run {torn.name} is damaged")

    go_to(page, "Runs")
    expect(page.get_by_text(f"Run {torn.name} is damaged")).to_be_attached()
    expect(page.get_by_role("img", name="The samples of A")).to_be_attached()
    row = page.locator(f".st-key-row-{pictures.name}")
    settle(page)
    row.get_by_role("checkbox").press("Space")
    expect_only_line(page, f"Run {pictures.name} is damaged")
    expect(page.get_by_role("region", name="Results")).to_be_attached()
    row.get_by_role("link").click()
    expect(part(page, "sentence")).to_contain_text(f"Run {pictures.name} is damaged")
    expect(button(page, "Train")).to_be_enabled()


@pytest.fixture(scope="module")
def faulty(browser, tmp_path_factory):
    """A server whose home cannot be made, with a bug in a page and one in the feed. Its log is in `log`."""
    folder = tmp_path_factory.mktemp("faulty")
    (folder / "disk").write_text("Even root cannot make a folder in a file.")
    command = [sys.executable, "-c", WITH_BUGS, *PACVIZ[3:]]
    with Server(folder / "disk" / "home", command, cwd=folder) as started:
        yield started


def test_an_unexpected_error_is_one_line_on_the_page_and_a_traceback_in_the_log(page, faulty):
    page.goto(f"{faulty.url}/runs?search=bug")
    expect_only_line(page, "This page failed (ZeroDivisionError)")
    go_to(page, "VAE lab")
    enter(page, "δ", "0.0123")
    expect(part(page, "sentence")).to_contain_text("This run cannot be shown (KeyError)")
    assert "Traceback" not in page.content()
    log = (faulty.home.parents[1] / "log").read_text()
    assert log.count("Traceback") >= 2 and "ZeroDivisionError" in log and "KeyError" in log


def test_with_no_home_every_page_opens_and_with_one_a_run_is_followed_across_a_restart(page, faulty):
    page.goto(faulty.url)
    hurry_the_replay(page)
    expect(part(page, "status")).to_contain_text("certified")
    for title, sign in {
        "Learn": "once you have made your prediction",
        "Calculator": "Published: 13.63",
        "Sweeps": "Best of R = 5 runs",
        "Runs": "Settings that differ",
        "Certify": "is proved nearer to the data",
        "Data": "In your own units",
        "GAN lab": "WGAN on ring",
    }.items():
        go_to(page, title)
        expect(page.get_by_text(sign).first).to_be_attached()
        expect_none(page.get_by_test_id("stAlertContentError"))
    page.goto(f"{faulty.url}/{LONG_RUN}")
    press(page, "Train")
    expect_only_line(page, "Cannot write to")
    expect(part(page, "status")).to_contain_text("estimate")  # Exploring needs no home.

    faulty.home.parent.unlink()
    press(page, "Train")
    run = run_in_address(page, Store(faulty.home))
    try:
        expect(part(page, "state")).to_contain_text("Training")
        expect(part(page, "status")).to_contain_text("estimate")
        faulty.process.kill()
        faulty.process.wait()
        expect(part(page, "state")).to_contain_text("Cannot reach the server")
        Store(faulty.home).rename(run, "Named meanwhile")
        faulty.start()
        expect(chosen(page, "Run")).to_have_text(re.compile("^Named meanwhile"))
        expect(part(page, "state")).to_contain_text("Training")
        press(page, "Stop")
        expect(button(page, "Resume")).to_be_enabled()
        slider(page, "Training step").press("End")
        expect(part(page, "status")).to_contain_text("certified")
        expect(part(page, "frame")).to_have_value(str(len(run.frames()) - 1))  # None lost, none twice.
        expect_no_alert(page)
    finally:
        run.request_stop()
