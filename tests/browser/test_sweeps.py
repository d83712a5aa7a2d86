from playwright.sync_api import expect

import pacviz
from pacviz.bounds.result import round_up
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from tests.browser.acts import (
    button,
    download,
    enter,
    expect_alert,
    expect_none,
    in_address,
    part,
    press,
    run_in_address,
    textbox,
    value,
)
from tests.browser.waiting import resize, settle
from tests.support import slots_taken, wait_until

# A chart's labels and legend entries that do not lie wholly within the chart and the legend's box.
CUT = """(chart) => {
  const within = (node, outer) => {
    const [a, b] = [node.getBoundingClientRect(), outer.getBoundingClientRect()]
    return a.left >= b.left - 1 && a.right <= b.right + 1 && a.top >= b.top - 1 && a.bottom <= b.bottom + 1
  }
  return [...chart.querySelectorAll(".legendtext, .annotation-text")]
    .filter((text) => !within(text, chart)
      || !within(text, text.closest(".legend")?.querySelector(".bg") ?? chart))
    .map((text) => text.textContent)
}"""


def wait_until_finished(page, sweep):
    """The page names a best run as soon as one run has finished."""
    wait_until(lambda: Results(sweep).state == "finished")
    expect_none(page.get_by_text("runs are done"))
    settle(page)


def test_a_sweep_fills_in_live_and_its_best_run_opens_with_the_same_certificate(page, visit, server):
    visit("sweeps?model=vae&dataset=penguins&steps=60&lam=1e-60,n&k_encoder=-1")
    expect_alert(page, "Ignored in the link: Kφ")
    expect(page.get_by_text("Best of R = 5 runs")).to_be_visible()  # The example.
    enter(page, "Seed", "1,100")
    expect(page.get_by_text("is read as 2 values")).to_be_visible()
    enter(page, "Seed", "0, 1")
    expect(page.get_by_text("is read as 2 values")).to_have_count(0)  # The button's name has not changed.
    with slots_taken(server[1].home):  # Or the sweep may end before the browser has shown its progress.
        press(page, "Train 4 runs")
        sweep = Sweep.open(server[1], in_address(page, "sweep"))
        expect(page.get_by_text("of 4 runs are done")).to_be_visible()
    wait_until_finished(page, sweep)
    expect(page.get_by_text("Best of R = 4 runs")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(["Seed = 0 failed: Diverged", "Seed = 1 failed"])
    expect(page.locator(".pv-figure .scatterlayer .point").first).to_be_attached()
    expect(page.get_by_role("img", name="Generated samples")).to_contain_text("Seed = 1")
    total = round_up(Results(sweep).best("vae-4.3")[1].total)
    expect(page.get_by_text(f"is at most {total}, for the complete rows")).to_be_visible()

    page.get_by_text("The papers").click()
    expect(page.get_by_text("Shipped")).to_be_visible()
    ours = round_up(EXPERIMENTS["vae-table-1"].shipped()["rows"][0]["total"])
    for cell in (ours, "99.8"):
        expect(page.get_by_role("cell", name=cell, exact=True)).to_be_attached()
    settle(page)
    page.get_by_text("GAN paper, Figure 2").click()
    expect(page.get_by_role("columnheader", name="form ii (certified)")).to_be_attached()

    settle(page)
    page.get_by_text("Your sweeps").click()
    expect(link := page.get_by_role("link", name="Open it in the lab")).to_be_visible()
    settle(page)
    link.click()
    expect(part(page, "tag")).to_have_text("Your run")
    expect(value(page, "total")).to_have_text(total)
    picked = in_address(page, "run")
    press(page, "Train")  # Training it again does not undo the pick.
    page.wait_for_url(lambda url: picked not in url and "best=true" in url)
    again = run_in_address(page, server[1])
    wait_until(lambda: not again.progress().active)
    expect(part(page, "state")).to_have_text("Finished")
    expect(value(page, "total")).to_have_text(total)


def test_the_curves_show_the_best_runs_certificate_and_their_whole_legends_on_any_screen(page, visit, server):
    total = round_up(Results(Sweep.open(server[1], "example-sigma0")).best("gan-3.1-ii")[1].total)
    visit("sweeps?sweep=example-sigma0")
    charts = page.get_by_role("img", name="The terms of")
    for width in (1366, 1024, 375):
        resize(page, width)
        expect(charts.last.locator(".legendtext").nth(5)).to_be_attached()
        assert [chart.evaluate(CUT) for chart in charts.all()] == [[]] * charts.count()
    expect(charts.first.locator(".annotation-text")).to_contain_text(total)
    page.get_by_label("Save this chart").first.press("Enter")
    saved = download(page, button(page, "SVG")).read_text("utf-8")
    page.set_content(saved)
    assert saved.count(total) >= 2 and page.locator("svg").first.evaluate(CUT) == []


def test_the_bound_chooses_a_mixtures_k_from_the_form(page, visit, server):
    visit("sweeps?model=wgan&dataset=ring&n=300&steps=40")
    expect(textbox(page, "Critic's K")).to_be_visible()
    expect(textbox(page, "K")).to_have_count(0)
    page.get_by_text("mixture", exact=True).click()
    enter(page, "K", "8, 1, 2")
    expect(textbox(page, "Critic's K")).to_have_count(0)
    expect(textbox(page, "σ₀")).to_have_attribute("placeholder", "default")  # Not the dense generator's.
    press(page, "Train 3 runs")
    wait_until_finished(page, sweep := Sweep.open(server[1], in_address(page, "sweep")))
    expect(page.get_by_text("Best of R = 3 runs, certified at δ/R: K =")).to_be_visible()
    runs = [pacviz.Run(run) for run in sweep.runs()]
    total, k = min(
        (run.bound("gan-3.1-ii", delta=0.05 / 3).total, k) for run, k in zip(runs, (8, 1, 2), strict=True)
    )
    chart = page.get_by_role("img", name="The terms of").first
    expect(chart.locator(".xtick text")).to_have_text(["1", "2", "8"])
    expect(chart.locator(".annotation-text")).to_contain_text(round_up(total))
    expect(page.get_by_role("row").filter(has_text=round_up(total)).get_by_role("cell").first).to_have_text(
        str(k)
    )
