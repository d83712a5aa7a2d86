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
_NOT_IN_A_NAME = re.compile(r'[\\/:*?"<>|]')  # Characters that some systems forbid in a file's name.
_MOST_UNDO_STEPS = 500
_HISTORY_KEY, _CANVAS_KEY = "data-sketch", "data-canvas"
_HTML = """<div class="pv-drawing">
<svg viewBox="-2 -2 4 4" tabindex="0" role="application" aria-label="Drawing canvas"
  aria-describedby="pv-drawing-help"><g></g><circle r="0.07"></circle></svg>
<p id="pv-drawing-help">Drag to draw. By keyboard: the arrows move the pen, and Space puts it down or
  lifts it. <span role="status"></span></p>
</div>"""


class _Canvas(NamedTuple):
    """The strokes on the canvas at one moment.

    `origin` identifies the drawing, so all versions of one drawing have the same `origin`.
    """

    origin: str
    shape: str
    strokes: list[Any]
    name: str = ""


@dataclass
class _CanvasHistory:
    """The current canvas, with the earlier and later ones that Undo and Redo bring back."""

    canvas: _Canvas
    earlier: deque[_Canvas] = field(default_factory=lambda: deque(maxlen=_MOST_UNDO_STEPS))
    undone: list[_Canvas] = field(default_factory=list)  # What Redo brings back, the next one last.
    version: int = 0  # Increases when the browser must replace its own strokes with these.

    def add(self, strokes: list[Any]) -> None:
        """Record the canvas's strokes after the visitor has drawn one more."""
        self._change(self.canvas._replace(strokes=strokes))

    def begin(self, shape: str, strokes: list[Any]) -> None:
        """Start a new drawing. The previous drawing stays among the visitor's data."""
        self.version += 1
        self._change(_Canvas(f"sketch {self.version}", shape, strokes))

    def undo(self) -> None:
        """Take back the last change. If no change is left, remove the last stroke."""
        before = (
            self.earlier.pop() if self.earlier else self.canvas._replace(strokes=self.canvas.strokes[:-1])
        )
        self.undone.append(self.canvas)
        self._restore(before)

    def redo(self) -> None:
        if self.undone:  # A second click can arrive before the button is disabled.
            self.earlier.append(self.canvas)
            self._restore(self.undone.pop())

    def _change(self, canvas: _Canvas) -> None:
        self.earlier.append(self.canvas)
        self.undone.clear()
        self.canvas = canvas

    def _restore(self, canvas: _Canvas) -> None:
        """Bring back an earlier or later canvas, for Undo or Redo.

        If that canvas is a version of the current drawing, the drawing keeps its current name.
        """
        self.canvas = (
            canvas._replace(name=self.canvas.name) if canvas.origin == self.canvas.origin else canvas
        )
        self.version += 1

    def rename(self, name: str) -> None:
        self.canvas = self.canvas._replace(name=" ".join(name.split()).removesuffix(_ENDING))


def _history(shape: str) -> _CanvasHistory:
    """Return the session's history of the canvas, which starts from the ready-made `shape`."""
    history: _CanvasHistory = st.session_state.setdefault(
        _HISTORY_KEY, _CanvasHistory(_Canvas("sketch", shape, SHAPES[shape]))
    )
    return history


def reopen_drawing(address: Address[DataView], name: str, drawing: Drawing) -> None:
    """Put a stored drawing on the canvas."""
    shape, strokes = address.values.shape, drawing.model_dump(mode="json")["strokes"]
    if history := st.session_state.get(_HISTORY_KEY):
        history.begin(shape, strokes)
    else:  # No canvas has been shown yet, as after a reload, so there is nothing to undo.
        history = st.session_state[_HISTORY_KEY] = _CanvasHistory(_Canvas("sketch", shape, strokes))
    history.rename(name)
    address.set(source="drawing", blur=drawing.blur)


def choose_drawing(address: Address[DataView]) -> tuple[UserData, str | None]:
    """Show the canvas and its controls. Return the drawing, and an id for it if the visitor changed it."""
    view = address.values
    if (history := _history(view.shape)).canvas.shape != view.shape:
        history.begin(view.shape, SHAPES[view.shape])

    def move(undo_or_redo: Callable[[], None]) -> None:
        undo_or_redo()
        address.set(shape=history.canvas.shape)

    canvas = history.canvas
    data = {"strokes": canvas.strokes, "version": history.version, "blur": view.blur}
    mount("drawing", _HTML, data, _CANVAS_KEY, {"drawn": lambda report: history.add(list(report["strokes"]))})
    buttons = st.container(horizontal=True)
    buttons.button(
        "Undo", on_click=move, args=(history.undo,), disabled=not (canvas.strokes or history.earlier)
    )
    buttons.button("Redo", on_click=move, args=(history.redo,), disabled=not history.undone)
    buttons.button("Clear", on_click=history.begin, args=(view.shape, []), disabled=not canvas.strokes)
    left, right = st.columns(2)
    with left, unless_hidden("shape", address.hidden):
        st.selectbox("Start from", SHAPES, **address.bind("shape"))
    with right, unless_hidden("blur", address.hidden):
        about = "The standard deviation of the noise around each stroke."
        st.slider("Blur", *BLURS, step=0.01, help=about, **address.bind("blur"))
    st.text_input(
        "Name", max_chars=60, placeholder=_NAME, **bind_widget("data-name", canvas.name, history.rename)
    )
    if not canvas.strokes:
        raise InputError("The canvas is empty: draw on it, or start from another shape.")
    drawing = Drawing.parse(to_json({"strokes": canvas.strokes, "blur": view.blur}))
    name = _NOT_IN_A_NAME.sub("-", canvas.name or _NAME) + _ENDING
    buttons.download_button(
        "Download",
        drawing.model_dump_json(),
        name,
        on_click="ignore",
        help="Save the drawing as a file that this page and the command line can read.",
    )
    is_own = canvas.name or canvas.strokes != SHAPES[view.shape]
    return UserData(name, drawing), canvas.origin if is_own else None
