"""The calculator's controls.

The page's address holds the values; each widget shows one and reports a change.
"""

import math
from functools import partial

import streamlit as st

from pacviz.bounds.catalogue import TYPED
from pacviz.bounds.theorem import KlKind
from pacviz.calculator.inputs import TypedInputs, stops
from pacviz.calculator.presets import PRESETS
from pacviz.ui.calculator.state import LEFT_OUT, CalculatorAddress, CalculatorView, as_text, box_text
from pacviz.ui.widgets.address import bind_widget
from pacviz.ui.widgets.text import escape_markdown

_PRICES = ("grid_size", "decoders")
_SLIDER_LABELS = {"kl": "KL, before ÷ λ", "latent_gap": "Gap, before × Kθ"}
_NEGATIVE_RATIOS = (-10, -5, -3, -2, -1, -0.5, -0.1)


def choosers(address: CalculatorAddress) -> None:
    """Show the menus for the theorem, a second theorem and the preset."""
    theorems = {t.id: f"{t.paper.label if t.paper else 'Any model'} · {t.name}" for t in TYPED.values()}
    first, second, third = st.columns([3, 3, 4])
    address.choice(first.selectbox, "Theorem", "bound", theorems, address.choose)
    label = "Beside it, on the same inputs"
    address.choice(second.selectbox, label, "beside", theorems, index=None, placeholder="No second theorem")
    if address.shows("preset"):
        bound = bind_widget("calculator_preset", address.values.preset, address.load)
        third.selectbox("Preset", PRESETS, index=None, placeholder="Your own numbers", **bound)


def input_rows(address: CalculatorAddress) -> None:
    """Show a row of controls for each input of the chosen theorems."""
    st.caption("**Inputs:** drag a slider, or type a value")
    for name in address.values.names:
        if name not in _PRICES:
            input_row(address, name)
        if name == "kl" and address.shows("kl"):
            _kl_term_row(address)
    if prices := [name for name in address.values.names if name in _PRICES]:
        st.caption("**Choices made after seeing the results:** more options loosen the bound")
        for name in prices:
            input_row(address, name)


def input_row(address: CalculatorAddress, name: str) -> None:
    """Show one input's slider, and a box for typing values that the slider lacks."""
    view = address.values
    field, typed = TypedInputs.model_fields[name], box_text(view.inputs.get(name))
    if not address.shows(name):
        st.caption(escape_markdown(f"{field.title} = {typed or LEFT_OUT[name]}"))
        return
    options, at = stops(name), _position(view, name)
    if name == "kl" and view.theorem.kl_kind is KlKind.LOG_DENSITY_RATIO:
        options += _NEGATIVE_RATIOS
    about = str(field.description) if name != "target" else "The bound that you want."
    if name == "n" and view.kl_is_a_sum:
        about += " Dragging keeps the KL per row, so it moves the KL too; typing moves n alone."
    with st.container(key=f"calculator-row-{name}"):
        slider, box = st.columns([5, 4], gap="xsmall", vertical_alignment="bottom")
        slider.select_slider(
            escape_markdown(_SLIDER_LABELS.get(name, str(field.title))),
            sorted({*map(float, options), at}),
            format_func=as_text,
            help=escape_markdown(about),
            **bind_widget(f"calculator_slider_{name}", at, partial(address.drag, name)),
        )
        box.text_input(
            str(field.title),
            label_visibility="collapsed",
            placeholder=LEFT_OUT.get(name),
            **bind_widget(f"calculator_box_{name}", typed, partial(address.enter, name)),
        )


def _kl_term_row(address: CalculatorAddress) -> None:
    """Show an input box for KL/λ below the box for the KL. Typing in either box updates both."""
    view = address.values
    term = "" if view.lam_number is None else box_text(float(f"{view.inputs['kl'] / view.lam_number:.6g}"))
    with st.container(key="calculator-row-kl-term"):
        words, box = st.columns([5, 4], gap="xsmall", vertical_alignment="center")
        words.caption("or KL/λ, as in the paper's tables" if view.kl_is_a_sum else "or KL/λ")
        bound = bind_widget("calculator_box_kl_term", term, address.enter_kl_term)
        box.text_input("KL/λ", label_visibility="collapsed", disabled=not address.takes_kl_term, **bound)


def _position(view: CalculatorView, name: str) -> float:
    """Return the number at which an input's slider stands.

    λ may be typed as text, such as "n/2", so the slider of λ stands at the value of that text.
    """
    if name != "lam":
        return float(view.inputs.get(name, view.inputs["n"] if name == "m" else 0))
    return view.lam_number or math.sqrt(view.inputs["n"])
