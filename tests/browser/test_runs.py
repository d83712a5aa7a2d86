import csv
import zipfile
from urllib.parse import parse_qs, urlparse

from playwright.sync_api import expect

from pacviz.models.catalogue import make_settings
from pacviz.runs.home.store import Store
from pacviz.runs.sharing.archive import export_run
from tests.browser.acts import as_a_stranger, download, enter, expect_alert, press
from tests.browser.waiting import settle

NAME = "=1+1 <b>bold</b> **[link](x)** $x$"


def upload(page, file):
    settle(page)
    if not page.locator("input[type=file]").count():
        page.get_by_role("button", name="Import").click()
    page.locator("input[type=file]").set_input_files(file)


def test_a_run_is_imported_named_verified_compared_shared_and_deleted(
    page, classroom, small_run, csv_file, store, tmp_path
):
    url, served = classroom
    original = small_run("wgan", data=csv_file(["=a", "b"]), n=None, sigma0=0.02)
    with (archive := tmp_path / "run.zip").open("wb") as file:
        export_run(store, original, file)
    (torn := tmp_path / "torn.zip").write_bytes(archive.read_bytes()[:5000])

    others = served.run_ids()
    page.goto(f"{url}/runs")
    expect(page.get_by_role("region", name="Settings that differ")).to_contain_text("σ₀0.0010.1")
    upload(page, torn)
    expect_alert(page, "truncated")
    upload(page, archive)
    expect(page.get_by_text("its numbers are only its author's claim")).to_be_visible()
    settle(page)
    page.keyboard.press("Escape")
    (run,) = (served.open(run_id) for run_id in served.run_ids() if run_id not in others)

    enter(page, "Name", NAME)
    expect(page.locator(f".st-key-row-{run.id}")).to_contain_text(NAME)
    press(page, "Verify")
    expect(page.locator(f".st-key-row-{run.id}")).to_contain_text("imported, verified")
    expect(page.get_by_text("only its author's claim")).to_have_count(0)
    with download(page, page.get_by_role("button", name="Samples")).open() as file:
        header, *points = csv.reader(file)
    assert (header, len(points)) == (["'=a", "b"], 5000)
    with zipfile.ZipFile(download(page, page.locator(f".st-key-export-{run.id} button:visible"))) as again:
        assert again.read(f"{run.id}/weights.safetensors") == original.weights_path.read_bytes()

    enter(page, "Search", "wgan grid")
    expect(page.get_by_role("checkbox")).to_have_count(1)
    settle(page)
    page.get_by_role("checkbox").press("Space")
    expect(page.get_by_role("img", name="The samples of B")).to_be_visible()
    table = download(page, page.locator(".st-key-settings-csv button:visible")).read_text("utf-8-sig")
    header, *rows = csv.reader(table.splitlines())
    assert header[1:3] == [f"A: {NAME}", "B: WGAN on grid"] and "δ = 0.05" in rows[0][-1]
    assert ["σ₀", "0.02", "0.001"] in [row[:3] for row in rows]
    assert "Seed" not in [row[0] for row in rows]
    link = parse_qs(urlparse(shared := page.url).query)
    assert (link["runs"], link["search"]) == ([f"{run.id},example-wgan-grid"], ["wgan grid"])

    with as_a_stranger(page):
        page.goto(shared)
        settle(page)
        page.get_by_text("another visitor's").click()
        expect(page.get_by_role("region", name="Settings that differ")).to_contain_text("σ₀0.020.001")
        expect(page.locator(f".st-key-export-{run.id} button:visible")).to_be_disabled()
        expect(page.get_by_text("<b>bold")).to_have_count(0)
        expect(page.locator(f".st-key-name-{run.id}, .st-key-delete-{run.id}")).to_have_count(0)

    waiting = Store(served.home, run.local().owner).submit(
        make_settings("vae", {"dataset": "ring", "n": 50, "steps": 50_000})
    )
    page.goto(f"{url}/runs?runs={waiting.id}")
    press(page, "Stop")
    expect(page.locator(f".st-key-row-{waiting.id}")).to_contain_text("stopped")
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("VAE on ring")
    assert waiting.path.exists()
    press(page, "Delete it")
    expect(page.get_by_text("Tick a run")).to_be_visible()
    assert set(served.run_ids()) == {run.id, *others}

    settle(page)
    page.locator(f".st-key-row-{run.id}").get_by_role("link").click()
    page.wait_for_url(f"**/gan?*run={run.id}*")
