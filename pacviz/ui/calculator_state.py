"""What the calculator shows, kept in the session and in the address."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from pacviz.bounds.catalogue import THEOREMS, find_theorem
from pacviz.bounds.theorem import Theorem
from pacviz.calculator.case import inputs_of, is_gan
from pacviz.calculator.inputs import Form, read
from pacviz.calculator.presets import PRESETS, starting_values
from pacviz.calculator.typed import check_kl
from pacviz.errors import InputError
from pacviz.ui.address import HIDE, ignored, read_hidden, write_address

_OPENS_ON = "vae-4.3"


def as_text(value: Any) -> str:
    """The shortest text that reads back as this value."""
    if value is None or isinstance(value, str):
        return value or ""
    short = f"{value:g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return short if float(short) == value else str(value).removesuffix(".0")


@dataclass
class Sheet:
    """Every value is valid on its own; a theorem may still refuse them together."""

    theorem: Theorem
    values: dict[str, Any]
    beside: Theorem | None = None
    faults: list[str] = field(default_factory=list)
    hidden: list[str] = field(default_factory=list)
    address: dict[str, str] = field(default_factory=dict)  # As last written.

    @property
    def theorems(self) -> list[Theorem]:
        return [self.theorem, *([self.beside] if self.beside else [])]

    @property
    def names(self) -> list[str]:
        """The inputs on screen. n is always one, since λ may be typed in terms of it."""
        used = {"n", *(name for theorem in self.theorems for name in inputs_of(theorem))}
        return [name for name in Form.model_fields if name in used]

    @property
    def preset(self) -> str | None:
        """The preset whose numbers these are."""
        for name, preset in PRESETS.items():
            if read(preset.values).items() <= self.values.items() and "m" not in self.values:
                return name
        return None

    def enter(self, name: str, text: str) -> None:
        """An empty box means the default, where there is one."""
        optional = name == "m" or Form.model_fields[name].default is not None
        try:
            self.values = read(self.values | {name: None if optional and not text.strip() else text})
        except InputError as error:
            self.faults.append(str(error))

    def drag(self, name: str, value: float) -> None:
        if name == "n" and not is_gan(self.theorem):
            self.enter("kl", f"{self.values['kl'] * value / self.values['n']:.12g}")
        self.enter(name, as_text(value))

    def choose(self, bound_id: str) -> None:
        """Typed numbers stay. A preset gives way to one from the new theorem's paper."""
        theorem = THEOREMS[bound_id]
        if self.preset and is_gan(theorem) != is_gan(self.theorem):
            self.values = read(starting_values(theorem))
        self.theorem = theorem

    def compare(self, bound_id: str | None) -> None:
        self.beside = THEOREMS.get(bound_id or "")

    def load(self, name: str | None) -> None:
        if name:
            self.theorem = THEOREMS[PRESETS[name].bound_id]
            self.values = read({**starting_values(self.theorem), **PRESETS[name].values})

    def write_address(self) -> None:
        link = {"bound": self.theorem.id} | ({"beside": self.beside.id} if self.beside else {})
        link |= {name: as_text(self.values[name]) for name in (*self.names, "target") if name in self.values}
        self.address = write_address(link, self.hidden)


def current_sheet() -> Sheet:
    """The session's sheet, unless the visitor has just followed a link."""
    link, sheet = st.query_params.to_dict(), st.session_state.get("calculator")
    if not isinstance(sheet, Sheet) or (link and link != sheet.address):
        sheet = st.session_state["calculator"] = from_link(link)
    return sheet


def from_link(link: Mapping[str, str]) -> Sheet:
    """Each good value of the link, and a line for each that was ignored."""
    chosen = {"bound": THEOREMS[_OPENS_ON]}
    hidden, faults = read_hidden(link, ["bound", "beside", "preset", *Form.model_fields])
    for name in ("bound", "beside"):
        try:
            chosen |= {name: find_theorem(link[name])} if link.get(name) else {}
        except InputError as error:
            faults.append(ignored(error))
    theorem = chosen["bound"]
    values = read(starting_values(theorem))
    for name, text in link.items():
        if text and name not in ("bound", "beside", HIDE):
            try:
                changed = read(values | {name: text})
                check_kl(theorem, changed["kl"])
                values = changed
            except InputError as error:
                faults.append(ignored(error))
    return Sheet(theorem, values, chosen.get("beside"), faults, hidden)
