"""Show me around. test_site.py takes the tour on the static site."""

from playwright.sync_api import expect

from tests.browser.acts import ON_TOP, button, expect_no_alert, part, press, take_tour, textbox, value

MIXTURE = "gan?run=example-wgan-ring-mixture"


def test_the_tour_is_offered_on_arrival_and_taken_by_keyboard_and_says_what_each_drag_did(page, visit):
    visit("")
    expect(button(page, "Show me around")).to_be_in_viewport()
    pointed_at, dragged = take_tour(page)
    assert 7 <= len(pointed_at) <= 10 and dragged == ["λ", "λ", "K", "n"]
    # Each slider was put back, so the last step's Train would train the example's settings.
    for label, text in {"λ": "458", "K": "8", "n": "30,000"}.items():
        expect(textbox(page, label)).to_have_value(text)
    expect_no_alert(page)


def test_the_tour_goes_back_and_can_be_left_at_any_step(page, visit):
    visit("vae?run=example-vae-circle")
    total = value(page, "total").inner_text()
    for steps, leave in enumerate(["Escape", "End the tour"] * 3 + ["Escape"]):
        press(page, "Show me around")
        for _ in range(steps):
            press(page, "Next")
        expect(part(page, "tourCount")).to_have_text(f"{steps + 1} of 7")
        if steps == 3:
            press(page, "Back")
            expect(part(page, "tourCount")).to_have_text("3 of 7")
        page.keyboard.press(leave) if leave == "Escape" else press(page, leave)
        expect(part(page, "tour")).to_be_hidden()
        expect(page.locator(".pv-pointed")).to_have_count(0)
        expect(button(page, "Show me around")).to_be_focused()
    expect(part(page, "tag")).to_have_text("Example")
    expect(value(page, "total")).to_have_text(total)


def test_on_a_phone_each_step_and_what_it_points_at_are_in_sight(page, visit):
    page.set_viewport_size({"width": 390, "height": 720})
    visit(MIXTURE)
    press(page, "Show me around")
    for step in range(1, 10):
        expect(part(page, "tourCount")).to_have_text(f"{step} of 9")
        target = page.locator(".pv-pointed:not(.pv-parts), .pv-pointed > .pv-bar")
        for each in (target, part(page, "tour")):
            expect(each).to_be_in_viewport(ratio=0.99)
            assert each.evaluate(ON_TOP), step
        part(page, "tourNext").click()


def test_no_tour_is_offered_if_a_link_hides_it_or_what_it_points_at(page, visit):
    for hidden, is_offered in {"tour": False, "lam": False, "train": False, "seed,sigma0": True}.items():
        visit(f"{MIXTURE}&hide={hidden}")
        expect(part(page, "status")).to_be_visible()
        expect(button(page, "Show me around")).to_have_count(int(is_offered))
        expect_no_alert(page)
