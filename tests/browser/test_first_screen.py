"""What a newcomer sees first, on a laptop and on a phone."""

import re

import pytest
from playwright.sync_api import expect

import pacviz
from pacviz.bounds.glossary import MEANINGS
from pacviz.bounds.result import round_up
from pacviz.runs.home.store import Store
from tests.browser.acts import (
    ON_TOP,
    address,
    dragged,
    expect_no_alert,
    hurry_the_replay,
    menu,
    open_details,
    part,
    reload,
    unfold,
    value,
    wait_for_address,
)
from tests.browser.waiting import settle

MIXTURE, NETWORK = "example-wgan-ring-mixture", "example-wgan-ring"
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
# Written down apart from the glossary, so that a word which the glossary lacks fails the test.
JARGON = re.compile(
    r"[Α-ω]|\b(PAC-Bayes|\w*GAN|VAE|KL|W₁|prior|posterior|nat|centre|cloud|mixture|generator|critic|encoder"
    r"|decoder|latent|domain|certified|vacuous|bound|allowance|confidence|moment|empirical|ceiling|partner"
    r"|yardstick|Wasserstein|Lipschitz|Gaussian|divergence|ratio|interval|frame|reconstruction)s?\b",
    re.IGNORECASE,
)
# Each text in sight, and whether it explains itself. A picture's tab is explained by that picture's caption.
TEXTS = """() => {
  const texts = document.createTreeWalker(document.querySelector(".pv"), NodeFilter.SHOW_TEXT)
  const found = []
  while (texts.nextNode()) {
    const { data, parentElement: parent } = texts.currentNode
    if (parent.checkVisibility() && !parent.closest("option, title, .pv-tabs"))
      found.push([data, Boolean(parent.closest("[data-tip]"))])
  }
  return found
}"""
SCROLLS = """() => [...document.querySelectorAll("*")]
  .filter((node) => node.scrollHeight > node.clientHeight + 1)
  .filter((node) => node === document.documentElement || /auto|scroll/.test(getComputedStyle(node).overflowY))
  .map((node) => node.className)"""
COVERED = """(words) => words.filter((word) => {
  const { x, y, width, height } = word.getClientRects()[0]
  return !word.contains(document.elementFromPoint(x + width / 2, y + height / 2))
}).map((word) => word.textContent)"""
LOOK = """(box) => {
  const { borderColor, borderStyle } = getComputedStyle(box)
  return [borderColor, borderStyle, getComputedStyle(box.firstElementChild, "::before").content]
}"""
SEGMENTS = """(svg) => Object.fromEntries([...svg.querySelectorAll("[data-segment]")]
  .map((each) => [each.dataset.segment, each.getBBox().width]))"""


def shown(page, name):
    return float(value(page, name).inner_text().replace("−", "-"))


@pytest.mark.parametrize("path", ["", "vae?run=example-vae-circle", f"gan?run={NETWORK}"])
def test_a_laptop_needs_no_scrolling_and_shows_no_unexplained_term(page, visit, path):
    visit(path)
    hurry_the_replay(page)
    expect(part(page, "status")).to_contain_text("certified")
    assert page.evaluate(SCROLLS) == []
    for name in ("sentence", "bar", "scene", "startTour", "train", "details"):
        expect(part(page, name)).to_be_in_viewport(ratio=0.99)

    texts = page.evaluate(TEXTS)
    used, explained = (
        {(found[1] or found[0]).lower() for text in some for found in JARGON.finditer(text)}
        for some in ([text for text, _ in texts], [text for text, has_tip in texts if has_tip])
    )
    assert len(used) >= 10 and used - explained == set()
    assert page.locator(".pv [data-tip]:visible").evaluate_all(COVERED) == []
    assert page.locator(".pv math, [data-part=ladder] *, [data-part=curve] *").count() == 0


def test_a_word_explains_itself_to_a_pointer_a_keyboard_and_a_finger(page, visit, browser, server):
    def expect_meaning(on, word):
        expect(tip := on.get_by_role("tooltip")).to_have_text(MEANINGS[word])
        expect(tip).to_be_in_viewport(ratio=1)

    visit(f"gan?run={MIXTURE}")
    part(page, "sentence").get_by_text("true distance").hover()
    expect_meaning(page, "true distance")
    page.mouse.move(0, 0)
    expect(page.get_by_role("tooltip")).to_be_hidden()
    part(page, "status").press("Tab")
    expect_meaning(page, "probability")
    page.keyboard.press("Escape")
    expect(page.get_by_role("tooltip")).to_be_hidden()

    with browser.new_context(**PHONE) as context:
        context.set_default_timeout(60_000)
        (phone := context.new_page()).goto(page.url)
        settle(phone)
        phone.locator(".pv-legend").get_by_text("nats").tap()
        expect_meaning(phone, "nat")
        part(phone, "details").evaluate("(node) => node.scrollIntoView({ block: 'nearest' })")
        part(phone, "terms").get_by_text("allowance").tap()
        expect_meaning(phone, "allowance")
        part(phone, "barTitle").tap()
        expect(phone.get_by_role("tooltip")).to_be_hidden()


def test_the_help_of_each_further_setting_is_whole(page, visit):
    visit(f"gan?run={NETWORK}")
    unfold(page, "More settings")
    rows = part(page, "moreSettings").locator("[data-control]").all()
    assert len(rows) >= 8
    for row in rows:
        row.locator("label").hover()
        text = row.locator("input, select").get_attribute("aria-description")
        expect(page.locator(".pv").get_by_text(text)).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize("run", [MIXTURE, NETWORK, "example-vae-two-gaussians"])
def test_the_bars_parts_and_the_rows_add_up_to_the_certified_total(page, visit, run):
    bound = pacviz.open_run(run).bound("vae-4.3" if "vae" in run else "gan-3.1-ii")
    parts = dict(bound.terms)
    parts["margin"] = sum(parts.pop(name) for name in ("exponential_moment", "confidence", "allowance"))
    visit(f"{'vae' if 'vae' in run else 'gan'}?run={run}")
    expect(part(page, "total")).to_have_text(round_up(bound.total))

    last_digit = 10 ** -len(round_up(bound.total).partition(".")[2])
    for name, wanted in (bound.terms | parts).items():
        assert shown(page, name) == pytest.approx(wanted, abs=last_digit)
    widths = part(page, "bar").evaluate(SEGMENTS)
    scale = widths["empirical"] / parts["empirical"]
    assert widths == pytest.approx({name: scale * abs(each) for name, each in parts.items()}, rel=1e-3)
    largest = page.locator("[data-term]", has=page.locator(".pv-term-largest:visible"))
    expect(largest).to_have_attribute("data-term", max(parts, key=parts.get))
    # A KL is never negative, so a value that has lately been negative must not go by that name.
    ratios = [frame.measured.get("log_density_ratio") or 0 for frame in Store().open(run).frames()]
    assert ("KL" in page.locator("[data-term=kl]").inner_text()) == (min(ratios[-10:]) >= 0)


def test_the_four_standings_look_different_and_only_a_guarantee_has_a_probability(page, visit):
    looks = []
    for path, status in {
        f"gan?run={MIXTURE}": "certified",
        f"gan?run={MIXTURE}&frame=20": "estimate",
        f"gan?run={MIXTURE}&bound_lam=2": "certified, vacuous",
        "gan?run=example-wgan-fashion-mnist&bound=gan-3.1-i": "invalid",
    }.items():
        visit(path)
        expect(part(page, "status")).to_have_text(status)
        assert ("95%" in part(page, "headline").inner_text()) == status.startswith("certified")
        looks.append(part(page, "headline").evaluate(LOOK))
    colours, _, signs = zip(*looks, strict=True)
    assert len(set(colours)) == len(set(signs)) == 4


def test_links_open_the_details_and_the_address_remembers_them(page, visit):
    for query, is_open in {
        "details=true": True,
        "bound_lam=100&hide=details": False,
        "bound=w1-upper": True,
    }.items():
        visit(f"gan?run={MIXTURE}&{query}")
        expect(part(page, "status")).to_be_visible()
        expect(part(page, "symbols")).to_be_visible(visible=is_open)
    run = pacviz.open_run(MIXTURE)
    expect(part(page, "kernel")).to_contain_text(round_up(run.bound("kernel-upper", delta=0.025).total))
    expect(part(page, "interval")).to_contain_text(round_up(run.bound("w1-upper", delta=0.025).total))
    expect(part(page, "whyTwo")).not_to_be_empty()

    part(page, "boundName").click()
    wait_for_address(page, bound="w1-upper", details="false")
    reload(page)
    expect(part(page, "boundName")).to_have_text("W₁ from above")
    expect(part(page, "symbols")).to_be_hidden()
    open_details(page)
    page.wait_for_url(lambda url: "details" not in url)
    expect_no_alert(page)


def test_the_other_models_are_one_click_from_the_start_page(page, visit):
    visit("")
    expect(menu(page, "Generator")).to_have_value("mixture")
    expect(menu(page, "Generator")).to_be_in_viewport()
    part(page, "toNetwork").click()
    wait_for_address(page, run=NETWORK, generator="dense")
    page.go_back()
    part(page, "toVae").click()
    wait_for_address(page, model="vae")
    assert len(page.context.pages) == 1


@pytest.mark.parametrize("path", [f"?run={MIXTURE}", "vae?run=example-vae-circle"])
def test_on_a_phone_each_slider_moves_the_total_in_sight_of_the_bar_and_the_samples(page, visit, path):
    page.set_viewport_size(PHONE["viewport"])
    visit(path)
    expect(part(page, "status")).to_contain_text("certified")
    total, sliders = part(page, "barTitle"), part(page, "settings").get_by_role("slider").all()
    assert len(sliders) == 5
    for slider in sliders:
        slider.evaluate("(node) => node.scrollIntoView({ block: 'nearest' })")
        before, place = total.text_content(), slider.bounding_box()
        with dragged(page, slider, 0.1):
            expect(total).not_to_have_text(re.compile(f"^{re.escape(before)}$|…"))
            # The total is redrawn many times a second, so find it and test it in one go.
            assert page.evaluate(f"({ON_TOP})(document.querySelector('[data-part=barTitle]'))")
            for each in (part(page, "bar"), part(page, "scene"), slider):
                expect(each).to_be_in_viewport(ratio=0.99)
                assert each.evaluate(ON_TOP)
            assert slider.bounding_box()["y"] == pytest.approx(place["y"], abs=4)
        settle(page)
        expect(part(page, "state")).to_have_text("Settled")  # So that the next change is the next drag's.
    page.wait_for_url(lambda _: address(page).get("delta") not in (None, "0.05"))
