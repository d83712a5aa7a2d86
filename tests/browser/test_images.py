from playwright.sync_api import expect

from tests.browser.acts import button, enter, menu, part, press, run_in_address, unfold
from tests.browser.waiting import watch_states
from tests.support import slots_taken, wait_until


def test_the_lab_shows_images_and_their_yardsticks_explores_them_and_resumes_a_run(page, visit, server):
    visit("gan?run=example-wgan-fashion-mnist&details=true")
    picture = part(page, "scene").locator("img")
    expect(part(page, "status")).to_have_text("certified")
    expect(part(page, "yardsticks")).to_contain_text("the mean8.1")
    samples = picture.get_attribute("src")
    press(page, "Nearest")
    expect(picture).not_to_have_attribute("src", samples)
    unfold(page, "Other bounds")
    part(page, "bounds").get_by_role("button").nth(1).click()
    expect(part(page, "status")).to_have_text("invalid")
    expect(part(page, "sentence")).to_contain_text("no bound here: a gradient penalty")

    menu(page, "Dataset").select_option("mnist-5k")
    expect(part(page, "state")).to_contain_text("on images this takes a while")
    expect(part(page, "title")).to_have_text("WGAN on mnist-5k")
    expect(picture).to_be_visible()
    expect(picture).not_to_have_attribute("src", picture.get_attribute("src"))

    unfold(page, "More settings")
    enter(page, "n", "50")
    enter(page, "Steps", "40")
    expect_state_shown = watch_states(page)
    with slots_taken(server[1].home):  # The run is short, and must not end while the browser is catching up.
        press(page, "Train")
        run = run_in_address(page, server[1])
    wait_until(run.frames)
    run.request_stop()
    expect(part(page, "state")).to_have_text("Stopped")
    press(page, "Resume")
    expect_state_shown("Training")
    expect(part(page, "state")).to_have_text("Finished")
    expect(part(page, "step")).to_have_text("posterior 40 / 40")
    expect(button(page, "Stop")).to_be_disabled()
