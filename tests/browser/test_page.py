"""A run or a sweep as one file, with no server and no network."""

import html
import re

import pytest
from playwright.sync_api import expect

import pacviz
from pacviz import cli
from pacviz.bounds.result import round_up
from pacviz.runs.scheduling.queue import Queue
from pacviz.runs.sweeps import local
from pacviz.runs.sweeps.design import make_design
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from scripts.serving import SCREEN
from tests.browser.acts import (
    button,
    confined,
    download,
    dragged,
    expect_no_alert,
    hurry_the_replay,
    part,
    press,
    reload,
    slider,
    textbox,
    unfold,
    value,
    wait_for_address,
)
from tests.browser.waiting import wait_until_address_is_written

CIRCLE = "example-vae-circle"
MARKUP = "</script></title><img id=hit src=x>&amp;"


@pytest.fixture
def disk(each_browser, tmp_path):
    with confined(each_browser, tmp_path.as_uri(), viewport=SCREEN) as page:
        yield page


def written(name, folder):
    out = folder / "mon exposé.html"
    assert cli.run(["page", name, "--out", str(out)]) == 0
    assert out.stat().st_size <= 6e6
    return out


def total(run_id, bound_id, **options):
    return round_up(pacviz.open_run(run_id).bound(bound_id, **options).total)


def test_a_runs_page_replays_follows_lam_and_keeps_its_view_in_its_link(disk, tmp_path, store):
    url, grid = written(CIRCLE, tmp_path).as_uri(), store.open(CIRCLE).plan.lam_grid
    disk.goto(url)
    expect(value(disk, "total")).to_have_text(total(CIRCLE, "vae-4.3"))
    for needs_a_server in ("train", "samples", "retrain", "calculator", "proof"):
        expect(part(disk, needs_a_server)).to_be_hidden()
    slider(disk, "Training step").press("Home")
    expect(part(disk, "status")).to_contain_text("estimate")
    first = part(disk, "scene").screenshot()
    hurry_the_replay(disk)
    press(disk, "Play")
    expect(part(disk, "status")).to_contain_text("certified")
    assert part(disk, "scene").screenshot() != first

    with dragged(disk, part(disk, "lam"), 0.2):
        lam = grid[int(part(disk, "lam").input_value())]
        assert lam < 20_000
        expect(value(disk, "total")).to_have_text(total(CIRCLE, "vae-4.3", lam=lam))
    unfold(disk, "Other bounds")
    press(disk, "Theorem 5.2")
    wait_for_address(disk, bound="vae-5.2", bound_lam=f"{lam:g}")
    reload(disk)
    expect(value(disk, "total")).to_have_text(total(CIRCLE, "vae-5.2", lam=lam))
    expect_no_alert(disk)

    disk.goto(f"{url}?hide=bound_lam,frame,colour&bound_lam=10000&delta=0.01&k_encoder=2.0&utm_source=a")
    expect(value(disk, "total")).to_have_text(total(CIRCLE, "vae-4.3", lam=10_000))
    expect(disk.get_by_role("alert")).to_contain_text(["'colour' cannot be hidden", "delta=0.01 was not"])
    expect(disk.get_by_role("alert")).to_have_count(2)
    for hidden in ("lam", "toBest", "frame"):
        expect(part(disk, hidden)).to_be_hidden()


def test_a_page_works_in_a_frame_however_it_is_given(disk, tmp_path):
    out = written("example-wgan-fashion-mnist", tmp_path)
    link, text = f'src="{out.name}?hide=frame"', f'srcdoc="{html.escape(out.read_text("utf-8"))}"'
    ways = (link, f'{link} sandbox="allow-scripts"', text)
    frames = "".join(f"<iframe {way} width=1000 height=600></iframe>" for way in ways)
    (slide := tmp_path / "slide.html").write_text(f"<meta charset=utf-8>{frames}", "utf-8")
    disk.goto(slide.as_uri())
    for index in range(len(ways)):
        disk.locator("iframe").nth(index).scroll_into_view_if_needed()
        frame = disk.frame_locator("iframe").nth(index)
        expect(part(frame, "scene").locator("img")).to_be_visible()
        before = value(frame, "total").inner_text()
        slider(frame, "λ in the bound").press("End")
        expect(value(frame, "total")).not_to_have_text(before)
        wait_until_address_is_written(frame)  # A frame may refuse that, which must raise no error.


def test_a_sweeps_settings_are_sliders_over_its_stored_runs(disk, tmp_path, store):
    texts = {"dataset": "penguins", "n": "100", "steps": "2", "lam": "n,1e-60,2n", "k_decoder": "4,1"}
    local.queue_missing(sweep := Sweep.create(store, make_design("vae", texts)))
    Queue(store).drain()
    results, url = Results(sweep), written(sweep.id, tmp_path).as_uri()
    runs = {(cell.settings.lam, cell.settings.k_decoder): cell.run.id for cell in results.cells}

    def expect_run(*settings):
        wait_for_address(disk, run=runs[settings])
        expect(value(disk, "total")).to_have_text(total(runs[settings], results.headline))

    disk.goto(url)
    expect_run("n", 4)
    note = disk.locator(".pv-controls")
    expect(note).to_contain_text("Only 4 of the sweep's 6 runs")
    expect(note).to_contain_text("does not pay for picking that run")
    expect(note).to_contain_text(f"at most {round_up(results.best(results.headline)[1].total)}")
    slider(disk, "Kθ").press("Home")
    expect_run("n", 1)
    slider(disk, "λ").press("End")
    expect_run("2n", 1)
    textbox(disk, "Kθ").select_text()
    disk.keyboard.type("3\n")  # Firefox takes a text that was filled in for no change.
    expect(disk.get_by_role("alert")).to_have_text("Kθ must be one of 1, 4 on this page, not '3'.")

    disk.goto(f"{url}?k_decoder=1&hide=k_decoder")
    slider(disk, "λ").press("End")
    expect_run("2n", 1)
    expect(slider(disk, "Kθ")).to_have_count(0)


def test_the_buttons_give_pages_in_which_names_stay_text(
    page, visit, server, disk, csv_file, monkeypatch, tmp_path
):
    monkeypatch.setenv("PACVIZ_HOME", str(server[1].home))
    data = csv_file([MARKUP, "b"]).rename(tmp_path / "<b id=hit>.csv")
    run = server[1].open(pacviz.train("vae", data=data, steps=2).id)
    server[1].rename(run, MARKUP)

    def open_from(control):
        (out := tmp_path / "saved.html").write_bytes(download(page, control).read_bytes())
        disk.goto(out.as_uri())

    visit(f"runs?runs={run.id}")
    page.get_by_role("button", name=re.compile("Page$")).locator("visible=true").click()
    expect(page.get_by_text("The page holds rows of <b id=hit>.csv")).to_be_visible()
    open_from(page.get_by_role("button", name="Save it with these rows"))
    expect(part(disk, "title")).to_contain_text(f"{MARKUP} · VAE on <b id=hit>.csv")
    expect(part(disk, "scene")).to_contain_text(MARKUP)
    expect(disk).to_have_title(MARKUP)
    expect(disk.locator("#hit")).to_have_count(0)
    unfold(disk, "Other bounds")
    part(disk, "ladder").locator("..").get_by_label("Save this chart").press("Enter")
    saved = download(disk, button(disk, "SVG").locator("visible=true")).read_text("utf-8")
    assert "Theorem 4.3" in saved and "<b id" not in saved

    visit("sweeps?sweep=example-sigma0")
    open_from(page.locator(".st-key-page-example-sigma0 button:visible"))
    slider(disk, "σ₀").press("End")
    expect(value(disk, "total")).to_have_text(total("example-wgan-ring-sigma-0.1", "gan-3.1-ii"))
