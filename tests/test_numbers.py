"""Numbers as people type them, wherever they are typed."""

import shlex

import pytest
from streamlit.testing.v1 import AppTest

from pacviz import cli
from pacviz.calculator.inputs import read
from pacviz.data.options import Preparation
from pacviz.models.catalogue import MODELS, make_settings, validated
from pacviz.runs.home.limits import Limits
from pacviz.runs.papers import mnist
from pacviz.runs.sweeps.design import make_design, readings
from pacviz.util.errors import InputError


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("n", "1e4", 10_000),
        ("n", "2.5E+3", 2500),
        ("n", " 1,250,000 ", 1_250_000),
        ("delta", "1e−3", 0.001),
        ("k_encoder", "1,000.0", 1000),
        ("lam", "28,912.2", "28912.2"),
        ("lam", "20,000/3", "20000/3"),
        ("lam", "1,000*n / 1,024", "1000*n / 1024"),
    ],
)
def test_the_settings_and_the_calculator_read_what_the_app_prints(name, text, value):
    assert getattr(make_settings("vae", {name: text}), name) == value
    assert read({name: text})[name] == value


@pytest.mark.parametrize("text", ["0,5", "0,500", "1,5", "1,0000", "1234,567", "1.000,500", "1e-1,000", ",5"])
@pytest.mark.parametrize("name", ["n", "k_encoder", "lam"])
def test_a_decimal_comma_is_refused(name, text):
    for reader in (read, lambda values: make_settings("vae", values)):
        with pytest.raises(InputError, match=f"commas only between thousands, not '{text}'"):
            reader({name: text})


@pytest.mark.parametrize("text", ["2.55e1", "1e300", "1e999", "9,000,000", "−1e2", "seven"])
def test_a_refusal_quotes_what_was_typed(text):
    with pytest.raises(InputError, match=f"n must be a whole number .*, not '{text}'"):
        make_settings("vae", {"n": text})


def test_the_other_flags_read_them_too(tmp_path, capsys):
    assert read({"kl": "−1,200.5"})["kl"] == -1200.5
    assert validated(Limits, {"max_n": "1e4", "max_steps": "2,500"}) == Limits(max_n=10_000, max_steps=2500)
    assert mnist.experiment({"n": "2,500"}).design.cells[0].n == 2500
    assert Preparation(domain="−1,500:10,000,0:1").domain == ((-1500, 10_000), (0, 1))
    assert Preparation(domain="0:1,100:200").domain == ((0, 1), (100, 200))
    sample = ["sample", "example-wgan-ring", "--out", str(tmp_path / "points.csv"), "--seed", "1e3", "-n"]
    assert cli.run([*sample, "1,200"]) == 0
    assert "Wrote 1,200 points" in capsys.readouterr().err
    assert cli.run([*sample, "1,2"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert "'1,2' is not a whole number" in line


@pytest.mark.parametrize(
    ("name", "text", "values", "reading"),
    [
        ("n", "10,000", "10000", None),
        ("n", "500,1,050,20,000, 1e4", "500 1050 20000 1e4", None),
        ("n", "100, 200", "100 200", None),
        ("seed", "0,500", "0 500", None),
        ("seed", "1, 050", "1 050", None),
        ("seed", "01,02", "01 02", None),
        ("lam", "20,000/3,n", "20000/3 n", None),
        ("lam", "1e-3,100,0.5,250", "1e-3 100 0.5 250", None),
        ("lam", "10,0.5,1,5", "10 0.5 1 5", None),
        ("n", "100,200", "100 200", "n: 100,200 is read as 2 values, 100 and 200. For one, write 100200."),
        ("lam", "28,912.2", "28 912.2", "28 and 912.2. For one, write 28912.2."),
        ("n", "1,500,000", "1500000", "one value. For several, put a space between them: 1, 500000."),
    ],
)
def test_in_a_sweep_a_comma_separates_values_where_it_can(name, text, values, reading):
    design = make_design("vae", {name: text})
    assert design.values[name] == tuple(values.split())
    assert [reading in line for line in readings(MODELS["vae"], {name: text})] == [True] * bool(reading)
    assert make_design("vae", {name: shlex.split(design.command())[-1]}) == design


@pytest.mark.parametrize("text", ["0,5", "0,500", "1,05", "2, 0,25"])
@pytest.mark.parametrize("name", ["k_encoder", "lam"])
def test_a_sweep_refuses_a_decimal_comma(name, text):
    with pytest.raises(InputError, match="a point for decimals"):
        make_design("vae", {name: text})


def sweeps_page():
    from pacviz.ui.sweeps.page import show_sweeps

    show_sweeps()


def test_the_command_and_the_form_say_how_they_read_a_text(capsys):
    assert cli.run(["sweep", "vae", "--dataset=ring", "--n=1,500"]) == 2
    assert "read as 2 values, 1 and 500. For one, write 1500." in capsys.readouterr().err
    page = AppTest.from_function(sweeps_page, default_timeout=60).run()
    page.text_input(key="sweeps-lam").set_value("28,912.2").run()
    assert "is read as 2 values" in page.info[0].value
