"""A control that takes others along leaves a hidden one as it is: nobody could move it back."""

import pytest
from streamlit.testing.v1 import AppTest

from pacviz.calculator.presets import PRESETS
from pacviz.course.lessons import LESSONS
from pacviz.explore.pool import ExplorerPool
from pacviz.ui.lab.lab import PAGES, Lab


def show(name):
    import importlib

    module = {"proof": "learn.proof", "course": "learn.page"}.get(name, f"{name}.page")
    getattr(importlib.import_module(f"pacviz.ui.{module}"), f"show_{name}")()


@pytest.fixture
def opened(monkeypatch):
    """Opens a page by a link, without the app around it."""
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)

    def open_page(name, **link):
        page = AppTest.from_function(show, args=(name,), default_timeout=60)
        page.query_params.update(link)
        assert not page.run().exception
        return page

    return open_page


def widget(page, kind, label):
    return next(each for each in getattr(page, kind) if each.label == label)


def linked(page, key):
    found = page.query_params.get(key)
    return found[0] if isinstance(found, list) else found


def pick(kind, label, value):
    return lambda page: widget(page, kind, label).set_value(value)


@pytest.mark.parametrize(
    ("name", "link", "move"),
    [
        ("calculator", {"kl": "500"}, pick("select_slider", "n", 1000.0)),
        ("calculator", {"delta": "0.01"}, pick("selectbox", "Preset", [*PRESETS][3])),
        ("proof", {"bound_lam": "200"}, pick("selectbox", "Run", "example-vae-circle")),
        ("proof", {"delta": "0.2"}, pick("selectbox", "Run", "example-vae-circle")),
        ("proof", {"frame": "3"}, pick("selectbox", "Run", "example-vae-circle")),
        ("sweeps", {"seed": "3,4"}, pick("radio", "Model", "vae")),
        ("data", {"x": "body_mass_g"}, lambda page: page.multiselect[0].unselect("body_mass_g")),
    ],
)
def test_on_a_page(name, link, move, opened):
    def after(**hide):
        move(page := opened(name, **link, **hide)).run()
        assert not page.exception
        return linked(page, key) == text

    ((key, text),) = link.items()
    assert after(hide=key) and not after()


@pytest.mark.parametrize("link", [{"bound": "vae-5.2"}, {"bound_lam": "2000000"}], ids=str)
def test_a_proof_offers_only_the_runs_that_have_the_hidden_value(opened, link):
    def offered(**hide):
        return " ".join(widget(opened("proof", **link, **hide), "selectbox", "Run").options)

    assert "WGAN on ring" in offered()
    kept = offered(hide=next(iter(link)))
    assert "VAE on circle" in kept and "WGAN on ring" not in kept


def test_the_box_for_kl_over_lam_does_not_fix_a_hidden_lam(opened):
    assert not widget(opened("calculator", lam="best"), "text_input", "KL/λ").disabled
    assert widget(opened("calculator", lam="best", hide="lam"), "text_input", "KL/λ").disabled
    page = opened("calculator", lam="n", hide="lam")
    widget(page, "text_input", "KL/λ").set_value("2").run()
    assert (linked(page, "lam"), linked(page, "kl")) == ("n", "40000")


@pytest.mark.parametrize("lam", ["n", "best"])
def test_the_box_for_kl_over_lam_can_be_corrected_after_a_refused_value(opened, lam):
    page = opened("calculator", lam=lam)
    box = widget(widget(page, "text_input", "KL/λ").set_value("-1").run(), "text_input", "KL/λ")
    assert page.error and (box.value, box.disabled) == ("-1", False)
    assert not box.set_value("1").run().error


def test_hidden_runs_cannot_be_ticked_and_hidden_data_cannot_be_replaced(opened):
    page = opened("runs", runs="example-vae-circle", hide="runs")
    assert page.checkbox and all(tick.disabled for tick in page.checkbox)
    assert "Untick all" not in [each.label for each in page.button]
    assert "Dataset" not in [each.label for each in opened("sweeps", hide="data").selectbox]


def test_a_lessons_hidden_control_leaves_its_namesake_in_another_lesson_alone(opened, monkeypatch):
    sliders = {}
    monkeypatch.setattr(
        "pacviz.ui.learn.page.live_slider", lambda label, _, value, *__, **___: sliders.update({label: value})
    )

    def go(page, number):
        sliders.clear()
        widget(page, "selectbox", "Lesson").set_value(number).run()
        assert not page.error and not page.exception

    page = opened("course", lesson="2", lam="50", hide="lam,answer")
    assert "λ" not in sliders and "Centre" in sliders
    go(page, 4)
    assert sliders["λ in the bound"] == LESSONS[4].state()["lam"] and "answer" in linked(page, "hide")
    go(page, 2)
    assert "λ" not in sliders and linked(page, "lam") == "50"

    page = opened("course", lesson="1", hide="lam")  # It names no control here, so it hides every namesake.
    for number, label in {2: "λ", 4: "λ in the bound"}.items():
        go(page, number)
        assert label not in sliders


def test_in_a_lab(store):
    def after(**hide):
        link = {"run": "example-vae-circle", "latent": "5"} | hide
        lab = Lab(store, PAGES["vae"], link, ExplorerPool(store.home, workers=0), lambda: None)
        lab.obey({"set": {"dataset": "penguins"}})
        lab.close()
        return lab.form.settings.latent, lab.form.settings.k_decoder

    assert after() == (None, 4)
    assert after(hide="latent,k_decoder") == (5, 2)
