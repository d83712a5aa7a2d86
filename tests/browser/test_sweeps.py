from playwright.sync_api import expect

from pacviz.bounds.result import round_up
from pacviz.runs.papers.catalogue import EXPERIMENTS
from pacviz.runs.sweeps.folder import Sweep
from pacviz.runs.sweeps.results import Results
from tests.browser.acts import enter, in_address, part, press, run_in_address, value
from tests.support import wait_until


def test_a_sweep_fills_in_live_and_its_best_run_opens_with_the_same_certificate(page, visit, server):
    visit("sweeps?model=vae&dataset=penguins&steps=60&lam=1e-60,n&k_encoder=-1")
    expect(page.get_by_role("alert")).to_contain_text("Ignored in the link: Kφ")
    expect(page.get_by_text("Best of R = 5 runs")).to_be_visible()  # The example.
    enter(page, "Seed", "1,100")
    expect(page.get_by_text("is read as 2 values")).to_be_visible()
    enter(page, "Seed", "0, 1")
    press(page, "Train 4 runs")
    sweep = Sweep.open(server[1], in_address(page, "sweep"))
    expect(page.get_by_text("of 4 runs are done")).to_be_visible()
    expect(page.get_by_text("Best of R = 4 runs")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text(["Seed = 0 failed: Diverged", "Seed = 1 failed"])
    expect(page.locator(".pv-figure .barlayer .point").first).to_be_attached()
    expect(page.get_by_role("img", name="Generated samples")).to_contain_text("Seed = 1")
    total = round_up(Results(sweep).best("vae-4.3")[1].total)
    expect(page.get_by_text(f"is at most {total}, for the complete rows")).to_be_visible()

    page.get_by_text("The papers").click()
    expect(page.get_by_text("Shipped")).to_be_visible()
    ours = round_up(EXPERIMENTS["vae-table-1"].shipped()["rows"][0]["total"])
    for cell in (ours, "99.8"):
        expect(page.get_by_role("cell", name=cell, exact=True)).to_be_attached()
    page.get_by_text("GAN paper, Figure 2").click()
    expect(page.get_by_role("columnheader", name="form ii (certified)")).to_be_attached()

    page.get_by_text("Your sweeps").click()
    page.get_by_role("link", name="Open it in the lab").click()
    expect(part(page, "tag")).to_have_text("Your run")
    expect(value(page, "total")).to_have_text(total)
    picked = in_address(page, "run")
    press(page, "Train")  # Training it again does not undo the pick.
    page.wait_for_url(lambda url: picked not in url and "best=true" in url)
    wait_until(lambda: not run_in_address(page, server[1]).progress().active)
    expect(part(page, "state")).to_have_text("Finished")
    expect(value(page, "total")).to_have_text(total)
