"""An automatic accessibility check of the page that is open, by axe-core."""

from axe_playwright_python.base import AXE_SCRIPT

from tests.browser.waiting import wait_for_charts

PANEL = ".pv"  # The lab's panel.
_FINDINGS = """async (context) => {
  for (const animation of document.getAnimations()) {
    if (animation instanceof CSSTransition) animation.finish()
  }
  const { violations } = await axe.run(context, { resultTypes: ["violations"] })
  return violations.flatMap(({ id, nodes }) => nodes
    .filter(({ impact }) => ["serious", "critical"].includes(impact))
    .map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary.replace(/\\s+/g, " ")}`))
}"""
_IS_IN_THEME = """(dark) => {
  const themed = document.querySelector(".stApp") ?? document.documentElement
  return (getComputedStyle(themed).backgroundColor.match(/\\d+/)[0] < 128) === dark
}"""


def serious_findings(page, only=None, without=None):
    """Return a line for each serious or critical finding, in the light theme and in the dark one.

    `only` and `without` are CSS selectors.
    """
    if not page.evaluate("'axe' in window"):
        page.evaluate(f"() => {{ {AXE_SCRIPT} }}")
    context = {"include": [only or "html"], "exclude": [without] if without else []}
    findings = []
    for theme in ("dark", "light"):
        page.emulate_media(color_scheme=theme)
        page.wait_for_function(_IS_IN_THEME, arg=theme == "dark")
        wait_for_charts(page)
        findings += [f"{theme} {line}" for line in page.evaluate(_FINDINGS, context)]
    return findings
