"""Drawing a distribution with the mouse or the keyboard."""

from dataclasses import dataclass
from typing import Any

import streamlit as st
from pydantic_core import to_json

from pacviz.data.drawing import SHAPES, Drawing
from pacviz.errors import InputError
from pacviz.locations import ASSETS
from pacviz.runs.shelf import UserData
from pacviz.ui.address import Address
from pacviz.ui.data_view import DataView, control

_NAME = "drawing.json"
_SKETCH, _CANVAS = "data-sketch", "data-canvas"


@dataclass
class _Sketch:
    shape: str
    strokes: list[Any]
    version: int = 0  # Moves on when the canvas must take these strokes in place of its own.

    def replace(self, strokes: list[Any]) -> None:
        self.strokes, self.version = strokes, self.version + 1


def choose_drawing(address: Address[DataView]) -> tuple[UserData, bool]:
    """The drawing, and whether it is the visitor's own work."""
    view = address.values
    sketch: _Sketch = st.session_state.setdefault(_SKETCH, _Sketch(view.shape, SHAPES[view.shape]))
    if sketch.shape != view.shape:
        sketch.shape = view.shape
        sketch.replace(SHAPES[view.shape])

    def drawn() -> None:
        if report := st.session_state[_CANVAS].get("drawn"):
            sketch.strokes = list(report["strokes"])

    parts: dict[str, Any] = {
        part: (ASSETS / "drawing" / f"canvas.{part}").read_text("utf-8") for part in ("html", "css", "js")
    }
    st.components.v2.component("pacviz_drawing", **parts)(
        key=_CANVAS,
        data={"strokes": sketch.strokes, "version": sketch.version, "blur": view.blur},
        on_drawn_change=drawn,
    )
    buttons = st.container(horizontal=True)
    buttons.button("Undo", on_click=lambda: sketch.replace(sketch.strokes[:-1]), disabled=not sketch.strokes)
    buttons.button("Clear", on_click=sketch.replace, args=([],), disabled=not sketch.strokes)
    left, right = st.columns(2)
    with left, control(address, "shape"):
        st.selectbox("Start from", SHAPES, **address.bind("shape"))
    with right, control(address, "blur"):
        about = "The standard deviation of the noise around each stroke."
        st.slider("Blur", 0.02, 0.3, step=0.01, help=about, **address.bind("blur"))
    if not sketch.strokes:
        raise InputError("The canvas is empty: draw on it, or start from another shape.")
    drawing = Drawing.parse(to_json({"strokes": sketch.strokes, "blur": view.blur}))
    buttons.download_button(
        "Download",
        drawing.model_dump_json(),
        _NAME,
        on_click="ignore",
        help="A file that this page and `--data` read.",
    )
    return UserData(_NAME, drawing), sketch.strokes != SHAPES[view.shape]
