import shutil

import numpy as np
from playwright.sync_api import expect

import pacviz
from pacviz.bounds.result import total_text
from tests.browser.acts import (
    address,
    as_a_stranger,
    download,
    expect_alert,
    go_to,
    pick,
    reload,
    unfold,
    wait_for_address,
)
from tests.browser.waiting import settle
from tests.certifying.test_pictures import stripes

REAL, NEAR, FAR = np.random.default_rng(0).normal(size=(3, 400, 2)).round(6)


def files(page, index, header="a,b", **tables):
    texts = {name: "\n".join([header, *(f"{a},{b}" for a, b in rows)]) for name, rows in tables.items()}
    settle(page)
    page.locator("input[type=file]").nth(index).set_input_files(
        [{"name": f"{name}.csv", "mimeType": "text/csv", "buffer": t.encode()} for name, t in texts.items()]
    )


def test_the_example_then_files_then_stored_runs(page, visit):
    visit("certify")
    expect(page.get_by_text("16 Gaussians is proved nearer to the data than")).to_have_count(2)
    expect(page.locator(".pv-figure .heatmaplayer image")).to_have_count(3)

    expect(page.locator(".pv-key span")).to_have_count(5)
    expect(page.locator(".pv-key").first).to_contain_text("(off the axis)")

    files(page, 0, real=REAL)
    expect(page.get_by_text("Now add the generated rows")).to_be_visible()
    files(page, 1, near=NEAR, far=FAR + 3, copy=REAL)
    expect(page.get_by_text("near.csv is proved nearer to the data than far.csv.")).to_have_count(2)
    expect_alert(page, "Invalid for copy.csv")
    upper = total_text(pacviz.certify(REAL, NEAR, delta=0.05 / 3).upper)
    expect(page.get_by_role("row", name="near.csv")).to_contain_text(upper)
    unfold(page, "Where a model is wrong")
    pick(page, "Model", "far.csv")
    expect(page.get_by_role("table", name="each column of far.csv")).to_be_visible()
    unfold(page, "Assumptions")
    expect(page.get_by_text("The model never saw the real rows")).to_be_visible()
    settle(page)
    page.get_by_text("99%").click()
    upper = total_text(pacviz.certify(REAL, NEAR, delta=0.01 / 3).upper)
    expect(page.get_by_role("row", name="near.csv")).to_contain_text(upper)
    go_to(page, "Calculator")
    expect(page.get_by_text("Published").first).to_be_attached()
    go_to(page, "Certify")
    expect(page.get_by_role("button", name="Close real.csv")).to_be_visible()
    expect(page.get_by_role("row", name="near.csv")).to_contain_text(upper)
    reload(page)
    expect(page.get_by_role("row", name="near.csv")).to_contain_text(upper)
    expect(page.locator("input[type=file]")).to_have_count(3)
    files(page, 1, later=FAR - 3)
    expect(page.get_by_text("near.csv is proved nearer to the data than").first).to_contain_text("later.csv")
    files(page, 2, "a,c", fit=FAR)
    expect_alert(page, "no column 'b'")
    expect(page.get_by_text("How fit.csv is read")).to_be_visible()

    settle(page)
    page.get_by_text("Stored runs").click()
    expect(page.get_by_text("WGAN on ring is proved nearer to the data than")).to_have_count(2)
    expect(page.locator(".pv-figure .ytick", has_text="σ₀ = 0.03")).to_have_count(2)
    pick(page, "Data", "airports")
    expect(page.get_by_role("heading", name="Runs on airports")).to_be_visible()
    wait_for_address(page, runs="example-vae-airports")

    visit("certify?source=runs&runs=example-wgan-grid,example-wgan-ring")
    expect_alert(page, "no interval on the same data")
    wait_for_address(page, runs="example-wgan-grid")
    assert address(page)["source"] == "runs"


def test_a_classroom_refuses_a_file_beyond_its_limit(page, classroom):
    page.goto(f"{classroom[0]}/certify")
    expect(page.get_by_text("is proved nearer to the data").first).to_be_visible()
    files(page, 0, real=np.random.default_rng(0).integers(10, size=(50_001, 2)))
    expect(page.get_by_text("Now add the generated rows")).to_be_visible()
    expect(page.get_by_text("real.csv")).to_be_visible()
    files(page, 1, near=NEAR)
    expect_alert(page, "allows 50,000 real rows, not 50,001")


def test_a_classroom_keeps_files_for_their_visitor_alone(page, classroom):
    page.goto(link := f"{classroom[0]}/certify")
    expect(page.locator("input[type=file]")).to_have_count(3)
    files(page, 0, secret=REAL)
    expect(page.get_by_text("Now add the generated rows")).to_be_visible()
    settle(page)
    with as_a_stranger(page):
        page.goto(link)
        expect(page.get_by_text("is proved nearer to the data").first).to_be_visible()
        settle(page)
        assert "secret.csv" not in page.content()
    page.goto(link)
    expect(page.get_by_role("button", name="Close secret.csv")).to_be_visible()


def test_pictures_are_compared_and_shown_and_the_report_opens_from_the_disk(page, visit, tmp_path):
    def upload(index, **arrays):
        for name, array in arrays.items():
            np.save(tmp_path / name, array)
        settle(page)
        page.locator("input[type=file]").nth(index).set_input_files(
            [tmp_path / f"{name}.npy" for name in arrays]
        )

    visit("certify")
    unfold(page, "Where a model is wrong")
    expect(page.get_by_role("table", name="each column of 16 Gaussians")).to_be_visible()
    upload(0, real=stripes(0, 400))
    expect(page.get_by_text("Now add the generated rows")).to_be_visible()
    upload(1, whole=stripes(1, 1500) / 255, half=stripes(2, 1500, upright=1))
    expect(page.get_by_text("whole.npy is proved nearer to the data than half").first).to_be_visible()
    expect(page.locator(".pv-figure .imagelayer image")).to_have_count(2)
    shutil.copy(download(page, page.get_by_role("button", name="Report")), tmp_path / "report.html")
    files(page, 2, table=REAL)
    expect_alert(page, "holds pictures")

    with page.context.new_page() as report:
        asked = []
        report.on("request", lambda request: asked.append(request.url))
        report.goto((tmp_path / "report.html").as_uri())
        expect(report.locator(".figure .imagelayer image")).to_have_count(2)
        assert [url for url in asked if not url.startswith(("file:", "data:"))] == []
