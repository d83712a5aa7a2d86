"""A lab's buttons act on what the screen shows."""

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.acts import address, part, run_in_address, wait_for_address

RUN = "example-vae-airports"
SAVE_AT_ONCE = """(box) => {
  const { line } = document.querySelector(".pv").panel
  const onNews = line.onNews
  line.onNews = (news) => {
    onNews(news)
    const html = box.parentNode.querySelector(".pv-export button:last-child")
    if (news.shown) requestAnimationFrame(() => html.click())
  }
}"""

# Opens another run, and uses the player and the λ slider before that run's frames have come.
PLAY_MEANWHILE = """({ panel }, run) => new Promise((done) => {
  const { line, part } = panel, onNews = line.onNews
  line.onNews = (news) => {
    onNews(news)
    if (!news.shown) return
    for (const name of ["frame", "lam"]) part[name].dispatchEvent(new Event("input"))
    for (const name of ["play", "toBest"]) part[name].click()
    done()
  }
  line.send({ open: run })
})"""
MOVE_AS_IT_OPENS = """(fold) => {
  fold.closest("[data-part=details]").open = fold.open = true
  const slider = fold.querySelector("input")
  slider.stepDown()
  slider.dispatchEvent(new Event("input"))
}"""


def type_in(page, setting, text):
    page.locator(f"#pv-{setting}").evaluate(
        "(box, text) => { box.value = text; box.dispatchEvent(new Event('change')) }", text
    )


def test_a_chart_that_is_saved_as_delta_changes_has_the_new_certificate(page, visit):
    visit(f"vae?run={RUN}")
    expect(part(page, "status")).to_contain_text("certified")
    part(page, "bar").evaluate(SAVE_AT_ONCE)
    with page.expect_download() as saved, page.expect_response("**/figure?*") as figure:
        type_in(page, "delta", "0.002")
    assert "99.8%" in figure.value.text() and "99.8%" in saved.value.path().read_text()


def test_samples_are_those_of_the_frame_on_show(page, visit, server):
    run = server[1].open(RUN)
    visit(f"vae?run={RUN}&frame=3")
    expect(part(page, "status")).to_contain_text("estimate")
    with page.expect_download() as saved:
        part(page, "samples").click()
    assert saved.value.suggested_filename == f"{RUN}-step-{run.plan.frame_steps[3]}-samples.csv"
    table, scaling = pd.read_csv(saved.value.path()), run.plan.space.scaling
    assert tuple(table.columns) == run.plan.space.columns
    scaled = (table.to_numpy() - scaling.centre) / scaling.spread
    assert scaled == pytest.approx(run.arrays(3)["generated"].astype(np.float64), abs=0.01)


def test_moves_that_wait_for_the_server_keep_their_order(page, visit):
    visit(f"vae?run={RUN}")
    expect(part(page, "status")).to_contain_text("certified")
    page.evaluate("""() => {
      for (const [name, text] of [["delta", "0.1"], ["lam", "2n"], ["dataset", "circle"], ["lam", "3n"]]) {
        document.querySelector(".pv").panel.set(name, text)
      }
    }""")
    page.wait_for_url("**dataset=circle**")
    assert address(page)["lam"] == "3n"


def test_train_looks_disabled_while_a_box_is_refused_and_takes_a_correction_at_once(page, visit, server):
    visit(f"vae?run={RUN}&steps=2")
    expect(part(page, "train")).to_be_enabled()
    type_in(page, "k_encoder", "steep")
    expect(page.get_by_role("alert")).to_be_visible()
    assert part(page, "train").is_disabled()
    # The click comes before the server has confirmed the correction.
    page.locator("#pv-k_encoder").evaluate("""(box) => {
      box.value = "3"
      box.dispatchEvent(new Event("change"))
      document.querySelector("[data-part=train]").click()
    }""")
    assert run_in_address(page, server[1]).settings.k_encoder == 3


def test_the_player_and_lam_can_be_used_before_a_run_or_a_fold_has_been_drawn(page, visit, server):
    visit(f"vae?run={RUN}")
    assert page.locator(".st-key-lab-vae .pv").count() == 1  # `settle` knows a loading lab by this class.
    page.locator(".pv").evaluate(PLAY_MEANWHILE, "example-vae-circle")
    expect(part(page, "title")).to_contain_text("VAE on circle")
    expect(part(page, "status")).to_contain_text("certified")
    assert address(page).keys().isdisjoint({"frame", "bound_lam"})

    plan = server[1].open("example-vae-circle").plan
    part(page, "againstLam").evaluate(MOVE_AS_IT_OPENS)
    wait_for_address(page, bound_lam=f"{max(lam for lam in plan.lam_grid if lam < plan.lam):g}")
