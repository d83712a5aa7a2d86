"""A lab on a laptop, a tablet and a phone, and in both themes."""

import math

from playwright.sync_api import expect

from tests.browser.acts import (
    ON_TOP,
    button,
    enter,
    expect_alert,
    go_to,
    menu,
    part,
    slider,
    textbox,
    unfold,
    value,
)
from tests.browser.waiting import resize, settle, wait_for_charts

OFF_THE_EDGE = """() => [...document.querySelectorAll(".pv *:not(svg *, math *)")]
  .filter((node) => node.checkVisibility({ visibilityProperty: true }))
  .filter((node) => (({ left, right }) => left < -1 || right > innerWidth + 1)(node.getBoundingClientRect()))
  .map((node) => node.outerHTML.slice(0, 80))"""
INK_AND_PAPER = r"""(node) => ["color", "backgroundColor"]
  .map((name) => getComputedStyle(node)[name].match(/\d+/g).slice(0, 3).map(Number))"""
# For each save button, the words of the page that lie under it.
COVERED = """() => [...document.querySelectorAll(".pv-export summary")]
  .filter((button) => button.checkVisibility({ visibilityProperty: true }))
  .map((button) => {
    const a = button.getBoundingClientRect()
    const meets = (b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
      && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1
    const words = button.parentNode.parentNode.querySelectorAll("svg text, .pv-legend span, .pv-tabs button")
    return [...words].filter((word) => meets(word.getBoundingClientRect())).map((word) => word.textContent)
  })"""


def expect_all_in_sight(page):
    settle(page)
    expect(part(page, "status")).to_be_visible()
    expect(part(page, "scene")).to_have_attribute("data-kind", "points")
    box, window = part(page, "scene").locator("canvas").last.bounding_box(), page.viewport_size
    assert box["width"] * box["height"] >= window["width"] * window["height"] / 4
    sliders, terms = (page.locator(each).all() for each in (".pv-sliding", "[data-term]"))
    assert len(sliders) >= 5 and len(terms) >= 4
    for each in (part(page, "scene"), part(page, "sentence"), button(page, "Train"), *sliders, *terms):
        expect(each).to_be_in_viewport(ratio=0.99)
    expect(part(page, "details")).to_be_in_viewport(ratio=0.9)
    assert page.evaluate("[...document.querySelectorAll('*')].every((node) => !node.scrollTop)")


def test_a_laptop_shows_all_at_once_and_smaller_screens_lose_nothing(page, visit):
    visit("vae?run=example-vae-circle&variance=learned&bound=vae-5.2&details=false")
    expect(part(page, "boundName")).to_contain_text("5.2")
    expect(slider(page, "Kσ")).to_be_visible()
    expect_all_in_sight(page)
    menu(page, "Run").select_option("example-vae-circle")
    expect(part(page, "tag")).to_have_text("Example")
    expect_all_in_sight(page)

    for title, words in {"VAE lab": "VAE on", "GAN lab": "GAN on"}.items():
        resize(page, 1366)
        go_to(page, title)
        expect(part(page, "title")).to_contain_text(words)
        menu(page, "Run").select_option("example-vae-circle" if title == "VAE lab" else "example-wgan-ring")
        expect(part(page, "tag")).to_have_text("Example")
        expect(part(page, "status")).to_contain_text("certified")
        expect(page.locator(".pv-legend > span")).to_have_text(["data", "generated", "domain"])
        expect_all_in_sight(page)
        for width in (1024, 390):
            resize(page, width)
            enter(page, "δ", str(width))
            expect_alert(page, str(width))
            expect(alert := page.get_by_role("alert")).to_be_in_viewport(ratio=0.99)
            assert alert.evaluate(ON_TOP) and textbox(page, "δ").evaluate(ON_TOP)
            assert page.evaluate(OFF_THE_EDGE) == []


def test_a_fold_out_opens_in_sight_under_the_sentence(page, visit):
    visit("vae?run=example-vae-circle")
    folds = {"Other bounds": "ladder", "The bound against λ": "retrain", "Assumptions": "assumptions"}
    for title, last in folds.items():
        unfold(page, title)
        expect(part(page, last)).to_be_in_viewport(ratio=0.99)
        assert part(page, "status").evaluate(ON_TOP)


def test_a_replayed_or_explored_number_says_that_it_is_an_estimate_wherever_it_stands(page, visit):
    visit("gan?run=example-wgan-ring")
    total, bar = page.locator("[data-term=total]"), part(page, "barTitle")
    expect(total).to_contain_text("guarantee")
    expect(bar).to_contain_text("Guarantee")
    menu(page, "Playback speed").select_option("0.25")
    button(page, "Replay").click()
    expect(part(page, "state")).to_have_text("Replaying")
    expect(total).to_contain_text("estimated bound")
    slider(page, "Training step").press("End")
    value(page, "kl").hover()
    expect(part(page, "caption")).to_contain_text("can be negative")
    enter(page, "n", "100")
    expect(part(page, "roughness")).to_be_visible()
    expect(total).to_contain_text("estimated bound")
    expect(bar).to_contain_text("Estimate")


def test_on_a_phone_the_calculator_and_the_sweeps_show_their_inputs_with_the_answer(page, visit):
    def expect_uncovered(*shown):
        for each in shown:
            expect(each.first).to_be_attached()
        wait_for_charts(page)
        for each in shown:
            expect(each).to_be_in_viewport(ratio=0.99)
            assert each.evaluate(ON_TOP)

    page.set_viewport_size({"width": 390, "height": 800})
    visit("calculator")
    alert = page.get_by_role("alert")
    expect_uncovered(textbox(page, "n"), page.get_by_text("Theorem 4.3 gives 13.63"))
    enter(page, "Kθ", "4")  # Doubles the average distance, 10.67.
    expect_uncovered(textbox(page, "Kθ"), page.get_by_text("Theorem 4.3 gives 24.3"))
    for label in ("δ", "ε"):
        enter(page, label, f"no {label}")
        expect_uncovered(alert.filter(has_text=f"no {label}"), textbox(page, label))

    visit("sweeps")
    expect_uncovered(button(page, "Train 5 runs"), textbox(page, "σ₀"))
    enter(page, "Seed", "x")
    expect_uncovered(alert, textbox(page, "Seed"))
    page.get_by_text("The papers").click()
    expect(page.get_by_text("Shipped")).to_be_attached()
    settle(page)
    page.get_by_text("GAN paper, Figure 2").click()
    expect_uncovered(page.get_by_text("Theorem 3.1 on grid", exact=True), page.get_by_text("Shipped"))


def test_on_a_phone_no_save_button_covers_a_label(page, visit):
    page.set_viewport_size({"width": 375, "height": 760})
    for path, fold in {
        "gan?run=example-wgan-ring": "The bound against λ",
        "vae?run=example-vae-circle&scene=Latent+space": "Other bounds",
        "calculator": None,
        "learn?lesson=4&guess=1": None,
    }.items():
        visit(path)
        if fold:
            unfold(page, fold)
        expect(page.locator(".pv-export").nth(5 if fold else 1)).to_be_attached()
        wait_for_charts(page)
        covered = page.evaluate(COVERED)
        assert len(covered) >= 2 and not any(covered), path


def test_a_finger_plays_the_start_page_of_a_dark_phone_with_the_picture_in_sight(browser, server):
    phone = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}
    with browser.new_context(color_scheme="dark", **phone) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.goto(server[0])
        settle(page)
        expect(part(page, "tag")).to_have_text("Example")
        ink, paper = page.locator(".pv-picture").evaluate(INK_AND_PAPER)
        assert min(ink) > 200 and max(paper) < 60
        slider(page, "σ₀").evaluate("(node) => node.scrollIntoView({ block: 'nearest' })")
        slider(page, "σ₀").tap(position={"x": 20, "y": 16})
        expect(part(page, "tag")).to_have_text("Exploring")
        expect(part(page, "status")).to_contain_text("estimate")
        expect(page.locator("[data-term=total]")).to_contain_text("estimated bound")
        expect(part(page, "scene")).to_be_in_viewport(ratio=0.99)
        page.locator("[data-term=empirical]").tap()
        expect(part(page, "caption")).to_contain_text("U is the mean length")
        expect(part(page, "scene")).to_be_in_viewport(ratio=0.99)
        assert page.evaluate(OFF_THE_EDGE) == []


def test_the_formulas_have_the_scaled_lam_while_the_critics_k_is_not_1(page, visit):
    visit("gan?from=example-wgan-ring&lam=100&details=true")
    formula = page.locator("[data-term=confidence] math")
    expect(formula).to_have_text("ln(1/δ)λ")
    enter(page, "Critic's K", "2")
    expect(formula).to_have_text("ln(1/δ)λ′")
    expect(part(page, "scaledLam")).to_contain_text("λ′ = Kλ = 200")
    expect(value(page, "confidence")).to_have_text(f"{math.log(20) / 200:.4g}")
    enter(page, "Critic's K", "1")
    expect(formula).to_have_text("ln(1/δ)λ")
    expect(part(page, "scaledLam")).to_be_hidden()
