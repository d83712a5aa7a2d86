"""The calculator's controls. The sheet holds the values; each widget shows one and reports a change."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from pacviz.bounds.catalogue import THEOREMS
from pacviz.calculator.case import is_gan, is_one_draw
from pacviz.calculator.inputs import Form, stops
from pacviz.calculator.presets import PRESETS
from pacviz.calculator.typed import make_case
from pacviz.errors import InputError
from pacviz.ui.calculator_state import Sheet, as_text
from pacviz.ui.text import plain

_PRICES = ("grid_size", "decoders")
_NEGATIVE_RATIOS = (-10, -5, -3, -2, -1, -0.5, -0.1)


def _bound_to(name: str, value: Any, report: Callable[[Any], None]) -> dict[str, Any]:
    """The arguments that make a widget show `value`, and call `report` with the user's."""
    key = f"calculator_{name}"
    # Only on a change, or every rerun would wipe what is being typed.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    return {"key": key, "on_change": lambda: report(st.session_state[key])}


def _theorem_label(bound_id: str) -> str:
    theorem = THEOREMS[bound_id]
    return f"{'GAN' if is_gan(theorem) else 'VAE'} · {theorem.name}"


def choosers(sheet: Sheet) -> None:
    theorems = {"options": THEOREMS, "format_func": _theorem_label}
    boxes: dict[str, dict[str, Any]] = {
        "bound": {"label": "Theorem", **theorems, **_bound_to("bound", sheet.theorem.id, sheet.choose)},
        "beside": {
            "label": "Beside it, on the same inputs",
            "index": None,
            "placeholder": "No second theorem",
            **theorems,
            **_bound_to("beside", sheet.beside and sheet.beside.id, sheet.compare),
        },
        "preset": {
            "label": "Preset",
            "options": PRESETS,
            "index": None,
            "placeholder": "Your own numbers",
            **_bound_to("preset", sheet.preset, sheet.load),
        },
    }
    for column, (name, box) in zip(st.columns([3, 3, 4]), boxes.items(), strict=True):
        if name not in sheet.hidden:
            column.selectbox(**box)


def sidebar(sheet: Sheet) -> None:
    st.caption("**Inputs:** drag, or type")
    for name in sheet.names:
        if name not in _PRICES:
            input_row(sheet, name)
    if prices := [name for name in sheet.names if name in _PRICES]:
        st.caption("**The price of choosing afterwards**")
        for name in prices:
            input_row(sheet, name)


def input_row(sheet: Sheet, name: str) -> None:
    """A slider, and a box for any value that the slider lacks."""
    if name in sheet.hidden:
        st.caption(plain(f"{Form.model_fields[name].title} = {as_text(sheet.values.get(name)) or 'n'}"))
        return
    field, at = Form.model_fields[name], _position(sheet, name)
    options = stops(name)
    if name == "kl" and is_one_draw(sheet.theorem):
        options += _NEGATIVE_RATIOS
    about = str(field.description) if name != "target" else "The bound that you want."
    if name == "n" and not is_gan(sheet.theorem):
        about += " Dragging keeps the KL per row, so it moves the KL too; typing moves n alone."
    with st.container(key=f"calculator-row-{name}"):
        slider, box = st.columns([5, 4], gap="xsmall", vertical_alignment="bottom")
        slider.select_slider(
            plain(str(field.title)),
            sorted({*map(float, options), at}),
            format_func=as_text,
            help=plain(about),
            **_bound_to(f"slider_{name}", at, partial(sheet.drag, name)),
        )
        box.text_input(
            str(field.title),
            label_visibility="collapsed",
            placeholder="n" if name == "m" else None,
            **_bound_to(f"box_{name}", as_text(sheet.values.get(name)), partial(sheet.enter, name)),
        )


def _position(sheet: Sheet, name: str) -> float:
    if name != "lam":
        return float(sheet.values.get(name, sheet.values["n"]))
    for theorem in sheet.theorems:
        with suppress(InputError, KeyError):
            return float(make_case(theorem, sheet.values).values["lam"])
    return math.sqrt(sheet.values["n"])
