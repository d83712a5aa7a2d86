"""Playing with a living model. How quickly it answers is for `make bench`."""

import math
import re

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from tests.browser.acts import (
    address,
    button,
    chosen,
    dragged,
    enter,
    expect_alert,
    expect_no_alert,
    go_to,
    menu,
    part,
    press,
    run_in_address,
    slider,
    textbox,
    unfold,
    upload,
    value,
    wait_for_address,
)
from tests.browser.waiting import settle
from tests.support import wait_until

PICTURE = "document.querySelector('.pv-scene > canvas:nth-of-type(2)').toDataURL()"
SET_HIDDEN = """(hidden) => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true })
  document.dispatchEvent(new Event("visibilitychange"))
}"""


def expect_another_picture(page, before):
    page.wait_for_function(f"(before) => {PICTURE} !== before", arg=before, polling=100)


def expect_settled(page):
    settle(page)  # Until the last move has been answered, the state is that of the move before.
    expect(part(page, "tag")).to_have_text("Exploring")
    expect(part(page, "state")).to_have_text("Settled")


def expect_answer_during_drag(page, label, share, terms):
    """The model must be at rest, so that whatever changes is an answer to this drag."""
    before, picture = {term: value(page, term).inner_text() for term in terms}, page.evaluate(PICTURE)
    with dragged(page, slider(page, label), share):
        for term, text in before.items():
            expect(value(page, term)).not_to_have_text(re.compile(f"^({re.escape(text)}|–)$"))
        expect_another_picture(page, picture)


def expect_sources(page, pictures):
    """`pictures` has, for each term that has a picture of its own, its name and words of its caption."""
    scene, caption = part(page, "scene"), part(page, "caption")
    for term in part(page, "terms").locator("[data-term]").all():
        name, words = pictures.pop(term.get_attribute("data-term"), ("Samples", re.compile(r"\w+ \w+")))
        term.hover()
        expect(scene).to_have_attribute("aria-label", re.compile(f"^{name} at"))
        expect(caption).to_be_visible()
        expect(caption).to_contain_text(words)
    assert pictures == {}
    part(page, "title").hover()
    expect(caption).to_be_hidden()
    expect(scene).to_have_attribute("aria-label", re.compile("^Samples at"))


def test_a_vae_follows_the_mouse_the_keys_and_typed_numbers_and_only_train_makes_a_run(page, visit, server):
    store = server[1]
    before = set(store.run_ids())
    visit("vae?run=example-vae-circle&details=true")
    expect(part(page, "status")).to_contain_text("certified")
    certified = value(page, "total").inner_text()

    slider(page, "Kφ").press("ArrowRight")
    expect_settled(page)
    expect(slider(page, "Kφ")).to_be_focused()
    assert float(textbox(page, "Kφ").input_value()) > 2
    expect(part(page, "status")).to_contain_text("estimate")
    expect(chosen(page, "Run")).to_contain_text("exploring")
    expect(button(page, "Save samples")).to_be_disabled()
    wait_for_address(page, **{"from": "example-vae-circle"})
    assert "run" not in address(page)

    expect_answer_during_drag(page, "λ", 0.9, ["empirical", "kl", "exponential_moment", "total"])
    expect_settled(page)
    expect_answer_during_drag(page, "Kθ", 0.9, ["empirical", "average_distance", "total"])
    expect(page.locator("[data-term=total] .pv-mark").nth(1)).to_be_attached()
    expect(part(page, "terms").locator(".pv-halo", has_text="Kθ").first).to_be_attached()
    diameter = ("Diameter", "Δ is the longest distance")
    expect_sources(
        page,
        {
            "empirical": ("Reconstructions", "from a row to its reconstruction"),
            "kl": ("Latent space", "one row's posterior"),
            "average_distance": diameter,
            "exponential_moment": diameter,
        },
    )

    press(page, "Reset")
    expect(textbox(page, "Kθ")).to_have_value("2")
    expect(textbox(page, "λ")).to_have_value("n")
    expect(part(page, "title")).to_have_text("VAE on circle")
    expect(page.locator(".pv-mark:visible")).to_have_count(0)

    for label, text, shown in [("n", "1e4", "10,000"), ("n", "20,000", "20,000"), ("δ", "3e-4", "0.0003")]:
        confidence = value(page, "confidence").inner_text()
        enter(page, label, text)
        expect(slider(page, label)).to_have_attribute("aria-valuetext", shown)
        expect(value(page, "confidence")).not_to_have_text(confidence)
    enter(page, "λ", "n/2")
    wait_for_address(page, n="20000", delta="0.0003", lam="n/2")
    expect(value(page, "confidence")).to_have_text(f"{math.log(1 / 3e-4) / 10_000:.4g}")
    expect_no_alert(page)

    enter(page, "Kθ", "steep")
    expect_alert(page, "Kθ")
    enter(page, "δ", "0.1")
    expect(value(page, "confidence")).to_have_text(f"{math.log(1 / 0.1) / 10_000:.4g}")
    expect(textbox(page, "Kθ")).to_have_value("steep")
    expect(textbox(page, "Kθ")).to_have_attribute("aria-invalid", "true")

    press(page, "↩ Back to the example")
    expect(value(page, "total")).to_have_text(certified)
    expect(textbox(page, "Kθ")).to_have_value("2")
    expect_no_alert(page)
    wait_for_address(page, run="example-vae-circle", delta="0.05")
    assert set(store.run_ids()) == before

    unfold(page, "More settings")
    menu(page, "Dataset").select_option("ring")
    for label, text in {"Kθ": "3", "n": "4e2", "λ": "n/2", "Seed": "7", "Steps": "20"}.items():
        enter(page, label, text)
    press(page, "Train")
    run = run_in_address(page, store)
    assert (run.settings.dataset, run.settings.k_decoder, run.settings.seed) == ("ring", 3, 7)
    assert (run.plan.n, run.plan.lam) == (400, 200)
    expect(part(page, "status")).to_contain_text("certified")
    expect(part(page, "tag")).to_have_text("Your run")
    expect(menu(page, "Run")).to_have_value(run.id)
    assert set(store.run_ids()) - before == {run.id}
    assert not re.search("sweep|picking this run", page.locator(".pv-result").text_content())
    with page.expect_download() as started:
        press(page, "Save samples")
    assert started.value.suggested_filename == f"{run.id}-samples.csv"
    assert pd.read_csv(started.value.path()).shape == (5000, 2)


def test_a_gan_follows_sigma0_and_keeps_its_choices_as_an_ebgan(page, visit):
    visit("gan?run=example-wgan-grid")
    expect(part(page, "status")).to_contain_text("certified")
    enter(page, "σ₀", "3e-4")
    wait_for_address(page, sigma0="0.0003")
    expect(part(page, "status")).to_contain_text("estimate")
    expect_sources(
        page,
        {
            "empirical": ("Matching", "U is the mean length"),
            "kl": ("Prior", "away from the prior's"),
            "exponential_moment": ("Diameter", "Δ is the longest distance"),
        },
    )

    expect_settled(page)
    expect_answer_during_drag(page, "σ₀", 0.98, ["empirical", "kl", "total"])
    enter(page, "λ", "100")  # An automatic λ would make up for K.
    wait_for_address(page, lam="100")
    for label, term in {
        "Critic's K": "exponential_moment",
        "n": "exponential_moment",
        "δ": "confidence",
    }.items():
        before = value(page, term).inner_text()
        with dragged(page, slider(page, label), 0.05):
            expect(value(page, term)).not_to_have_text(before)

    enter(page, "δ", "0.01")
    menu(page, "Model").select_option("ebgan")
    expect(part(page, "title")).to_have_text("EBGAN on grid")
    expect(textbox(page, "δ")).to_have_value("0.01")
    wait_for_address(page, model="ebgan", dataset="grid", delta="0.01")
    expect_no_alert(page)


def test_a_hidden_tab_rests_while_another_settles_and_goes_on_when_it_is_shown(page, other_tab, visit):
    visit("vae?from=example-vae-circle")
    expect_settled(page)
    picture, distance = page.evaluate(PICTURE), value(page, "average_distance").inner_text()
    page.evaluate(SET_HIDDEN, True)
    enter(page, "Kθ", "4")
    expect(value(page, "average_distance")).not_to_have_text(distance)  # A formula, so the order has arrived.

    other_tab.goto(page.url.partition("?")[0] + "?from=example-vae-circle&k_decoder=4")
    expect_settled(other_tab)
    expect(part(page, "state")).to_have_text("Learning")
    assert page.evaluate(PICTURE) == picture
    page.evaluate(SET_HIDDEN, False)
    expect_another_picture(page, picture)
    expect_settled(page)


def test_the_buttons_mean_the_model_on_show_and_a_run_that_ends_meanwhile_takes_no_place(page, visit, server):
    store = server[1]
    visit("vae?run=example-vae-circle&steps=100000&n=200")
    press(page, "Train")
    run = run_in_address(page, store)
    expect(part(page, "state")).to_contain_text("Training")
    unfold(page, "The bound against λ")
    expect(button(page, "Retrain at this λ")).to_be_visible()

    menu(page, "Dataset").select_option("ring")
    wait_for_address(page, dataset="ring", **{"from": run.id})
    expect(button(page, "Stop")).to_be_disabled()
    run.request_stop()
    wait_until(lambda: not run.progress().active)
    enter(page, "δ", "0.1")
    wait_for_address(page, delta="0.1", **{"from": run.id})
    expect(part(page, "title")).to_have_text("VAE on ring")
    expect(button(page, "Save samples")).to_be_disabled()
    for name in ("Resume", "Retrain at this λ"):
        expect(button(page, name)).to_be_hidden()

    menu(page, "Run").select_option(run.id)
    expect(part(page, "title")).to_contain_text("VAE on circle")
    expect(part(page, "status")).to_contain_text("certified")
    expect(menu(page, "Dataset")).to_have_value("circle")
    wait_for_address(page, run=run.id, dataset="circle", delta="0.05")
    before = store.run_ids()
    press(page, "Resume")
    expect(part(page, "state")).to_contain_text("Training")
    assert run.progress().active and store.run_ids() == before


def test_ones_own_file_is_explored_and_stop_keeps_the_focus_and_shows_the_certificate(page, visit, server):
    visit("data")
    rows = np.random.default_rng(0).integers([17, 31], size=(200, 2))
    upload(page, "mine.csv", "tall,wide\n" + "".join(f"{tall},{wide}\n" for tall, wide in rows))
    expect(button(page, "Train a VAE")).to_be_visible()
    expect(page.get_by_role("button", name="Remove mine.csv (")).to_be_visible()
    go_to(page, "VAE lab")
    menu(page, "Run").select_option("example-vae-circle")
    own = menu(page, "Dataset").locator("option", has_text="mine.csv")
    menu(page, "Dataset").select_option(own.get_attribute("value"))
    expect(part(page, "title")).to_have_text("VAE on mine.csv")
    expect(part(page, "scene")).to_contain_text("tall")
    expect_settled(page)
    expect_answer_during_drag(page, "λ", 0.95, ["empirical"])  # Its bound is `held-out`, which has no KL.

    unfold(page, "More settings")
    enter(page, "Steps", "40,000")
    press(page, "Train")
    assert run_in_address(page, server[1]).launch.data.name == "mine.csv"
    expect(part(page, "state")).to_contain_text("Training")
    press(page, "Pause")
    expect(part(page, "status")).to_contain_text("estimate")
    button(page, "Stop").press("Enter")
    expect(part(page, "state")).to_have_text("Stopped")
    expect(part(page, "status")).to_contain_text("certified")
    expect(button(page, "Resume")).to_be_focused()
