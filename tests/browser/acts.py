"""What a visitor does and sees, for the tests of several pages. Each act waits until the page is at rest."""

import re
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from tests.browser.waiting import settle
from tests.support import wait_until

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
    settle(page)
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
    settle(page)
    textbox(page, label).fill(text)
    page.keyboard.press("Enter")


def pick(page, label, option):
    """Choose from one of Streamlit's menus."""
    settle(page)
    menu(page, label).click()
    page.get_by_role("option", name=option).click()


def choose(page, label):
    """Choose a radio button, by keyboard."""
    settle(page)
    page.get_by_role("radio", name=label).press("Space")


def hurry_the_replay(page):
    menu(page, "Playback speed").select_option("4")


def expect_alert(page, text):
    """It is the only one. Given a plain text, `expect` would fail at once if an earlier alert still stood."""
    expect(alerts := page.get_by_role("alert")).to_contain_text([text])
    expect(alerts).to_have_count(1)


def expect_none(locator):
    """Nothing is found on a page that has yet to be drawn, so wait for the page first."""
    settle(locator.page)
    expect(locator).to_have_count(0)


def expect_no_alert(page):
    expect_none(page.get_by_role("alert"))


def open_details(page):
    expect(part(page, "details")).to_be_visible()
    if part(page, "details").get_attribute("open") is None:
        part(page, "boundName").click()


def unfold(page, title):
    """A fold-out among a lab's details needs those to be open first."""
    settle(page)
    summary = page.locator("details:not([open], [data-part=details]) > summary", has_text=title)
    if summary.evaluate("(node) => Boolean(node.closest('[data-part=details]'))"):
        open_details(page)
    summary.click()
    settle(page)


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
            settle(page)  # The last slider has been put back, and the tour compares with that model's total.
            expect(part(page, "total")).not_to_be_empty()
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
    settle(page)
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
    settle(page)
    page.locator("input[type=file]").set_input_files(file)


def is_firefox(browser):
    return browser.browser_type.name == "firefox"


def download(page, control):
    """Click, and return the path of the saved file."""
    settle(page)
    if is_firefox(browser := page.context.browser):  # Playwright is not told of a file that a script saves.
        before = set(browser.downloads.iterdir())
        control.click()

        def saved():  # Until it is whole, an empty file stands beside a .part file.
            new = set(browser.downloads.iterdir()) - before
            return next((file for file in new if file.suffix != ".part" and file.stat().st_size), None)

        return wait_until(saved, 60)
    with page.expect_download() as started:
        control.click()
    return started.value.path()


def go_to(page, title):
    """Through the menu, which is quicker than loading the app again."""
    settle(page)
    page.get_by_role("link", name=title, exact=True).click()


def reload(page):
    """Streamlit writes the address at the end of its script. In a lab, first wait for the wanted address."""
    settle(page)
    page.reload()
    settle(page)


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
    urls, errors, on_a_disk = [], [], place.startswith("file:")
    with browser.new_context(offline=on_a_disk, **options) as context:
        context.set_default_timeout(60_000)
        context.on("request", lambda request: urls.append(request.url))
        context.on("weberror", lambda failure: errors.append(failure.error))
        context.on("page", lambda page: page.on("websocket", lambda socket: urls.append(socket.url)))
        yield context.new_page()
    assert urls or (on_a_disk and is_firefox(browser))  # Firefox reports no request for a file.
    assert not (strays := [url for url in urls if not url.startswith((place, "data:", "blob:"))]), strays
    # Firefox logs what it refuses to a sandboxed frame, even where the page catches the refusal.
    failures = [error for error in errors if not error.message.startswith("Content at moz-nullprincipal:")]
    assert not failures, failures


def address(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def wait_for_address(page, **wanted):
    page.wait_for_url(lambda url: wanted.items() <= dict(parse_qsl(urlsplit(url).query)).items())


def in_address(page, key):
    """The id of the run or the sweep that has just been started."""
    page.wait_for_url(re.compile(rf"[?&]{key}=\d"))
    return address(page)[key]


def run_in_address(page, store, after=None):
    """Return the run that has just been started, once the lab shows it.

    The address lags behind the page, so it may still name the run that this one comes `after`.
    """
    if after:
        page.wait_for_url(lambda url: f"run={after.id}" not in url)
    run = store.open(in_address(page, "run"))
    settle(page)
    return run
