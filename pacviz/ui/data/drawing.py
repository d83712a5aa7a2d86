"""Drawing a distribution with the mouse or the keyboard."""

import re
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import streamlit as st
from pydantic_core import to_json

from pacviz.data.drawing import SHAPES, Drawing
from pacviz.runs.home.user_data import UserData
from pacviz.ui.data.state import BLURS, DataView
from pacviz.ui.widgets.address import Address, bind_widget, unless_hidden
from pacviz.ui.widgets.components import mount
from pacviz.util.errors import InputError

_NAME, _ENDING = "drawing", ".json"
_NOT_IN_A_NAME = re.compile(r'[\\/:*?"<>|]')  # Of a file, on some system.
_UNDONE = 500
_SKETCH, _CANVAS = "data-sketch", "data-canvas"
_HTML = """<div class="pv-drawing">
<svg viewBox="-2 -2 4 4" tabindex="0" role="application" aria-label="Drawing canvas"
  aria-describedby="pv-drawing-help"><g></g><circle r="0.07"></circle></svg>
<p id="pv-drawing-help">Drag to draw. By keyboard: the arrows move the pen, and Space puts it down or
  lifts it. <span role="status"></span></p>
</div>"""


class _Sheet(NamedTuple):
    """What is on the canvas. Sheets of one `origin` are versions of one drawing."""

    origin: str
    shape: str
    strokes: list[Any]
    name: str = ""


@dataclass
class _Sketch:
    sheet: _Sheet
    earlier: deque[_Sheet] = field(default_factory=lambda: deque(maxlen=_UNDONE))
    undone: list[_Sheet] = field(default_factory=list)  # What Redo brings back, the next one last.
    version: int = 0  # Moves on when the canvas must take these strokes in place of its own.

    def add(self, strokes: list[Any]) -> None:
        self._change(self.sheet._replace(strokes=strokes))

    def begin(self, shape: str, strokes: list[Any], name: str = "") -> None:
        """Another drawing, which will not take the place of this one among the visitor's data."""
        self.version += 1
        self._change(_Sheet(f"sketch {self.version}", shape, strokes, name))

    def undo(self) -> None:
        """Take back the last change; or with none left, the last stroke."""
        before = self.earlier.pop() if self.earlier else self.sheet._replace(strokes=self.sheet.strokes[:-1])
        self.undone.append(self.sheet)
        self._restore(before)

    def redo(self) -> None:
        if self.undone:  # A second click can arrive before the button is disabled.
            self.earlier.append(self.sheet)
            self._restore(self.undone.pop())

    def _change(self, sheet: _Sheet) -> None:
        self.earlier.append(self.sheet)
        self.undone.clear()
        self.sheet = sheet

    def _restore(self, sheet: _Sheet) -> None:
        """Put a sheet back on the canvas. A version of the same drawing keeps the drawing's present name."""
        self.sheet = sheet._replace(name=self.sheet.name) if sheet.origin == self.sheet.origin else sheet
        self.version += 1

    def rename(self, name: str) -> None:
        self.sheet = self.sheet._replace(name=" ".join(name.split()).removesuffix(_ENDING))


def _sketch(shape: str) -> _Sketch:
    sketch: _Sketch = st.session_state.setdefault(_SKETCH, _Sketch(_Sheet("sketch", shape, SHAPES[shape])))
    return sketch


def reopen_drawing(address: Address[DataView], name: str, drawing: Drawing) -> None:
    """Put a stored drawing on the canvas."""
    shape, strokes = address.values.shape, drawing.model_dump(mode="json")["strokes"]
    if sketch := st.session_state.get(_SKETCH):
        sketch.begin(shape, strokes)
    else:  # As after a reload: no canvas has been shown that Undo could go back to.
        sketch = st.session_state[_SKETCH] = _Sketch(_Sheet("sketch", shape, strokes))
    sketch.rename(name)
    address.set(source="drawing", blur=drawing.blur)


def choose_drawing(address: Address[DataView]) -> tuple[UserData, str | None]:
    """The drawing, and its origin if it is the visitor's own work."""
    view = address.values
    if (sketch := _sketch(view.shape)).sheet.shape != view.shape:
        sketch.begin(view.shape, SHAPES[view.shape])

    def move(undo_or_redo: Callable[[], None]) -> None:
        undo_or_redo()
        address.set(shape=sketch.sheet.shape)

    sheet = sketch.sheet
    data = {"strokes": sheet.strokes, "version": sketch.version, "blur": view.blur}
    mount("drawing", _HTML, data, _CANVAS, {"drawn": lambda report: sketch.add(list(report["strokes"]))})
    buttons = st.container(horizontal=True)
    buttons.button("Undo", on_click=move, args=(sketch.undo,), disabled=not (sheet.strokes or sketch.earlier))
    buttons.button("Redo", on_click=move, args=(sketch.redo,), disabled=not sketch.undone)
    buttons.button("Clear", on_click=sketch.begin, args=(view.shape, []), disabled=not sheet.strokes)
    left, right = st.columns(2)
    with left, unless_hidden("shape", address.hidden):
        st.selectbox("Start from", SHAPES, **address.bind("shape"))
    with right, unless_hidden("blur", address.hidden):
        about = "The standard deviation of the noise around each stroke."
        st.slider("Blur", *BLURS, step=0.01, help=about, **address.bind("blur"))
    st.text_input(
        "Name", max_chars=60, placeholder=_NAME, **bind_widget("data-name", sheet.name, sketch.rename)
    )
    if not sheet.strokes:
        raise InputError("The canvas is empty: draw on it, or start from another shape.")
    drawing = Drawing.parse(to_json({"strokes": sheet.strokes, "blur": view.blur}))
    name = _NOT_IN_A_NAME.sub("-", sheet.name or _NAME) + _ENDING
    buttons.download_button(
        "Download",
        drawing.model_dump_json(),
        name,
        on_click="ignore",
        help="A file that this page and the command line read.",
    )
    is_own = sheet.name or sheet.strokes != SHAPES[view.shape]
    return UserData(name, drawing), sheet.origin if is_own else None
