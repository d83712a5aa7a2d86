import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from pacviz.data.drawing import Drawing
from pacviz.data.table import Table
from pacviz.runs.home.user_data import UserData
from pacviz.util.errors import InputError
from tests.browser.acts import (
    as_a_stranger,
    button,
    chosen,
    download,
    expect_alert,
    go_to,
    menu,
    part,
    pick,
    press,
    reload,
    run_in_address,
    slider,
    upload,
    value,
    wait_for_address,
)
from tests.browser.waiting import settle, watch_states
from tests.support import wait_until

ROWS = np.random.default_rng(0).normal([170, 52_000], [8, 3000], (300, 2)).round(2)


def german(rows):
    marks = str.maketrans(",.", ".,")
    lines = (";".join(f"{value:,.2f}" for value in row).translate(marks) for row in rows)
    return "\r\n".join(["Umfrage 2024", "Größe;Gehalt €", *lines, "k. A.;1,00"])


def test_a_semicolon_file_with_a_title_gives_samples_in_its_own_units_and_keeps_its_headline(
    page, visit, server
):
    visit("data")
    expect(page.get_by_role("heading", name="Example: penguins.csv")).to_be_visible()
    upload(page, "unclear.csv", "a;b\n" + "".join(f"{row},250;{row % 7 + 1},500\n" for row in range(2, 42)))
    expect(page.get_by_role("alert").first).to_contain_text("could have decimals or thousands")
    pick(page, "Decimal mark", "Comma")
    expect(page.get_by_text("40 rows are kept")).to_be_visible()

    upload(page, "pay.txt", "annual pay\n" + "".join(f"{row} {row * 7 + 100}\n" for row in range(20, 60)))
    expect(doubt := page.get_by_text("if it is one, set Separator to none")).to_be_visible()
    pick(page, "Separator", "none")
    expect(page.get_by_role("button", name="Remove pay.txt (40 × 1")).to_be_visible()
    expect(doubt).to_have_count(0)

    upload(page, "umfrage.CSV", german(ROWS), "cp1252")
    expect(page.get_by_text("300 rows are kept and 1 dropped")).to_be_visible()
    expect(page.get_by_text("(line 303): 'Größe' is not a number")).to_be_visible()
    press(page, "Train a VAE")
    run = run_in_address(page, server[1])
    assert run.launch.data.name == "umfrage.CSV"
    expect(part(page, "status")).to_contain_text("certified", timeout=180_000)
    expect(part(page, "boundName")).to_have_text("Held-out")
    total = value(page, "total").inner_text()
    samples = pd.read_csv(download(page, button(page, "Save samples")))
    assert list(samples.columns) == ["Größe", "Gehalt €"]
    assert ((samples >= ROWS.min(axis=0) - 1e-6) & (samples <= ROWS.max(axis=0) + 1e-6)).all(axis=None)
    assert samples.mean().tolist() == pytest.approx([170, 52_000], rel=0.03)

    go_to(page, "Runs")
    expect(row := page.locator(f".st-key-row-{run.id}")).to_contain_text(total)
    settle(page)
    row.get_by_role("link").click()
    expect(part(page, "boundName")).to_have_text("Held-out")
    expect(value(page, "total")).to_have_text(total)


def test_one_click_reads_a_likely_code_as_a_gap_also_after_a_reload(page, visit):
    visit("data")
    rows = (f"{height if at % 10 else -999},{pay},4\n" for at, (height, pay) in enumerate(ROWS))
    upload(page, "coded.csv", "height,pay,batch\n" + "".join(rows))
    expect(warning := page.get_by_text("-999 in 'height' (30 rows) looks like a code")).to_be_visible()
    expect(button(page, "Train a VAE")).to_be_disabled()
    expect(page.get_by_text("'batch': it is constant")).to_be_visible()
    reload(page)
    press(page, "Yes, read it as a gap")
    expect(page.get_by_role("textbox", name="Missing-value codes")).to_have_value("-999")
    expect(page.get_by_text("270 rows are kept and 30 dropped")).to_be_visible()
    expect(warning).to_have_count(0)


def test_a_shape_drawn_by_mouse_and_keyboard_is_what_a_run_trains_on(page, visit, server):
    late = []  # The script comes after Clear, so the shape and the empty canvas both wait for it.
    page.route("**/panel/drawing.js", lambda route: late.append(route), times=1)
    with page.expect_request("**/panel/drawing.js"):
        visit("data?source=drawing")
    press(page, "Clear")
    expect_alert(page, "The canvas is empty")
    late.pop().continue_()
    canvas = page.get_by_role("application", name="Drawing canvas")
    expect(canvas.locator("g")).to_have_attribute("stroke-width", re.compile(r"\d"))
    expect(canvas.locator("polyline")).to_have_count(0)
    settle(page)
    box = canvas.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 4, box["y"] + box["height"] / 4)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] * 3 / 4, box["y"] + box["height"] / 4, steps=8)
    page.mouse.up()
    for key in ["Space", *["ArrowDown"] * 10, "Space"]:
        canvas.press(key)
    stored = server[1].data

    def strokes():
        with suppress(InputError):  # The server may be replacing the drawing of one stroke just now.
            drawings = [stored.load(each).source for each in stored.offered() if each.kind == "drawing"]
            return [len(drawing.strokes) for drawing in drawings]

    wait_until(lambda: strokes() == [2])
    expect(page.get_by_role("button", name=f"Remove {stored.offered()[0].label}")).to_be_visible()
    saved = Drawing.parse(download(page, button(page, "Download")).read_bytes())

    press(page, "Clear")
    expect(canvas.locator("polyline")).to_have_count(0)
    press(page, "Undo")
    expect(canvas.locator("polyline")).to_have_count(2)
    settle(page)
    wait_for_address(page, data=stored.offered()[0].id)
    reload(page)
    expect(canvas.locator("polyline")).to_have_count(2)

    expect_state_shown = watch_states(page)
    press(page, "Train a GAN")
    run = run_in_address(page, server[1])
    expect_state_shown("Training")
    run.request_stop()  # Only to save time. The run may have finished already.
    expect(part(page, "status")).to_contain_text("certified")
    assert stored.data_of(run).source == saved
    x, y = server[1].splits(run).certificate.T
    across, down = (abs(y - 1) < 0.3) & (abs(x) < 1.3), (abs(x - 1) < 0.3) & (abs(y - 0.5) < 0.8)
    assert (across | down).mean() > 0.999
    assert (y < 0.5).mean() == pytest.approx(0.5 / 3, abs=0.02)

    slider(page, "σ₀").press("End")
    expect(part(page, "title")).to_have_text(f"WGAN on {run.launch.data.name}")
    expect(part(page, "status")).to_contain_text("estimate")


def test_the_cross_asks_before_it_removes_a_drawing_or_a_table(page, visit, server):
    stored, dialog = server[1].data, page.get_by_role("dialog")
    drawing = Drawing(strokes=[[(0, 0), (1, 1)]])
    for data in (UserData("slope.json", drawing), UserData("pay.csv", Table(("height", "pay"), ROWS))):
        reference = stored.offer(data)
        visit("data")
        press(page, cross := f"Remove {reference.label}")
        expect(dialog).to_contain_text(reference.label)
        if data.source is drawing:
            assert Drawing.parse(download(page, button(page, "Download it")).read_bytes()) == drawing
        press(page, "Keep it")
        expect(dialog).to_have_count(0)
        assert stored.find(reference.id).reference == reference
        press(page, cross)
        press(page, "Remove it")
        expect(dialog).to_have_count(0)
        expect(button(page, cross)).to_have_count(0)
        assert not stored.offers(reference.id) and not stored.path(reference).exists()


def test_after_a_reload_undo_takes_back_one_stroke_and_redo_returns_it(page, visit, server):
    strokes = [[(-1, height), (1, height)] for height in (-1, -0.5, 0, 0.5, 1)]
    reference = server[1].data.offer(UserData("lines.json", Drawing(strokes=strokes)))
    visit(f"data?source=drawing&data={reference.id}")
    lines = page.get_by_role("application", name="Drawing canvas").locator("polyline")
    expect(lines).to_have_count(5)
    press(page, "Undo")
    expect(lines).to_have_count(4)
    press(page, "Redo")
    expect(lines).to_have_count(5)
    wait_for_address(page, data=reference.id)
    settle(page)
    assert [each for each in server[1].data.offered() if each.name == "lines.json"] == [reference]


def test_a_classroom_upload_has_a_limit_and_is_its_visitors_alone(page, classroom):
    url, store = classroom
    of_other_tests = set(store.home.glob("offers/*/*.json"))
    page.goto(f"{url}/data")
    upload(page, "large.csv", "1.5,2.5\n" * 140_000)
    expect(why := page.get_by_role("alert").first).to_contain_text("1.0MB or smaller")
    assert why.bounding_box()["width"] > 100  # For the eye, and not only for a screen reader.
    upload(page, "salaries.csv", german(ROWS))
    expect(page.get_by_role("button", name="Remove salaries.csv (300 × 2")).to_be_visible()
    (offer,) = set(store.home.glob("offers/*/*.json")) - of_other_tests
    wait_for_address(page, data=offer.stem)
    reload(page)
    expect(page.get_by_role("heading", name="salaries.csv")).to_be_visible()
    page.goto(link := f"{url}/vae?data={offer.stem}")
    expect(chosen(page, "Dataset")).to_have_text(re.compile("^salaries.csv"))

    with as_a_stranger(page):
        page.goto(link)
        expect_alert(page, "You have loaded no data")
        expect(menu(page, "Dataset")).to_contain_text("penguins")
        expect(menu(page, "Dataset")).not_to_contain_text("salaries")
        go_to(page, "Data")
        expect(page.get_by_role("heading", name="Example: penguins.csv")).to_be_visible()
        expect(page.get_by_text("In your own units")).to_be_visible()
        settle(page)
        assert "salaries" not in page.content()
