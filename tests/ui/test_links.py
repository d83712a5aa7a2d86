"""What a page shows for a link that gives only some of its state."""

import pytest

from tests.ui.pages import visit


@pytest.fixture(autouse=True)
def no_other_pages(monkeypatch):
    monkeypatch.setattr("streamlit.page_link", lambda *_, **__: None)


def test_a_link_that_names_only_a_sweep_fills_the_form_once():
    page = visit("sweeps", sweep="example-components")
    assert page.text_input(key="sweeps-components").value == "2, 4, 8, 16, 32"
    page.text_input(key="sweeps-components").set_value("").run()
    assert page.run().text_input(key="sweeps-components").value == ""


def test_a_link_that_names_a_sweep_and_a_setting_keeps_its_own_form():
    page = visit("sweeps", sweep="example-sigma0", seed="3")
    assert [page.text_input(key=f"sweeps-{name}").value for name in ("seed", "sigma0")] == ["3", ""]


@pytest.mark.parametrize(("outside", "is_shown"), [("0.0", False), ("0.25", True)])
def test_the_calculator_has_the_term_outside_only_if_rows_were_clipped(monkeypatch, outside, is_shown):
    charts = {}
    monkeypatch.setattr(
        "pacviz.ui.calculator.page.show_chart", lambda _, key, alt, height: charts.update({key: alt})
    )
    page = visit("calculator", bound="w1-upper", outside=outside)
    assert not page.error and ("outside" in charts["terms-1"]) == is_shown
