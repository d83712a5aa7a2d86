"""What a visitor does and sees, for the tests of several pages."""

import re
from urllib.parse import parse_qs, urlsplit


def part(page, name):
    return page.locator(f"[data-part={name}]")


def value(page, term):
    return page.locator(f"[data-term={term}] .pv-card-value")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).click()


def enter(page, label, text):
    page.get_by_role("textbox", name=label).fill(text)
    page.keyboard.press("Enter")


def in_address(page, key):
    """The id of the run or the sweep that has just been started."""
    page.wait_for_url(re.compile(rf"[?&]{key}=\d"))
    return parse_qs(urlsplit(page.url).query)[key][0]


def run_in_address(page, store):
    return store.open(in_address(page, "run"))
