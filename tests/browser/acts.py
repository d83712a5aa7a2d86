"""What a visitor does and sees, for the tests of several pages."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

ON_TOP = """(node) => {
  const { x, y, width, height } = node.getBoundingClientRect()
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2))
}"""
_REPORTS_THE_TOTAL = r"""() => {
  const text = (name) => document.querySelector(`[data-part=${name}]`).textContent
  const [before, after] = text("tourChange").match(/\d[\d.]*\d|\d/g)?.slice(-2) ?? []
  return after === text("total") && before !== after
}"""


def part(page, name):
    return page.locator(f"[data-part={name}]")


def value(page, term):
    return page.locator(f"[data-term={term}] .pv-term-value")


def button(page, name):
    """Not Streamlit's own Stop, which stands in its header while a script runs."""
    return page.get_by_role("button", name=name, exact=True).and_(page.locator(":not([kind=header])"))


def press(page, name):
    button(page, name).click()


def textbox(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def slider(page, label):
    return page.get_by_role("slider", name=label, exact=True)


def menu(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def chosen(page, label):
    """The option that one of a lab's menus shows."""
    return menu(page, label).locator("option:checked")


def enter(page, label, text):
    textbox(page, label).fill(text)
    page.keyboard.press("Enter")


def open_details(page):
    expect(part(page, "details")).to_be_visible()
    if part(page, "details").get_attribute("open") is None:
        part(page, "boundName").click()


def unfold(page, title):
    """A fold-out among a lab's details needs those to be open first."""
    summary = page.locator("details:not([open], [data-part=details]) > summary", has_text=title)
    if summary.evaluate("(node) => Boolean(node.closest('[data-part=details]'))"):
        open_details(page)
    summary.click()
    # What was folded away is drawn in the frame after the fold opens, and a key must not come before that.
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def take_tour(page):
    """Take the whole tour by keyboard. Return what each step pointed at, and the sliders that were moved."""
    pointed_at, moved = [], []
    button(page, "Show me around").press("Enter")
    expect(part(page, "tourCount")).to_contain_text("1 of")
    count = int(part(page, "tourCount").inner_text().split()[-1])
    for step in range(1, count + 1):
        expect(part(page, "tourCount")).to_have_text(f"{step} of {count}")
        expect(target := page.locator(".pv-pointed")).to_be_in_viewport(ratio=0.95)
        pointed_at.append(target.evaluate("({ dataset, className }) => dataset.control ?? className"))
        if (focused := page.locator(":focus")).get_attribute("type") == "range":
            expect(part(page, "tourChange")).to_be_empty()
            page.keyboard.press("End" if focused.get_attribute("aria-label") in moved else "Home")
            page.wait_for_function(_REPORTS_THE_TOTAL)
            moved.append(focused.get_attribute("aria-label"))
        page.keyboard.press("Enter")
    expect(part(page, "tour")).to_be_hidden()
    return pointed_at, moved


@contextmanager
def dragged(page, control, share):
    """The button stays down meanwhile: the page must follow the thumb, not its release."""
    control.scroll_into_view_if_needed()
    box = control.bounding_box()
    middle = box["y"] + box["height"] / 2
    page.mouse.move(box["x"] + box["width"] / 2, middle)
    page.mouse.down()
    try:
        page.mouse.move(box["x"] + box["width"] * share, middle, steps=4)
        yield
    finally:
        page.mouse.up()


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


@contextmanager
def confined(browser, place, **options):
    """A page that may ask only for what is under this address. A file is opened with the network off."""
    urls, errors = [], []
    with browser.new_context(offline=place.startswith("file:"), **options) as context:
        context.set_default_timeout(60_000)
        context.on("request", lambda request: urls.append(request.url))
        context.on("weberror", lambda failure: errors.append(failure.error))
        context.on("page", lambda page: page.on("websocket", lambda socket: urls.append(socket.url)))
        yield context.new_page()
    assert urls and [url for url in urls if not url.startswith((place, "data:", "blob:"))] == []
    assert errors == []


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def wait_for_address(page, **wanted):
    page.wait_for_url(lambda url: wanted.items() <= dict(parse_qsl(urlsplit(url).query)).items())


def in_address(page, key):
    """The id of the run or the sweep that has just been started."""
    page.wait_for_url(re.compile(rf"[?&]{key}=\d"))
    return address(page)[key]


def run_in_address(page, store, after=None):
    """The address lags behind the page, so it may still name the run that this one comes `after`."""
    if after:
        page.wait_for_url(lambda url: f"run={after.id}" not in url)
    return store.open(in_address(page, "run"))
