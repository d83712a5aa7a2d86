"""The calculator's state, which lives in the page's address, and the changes that its controls make."""

from contextlib import suppress
from functools import cache, partial
from typing import Annotated, Any, Self

import streamlit as st
from pydantic import AfterValidator, BaseModel, BeforeValidator, ValidationInfo, create_model, model_validator

from pacviz.bounds.catalogue import TYPED
from pacviz.bounds.lam import resolve_lam
from pacviz.bounds.theorem import KlKind, Theorem
from pacviz.calculator.case import inputs_of
from pacviz.calculator.inputs import BEST, TypedInputs, read
from pacviz.calculator.presets import PRESETS, starting_preset, starting_values
from pacviz.calculator.typed import check_kl, find_typed, make_case
from pacviz.ui.widgets.address import LINKED, Address
from pacviz.util.errors import InputError

_OPENS_ON, _BOX_LETTERS = "vae-4.3", 10
# The inputs that may be left out, each with what its empty box says.
LEFT_OUT = {"m": "n", "outside": "none"}
_BoundId = Annotated[str, AfterValidator(lambda bound_id: find_typed(bound_id).id)]


def as_text(value: Any) -> str:
    """Return the shortest text that reads back as this value."""
    if value is None or isinstance(value, str):
        return value or ""
    short = f"{value:g}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    return short if float(short) == value else str(value).removesuffix(".0")


def box_text(value: Any) -> str:
    """Return a value as its box shows it. A number that would not fit is rounded, in the box alone."""
    text = as_text(value)
    with suppress(ValueError):  # λ may be a number as text, or a form such as n/2.
        for digits in range(9, 1, -1):
            if len(text) > _BOX_LETTERS:
                text = as_text(float(f"{float(value):.{digits}g}"))
    return text


class CalculatorView(BaseModel, frozen=True):
    """The calculator's chosen theorems. `view_form` makes a subclass with a field for every input.

    Each input is valid by itself, but a theorem may still refuse a combination of them.
    """

    bound: _BoundId
    beside: _BoundId | None = None

    @property
    def theorem(self) -> Theorem:
        return TYPED[self.bound]

    @property
    def theorems(self) -> list[Theorem]:
        return [TYPED[bound_id] for bound_id in (self.bound, self.beside) if bound_id]

    @property
    def inputs(self) -> dict[str, Any]:
        return {name: value for name, value in self if name in TypedInputs.model_fields and value is not None}

    @property
    def names(self) -> list[str]:
        """The names of the inputs on screen, always with n, since λ may be typed as a multiple of n."""
        used = {"n", *(name for theorem in self.theorems for name in inputs_of(theorem))}
        return [name for name in TypedInputs.model_fields if name in used]

    @property
    def preset(self) -> str | None:
        """The name of the preset that the inputs equal, or None."""
        inputs = self.inputs
        same = (name for name, preset in PRESETS.items() if read(preset.values).items() <= inputs.items())
        return None if "m" in inputs else next(same, None)

    @property
    def kl_is_a_sum(self) -> bool:
        """Whether the input "kl" is a sum of one KL divergence per row, and so grows with n.

        The value is also True for a theorem that has no KL term.
        """
        return self.theorem.kl_kind in (KlKind.SUM_OVER_ROWS, None)

    @property
    def lam_number(self) -> float | None:
        """λ as a number, or None if no theorem on screen has a λ.

        The best λ is that of the first theorem that accepts the inputs. If none does, the value is None too.
        """
        if "lam" not in self.names:
            return None
        if self.inputs["lam"] != BEST:
            with suppress(InputError):
                return resolve_lam(self.inputs["lam"], self.inputs["n"])
        for theorem in self.theorems:
            with suppress(InputError, KeyError):
                return float(make_case(theorem, self.inputs).values["lam"])
        return None

    @model_validator(mode="after")
    def _kl_suits_the_theorem(self, info: ValidationInfo) -> Self:
        if info.context == LINKED:  # Only a link is refused. A typed KL stays in its box to be corrected.
            check_kl(self.theorem, self.inputs["kl"])
        return self


@cache
def view_form(bound_id: str) -> type[CalculatorView]:
    """Return the pydantic model that checks the values in a link to this theorem.

    An input that the link leaves out gets the value that the calculator first shows for the theorem.
    """
    fields: dict[str, Any] = {
        name: (Annotated[Any, BeforeValidator(partial(_read_one, name))], start)
        for name, start in _every_input(starting_values(TYPED[bound_id])).items()
    }
    return create_model("CalculatorView", __base__=CalculatorView, bound=(_BoundId, bound_id), **fields)


def _read_one(name: str, value: Any) -> Any:
    """Validate one input. An `outside` of 0 says that no row was clipped, so it counts as left out."""
    valid = read({name: value}).get(name)
    return None if name == "outside" and valid == 0 else valid


def _every_input(values: dict[str, Any]) -> dict[str, Any]:
    return dict.fromkeys(TypedInputs.model_fields) | read(values)


class CalculatorAddress(Address[CalculatorView]):
    """The calculator's address, with a method for each thing that a control can do."""

    def enter(self, name: str, text: str) -> None:
        """Set an input from the text in its box. An empty box means the default, if the input has one."""
        optional = name in LEFT_OUT or TypedInputs.model_fields[name].default is not None
        self.set(**{name: None if optional and not text.strip() else text})

    @property
    def takes_kl_term(self) -> bool:
        """Whether KL/λ can be typed. That needs a λ, and must not fix a hidden λ that is set to "best"."""
        return self.values.lam_number is not None and (self.shows("lam") or self.values.inputs["lam"] != BEST)

    def enter_kl_term(self, text: str) -> None:
        """Set the KL to λ times the value that the visitor typed in the box for KL/λ.

        If λ is set to "best", it is first fixed at its current value. Otherwise the new KL would change the
        best λ, and KL/λ would no longer be what the visitor typed.
        """

        def multiply() -> None:
            term, lam = read({"kl": text})["kl"], self.values.lam_number or 1
            held = {"lam": as_text(lam)} if self.values.inputs["lam"] == BEST else {}
            self.set(kl=f"{term * lam:.12g}", **held)

        self.attempt(multiply)

    def drag(self, name: str, value: float) -> None:
        """Set an input from its slider.

        If the KL is a sum over the n rows, dragging n changes the KL in proportion: doubling n doubles the
        KL.
        """
        inputs = self.values.inputs
        if name == "n" and self.values.kl_is_a_sum and self.shows("kl"):
            self.enter("kl", f"{inputs['kl'] * value / inputs['n']:.12g}")
        self.enter(name, as_text(value))

    def choose(self, bound_id: str) -> None:
        """Switch to another theorem.

        Typed numbers stay, but a preset is replaced by one that suits the theorem.
        """
        theorem = TYPED[bound_id]
        if self.values.preset and starting_preset(theorem) != starting_preset(self.values.theorem):
            self.move(**_every_input(starting_values(theorem)))
        self.set(bound=bound_id)

    def load(self, name: str | None) -> None:
        """Replace the theorem and all inputs with those of the named preset."""
        if name:
            preset = PRESETS[name]
            start = starting_values(TYPED[preset.bound_id])
            self.move(bound=preset.bound_id, **_every_input({**start, **preset.values}))

    def link(self) -> dict[str, str]:
        """Return the address's query, which holds only the inputs that are on screen."""
        shown = ("bound", "beside", *self.values.names, "target")
        return {name: as_text(value) for name, value in self.values if name in shown and value is not None}


def current_address() -> CalculatorAddress:
    linked = st.query_params.get("bound", "")
    form = view_form(linked if linked in TYPED else _OPENS_ON)
    return CalculatorAddress.current(form, "calculator", ["preset"])
