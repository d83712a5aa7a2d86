"""Waiting until a page has caught up, before a test acts on it or reads it once.

`expect` returns as soon as its own element is right. Streamlit may then still be running the rest of its
script, which writes the address last, and a lab may not have drawn its server's answer.
"""

_IS_AT_REST = """() => {
  const one = (selector) => document.querySelector(selector)
  if (one("#root") && one(".stApp")?.dataset.testScriptState !== "notRunning") return false
  // Streamlit shows a skeleton while it loads the code of an element.
  if (one("[data-testid=stSkeleton], .stSkeleton") || document.fonts.status !== "loaded") return false
  if (!one(".pv, [class*=st-key-lab-]")) return true
  const { line, source } = one(".pv")?.panel ?? {}
  return source?.ready && !line.underWay && !line.waiting?.length && !line.lags()
}"""
_LAST_DRAWING = "document.querySelector('.pv')?.panel.drawing && new Promise(requestAnimationFrame)"
_CHARTS_ARE_DRAWN = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)]
  const fits = ({ firstChild: plot, wanted }) => wanted && (plot.clientWidth < 10 ||
    +plot.querySelector(".main-svg")?.getAttribute("width") === Math.max(plot.clientWidth, wanted.minWidth))
  const unmounted = ":is([class*=st-key-chart-], [class*=st-key-slider-]):not(:has(.pv-figure, .pv-slider))"
  return !all(`${unmounted}, .pv-slider input:not([aria-label])`).length && all(".pv-figure").every(fits)
}"""
_NOTE_STATES = """() => {
  window.states = new Set()
  const note = () => states.add(document.querySelector("[data-part=state]")?.textContent ?? "")
  new MutationObserver(note).observe(document.body, { subtree: true, childList: true })
}"""


def settle(page):
    """Wait until Streamlit's script has ended, and a lab has drawn the answer to all that it was asked.

    This cannot know of a rerun that has yet to start. After acting on a Streamlit widget, first expect
    something that the rerun changes.
    """
    page.wait_for_function(_IS_AT_REST)
    page.evaluate(_LAST_DRAWING)


def wait_for_charts(page):
    """Also wait for the Plotly charts and the live sliders, whose scripts load after the page."""
    settle(page)
    page.wait_for_function(_CHARTS_ARE_DRAWN)


def resize(page, width, height=768):
    page.set_viewport_size({"width": width, "height": height})
    page.wait_for_function("(width) => innerWidth === width", arg=width)
    # The page's scripts learn their new sizes at the end of the next frame.
    page.evaluate("async () => { for (const _ of [1, 2]) await new Promise(requestAnimationFrame) }")
    wait_for_charts(page)


def wait_until_address_is_written(frame):
    """Wait until a lab at rest has tried to write its address, which it does a moment after each change."""
    frame.locator(".pv").evaluate(
        "async ({ panel }) => { while (panel.addressing) await new Promise((done) => setTimeout(done, 50)) }"
    )


def watch_states(page):
    """Return a function that waits until a lab has shown a state since now, even if only for one frame."""
    page.evaluate(_NOTE_STATES)
    seen = "(text) => [...states].some((state) => state.includes(text))"
    return lambda text: page.wait_for_function(seen, arg=text)
