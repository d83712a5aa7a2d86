"""The course as static files, from a disk and from a plain web host."""

import html
import random
import re
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

import pacviz
from pacviz import cli
from pacviz.course.blocks import Chart
from pacviz.course.handout import exercises
from pacviz.course.lessons import LESSONS
from pacviz.course.proofs.walk import proofs_of
from pacviz.runs.home.listing import examples, variants
from scripts.serving import SCREEN
from tests.browser.accessibility import serious_findings
from tests.browser.acts import (
    button,
    choose,
    confined,
    download,
    expect_no_alert,
    hurry_the_replay,
    is_firefox,
    menu,
    open_details,
    part,
    slider,
    take_tour,
    value,
    wait_for_address,
)
from tests.browser.test_learn import from_evidence, result
from tests.browser.waiting import settle, wait_for_charts, wait_until_address_is_written
from tests.support import unpacked

SEED = 3
FEW = ("vae-two-gaussians", "vae-two-gaussians-k1", "wgan-ring", "wgan-ring-mixture")
MIXTURES = {end: f"wgan-ring-mixture-{end}" for end in ("lam-10", "sigma-0.3", "k2", "n4000-k2", "n4000-k8")}
PHONE = {"viewport": {"width": 375, "height": 760}, "has_touch": True, "is_mobile": True}
FITS = "document.documentElement.scrollWidth <= document.documentElement.clientWidth"
# The text of a lesson's sentences, results and tables. Formulas are set by other means in the app.
WORDS = r"""(article) => [...article
  .querySelectorAll("h2, h4, td, dt, dd, :is(.pv-prose, [data-testid=stMarkdown]) p")]
  .filter((node) => !node.querySelector(".pv-formula"))
  .map((node) => node.textContent.replace(/\s+/g, " ").trim())"""
# The labels of a chart through which one of its lines runs.
CROSSED = """(chart) => {
  // Not getBoundingClientRect, to which Firefox adds a margin for the stroke.
  const boxes = (selector) => [...chart.querySelectorAll(selector)].map((node) => {
    const [{ x, y, width, height }, { e, f }] = [node.getBBox(), node.getScreenCTM()]
    return [node, new DOMRect(x + e, y + f, width, height)]
  })
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom
  return boxes(".annotation-text")
    .filter(([, label]) => boxes(".layer-above .shapelayer path").some(([, line]) => meet(label, line)))
    .map(([node]) => node.textContent)
}"""


def build(factory):
    out = factory.mktemp("host") / "mon cours" / "pacviz"
    assert cli.run(["site", "--out", str(out), f"--seed={SEED}"]) == 0
    return out


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """Every lesson, but with one seed, and with the labs and proofs of only a few runs."""
    few = [run for run in examples() if run.id.removeprefix("example-") in FEW]
    varied = [run for run in variants() if run.id.removeprefix("example-") in MIXTURES.values()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("pacviz.course.static.site.examples", lambda: few)
        patch.setattr("pacviz.course.static.site.variants", lambda: varied)
        patch.setattr("pacviz.course.static.site._SEEDS", 1)
        return build(tmp_path_factory)


@pytest.fixture(scope="module")
def whole_site(tmp_path_factory):
    return build(tmp_path_factory)


def expect_state(page, lesson, state):
    """Its results and its charts are those that the app computes for this state."""
    blocks = [block for each in lesson.experiments for block in each.show(state)] + lesson.answer(state)
    numbers = [text for block in blocks if isinstance(block, dict) for text in block.values()]
    expect(page.locator(".pv-results dd")).to_have_text(numbers)
    for index, chart in enumerate(block for block in blocks if isinstance(block, Chart)):
        expect(page.locator(".pv-figure > [role=img]").nth(index)).to_have_attribute("aria-label", chart.alt)


def test_firefox_opens_a_lesson_and_its_lab_from_a_disk(firefox, site):
    """The slow tests run the rest of this file in Firefox."""
    with confined(firefox, site.as_uri(), viewport=SCREEN) as page:
        page.goto(f"{site.as_uri()}/learn.html?lesson=5&guess=1")
        slider(page, LESSONS[5].controls[0].label).press("Home")
        expect_state(page, LESSONS[5], LESSONS[5].state(seed=SEED, k=1))
        expect(page.locator(".pv-figure .main-svg").first).to_be_visible()
        wait_for_address(page, lesson="5", k="1")

        page.get_by_role("link", name="among stored runs").click()
        expect(value(page, "total")).to_have_text(from_evidence(FEW[1], "vae-4.3"))
        expect(part(page, "scene")).to_have_attribute("data-kind", "points")
        slider(page, "λ in the bound").press("Home")
        expect(value(page, "total")).to_have_text(from_evidence(FEW[1], "vae-4.3", lam=200))
        expect_no_alert(page)


def test_a_student_finishes_every_lesson_from_a_disk_on_a_phone(each_browser, site):
    with confined(each_browser, site.as_uri(), **PHONE) as page:
        page.goto((site / "index.html").as_uri())
        page.get_by_role("link", name=LESSONS[1].title).click()
        for number, lesson in LESSONS.items():
            expect(page.get_by_role("heading", name=lesson.question)).to_be_in_viewport()
            expect(page.get_by_text("once you have made your prediction")).to_be_visible()
            page.locator("[name=guess]").nth(lesson.prediction().right).check()
            expect(page.get_by_text("Right", exact=True)).to_be_visible()
            state = dict(lesson.state(seed=SEED))
            for control in lesson.controls:
                *_, last = control.static_stops or control.stops
                if isinstance(last, str):
                    choose(page, control.stops[last])
                else:
                    slider(page, control.label).press("End")
                state |= {control.name: last, **control.implies}
                expect_state(page, lesson, state)
            wait_for_charts(page)
            assert page.evaluate(FITS)
            if not is_firefox(each_browser):  # Firefox cannot be switched to the dark theme.
                assert serious_findings(page) == []
            if number < len(LESSONS):
                page.get_by_role("link", name="Next:").click()

        for number in range(len(LESSONS) - 1, 8, -1):  # Back to lesson 9, as it was left.
            page.go_back()
            expect(page.get_by_role("heading", name=LESSONS[number].question)).to_be_visible()
        expect(result(page, "After this step")).to_have_text(from_evidence("vae-two-gaussians-k4", "vae-4.3"))
        expect(page.get_by_text("This one takes it to")).to_contain_text("The Lipschitz step.")
        wait_for_charts(page)
        page.get_by_label("Save this chart").first.click()
        saved = download(page, button(page, "SVG")).read_text("utf-8")
        assert "pacviz, lesson 9" in saved and "5. The Lipschitz step" in saved
        page.reload()
        expect(slider(page, "Step")).to_have_attribute("aria-valuetext", "7. The allowance")


def test_a_link_holds_and_hides_a_lessons_controls_and_names_what_it_ignored(each_browser, site):
    with confined(each_browser, site.as_uri()) as page:
        learn = (site / "learn.html").as_uri()
        page.goto(f"{learn}?lesson=2&posterior=gibbs&lam=50&seed=77&centre=<b>&hide=posterior,guess,links")
        expect(page.get_by_role("alert")).to_contain_text(["centre must be one of", "seed must be one of 3"])
        expect(page.get_by_role("alert").first).to_contain_text("'<b>'")
        expect(page.get_by_text("Computed ahead at 17 values")).to_be_visible()
        slider(page, "Centre").press("End")
        wait_for_address(page, centre="1", posterior="gibbs", hide="posterior,guess,links")
        expect_state(page, LESSONS[2], LESSONS[2].state(seed=SEED, posterior="gibbs", lam=50, centre=1))
        menu(page, "Lesson").select_option("5")
        wait_for_address(page, lesson="5", hide="posterior,guess,links")
        expect(page.get_by_role("link", name="lab").locator("visible=true")).to_have_count(2)  # The menu's.

        page.get_by_role("link", name="Exercises").click()
        page.get_by_role("link", name="Open lesson 3").click()
        expect(result(page, "Failures")).to_have_text(exercises(SEED)[3].parts[0].answer)
        expect_no_alert(page)


def test_a_web_host_leads_from_a_lesson_to_its_lab_and_its_proof_under_a_sub_path(each_browser, site):
    handler = partial(SimpleHTTPRequestHandler, directory=site.parents[1])
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host:
        threading.Thread(target=host.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{host.server_port}/mon%20cours/pacviz/"
        with confined(each_browser, url) as page:
            page.goto(url)
            page.get_by_role("link", name=LESSONS[5].title).click()
            page.get_by_role("link", name="among stored runs").click()
            slider(page, "Kθ").press("Home")
            expect(value(page, "total")).to_have_text(from_evidence(FEW[1], "vae-4.3"))
            slider(page, "λ in the bound").press("Home")
            expect(value(page, "total")).to_have_text(total := from_evidence(FEW[1], "vae-4.3", lam=200))
            expect_no_alert(page)

            with page.expect_popup() as opened:
                part(page, "proof").click()
            proof = opened.value
            expect(last := result(proof, "After this step (certified)")).to_have_text(total)
            expect_no_alert(proof)
            menu(proof, "Run").select_option(f"example-{FEW[0]}")
            expect(proof.get_by_text("turns vacuous at step 5 (The Lipschitz step)")).to_be_visible()
            expect(proof.get_by_role("img", name="Step 5 crosses it").locator(".barlayer")).to_be_attached()
            slider(proof, "λ in the bound").press("End")
            choose(proof, "Theorem 5.2")
            expect(last).to_have_text(from_evidence(FEW[0], "vae-5.2", lam=2e6))
            wait_for_address(proof, bound="vae-5.2", bound_lam="2000000")
            proof.goto(f"{proof.url}&frame=3&delta=0.05")
            expect(proof.get_by_role("alert")).to_contain_text(["frame=3 was not computed ahead"])
        host.shutdown()


def test_the_mixtures_sliders_move_among_stored_runs_that_the_menu_leaves_out(each_browser, site):
    def expect_run(name, **texts):
        wait_for_address(page, run=f"example-{name}")
        expect(value(page, "total")).to_have_text(from_evidence(name, "gan-3.1-ii"))
        for label, text in texts.items():
            expect(slider(page, label)).to_have_attribute("aria-valuetext", text)

    with confined(each_browser, site.as_uri()) as page:
        page.goto((site / "index.html").as_uri())
        hurry_the_replay(page)
        expect_run("wgan-ring-mixture")
        expect(part(page, "run").locator("option")).to_have_count(2)
        slider(page, "λ").press("Home")
        expect_run(MIXTURES["lam-10"], K="8")
        slider(page, "λ").press("ArrowRight")  # The default λ of another K or n is no stop.
        expect_run("wgan-ring-mixture")
        slider(page, "σ₀").press("Home")
        expect_run(MIXTURES["sigma-0.3"])
        slider(page, "K").press("Home")
        expect_run(MIXTURES["k2"], λ="263")
        slider(page, "n").press("Home")
        expect_run(MIXTURES["n4000-k2"])
        slider(page, "K").press("End")
        expect_run(MIXTURES["n4000-k8"], n="4000")
        expect(part(page, "run").locator("option")).to_have_count(3)
        open_details(page)
        page.goto((site / "learn.html").as_uri() + "?lesson=11&components=8")
        page.get_by_role("link", name="Open this in the GAN lab").last.click()
        expect_run(MIXTURES["n4000-k8"])
        expect_no_alert(page)  # Its shortened replay has the link's frame.
        with page.expect_popup() as opened:
            part(page, "proof").click()
        last = result(opened.value, "After this step (certified)")
        expect(last).to_have_text(from_evidence(MIXTURES["n4000-k8"], "gan-3.1-ii"))


def test_the_front_page_replays_the_mixture_and_its_tour_moves_among_stored_runs(each_browser, site):
    with confined(each_browser, site.as_uri(), viewport=SCREEN) as page:
        page.goto((site / "index.html").as_uri())
        expect(part(page, "state")).to_have_text("Replaying")
        assert take_tour(page)[1] == ["λ", "λ", "K", "n"]
        wait_for_address(page, run="example-wgan-ring-mixture")
        expect_no_alert(page)

        # This page stores one training λ for the network, so the tour moves the bound's λ.
        page.goto(f"{(site / 'gan.html').as_uri()}?sigma0=0.001")
        wait_for_address(page, run="example-wgan-ring")
        assert take_tour(page)[1] == ["λ in the bound"]
        expect(value(page, "total")).to_have_text(from_evidence("wgan-ring", "gan-3.1-ii"))


def test_a_hidden_control_holds_its_value_and_leaves_other_lessons_alone(each_browser, site):
    with confined(each_browser, site.as_uri()) as page:
        page.goto(f"{(site / 'learn.html').as_uri()}?lesson=2&lam=50&hide=lam,guess")
        menu(page, "Lesson").select_option("4")
        expect_state(page, LESSONS[4], LESSONS[4].state(seed=SEED))
        expect(slider(page, "λ in the bound")).to_be_visible()
        menu(page, "Lesson").select_option("2")
        wait_for_address(page, lesson="2", lam="50")
        expect(slider(page, "λ")).to_have_count(0)

        page.goto(f"{(site / 'proof.html').as_uri()}?bound=vae-5.2&bound_lam=200&hide=bound,bound_lam")
        expect(menu(page, "Run").locator("option")).to_have_count(2)  # The GAN has no Theorem 5.2.
        menu(page, "Run").select_option(f"example-{FEW[1]}")
        wait_for_address(page, run=f"example-{FEW[1]}", bound="vae-5.2", bound_lam="200")
        expect(result(page, "After this step").last).to_have_text(from_evidence(FEW[1], "vae-5.2", lam=200))


def test_each_page_works_from_a_disk_in_a_sandboxed_frame_that_may_not_change_its_address(each_browser, site):
    # Such a frame may load no other file. Firefox also refuses to change its address, as this script does.
    refusing = """history.pushState = history.replaceState = () => {
      throw new DOMException("The operation is insecure.", "SecurityError")
    }"""

    def framed(link):
        slide = site.parent / "slide.html"
        slide.write_text(
            f'<iframe sandbox="allow-scripts" src="pacviz/{link}" width=1250 height=700></iframe>'
        )
        page.goto(slide.as_uri())
        return page.frame_locator("iframe")

    with confined(each_browser, site.parent.as_uri()) as page:
        page.add_init_script(refusing)
        frame = framed("learn.html?lesson=4&hide=guess")
        expect(frame.locator(".pv-figure .main-svg").first).to_be_visible()
        expect(frame.locator(".pv-menu")).to_have_css("display", "flex")
        frame.get_by_role("link", name="Next:").click()
        slider(frame, LESSONS[5].controls[0].label).press("Home")
        expect_state(frame, LESSONS[5], LESSONS[5].state(seed=SEED, k=1))

        expect(framed("proof.html").locator(".pv-figure .barlayer").first).to_be_attached()
        frame = framed("vae.html")
        slider(frame, "λ in the bound").press("Home")
        expect(value(frame, "total")).to_have_text(from_evidence(FEW[0], "vae-4.3", lam=200))
        wait_until_address_is_written(frame)
        slider(frame, "Kθ").press("Home")  # That run is in another file.
        expect(frame.get_by_role("alert")).to_contain_text("allow-same-origin")


@pytest.mark.parametrize(
    "link",
    ["index.html", "exercises.html", "learn.html?lam=x&lesson=4", "proof.html", "vae.html", "gan.html"],
)
def test_a_page_has_no_serious_accessibility_finding(browser, site, link):
    with confined(browser, site.as_uri()) as page:
        page.goto(f"{site.as_uri()}/{link}")
        expect(page.locator("h1, h2, [data-part=status]").first).to_be_visible()
        if link == "index.html":
            hurry_the_replay(page)
        expect(page.locator("[data-part=status]:not([data-status=certified])")).to_have_count(0)
        assert serious_findings(page) == []


def test_on_a_phone_the_ceiling_crosses_no_label_of_a_proof(each_browser, site):
    with confined(each_browser, site.as_uri(), **PHONE) as page:
        for name in FEW:
            for bound_id in proofs_of(pacviz.open_run(f"example-{name}")._folder):
                page.goto(f"{site.as_uri()}/proof.html?run=example-{name}&bound={bound_id}")
                stairs = page.get_by_role("img", name="A staircase")
                expect(stairs.locator(".annotation-text").nth(3)).to_be_attached()
                wait_for_charts(page)
                assert stairs.evaluate(CROSSED) == [], (name, bound_id)


def test_the_app_and_the_site_say_the_same(page, visit, browser, site):
    same_words(
        page, visit, browser, site, [{"lesson": 2, "lam": 50, "width": 0.02}, {"lesson": 9, "step": 5}]
    )


def same_words(page, visit, browser, site, links):
    with confined(browser, site.as_uri()) as static:
        for link in links:
            query = urlencode({"seed": SEED, "guess": 1} | link)
            visit(f"learn?{query}")
            static.goto(f"{(site / 'learn.html').as_uri()}?{query}")
            last = "Next:" if link["lesson"] < len(LESSONS) else "Previous:"
            for each in (static, page):
                expect(each.get_by_role("link", name=last)).to_be_visible()
                settle(each)
            ours = static.locator(".st-key-learn").evaluate(WORDS)
            assert len(ours) > 15 and ours == page.locator(".st-key-learn").evaluate(WORDS), query


@pytest.mark.slow
def test_the_app_and_the_site_say_the_same_at_any_stops(page, visit, browser, whole_site):
    pick = random.Random(0).choice
    links = [
        {"lesson": number, "seed": seed}
        | {control.name: pick([*(control.static_stops or control.stops)]) for control in lesson.controls}
        for number, lesson in LESSONS.items()
        for seed in (SEED, SEED + 2)
    ]
    same_words(page, visit, browser, whole_site, links)


@pytest.mark.slow
def test_the_whole_site_is_at_most_40_mb_and_each_kind_of_link_in_it_opens(browser, whole_site):
    assert sum(file.stat().st_size for file in whole_site.rglob("*.*")) <= 40e6
    packs = (unpacked(file.read_text()) for file in whole_site.glob("files/[lp]*-*.js"))
    texts = [piece.get("html", "") for pack in packs for piece in pack["pool"] if isinstance(piece, dict)]
    texts += [file.read_text("utf-8") for file in whole_site.glob("*.html")]
    links = {html.unescape(link) for text in texts for link in re.findall(r'<a [^>]*href="(.*?)"', text)}
    kinds = {re.sub("bound_lam=[^&]*", "", link): link for link in sorted(links)}
    assert len(kinds) > 50
    with confined(browser, whole_site.as_uri(), **PHONE) as page:
        for link in kinds.values():
            page.goto(f"{whole_site.as_uri()}/{link}")
            expect(page.locator("h1, h2, [data-part=status]").first).to_be_visible()
            wait_for_charts(page)
            assert page.get_by_role("alert").all_inner_texts() == [] and page.evaluate(FITS), link
