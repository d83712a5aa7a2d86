import re

from playwright.sync_api import expect

import pacviz
from pacviz.bounds.result import round_up
from pacviz.course.budgets import spending
from pacviz.course.handout import handout
from pacviz.course.lessons import LESSONS, coins, confidence, posterior
from tests.browser.acts import (
    choose,
    enter,
    expect_alert,
    expect_no_alert,
    expect_none,
    go_to,
    part,
    pick,
    slider,
)
from tests.browser.waiting import settle, wait_for_charts

FAULTS = ".katex-error, [data-testid=stException], [data-testid=stAlert]"


def result(page, label):
    return page.locator(".pv-results > div").filter(has_text=re.compile(f"^{re.escape(label)}")).locator("dd")


def follow(page, link):
    settle(page)
    page.get_by_role("link", name=link).press("Enter")


def from_evidence(name, bound_id, **options):
    return round_up(pacviz.open_run(f"example-{name}").bound(bound_id, **options).total)


def moves():
    """For each lesson: a slider, a key, the result that follows it, and that result as Python gives it."""
    winner = coins.winner_error(3, 10_000)
    paid = pacviz.bound("held-out", n=100, empirical=winner, diameter=1, decoders=10_000)
    bell = posterior.Posterior.of(LESSONS[2].state(seed=3, centre=0.36))
    honest = confidence.failures(LESSONS[3].state(seed=3, coins=1000))
    wave = pacviz.open_run("example-wgan-uniform-manifold").summary()
    measured = {"empirical": wave["measured"]["transport"], "kl": wave["measured"]["log_density_ratio"]}
    cube = pacviz.bound(
        "gan-3.1-ii", n=wave["n"], lam=wave["lam"], diameter=10 * wave["diameter"], **measured
    )
    return [
        ("Number of coins", "End", "Bound that pays", round_up(paid.total)),
        ("Centre", "ArrowRight", "Linear bound", round_up(bell.linear.total)),
        ("Number of coins", "End", "Failures", str(honest)),
        ("λ in the bound", "Home", "Bound (", from_evidence("vae-two-gaussians", "vae-5.1", lam=200)),
        ("K, for both networks", "Home", "Bound (", from_evidence("vae-two-gaussians-k1", "vae-4.3")),
        ("λ in training", "End", "Bound (", from_evidence("vae-two-gaussians-lam-100n", "vae-5.2", lam="n")),
        ("σ₀, the prior's width", "End", "Bound (", from_evidence("wgan-ring-sigma-0.1", "gan-3.1-ii")),
        ("Dimension D", "End", "Formula by diameter", round_up(cube.total)),
        ("Step", "End", "After this step", from_evidence("vae-two-gaussians", "vae-4.3")),
        ("The witness's corner", "Home", "Floor", "0.2"),
        (
            "K, the number of centres",
            "End",
            "Had K",
            from_evidence("wgan-ring-mixture-n4000-k32", "gan-3.1-ii"),
        ),
        ("The prior's share", "End", "Held out", round_up(spending(4000, 0.975).totals["gan-3.1-ii"])),
        ("n, the number of questions", "Home", "Inverted kl", round_up(1 - (0.05 / 1000 / 20) ** (1 / 100))),
    ]


def test_a_student_walks_every_lesson_by_keyboard_on_a_phone(page, visit):
    page.set_viewport_size({"width": 390, "height": 800})
    visit("learn?seed=3")
    for (number, lesson), (control, key, label, number_text) in zip(LESSONS.items(), moves(), strict=True):
        expect(page.get_by_role("heading", name=lesson.question)).to_be_in_viewport()
        settle(page)  # Until then, parts of the last lesson are still there.
        expect(page.get_by_text("once you have made your prediction")).to_be_visible()
        prediction = lesson.prediction()
        choose(page, list(prediction.choices)[prediction.right])
        expect(page.get_by_text("Right", exact=True)).to_be_visible()
        expect(page.get_by_text("once you have made your prediction")).to_have_count(0)

        settle(page)
        slider(page, control).press(key)
        expect(result(page, label)).to_have_text(number_text)
        if number == 3:
            assert int(number_text) <= 50
            for method in ("model", "prior"):
                choose(page, confidence.METHODS[method])
                count = confidence.failures(LESSONS[3].state(seed=3, coins=1000, method=method))
                expect(result(page, label)).to_have_text(str(count))
                assert count > 50

        expect(page.locator(".pv-figure [role=img][aria-label] .main-svg").first).to_be_visible()
        expect_none(page.locator(FAULTS))
        wait_for_charts(page)
        assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")
        if number < len(LESSONS):
            follow(page, "Next:")

    for number in range(len(LESSONS) - 1, 6, -1):
        follow(page, f"Previous: {LESSONS[number].title}")
        expect(page.get_by_role("heading", name=LESSONS[number].question)).to_be_visible()
    wide = from_evidence("wgan-ring-sigma-0.1", "gan-3.1-ii")
    expect(result(page, "Bound (")).to_have_text([wide])  # As it was left.
    expect(page.get_by_role("link", name="Open this in the GAN lab")).to_have_count(1)
    follow(page, "Open this in the GAN lab")
    expect(part(page, "sentence")).to_contain_text(f"is at most {wide}")
    expect_none(page.get_by_text("Ignored in the link"))


def test_a_link_restores_a_lesson_hides_controls_and_names_what_it_ignored(page, visit):
    visit("learn?lesson=2&posterior=gibbs&lam=50&seed=5&width=7&guess=1&hide=lam,seed,answer")
    state = LESSONS[2].state(posterior="gibbs", lam=50, seed=5)
    expect(result(page, "Linear bound")).to_have_text(round_up(posterior.Posterior.of(state).linear.total))
    expect(page.get_by_role("alert")).to_contain_text(["Ignored in the link: width must be one of"])
    wait_for_charts(page)
    expect(slider(page, "λ")).to_have_count(0)
    expect(page.get_by_text(re.compile("^(Seed|The answer|Not quite)"))).to_have_count(0)

    slider(page, "Width").press("ArrowLeft")
    page.wait_for_url(re.compile("posterior=bell.*width=0.05.*hide=lam"))
    bell = round_up(posterior.Posterior.of(state | {"posterior": "bell", "width": 0.05}).linear.total)
    expect(result(page, "Linear bound")).to_have_text(bell)
    settle(page)
    page.get_by_role("link", name="Open this in the calculator").click()
    expect(page.get_by_text(f"is at most {bell}.")).to_be_visible()
    expect_none(page.get_by_text("Ignored in the link"))

    page.wait_for_url(re.compile("calculator.*target="))
    go_to(page, "Learn")
    expect(result(page, "Linear bound")).to_have_text(bell)
    pick(page, "Lesson", LESSONS[3].title)
    page.wait_for_url(re.compile("lesson=3.*seed=5.*hide=.*answer"))


def test_a_control_does_not_move_a_hidden_one(page, visit):
    visit("learn?lesson=2&posterior=gibbs&hide=posterior")
    expect(page.get_by_text("Centre changes nothing here")).to_be_visible()
    slider(page, "Centre").press("End")
    page.wait_for_url(re.compile("posterior=gibbs&centre=1"))
    gibbs = posterior.Posterior.of(LESSONS[2].state(posterior="gibbs"))
    expect(result(page, "Linear bound")).to_have_text(round_up(gibbs.linear.total))


def test_the_keys_links_show_the_keys_answers(page, visit):
    for exercise in handout(7, answers=True, url="")["exercises"][:5]:
        answers = dict(zip("abcd", exercise["parts"], strict=False))
        for label, url in exercise["links"].items():
            visit(url.removeprefix("/"))
            for letter in re.findall(r"\((\w)\)", label):
                expect(page.get_by_test_id("stMain")).to_contain_text(answers[letter]["answer"])
            expect_no_alert(page)


def test_a_lesson_leads_to_a_live_lab_and_a_lab_to_the_proof_of_what_it_shows(page, visit):
    visit("learn?lesson=5&k=1")
    page.get_by_role("link", name="Play Kφ and Kθ").click()
    expect(part(page, "tag")).to_have_text("Exploring")
    expect(page.locator(".pv-sliding:visible")).to_have_count(2)
    enter(page, "Kθ", "2")
    page.wait_for_url(re.compile("k_encoder=1.*k_decoder=2"))
    expect(part(page, "proof")).to_be_hidden()  # An explored model has none.

    visit("vae?run=example-vae-circle&bound=vae-5.2&bound_lam=10000&delta=0.01")
    total = from_evidence("vae-circle", "vae-5.2", lam=10_000, delta=0.01)
    expect(part(page, "sentence")).to_contain_text(f"at most {total}")
    page.goto(part(page, "proof").evaluate("link => link.href"))
    expect(result(page, "After this step (certified)")).to_have_text(total)
    choose(page, "Theorem 4.3, matched")
    matched = from_evidence("vae-circle", "vae-matched", delta=0.01)
    expect(result(page, "After this step (certified)")).to_have_text(matched)
    expect_none(page.locator(FAULTS))


def test_a_proofs_link_names_what_it_ignored(page, visit):
    visit("proof?run=example-wgan-ring&bound=vae-4.3&bound_lam=7&frame=3&delta=2")
    expect(page.get_by_role("alert")).to_contain_text(["delta", "λ = 7 is not on", "bound must be one of"])
    expect(page.get_by_text("only a run's last frame is measured in full").first).to_be_visible()
    page.get_by_role("combobox", name="Run").click()
    page.keyboard.type("airports")
    page.get_by_role("option", name="Example · VAE on airports").click()
    expect(result(page, "After this step (certified)")).to_have_text(from_evidence("vae-airports", "vae-4.3"))
    visit("proof?run=example-vae-gaussian-manifold")
    expect_alert(page, "none of the bounds")
    expect(page.get_by_text("turns vacuous at step 5")).to_be_visible()
