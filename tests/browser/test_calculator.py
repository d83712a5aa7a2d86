import re
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

import pacviz
from pacviz.bounds.result import round_up
from tests.browser.acts import (
    address,
    enter,
    expect_alert,
    expect_no_alert,
    expect_none,
    go_to,
    reload,
    textbox,
)
from tests.browser.waiting import settle

CUT_OFF = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.value)"


def search_and_pick(page, label, option):
    settle(page)
    page.get_by_role("combobox", name=label).click()
    page.keyboard.press("Control+a")
    page.keyboard.type(option)
    page.get_by_role("option", name=option, exact=True).click()


def test_it_opens_on_a_published_row_and_follows_boxes_sliders_and_presets(page, visit):
    visit("calculator")
    expect(page.get_by_text("Published: 13.63. Here: 13.63.")).to_be_visible()
    expect(page.get_by_text("because of the average distance term")).to_be_in_viewport()
    assert page.get_by_role("textbox").evaluate_all(CUT_OFF) == []
    enter(page, "δ", "1e-7")
    expect(page.get_by_text("with probability 99.99999%")).to_be_visible()
    page.wait_for_url(re.compile("delta=1e-7"))

    settle(page)
    page.get_by_role("group", name="n", exact=True).get_by_role("slider").press("ArrowRight")
    expect(textbox(page, "n")).to_have_value("25000")
    expect(textbox(page, "KL")).to_have_value("48010")  # The KL per row stays.
    enter(page, "Δ", "-1")
    expect_alert(page, "Δ (diameter) must be")
    expect(textbox(page, "Δ")).to_have_value(re.compile(r"^2\.668"))

    for label, text, key in [("n", "1e4", "n=10000"), ("KL", "28,912.2", "kl=28912.2")]:
        enter(page, label, text)
        page.wait_for_url(re.compile(f"[?&]{key}&"))

    search_and_pick(page, "Preset", "Table 2, circle, λ = n/1")
    expect(page.get_by_text("Published: 19.686. Here: 19.69.")).to_be_visible()
    search_and_pick(page, "Beside it", "VAE · Theorem 5.1")
    expect(page.get_by_text("regenerations is at most 4.487")).to_be_visible()
    expect_none(page.locator(".katex-error"))

    go_to(page, "Start")
    expect(page.get_by_text("Watch a PAC-Bayes bound being earned")).to_be_visible()
    go_to(page, "Calculator")
    expect(page.get_by_text("regenerations is at most 4.487")).to_be_visible()


def test_a_link_opens_in_its_state_and_a_bad_value_costs_one_line(page, visit):
    inputs = {"n": "900", "m": "400", "lam": "sqrt(n)", "empirical": "0.25", "kl": "-1.5"}
    visit("calculator?bound=gan-3.5-ii&delta=nan&" + "&".join(map("=".join, inputs.items())))
    shown = page.get_by_text(f"is at most {round_up(pacviz.bound('gan-3.5-ii', **inputs).total)}.")
    expect(shown).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(["Ignored in the link: δ (delta)"])
    page.wait_for_url(re.compile("delta=0.05"))
    assert inputs.items() <= {key: text for key, [text] in parse_qs(urlsplit(page.url).query).items()}.items()
    reload(page)
    expect(shown).to_be_visible()
    expect_no_alert(page)


def test_long_numbers_fit_their_boxes_and_a_term_that_was_not_given_is_not_shown(page, visit):
    inputs = {"n": 123_456_789_012, "lam": 1234.56789012, "empirical": 0.000123456789, "kl": -1.23456789e-12}
    visit(f"calculator?bound=w1-upper&{urlencode(inputs)}")
    bars = page.get_by_role("img", name="as bars")
    expect(bars).to_have_accessible_name(re.compile("empirical loss 0.0001235"))
    expect(bars).not_to_have_accessible_name(re.compile("outside"))
    expect(textbox(page, "O")).to_have_value("")
    assert page.get_by_role("textbox").evaluate_all(CUT_OFF) == []
    enter(page, "O", "0.25")
    expect(bars).to_have_accessible_name(re.compile("outside 0.25"))
    enter(page, "O", "")
    expect(bars).not_to_have_accessible_name(re.compile("outside"))
    assert float(address(page)["empirical"]) == inputs["empirical"]  # Only the box is rounded.


def test_theorem_4_4_is_refused_while_it_has_no_confidence_left(page, visit):
    visit("calculator?bound=vae-4.4&a=3")
    expect_alert(page, "no confidence left")
    enter(page, "a", "5")
    expect(page.get_by_text("with probability 87.546693%")).to_be_visible()


def test_the_kl_can_be_typed_in_either_reading_and_the_wrong_one_is_pointed_out(page, visit):
    visit("calculator")
    expect(textbox(page, "KL/λ")).to_have_value("0.9602")  # As Table 1 prints it, and as the bar does.
    expect(page.get_by_text("KL/λ 0.9602")).to_be_visible()
    enter(page, "KL", "0.9602")
    expect_alert(page, "the sum is 38,408.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    enter(page, "KL/λ", "0.9602")
    expect(textbox(page, "KL")).to_have_value("38408")
    expect(page.get_by_text("Published: 13.63. Here: 13.63.")).to_be_visible()
    expect_no_alert(page)

    enter(page, "λ", "best")
    expect(textbox(page, "KL/λ")).not_to_have_value("0.9602")
    enter(page, "KL/λ", "2")
    expect(page.get_by_text("KL/λ 2", exact=True)).to_be_visible()
    for text in ("", "much"):
        enter(page, "KL/λ", text)
        expect_alert(page, f"must be a finite number, not '{text}'")
        expect(textbox(page, "KL/λ")).to_have_value("2")
