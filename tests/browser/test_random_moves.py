"""After each of many seeded moves, the sentence, the address, Train and the downloads mean the same model."""

import math
import random
from collections import Counter
from urllib.parse import parse_qsl, urlsplit

import pytest

from pacviz.bounds import certificate
from pacviz.bounds.result import round_up
from pacviz.runs import report
from pacviz.runs.disk.record import DataReference
from pacviz.views import captions
from tests.browser.acts import part
from tests.ui.labs import CIRCLE, MIXTURE, meant_by, stands_for

DATASETS = ("ring", "circle", "penguins")
WEIGHTS = {"slide": 8, "delta": 2, "choose": 4, "refuse": 0.5, "open": 2, "back": 3, "reset": 0.5, "scrub": 3}

# Makes the moves, waits until the page has drawn the server's answer, and reads the screen.
MOVE_AND_READ = """async (moves) => {
  const one = (selector) => document.querySelector(selector)
  const part = (name) => one(`[data-part=${name}]`)
  const frame = () => new Promise(requestAnimationFrame)
  while (!one(".pv")?.panel?.source) await frame()
  const { panel } = one(".pv")
  for (const [selector, event, value] of moves) {
    if (event === "click") one(selector).click()
    else Object.assign(one(selector), { value }).dispatchEvent(new Event(event))
  }
  const waits = ({ line, drawing, source: { ready, feed, query, playing } }) =>
    line.underWay || line.waiting.length || drawing || !ready || playing ||
    (feed && (feed.query !== query || feed.about.active))
  const deadline = performance.now() + 120_000
  do await frame()
  while (waits(panel) && performance.now() < deadline)
  if (waits(panel)) throw new Error("The lab did not answer.")
  if (panel.addressing) panel.writeAddress() // Now, and not after its delay.

  const boxes = [...document.querySelectorAll(".pv [id^=pv-]:is(input, select):not(#pv-run)")]
  const { url, caption } = part("bar").parentNode.chart.about()
  const { terms, head } = panel.line.state
  const screen = {
    address: location.href,
    sentence: part("sentence").textContent,
    status: part("status").textContent,
    title: part("title").title,
    run: part("run").value,
    runs: [...part("run").options].map(({ value }) => value),
    boxes: Object.fromEntries(boxes.map(({ id, value }) => [id.slice(3), value])),
    menus: Object.fromEntries(boxes.filter(({ options }) => options).map(({ id, options }) => [id.slice(3), [...options].map(({ value }) => value)])),
    sliders: Object.fromEntries(boxes.flatMap(({ id, parentNode }) => [...parentNode.querySelectorAll("[type=range]")].map(({ max }) => [id.slice(3), +max]))),
    refused: boxes.filter(({ ariaInvalid }) => ariaInvalid === "true").map(({ id }) => id.slice(3)),
    canTrain: part("train").ariaDisabled !== "true",
    frames: +part("frame").max,
    explored: part("run").value ? null : terms.bounds[head.opensOn],
    chart: { url: url || null, caption: caption.join(" ") },
    samples: {},
  }

  // Press Samples, and note what it asks for and under which name it saves that.
  const [{ fetch }, { click }] = [window, HTMLAnchorElement.prototype]
  window.fetch = async (url) => Object.assign(screen.samples, { url }) && new Response("")
  HTMLAnchorElement.prototype.click = function () { screen.samples.name = this.download }
  await part("samples").onclick()
  Object.assign(window, { fetch })
  Object.assign(HTMLAnchorElement.prototype, { click })
  return screen
}"""  # noqa: E501


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


def typed(name, text):
    return f"#pv-{name}", "change", text


def pressed(name):
    return f"[data-part={name}]", "click", None


def random_move(rng, screen):
    if screen["refused"] and rng.random() < 0.5:
        return typed(screen["refused"][0], "")
    possible = WEIGHTS | ({"back": 0, "scrub": 12, "delta": 6} if screen["run"] else {"scrub": 0})
    (kind,) = rng.choices([*possible], [*possible.values()])
    if kind in ("slide", "delta"):
        name = "delta" if kind == "delta" else rng.choice(sorted(screen["sliders"]))
        stop = rng.randint(0, min(screen["sliders"][name], 24))  # A large n is slow to draw.
        return f"[data-control={name}] [type=range]", "input", stop
    if kind == "choose":
        name = rng.choice(sorted(screen["menus"].keys() & {"model", "dataset", "generator", "variance"}))
        return typed(name, rng.choice(DATASETS if name == "dataset" else screen["menus"][name]))
    if kind == "refuse":
        return typed(rng.choice(sorted(screen["sliders"])), "many")
    if kind == "open":
        examples = [run for run in screen["runs"] if run.startswith("example") and "mnist" not in run]
        return typed("run", rng.choice(examples))
    if kind == "scrub":
        return "[data-part=frame]", "input", rng.choice([screen["frames"], rng.randint(0, screen["frames"])])
    return pressed(kind)


def check_agreement(screen, store):
    """Returns what kind of screen it was."""
    link = query_of(screen["address"])
    recipe = meant_by(link, store)
    for name, text in screen["boxes"].items():
        assert name in screen["refused"] or stands_for(name, text, recipe), (name, text, link)
    assert screen["canTrain"] == (not screen["refused"]) and screen["run"] == link.get("run", "")
    assert screen["title"].startswith(f"{recipe.settings.label} on {recipe.settings.dataset}")
    if "run" in link:
        return check_run(screen, link, store.open(link["run"]), recipe)

    bound, chart = screen["explored"], screen["chart"]
    wanted = math.log(1 / recipe.settings.delta) / (recipe.lam * recipe.settings.lam_scale)
    assert bound["terms"]["confidence"] == pytest.approx([wanted], rel=1e-5)
    described = captions.of_recipe(recipe, DataReference(name=""), steps=None).partition(": ")[2]
    assert described in chart["caption"] and (chart["url"], screen["samples"]) == (None, {})
    if "totalText" not in bound:
        return "unmeasured"
    assert all(bound["totalText"][0] in text for text in (screen["sentence"], chart["caption"]))
    assert bound["inputs"]["n"] == [recipe.n] and screen["status"].startswith("estimate")
    return "explored"


def check_run(screen, link, run, recipe):
    frame, delta = run.frames()[int(link.get("frame", -1))], recipe.settings.delta
    invisible = {"delta": delta, "steps": recipe.steps, "lam": recipe.settings.lam}
    assert run.recipe.settings.model_copy(update=invisible) == recipe.settings and run.plan.lam == recipe.lam
    bound = certificate.result(report.headline(run), report.evidence(run, frame), recipe.lam, delta)
    assert round_up(bound.total) in screen["sentence"] and screen["status"].startswith(bound.status)

    chart, asked = screen["chart"]["url"], query_of(screen["chart"]["url"])
    assert f"/runs/{run.id}/" in chart and (asked["bound"], int(asked["frame"])) == (bound.id, frame.index)
    assert (float(asked["lam"]), float(asked["delta"])) == (recipe.lam, delta)
    query, step = ("", "") if frame.final else (f"?frame={frame.index}", f"-step-{frame.step}")
    assert screen["samples"]["url"].endswith(f"/runs/{run.id}/samples{query}")
    assert screen["samples"]["name"] == f"{run.id}{step}-samples.csv"
    return "certificate" if frame.final else "earlier frame"


@pytest.mark.parametrize(("lab", "run", "count"), [("gan", MIXTURE, 140), ("vae", CIRCLE, 70)])
def test_random_moves(page, visit, server, lab, run, count):
    store, rng, seen = server[1], random.Random(0), Counter()

    def act(*moves):
        screen = page.evaluate(MOVE_AND_READ, moves)
        seen[check_agreement(screen, store)] += 1
        return screen

    visit(f"{lab}?run={run}")
    screen = act()
    for number in range(1, count + 1):
        screen = act(random_move(rng, screen))
        if number % 70 not in (35, 60):
            continue
        for name in screen["refused"]:
            screen = act(typed(name, ""))
        if number % 70 == 35:
            page.reload()
            part(page, "title").wait_for()
            before, screen = screen, act()
            assert (screen["address"], screen["boxes"]) == (before["address"], before["boxes"])
        else:
            wanted = meant_by(query_of(act(typed("n", "40"), typed("steps", "2"))["address"]), store)
            screen = act(pressed("train"))
            trained = store.open(screen["run"])
            assert store.owns(trained) and trained.recipe.settings == wanted.settings
    assert all(seen[kind] for kind in ("explored", "certificate", "earlier frame")), seen
