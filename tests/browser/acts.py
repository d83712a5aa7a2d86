"""What a visitor does and sees, for the tests of several pages."""

import re
from contextlib import contextmanager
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


def upload(page, name, text, encoding="utf-8"):
    file = {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}
    page.locator("input[type=file]").set_input_files(file)


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path()


def go_to(page, title):
    """Through the menu, which is quicker than loading the app again."""
    page.get_by_role("link", name=title, exact=True).click()


@contextmanager
def as_a_stranger(page):
    """The pages that are loaded meanwhile are another visitor's."""
    cookies = page.context.cookies()
    page.context.clear_cookies()
    yield
    page.context.clear_cookies()
    page.context.add_cookies(cookies)


def in_address(page, key):
    """The id of the run or the sweep that has just been started."""
    page.wait_for_url(re.compile(rf"[?&]{key}=\d"))
    return parse_qs(urlsplit(page.url).query)[key][0]


def run_in_address(page, store):
    return store.open(in_address(page, "run"))
