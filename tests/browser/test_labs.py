import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

from pacviz.api import Run
from pacviz.bounds.result import round_up
from pacviz.runs import report
from tests.browser.acts import (
    button,
    dragged,
    enter,
    expect_alert,
    expect_no_alert,
    go_to,
    hurry_the_replay,
    menu,
    part,
    press,
    reload,
    run_in_address,
    slider,
    textbox,
    unfold,
    value,
)
from tests.browser.waiting import resize, settle

VAE, GAN = "vae?run=example-vae-two-gaussians", "gan?run=example-wgan-ring"
MANIFOLD = "vae?run=example-vae-gaussian-manifold"
SHOWS_AN_ESTIMATE = "document.querySelector('[data-part=status]')?.dataset.status === 'estimate'"
CHARTS = "[...document.querySelectorAll('.pv-chart > *')]"


@pytest.mark.parametrize(("lab", "bound_id"), [(VAE, "vae-4.3"), (GAN, "gan-3.1-ii")])
def test_train_watch_drag_reload_and_stop(page, visit, server, lab, bound_id):
    visit(f"{lab}&steps=40000&n=500")
    expect(part(page, "status")).to_contain_text("estimate")
    expect(part(page, "scene")).to_have_attribute("data-kind", "points")
    page.evaluate(f"window.charts = {CHARTS}")
    press(page, "Train")
    expect(part(page, "state")).to_contain_text("Training")
    expect(part(page, "status")).to_contain_text("estimate")
    run = run_in_address(page, server[1])
    unfold(page, "The bound against λ")

    for _ in range(5):
        before = value(page, "empirical").inner_text()
        expect(value(page, "empirical")).not_to_have_text(before)
    moment = value(page, "exponential_moment").inner_text()
    with dragged(page, part(page, "lam"), 0.9):
        expect(value(page, "exponential_moment")).not_to_have_text(moment)
    assert page.evaluate("charts.length >= 8 && charts.every((chart) => chart.isConnected)")

    page.wait_for_url(re.compile("bound_lam="))
    reload(page)
    expect(part(page, "state")).to_contain_text("Training")
    press(page, "◆ Training λ")  # Enabled only because the link kept the dragged λ.
    assert run.progress().state == "running"
    press(page, "Stop")
    expect(part(page, "state")).to_have_text("Stopped")
    expect(part(page, "status")).to_contain_text("certified")
    expect(button(page, "Resume")).to_be_enabled()
    total = round_up(Run(run).bound(bound_id).total)
    expect(part(page, "sentence")).to_contain_text(re.compile(rf"With probability 95%, .* at most {total}\."))

    visit(lab.partition("?")[0])  # Coming back with no link finds the run.
    expect(value(page, "total")).to_have_text(total)


def test_the_start_page_replays_an_example_and_is_one_step_back_from_a_lab(page, visit, server):
    visit("")
    page.wait_for_function(SHOWS_AN_ESTIMATE)  # In every frame, so that the replay cannot be missed.
    expect(part(page, "tag")).to_have_text("Example")
    hurry_the_replay(page)
    expect(part(page, "play")).to_have_text("Replay")
    certified = round_up(Run(server[1].open("example-wgan-ring-mixture")).bound("gan-3.1-ii").total)
    expect(value(page, "total")).to_have_text(certified)
    part(page, "speed").select_option("0.25")
    press(page, "Replay")
    expect(part(page, "status")).to_contain_text("estimate")
    for key in ("End", "Home"):
        slider(page, "Training step").press(key)
    expect(part(page, "step")).to_contain_text("step 0 /")
    page.wait_for_url(re.compile("frame=0"))
    go_to(page, "VAE lab")
    expect(part(page, "title")).to_contain_text("VAE on")
    press(page, "Latent space")
    page.wait_for_url(re.compile("vae.*scene=Latent"))
    page.go_back()
    expect(part(page, "title")).to_contain_text("WGAN on ring")
    expect(part(page, "step")).to_contain_text("step 0 /")
    expect_no_alert(page)


def test_lam_delta_and_the_bound_answer_at_once_with_the_python_apis_numbers(page, visit, server):
    run = Run(folder := server[1].open("example-vae-two-gaussians"))
    visit(VAE)
    unfold(page, "The bound against λ")
    press(page, "★ Best λ")
    best = min(folder.plan.lam_grid, key=lambda lam: run.bound("vae-4.3", lam=lam).total)
    expect(value(page, "total")).to_have_text(round_up(run.bound("vae-4.3", lam=best).total))
    unfold(page, "Other bounds")
    press(page, "Theorem 4.2")
    expect(part(page, "status")).to_contain_text("estimate")
    expect(value(page, "total")).to_have_text(round_up(run.bound("vae-4.2", lam=best).total))
    press(page, "Held-out")
    enter(page, "δ", "0.001")
    expect(value(page, "total")).to_have_text(round_up(run.bound("held-out", delta=0.001).total))
    expect(part(page, "sentence")).to_contain_text("With probability 99.9%")
    for scene in ("Reconstructions", "Latent space"):
        press(page, scene)
        expect(part(page, "scene")).to_have_attribute("aria-label", re.compile(scene))

    press(page, "Theorem 4.3")
    unfold(page, "The bound against λ")
    press(page, "Retrain at this λ")
    retrained = run_in_address(page, server[1])
    assert retrained.plan.lam == best
    expect(textbox(page, "δ")).to_have_value("0.001")
    expect(part(page, "tag")).to_have_text("Your run")
    expect(part(page, "status")).to_contain_text("certified")
    expect(part(page, "curve")).to_contain_text("it was picked by looking")
    expect(part(page, "assumptions")).to_contain_text(f"picking this run among {len(folder.plan.lam_grid)}")
    assert not re.search("fixed in advance|sweep", page.locator(".pv-result").text_content())
    press(page, "Train")  # The same λ on the same rows is still one that was picked by looking.
    assert run_in_address(page, server[1], after=retrained).plan.candidates == len(folder.plan.lam_grid)


def test_each_fault_of_a_link_gets_one_line_above_a_full_lab(page, visit):
    causes = {
        "run=gone": "no run 'gone'",
        "data=missing.csv": "'missing.csv'",
        "dataset=**[moons](x)**": "no dataset '**[moons](x)**'",
        "sigma0=0": "σ₀ (sigma0) must be a number above 0",
    }
    visit(f"gan?{'&'.join(causes)}")
    expect(page.get_by_role("alert")).to_contain_text(list(causes.values()))
    expect(page.get_by_role("alert")).to_have_count(len(causes))
    expect(part(page, "scene")).to_have_attribute("data-kind", "points")


def test_bad_settings_get_one_line_and_start_nothing(page, visit, server):
    visit(VAE)
    before = server[1].run_ids()
    for label, bad, good, cause in [
        ("λ", "0", "", "λ must be above 0"),
        ("δ", "1", "0.05", "below 1"),
    ]:
        enter(page, label, bad)
        expect_alert(page, cause)
        button(page, "Train").click(force=True)  # It is dimmed, and must do nothing.
        enter(page, label, good)
        expect_no_alert(page)
    assert server[1].run_ids() == before


def test_a_run_that_diverges_says_why_and_shows_no_bound(page, visit, server):
    visit(f"{VAE}&lam=1e-60&n=100")
    press(page, "Train")
    run_in_address(page, server[1])  # The explored model fails too.
    expect(part(page, "state")).to_have_text("Failed")
    expect(part(page, "sentence")).to_contain_text("Try a λ nearer to n")
    for name in ("terms", "bar", "otherBounds", "status"):
        expect(part(page, name)).to_be_hidden()


def test_a_theorem_that_does_not_apply_is_greyed_and_says_why(page, visit):
    visit(MANIFOLD)
    expect(part(page, "sentence")).to_contain_text("With probability 94%")
    total = value(page, "total").inner_text()
    unfold(page, "Other bounds")
    press(page, "Theorem 4.3")
    expect(part(page, "unmet")).to_contain_text("Theorem 4.3 does not apply to this run: it needs a domain")
    expect(value(page, "total")).to_have_text(total)


def test_many_dimensions_are_drawn_through_principal_components_or_chosen_columns(page, visit):
    visit("gan?run=example-wgan-uniform-manifold")
    expect(part(page, "scene")).to_contain_text("first principal component")
    part(page, "across").select_option(label="x7")
    expect(part(page, "scene")).to_contain_text("x7")
    press(page, "Dimension")
    expect(part(page, "scene")).to_contain_text("by manifold (3.4)")
    expect(part(page, "across")).to_be_hidden()


def test_no_label_of_the_bar_the_ladder_or_the_curve_is_cut_off_or_overprinted(page, visit):
    clashes = """(svg) => {
      const box = svg.getBoundingClientRect()
      const texts = [...svg.querySelectorAll("text")].filter((text) => text.textContent)
      const middle = ({ top, bottom }) => (top + bottom) / 2
      const apart = (a, b) => a.right <= b.left || b.right <= a.left || Math.abs(middle(a) - middle(b)) > 11
      return texts.filter((text) => {
        const own = text.getBoundingClientRect()
        const covered = texts.some((other) => other !== text && !apart(own, other.getBoundingClientRect()))
        return covered || own.left < box.left - 1 || own.right > box.right + 1
      }).map((text) => text.textContent)
    }"""
    visit("gan?run=example-wgan-ring")
    unfold(page, "Other bounds")
    expect(part(page, "ladder")).to_contain_text("The distance")
    for title, charts in {"The bound against λ": ("bar", "curve"), "Other bounds": ("ladder",)}.items():
        unfold(page, title)
        for width in (1366, 390):
            resize(page, width)
            for frame in ("0", "15", part(page, "frame").get_attribute("max")):
                part(page, "frame").fill(frame)
                settle(page)
                for name in charts:
                    assert part(page, name).evaluate(clashes) == [], (name, width, frame)
    page.set_viewport_size({"width": 1366, "height": 768})
    part(page, "frame").fill("15")
    expect(part(page, "ladder")).to_contain_text("On test rows")  # An earlier frame has no interval.


def test_the_gan_lab_trains_an_ebgan_and_draws_its_partition(page, visit, server):
    visit(GAN)
    menu(page, "Model").select_option("ebgan")
    expect(part(page, "title")).to_contain_text("EBGAN on ring")
    expect_no_alert(page)
    unfold(page, "More settings")
    enter(page, "Steps", "8")
    press(page, "Train")
    assert run_in_address(page, server[1]).launch.model == "ebgan"
    expect(part(page, "step")).to_have_text("posterior 8 / 8")
    press(page, "Partition")
    expect(part(page, "scene")).to_contain_text("too few")


@pytest.mark.parametrize("lab", [GAN, VAE, MANIFOLD])
def test_the_calculator_opens_on_a_runs_own_numbers(page, visit, server, lab):
    visit(lab)
    expect(part(page, "status")).to_contain_text("certified")
    link = part(page, "calculator").get_attribute("href")
    bound = Run(server[1].open(lab.partition("=")[2])).bound(parse_qs(urlsplit(link).query)["bound"][0])
    visit(link.removeprefix("/"))
    expect(page.get_by_text(round_up(bound.total - bound.terms["allowance"])).first).to_be_visible()
    expect_no_alert(page)


def test_a_run_shows_its_interval_and_yardsticks_and_a_click_swaps_all_pairs_for_partners(
    page, visit, server
):
    visit("vae?run=example-vae-two-gaussians&bound=w1-upper")
    summary = report.summary(server[1].open("example-vae-two-gaussians"))
    expect(part(page, "interval")).to_contain_text(summary["interval"]["sentence"])
    unfold(page, "Other bounds")
    ladder = part(page, "ladder")
    expect(ladder).to_have_attribute("aria-label", re.compile(r"The distance: 0\.2\d+ to 0\.[23]"))
    expect(part(page, "yardsticks").locator("span")).to_have_count(4)
    expect(part(page, "yardsticks").locator("span").first).to_contain_text("real rows")
    enter(page, "δ", "0.01")
    expect(part(page, "interval")).to_contain_text("With probability 99%")

    visit("vae?run=example-vae-two-gaussians&details=true")
    expect(part(page, "status")).to_have_text("certified, vacuous")
    cured = round_up(summary["bounds"]["vae-matched"]["total"])
    expect(part(page, "swapNote")).to_contain_text(f"with all rows. With partners the bound is {cured}.")
    part(page, "swap").click()
    expect(part(page, "status")).to_have_text("certified")
    expect(part(page, "swapNote")).to_contain_text("Beyond the paper")
    expect(part(page, "scene")).to_have_attribute("aria-label", re.compile("^Partners"))
    matched = summary["bounds"]["vae-matched"]["terms"]["average_distance"]
    expect(value(page, "average_distance")).to_have_text(f"{matched:.4g}")
    part(page, "swap").click()
    expect(part(page, "scene")).to_have_attribute("aria-label", re.compile("^All pairs"))

    enter(page, "λ", "n/100")
    expect(part(page, "advice")).to_contain_text("The posterior has collapsed")
    expect(part(page, "interval")).not_to_contain_text("probability")
    expect(part(page, "swapNote")).to_contain_text("With partners the bound is about")
    enter(page, "n", "10")
    expect(part(page, "swapNote")).to_contain_text("Try Held-out")
