import dataclasses
import re

import pytest

import pacviz
from pacviz.bounds.catalogue import THEOREMS
from pacviz.bounds.glossary import GLOSSARY, MEANINGS, WORDS, symbols_in
from pacviz.bounds.result import display
from pacviz.calculator.inputs import TypedInputs
from pacviz.course.markup import with_tooltips
from pacviz.models.catalogue import MODELS
from pacviz.views.run_text import bounds_table


def test_each_symbol_and_word_has_one_sentence():
    assert [text for text in MEANINGS.values() if not re.fullmatch(r"[A-Z](?:(?!\. ).)+\.", text)] == []


@pytest.mark.parametrize("theorem", THEOREMS.values(), ids=THEOREMS)
def test_every_symbol_of_a_formula_is_in_the_glossary(theorem):
    latex = " ".join([theorem.quantity.latex, *theorem.latex.values()])
    assert "δ" in symbols_in(latex)
    commands = set(re.findall(r"\\([A-Za-z]+)", latex))
    letters = {"lambda", "delta", "Delta", "ell", "mu", "rho", "pi", "sigma", "phi", "theta", "psi"}
    assert commands - letters <= {
        "frac",
        "ln",
        "sqrt",
        "Sigma",
        "mathrm",
        "Vert",
        "vert",
        "hat",
        "bar",
        "sharp",
    }


def test_a_formulas_symbols_are_found_whole():
    assert symbols_in(r"K_\phi K_\theta\Delta+\frac{\lambda}{n}") == ["n", "λ", "Δ", "Kφ", "Kθ"]
    with pytest.raises(KeyError):
        symbols_in("y")


def test_a_widget_for_a_symbol_takes_its_help_from_the_glossary():
    fields = [field for form in (TypedInputs, *MODELS.values()) for field in form.model_fields.values()]
    symbols = [field for field in fields if field.title in GLOSSARY]
    assert len(symbols) > 20
    assert [field.title for field in symbols if GLOSSARY[field.title] not in field.description] == [
        "K"
    ]  # K has two meanings, and its setting only one.


def test_tooltips_go_on_symbols_and_not_in_words_formulas_or_links():
    marked = with_tooltips("Don't Keep a σ₀ near λ, or λ: $n$ `n` [n](vae?n=1)")
    assert re.findall(r'tabindex="(-?\d)"[^>]*>([^<]*)<', marked) == [
        ("0", "σ₀"),
        ("0", "λ"),
        ("-1", "λ"),
        ("0", "n"),
    ]
    assert "$n$ `n`" in marked and marked.endswith("](vae?n=1)")


def test_a_technical_word_is_explained_once_and_not_inside_a_link():
    marked = with_tooltips("[A critic](gan) is no natural critic; critics pay 3 nats.")
    assert re.findall(r'data-tip="([^"]*)">([^<]*)<', marked) == [
        (WORDS["critic"], "critic"),
        (WORDS["nat"], "nats"),
    ]
    assert marked.startswith("[A critic](gan) is no natural ")


def test_a_negative_log_density_ratio_is_not_called_a_kl():
    usual = pacviz.open_run("example-wgan-ring-mixture").bound("gan-3.1-ii")
    negative = dataclasses.replace(usual, terms=usual.terms | {"kl": -0.1})
    for result, is_kl in ((usual, True), (negative, False)):
        for table in (display(result).table, bounds_table({result.id: result})):
            assert ("KL" in [row[0] for row in table.rows]) == is_kl
