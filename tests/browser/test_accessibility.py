"""No page of the app has a serious fault that axe-core can find. test_site.py checks the static site."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PANEL, serious_findings
from tests.browser.acts import hurry_the_replay, part, press, unfold

# For each page, a link and something that the page draws last.
PAGES = {
    "": "[data-part=status][data-status=certified]",
    "vae?run=example-vae-circle": "[data-part=status]",
    "gan?run=example-wgan-ring": "[data-part=status]",
    "learn?lesson=4&guess=1": "a:has-text('Next:')",
    "proof": "[data-testid=stPageLink]:has-text('lab')",
    "calculator?n=x&kl=1": ".st-key-calculator-card-needed input",
    "sweeps": ".pv-table",
    "sweeps?tab=papers": ".pv-table",
    "runs": ".st-key-results-tex",
    "certify": ".pv-figure .main-svg",
    "data": ".pv-table",
}


@pytest.mark.parametrize("path", PAGES)
def test_a_page_has_no_serious_finding_and_no_link_that_opens_a_new_tab(page, visit, path):
    visit(path)
    if not path:
        hurry_the_replay(page)
    expect(page.locator(PAGES[path]).last).to_be_attached()
    assert serious_findings(page) == []
    assert page.locator(f"[data-testid=stMain] a[target=_blank]:not({PANEL} *)").all_inner_texts() == []


@pytest.mark.parametrize(
    ("link", "fold"),
    [
        ("vae?run=example-vae-circle&k_decoder=3", "Other bounds"),
        ("gan?run=example-wgan-ring-mixture", "The bound against λ"),
        ("gan?run=example-wgan-fashion-mnist&bound=gan-3.1-i&seed=x", "Assumptions"),
    ],
)
def test_a_labs_details_and_its_tour_have_no_serious_finding(page, visit, link, fold):
    visit(link)
    expect(part(page, "status")).to_be_visible()
    for title in (fold, "More settings"):
        unfold(page, title)
    press(page, "Show me around")
    expect(part(page, "tour")).to_be_visible()
    assert serious_findings(page, only=PANEL) == []


def test_the_check_finds_a_planted_fault_in_each_theme(page, visit):
    visit("calculator")
    expect(page.get_by_role("textbox").first).to_be_visible()
    faults = '<div id="planted"><button></button><p style="color: #222">Dark words</p></div>'
    page.locator("[data-testid=stMainBlockContainer]").evaluate(
        "(main, html) => main.insertAdjacentHTML('afterbegin', html)", faults
    )
    found = [line.partition(":")[0] for line in serious_findings(page, only="#planted")]
    assert found == ["dark button-name", "dark color-contrast", "light button-name"]
